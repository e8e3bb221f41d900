"""`predict`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nirclf.model.model import Model
from nirclf.model.prediction import WarningTally
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.files import read_pieces
from nirclf.workflows.saved import open_model, rows_to_read

_MOST_THREADS = 4  # each holds a piece of the file in memory
Piece = dict[str, list[Any]]  # some rows of the table of predictions, by column


@dataclass(frozen=True)
class PredictionStream:
    """Predictions made as the rows are read, so that a file of any length fits in memory."""

    spec: Specification
    model: Model
    threads: int
    tally: WarningTally = field(default_factory=WarningTally)

    def __iter__(self) -> Iterator[Piece]:
        for pair in read_pieces(*rows_to_read(self.spec.data, self.model), self.threads):
            table = pair.test or pair.train
            if len(table.features):
                rows = self.model.read(table, first_row=self.tally.rows, id_name=self.spec.data.id)
                prediction = self.model.judge(rows)
                self.tally.add(prediction)
                yield prediction.columns(self.spec.output.bands)

    @property
    def warnings(self) -> list[str]:
        """Complete only after the last piece."""
        return self.tally.warnings


def predict(spec: Specification, runner: Runner) -> PredictionStream:
    """Open the model. The rows are read as the stream is."""
    return PredictionStream(spec, open_model(spec.data), min(_MOST_THREADS, runner.jobs))
