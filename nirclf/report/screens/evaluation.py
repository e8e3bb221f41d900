"""Blocks about fitted and scored models, headline figures first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.report.screens.blocks import Block, Line, Series, Sheet, Sketch
from nirclf.report.screens.data import data_blocks
from nirclf.report.screens.model import (
    BRIEF_LIST,
    coefficient_blocks,
    importance_blocks,
    inference_blocks,
    kind_line,
    member_text,
    noun,
    reading_line,
    tolerance_lines,
)
from nirclf.report.screens.scores import comparison_text, verdict_text
from nirclf.report.screens.search import baseline_blocks, leaderboard_blocks
from nirclf.report.screens.selection import (
    certificate,
    choice_lines,
    curve_blocks,
    stability_blocks,
)
from nirclf.report.screens.trial import headline_lines, held_out_lines, trial_blocks
from nirclf.report.tables.evaluation import EvaluationTables, RunTables
from nirclf.report.tables.model import MemberTables
from nirclf.report.tables.trial import TrialTables
from nirclf.report.text import capitalised, figure
from nirclf.support.phrases import count, quote
from nirclf.support.values import Rule
from nirclf.workflows.records import Evaluation, Run

if TYPE_CHECKING:
    from nirclf.learners.glm.comparison import Trace

_COMPARED = {"error": "error rate", "auc": "AUC", "rmse": "RMSE", "mae": "MAE", "r2": "R2"}
_LEADING = 5  # bands or columns that stand for a model without coefficients
_LOSS_POINTS = 200  # twice as many as a terminal has room for


def evaluation_blocks(tables: EvaluationTables, details: bool) -> Iterator[Block]:
    """The screen of `select-lambda`, `evaluate`, `search` or `score`."""
    if tables.record.verdicts:
        yield Line("Gates", "heading")
        yield from verdict_lines(tables.record)
    yield from finding_blocks(tables, details)


def finding_blocks(tables: EvaluationTables, details: bool) -> Iterator[Block]:
    """Each model's figures, and then the data that they rest on."""
    record = tables.record
    if len(record.runs) > 1 and not record.is_about_curves:
        yield Line("Side by side", "heading")
        yield _side_by_side(record.runs)
        yield from (Line(comparison_text(comparison)) for comparison in record.comparisons)
    for own in tables.runs:
        yield Line(own.run.model.title, "heading")
        if record.is_about_curves and own.selection:
            yield from curve_blocks(record, own.selection, details)
            yield reading_line(own.model)
        else:
            yield from _run_blocks(tables, own, details)
        if own.selection:
            yield from stability_blocks(own.selection, details)
    if record.search:
        yield from baseline_blocks(record, record.search)
    if record.search and tables.leaderboard is not None:
        yield from leaderboard_blocks(record.search, tables.leaderboard, record.scheme, details)
    if record.rival and record.rival.trial:
        yield Line("Against the rival", "heading")
        yield from headline_lines(TrialTables(record.rival.trial))
        yield from (Line(comparison_text(one), "headline") for one in record.comparisons)
    yield from data_blocks(record.train, record.test, record.left_out, record.notes, record.foreign)


def verdict_lines(record: Evaluation) -> Iterator[Line]:
    """Each gate's result."""
    for verdict in record.verdicts:
        yield Line(verdict_text(verdict), "good" if verdict.passed else "bad")


def _side_by_side(runs: list[Run]) -> Sheet:
    columns = [_summary(run) for run in runs]
    names = {name: None for column in sorted(columns, key=len, reverse=True) for name in column}
    rows = [(name, *(column.get(name, "") for column in columns)) for name in names]
    return Sheet("", ("", *(run.model.title for run in runs)), rows)


def _summary(run: Run) -> dict[str, str]:
    (member,), classes = run.model.members, run.model.classes
    cells = {
        capitalised(member.learner.parameter): figure(member.tuning),
        f"{noun(run.model.columns).title()}s read": f"{len(run.model.from_readings.needs):,}",
    }
    if run.selection:
        curve = run.selection.curve
        cells[f"Validation {curve.measure.label}"] = figure(
            curve.validation[run.selection.index], 3
        )
    if run.scorecard:
        for name, label in _COMPARED.items():
            if name in run.scorecard.metrics:
                cells[f"Test {label}"] = figure(run.scorecard.metrics[name], 3)
        if len(classes) == 2 and run.scorecard.outcome.has_answers:
            matrix = run.scorecard.outcome.matrix
            cells[f"False {classes[1]}"] = f"{matrix[0, 1]:,}"
            cells[f"False {classes[0]}"] = f"{matrix[1, 0]:,}"
    return cells


def _run_blocks(tables: EvaluationTables, own: RunTables, details: bool) -> Iterator[Block]:
    record, run = tables.record, own.run
    if own.trial:
        yield from trial_blocks(own.trial, details)
    if not run.model.members:  # a one-class model has only its limits
        return
    if own.held_out:
        yield from held_out_lines(own.held_out, record.spec.data.group)
    yield from _setting_lines(record, own)
    yield reading_line(own.model)
    yield from tolerance_lines(own.model)
    if record.train is None:  # a saved model's coefficients are for `explain` to show
        return
    if run.inference and own.inference is not None:
        yield from inference_blocks(own.inference, run.inference, run.model.classes)
    elif own.model.only_member:
        yield from coefficient_blocks(own.model.only_member, details)
    if not own.model.has_coefficients:
        yield from importance_blocks(own.model, BRIEF_LIST if details else _LEADING)
    if run.selection and details:
        other = run.selection.members[run.selection.other_rule]
        yield Line(f"With --rule {run.selection.other_rule}", "headline")
        yield from coefficient_blocks(MemberTables(other, run.model.classes), details)
    if run.trace:
        yield from _solver_blocks(run.trace, run.model.members[0].kkt, own.loss)
    else:
        is_penalised = all(member.learner.is_penalised for member in run.model.members)
        residuals = tables.kkt_residuals(run)
        has_closed_forms = bool(np.isnan(residuals).any())
        yield from certificate(np.fmax.reduce(residuals), is_penalised, has_closed_forms)


def _setting_lines(record: Evaluation, own: RunTables) -> Iterator[Block]:
    """The threshold, and the value of the tuned parameter."""
    model, member = own.run.model, own.run.model.only_member
    if len(model.classes) == 2 and model.threshold != 0.5:
        rule = record.spec.validation.threshold
        tuned = f", tuned for {rule} on {record.scheme}" if isinstance(rule, Rule) else ""
        if rule is None and model.priors:
            tuned = ", its share of the training rows"
        positive = quote(model.classes[1])
        yield Line(f"The threshold for {positive} is {figure(model.threshold, 3)}{tuned}.")
    elif len(model.priors) > 2:
        yield Line("A row gets the class whose probability most exceeds its training share.")
    if record.search and member:
        yield Line(f"One pipeline won: {member_text(member)}.")
    if own.selection:
        yield from choice_lines(record, own.selection, "plain")
    elif member is None:
        yield kind_line(model)
    elif member.learner.is_penalised:
        yield Line(f"{capitalised(member.learner.parameter)} is {figure(member.tuning)}.")


def _solver_blocks(trace: "Trace", kkt: float, loss: pd.DataFrame | None) -> Iterator[Block]:
    rate = f" at a learning rate of {figure(trace.learning_rate)}" if trace.learning_rate else ""
    yield Line(
        f"{trace.solver} took {count(trace.iterations, 'iteration')}{rate}; its KKT residual is "
        f"{kkt:.1e}."
    )
    if loss is not None and len(loss) > 1:
        steps = np.unique(np.geomspace(1, len(loss), _LOSS_POINTS).astype(int))
        series = Series("objective", steps, loss["loss"].to_numpy()[steps - 1])
        yield Sketch("Loss by iteration", [series], joined=True, log_x=True)
