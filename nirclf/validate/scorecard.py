"""A model's test figures, the gates on them, and whether two models differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from nirclf.errors import InputError
from nirclf.support.phrases import quote, suggestion
from nirclf.support.values import COMPARISONS, Gate
from nirclf.validate.metrics import Interval, metrics_for
from nirclf.validate.outcome import Outcome
from nirclf.validate.thresholds import Sweep

_CALIBRATION_BINS = 10


class CalibrationBin(NamedTuple):
    low: float
    high: float
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Scorecard:
    outcome: Outcome

    @cached_property
    def metrics(self) -> dict[str, float | Interval]:
        table = metrics_for(len(self.outcome.probabilities))
        return {name: metric.compute(self.outcome) for name, metric in table.items()}

    @cached_property
    def sweeps(self) -> dict[int, Sweep]:
        """Of the positive class, or of each class against the rest."""
        shares, truths = self.outcome.probabilities, self.outcome.indicators
        sweeps = {k: Sweep.of(shares[k], truths[k]) for k in range(len(shares) == 2, len(shares))}
        return {k: sweep for k, sweep in sweeps.items() if sweep.is_defined}

    @property
    def sweep(self) -> Sweep | None:
        return self.sweeps.get(1) if len(self.outcome.probabilities) == 2 else None

    @cached_property
    def calibration(self) -> list[CalibrationBin]:
        """Of the positive class; with several classes, of the predicted one."""
        outcome = self.outcome
        if not len(outcome.probabilities):
            return []
        said, happened = outcome.probabilities[1], outcome.truth
        if len(outcome.probabilities) > 2:
            said, happened = outcome.probabilities.max(axis=0), 1.0 * (outcome.errors == 0)
        bins = np.minimum(said * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
        return [
            CalibrationBin(
                k / _CALIBRATION_BINS,
                (k + 1) / _CALIBRATION_BINS,
                int((bins == k).sum()),
                float(said[bins == k].mean()),
                float(happened[bins == k].mean()),
            )
            for k in np.unique(bins).tolist()
        ]


class Verdict(NamedTuple):
    run: str
    gate: Gate
    value: float  # of an interval, the end that is worse for the gate
    passed: bool


def check_gates(gates: Sequence[Gate], classes: int) -> None:
    known = metrics_for(classes)
    for gate in gates:
        if gate.metric not in known:
            hint = suggestion(gate.metric, known) or f" It has {', '.join(known)}."
            raise InputError(f"--require: this model has no metric {quote(gate.metric)}.{hint}")
        if gate.bound > known[gate.metric].most:
            raise InputError(
                f"--require {gate}: it is never above {known[gate.metric].most:g}. For a "
                "percentage, add %."
            )


def judge(run: str, scorecard: Scorecard, gate: Gate) -> Verdict:
    ends = np.atleast_1d(scorecard.metrics[gate.metric])
    value = float(ends[0 if gate.comparison.startswith(">") else -1])
    return Verdict(run, gate, value, bool(COMPARISONS[gate.comparison](value, gate.bound)))


class Comparison(NamedTuple):
    first: str
    second: str
    test: str
    first_better: int  # rows
    second_better: int
    p: float


def compare(first: str, one: Outcome, second: str, other: Outcome) -> Comparison:
    """McNemar's exact test of the rows that only one gets right; for numbers, a paired t-test."""
    if len(one.probabilities):
        gains = 1.0 * (one.errors == 0) - (other.errors == 0)
        wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
        p = min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))
        return Comparison(first, second, "McNemar", wins, losses, p)
    gains, p = other.errors**2 - one.errors**2, 1.0
    if np.ptp(gains) > 0:
        statistic = gains.mean() / gains.std(ddof=1) * np.sqrt(len(gains))
        p = 2 * float(special.stdtr(len(gains) - 1, -abs(statistic)))
    return Comparison(first, second, "paired t", int((gains > 0).sum()), int((gains < 0).sum()), p)
