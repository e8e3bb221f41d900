"""The result of `predict`, held in memory. The command streams the same pieces instead."""

import io
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from nirclf.api.result import Result
from nirclf.report.documents.strict import Document
from nirclf.report.predictions import as_rows, closing_keys, write_csv
from nirclf.report.screens.blocks import Block, Sheet
from nirclf.report.text import figure
from nirclf.support.writing import Content
from nirclf.workflows.predict import PredictionStream

_SHOWN = 20  # rows on a screen; the table has them all


class PredictionResult(Result):
    """What `predict` returns. Its one table is "predictions"."""

    def __init__(self, stream: PredictionStream) -> None:
        self._pieces = list(stream)
        super().__init__(stream.spec, stream.warnings, stream.notes)
        self.model = stream.model
        self._stream = stream

    @property
    def failures(self) -> list[str]:
        """What would make the command exit with 1: invalid rows, or a sample not as expected."""
        return self._stream.failures

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The table that the command writes."""
        frames = [pd.DataFrame(piece) for piece in self._pieces]
        return {"predictions": pd.concat(frames, ignore_index=True)}

    def _document(self) -> Document:
        rows = [row for piece in self._pieces for row in as_rows(piece)]
        return {"rows": rows, **closing_keys(self._stream)}

    def _blocks(self, details: bool) -> Iterable[Block]:
        table = self.tables["predictions"].dropna(axis=1, how="all")
        title = f"The first {_SHOWN} of {len(table):,} rows" if len(table) > _SHOWN else ""
        rows = [
            [figure(cell) if isinstance(cell, float) else str(cell) for cell in row]
            for row in table[:_SHOWN].itertuples(index=False)
        ]
        return [Sheet(title, list(table.columns), rows)]

    def files(self) -> dict[str, Content]:
        """Just the table."""
        text = io.StringIO()
        write_csv(self._pieces, text)
        return {"predictions.csv": text.getvalue()}
