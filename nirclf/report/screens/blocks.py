"""The pieces that a screen and a report are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Line(NamedTuple):
    """A sentence or two."""

    text: str
    style: str = "plain"  # or heading, headline, aside, command, good or bad


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are already text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # leading ones; the others hold figures
    marked: int | None = None  # a row that stands out


class Series(NamedTuple):
    """Points of one colour in a plot."""

    label: str
    x: Any
    y: Any


@dataclass(frozen=True)
class Sketch:
    """A plot for the terminal."""

    title: str
    series: Sequence[Series]
    joined: bool = False
    log_x: bool = False
    mark_x: float | None = None
    has_ticks: bool = True


Block = Line | Sheet | Sketch
