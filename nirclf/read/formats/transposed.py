"""Tables with one sample to a column."""

import math
import re
from collections.abc import Collection

from nirclf.data.axis import LOWEST_SURE_WAVELENGTH, is_numbered, names_channel, wavelength
from nirclf.data.columns import name_key
from nirclf.read.cells import MISSING, is_number
from nirclf.read.formats.headings import PROBED_CELLS, Record, holds_names, is_monotone
from nirclf.read.roles import MOST_REPLICATES, is_named_like_id

_FEWEST_CHANNELS = 3  # any two numbers run in one direction
_CHANNEL_SHARE = 0.7  # of a transposed table's rows; the rest hold labels and other columns
_GRID_TOLERANCE = 0.2  # the step of an instrument's grid may drift this much from end to end
_FEWEST_SAMPLES = 6  # fewer cells cannot show that a row holds classes
_AXIS_NAME = re.compile(
    r"wave.*|wellen.*|wl|wn|nm|cm.?.?1|lambda|λ.*|(raman|chemical).?shift.*", re.IGNORECASE
)
_LABEL_NAME = re.compile(r"(labels?|class(es)?|groups?|target)\W*", re.IGNORECASE)


def heading_column(top: Record, body: list[Record], expected: Collection[str]) -> int | None:
    """The column that holds the headings if each sample is a column; else None."""
    if len(top) < 2 or not body:
        return None
    if not set(map(name_key, expected)).isdisjoint(map(name_key, top[1:])):
        return None
    if _has_axis_down(top, body, expected) or _has_names_down(top, body, expected):
        return 0
    # A data frame's index may stand before the wavelengths.
    first = [record[0] for record in body]
    is_index = any(first == [str(start + i) for i in range(len(body))] for start in (0, 1))
    if is_index and len(top) > _FEWEST_SAMPLES and _AXIS_NAME.fullmatch(top[1]):
        rest = [record[1:] for record in body if record[1:]]
        return 1 if _has_axis_down(top[1:], rest, expected) else None
    return None


def sample_heading(top: Record, expected: Collection[str]) -> str:
    """What to call the samples' names, which follow the corner; empty for mere row names."""
    corner, *names = top
    if is_named_like_id(corner) or _LABEL_NAME.fullmatch(corner):
        return corner
    if name_key(corner) in map(name_key, expected):
        return corner
    are_replicates = len(names) > len(set(names)) > max(1, len(names) / MOST_REPLICATES)
    return "sample" if are_replicates else ""


def _has_axis_down(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    down = [record[0] for record in body]
    channels = [record for record in body if is_numbered(record[0])]
    axis = [wavelength(record[0]) for record in channels]
    is_mostly_channels = len(axis) >= max(_FEWEST_CHANNELS, _CHANNEL_SHARE * len(down))
    if not is_mostly_channels or not is_monotone(axis) or not _holds_numbers(channels[0]):
        return False
    # A row of types or units also stands above numbered samples, but has one word throughout.
    has_label_row = min(axis) > 1 and body[0] is not channels[0] and not _is_uniform(body[0], axis)
    # Row numbers under a blank corner start lower, and count in ones.
    is_no_count = not top[0] and min(axis) >= LOWEST_SURE_WAVELENGTH and abs(axis[1] - axis[0]) != 1
    is_even = math.isclose(axis[1] - axis[0], axis[-1] - axis[-2], rel_tol=_GRID_TOLERANCE)
    under_blank = is_no_count and is_even and not names_channel(top[1])
    if name_key(top[0]) in map(name_key, expected):
        return has_label_row and min(axis) >= LOWEST_SURE_WAVELENGTH and not is_numbered(top[0])
    return (
        bool(_AXIS_NAME.fullmatch(top[0]))
        or has_label_row
        or under_blank
        or holds_names(down, expected)
    )


def _is_uniform(record: Record, axis: list[float]) -> bool:
    """Whether the row has no heading, or one word above rows that count in ones."""
    return not record[0] or (len(set(record[1:])) == 1 and abs(axis[1] - axis[0]) == 1)


def _has_names_down(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    """Whether the first column names features of any kind, as its row of labels shows."""
    down = [record[0] for record in body]
    if len(body) < _FEWEST_CHANNELS or len(set(down)) < len(down) or not _holds_numbers(body[-1]):
        return False
    worded = [name for name in expected if not is_numbered(name)]
    if holds_names(down, worded) and not (len(worded) == 1 and holds_names(top, worded)):
        return True
    name, *cells = body[0]
    are_classes = len(cells) >= _FEWEST_SAMPLES and 1 < len(set(cells)) <= len(cells) / 2
    is_expected = name_key(name) in map(name_key, worded)
    return are_classes and (is_expected or bool(_LABEL_NAME.fullmatch(name)))


def _holds_numbers(record: Record) -> bool:
    return all(is_number(cell) for cell in record[1:PROBED_CELLS] if cell not in MISSING)
