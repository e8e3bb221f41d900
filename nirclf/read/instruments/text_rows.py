"""Find the run of numbers in a text export, between its metadata and its closing remarks."""

import csv
import math
import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from nirclf.errors import InputError
from nirclf.read.instruments.number_rows import damaged_row
from nirclf.support.arrays import Floats

FEWEST_POINTS = 10  # fewer rows show nothing of an axis
_STARTS_WITH_NUMBER = re.compile(r'\s*"?[+-]?[.,]?\d[\d.,eE+-]*+"?(?:[\s,;|]|$)')
_REMARK = re.compile(r"\s+(?:#|//|\$\$).*")
_MISSING = frozenset(["", "NA", "N/A", "#N/A", "--", "-nan(ind)", "#NUM!", "#DIV/0!"])
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_BLANKS_BETWEEN_HEADINGS = re.compile(r"\s+(?![\s(\[])")  # a unit belongs to the word before it


@dataclass(frozen=True)
class TextRows:
    """The numbers of a text export, and what stands above them."""

    numbers: Floats  # (points, columns)
    headings: list[str]  # of each column; empty if there are none
    metadata: list[str]  # the lines above the numbers


def find_rows(source: str, lines: list[str]) -> TextRows:
    """The one run of rows of numbers. A second run, or a broken row, is refused."""
    lines = [line for line in lines if line.strip(" \t,;\x1a")]
    start, stop = _longest_run(lines)
    if stop - start < FEWEST_POINTS:
        raise InputError(f"{source} holds no spectrum: it has too few rows of numbers.")
    middle = _REMARK.sub("", lines[(start + stop) // 2]).strip()
    separator = _separator(middle)
    # Metadata may hold lone numbers, but a row has two.
    while start < stop - 1 and not _is_row(lines[start], separator) and _is_lone(lines[start]):
        start += 1
    numbers = _numbers(source, lines[start:stop], separator, may_have_commas="." not in middle)
    if any(_is_row(line, separator, numbers.shape[1]) for line in lines[:start] + lines[stop:]):
        raise InputError(f"{source} holds no single spectrum: text interrupts its rows of numbers.")
    return TextRows(numbers, _headings(lines[:start], separator, numbers.shape[1]), lines[:start])


def _longest_run(lines: list[str]) -> tuple[int, int]:
    start = best_start = best_length = 0
    for are_numbers, run in groupby(map(bool, map(_STARTS_WITH_NUMBER.match, lines))):
        length = len(list(run))
        if are_numbers and length > best_length:
            best_start, best_length = start, length
        start += length
    return best_start, best_start + best_length


def _separator(row: str) -> str | None:
    """What parts the cells of this row; None for blanks."""
    for separator in ";\t|":
        if separator in row:
            return separator
    has_decimal_commas = " " in row and "." not in row and not re.search(r", | ,", row)
    return "," if "," in row and not has_decimal_commas else None


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line.strip()], delimiter=separator or " ", skipinitialspace=True))
    return line.lstrip().split(separator)


def _filled(cells: list[str]) -> list[str]:
    """The cells up to the last that holds anything."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_lone(line: str) -> bool:
    return len(line.replace(";", " ").replace(",", " ").split()) == 1


def _is_row(line: str, separator: str | None, width: int | None = None) -> bool:
    cells = _filled(_cells(line, separator))
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    return len(numbers) == width if width else len(numbers) > 1


def _numbers(source: str, lines: list[str], separator: str | None, may_have_commas: bool) -> Floats:
    middle = _REMARK.sub("", lines[len(lines) // 2])
    width = max(2, len(_filled(_cells(middle, separator))))
    numbers: list[float] = []
    for line in lines:
        cells = _cells(line, separator)
        try:
            row = list(map(float, cells))
        except ValueError:
            row = _untidy_row(source, line, separator, width, may_have_commas)
        if len(row) != width:
            raise damaged_row(source, line)
        numbers.extend(row)
    return np.array(numbers).reshape(-1, width)


def _untidy_row(
    source: str, line: str, separator: str | None, width: int, may_have_commas: bool
) -> list[float]:
    """A row with decimal commas, missing values, spare separators or a remark."""
    cells = [cell.strip() for cell in _cells(_REMARK.sub("", line), separator)]
    cells = cells[:width] + _filled(cells[width:])
    if may_have_commas:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return [math.nan if cell in _MISSING else float(cell) for cell in cells]
    except ValueError:
        raise damaged_row(source, line) from None


def _headings(above: list[str], separator: str | None, width: int) -> list[str]:
    """The last line above the numbers, if it has a cell for each column; with any row of units."""
    rows = [_heading_cells(line, separator) for line in above[-2:]]
    if not rows or len(rows[-1]) != width:
        return []
    are_units = all(_BRACKETED.fullmatch(cell) for cell in rows[-1] if cell)
    if are_units and len(rows) == 2 and len(rows[0]) == width:
        return [f"{name} {unit}".strip() for name, unit in zip(*rows, strict=True)]
    return rows[-1]


def _heading_cells(line: str, separator: str | None) -> list[str]:
    line = line.lstrip("# ")
    if separator is None and '"' not in line:
        return _BLANKS_BETWEEN_HEADINGS.split(line.strip())
    corner = [""] if line.startswith("\t") else []
    return corner + _filled(_cells(line, separator))
