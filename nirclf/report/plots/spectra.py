"""The picture of the spectra."""

from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nirclf.data.dataset import Challenge, Dataset
from nirclf.report.plots import canvas
from nirclf.report.plots.canvas import CLEAR_COLORS, PALETTE, Picture
from nirclf.report.tables.data import class_members
from nirclf.support.arrays import Flags, Floats, Indices

_SPECTRA_A_CLASS = 40  # enough to show its spread; more would only hide the other classes
_SPECTRA_BY_LEVEL = 120  # enough to show a trend, and few enough to see through


def spectra_picture(rows: Dataset, side: str) -> Picture:
    """The spectra by class, or coloured by their amount. `side` says which rows they are."""
    if rows.target.classes:
        return _class_picture(rows, class_members(rows.y, rows.target), f"{side} spectra by class")
    caption = f"Up to {_SPECTRA_BY_LEVEL} untreated spectra, from the lowest level to the highest."
    return Picture("spectra", f"{side} spectra by level", partial(_by_level, rows), caption)


def foreign_spectra_picture(challenge: Challenge) -> Picture:
    """The spectra of each foreign material."""
    materials = np.array(challenge.materials, object)
    members = {name: materials == name for name in dict.fromkeys(challenge.materials)}
    return _class_picture(challenge.rows, members, "Foreign spectra by material")


def _class_picture(rows: Dataset, members: dict[str, Flags], title: str) -> Picture:
    # Among many classes, single spectra would bury the means.
    has_singles = len(members) <= len(CLEAR_COLORS)
    singles = f", with up to {_SPECTRA_A_CLASS} spectra behind it" if has_singles else ""
    caption = f"Each line is an untreated mean{singles}."
    return Picture("spectra", title, partial(_by_class, rows, members, has_singles), caption)


def _by_class(rows: Dataset, members: dict[str, Flags], has_singles: bool, axes: Axes) -> None:
    places, handles = _label_axes(rows, axes), []
    for is_member, color in zip(members.values(), cycle(PALETTE)):
        own = np.flatnonzero(is_member)
        if has_singles:
            singles = _curves(rows, rows.x[_spread(own, _SPECTRA_A_CLASS)])
            axes.plot(places, singles.T, color=color, alpha=0.15, linewidth=0.6)
        mean = _curves(rows, np.nanmean(rows.x[own], axis=0))
        width = 1.6 if has_singles else 1
        handles += axes.plot(places, mean, color=color, linewidth=width, zorder=3)
    canvas.legend(axes, handles, members)


def _by_level(rows: Dataset, axes: Axes) -> None:
    places = _label_axes(rows, axes)
    shown = _spread(np.argsort(rows.y, kind="stable"), _SPECTRA_BY_LEVEL)
    curves = [np.column_stack([places, curve]) for curve in _curves(rows, rows.x[shown])]
    lines = LineCollection(curves, array=rows.y[shown], cmap="viridis", linewidths=0.7)
    axes.add_collection(lines)
    axes.autoscale_view()
    axes.figure.colorbar(lines, ax=axes, label=canvas.short(rows.target.name))


def _label_axes(rows: Dataset, axes: Axes) -> Floats:
    """Name both axes, and return where the points of a curve lie."""
    places, label = canvas.channel_axis(rows.columns)
    axes.set(xlabel=label, ylabel="Signal")
    return canvas.with_gaps(places, rows.columns)


def _curves(rows: Dataset, values: Floats) -> Floats:
    """The channels among some values, with a gap for each that the file lacks."""
    channels = rows.columns.channels
    curves = np.where(np.isin(channels, list(rows.absent)), np.nan, values[..., channels])
    return canvas.with_gaps(curves, rows.columns)


def _spread(rows: Indices, most: int) -> Indices:
    """At most so many, evenly from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.int64)]
