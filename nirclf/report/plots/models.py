"""Pictures of a model."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.report.plots import canvas
from nirclf.report.plots.canvas import GREY, PALETTE, Picture, legend, short
from nirclf.report.screens.data import by_class
from nirclf.report.screens.model import after_steps
from nirclf.report.tables.model import MemberTables, ModelTables
from nirclf.support.arrays import Floats, Indices

_MOST_BARS = 25  # whose names can still be read
_FEWEST_ALONG_AN_AXIS = 8  # channels; fewer are clearer as bars
_MANY_LINES = 100  # beyond this, thick lines would merge
_MAP_POINTS = 200  # of type size, shared among the rows of a map
_BOUNDARY_POINTS = 300  # along each side: about one for every two pixels


def model_pictures(tables: ModelTables, rows: Dataset | None) -> Iterator[Picture]:
    """What matters to it, its best linear member's coefficients, and a boundary in two columns."""
    model = tables.model
    if tables.importance is not None and not tables.has_coefficients:
        draw = partial(_importance, tables.importance["share"].to_numpy(), model, rows)
        caption = "How far one sd of each column, after any pre-treatment, moves the scores."
        yield Picture("importance", f"{model.title}: what matters", draw, caption)
    best = next((one for one in tables.members if one.member.linear), None)
    if best:
        which = model.title if model.only_member else "Best linear member"
        title = f"{which}: coefficients{after_steps(best.member)}"
        yield Picture("coefficients", title, partial(_coefficients, best, model, rows))
    has_two_columns = len(model.columns.names) == len(model.columns.numeric) == 2
    if len(model.classes) > 1 and has_two_columns and not any(map(after_steps, model.members)):
        at = f" at a threshold of {model.threshold:.3g}" if len(model.classes) == 2 else ""
        yield Picture("boundary", f"Decision boundary{at}", partial(_boundary, model, rows))


def channel_places(member: Member) -> tuple[Indices, Floats] | None:
    """The prepared columns that are channels, and where they lie; None for other tables."""
    preparation, columns = member.preparation, member.preparation.columns
    if not (_lies_along_an_axis(columns) and preparation.is_spectrum):
        return None
    names = (columns.names[j] for j in columns.channels)
    place_of = dict(zip(names, canvas.channel_axis(columns)[0], strict=True))
    # A bin is named first..last, and is drawn at its first channel.
    firsts = [name if name in place_of else name.partition("..")[0] for name in preparation.names]
    found = sorted((place_of[name], j) for j, name in enumerate(firsts) if name in place_of)
    return np.array([j for _, j in found], np.int64), np.array([at for at, _ in found])


def bars(
    axes: Axes, names: Sequence[str], values: Floats, outputs: Sequence[str], label: str
) -> None:
    """The largest of some values, (outputs, columns), as a group of bars for each column."""
    sizes = np.abs(values).max(axis=0)
    shown = np.argsort(-sizes, kind="stable")[: min(_MOST_BARS, np.count_nonzero(sizes))]
    height, places = 0.8 / len(values), np.arange(len(shown))
    handles = [
        axes.barh(places - 0.4 + (k + 0.5) * height, row[shown], height)
        for k, row in enumerate(values)
    ]
    axes.set_yticks(places, [short(names[j]) for j in shown], fontsize=8)
    axes.invert_yaxis()
    is_cut = len(shown) < np.count_nonzero(sizes)
    axes.set_xlabel(f"{label} (the {len(shown)} largest)" if is_cut else label)
    if len(values) > 1 and len(shown):
        legend(axes, handles, outputs)


def _coefficients(tables: MemberTables, model: Model, rows: Dataset | None, axes: Axes) -> None:
    per_sd, places = tables.across("per_sd"), channel_places(tables.member)
    if len(per_sd) > len(canvas.CLEAR_COLORS):
        _coefficient_map(tables, model, axes)
        return
    if places is None:
        bars(axes, tables.member.preparation.names, per_sd, tables.outputs, "Coefficient per sd")
        return
    channels, at = places
    handles: list[object] = []
    for values, color in zip(per_sd[:, channels], cycle(PALETTE)):
        used = values != 0
        width = 1 if used.sum() > _MANY_LINES else 2
        handles.append(axes.vlines(at[used], 0, values[used], color=color, linewidth=width))
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=canvas.channel_axis(model.columns)[1], ylabel="Coefficient per sd")
    handles.append(_mean_spectrum(model, rows, axes.twinx()))
    names = [output or "Coefficient" for output in tables.outputs]
    legend(axes, handles, [*names, "Mean spectrum"])


def _importance(shares: Floats, model: Model, rows: Dataset | None, axes: Axes) -> None:
    columns, label = model.columns, "Share of the effect"
    if not _lies_along_an_axis(columns):
        bars(axes, columns.names, shares[None], ("",), label)
        return
    at, axis_label = canvas.channel_axis(columns)
    lines = axes.vlines(
        at, 0, shares[columns.channels], linewidth=1 if len(at) > _MANY_LINES else 2
    )
    axes.set(xlabel=axis_label, ylabel=label, ylim=(0, None))
    legend(axes, [lines, _mean_spectrum(model, rows, axes.twinx())], [label, "Mean spectrum"])


def _lies_along_an_axis(columns: Columns) -> bool:
    return len(columns.channels) >= (_FEWEST_ALONG_AN_AXIS if columns.axis else 4 * _MOST_BARS + 1)


def _coefficient_map(tables: MemberTables, model: Model, axes: Axes) -> None:
    """A row of colours for each of many classes, whose lines or bars would hide each other."""
    per_sd, places = tables.across("per_sd"), channel_places(tables.member)
    if places is None or len(places[0]) < 2:
        shown = np.argsort(-np.abs(per_sd).max(axis=0), kind="stable")[:_MOST_BARS]
        at, names = np.arange(len(shown), dtype=float), tables.member.preparation.names
        axes.set_xticks(at, [short(names[j], 16) for j in shown], rotation=90, fontsize=8)
        axes.set_xlabel("Columns, by their largest coefficient")
    else:
        shown, at = places
        axes.set_xlabel(canvas.channel_axis(model.columns)[1])
    # An empty cell parts each channel from the next, so that none stretches over a gap in the axis.
    half_step = np.median(np.diff(at)) / 2
    edges = np.column_stack([at - half_step, at + half_step]).ravel()
    cells = np.insert(per_sd[:, shown], np.arange(1, len(shown)), np.nan, axis=1)
    rows = np.arange(len(per_sd))
    row_edges = np.arange(len(per_sd) + 1) - 0.5
    mesh = axes.pcolormesh(edges, row_edges, cells, cmap="RdBu_r", norm=CenteredNorm())
    size = min(9, _MAP_POINTS / len(rows))
    axes.set_yticks(rows, [short(output, 20) for output in tables.outputs], fontsize=size)
    axes.invert_yaxis()
    axes.figure.colorbar(mesh, ax=axes, label="Coefficient per sd")


def _mean_spectrum(model: Model, rows: Dataset | None, axes: Axes) -> object:
    columns = model.columns
    mean = model.limits.column_means(len(columns.names))
    if rows and np.isnan(mean).all():
        mean = np.nanmean(rows.x, axis=0)
    (line,) = axes.plot(
        canvas.with_gaps(canvas.channel_axis(columns)[0], columns),
        canvas.with_gaps(mean[columns.channels], columns),
        color=GREY,
        alpha=0.6,
        linewidth=1,
    )
    axes.set_ylabel("Mean spectrum")
    axes.spines.right.set_visible(True)
    return line


def _boundary(model: Model, rows: Dataset | None, axes: Axes) -> None:
    if rows and rows.absent:
        rows = None
    if rows and len(rows) > 2:
        low, high = np.nanmin(rows.x, axis=0), np.nanmax(rows.x, axis=0)
    else:
        means, spreads = model.members[0].means[:2], model.members[0].spreads[:2]
        low, high = means - 3 * spreads, means + 3 * spreads
    margin = np.where(high > low, 0.05 * (high - low), 1.0)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, _BOUNDARY_POINTS).T)
    probabilities = model.respond(np.column_stack([across.ravel(), up.ravel()]))
    for lead, color in zip(_leads(probabilities, model.threshold), cycle(PALETTE)):
        axes.contourf(across, up, lead.reshape(across.shape), [0, 2], colors=[color], alpha=0.1)
        axes.contour(across, up, lead.reshape(across.shape), [0], colors=[GREY], linewidths=1.2)
    if rows:
        canvas.scatter(axes, by_class(rows.x, rows.y, model.target))
    axes.set(xlabel=short(model.columns.names[0]), ylabel=short(model.columns.names[1]))


def _leads(probabilities: Floats, threshold: float) -> list[Floats]:
    """For each class, a figure that is positive where the class wins."""
    if len(probabilities) == 2:
        return [threshold - probabilities[1], probabilities[1] - threshold]
    return [
        own - np.delete(probabilities, code, axis=0).max(axis=0)
        for code, own in enumerate(probabilities)
    ]
