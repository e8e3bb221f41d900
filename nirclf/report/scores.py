"""Blocks about test figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from nirclf.model.model import Model
from nirclf.report.blocks import Block, Line, Sheet, figure, percent
from nirclf.support.phrases import count, quote
from nirclf.validate.metrics import Interval, metrics_for
from nirclf.validate.scorecard import Comparison, Scorecard, Verdict

if TYPE_CHECKING:
    pass


def verdict_text(verdict: Verdict) -> str:
    outcome = "Passed" if verdict.passed else "FAILED"
    return f"{outcome}: {verdict.gate}; for {verdict.run} it is {figure(verdict.value, 6)}."


def comparison_text(comparison: Comparison) -> str:
    first, second, test, wins, losses, p = comparison
    verdict = "really differ" if p < 0.05 else "do not clearly differ"
    return (
        f"The test errors of {first} and {second} {verdict} ({test} p = {p:.2g}): "
        f"{first} does better on {count(wins, 'row')}, {second} on {losses:,}."
    )


def headline(scorecard: Scorecard, kind: str = "Test") -> str:
    outcome, metrics = scorecard.outcome, cast(dict[str, float], scorecard.metrics)
    rows = len(outcome.truth)
    if not len(outcome.probabilities):
        return (
            f"{kind} RMSE {figure(metrics['rmse'], 6)} and R2 {figure(metrics['r2'])}, on "
            f"{count(rows, 'row')}."
        )
    low, high = cast(Interval, metrics["accuracy_ci"])
    return (
        f"{kind} error {percent(metrics['error'])}: {rows - outcome.matrix.trace():,} of {rows:,} "
        "wrong "
        f"(95% interval {percent(1 - high)} to {percent(1 - low)})."
    )


def scorecard_blocks(model: Model, scorecard: Scorecard, details: bool) -> Iterator[Block]:
    metrics, outcome, classes = (
        cast(dict[str, float], scorecard.metrics),
        scorecard.outcome,
        model.classes,
    )
    table = metrics_for(len(classes))
    yield Line(headline(scorecard), "headline")
    if not classes:
        yield Line(
            ", ".join(
                f"{table[name].label} {figure(metrics[name])}" for name in ("mae", "bias", "rpd")
            )
            + "."
        )
        return
    commonest = classes[int(outcome.matrix.sum(axis=1).argmax())]
    doubt = ", which this model does not clearly beat" * (not metrics["accuracy_p"] < 0.05)
    yield Line(
        f"Always answering {quote(commonest)} gets {percent(1 - metrics['no_information_rate'])} "
        f"wrong{doubt}."
    )
    area = f"AUC {figure(metrics['auc'], 3)}"
    if not np.isnan(metrics["auc_ci"]).any():
        area += f" (95% interval {figure(metrics['auc_ci'], 3)})"
    yield Line(
        f"{area}, kappa {figure(metrics['kappa'], 3)}, Brier score {figure(metrics['brier'], 3)}."
    )
    counts = [
        (f"True {label}", *(f"{cell:,}" for cell in row))
        for label, row in zip(classes, outcome.matrix, strict=True)
    ]
    rates = [
        [percent(outcome.by_class[name][k]) for name in ("recall", "precision", "f1")]
        for k in range(len(classes))
    ]
    if len(classes) == 2:
        header = ("", *(f"Predicted {label}" for label in classes), "Recall", "Precision", "F1")
        yield Sheet("", header, [(*row, *rate) for row, rate in zip(counts, rates, strict=True)])
    else:
        yield Sheet("", ("Predicted:", *classes), counts)
        yield Sheet(
            "",
            ("Class", "Recall", "Precision", "F1"),
            [(label, *rate) for label, rate in zip(classes, rates, strict=True)],
        )
    if details:
        title = "All test metrics" + " (those of a class are means over the classes)" * (
            len(classes) > 2
        )
        yield Sheet(
            title,
            ("Metric", "Key", "Value"),
            [(table[name].label, name, figure(value)) for name, value in metrics.items()],
            2,
        )
        rows = [
            (f"{low:g} to {high:g}", f"{n:,}", percent(said), percent(seen))
            for low, high, n, said, seen in scorecard.calibration
        ]
        subject = quote(classes[1]) if len(classes) == 2 else "the predicted class"
        yield Sheet(
            f"Calibration for {subject}", ("Probability", "Rows", "Predicted", "Observed"), rows
        )
