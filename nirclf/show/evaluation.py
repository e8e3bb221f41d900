"""Blocks about fitted and scored models, headline figures first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from nirclf.model.model import Model
from nirclf.phrases import count, quote
from nirclf.score.metrics import Interval, metrics_for
from nirclf.score.scorecard import Comparison, Scorecard, Verdict
from nirclf.show.blocks import Block, Line, Series, Sheet, Sketch, figure, penalty_title, percent
from nirclf.show.coefficients import coefficient_blocks, column_title, inference_blocks, noun
from nirclf.show.describe import data_blocks
from nirclf.workflows.results import Evaluation, Run

if TYPE_CHECKING:
    from nirclf.selection.choose import Selection
    from nirclf.selection.stability import Stability

_CURVE_ROWS, _STABLE_ROWS = 11, 10


def evaluation_blocks(result: Evaluation, details: bool) -> Iterator[Block]:
    yield from data_blocks(result.train, result.test, result.left_out, result.notes)
    if result.search:
        from nirclf.show.leaderboard import search_blocks

        yield from search_blocks(result, result.search, details)
    if len(result.runs) > 1 and result.command == "evaluate":
        yield Line("Side by side", "heading")
        yield _side_by_side(result)
        yield from (Line(comparison_text(comparison)) for comparison in result.comparisons)
    for run in result.runs:
        yield Line(penalty_title(run.model.name), "heading")
        if result.command == "select-lambda" and run.selection:
            yield from _curve_blocks(result, run.model, run.selection, details)
        else:
            yield from _run_blocks(result, run, details)
        if run.selection and run.selection.stability:
            yield from _stability_blocks(run.model, run.selection.stability, details)
    if result.verdicts:
        yield Line("Gates", "heading")
        yield from (
            Line(verdict_text(one), "good" if one.passed else "bad") for one in result.verdicts
        )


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


def headline(scorecard: Scorecard) -> str:
    outcome, metrics = scorecard.outcome, cast(dict[str, float], scorecard.metrics)
    rows = len(outcome.truth)
    if not len(outcome.probabilities):
        return (
            f"Test RMSE {figure(metrics['rmse'], 6)} and R2 {figure(metrics['r2'])}, on "
            f"{count(rows, 'row')}."
        )
    low, high = cast(Interval, metrics["accuracy_ci"])
    return (
        f"Test error {percent(metrics['error'])}: {rows - outcome.matrix.trace():,} of {rows:,} "
        "wrong "
        f"(95% interval {percent(1 - high)} to {percent(1 - low)})."
    )


def _side_by_side(result: Evaluation) -> Sheet:
    def cells(run: Run) -> dict[str, str]:
        member, selection = run.model.members[0], run.selection
        row = {
            "Lambda": figure(member.lambda_),
            f"{noun(run.model).title()}s kept": f"{len(member.kept):,}",
        }
        if selection:
            curve = selection.curve
            row[f"Validation {curve.measure.label}"] = figure(curve.validation[selection.index])
        if run.scorecard:
            table, classes = metrics_for(len(run.model.classes)), run.model.classes
            for name in ("error", "auc", "rmse", "mae", "r2"):
                if name in table:
                    label = table[name].label
                    row[
                        f"Test {label if label[1].isupper() or name == 'r2' else label.lower()}"
                    ] = figure(run.scorecard.metrics[name])
            if len(classes) == 2:
                matrix = run.scorecard.outcome.matrix
                row |= {
                    f"False {classes[1]}": f"{matrix[0, 1]:,}",
                    f"False {classes[0]}": f"{matrix[1, 0]:,}",
                }
        return row

    columns = [cells(run) for run in result.runs]
    rows = [(name, *(column.get(name, "") for column in columns)) for name in max(columns, key=len)]
    return Sheet("", ("", *(penalty_title(run.model.name) for run in result.runs)), rows)


def _run_blocks(result: Evaluation, run: Run, details: bool) -> Iterator[Block]:
    model = run.model
    if run.scorecard:
        yield from _scorecard_blocks(model, run.scorecard, details)
    if len(model.classes) == 2 and model.threshold != 0.5:
        rule = result.settings.threshold
        tuned = "" if isinstance(rule, float) else f", tuned for {rule} on {result.scheme}"
        yield Line(f"The threshold is {figure(model.threshold)}{tuned}.")
    if run.selection:
        yield from _choice_lines(result, model, run.selection)
    elif len(model.members) == 1 and model.name not in ("none", "pls"):
        yield Line(f"Lambda is {figure(model.members[0].lambda_, 7)}.")
    if run.inference:
        yield from inference_blocks(model, run.inference)
    elif len(model.members) == 1 and result.command != "score":
        yield from coefficient_blocks(model, model.members[0], details)
    if run.selection and details:
        other = "1se" if run.selection.rule == "min" else "min"
        yield Line(f"With --rule {other}", "headline")
        yield from coefficient_blocks(model, run.selection.members[other], details)
    if run.trace:
        trace = run.trace
        rate = (
            f" at a learning rate of {figure(trace.learning_rate)}" if trace.learning_rate else ""
        )
        kkt = model.members[0].kkt
        yield Line(
            f"{trace.solver} took {count(trace.iterations, 'iteration')}{rate}; its KKT residual "
            f"is {kkt:.1e}."
        )
        if trace.losses is not None and len(trace.losses) > 1:
            steps = np.unique(np.geomspace(1, len(trace.losses), 200).astype(int))
            yield Sketch(
                "Loss by iteration",
                [Series("objective", steps, trace.losses[steps - 1])],
                True,
                True,
            )
    elif result.command != "score":
        worst = max(
            [member.kkt for member in model.members] + [run.selection.kkt if run.selection else 0]
        )
        yield _certificate(max(worst, result.search.kkt if result.search else 0), model)


def _certificate(kkt: float, model: Model) -> Line:
    scale = "" if model.name == "none" else " of lambda"
    return Line(f"Every fit is certified: the worst KKT residual is {kkt:.1e}{scale}.", "aside")


def _scorecard_blocks(model: Model, scorecard: Scorecard, details: bool) -> Iterator[Block]:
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


def _choice_lines(result: Evaluation, model: Model, selection: "Selection") -> Iterator[Block]:
    curve, at, limit = selection.curve, selection.index, result.settings.max_features
    best = f"the best validation {curve.measure.label}"
    how = (
        f"has {best}"
        if selection.rule == "min"
        else f"is the largest within a standard error of {best}"
    )
    within = f" among models of at most {count(limit, noun(model))}" if limit else ""
    yield Line(
        f"Lambda {figure(curve.lambdas[at], 7)} {how}{within} over {result.scheme}: "
        f"{figure(curve.validation[at])} (standard error {figure(curve.se[at], 2)})."
    )
    other = "1se" if selection.rule == "min" else "min"
    there = selection.indices[other]
    yield Line(
        f"--rule {other} gives lambda {figure(curve.lambdas[there], 7)}, with "
        f"{count(int(selection.nonzero[there]), noun(model))}.",
        "aside",
    )


def _curve_blocks(
    result: Evaluation, model: Model, selection: "Selection", details: bool
) -> Iterator[Block]:
    curve, size = selection.curve, len(selection.nonzero)
    first, other = _choice_lines(result, model, selection)
    yield Line(cast(Line, first).text, "headline")
    yield other
    series = [
        Series("training", curve.lambdas, curve.train),
        Series("validation", curve.lambdas, curve.validation),
    ]
    grid = result.settings.lambda_grid
    if size > 1:
        title = f"{curve.measure.label[0].upper()}{curve.measure.label[1:]} by lambda"
        yield Sketch(
            title, series, True, not grid or grid.log, float(curve.lambdas[selection.index])
        )
    spread = np.linspace(0, size - 1, size if details else _CURVE_ROWS).round().astype(int)
    shown = sorted({*spread.tolist(), *selection.indices.values()})
    rows = [
        (
            " ".join(
                ["chosen:"] * (at == selection.index)
                + [rule for rule, index in selection.indices.items() if index == at]
            ),
            figure(curve.lambdas[at]),
            *(
                f"{value:.4f}" if abs(value) < 10 else figure(value)
                for value in (curve.train[at], curve.validation[at], curve.se[at])
            ),
            f"{selection.nonzero[at]:,}",
        )
        for at in shown
    ]
    header = ("", "Lambda", "Training", "Validation", "Std. error", f"{noun(model).title()}s")
    title = f"{len(shown)} of the {size} lambdas (--details lists all)" * (len(shown) < size)
    yield Sheet(title, header, rows, marked=shown.index(selection.index))
    member = selection.member
    if 0 < len(member.kept) <= 30:
        yield Line(f"Kept: {', '.join(member.preparation.names[j] for j in member.kept)}.")
    yield _certificate(selection.kkt, model)


def _stability_blocks(model: Model, stability: "Stability", details: bool) -> Iterator[Block]:
    most, first = None if details else _STABLE_ROWS, column_title(model, model.members[0])
    rows = [(name, percent(share)) for name, share in list(stability.columns.items())[:most]]
    yield Sheet(
        f"Most often selected, over {count(stability.splits, 'split')}",
        (first, "Selected in"),
        rows,
    )
    if stability.bands:
        bands = [
            (
                band.first + f" to {band.last}" * (band.channels > 1),
                str(band.channels),
                percent(band.frequency),
            )
            for band in stability.bands[:most]
        ]
        yield Sheet("By band of adjacent channels", (first, "Channels", "Any selected in"), bands)
