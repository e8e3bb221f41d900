"""Where a table starts, and whether its first row is a header."""

import math
from collections.abc import Collection
from itertools import pairwise
from statistics import median

from nirclf.data.columns import name_key
from nirclf.read.cells import MISSING, is_number, label_key, to_number

Record = list[str]
PROBED_CELLS = 60  # of a row, which is enough to tell numbers from text
_PROBED_LAST_CELLS = 3  # a label often stands at the end of a wide row
_PROBED_ROWS = 3  # enough to see that the rows are one cell longer than the header
_TITLE_NUMBERS = 2  # a title may hold as many, such as a year and a run
_TITLE_FILL = 0.75  # a title fills less than this share of a row's cells
_NARROW_TABLE = 8  # with fewer columns, that share cannot tell a title
_FEW_ROWS = 5  # no more than these say little about the size of a column's values
_SIZE_FACTOR = 5  # a number this many times larger or smaller than a column's is not one of them
_STEP_TOLERANCE = 1e-6  # equal steps differ only by rounding


def _count_numbers(record: Record) -> int:
    return sum(map(is_number, record[:PROBED_CELLS]))


def count_titles(records: list[Record]) -> int:
    """How many leading records are titles, which fill fewer cells than the table's rows."""
    filled = [sum(map(bool, record)) for record in records]
    usual = median(filled[len(records) // 2 :])
    for i, (record, following) in enumerate(pairwise(records)):
        numbers = _count_numbers(record)
        if numbers > _TITLE_NUMBERS and 2 * numbers > min(filled[i], PROBED_CELLS):
            return i  # wavelengths or data, however many cells it lacks
        is_sparse = filled[i] < min(usual - 1, _TITLE_FILL * usual)
        # In a narrow table a title can fill nearly a row, but the header below fills more.
        is_outdone = (
            filled[i + 1] > filled[i] and usual < _NARROW_TABLE and not _count_numbers(following)
        )
        is_lone = filled[i] == 1 < filled[i + 1] and (len(record) > 1 or usual > 2)
        if not (is_sparse or is_outdone or (is_lone and record[0])):
            return i
    return len(records) - 1


def lacks_first_heading(top: Record, body: list[Record], is_quoted: bool) -> bool:
    """R's write.table gives its row names no heading."""
    if not body or any(len(record) != len(top) + 1 for record in body[:_PROBED_ROWS]):
        return False
    names = [record[0] for record in body]
    counted = names == [str(i + 1) for i in range(len(names))]
    marked = counted or is_quoted or not any(map(is_number, names))
    return len(set(names)) == len(names) and marked and any(record[-1] for record in body)


def is_header(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    """Whether the top record names the columns, and is no row of data."""
    if holds_names(top, expected):
        return True
    if not body:
        return not (expected and all(map(is_number, top)))
    numeric, is_new_label = _probe_columns(top, body)
    if not all(is_number(top[j]) for j in numeric):
        return True
    if not numeric:
        return all(is_new_label)

    # Numbers above numbers are headings if they run like an axis, or are of another size.
    heads = [cell_value(top[j]) for j in numeric]
    if _is_evenly_spaced(heads):
        return True
    far = sum(map(lies_far, heads, numeric.values()))
    if len(heads) > 1 and 2 * far > len(heads) and (is_monotone(heads) or len(body) > _FEW_ROWS):
        return True
    return is_monotone(heads) and any(is_new_label)


def probed_columns(width: int) -> list[int]:
    """The columns that are looked at: all of a narrow table, and both ends of a wide one."""
    return sorted({*range(width)[:PROBED_CELLS], *range(width)[-_PROBED_LAST_CELLS:]})


def _probe_columns(top: Record, body: list[Record]) -> tuple[dict[int, list[float]], list[bool]]:
    """The values of each numeric column; and for each of labels, whether its top cell is new."""
    numeric: dict[int, list[float]] = {}
    is_new_label = []
    for j in probed_columns(len(top)):
        cells = [record[j] for record in body if j < len(record) and record[j] not in MISSING]
        values = [cell_value(cell) for cell in cells if is_number(cell)]
        labels = set(map(label_key, cells))
        if 2 * len(values) > len(cells) and top[j] not in MISSING:
            numeric[j] = values
        elif 0 < 2 * len(labels) <= len(body):
            is_new_label.append(label_key(top[j]) not in labels)
    return numeric, is_new_label


def _is_evenly_spaced(values: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    if len(steps) < 2 or steps[0] == 0:
        return False
    return all(math.isclose(step, steps[0], rel_tol=_STEP_TOLERANCE) for step in steps)


def holds_names(cells: list[str], expected: Collection[str]) -> bool:
    """Whether the cells hold two of the expected names, or the only one."""
    known = set(map(name_key, expected))
    return bool(known) and sum(name_key(cell) in known for cell in cells) >= min(2, len(known))


def is_monotone(values: list[float]) -> bool:
    """Whether the values only rise, or only fall."""
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def cell_value(cell: str) -> float:
    """The cell's number under either decimal mark; NaN if it holds none."""
    with_comma = to_number(cell, ",")
    return to_number(cell) if math.isnan(with_comma) else with_comma


def lies_far(head: float, values: list[float]) -> bool:
    """Whether a number is of another size than the values below it."""
    sizes = [abs(value) for value in values]
    is_far_below = len(sizes) > _FEW_ROWS and 0 < _SIZE_FACTOR * head < min(sizes)
    return is_far_below or head > _SIZE_FACTOR * max(sizes)
