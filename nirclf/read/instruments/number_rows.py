"""Rows of numbers in an instrument's text file."""

import re

import numpy as np

from nirclf.errors import InputError
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote

_DECIMALS = re.compile(r"[.,](\d*(?:[eE][+-]?\d*)?)$")
_COMPARED_ROWS = 100  # enough to show that the decimals are of fixed length


def spaced_rows(source: str, text: str, width: int) -> Floats:
    """Lines of `width` numbers between blanks or tabs, with either decimal mark."""
    lines = [line for line in text.replace(",", ".").splitlines() if line.strip()]
    if not lines:
        raise InputError(f"{source} is cut short: it has no rows of data.")
    check_last_number(source, text)
    numbers: list[float] = []
    for line in lines:
        cells = line.split()
        try:
            numbers.extend(map(float, cells))
        except ValueError:
            raise damaged_row(source, line) from None
        if len(cells) != width:
            raise damaged_row(source, line)
    return np.array(numbers).reshape(-1, width)


def damaged_row(source: str, line: str) -> InputError:
    """The refusal of a line that is unlike the other rows."""
    return InputError(f"{source} is damaged or cut short at the row {quote(line.strip())}.")


def check_last_number(source: str, text: str) -> None:
    """Refuse a text that stops within a number, as the decimals of the rows above show."""
    *above, last = text.rsplit("\n", _COMPARED_ROWS + 1)[-_COMPARED_ROWS - 1 :]
    lengths = set(map(_decimals, above))
    is_number = re.match(r"\s*\d", last) is not None
    if is_number and len(lengths) == 1 and _decimals(last) < lengths.pop():
        raise damaged_row(source, last)


def _decimals(line: str) -> int:
    match = _DECIMALS.search(line.rstrip())
    is_separator = match is not None and match[0].startswith(",") and "." in line
    return len(match[1]) if match and not is_separator else 0
