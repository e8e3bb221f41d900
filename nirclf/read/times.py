"""The column that --order names, as numbers that rise with time."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from nirclf.errors import InputError
from nirclf.read.cells import MISSING
from nirclf.read.groups import column_beside
from nirclf.read.labels import LabelColumn
from nirclf.read.table import LabelledTable
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote

_CLOCK = re.compile(r"[ T,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$", re.IGNORECASE)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
_MONTH = re.compile(r"([a-z]{3})[a-z]*", re.IGNORECASE)  # cut to the three letters that %b reads
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")  # those who write 01.02.2024 put the day first
_PART = re.compile(r"\d+|[^\W\d_]+")
# Layouts of a date's parts, with a space between them. Jan-24 is in neither, as 24 may be a day.
_PLAIN = ("%Y %m %d", "%Y %m", "%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d", "%b %Y", "%Y %b")
_DAY_FIRST = ("%d %m %Y", "%d %m %y", "%m %Y", *_PLAIN)
_MONTH_FIRST = ("%m %d %Y", "%m %d %y", "%m %Y", *_PLAIN)
_MONTH_ALONE = ("%b",)  # taken as the months of one year
_REMEMBERED_DAYS = 4096  # the rows of one day mostly stand together


def read_times(side: LabelledTable, name: str) -> Floats:
    """Each row's number, or its date in seconds."""
    source = column_beside(side, name, "--order")
    if source.table.is_numeric(source.column):
        return source.numbers()
    words = source.table.text(source.column)
    used, codes = np.unique(words.codes, return_inverse=True)
    texts = [words.values[code] for code in used.tolist()]
    by_day, by_month, of_months = (
        np.array([_seconds(text, layouts) for text in texts])[codes]
        for layouts in (_DAY_FIRST, _MONTH_FIRST, _MONTH_ALONE)
    )
    readings = (by_day, by_month, of_months)
    best = min(readings, key=lambda times: np.isnan(times).sum())
    _check_all_are_dates(source, best)
    if np.isnan(by_day + by_month).any() or np.array_equal(by_day, by_month):
        return best
    row = int((by_day != by_month).argmax())
    text = source.table.cell(row, source.column)
    if _DOTTED.match(text):
        return by_day
    raise InputError(
        f"{source.table.where(row, source.column)}: {quote(text)} could have the day or the month "
        "first, and no other row settles it. Write the dates like 2024-01-31."
    )


def _check_all_are_dates(source: LabelColumn, times: Floats) -> None:
    if not np.isnan(times).any():
        return
    row = int(np.isnan(times).argmax())
    text = source.table.cell(row, source.column)
    if text in MISSING:
        raise source.refuse(row, "it is missing, and --order needs it in every row")
    raise source.refuse(
        row, f"--order cannot read {quote(text)}; give numbers, or dates like 2024-01-31"
    )


def _seconds(text: str, layouts: Sequence[str]) -> float:
    """NaN for text that is neither an ISO date nor in one of these layouts."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        clock = _CLOCK.search(text)
        if clock is None:
            return _midnight(text, layouts)
        return _midnight(text[: clock.start()], layouts) + _since_midnight(clock)
    if layouts == _MONTH_ALONE:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@lru_cache(_REMEMBERED_DAYS)
def _midnight(date: str, layouts: Sequence[str]) -> float:
    bare = _MONTH.sub(r"\1", _ORDINAL.sub("", _WEEKDAY.sub("", date)))
    parts = " ".join(_PART.findall(bare))
    for layout in layouts:
        try:
            return datetime.strptime(parts, layout).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return math.nan


def _since_midnight(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half = clock.groups()
    hour = int(hours)
    if half:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    return (hour * 60 + int(minutes)) * 60 + float(seconds or 0)
