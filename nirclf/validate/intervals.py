"""95% intervals in which the sample is the unit. NaN stands for an end that is undefined."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nirclf.support.arrays import Floats
from nirclf.support.samples import effective_count
from nirclf.validate.outcome import Outcome

Interval = tuple[float, float]
UNDEFINED = (np.nan, np.nan)

# What lies beyond each end of a 95% interval.
_TAIL = 0.025
# One unseen sample that is wholly wrong makes the bound Clopper and Pearson's for single rows.
_UNSEEN_FOR_ACCURACY = 1.0
# A sample that looks like the other class is still ranked rightly in half of its pairs.
_UNSEEN_FOR_AUC = 0.5
# A squared normal error's variance, over its squared mean: the kurtosis less 1.
_NORMAL_SPREAD = 2.0
# Errors that happen to lack their rare large values understate both the RMSE and the kurtosis. So
# the upper bound adds to the kurtosis: this much always, and this many times any excess over the
# normal's. Both are set so that Student's t(3) errors are covered in benchmarks/intervals.py.
_UNSEEN_KURTOSIS = 3.5
_UNSEEN_FOR_EACH_EXCESS = 3.0


class Share(NamedTuple):
    """An estimate from 0 to 1, and the evidence behind it.

    A few samples that agree have no spread, yet prove little. So each bound supposes `unseen` more
    samples at the far extreme, and is read from the beta distribution with the mean and variance
    of a Bayesian bootstrap of them all.
    """

    value: float
    variance: float  # of the estimate, as the samples show it
    samples: float
    unseen: float

    def interval(self) -> Interval:
        """The 95% interval."""
        complement = self._replace(value=1 - self.value)
        return self._lower_bound(), 1 - complement._lower_bound()

    def p_above(self, rate: float) -> float:
        """The one-sided p-value against a true share of no more than `rate`."""
        return float(special.betainc(*self._beta(), rate)) if self.value > 0 else 1.0

    def _lower_bound(self) -> float:
        return float(special.betaincinv(*self._beta(), _TAIL)) if self.value > 0 else 0.0

    def _beta(self) -> tuple[float, float]:
        value, variance, samples, unseen = self
        total = samples + unseen
        mean = value * samples / total
        squares = samples * (samples - 1) * variance
        squares += samples * (value - mean) ** 2 + unseen * mean**2
        # However the samples disagree, they are worth one.
        worth = max(1.0, mean * (1 - mean) * total * (total + 1) / squares - 1)
        return mean * worth, (1 - mean) * worth


def accuracy_share(outcome: Outcome) -> Share:
    """The accuracy. For single rows its interval and test are the exact binomial ones."""
    samples, is_right = outcome.samples, (outcome.errors == 0).astype(np.float64)
    variance = samples.variance_of_mean(is_right) if len(samples) > 1 else 0.0
    return Share(outcome.accuracy, variance, samples.effective, _UNSEEN_FOR_ACCURACY)


def auc_interval(outcome: Outcome) -> Interval:
    """For two classes, from DeLong's placements summed within each sample."""
    if len(outcome.probabilities) > 2:
        return UNDEFINED
    samples, area = outcome.samples, outcome.of_class("auc")
    sizes_by_class = samples.totals(outcome.indicators)
    if np.count_nonzero(sizes_by_class, axis=1).min() < 2:
        return UNDEFINED
    deviations = samples.totals(outcome.indicators * (_placements(outcome) - area))
    rows_left = sizes_by_class.sum(axis=1, keepdims=True) - sizes_by_class
    shifts = (deviations / rows_left).sum(axis=0)  # on leaving out each sample
    fewest = min(map(effective_count, sizes_by_class))
    return Share(area, float(shifts @ shifts), fewest, _UNSEEN_FOR_AUC).interval()


def _placements(outcome: Outcome) -> Floats:
    """For each row, the share of the other class that it is rightly ranked against."""
    placements, is_positive = np.empty(len(outcome.truth)), outcome.truth == 1
    probability = outcome.probabilities[1]
    for is_own, score in ((is_positive, probability), (~is_positive, -probability)):
        own, rest = score[is_own], np.sort(score[~is_own])
        below = np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")
        placements[is_own] = below / (2 * len(rest))
    return placements


def rmse_interval(outcome: Outcome) -> Interval:
    """The chi-squared interval, with fewer degrees of freedom the heavier the errors' tails."""
    samples, rmse = outcome.samples, outcome.rmse
    if len(samples) < 2:
        return UNDEFINED
    if rmse == 0:
        return 0.0, 0.0
    spread = samples.effective * samples.variance_of_mean((outcome.errors / rmse) ** 2)
    excess = max(0.0, spread - _NORMAL_SPREAD)
    feared = spread + _UNSEEN_KURTOSIS + _UNSEEN_FOR_EACH_EXCESS * excess
    spreads = np.array([_NORMAL_SPREAD + excess, feared])
    freedom = np.maximum(2 * samples.effective / spreads, 1.0)  # Satterthwaite's
    low, high = rmse * np.sqrt(freedom / special.chdtri(freedom, [_TAIL, 1 - _TAIL]))
    return float(low), float(high)
