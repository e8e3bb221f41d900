"""One pipeline of a model: a preparation of the columns, and a predictor on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from nirclf.learners.linear import LinearPredictor
from nirclf.learners.links import Link
from nirclf.learners.protocols import FittedPath, Learner, Predictor
from nirclf.prepare.preparation import Preparation
from nirclf.support.arrays import Floats, Indices, is_sparse

if TYPE_CHECKING:  # predicting has no use for the fold loop
    from nirclf.validate.folds import PreparedFit

_CELLS_AT_ONCE = 500_000  # bounds the copy that centring makes


@dataclass(frozen=True, kw_only=True)
class Member:
    """A fitted pipeline, with what describes its fit."""

    preparation: Preparation
    predictor: Predictor
    offsets: Floats  # added to its outputs, which undoes any balancing of the classes
    link: Link
    learner: Learner
    tuning: float  # the value of the learner's parameter, such as lambda
    standardize: bool
    kkt: float
    means: Floats  # of the prepared columns, over the training rows
    spreads: Floats  # their standard deviations
    weight: float = 1.0
    settings: Mapping[str, float] = field(default_factory=dict)  # the learner's, such as gamma

    @classmethod
    def of(cls, fit: "PreparedFit", path: FittedPath, index: int, tuning: float) -> "Member":
        """One model of a path."""
        means, spreads = _moments(fit)
        return cls(
            preparation=fit.source.for_new_rows(fit.preparation, fit.rows),
            predictor=path.predictor(index),
            offsets=fit.offsets,
            link=fit.spec.link,
            learner=fit.spec.learner,
            tuning=float(tuning),
            standardize=fit.spec.standardize,
            kkt=float(path.kkt[index]),
            means=means,
            spreads=spreads,
            settings=fit.spec.learner.settings,
        )

    @classmethod
    def fitted_at(cls, fit: "PreparedFit", tuning: float) -> "Member":
        """The final model at one value of the learner's parameter."""
        return cls.of(fit, fit.fit_path(np.array([tuning]), is_final=True), 0, tuning)

    @property
    def linear(self) -> LinearPredictor | None:
        """Its coefficients, if it has any, with the offsets in the intercepts."""
        if not isinstance(self.predictor, LinearPredictor):
            return None
        return replace(self.predictor, intercepts=self.predictor.intercepts + self.offsets)

    @property
    def kept(self) -> Indices:
        """The prepared columns that bear on its predictions."""
        return self.predictor.columns

    def needs(self) -> Indices:
        """The input columns that bear on its predictions."""
        return self.preparation.needs(self.kept)

    def prepared(self, x: Floats) -> Floats:
        """The prepared columns for rows of input columns. Only the kept ones mean anything."""
        return self.preparation.apply(x, self.needs())

    def scores(self, x: Floats) -> Floats:
        """Its outputs for rows of input columns: (outputs, rows)."""
        return self.predictor.scores(self.prepared(x)) + self.offsets[:, None]


def _moments(fit: "PreparedFit") -> tuple[Floats, Floats]:
    """The weighted mean and sd of each prepared column, over the training rows."""
    given = fit.source.data.weights
    weights = np.bincount(fit.rows, None if given is None else given[fit.rows], fit.x.shape[0])
    weights = weights / weights.sum()
    if is_sparse(x := cast(Any, fit.x)):
        means = weights @ x
        return means, np.sqrt((weights @ x.power(2) - means**2).clip(0))
    means, step = weights @ fit.x, max(1, _CELLS_AT_ONCE // len(weights))
    blocks = (slice(start, start + step) for start in range(0, len(means), step))
    variances = [weights @ (fit.x[:, block] - means[block]) ** 2 for block in blocks]
    return means, np.sqrt(np.concatenate(variances))
