"""The distance chart: how far each row lies from the training material."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from nirclf.model.acceptance.limits import Answers, HeldOutLimits
from nirclf.report.plots.canvas import BLUE, GREY, ORANGE, Picture, legend
from nirclf.report.plots.points import Named, draw_points, name_points
from nirclf.report.tables.evaluation import RunTables
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count

_NAMED = 4  # rows of each kind; more names would crowd the chart
_LEAST_WIDTH = 0.25  # of all the rows' width, so that a few rows still have room for their label
_GAP = 0.04  # likewise, between two kinds of row
_FINE_TICKS_WITHIN = 1000  # over a smaller ratio, powers of ten alone are too few to read by
_HEADROOM = 0.1  # of the axis, for the names


class _Stretch(NamedTuple):
    """Rows of one kind, which stand together along the chart."""

    label: str
    distances: Floats
    ids: Sequence[str] | None  # None if they are not to be named
    color: str
    is_foreign: bool = False


def distance_pictures(tables: RunTables) -> Iterator[Picture]:
    """The chart, if any row has a distance."""
    stretches = [*_held_out(tables), *_tested(tables)]
    if stretches := [one for one in stretches if not np.isnan(one.distances).all()]:
        yield Picture(
            "distance",
            f"{tables.run.model.title}: distance from the training material",
            partial(_chart, stretches),
            caption="A row above the limit is refused as unknown. The worst rows are named.",
            leads=True,
        )


def _held_out(tables: RunTables) -> Iterator[_Stretch]:
    """The training rows that set the limit."""
    model, held_out, train = tables.run.model, tables.run.held_out, tables.train
    if not isinstance(model.limits, HeldOutLimits) or train is None:
        return
    records = model.limits.held_out
    single_scans = np.ones(len(records.novelty), np.int64)
    decided = model.decide(records.responses)
    answers = Answers(records.responses, decided, records.novelty, single_scans)
    distances = model.limits.assess(answers, model.confidence).distance
    if held_out is None or len(distances) != len(held_out.rows):  # the model names no rows
        yield _Stretch("Training, unordered", distances, None, GREY)
        return
    order = np.argsort(held_out.rows, kind="stable")
    ids = [train.row_name(row) for row in held_out.rows[order].tolist()]
    yield _Stretch("Training, held out", distances[order], ids, GREY)


def _tested(tables: RunTables) -> Iterator[_Stretch]:
    trial = tables.run.trial
    if trial and (known := trial.prediction):
        yield _Stretch("Known test", known.assessment.distance, known.ids, BLUE)
    if trial and (foreign := trial.challenged):
        yield _Stretch("Foreign", foreign.assessment.distance, foreign.ids, ORANGE, is_foreign=True)


def _chart(stretches: list[_Stretch], axes: Axes) -> None:
    places, handles, named = _places(stretches), [], []
    for one, x in zip(stretches, places, strict=True):
        marker = "^" if one.is_foreign else "o"
        handles.append(draw_points(axes, x, one.distances, marker, color=one.color))
        if one.ids is not None:
            named += [Named(one.ids[row], x[row], one.distances[row]) for row in _worst(one)]
    handles.append(axes.axhline(1, color="black", linestyle="--", linewidth=1))
    _distance_axis(axes)
    if len(stretches) > 1:
        sizes = [count(len(x), "row") for x in places]
        axes.set_xticks([x.mean() for x in places], sizes)
        axes.tick_params(axis="x", length=0)
    else:
        axes.locator_params(axis="x", integer=True)
    axes.set_xlabel("Rows, in file order")
    legend(axes, handles, [*(one.label for one in stretches), "Limit"])
    name_points(axes, named)


def _places(stretches: list[_Stretch]) -> list[Floats]:
    """Where each stretch's rows stand. Those of a lone stretch stand at their numbers."""
    total = sum(len(one.distances) for one in stretches)
    places, start = [], 0.5
    for one in stretches:
        rows = len(one.distances)
        width = max(rows, _LEAST_WIDTH * total)
        places.append(start + (np.arange(rows) + 0.5) * width / rows)
        start += width + _GAP * total
    return places


def _worst(stretch: _Stretch) -> Indices:
    """The rows farthest on the wrong side of the limit; or else the one nearest to that side."""
    distances = stretch.distances
    if stretch.is_foreign:
        order, wrong = np.argsort(distances), np.count_nonzero(distances <= 1)
    else:
        order, wrong = np.argsort(-distances), np.count_nonzero(distances > 1)
    return order[: np.clip(wrong, 1, _NAMED)]


def _distance_axis(axes: Axes) -> None:
    axes.set(yscale="log", ylabel="Distance (log scale)", ymargin=_HEADROOM)
    axes.autoscale_view()
    low, high = axes.get_ylim()
    if high < _FINE_TICKS_WITHIN * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")  # the usual labels are mathtext
    axes.yaxis.set_minor_formatter("")
