"""Blocks about the choice along a path."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nirclf.report.screens.blocks import Block, Line, Series, Sheet, Sketch
from nirclf.report.screens.model import column_title, noun
from nirclf.report.tables.selection import SelectionTables
from nirclf.report.text import capitalised, figure, percent
from nirclf.support.phrases import count
from nirclf.support.values import GridRange
from nirclf.workflows.records import Evaluation

_CURVE_ROWS = 11  # both ends, and every tenth point of the usual grid
_STABLE_ROWS = 10
_MOST_NAMED = 30  # kept columns that are still worth naming in a sentence
_FORM_HEADINGS = {
    "l1_ratio": "L1 share",
    "gamma": "Gamma",
    "kernel_width": "Width",
    "max_features": "Selection",
}


def certificate(
    kkt: float, is_penalised: bool = True, has_closed_forms: bool = False
) -> Iterator[Block]:
    """The worst KKT residual. Closed-form fits have none to report."""
    from nirclf.learners.glm.solve import KKT_TOLERANCE  # which `score` has no use for

    if not np.isnan(kkt):
        scale = " of lambda" if is_penalised else ""
        fits = "fit that is not solved in closed form" if has_closed_forms else "fit"
        worst = f"the worst KKT residual is {kkt:.0e}{scale}"
        if is_penalised and kkt > KKT_TOLERANCE:
            worst = (
                f"each KKT residual is under {KKT_TOLERANCE:g} of lambda or, where lambda is tiny, "
                "at the floor that rounding sets"
            )
        yield Line(f"Every {fits} is certified: {worst}.", "aside")


def choice_lines(record: Evaluation, tables: SelectionTables, style: str) -> Iterator[Block]:
    """Which value was chosen and why, and what the other rule would choose."""
    selection, limit = tables.selection, record.spec.model.max_features
    chosen = tables.curve.iloc[selection.index]
    other = tables.curve.iloc[selection.indices[selection.other_rule]]
    column = noun(selection.member.preparation.columns)
    best = f"the best validation {selection.curve.measure.label}"
    simplest = "largest" if tables.parameter == "lambda" else "simplest"
    how = f"is the {simplest} within a standard error of" if selection.rule == "1se" else "has"
    within = f" among models of at most {count(limit, column)}" if limit else ""
    yield Line(
        f"{capitalised(tables.parameter)} {figure(chosen[tables.parameter])} {how} {best}"
        f"{within} over {record.scheme}: {figure(chosen['validation'], 3)} "
        f"(standard error {figure(chosen['se'], 2)}).",
        style,
    )
    yield Line(
        f"--rule {selection.other_rule} gives {tables.parameter} "
        f"{figure(other[tables.parameter])}, with {count(int(other['nonzero']), column)}.",
        "aside",
    )
    if tables.forms is not None:
        yield _forms_sheet(tables.forms, tables.parameter)


def _forms_sheet(forms: pd.DataFrame, parameter: str) -> Sheet:
    """The L1 shares, gammas or ways of selecting that were tuned against each other."""
    settings = [name for name in _FORM_HEADINGS if name in forms]
    rows = [
        [_setting_text(name, one[name]) for name in settings]
        + [figure(one[parameter]), figure(one["validation"], 3), figure(one["se"], 2)]
        for one in forms.to_dict("records")
    ]
    header = [*map(_FORM_HEADINGS.__getitem__, settings), capitalised(parameter)]
    chosen = int(forms["chosen"].argmax())
    rows = [["chosen" if at == chosen else "", *row] for at, row in enumerate(rows)]
    header = ["", *header, "Validation", "Std. error"]
    return Sheet("Each at its best", header, rows, 1 + len(settings), marked=chosen)


def _setting_text(name: str, value: float) -> str:
    if name != "max_features":
        return f"{value:g}"
    return "by the penalty" if np.isnan(value) else f"best {value:g}"


def curve_blocks(record: Evaluation, tables: SelectionTables, details: bool) -> Iterator[Block]:
    """The screen of `select-lambda` for one learner."""
    selection, curve, grid = tables.selection, tables.curve, record.spec.model.lambda_grid
    yield from choice_lines(record, tables, "headline")
    if len(curve) > 1:
        values = curve[tables.parameter].to_numpy()
        yield Sketch(
            f"{capitalised(selection.curve.measure.label)} by {tables.parameter}",
            [
                Series("training", values, curve["train"].to_numpy()),
                Series("validation", values, curve["validation"].to_numpy()),
            ],
            joined=True,
            log_x=grid.log if isinstance(grid, GridRange) else bool(values.all()),
            mark_x=selection.member.tuning,
        )
    yield _curve_sheet(tables, len(curve) if details else _CURVE_ROWS)
    member = selection.member
    if 0 < len(member.kept) <= _MOST_NAMED:
        yield Line(f"Kept: {', '.join(member.preparation.names[j] for j in member.kept)}.")
    yield from certificate(selection.kkt)


def _curve_sheet(tables: SelectionTables, most: int) -> Sheet:
    selection, size = tables.selection, len(tables.curve)
    spread = np.linspace(0, size - 1, most).round().astype(int)
    shown = sorted({*spread.tolist(), *selection.indices.values()})
    rows = []
    for at, value, *figures, nonzero in tables.curve.iloc[shown].itertuples():
        rules = " ".join(rule for rule, index in selection.indices.items() if index == at)
        # Fixed decimals line up; large figures would need too many digits for that.
        cells = [f"{one:.4f}" if abs(one) < 10 else figure(one) for one in figures]
        mark = f"chosen: {rules}" if at == selection.index else rules
        rows.append((mark, figure(value), *cells, f"{nonzero:,}"))
    kept = f"{noun(selection.member.preparation.columns).title()}s"
    header = ("", capitalised(tables.parameter), "Training", "Validation", "Std. error", kept)
    title = ""
    if len(shown) < size:
        title = f"{len(shown)} of the {size} {tables.parameter.rstrip('s')}s (--details lists all)"
    return Sheet(title, header, rows, marked=shown.index(selection.index))


def stability_blocks(tables: SelectionTables, details: bool) -> Iterator[Block]:
    """The columns and bands that the splits select most often, if that was counted."""
    stability = tables.selection.stability
    if stability is None or tables.stability is None:
        return
    most, first = None if details else _STABLE_ROWS, column_title(tables.selection.member)
    yield Sheet(
        f"Most often selected, over {count(stability.splits, 'split')}",
        (first, "Selected in"),
        [(name, percent(share)) for name, share in tables.stability[:most].itertuples(index=False)],
    )
    if tables.bands is not None:
        rows = [
            (f"{start} to {end}" if channels > 1 else start, str(channels), percent(share))
            for start, end, channels, share in tables.bands[:most].itertuples(index=False)
        ]
        yield Sheet("By band of adjacent channels", (first, "Channels", "Any selected in"), rows)
