"""The pieces that a screen, a report and the CSV files are all made of."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]")
_PENALTIES = {
    "l1": "L1 (lasso)",
    "l2": "L2 (ridge)",
    "enet": "Elastic net",
    "none": "Unpenalised",
    "average": "Averaged model",
    "lda": "Shrinkage LDA",
    "pls": "PLS",
}


class Line(NamedTuple):
    text: str
    style: str = "plain"  # or heading, headline, aside, command, good or bad


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # leading ones; the others hold figures
    marked: int | None = None


class Series(NamedTuple):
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


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text[:1] in "=+-@\t\r" and text and not _NUMBER.fullmatch(text) else text


def figure(value: float | tuple[float, float], digits: int = 4) -> str:
    if isinstance(value, tuple):
        return (
            "undefined"
            if math.isnan(value[0])
            else " to ".join(figure(end, digits) for end in value)
        )
    if math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e10 else f"{value + 0.0:.{digits}g}"


def percent(share: float) -> str:
    return "undefined" if math.isnan(share) else f"{share:.1%}"


def odds_ratio(coefficient: float) -> float:
    return math.exp(coefficient) if coefficient < 700 else math.inf


def penalty_title(name: str) -> str:
    return _PENALTIES[name]
