"""Blocks about test figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.tables.scores import ScoreTables
from nirclf.report.text import figure, percent
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.gates import Verdict
from nirclf.validate.metrics import metrics_for
from nirclf.validate.scorecard import CLEARLY, Comparison, Scorecard

_RATES = {"recall": "Recall", "precision": "Precision", "f1": "F1"}
_USUAL_DIGITS = 3
_MOST_DIGITS = 17  # which tell any two doubles apart


def verdict_text(verdict: Verdict) -> str:
    """A gate's result."""
    opening = f"{'Passed' if verdict.passed else 'FAILED'}: {verdict.gate}; for {verdict.run}"
    if verdict.has_no_rows:
        return f"{opening} it cannot be judged: every test row is one that trained it."
    if verdict.gate.is_no_worse:
        if np.isnan(verdict.value):
            return f"{opening} it cannot be judged: too few samples to show a difference."
        finding = "not clearly worse" if verdict.passed else "clearly worse"
        p = figure(verdict.value, 2)
        return f"{opening} the {verdict.subject} are {finding} than its rival's (p = {p})."
    if verdict.refuses_most:
        return f"{opening} it cannot be judged: the model refuses most test rows as unknown."
    if verdict.untested:
        absent = listing(verdict.untested)
        return f"{opening} it cannot be judged {verdict.subject}: no test rows of {absent}."
    text = f"{opening} it is {figure(verdict.value, _digits_to_show(verdict))}"
    if verdict.is_by_size:
        return f"{text}, judged by its size."
    return f"{text}, {verdict.subject}." if verdict.subject else f"{text}."


def _digits_to_show(verdict: Verdict) -> int:
    """Enough that a figure which differs from its bound does not look equal to it."""
    values, bound = np.abs(np.atleast_1d(verdict.value)), abs(verdict.gate.bound)
    for digits in range(_USUAL_DIGITS, _MOST_DIGITS):
        if all(one == bound or figure(one, digits) != figure(bound, digits) for one in values):
            return digits
    return _MOST_DIGITS


def comparison_text(comparison: Comparison) -> str:
    """Whether two models differ."""
    first, second, test, wins, losses, p, gain, _, subject = comparison
    verdict = "do not clearly differ"
    if p < CLEARLY:
        verdict = f"really differ, in favour of {first if gain > 0 else second}"
    return (
        f"The {subject} of {first} and {second} {verdict} ({test} p = {figure(p, 2)}): "
        f"{first} does better on {count(wins, 'row')}, {second} on {losses:,}."
    )


def error_headline(scorecard: Scorecard, kind: str = "Test") -> str:
    """The one figure that a reader should take away."""
    outcome, rows = scorecard.outcome, len(scorecard.outcome.truth)
    metrics: dict[str, Any] = scorecard.metrics
    samples = count(len(outcome.samples), "sample")
    if not len(outcome.probabilities):
        basis = count(rows, "row")
        if outcome.samples.has_replicates:
            basis += f" of {samples}"
        return (
            f"{kind} RMSEP {_with_interval(metrics, 'rmse', 3)} and R2 {figure(metrics['r2'], 3)}, "
            f"on {basis}."
        )
    low, high = metrics["accuracy_ci"]
    interval = f"95% interval {percent(1 - high)} to {percent(1 - low)}"
    if outcome.samples.has_replicates:
        interval += f", from {samples}"
    return (
        f"{kind} error {percent(metrics['error'])}: {rows - outcome.matrix.trace():,} of {rows:,} "
        f"wrong ({interval})."
    )


def _with_interval(metrics: dict[str, Any], name: str, digits: int) -> str:
    value, interval = figure(metrics[name], digits), metrics[f"{name}_ci"]
    return value if np.isnan(interval).any() else f"{value} (95% interval {figure(interval, 3)})"


def _amount_lines(metrics: dict[str, Any]) -> Iterator[Line]:
    shown = {name: figure(value, 3) for name, value in metrics.items()}
    bias, p = f"bias {shown['bias']}", metrics["bias_p"]
    if not np.isnan(p):
        bias += f" ({'clearly' if p < CLEARLY else 'not clearly'} other than 0, p = {p:.2g})"
    yield Line(f"SEP {shown['sep']}, {bias}, MAE {shown['mae']}, RPD {shown['rpd']}.")
    yield Line(f"Measured on predicted: slope {shown['slope']}, intercept {shown['intercept']}.")
    if not np.isnan(metrics["repeatability"]):
        yield Line(
            f"Repeatability: the scans of a sample vary with an sd of {shown['repeatability']}."
        )


def scorecard_blocks(tables: ScoreTables, details: bool) -> Iterator[Block]:
    """The figures behind the headline."""
    metrics: dict[str, Any] = tables.scorecard.metrics
    if not tables.labels:
        yield from _amount_lines(metrics)
        return
    commonest = tables.labels[int(tables.classes["rows"].argmax())]
    doubt = "" if metrics["accuracy_p"] < CLEARLY else ", which this model does not clearly beat"
    yield Line(
        f"Always answering {quote(commonest)} gets {percent(1 - metrics['no_information_rate'])} "
        f"wrong{doubt}."
    )
    area = f"AUC {_with_interval(metrics, 'auc', 3)}"
    yield Line(
        f"{area}, kappa {figure(metrics['kappa'], 3)}, Brier score {figure(metrics['brier'], 3)}."
    )
    yield from _confusion_sheets(tables)
    if details:
        yield _metrics_sheet(tables)
        yield _calibration_sheet(tables)


def _confusion_sheets(tables: ScoreTables) -> Iterator[Sheet]:
    counts = [
        (f"True {label}", *(f"{cell:,}" for cell in cells))
        for label, *cells in tables.confusion.itertuples(index=False)
    ]
    rates = [list(map(percent, row)) for row in tables.classes[list(_RATES)].to_numpy()]
    if len(tables.labels) == 2:
        header = ("", *(f"Predicted {label}" for label in tables.labels), *_RATES.values())
        yield Sheet("", header, [(*row, *own) for row, own in zip(counts, rates, strict=True)])
    else:
        yield Sheet("", ("Predicted:", *tables.labels), counts)
        rows = [(label, *own) for label, own in zip(tables.labels, rates, strict=True)]
        yield Sheet("", ("Class", *_RATES.values()), rows)


def _metrics_sheet(tables: ScoreTables) -> Sheet:
    known, metrics = metrics_for(len(tables.labels)), tables.scorecard.metrics
    remark = " (those of a class are means over the classes)" if len(tables.labels) > 2 else ""
    rows = [(known[name].label, name, figure(value)) for name, value in metrics.items()]
    return Sheet(f"All test metrics{remark}", ("Metric", "Key", "Value"), rows, text_columns=2)


def _calibration_sheet(tables: ScoreTables) -> Sheet:
    rows = [
        (f"{low:g} to {high:g}", f"{size:,}", percent(said), percent(seen))
        for low, high, size, said, seen in tables.calibration.itertuples(index=False)
    ]
    subject = quote(tables.labels[1]) if len(tables.labels) == 2 else "the predicted class"
    header = ("Probability", "Rows", "Predicted", "Observed")
    return Sheet(f"Calibration for {subject}", header, rows)
