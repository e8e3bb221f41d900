"""What a two-class model does at every threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nirclf.support.arrays import ROUNDING, Floats
from nirclf.support.values import Rule


@dataclass(frozen=True)
class Sweep:
    """Counts of rows above each threshold, from the highest threshold down."""

    thresholds: Floats  # halfway between neighbouring probabilities
    tp: Floats  # true positives
    fp: Floats  # false positives

    @classmethod
    def of(cls, probability: Floats, y: Floats, weights: Floats | None = None) -> "Sweep":
        """The sweep of these probabilities, where `y` is 1 for a positive row and else 0."""
        weights = np.ones(len(y)) if weights is None else weights
        values, rank = np.unique(-probability, return_inverse=True)
        tp, fp = (np.r_[0, np.bincount(rank, weights * side).cumsum()] for side in (y, 1 - y))
        edges = np.r_[1.0, -values, 0.0]
        return cls((edges[:-1] + edges[1:]) / 2, tp, fp)

    @property
    def is_defined(self) -> bool:
        """Whether both classes are among the rows."""
        return bool(self.tp[-1] and self.fp[-1])

    @property
    def missed(self) -> Floats:
        """The false negatives."""
        return self.tp[-1] - self.tp

    @property
    def recall(self) -> Floats:
        """The share of positive rows that are called positive."""
        return self.tp / self.tp[-1]

    @property
    def fallout(self) -> Floats:
        """The share of negative rows that are called positive."""
        return self.fp / self.fp[-1]

    @property
    def precision(self) -> Floats:
        """The share of rows called positive that are so; NaN where none is called."""
        called = self.tp + self.fp
        return np.divide(self.tp, called, out=np.full(len(called), np.nan), where=called > 0)

    def tune(self, rule: Rule) -> float:
        """The best threshold by any rule but recall; of equals, the nearest to one half."""
        return _RULES[rule.name](self, *rule.numbers)


def _best(sweep: Sweep, merit: Floats) -> float:
    equals = sweep.thresholds[merit >= merit.max() - ROUNDING * abs(merit.max())]
    return float(equals[np.abs(equals - 0.5).argmin()])


def _balanced(sweep: Sweep) -> float:
    """The largest product of sensitivity and specificity."""
    return _best(sweep, sweep.recall * (1 - sweep.fallout))


def _f_score(sweep: Sweep, beta: float = 1.0) -> float:
    """The largest F score, in which recall counts `beta` times as much as precision."""
    hits = (1 + beta**2) * sweep.tp
    return _best(sweep, hits / (hits + beta**2 * sweep.missed + sweep.fp))


def _cheapest(sweep: Sweep, false_alarm_cost: float, miss_cost: float) -> float:
    """The least total cost."""
    return _best(sweep, -(false_alarm_cost * sweep.fp + miss_cost * sweep.missed))


_RULES: dict[str, Callable[..., float]] = {
    "balanced": _balanced,
    "f1": _f_score,
    "fbeta": _f_score,
    "cost": _cheapest,
}
