"""The rows above the data that are no samples: comments, and headers of several rows."""

import math
import re
from collections.abc import Collection
from itertools import pairwise, takewhile
from statistics import median_low

from nirclf.data.axis import is_numbered, names_channel, wavelength
from nirclf.read.cells import MISSING, is_number, label_key
from nirclf.read.formats.headings import (
    PROBED_CELLS,
    Record,
    cell_value,
    holds_names,
    is_header,
    lies_far,
    probed_columns,
)

COMMENT = re.compile(r"#(?![\d,;\t|])")  # but #12 is an ID, and a lone # heads a column of them
# No numbers, and yet a sample's: <0.1, 5 mg, 3+, or a spreadsheet's #DIV/0!
_READING = re.compile(r"[<>~] ?\d|[\d.,]+( \w|\+)|#[A-Z]")
_MOST_SUBHEADINGS = 6  # rows of types, roles, units and descriptions
_PROBED_ROWS = 30  # enough to see what a column holds
_WORDS_PER_NUMBER = 3  # a row of units may hold a few numbers, such as 1 for a ratio
_FEWEST_AXIS_POINTS = 5  # fewer numbers may run evenly by chance
_STEP_FACTOR = 2  # neighbouring steps of an axis differ less than this, even once rounded
_RECIPROCAL_TOLERANCE = 2e-3  # what rounding leaves of nm times cm-1
_NM_TIMES_WAVENUMBER = 1e7


def count_comments(records: list[Record], separator: str, expected: Collection[str]) -> int:
    """How many leading records are comments. The last may be the header, and is then none."""
    comments = sum(1 for _ in takewhile(lambda record: COMMENT.match(record[0]), records))
    if comments in (0, len(records)):
        return 0
    top, *body = records[comments:]
    last = uncommented(records[comments - 1], separator)
    if sum(map(bool, last)) < median_low(sum(map(bool, record)) for record in [top, *body]):
        return comments
    # A remark is easily cut into two cells, or into as many words as the table has columns.
    may_be_remark = separator == " " or len(last) <= 2
    if may_be_remark and (len(last) != len(top) or is_header(top, body, expected)):
        return comments
    return comments - 1


def uncommented(top: Record, separator: str) -> Record:
    """A header without the comment mark that NumPy and gnuplot put before it."""
    rest = top[0].removeprefix("#").strip()
    if separator == " " and not rest and top[0]:
        return top[1:]
    return [rest, *top[1:]] if is_numbered(rest) else top


def with_upper_headings(
    top: Record, upper: Record, body: list[Record], expected: Collection[str]
) -> Record:
    """The header, with its blanks filled from the row above if that is its upper half."""
    blanks = [
        j
        for j, name in enumerate(top)
        if not name and any(record[j] for record in body if j < len(record))
    ]
    given = {j: upper[j] for j in blanks if j < len(upper) and upper[j]}
    # A title also stands above a blank corner, so that alone is no evidence.
    if set(given) <= {0} and not any(holds_names(upper[:1], [name]) for name in expected):
        return top
    return [given.get(j, name) for j, name in enumerate(top)]


def join_subheadings(
    top: Record, body: list[Record], expected: Collection[str]
) -> tuple[Record, int]:
    """The columns' names, and how many rows under the header belong to it."""
    for taken, record in enumerate(body[:_MOST_SUBHEADINGS]):
        below = body[taken + 1 :]
        numeric = _numeric_columns(len(top), below[-_PROBED_ROWS:])
        if len(record) < len(top):
            return top, taken  # it is refused later, for its width
        if _is_axis(record, top, numeric):
            top = _named_by_axis(top, record)
        elif not top[0] and not any(record[1:]) and len(top) > 2:
            top = [record[0], *top[1:]]  # pandas puts an index's name on a row of its own
        elif not _describes_columns(record, below, numeric):
            return top, taken
        elif _has_better_names(record[: len(top)], top, expected):
            top = [lower or upper for upper, lower in zip(top, record, strict=False)]
    return top, min(len(body), _MOST_SUBHEADINGS)


def _numeric_columns(width: int, rows: list[Record]) -> dict[int, list[float]]:
    numeric = {}
    for j in probed_columns(width):
        cells = [record[j] for record in rows if j < len(record) and record[j] not in MISSING]
        values = [value for value in map(cell_value, cells) if not math.isnan(value)]
        if values and 2 * len(values) >= len(cells):
            numeric[j] = values
    return numeric


def _describes_columns(record: Record, below: list[Record], numeric: Collection[int]) -> bool:
    """Whether the row has words where the others have numbers, and none of their labels."""
    filled = [j for j in probed_columns(len(record)) if record[j] not in MISSING]
    numbers = sum(is_number(record[j]) for j in filled if j in numeric)
    words = sum(j in numeric for j in filled) - numbers
    if not numeric or words < _WORDS_PER_NUMBER * numbers:
        return False
    new_labels = 0
    for j in set(filled).difference(numeric):
        cells = [label_key(row[j]) for row in below if j < len(row) and row[j]]
        is_category = 0 < 2 * len(set(cells)) <= len(cells)
        if is_category and label_key(record[j]) in cells:
            return False
        new_labels += is_category
    is_measured = any(_READING.match(record[j]) for j in filled if j in numeric)
    is_blank_above_numbers = not any(record[j] for j in numeric)
    return not is_measured if words else new_labels > 0 and is_blank_above_numbers


def _is_axis(record: Record, top: Record, numeric: dict[int, list[float]]) -> bool:
    """Whether the row's numbers run like wavelengths, and could be no sample's."""
    points = {j: cell_value(record[j]) for j in numeric if j < PROBED_CELLS}
    points = {j: value for j, value in points.items() if not math.isnan(value)}
    steps = [after - before for before, after in pairwise(points.values())]
    if len(points) < _FEWEST_AXIS_POINTS or 0 in steps:
        return False
    if not all(1 / _STEP_FACTOR <= b / a <= _STEP_FACTOR for a, b in pairwise(steps)):
        return False
    is_reciprocal = all(
        math.isclose(
            value * wavelength(top[j]), _NM_TIMES_WAVENUMBER, rel_tol=_RECIPROCAL_TOLERANCE
        )
        for j, value in points.items()
    )
    far = sum(lies_far(value, numeric[j]) for j, value in points.items())
    return is_reciprocal or 2 * far > len(points)


def _named_by_axis(top: Record, axis: Record) -> Record:
    """Each name, or the number under it if only the numbers are wavelengths."""
    pairs = list(zip(top, axis, strict=False))
    upper, lower = zip(*(pair for pair in pairs if is_number(pair[1])), strict=True)
    is_repeated = len(set(upper)) < len(upper)
    if not is_repeated and (all(map(names_channel, upper)) or not all(map(names_channel, lower))):
        return top
    return [cell if is_number(cell) or not name else name for name, cell in pairs]


def _has_better_names(record: Record, top: Record, expected: Collection[str]) -> bool:
    """Whether the row above only groups the columns, and this one names them."""
    if holds_names(top, expected):
        return False
    if any(lower and not upper for upper, lower in zip(top[1:], record[1:], strict=True)):
        return True
    is_distinct = len(set(record)) == len(record)
    return holds_names(record, expected) or (is_distinct and len(set(top)) < len(top))
