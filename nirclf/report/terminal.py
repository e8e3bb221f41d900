"""Draw blocks on a terminal."""

from collections.abc import Iterable

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nirclf.report.screens.blocks import Block, Line, Sheet, Sketch
from nirclf.report.text import printable

_STYLES = {
    "heading": "bold cyan",
    "headline": "bold",
    "aside": "dim",
    "good": "green",
    "bad": "bold red",
}
# The marker tells the series apart too, since colour may be absent.
_MARKERS = [
    ("o", "blue"),
    ("x", "orange"),
    ("+", "green"),
    ("*", "magenta"),
    ("#", "cyan"),
    ("@", "red"),
]
_RICH_COLORS = {"orange": "yellow"}  # where rich has another name for plotext's colour
_MOST_POINTS = 4000  # of a series; about twice the characters of a sketch


def render(blocks: Iterable[Block], color: bool) -> str:
    """The screen as text, as wide as stdout's terminal."""
    console = Console(
        force_jupyter=False,
        highlight=False,
        emoji=False,
        markup=False,
        color_system="auto" if color else None,
    )
    with console.capture() as captured:
        after_table = False
        for index, block in enumerate(blocks):
            stands_apart = not isinstance(block, Line) or block.style == "heading"
            if index and (stands_apart or after_table):
                console.print()
            after_table = not isinstance(block, Line)
            if isinstance(block, Line):
                text = Text(printable(block.text), _STYLES.get(block.style, ""))
                console.print(text, soft_wrap=block.style == "command")
            elif isinstance(block, Sheet):
                _draw_sheet(console, block)
            else:
                _draw_sketch(console, block)
    return "".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines())


def _draw_sheet(console: Console, sheet: Sheet) -> None:
    if sheet.title:
        console.print(Text(printable(sheet.title), "bold"))
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, show_header=any(sheet.header), collapse_padding=True
    )
    for index, name in enumerate(sheet.header):
        is_text = index < sheet.text_columns
        table.add_column(
            Text(printable(name)), justify="left" if is_text else "right", overflow="fold"
        )
    for index, row in enumerate(sheet.rows):
        table.add_row(
            *(Text(printable(cell)) for cell in row),
            style="bold green" if index == sheet.marked else None,
        )
    console.print(table)


def _draw_sketch(console: Console, sketch: Sketch) -> None:
    import plotext

    plotext.terminal.limit(False, False)
    plot = plotext.figure
    plot.clear()
    plot.theme("simple")
    plot.plot_size(min(console.width, 100), 14 if sketch.joined else 22)
    across = np.log10 if sketch.log_x else np.asarray
    legend = Text(printable(sketch.title), "bold")
    if sketch.mark_x is not None:
        plot.line(float(across(sketch.mark_x)), orientation="vertical")
    for index, series in enumerate(sketch.series):
        symbol, color = _MARKERS[index % len(_MARKERS)]
        symbol = symbol if index < len(_MARKERS) else chr(ord("A") + (index - len(_MARKERS)) % 26)
        step = 1 + len(series.x) // _MOST_POINTS
        x, y = across(series.x)[::step].tolist(), series.y[::step].tolist()
        plot.draw(plot.signal(x, y, marker=plotext.marker(symbol, color)).lines(sketch.joined))
        legend.append(
            f"   {symbol} {printable(series.label)}", f"not bold {_RICH_COLORS.get(color, color)}"
        )
    if not sketch.has_ticks:
        plot.ruler("both").frequency(0)
    else:
        x = across(sketch.series[0].x)
        ticks = np.linspace(x.min(), x.max(), 5)
        plot.ruler("x").ticks(
            ticks.tolist(), [f"{10**at if sketch.log_x else at:.3g}" for at in ticks]
        )
    console.print(legend)
    drawing = Text.from_ansi(plot.build().string().rstrip("\n"), no_wrap=True)
    console.print(drawing)
