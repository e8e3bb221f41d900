"""The one route from rows to predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nirclf.data.columns import Columns, select_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError, warn
from nirclf.model.domain import Domain
from nirclf.model.member import Member
from nirclf.model.memory import RowHashes
from nirclf.model.prediction import Prediction, WarningTally
from nirclf.options.data import DataOptions
from nirclf.options.resolve import parse_option
from nirclf.read.files import Hints, read_sides
from nirclf.read.new_rows import hints_like, read_like
from nirclf.read.table import LabelledTable
from nirclf.support.arrays import TINY, Flags, Floats
from nirclf.support.phrases import quote
from nirclf.support.writing import write_files

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model: the weighted mean of its members, and a rule that decides from it."""

    columns: Columns
    target: Target
    members: tuple[Member, ...]
    threshold: float = 0.5
    priors: tuple[float, ...] = ()  # if given, the class that most exceeds its prior wins
    domain: Domain | None = None
    memory: tuple[RowHashes, ...] = ()  # of the training rows
    group_name: str | None = None  # the column that said which training rows were one sample
    provenance: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<nirclf model of {self.target.name!r}: {self.name}, on {len(self.needs)} columns>"

    # What users call. A `table` is a path, a frame from pandas, polars or Arrow, or an array.

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels; of two, the positive one is last. A model of an amount has none."""
        return self.target.classes

    def predict(self, table: Any) -> Any:
        """The label of each row, or its amount, as an array."""
        return self.judge_table(table).labels

    def predict_proba(self, table: Any) -> Floats:
        """Each row's probabilities, (rows, classes), in the order of `classes`."""
        if not self.classes:
            raise TypeError("A gaussian model has no probabilities; use predict.")
        return self.judge_table(table).probabilities.T

    def predict_table(self, table: Any, bands: Sequence[float] | None = None) -> "pd.DataFrame":
        """What the `predict` command writes, as a DataFrame with a pandas frame's own index."""
        import pandas as pd

        cuts = None if bands is None else parse_option("bands", bands, "bands")
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(self.judge_table(table).columns(cuts), index=index)

    def save(self, file: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and the commands."""
        from nirclf.model.storage import dump_model

        write_files({Path(file): dump_model(self)})

    # What the workflows call.

    @property
    def only_member(self) -> Member | None:
        """Its one pipeline, unless it is an average."""
        return self.members[0] if len(self.members) == 1 else None

    @property
    def name(self) -> str:
        """As `--penalty` and the JSON have it."""
        return self.only_member.learner.name if self.only_member else "average"

    @property
    def title(self) -> str:
        """As a heading has it."""
        return self.only_member.learner.title if self.only_member else "Averaged model"

    @property
    def threshold_score(self) -> float:
        """The log-odds of the threshold, which are finite even if that is 0 or 1."""
        threshold = min(max(self.threshold, TINY), math.nextafter(1, 0))
        return math.log(threshold / (1 - threshold))

    @cached_property
    def needs(self) -> list[int]:
        """The input columns that bear on its predictions."""
        return np.unique(np.concatenate([member.needs() for member in self.members])).tolist()

    def respond(self, x: Floats) -> Floats:
        """Each class's probability, (classes, rows), or the predicted amount, (1, rows)."""
        responses = [member.link.respond(member.scores(x)) for member in self.members]
        return np.average(responses, 0, [member.weight for member in self.members])

    def decide(self, responses: Floats) -> Floats:
        """Each row's class code, or its amount."""
        if not self.classes:
            return responses[0]
        if len(self.classes) == 2:
            return (responses[1] > self.threshold).astype(np.float64)
        merits = responses / np.array(self.priors)[:, None] if self.priors else responses
        return merits.argmax(axis=0).astype(np.float64)

    def judge(self, rows: Dataset) -> Prediction:
        """All that it can say of rows in its own columns."""
        with rows.naming_rows("Row"):
            responses = self.respond(rows.x)
        return Prediction(
            ids=rows.ids or [rows.row_name(row) for row in range(len(rows))],
            classes=self.classes,
            values=self.decide(responses),
            probabilities=responses[: len(self.classes)],
            threshold=self.threshold,
            outliers=self._outliers(rows),
            warnings=[*rows.warnings, *rows.level_warnings(self.needs)],
        )

    def judge_table(self, table: Any) -> Prediction:
        """Read a user's table and judge it, raising its warnings."""
        pair = read_sides(parse_option("data", table, "The table"), self.hints(DataOptions()))
        prediction = self.judge(self.read(pair.test or pair.train))
        warn(WarningTally(prediction).warnings)
        return prediction

    def hints(self, options: DataOptions) -> Hints:
        """What helps to read a file for this model."""
        known = (*self.columns.names, self.target.name) if self.columns.named else ()
        options = replace(options, group=options.group or self.group_name)
        return hints_like(Hints.of(options, known), self.columns)

    def read(
        self,
        table: LabelledTable,
        label: str | None = None,
        first_row: int = 0,
        group: str | None = None,
        id_name: str | None = None,
    ) -> Dataset:
        """New rows in the model's columns, with their labels if the `label` column is there.

        A `group` or `id_name` that is given must be there.
        """
        if id_name:
            select_columns(table.features.names, [id_name], "--id")
        rows = read_like(
            table,
            self.columns,
            self.target,
            needed=self.needs,
            label=label,
            first_row=first_row,
            group=group,
            id_name=id_name,
        )
        if group and rows.groups is None:
            raise InputError(f"--group: {table.features.source} has no column {quote(group)}.")
        return rows

    def _outliers(self, rows: Dataset) -> Flags | None:
        if self.domain is None or not rows.absent.isdisjoint(self.domain.columns.tolist()):
            return None
        return self.domain.is_outside(rows.x)
