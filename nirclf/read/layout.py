"""How a text table is laid out, judged from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count

from nirclf.errors import InputError
from nirclf.read.cells import MISSING, is_number, tidy, to_number
from nirclf.read.headings import (
    PROBED_CELLS,
    Record,
    count_titles,
    is_header,
    is_transposed,
    lacks_first_heading,
)
from nirclf.support.phrases import quote

_SEPARATORS = "\t;|, "
# As numbers, codes like 007 would lose digits; as booleans, labels their spelling.
_VERBATIM = re.compile(r"0\d+|\d{16,}|true|false", re.IGNORECASE)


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
    fitness = {mark: _fitness(lines, mark) for mark in _SEPARATORS}
    if decimal == "," and all(is_number(line.strip()) for line in lines[1:] if line.strip()):
        fitness[","] = 0.0
    separator = max(fitness, key=fitness.__getitem__)  # the first, if there is one column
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
    first = count_titles(records)
    top, body = records[first], records[first + 1 :]
    if lacks_first_heading(top, body, is_quoted=lines[rows[-1][0]].lstrip().startswith('"')):
        top = ["", *top]
    has_header = is_header(top, body, expected)
    body = body if has_header else [top, *body]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    # Separators at the end of each line make no columns, but values under a blank heading do.
    width = min(len(top), max(map(_extent, [top, *body])))
    skipped = rows[first][1] if has_header else rows[first][0]
    return Layout(
        separator,
        _decimal_mark(source, body, separator, decimal),
        skipped,
        starts.index(skipped),
        top[:width] if has_header else None,
        width,
        max(width, *map(len, body)),
        frozenset(j for row in body for j in compress(count(), map(_VERBATIM.fullmatch, row))),
        _numeric_if_gappy(body),
        is_transposed(top, body, expected),
        any(f"{separator} " in line or line.startswith(" ") for line in lines),
    )


def _extent(record: Record) -> int:
    return next((j for j in range(len(record), 0, -1) if record[j - 1]), 0)


def _usual_width(records: list[Record]) -> int:
    return max(Counter(map(len, records)).items(), key=lambda item: (item[1] * item[0], item[0]))[0]


def _numeric_if_gappy(body: list[Record]) -> frozenset[int]:
    if all(MISSING.intersection(record) <= {""} for record in body):
        return frozenset()
    return frozenset(j for record in body[:5] for j, cell in enumerate(record) if is_number(cell))


def _fitness(lines: list[str], separator: str) -> float:
    """How well a separator cuts the lines into equal rows of numbers; 0 if not at all."""
    if not any(separator in line for line in lines):
        return 0.0
    records = [record for _, record in split_records(lines, separator) if any(record)]
    width = _usual_width(records) if records else 0
    regular = [record for record in records if len(record) == width]
    if width < 2 or (len(regular) == 1 and len(records) > 3):
        return 0.0
    cells = [tidy(cell) for record in regular[-8:] for cell in record[:PROBED_CELLS]]
    numeric = sum(map(is_number, cells)) / max(1, sum(map(bool, cells)))
    if separator == " ":
        # A space also stands within text, as in a column of "Class 1" and "Class 2".
        is_cut_text = width == 2 and len({record[0] for record in regular}) < len(regular)
        if numeric < 0.3 or (is_cut_text and not is_number(regular[-1][0])):
            return 0.0
    # A decimal comma cuts a single column in two, but not its heading.
    is_cut_number = separator == "," and width == 2 and "," not in lines[0]
    if is_cut_number and all(cell.lstrip("-").isdigit() for cell in cells):
        return 0.0
    merit = 0.6 * numeric if separator == " " else 0.2 + numeric
    return merit * len(regular) / len(records) + 0.3 * (len(records[0]) == width)


def _decimal_mark(source: str, body: list[Record], separator: str, given: str | None) -> str:
    """The numbers' own evidence comes first: one run may read files of both kinds."""
    cells = [
        cell for record in body for cell in record[:PROBED_CELLS] + record[PROBED_CELLS:][-20:]
    ]
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    points = [cell for cell in cells if "." in cell and is_number(cell)]
    for_comma = sum(math.isnan(to_number(cell, ".")) for cell in commas)
    for_point = sum(math.isnan(to_number(cell, ",")) for cell in points)
    if for_comma or for_point:
        return "," if for_comma > for_point else "."
    if given:
        return given
    if commas and separator != ";":
        raise InputError(
            f"{source}: the comma in {quote(commas[0])} could mark decimals or thousands. "
            "Say which mark is decimal with --decimal comma or --decimal point."
        )
    return "," if commas else "."
