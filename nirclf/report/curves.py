"""Blocks about the choice of lambda."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from nirclf.model.model import Model
from nirclf.report.blocks import Block, Line, Series, Sheet, Sketch, figure, percent
from nirclf.report.coefficients import column_title, noun
from nirclf.support.phrases import count
from nirclf.workflows.results import Evaluation

if TYPE_CHECKING:
    from nirclf.select.choose import Selection
    from nirclf.select.stability import Stability

_CURVE_ROWS, _STABLE_ROWS = 11, 10


def certificate(kkt: float, model: Model) -> Iterator[Block]:
    """Closed-form fits have no residual to report."""
    if not np.isnan(kkt):
        scale = "" if model.name == "none" else " of lambda"
        yield Line(f"Every fit is certified: the worst KKT residual is {kkt:.1e}{scale}.", "aside")


def choice_lines(result: Evaluation, model: Model, selection: "Selection") -> Iterator[Block]:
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


def curve_blocks(
    result: Evaluation, model: Model, selection: "Selection", details: bool
) -> Iterator[Block]:
    curve, size = selection.curve, len(selection.nonzero)
    first, other = choice_lines(result, model, selection)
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
    yield from certificate(selection.kkt, model)


def stability_blocks(model: Model, stability: "Stability", details: bool) -> Iterator[Block]:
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
