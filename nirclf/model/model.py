"""The one route from rows to predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nirclf.data.dataset import Columns, Dataset, Target
from nirclf.learners.links import output_names, respond
from nirclf.model.domain import Domain
from nirclf.prepare.preparation import Preparation
from nirclf.read.files import Hints, read_sides
from nirclf.read.new_rows import read_like
from nirclf.read.r_splits import LabelledTable
from nirclf.read.table import from_object
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.validate.outcome import Outcome


@dataclass(frozen=True)
class Member:
    """One pipeline: a preparation and a linear model on its columns."""

    preparation: Preparation
    link: str
    intercepts: Floats  # (outputs,)
    coefficients: Floats  # (outputs, prepared columns)
    means: Floats  # of the prepared columns, over the training rows
    spreads: Floats
    penalty: str
    l1_ratio: float
    lambda_: float
    standardize: bool
    kkt: float
    weight: float = 1.0

    @cached_property
    def kept(self) -> Indices:
        return np.flatnonzero(self.coefficients.any(axis=0))

    @property
    def pretreat(self) -> str:
        return ",".join(str(step.rule) for step in self.preparation.treatments) or "none"

    def needs(self) -> Indices:
        """The input columns that bear on its predictions."""
        preparation = self.preparation
        used = preparation.sources[self.kept]
        if any(step.rule.name != "range" for step in preparation.treatments):
            used = np.concatenate([used[used >= 0], preparation.columns.channels])
        return np.unique(used)

    def scores(self, x: Floats) -> Floats:
        design = self.preparation.apply(x)
        return self.coefficients[:, self.kept] @ design[:, self.kept].T + self.intercepts[:, None]


@dataclass(frozen=True)
class Model:
    columns: Columns
    target: Target
    members: tuple[Member, ...]  # their predictions are averaged
    threshold: float = 0.5
    domain: Domain | None = None
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @property
    def name(self) -> str:
        return self.members[0].penalty if len(self.members) == 1 else "average"

    @property
    def imputes(self) -> bool:
        return self.members[0].preparation.fill is not None

    def outputs(self, member: Member) -> tuple[str, ...]:
        return output_names(member.link, self.classes)

    @cached_property
    def needs(self) -> list[int]:
        return sorted({int(j) for member in self.members for j in member.needs()})

    def respond(self, x: Floats) -> Floats:
        """Each class's probability, (classes, rows), or the predicted number, (1, rows)."""
        responses = [respond(member.link, member.scores(x)) for member in self.members]
        return np.average(responses, 0, [member.weight for member in self.members])

    def decide(self, responses: Floats) -> Floats:
        if len(self.classes) == 2:
            return 1.0 * (responses[1] > self.threshold)
        return 1.0 * responses.argmax(axis=0) if self.classes else responses[0]

    def outcome(self, rows: Dataset) -> Outcome:
        with rows.naming_rows("Row"):
            responses = self.respond(rows.x)
        return Outcome(rows.y, self.decide(responses), responses[: len(self.classes)])

    def hints(self, **given: Any) -> Hints:
        known = (*self.columns.names, self.target.name) if self.columns.named else ()
        return Hints(**given, expected=known)

    def outliers(self, rows: Dataset) -> Flags | None:
        """Which rows are unlike the training set; None if they lack the columns to tell."""
        if self.domain is None or not rows.absent.isdisjoint(self.domain.columns.tolist()):
            return None
        return self.domain.is_outside(rows.x)

    def read(self, side: LabelledTable, label: str | None = None, first_row: int = 0) -> Dataset:
        """New rows in the model's columns, with their labels if the `label` column is there."""
        return read_like(
            side, self.columns, self.target, self.needs, self.imputes, label, first_row
        )

    def predict_proba(self, table: Any) -> Floats:
        """(rows, classes), in the order of `classes`, for a DataFrame, an array or a file."""
        if not self.classes:
            raise TypeError("A gaussian model has no probabilities; use predict.")
        return self.respond(self._matrix(table)).T

    def predict(self, table: Any) -> Any:
        """The label of each row, or its number."""
        decided = self.decide(self.respond(self._matrix(table)))
        return np.array(self.classes)[decided.astype(np.int64)] if self.classes else decided

    def _matrix(self, table: Any) -> Floats:
        import pandas as pd

        if isinstance(table, str | PathLike):
            sides = read_sides(Path(table), self.hints())
            return self.read(sides.test or sides.train).x
        if isinstance(table, pd.Series):
            table = table.to_frame().T
        elif not isinstance(table, pd.DataFrame | dict):
            table = np.atleast_2d(table)
        return self.read(LabelledTable(from_object("The table", pd.DataFrame(table)))).x
