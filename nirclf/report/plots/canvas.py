"""One look for every picture."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from nirclf.data.columns import Columns
from nirclf.report.plots.fonts import families_for
from nirclf.report.screens.blocks import Series
from nirclf.report.text import printable
from nirclf.support.arrays import Floats

# Okabe and Ito's palette, which stays distinct under colour blindness.
CLEAR_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#666666")
BLUE, ORANGE, *_, GREY = CLEAR_COLORS
# With these, each of twenty classes still has a colour of its own.
_FURTHER_COLORS = (
    *("black", "darkviolet", "limegreen", "red", "saddlebrown", "navy", "gold"),
    *("magenta", "darkturquoise", "olive", "lightsalmon", "darkgreen", "silver"),
)
PALETTE = CLEAR_COLORS + _FURTHER_COLORS
USUAL_SIZE = (6.6, 4.2)  # inches
_LEGEND_BELOW = 8  # entries; more would squash the plot, so they go beside it
_LEGEND_ROWS = 22  # as many as fit beside a plot
_LEGEND_WIDTH = 84  # characters that fit under a plot
_LEGEND_KEY = 7  # characters' worth of room that an entry's key takes
MANY_POINTS = 2000  # beyond this, points of the usual size would hide each other
_STYLE: Any = {
    "text.parse_math": False,  # a label like $x$ is text
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "font.size": 10,
}


class Picture(NamedTuple):
    """A plot that is drawn only when its file is wanted."""

    name: str
    title: str
    draw: Callable[[Axes], None]
    caption: str = ""  # how to read it, for the report
    size: tuple[float, float] = USUAL_SIZE
    leads: bool = False  # it supports the verdict, so a report shows it first


def render(picture: Picture) -> bytes:
    """The picture as a PNG."""
    # If no installed font has a label's script, its boxes are no reason to warn.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = _drawn(picture)
        if families := families_for("".join(text.get_text() for text in figure.findobj(Text))):
            matplotlib.rcParams["font.family"] = families
            figure = _drawn(picture)
        stream = io.BytesIO()
        figure.savefig(
            stream, format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3}
        )
    return stream.getvalue()


def _drawn(picture: Picture) -> Figure:
    figure = Figure(picture.size, dpi=130, layout="constrained")
    picture.draw(figure.add_subplot(title=short(picture.title, 70)))
    return figure


def short(text: str, most: int = 28) -> str:
    """A user's text, cut to fit a label."""
    text = printable(text)
    return text if len(text) <= most else text[: most - 3] + "..."


def legend(axes: Axes, handles: Sequence[Any], labels: Iterable[str], beside: bool = False) -> None:
    """Given outright, since matplotlib would skip a label that starts with an underscore."""
    texts = [short(label) for label in labels]
    if len(texts) <= _LEGEND_BELOW and not beside:
        across = _LEGEND_WIDTH // (max(map(len, texts)) + _LEGEND_KEY)
        axes.figure.legend(handles, texts, loc="outside lower center", ncols=min(4, across))
        return
    if len(texts) > _LEGEND_ROWS:
        named = _LEGEND_ROWS - 1
        handles = [*handles[:named], Line2D([], [], linestyle="")]
        texts = [*texts[:named], f"and {len(texts) - named:,} more"]
    axes.figure.legend(handles, texts, loc="outside right center", fontsize=9, labelspacing=0.3)


def scatter(axes: Axes, series: Sequence[Series]) -> None:
    """Points, with a marker and a colour for each series."""
    many = sum(len(one.x) for one in series) > MANY_POINTS
    handles = [
        axes.plot(
            one.x,
            one.y,
            marker,
            color=color,
            markersize=2 if many else 4.5,
            alpha=0.7,
            markeredgewidth=0,
        )[0]
        for one, marker, color in zip(series, cycle("o^sDvPX*"), cycle(PALETTE))
    ]
    legend(axes, handles, (one.label for one in series))


def log_axis(axes: Axes) -> None:
    """With plain numbers, as the usual labels are mathtext."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    low, high = axes.get_xlim()
    axes.xaxis.set_minor_formatter("{x:.2g}" if max(low, high) < 5 * min(low, high) else "")


def channel_axis(columns: Columns) -> tuple[Floats, str]:
    """Where each channel lies, and the axis's label."""
    axis = columns.axis
    if axis is None:
        return np.arange(1.0, len(columns.channels) + 1), "Channel"
    if not axis.unit:
        return axis.positions, "Wavelength or wavenumber"
    return axis.positions, f"{'Wavenumber' if 'cm' in axis.unit else 'Wavelength'} ({axis.unit})"


def with_gaps(values: Floats, columns: Columns) -> Floats:
    """A NaN between stretches of channels, so that no line crosses the gap."""
    ends = np.cumsum([len(run) for run in columns.runs])[:-1]
    return np.insert(values, ends, np.nan, axis=-1)
