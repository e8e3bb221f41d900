"""Pictures of how a model was chosen."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nirclf.report.plots import canvas
from nirclf.report.plots.canvas import BLUE, GREY, ORANGE, Picture, legend
from nirclf.report.plots.models import bars, channel_places
from nirclf.report.tables.selection import SelectionTables
from nirclf.report.text import capitalised

_NAMED_PATHS = 6  # one for each clear colour but grey
_GREY_PATHS = 150  # a sample of the others, since thousands would be slow and no clearer
_BAND_MARGIN = 1 / 150  # of the axis, so that a band of one channel can be seen


def curve_pictures(tables: SelectionTables, title: str) -> Iterator[Picture]:
    """The validation curve, and the coefficients along it."""
    yield Picture("curve", f"{title}: validation curve", partial(_curve, tables))
    if tables.paths is not None:
        yield Picture("paths", f"{title}: coefficient paths", partial(_paths, tables, tables.paths))


def stability_pictures(tables: SelectionTables, title: str) -> Iterator[Picture]:
    """How often each column was selected, if that was counted."""
    if tables.stability is not None:
        draw = partial(_stability, tables, tables.stability)
        yield Picture("stability", f"{title}: selection over the splits", draw)


def loss_picture(loss: pd.DataFrame) -> Picture:
    """The objective of gradient descent."""
    return Picture("loss", "Gradient descent", partial(_loss, loss))


def _grid_axis(axes: Axes, tables: SelectionTables) -> tuple[list[object], list[str]]:
    """Label the axis and mark each rule's choice; return the marks, for the legend."""
    selection, values = tables.selection, tables.curve[tables.parameter].to_numpy()
    marks: list[object] = [
        axes.axvline(
            values[at], color=GREY, linestyle="-" if rule == selection.rule else ":", linewidth=1
        )
        for rule, at in selection.indices.items()
    ]
    is_even = len(values) > 2 and np.allclose(np.diff(values, 2), 0, atol=1e-9 * values[0])
    if not is_even:
        canvas.log_axis(axes)
    axes.set_xlabel(capitalised(tables.parameter))
    return marks, [f"{rule}: {values[at]:.3g}" for rule, at in selection.indices.items()]


def _curve(tables: SelectionTables, axes: Axes) -> None:
    curve, values = tables.curve, tables.curve[tables.parameter]
    lines = axes.plot(values, curve["train"], color=BLUE, linestyle="--")
    lines += axes.plot(values, curve["validation"], color=ORANGE)
    band = curve["validation"] - curve["se"], curve["validation"] + curve["se"]
    axes.fill_between(values, *band, color=ORANGE, alpha=0.18, linewidth=0)
    marks, rules = _grid_axis(axes, tables)
    axes.set_ylabel(capitalised(tables.selection.curve.measure.label))
    legend(axes, [*lines, *marks], ["Training", "Validation ± 1 se", *rules])


def _paths(tables: SelectionTables, paths: pd.DataFrame, axes: Axes) -> None:
    per_sd = paths.to_numpy()
    by_size = np.argsort(-np.abs(per_sd).max(axis=0))
    named, rest = by_size[:_NAMED_PATHS], by_size[_NAMED_PATHS :: 1 + len(by_size) // _GREY_PATHS]
    axes.plot(paths.index, per_sd[:, rest], color=GREY, alpha=0.4, linewidth=0.6)
    lines = axes.plot(paths.index, per_sd[:, named], linewidth=1.2)
    marks, rules = _grid_axis(axes, tables)
    legend(axes, [*lines, *marks], [*paths.columns[named], *rules])
    axes.set_ylabel("Coefficient per sd")


def _stability(tables: SelectionTables, stability: pd.DataFrame, axes: Axes) -> None:
    member, label = tables.selection.member, "Share of splits that select it"
    names, places = member.preparation.names, channel_places(member)
    frequency_of = dict(zip(stability["column"], stability["frequency"], strict=True))
    frequencies = np.array([frequency_of.get(name, 0.0) for name in names])
    if places is None:
        bars(axes, names, frequencies[None], ("",), label)
        return
    channels, at = places
    handles: dict[str, object] = {
        "Channel": axes.vlines(at, 0, frequencies[channels], color=BLUE, linewidth=1)
    }
    if tables.bands is not None:
        place_of = {names[j]: where for j, where in zip(channels, at, strict=True)}
        first, last = tables.bands["first"].map(place_of), tables.bands["last"].map(place_of)
        handles["Any channel of the band"] = axes.bar(
            (first + last) / 2,
            tables.bands["frequency"],
            last - first + _BAND_MARGIN * np.ptp(at),
            color=ORANGE,
            alpha=0.35,
            zorder=0,
        )
    axes.set(
        xlabel=canvas.channel_axis(member.preparation.columns)[1], ylabel=label, ylim=(0, 1.02)
    )
    legend(axes, list(handles.values()), handles)


def _loss(loss: pd.DataFrame, axes: Axes) -> None:
    axes.plot(loss["iteration"] + 1, loss["loss"])  # a log axis has no 0
    canvas.log_axis(axes)
    axes.set(xlabel="Iteration", ylabel="Objective")
