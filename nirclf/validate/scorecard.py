"""A model's test figures, and whether two models differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirclf.support.arrays import Floats
from nirclf.validate.intervals import Interval
from nirclf.validate.metrics import metrics_for
from nirclf.validate.outcome import Outcome
from nirclf.validate.significance import sign_test, t_test
from nirclf.validate.thresholds import Sweep

# Tenths of probability, as calibration is customarily shown.
_CALIBRATION_BINS = 10
# The p-value below which a difference is called real.
CLEARLY = 0.05


class CalibrationBin(NamedTuple):
    """The rows with a probability from `low` to `high`: its mean, and how often it came true."""

    low: float
    high: float
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Scorecard:
    """The figures of one outcome, each computed when first asked for."""

    outcome: Outcome

    @cached_property
    def metrics(self) -> dict[str, float | Interval]:
        """Every metric that applies, by name."""
        table = metrics_for(len(self.outcome.probabilities) if self.outcome.has_answers else 1)
        return {name: metric.compute(self.outcome) for name, metric in table.items()}

    @cached_property
    def sweeps(self) -> dict[int, Sweep]:
        """Of the positive class, or of each class against the rest."""
        if not self.outcome.has_answers:
            return {}
        probabilities, truths = self.outcome.probabilities, self.outcome.indicators
        classes = [1] if len(probabilities) == 2 else range(len(probabilities))
        sweeps = {k: Sweep.of(probabilities[k], truths[k]) for k in classes}
        return {k: sweep for k, sweep in sweeps.items() if sweep.is_defined}

    @property
    def sweep(self) -> Sweep | None:
        """Of the positive class, if there are two classes and both are among the rows."""
        return self.sweeps.get(1) if len(self.outcome.probabilities) == 2 else None

    @cached_property
    def calibration(self) -> list[CalibrationBin]:
        """Of the positive class; with several classes, of the predicted one."""
        outcome = self.outcome
        if not len(outcome.probabilities):
            return []
        if len(outcome.probabilities) == 2:
            said, happened = outcome.probabilities[1], outcome.truth
        else:
            said = outcome.probabilities.max(axis=0)
            happened = (outcome.errors == 0).astype(np.float64)
        bins = np.minimum(said * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
        return [
            CalibrationBin(
                low=k / _CALIBRATION_BINS,
                high=(k + 1) / _CALIBRATION_BINS,
                rows=int((bins == k).sum()),
                predicted=float(said[bins == k].mean()),
                observed=float(happened[bins == k].mean()),
            )
            for k in np.unique(bins).tolist()
        ]


class Comparison(NamedTuple):
    """A paired test of two runs on the same rows."""

    first: str
    second: str
    test: str
    first_better: int  # rows
    second_better: int
    p: float
    gain: float  # the first's mean advantage, in rows or in squared errors
    samples: int
    subject: str  # what is compared

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the first is."""
        return self.gain < 0 and self.p < CLEARLY


def compare(first: str, one: Outcome, second: str, other: Outcome) -> Comparison:
    """McNemar's exact test of the rows that only one gets right; for numbers, a paired t-test."""
    if len(one.probabilities):
        gains = (one.errors == 0).astype(np.float64) - (other.errors == 0)
        test, p = "McNemar", sign_test(gains, one.samples)
    else:
        gains = other.errors**2 - one.errors**2
        test, p = "paired t", t_test(gains, one.samples) if np.ptp(gains) > 0 else 1.0
    return Comparison(first, second, test, *_tally(gains, p), len(one.samples), "test errors")


def compare_refusals(first: str, one: Outcome, second: str, other: Outcome) -> Comparison:
    """The same test, of the known rows that only one accepts."""
    assert one.distances is not None and other.distances is not None
    gains = (other.distances > 1).astype(np.float64) - (one.distances > 1)
    figures = _tally(gains, sign_test(gains, one.samples))
    return Comparison(first, second, "McNemar", *figures, len(one.samples), "false refusals")


def _tally(gains: Floats, p: float) -> tuple[int, int, float, float]:
    return int((gains > 0).sum()), int((gains < 0).sum()), p, float(gains.mean())
