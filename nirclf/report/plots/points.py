"""Rows as points: thinned if they are many, and the worst of them named."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from nirclf.report.plots.canvas import GREY, MANY_POINTS, short
from nirclf.support.arrays import Floats, Indices

_MOST_DRAWN = 5000  # of one kind; more would fill the same pixels
_EXTREMES = 250  # at each end of an axis, which thinning always keeps
_LONGEST_NAME = 20  # characters
# A name is tried at these distances from its point, in points, and in these directions.
# None is level with the point, since the line to it would then read as a minus sign.
_REACHES = (6, 16, 28, 42, 58, 76, 96)
_DIRECTIONS = ((0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_DOTS_A_LINE = 200  # so that several fall within any name that lies on it
_CLEARANCE = 4  # pixels around a name


class Named(NamedTuple):
    """A point that is to have its row's name beside it."""

    name: str
    x: float
    y: float


def draw_points(axes: Axes, x: Floats, y: Floats, marker: str = "o", **style: Any) -> Line2D:
    """Points of one kind."""
    shown = thinned(x, y)
    usual: dict[str, Any] = {"markersize": 2.5 if len(x) > MANY_POINTS else 4.5, "alpha": 0.75}
    return axes.plot(x[shown], y[shown], marker, markeredgewidth=0, **(usual | style))[0]


def draw_faint_points(axes: Axes, x: Floats, y: Floats) -> Line2D:
    """Points that are only a background to others."""
    return draw_points(axes, x, y, color=GREY, alpha=0.3, markersize=3)


def thinned(x: Floats, y: Floats) -> Indices:
    """An even share of the points, and those farthest out on either axis or off the diagonal."""
    if len(x) <= _MOST_DRAWN:
        return np.arange(len(x))
    orders = np.argsort([x, y, y - x])
    even = np.linspace(0, len(x) - 1, _MOST_DRAWN).astype(np.int64)
    return np.union1d(even, [orders[:, :_EXTREMES], orders[:, -_EXTREMES:]])


def name_points(axes: Axes, points: Sequence[Named]) -> None:
    """Write each name where it covers no other. The rest of the picture must be drawn already."""
    if not points:
        return
    figure: Any = axes.figure
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine("none")  # the room that is measured now must stay as it is
    axes.apply_aspect()
    dots = np.vstack([_pixels(line) for line in axes.lines])
    spots = axes.transData.transform([(point.x, point.y) for point in points])
    taken: list[Bbox] = []
    for point, spot in zip(points, spots, strict=True):
        label = _label(axes, point)
        places = _places(spot, np.array(label.get_window_extent().size), figure.dpi)
        boxes = [box for box in places if _is_free(box, axes, taken, spots)]
        if not boxes:
            label.remove()
            continue
        box = min(boxes, key=partial(_clutter, spot=spot, taken=taken, dots=dots))
        label.xyann = tuple(box.p0 - spot)
        leader = _leader(spot, box)
        ends = axes.transData.inverted().transform(leader[[0, -1]])
        axes.add_artist(Line2D(ends[:, 0], ends[:, 1], color="black", linewidth=0.5))
        taken.append(box)
        dots = np.vstack([dots, leader])


def _is_free(box: Bbox, axes: Axes, taken: list[Bbox], spots: Floats) -> bool:
    """Whether a name there is inside the plot, and clear of other names and named points."""
    padded = box.padded(_CLEARANCE)
    is_inside = axes.bbox.count_contains(box.corners()) == 4
    return is_inside and not padded.count_overlaps(taken) and not padded.count_contains(spots)


def _clutter(box: Bbox, spot: Floats, taken: list[Bbox], dots: Floats) -> int:
    """How much a name there would cover, and its line would cross."""
    leader = _leader(spot, box)
    crossed = sum(other.count_contains(leader) for other in taken)
    return crossed + box.padded(_CLEARANCE).count_contains(dots)


def _pixels(line: Line2D) -> Floats:
    """What a name should not cover: some points, or dots along a straight line."""
    pixels = line.get_transform().transform(line.get_xydata())
    if line.get_marker() == "None":
        return np.linspace(pixels[0], pixels[-1], _DOTS_A_LINE)
    return pixels


def _label(axes: Axes, point: Named) -> Annotation:
    name, place = short(point.name, _LONGEST_NAME), (point.x, point.y)
    return axes.annotate(name, place, (0, 0), textcoords="offset pixels", va="bottom", size=9)


def _places(spot: Floats, size: Floats, dpi: float) -> Iterator[Bbox]:
    """Where a name of this size could stand, nearest first, in pixels."""
    for reach, direction in product(_REACHES, np.array(_DIRECTIONS)):
        centre = spot + direction * (reach * dpi / 72 + size / 2)
        yield Bbox([centre - size / 2, centre + size / 2])


def _leader(spot: Floats, box: Bbox) -> Floats:
    """Dots along the line from a point to its name."""
    return np.linspace(spot, np.clip(spot, box.p0, box.p1), _DOTS_A_LINE)
