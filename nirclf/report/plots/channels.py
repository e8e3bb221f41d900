"""Pictures of `select-channels`."""

from collections.abc import Iterator
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nirclf.report.plots.canvas import BLUE, GREY, ORANGE, Picture, legend
from nirclf.report.plots.spectra import spectra_picture
from nirclf.report.screens.model import noun
from nirclf.report.tables.channels import ChannelTables
from nirclf.report.text import capitalised

_LABEL_HEIGHTS = (0.99, 0.84, 0.69)  # in turn, so that neighbours' labels do not overprint


def channel_pictures(tables: ChannelTables, bandwidth: float | None) -> Iterator[Picture]:
    """The error against the number of channels, and the chosen ones over the spectra."""
    title = f"Validation by the number of {noun(tables.train.columns)}s"
    yield Picture("channels", title, partial(_by_count, tables), leads=True)
    if tables.train.has_channels:
        caption = "A line marks each channel, and grey its range in 80% of half-samples."
        if bandwidth:
            caption += " Yellow is a filter's width at half height."
        draw = partial(_over_spectra, tables, bandwidth)
        yield Picture("chosen-channels", "The chosen channels", draw, caption, leads=True)


def _by_count(tables: ChannelTables, axes: Axes) -> None:
    table, whole, column = tables.by_count, tables.counts.whole, noun(tables.train.columns)
    handles = [
        axes.errorbar(table["count"], table["validation"], table["se"], color=ORANGE, marker="o"),
        axes.axhline(whole.validation, color=BLUE, linestyle="--"),
        axes.axvline(tables.counts.fewest.count, color=GREY, linewidth=1),
    ]
    band = whole.validation - whole.se, whole.validation + whole.se
    axes.axhspan(*band, color=BLUE, alpha=0.12, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=f"{column.title()}s", ylabel=capitalised(whole.curve.measure.label))
    legend(axes, handles, ["Best subset ± 1 se", f"All {whole.count:,}", "Fewest that will do"])


def _over_spectra(tables: ChannelTables, bandwidth: float | None, axes: Axes) -> None:
    spectra_picture(tables.train, "Training").draw(axes)
    channels = tables.chosen.dropna(subset="low")
    for k, (at, low, high) in enumerate(channels[["position", "low", "high"]].to_numpy()):
        axes.axvspan(low, high, color=GREY, alpha=0.15, linewidth=0, zorder=0)
        if bandwidth:
            half = bandwidth / 2
            axes.axvspan(at - half, at + half, color="gold", alpha=0.4, linewidth=0, zorder=0)
        axes.axvline(at, color="black", linewidth=0.8)
        above = axes.get_xaxis_transform()
        height = _LABEL_HEIGHTS[k % len(_LABEL_HEIGHTS)]
        axes.text(at, height, f"{at:g}", transform=above, rotation=90, ha="right", va="top", size=8)
