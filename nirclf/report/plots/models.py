"""Pictures of a model and of how it was chosen."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from nirclf.data.dataset import Dataset
from nirclf.model.model import Member, Model
from nirclf.report.blocks import penalty_title
from nirclf.report.describe import by_class
from nirclf.report.plots import canvas
from nirclf.report.plots.canvas import BLUE, GREY, ORANGE, PALETTE, Picture, legend, short
from nirclf.support.arrays import Floats

if TYPE_CHECKING:
    from nirclf.select.choose import Selection
    from nirclf.select.stability import Stability
    from nirclf.workflows.results import Run

_MOST_BARS, _MOST_PATHS, _NAMED_PATHS = 25, 150, 6


def fitting_pictures(run: "Run", train: Dataset) -> Iterator[Picture]:
    title, selection = penalty_title(run.model.name), run.selection
    if selection:
        yield Picture("curve", f"{title}: validation curve", partial(_curve, selection))
        yield Picture("paths", f"{title}: coefficient paths", partial(_paths, selection))
    yield from model_pictures(run.model, train)
    if selection and selection.stability:
        yield Picture(
            "stability",
            f"{title}: selection over the splits",
            partial(_stability, selection.member, selection.stability),
        )
    if run.trace and run.trace.losses is not None:
        yield Picture("loss", "Gradient descent", partial(_losses, run.trace.losses))


def model_pictures(model: Model, rows: Dataset | None) -> Iterator[Picture]:
    member = model.members[0]
    which = "Best member" if len(model.members) > 1 else penalty_title(model.name)
    treated = f" after {member.pretreat}" * bool(member.preparation.treatments)
    yield Picture(
        "coefficients", f"{which}: coefficients{treated}", partial(_coefficients, model, rows)
    )
    if (
        model.classes
        and len(model.columns.names) == len(model.columns.numeric) == 2
        and not treated
    ):
        at = f" at a threshold of {model.threshold:.3g}" * (len(model.classes) == 2)
        yield Picture("boundary", f"Decision boundary{at}", partial(_boundary, model, rows))


def _lambda_axis(axes: Axes, selection: "Selection") -> tuple[list[object], list[str]]:
    lambdas = selection.curve.lambdas
    marks: list[object] = [
        axes.axvline(
            lambdas[at], color=GREY, linestyle="-" if rule == selection.rule else ":", linewidth=1
        )
        for rule, at in selection.indices.items()
    ]
    if len(lambdas) < 3 or not np.allclose(np.diff(lambdas, 2), 0, atol=1e-9 * lambdas[0]):
        canvas.log_axis(axes)
    axes.set_xlabel("Lambda")
    return marks, [f"{rule}: {lambdas[at]:.3g}" for rule, at in selection.indices.items()]


def _curve(selection: "Selection", axes: Axes) -> None:
    curve = selection.curve
    lines = axes.plot(curve.lambdas, curve.train, color=BLUE, linestyle="--")
    lines += axes.plot(curve.lambdas, curve.validation, color=ORANGE)
    band = curve.validation - curve.se, curve.validation + curve.se
    axes.fill_between(curve.lambdas, *band, color=ORANGE, alpha=0.18, linewidth=0)
    marks, names = _lambda_axis(axes, selection)
    axes.set_ylabel(curve.measure.label[0].upper() + curve.measure.label[1:])
    legend(axes, [*lines, *marks], ["Training", "Validation ± 1 se", *names])


def _paths(selection: "Selection", axes: Axes) -> None:
    path = selection.path
    slopes = (path.slopes * selection.member.spreads[path.columns]).reshape(len(path.lambdas), -1)
    by_size = np.argsort(-np.abs(slopes).max(axis=0))
    named, rest = by_size[:_NAMED_PATHS], by_size[_NAMED_PATHS :: 1 + len(by_size) // _MOST_PATHS]
    axes.plot(path.lambdas, slopes[:, rest], color=GREY, alpha=0.4, linewidth=0.6)
    lines = axes.plot(path.lambdas, slopes[:, named], linewidth=1.2)
    names = [
        selection.member.preparation.names[j]
        for j in np.tile(path.columns, path.slopes.shape[1])[named]
    ]
    marks, rules = _lambda_axis(axes, selection)
    legend(axes, [*lines, *marks], [*names, *rules])
    axes.set_ylabel("Coefficient per sd")


def _channel_places(member: Member) -> tuple[Floats, Floats] | None:
    """The prepared columns that are channels, and where they lie; None for other tables."""
    preparation, columns = member.preparation, member.preparation.columns
    is_spectral = columns.wavelengths is not None or len(columns.channels) > 4 * _MOST_BARS
    if not is_spectral or len(columns.channels) < 8 or "pca" in member.pretreat:
        return None
    place = dict(
        zip(
            (columns.names[j] for j in columns.channels),
            canvas.channel_axis(columns)[0],
            strict=True,
        )
    )
    firsts = [name if name in place else name.partition("..")[0] for name in preparation.names]
    found = sorted((place[name], j) for j, name in enumerate(firsts) if name in place)
    return np.array([j for _, j in found]), np.array([at for at, _ in found])


def _coefficients(model: Model, rows: Dataset | None, axes: Axes) -> None:
    member, columns = model.members[0], model.columns
    slopes, outputs = member.coefficients * member.spreads, model.outputs(member)
    places = _channel_places(member)
    if places is None:
        _bars(axes, member.preparation.names, slopes, outputs, "Coefficient per sd")
        return
    chosen, at = places
    handles: list[object] = []
    for values, color in zip(slopes[:, chosen.astype(int)], cycle(PALETTE)):
        used = values != 0
        handles.append(
            axes.vlines(
                at[used], 0, values[used], color=color, linewidth=1 if used.sum() > 100 else 2
            )
        )
    axes.axhline(0, color=GREY, linewidth=0.6)
    wavelengths, label = canvas.channel_axis(columns)
    axes.set(xlabel=label, ylabel="Coefficient per sd")
    names = [output or "Coefficient" for output in outputs]
    mean = np.full(len(columns.names), np.nan)
    if model.domain:
        mean[model.domain.columns] = model.domain.mean
    elif rows:
        mean = np.nanmean(rows.x, axis=0)
    behind = axes.twinx()
    handles += behind.plot(
        *(canvas.with_gaps(one, columns) for one in (wavelengths, mean[columns.channels])),
        color=GREY,
        alpha=0.6,
        linewidth=1,
    )
    behind.set_ylabel("Mean spectrum")
    behind.spines.right.set_visible(True)
    legend(axes, handles, [*names, "Mean spectrum"])


def _bars(
    axes: Axes, names: tuple[str, ...], values: Floats, outputs: tuple[str, ...], label: str
) -> None:
    sizes = np.abs(values).max(axis=0)
    shown = np.argsort(-sizes, kind="stable")[: min(_MOST_BARS, np.count_nonzero(sizes))]
    height, places = 0.8 / len(values), np.arange(len(shown))
    bars = [
        axes.barh(places - 0.4 + (k + 0.5) * height, row[shown], height)
        for k, row in enumerate(values)
    ]
    axes.set_yticks(places, [short(names[j]) for j in shown], fontsize=8)
    axes.invert_yaxis()
    axes.set_xlabel(
        label + f" (the {len(shown)} largest)" * bool(len(shown) < np.count_nonzero(sizes))
    )
    if len(values) > 1 and len(shown):
        legend(axes, bars, outputs)


def _stability(member: Member, stability: "Stability", axes: Axes) -> None:
    names, places = member.preparation.names, _channel_places(member)
    shares = np.array([stability.columns.get(name, 0.0) for name in names])
    if places is None:
        _bars(axes, names, shares[None], ("",), "Share of splits that select it")
        return
    chosen, at = places[0].astype(int), places[1]
    place = {names[j]: where for j, where in zip(chosen, at, strict=True)}
    handles: list[object] = [axes.vlines(at, 0, shares[chosen], color=BLUE, linewidth=1)]
    ends = np.array([(place[band.first], place[band.last]) for band in stability.bands]).reshape(
        -1, 2
    )
    width = np.ptp(ends, axis=1) + np.ptp(at) / 150
    heights = [band.frequency for band in stability.bands]
    handles.append(axes.bar(ends.mean(axis=1), heights, width, color=ORANGE, alpha=0.35, zorder=0))
    label = canvas.channel_axis(member.preparation.columns)[1]
    axes.set(xlabel=label, ylabel="Share of splits that select it", ylim=(0, 1.02))
    legend(
        axes,
        handles[: 1 + bool(heights)],
        ["Channel", "Any channel of the band"][: 1 + bool(heights)],
    )


def _losses(losses: Floats, axes: Axes) -> None:
    axes.plot(np.arange(1, len(losses) + 1), losses)
    canvas.log_axis(axes)
    axes.set(xlabel="Iteration", ylabel="Objective")


def _boundary(model: Model, rows: Dataset | None, axes: Axes) -> None:
    member = model.members[0]
    low, high = member.means - 3 * member.spreads, member.means + 3 * member.spreads
    if rows and not rows.absent and len(rows) > 2:
        low, high = np.nanmin(rows.x, axis=0), np.nanmax(rows.x, axis=0)
    margin = np.where(high > low, 0.05 * (high - low), 1.0)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, 300).T)
    shares = model.respond(np.column_stack([across.ravel(), up.ravel()]))
    for k, color in zip(range(len(shares)), cycle(PALETTE)):
        rival = np.delete(shares, k, axis=0).max(axis=0)
        lead = shares[k] - rival if len(shares) > 2 else (2 * k - 1) * (shares[1] - model.threshold)
        axes.contourf(across, up, lead.reshape(across.shape), [0, 2], colors=[color], alpha=0.1)
        axes.contour(across, up, lead.reshape(across.shape), [0], colors=[GREY], linewidths=1.2)
    if rows and not rows.absent:
        canvas.scatter(axes, by_class(rows.x, rows.y, model.target))
    axes.set(xlabel=short(model.columns.names[0]), ylabel=short(model.columns.names[1]))
