"""The gates of `--require`, which pass only on evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.support.phrases import listing, quote, suggestion
from nirclf.support.values import COMPARISONS, Gate
from nirclf.validate.metrics import ACCEPTANCE_METRICS, Metric, metrics_for
from nirclf.validate.scorecard import Comparison, Scorecard

_FEWEST_COMPARED = 6  # samples; losing on every one of fewer would still not be clear
_LEAST_ACCEPTED = 0.5  # of the test rows; with fewer, they are foreign to the model as a whole


class Verdict(NamedTuple):
    """Whether a run passed a gate."""

    run: str
    gate: Gate
    value: float  # of an interval, the end that is worse for the gate
    passed: bool
    subject: str = ""  # in words, the class or classes that the figure belongs to
    untested: tuple[str, ...] = ()  # the classes that it rests on, but that have no test rows
    has_no_rows: bool = False  # every test row had trained the model
    is_by_size: bool = False  # the figure's sign was ignored
    refuses_most: bool = False  # so the figure is of answers that the model does not stand by


def check_gates(gates: Sequence[Gate], classes: int, has_rival: bool = False) -> None:
    """Refuse a gate on an unknown metric, or with a bound that the metric cannot reach."""
    known = metrics_for(classes)
    for gate in gates:
        if gate.is_no_worse:
            if not has_rival:
                raise InputError("--require no-worse is for score with --against MODEL.")
            continue
        if gate.metric not in known:
            hint = suggestion(gate.metric, known)
            if not hint:
                hint = f" It has {', '.join(known)}."
            raise InputError(f"--require: this model has no metric {quote(gate.metric)}.{hint}")
        if gate.bound > known[gate.metric].most:
            raise InputError(
                f"--require {gate}: it is never above {known[gate.metric].most:g}. For a "
                "percentage, add %."
            )


def judge(run: str, scorecard: Scorecard | None, gate: Gate, classes: Sequence[str]) -> Verdict:
    """Hold a run's scorecard to a gate. An undefined figure fails, as does an untested class."""
    if scorecard is None:
        return Verdict(run, gate, np.nan, passed=False, has_no_rows=True)
    metric, holds = metrics_for(len(classes))[gate.metric], COMPARISONS[gate.comparison]
    ends = np.atleast_1d(scorecard.metrics.get(gate.metric, np.nan))
    value = float(ends[0] if gate.comparison.startswith(">") else ends[-1])
    untested = tuple(
        classes[code]
        for code in _classes_needed(metric, len(classes))
        if not scorecard.outcome.matrix[code].any()
    )
    # 'bias<=0.5' and 'bias>=-0.5' each set a tolerance; 'bias>=0' asks for a direction.
    is_by_size = metric.is_offset and gate.bound != 0 and holds(0.0, gate.bound)
    judged = float(np.copysign(value, gate.bound)) if is_by_size else value
    accepted = np.min(scorecard.metrics.get("accepted", np.nan))
    refuses_most = bool(accepted < _LEAST_ACCEPTED) and gate.metric not in ACCEPTANCE_METRICS
    return Verdict(
        run=run,
        gate=gate,
        value=value,
        passed=not (untested or refuses_most) and bool(holds(judged, gate.bound)),
        subject=_subject(metric, classes, scorecard),
        untested=untested,
        is_by_size=is_by_size,
        refuses_most=refuses_most,
    )


def judge_no_worse(run: str, comparisons: Sequence[Comparison], gate: Gate) -> Verdict:
    """Fail a model that is clearly worse than its rival, or that could not be shown to be."""
    if not comparisons:
        return Verdict(run, gate, np.nan, passed=False, has_no_rows=True)
    if comparisons[0].samples < _FEWEST_COMPARED:
        return Verdict(run, gate, np.nan, passed=False)
    worst = next((one for one in comparisons if one.is_clearly_worse), comparisons[0])
    return Verdict(run, gate, worst.p, passed=not worst.is_clearly_worse, subject=worst.subject)


def _classes_needed(metric: Metric, classes: int) -> Sequence[int]:
    return range(classes) if metric.rests_on and classes > 2 else metric.rests_on


def _subject(metric: Metric, classes: Sequence[str], scorecard: Scorecard) -> str:
    if len(classes) < 2 or metric in ACCEPTANCE_METRICS.values():
        return ""
    if not metric.is_by_class:
        rows = scorecard.outcome.matrix.sum(axis=1)
        absent = [label for label, own in zip(classes, rows, strict=True) if not own]
        if absent and not metric.rests_on:
            return f"though no row of {listing(absent)} was tested"
        return "over all classes"
    if len(classes) > 2:
        return f"as a mean over the {len(classes)} classes"
    return f"with {quote(classes[1])} as the positive class"
