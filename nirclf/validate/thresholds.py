"""What a two-class model does at every threshold."""

from dataclasses import dataclass

import numpy as np

from nirclf.errors import InputError
from nirclf.support.arrays import Floats
from nirclf.support.values import Rule


@dataclass(frozen=True)
class Sweep:
    """Counts of rows above each threshold, from the highest threshold down."""

    thresholds: Floats  # halfway between neighbouring probabilities
    tp: Floats
    fp: Floats

    @classmethod
    def of(cls, probability: Floats, y: Floats, weights: Floats | None = None) -> "Sweep":
        weights = np.ones(len(y)) if weights is None else weights
        values, rank = np.unique(-probability, return_inverse=True)
        tp, fp = (np.r_[0, np.bincount(rank, weights * side).cumsum()] for side in (y, 1 - y))
        edges = np.r_[1.0, -values, 0.0]
        return cls((edges[:-1] + edges[1:]) / 2, tp, fp)

    @property
    def is_defined(self) -> bool:
        return bool(self.tp[-1] and self.fp[-1])

    @property
    def recall(self) -> Floats:
        return self.tp / self.tp[-1]

    @property
    def fallout(self) -> Floats:
        return self.fp / self.fp[-1]

    @property
    def precision(self) -> Floats:
        called = self.tp + self.fp
        return np.divide(self.tp, called, out=np.full(len(called), np.nan), where=called > 0)

    def tune(self, rule: Rule) -> float:
        """The rule's best threshold; of equals, the nearest to one half."""
        if not self.is_defined:
            raise InputError(f"--threshold {rule} needs both classes among the validation rows.")
        missed = self.tp[-1] - self.tp
        if rule.name == "recall":
            return float(self.thresholds[np.argmax(self.recall >= rule.numbers[0] - 1e-12)])
        if rule.name == "balanced":
            merit = self.recall * (1 - self.fallout)
        elif rule.name == "cost":
            merit = -(rule.numbers[0] * self.fp + rule.numbers[1] * missed)
        else:
            square = rule.numbers[0] ** 2 if rule.numbers else 1.0
            merit = (1 + square) * self.tp / ((1 + square) * self.tp + square * missed + self.fp)
        best = self.thresholds[merit >= merit.max() - 1e-12 * abs(merit.max())]
        return float(best[np.abs(best - 0.5).argmin()])
