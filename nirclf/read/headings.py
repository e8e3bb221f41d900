"""Where a table starts, and what its first row and column hold."""

import math
import re
from collections.abc import Collection
from itertools import pairwise
from statistics import median

from nirclf.data.dataset import name_key, wavelength
from nirclf.read.cells import MISSING, is_number, label_key, to_number

Record = list[str]
PROBED_CELLS = 60  # of a row, which is enough to tell numbers from text
_AXIS_NAME = re.compile(r"wave.*|wellen.*|wl|wn|nm|cm.?.?1|lambda|λ.*", re.IGNORECASE)


def count_numbers(record: Record) -> int:
    return sum(map(is_number, record[:PROBED_CELLS]))


def count_titles(records: list[Record]) -> int:
    """How many leading records are titles, which fill fewer cells than the table's rows."""
    filled = [sum(map(bool, record)) for record in records]
    usual = median(filled[len(records) // 2 :])
    for i, (record, following) in enumerate(pairwise(records)):
        numbers = count_numbers(record)
        if numbers > 2 and 2 * numbers > min(filled[i], PROBED_CELLS):
            return i  # wavelengths or data, however many cells it lacks
        is_sparse = filled[i] < min(usual - 1, 0.75 * usual)
        # In a narrow table a title can fill nearly a row, but the header below fills more.
        is_outdone = filled[i + 1] > filled[i] and usual < 8 and not count_numbers(following)
        is_lone = filled[i] == 1 < filled[i + 1] and (len(record) > 1 or usual > 2)
        if not (is_sparse or is_outdone or (is_lone and record[0])):
            return i
    return len(records) - 1


def lacks_first_heading(top: Record, body: list[Record], is_quoted: bool) -> bool:
    """R's write.table gives its row names no heading."""
    if not body or any(len(record) != len(top) + 1 for record in body[:3]):
        return False
    names = [record[0] for record in body]
    counted = names == [str(i + 1) for i in range(len(names))]
    marked = counted or is_quoted or not any(map(is_number, names))
    return len(set(names)) == len(names) and marked and any(record[-1] for record in body)


def is_header(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    if _holds_names(top, expected):
        return True
    if not body:
        return not (expected and all(map(is_number, top)))
    numeric: dict[int, list[float]] = {}
    is_new_label = []
    for j in sorted({*range(len(top))[:PROBED_CELLS], *range(len(top))[-3:]}):
        cells = [record[j] for record in body if j < len(record) and record[j] not in MISSING]
        values, labels = (
            [_value(cell) for cell in cells if is_number(cell)],
            set(map(label_key, cells)),
        )
        if 2 * len(values) > len(cells) and top[j] not in MISSING:
            numeric[j] = values
        elif 0 < 2 * len(labels) <= len(body):
            is_new_label.append(label_key(top[j]) not in labels)
    if not all(is_number(top[j]) for j in numeric):
        return True
    if not numeric:
        return all(is_new_label)

    # Numbers above numbers are headings if they run like an axis, or are of another size.
    heads = [_value(top[j]) for j in numeric]
    steps = [after - before for before, after in pairwise(heads)]
    if (
        len(steps) > 1
        and steps[0]
        and all(math.isclose(step, steps[0], rel_tol=1e-6) for step in steps)
    ):
        return True
    far = sum(map(_lies_far, heads, numeric.values()))
    if len(heads) > 1 and 2 * far > len(heads) and (_is_monotone(heads) or len(body) > 5):
        return True
    return _is_monotone(heads) and any(is_new_label)


def is_transposed(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    """Whether wavelengths run down the first column, with one spectrum to a column."""
    down = [record[0] for record in body]
    channels = [record for record in body if not math.isnan(wavelength(record[0]))]
    axis = [wavelength(record[0]) for record in channels]
    if len(top) < 2 or len(axis) < max(3, 0.7 * len(down)) or not _is_monotone(axis):
        return False
    if not all(is_number(cell) for cell in channels[0][1:] if cell not in MISSING):
        return False
    if not set(map(name_key, expected)).isdisjoint(map(name_key, top)):
        return False
    has_label_row = min(axis) > 1 and body[0] is not channels[0]
    # Row numbers under a blank corner start lower, and count in ones.
    is_no_count = not top[0] and min(axis) >= 100 and abs(axis[1] - axis[0]) != 1
    is_even = math.isclose(axis[1] - axis[0], axis[-1] - axis[-2], rel_tol=0.2)
    under_blank = is_no_count and is_even and not wavelength(top[1]) >= 100
    return (
        bool(_AXIS_NAME.fullmatch(top[0]))
        or has_label_row
        or under_blank
        or _holds_names(down, expected)
    )


def _holds_names(cells: list[str], expected: Collection[str]) -> bool:
    known = set(map(name_key, expected))
    return bool(known) and sum(name_key(cell) in known for cell in cells) >= min(2, len(known))


def _is_monotone(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _value(cell: str) -> float:
    with_comma = to_number(cell, ",")
    return to_number(cell) if math.isnan(with_comma) else with_comma


def _lies_far(head: float, values: list[float]) -> bool:
    sizes = [abs(value) for value in values]
    return head > 5 * max(sizes) or (len(sizes) > 5 and 0 < 5 * head < min(sizes))
