"""Blocks about fitted and scored models, headline figures first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nirclf.report.blocks import Block, Line, Series, Sheet, Sketch, figure, penalty_title
from nirclf.report.coefficients import coefficient_blocks, inference_blocks, noun
from nirclf.report.curves import certificate, choice_lines, curve_blocks, stability_blocks
from nirclf.report.describe import data_blocks
from nirclf.report.leaderboard import baseline_blocks, leaderboard_blocks
from nirclf.report.scores import comparison_text, scorecard_blocks, verdict_text
from nirclf.support.phrases import count
from nirclf.validate.metrics import metrics_for
from nirclf.workflows.results import Evaluation, Run

if TYPE_CHECKING:
    pass


def evaluation_blocks(result: Evaluation, details: bool) -> Iterator[Block]:
    yield from data_blocks(result.train, result.test, result.left_out, result.notes)
    if result.search:
        yield from leaderboard_blocks(result, result.search, details)
    if len(result.runs) > 1 and result.command == "evaluate":
        yield Line("Side by side", "heading")
        yield _side_by_side(result)
        yield from (Line(comparison_text(comparison)) for comparison in result.comparisons)
    for run in result.runs:
        yield Line(penalty_title(run.model.name), "heading")
        if result.command == "select-lambda" and run.selection:
            yield from curve_blocks(result, run.model, run.selection, details)
        else:
            yield from _run_blocks(result, run, details)
        if run.selection and run.selection.stability:
            yield from stability_blocks(run.model, run.selection.stability, details)
    if result.search:
        yield from baseline_blocks(result, result.search)
    if result.verdicts:
        yield Line("Gates", "heading")
        yield from (
            Line(verdict_text(one), "good" if one.passed else "bad") for one in result.verdicts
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
        yield from scorecard_blocks(model, run.scorecard, details)
    if len(model.classes) == 2 and model.threshold != 0.5:
        rule = result.settings.threshold
        tuned = "" if isinstance(rule, float) else f", tuned for {rule} on {result.scheme}"
        yield Line(f"The threshold is {figure(model.threshold)}{tuned}.")
    if run.selection:
        yield from choice_lines(result, model, run.selection)
    elif len(model.members) == 1 and model.name not in ("none", "pls"):
        yield Line(f"Lambda is {figure(model.members[0].lambda_, 7)}.")
    if len(model.members) > 1:
        yield Line(
            f"It averages {len(model.members)} pipelines, which read "
            f"{count(len(model.needs), noun(model))}."
        )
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
        curves = [one.curve for one in result.search.ranked] if result.search else []
        residuals = [member.kkt for member in model.members] + [one.kkt.max() for one in curves]
        yield from certificate(
            np.fmax.reduce([*residuals, run.selection.kkt if run.selection else np.nan]), model
        )
