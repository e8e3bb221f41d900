"""How a text table is laid out, judged from its first lines."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count, dropwhile
from typing import NamedTuple

from nirclf.errors import InputError
from nirclf.read.cells import MISSING, VERBATIM, is_number, tidy, to_number
from nirclf.read.formats.headings import (
    PROBED_CELLS,
    Record,
    count_titles,
    is_header,
    lacks_first_heading,
)
from nirclf.read.formats.preamble import (
    COMMENT,
    count_comments,
    join_subheadings,
    uncommented,
    with_upper_headings,
)
from nirclf.read.formats.reader import Hints
from nirclf.read.formats.transposed import heading_column
from nirclf.support.phrases import quote

_SEPARATORS = "\t;|, "  # in order of preference: the later ones also occur within cells
_PROBED_ROWS = 8  # the last of the sample, which are surely past any title
_TYPED_ROWS = 5  # a column with a number in any of these first rows is numeric
_PROBED_LAST_CELLS = 20  # measurements beside a spectrum may have the only decimal marks
_MOST_TITLES = 3  # in a longer sample, a separator that cuts just one line is chance
_LEAST_NUMERIC = 0.3  # the share of cells that must be numbers for a space to be the separator
_SPACE_WEIGHT = 0.6  # a space must do clearly better than another separator to be chosen
_TEXT_MERIT = 0.2  # what any other separator earns even if it yields no number
_HEADER_MERIT = 0.3  # for cutting the first line to the width of the rest


@dataclass(frozen=True)
class Layout:
    """All that the parser must be told about a text table."""

    separator: str
    decimal: str
    skipped: int  # lines before the first row of data
    skipped_records: int  # fewer, if a quoted heading spans lines
    names: list[str] | None
    width: int
    fields: int  # the most in a line, counting empty ones at its end
    verbatim: frozenset[int]  # columns that pandas must not interpret
    missing: frozenset[int]  # numeric columns, if the sample spells missing values out
    heading_column: int | None  # if each sample is a column
    subheadings: int  # rows of types, units and the like under the header
    padded: bool  # spaces follow the separators


class _Row(NamedTuple):
    start: int  # lines before it
    end: int  # lines read by its end
    cells: Record


class _Header(NamedTuple):
    names: Record | None
    rows: int  # above the data, with titles and comments
    subheadings: int = 0
    heading_column: int | None = None


def split_records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Record]]:
    """Each record, with the number of lines read by its end."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for record in reader:
        yield reader.line_num, record


def detect_layout(source: str, lines: list[str], hints: Hints, decimal: str | None) -> Layout:
    """The layout of a table that starts with these lines. `decimal` is the declared mark."""
    separator = _choose_separator(list(dropwhile(COMMENT.match, lines)) or lines, decimal)
    numbered = list(split_records(lines, separator))
    starts = [0, *(end for end, _ in numbered)]
    rows = [
        _Row(starts[i], end, list(map(str.strip, record)))
        for i, (end, record) in enumerate(numbered)
        if any(map(str.strip, record))
    ]
    if not rows:
        raise InputError(f"{source} is empty.")
    records = [row.cells for row in rows]
    is_quoted = lines[rows[-1].start].lstrip().startswith('"')
    header = _find_header(records, separator, is_quoted, hints)
    body = records[header.rows :]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    top = header.names or body[0]
    # Separators at the end of each line make no columns, but values under a blank heading do.
    width = min(len(top), max(map(_extent, [top, *body])))
    skipped = rows[header.rows - 1].end if header.names else rows[header.rows].start
    return Layout(
        separator=separator,
        decimal=_decimal_mark(source, body, separator, decimal),
        skipped=skipped,
        skipped_records=starts.index(skipped),
        names=top[:width] if header.names else None,
        width=width,
        fields=max(width, *map(len, body)),
        verbatim=frozenset(
            j for row in body for j in compress(count(), map(VERBATIM.fullmatch, row))
        ),
        missing=_numeric_if_gappy(body),
        heading_column=header.heading_column,
        subheadings=header.subheadings,
        padded=any(f"{separator} " in line or line.startswith(" ") for line in lines),
    )


def _find_header(records: list[Record], separator: str, is_quoted: bool, hints: Hints) -> _Header:
    """Names that are known from elsewhere settle a doubtful header."""
    expected = hints.expected
    first = count_comments(records, separator, expected)
    first += count_titles(records[first:])
    top, body = records[first], records[first + 1 :]
    if not hints.has_header:
        return _Header(None, first, heading_column=heading_column(top, body, expected))
    if body and len(top) >= len(body[-1]) and (separator != " " or len(top) > len(body[-1])):
        top = uncommented(top, separator)
    if lacks_first_heading(top, body, is_quoted):
        top = ["", *top]
    judged_top, *judged_body = _with_plain_gaps([top, *body], hints.missing)
    if not is_header(judged_top, judged_body, expected):
        return _Header(None, first, heading_column=heading_column(top, records[first:], expected))
    if (column := heading_column(top, judged_body, expected)) is not None:
        return _Header(top, first + 1, heading_column=column)
    if first:
        top = with_upper_headings(top, records[first - 1], body, expected)
    top, subheadings = join_subheadings(top, judged_body, expected)
    return _Header(top, first + 1 + subheadings, subheadings)


def _with_plain_gaps(records: list[Record], codes: tuple[str, ...]) -> list[Record]:
    """A declared word for a missing value must not pass for a heading or a unit."""
    words = {code for code in codes if not is_number(code)}
    if not words:
        return records
    return [["NA" if cell in words else cell for cell in record] for record in records]


def _choose_separator(lines: list[str], decimal: str | None) -> str:
    fitness = {mark: _fitness(lines, mark) for mark in _SEPARATORS}
    if decimal == "," and all(is_number(line.strip()) for line in lines[1:] if line.strip()):
        fitness[","] = 0.0
    return max(fitness, key=fitness.__getitem__)  # the first, if there is one column


def _extent(record: Record) -> int:
    """The number of cells up to the last that is filled."""
    return next((j for j in range(len(record), 0, -1) if record[j - 1]), 0)


def _usual_width(records: list[Record]) -> int:
    """The width of the records that hold the most cells between them."""
    return max(Counter(map(len, records)).items(), key=lambda item: (item[1] * item[0], item[0]))[0]


def _numeric_if_gappy(body: list[Record]) -> frozenset[int]:
    if all(MISSING.intersection(record) <= {""} for record in body):
        return frozenset()
    return frozenset(
        j for record in body[:_TYPED_ROWS] for j, cell in enumerate(record) if is_number(cell)
    )


def _fitness(lines: list[str], separator: str) -> float:
    """How well a separator cuts the lines into equal rows of numbers; 0 if not at all."""
    if not any(separator in line for line in lines):
        return 0.0
    records = [record for _, record in split_records(lines, separator) if any(record)]
    width = _usual_width(records) if records else 0
    regular = [record for record in records if len(record) == width]
    if width < 2 or (len(regular) == 1 and len(records) > _MOST_TITLES):
        return 0.0
    cells = [tidy(cell) for record in regular[-_PROBED_ROWS:] for cell in record[:PROBED_CELLS]]
    numeric = sum(map(is_number, cells)) / max(1, sum(map(bool, cells)))
    if separator == " ":
        # A space also stands within text, as in a column of "Class 1" and "Class 2".
        is_cut_text = width == 2 and len({record[0] for record in regular}) < len(regular)
        if numeric < _LEAST_NUMERIC or (is_cut_text and not is_number(regular[-1][0])):
            return 0.0
    # A decimal comma cuts a single column in two, but not its heading.
    is_cut_number = separator == "," and width == 2 and "," not in lines[0]
    if is_cut_number and all(cell.lstrip("-").isdigit() for cell in cells):
        return 0.0
    merit = _SPACE_WEIGHT * numeric if separator == " " else _TEXT_MERIT + numeric
    header_merit = _HEADER_MERIT if len(records[0]) == width else 0.0
    return merit * len(regular) / len(records) + header_merit


def _decimal_mark(source: str, body: list[Record], separator: str, given: str | None) -> str:
    """The numbers' own evidence comes first: one run may read files of both kinds."""
    cells = [
        cell
        for record in body
        for cell in record[:PROBED_CELLS] + record[PROBED_CELLS:][-_PROBED_LAST_CELLS:]
    ]
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    points = [cell for cell in cells if "." in cell and is_number(cell)]
    for_comma = sum(math.isnan(to_number(cell, ".")) for cell in commas + points)
    for_point = sum(math.isnan(to_number(cell, ",")) for cell in commas + points)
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
