"""A linear model on terms that were made from the prepared columns."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.linear import LinearPredictor
from nirclf.learners.protocols import FittedPath
from nirclf.support.arrays import Flags, Floats, Indices, dense

_CELLS_AT_ONCE = 2_000_000  # of the terms, so that a long table needs little memory


class Expansion(Protocol):
    """What makes the terms. It was learnt from training rows."""

    def __len__(self) -> int: ...

    def terms(self, x: Floats) -> Floats:
        """(rows, terms)."""

    def uses(self, kept: Flags) -> Flags:
        """Which columns some kept terms need: from (models, terms) to (models, columns)."""

    def influence(self, coefficients: Floats, spreads: Floats) -> Floats:
        """How far each column, over its usual range, moves the scores."""

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""


@dataclass(frozen=True)
class BentPredictor:
    """Coefficients of terms, which are made from some of the prepared columns."""

    expansion: Expansion
    inputs: Indices  # the prepared columns that the expansion is given
    model: LinearPredictor

    @property
    def columns(self) -> Indices:
        """The prepared columns behind the terms that have a coefficient."""
        kept = np.logical_or.reduce(self.model.coefficients != 0)
        return self.inputs[self.expansion.uses(kept[None])[0]]

    def scores(self, x: Floats) -> Floats:
        """Its outputs: (outputs, rows)."""
        step = max(1, _CELLS_AT_ONCE // max(len(self.expansion), len(self.inputs)))
        is_unused = ~np.isin(self.inputs, self.columns)
        parts = []
        for start in range(0, max(1, x.shape[0]), step):
            block = dense(x[start : start + step][:, self.inputs])
            block[:, is_unused] = 0.0
            parts.append(self.model.scores(self.expansion.terms(block)))
        return np.hstack(parts)

    def influence(self, spreads: Floats) -> Floats:
        """How far each prepared column, given their sds, moves the scores."""
        sizes = np.zeros(len(spreads))
        sizes[self.inputs] = self.expansion.influence(self.model.coefficients, spreads[self.inputs])
        return sizes

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        own = {"inputs": self.inputs.tolist(), "expansion": self.expansion.to_dict()}
        return own | self.model.to_dict()

    @classmethod
    def from_dict(cls, saved: dict[str, Any], expansion: Expansion) -> "BentPredictor":
        """The inverse of `to_dict`, given the expansion."""
        return cls(expansion, np.array(saved["inputs"], np.int64), LinearPredictor.from_dict(saved))


@dataclass(frozen=True)
class BentPath(FittedPath):
    """A path of linear models on the same terms."""

    expansion: Expansion
    inputs: Indices
    path: LambdaPath

    @property
    def columns(self) -> Indices:
        """The prepared columns that the expansion is given."""
        return self.inputs

    @property
    def kkt(self) -> Floats:
        """That of the linear models."""
        return self.path.kkt

    def support(self) -> Flags:
        """Which of `columns` each model uses."""
        return self.expansion.uses(np.logical_or.reduce(self.path.dense() != 0, axis=1))

    def scores(self, narrowed: Floats, part: slice = slice(None)) -> Floats:
        """The outputs of a part of the models."""
        terms, used = self.expansion.terms(dense(narrowed)), self.path.columns
        return self.path.scores(terms if len(used) == terms.shape[1] else terms[:, used], part)

    def predictor(self, index: int) -> BentPredictor:
        """One of the models."""
        return BentPredictor(self.expansion, self.inputs, self.path.predictor(index))

    def placed(self, columns: Indices, width: int) -> "BentPath":
        """The same models, where the columns that they were given are these."""
        return replace(self, inputs=columns[self.inputs])
