"""How a text table is laid out, judged from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count, pairwise
from statistics import median

from nirclf.dataset import name_key, wavelength
from nirclf.errors import InputError
from nirclf.phrases import quote
from nirclf.read.cells import MISSING, is_number, label_key, tidy, to_number

Record = list[str]
_SEPARATORS = "\t;|, "
_PROBED_CELLS = 60  # of a row, which is enough to tell numbers from text
# As numbers, codes like 007 would lose digits; as booleans, labels their spelling.
_VERBATIM = re.compile(r"0\d+|\d{16,}|true|false", re.IGNORECASE)
_AXIS_NAME = re.compile(r"wave.*|wl|wn|nm|cm.?.?1|lambda|λ.*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    skipped: int  # lines before the first row of data
    skipped_records: int  # fewer, if a quoted heading spans lines
    names: list[str] | None
    width: int
    fields: int  # the most in a line, counting empty ones at its end
    verbatim: frozenset[int]  # columns that pandas must not interpret
    missing: frozenset[int]  # numeric columns, if the sample spells missing values out
    transposed: bool
    padded: bool


def split_records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Record]]:
    """Each record, with the number of lines read by its end."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for record in reader:
        yield reader.line_num, record


def detect_layout(
    source: str, lines: list[str], decimal: str | None = None, expected: Collection[str] = ()
) -> Layout:
    """`expected` holds column names known from elsewhere, which settle a doubtful header."""
    separator = max(_SEPARATORS, key=lambda candidate: _fitness(lines, candidate))
    if not _fitness(lines, separator):
        separator = "\t"  # one column
    numbered = list(split_records(lines, separator))
    starts = [0, *(end for end, _ in numbered)]
    rows = [
        (starts[i], end, list(map(str.strip, record)))
        for i, (end, record) in enumerate(numbered)
        if any(map(str.strip, record))
    ]
    if not rows:
        raise InputError(f"{source} is empty.")
    records = [record for _, _, record in rows]
    first = _first_table_row(records)
    top, body = records[first], records[first + 1 :]
    width = _usual_width(body or [top])
    if len(top) == width - 1 and _has_row_names(body, separator, lines[rows[-1][0]]):
        top = ["", *top]

    has_header = _is_header(top, body, expected)
    body = body if has_header else [top, *body]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    # Separators at the end of each line make no columns.
    width = max(
        _extent(top), min(width, len(top)) if any(_extent(r) > _extent(top) for r in body) else 0
    )
    skipped = rows[first][1] if has_header else rows[first][0]
    return Layout(
        separator,
        decimal or _decimal_mark(source, body, separator),
        skipped,
        starts.index(skipped),
        top[:width] if has_header else None,
        width,
        max(width, *map(len, body)),
        frozenset(j for row in body for j in compress(count(), map(_VERBATIM.fullmatch, row))),
        _numeric_if_gappy(body),
        _is_transposed(top, body, expected),
        any(f"{separator} " in line or line.startswith(" ") for line in lines),
    )


def _column(records: list[Record], j: int) -> list[str]:
    return [record[j] for record in records if j < len(record) and record[j] not in MISSING]


def _extent(record: Record) -> int:
    return next((j for j in range(len(record), 0, -1) if record[j - 1]), 0)


def _usual_width(records: list[Record]) -> int:
    return max(Counter(map(len, records)).items(), key=lambda item: (item[1] * item[0], item[0]))[0]


def _numeric_if_gappy(body: list[Record]) -> frozenset[int]:
    if all(MISSING.intersection(record) <= {""} for record in body):
        return frozenset()
    return frozenset(j for record in body[:5] for j, cell in enumerate(record) if is_number(cell))


def _fitness(lines: list[str], separator: str) -> float:
    """How well a separator cuts the lines into equal rows of numbers."""
    if not any(separator in line for line in lines):
        return 0.0
    records = [record for _, record in split_records(lines, separator) if any(record)]
    width = _usual_width(records) if records else 0
    regular = [record for record in records if len(record) == width]
    if width < 2 or (len(regular) < 2 and 2 * len(regular) < len(records) - 1):
        return 0.0
    cells = [tidy(cell) for record in regular[-8:] for cell in record[:_PROBED_CELLS]]
    numeric = sum(map(is_number, cells)) / max(1, sum(map(bool, cells)))
    # A single column is cut by accident at a space or a decimal comma, but its heading is not.
    if separator in ", " and width == 2 and separator not in lines[0] and '"' not in lines[-1]:
        is_cut_text = separator == " " and len({record[0] for record in regular}) < len(regular)
        if is_cut_text or all(cell.lstrip("-").isdigit() for cell in cells):
            return 0.0
    if separator == " " and (
        numeric < 0.3 or len({record[0] for record in regular}) == 1 < width < 3
    ):
        return 0.0
    coverage = len(regular) / len(records)
    return coverage * (0.6 * numeric if separator == " " else 0.2 + numeric) + 0.3 * (
        len(records[0]) == width
    )


def _first_table_row(records: list[Record]) -> int:
    """Skip the title rows, which fill fewer cells than the rows of the table."""
    late = records[len(records) // 2 :]
    filled = [sum(map(bool, record)) for record in records]
    usual = median(filled[len(records) // 2 :])
    numeric = [j for j, cell in enumerate(late[-1][:_PROBED_CELLS]) if is_number(cell)]
    width = _usual_width(late)
    for i, record in enumerate(records[:-1]):
        if filled[i] < min(usual - 1, 0.75 * usual) or len(record) < width - 1:
            continue
        following = records[i + 1]
        is_heading = not any(j < len(following) and is_number(following[j]) for j in numeric)
        outdone = filled[i + 1] > filled[i] and len(following) >= len(record)
        wavelengths = sum(not math.isnan(wavelength(cell)) for cell in record[:_PROBED_CELLS])
        if filled[i] == 1 < usual and len(record) == width - 1 and numeric and not is_heading:
            return i
        if not (outdone and (is_heading or filled[i] == 1) and not wavelengths and usual < 8):
            return i
    return 0 if len(records) < 3 else len(records) - 1


def _has_row_names(body: list[Record], separator: str, line: str) -> bool:
    """R's write.table leaves out the heading of its row names."""
    names = [record[0] for record in body]
    counted = names == [str(i + 1) for i in range(len(names))]
    marked = counted or line.lstrip().startswith('"') or not any(map(is_number, names))
    return len(set(names)) == len(names) and marked and any(record[-1] for record in body)


def _is_header(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    known = {name_key(name) for name in expected}
    matches = sum(name_key(cell) in known for cell in top) if known else 0
    if matches >= min(2, len(known)) > 0:
        return True
    if not body:
        return not (known and all(map(is_number, top)))
    probed = sorted({*range(len(top))[:_PROBED_CELLS], *range(len(top))[-3:]})
    columns = {j: cells for j in probed if (cells := _column(body, j))}
    numeric = [j for j, cells in columns.items() if 2 * sum(map(is_number, cells)) > len(cells)]
    if any(top[j] not in MISSING and not is_number(top[j]) for j in numeric):
        return True
    labels = [{label_key(cell) for cell in columns[j]} for j in columns if j not in numeric]
    novel = [
        label_key(top[j]) not in keys
        for j, keys in zip((j for j in columns if j not in numeric), labels, strict=True)
        if 2 * len(keys) <= len(body)
    ]
    values = {j: _value(top[j]) for j in numeric if top[j] not in MISSING}
    if not values:
        return all(novel)
    steps = [after - before for before, after in pairwise(values.values())]
    if len(steps) > 1 and steps[0] and set(steps) == {steps[0]}:
        return True
    far = sum(_lies_far(value, columns[j]) for j, value in values.items())
    monotone = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return (monotone and any(novel)) or (
        len(values) > 1 and 2 * far > len(values) and (monotone or len(body) > 5)
    )


def _value(cell: str) -> float:
    with_comma = to_number(cell, ",")
    return to_number(cell) if math.isnan(with_comma) else with_comma


def _lies_far(value: float, cells: list[str]) -> bool:
    sizes = [abs(_value(cell)) for cell in cells if is_number(cell)]
    return value > 5 * max(sizes) or (len(sizes) > 5 and 0 < 5 * value < min(sizes))


def _decimal_mark(source: str, body: list[Record], separator: str) -> str:
    cells = [
        cell for record in body for cell in record[:_PROBED_CELLS] + record[_PROBED_CELLS:][-20:]
    ]
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    points = [cell for cell in cells if "." in cell and is_number(cell)]
    for_comma = sum(math.isnan(to_number(cell, ".")) for cell in commas)
    for_point = sum(math.isnan(to_number(cell, ",")) for cell in points)
    if for_comma or for_point:
        return "," if for_comma > for_point else "."
    if commas and separator != ";":
        raise InputError(
            f"{source}: the comma in {quote(commas[0])} could mark decimals or thousands. "
            "Say which mark is decimal with --decimal comma or --decimal point."
        )
    return "," if commas else "."


def _is_transposed(top: Record, body: list[Record], expected: Collection[str]) -> bool:
    """Whether wavelengths run down the first column, with one spectrum to a column."""
    down = [record[0] for record in body]
    axis = [value for value in map(wavelength, down) if not math.isnan(value)]
    steps = [after - before for before, after in pairwise(axis)]
    if len(top) < 2 or len(axis) < max(3, 0.7 * len(down)):
        return False
    if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    known = {name_key(name) for name in expected}
    if any(name_key(cell) in known for cell in top):
        return False
    channels = [record for record in body if not math.isnan(wavelength(record[0]))]
    only_numbers = all(is_number(cell) for cell in channels[0][1:] if cell not in MISSING)
    named_down = sum(name_key(cell) in known for cell in down) >= min(2, len(known)) > 0
    label_row = len(axis) < len(down) and min(axis) > 1 and down[0] != channels[0][0]
    return only_numbers and bool(_AXIS_NAME.fullmatch(top[0]) or named_down or label_row)
