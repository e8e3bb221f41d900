"""The numbers in a JCAMP-DX table: plain (AFFN, PAC) or compressed (SQZ, DIF, DUP)."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.read.instruments.number_rows import damaged_row
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, quote

_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")  # E and e may also start an exponent
# Among compressed numbers, only a sign and two digits make an E an exponent.
_TOKEN = re.compile(r"[@%A-Za-s][\d.]*|[+-]?[\d.]+(?:[Ee][+-]\d\d+)?|[^\s,;]")


def _signed_digits(zero: str, positive: str, negative: str) -> dict[str, str]:
    digits = {letter: str(digit) for digit, letter in enumerate(zero + positive)}
    return digits | {letter: f"-{digit}" for digit, letter in enumerate(negative, 1)}


# A letter stands for a number's sign and first digit, and says what the number is.
_VALUES = _signed_digits("@", "ABCDEFGHI", "abcdefghi") | {"?": "nan"}
_DIFFERENCES = _signed_digits("%", "JKLMNOPQR", "jklmnopqr")
_REPEATS = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}


class Ordinates(NamedTuple):
    """A table of the form (X++(Y..Y)), before any scaling."""

    values: Floats
    line_positions: Floats  # the X that starts each line
    line_starts: list[int]  # the point that each of those belongs to


def read_pairs(source: str, lines: list[str], points: int | None) -> Floats:
    """A table of the form (XY..XY), with a row for each point."""
    numbers: list[float] = []
    for line in lines:
        try:
            numbers.extend(_plain_numbers(line))
        except ValueError:
            raise damaged_row(source, line) from None
    if len(numbers) % 2:
        raise InputError(f"{source} is damaged: a point lacks its X or its Y.")
    if points is not None:
        _check_count(source, len(numbers) // 2, points)
    return np.array(numbers).reshape(-1, 2)


def read_ordinates(source: str, lines: list[str], points: int) -> Ordinates:
    """A table of the form (X++(Y..Y)), which must hold this many points."""
    may_be_plain = not any(map(_COMPRESSED.search, lines))
    values: list[float] = []
    positions, starts = [], []
    has_check = False
    for line in lines:
        try:
            room = points - len(values) + 1  # a line may repeat one point as a check
            (position, *numbers), ends_in_difference = _line_numbers(line, may_be_plain, room)
        except ValueError:
            raise damaged_row(source, line) from None
        except OverflowError:
            raise InputError(f"{source} has more points than the {points:,} it states.") from None
        # Some programs close a whole table with a zero in place of the last check.
        is_closing_zero = has_check and numbers == [0] and len(values) == points
        if not numbers or is_closing_zero:
            continue
        # After a difference, the next line starts with the same point again.
        if has_check and not math.isclose(values.pop(), numbers[0], abs_tol=1e-6):
            raise InputError(f"{source} is damaged: the Y check fails at the row {quote(line)}.")
        positions.append(position)
        starts.append(len(values))
        values.extend(numbers)
        has_check = ends_in_difference
    _check_count(source, len(values), points)
    return Ordinates(np.array(values), np.array(positions), starts)


def _check_count(source: str, found: int, stated: int) -> None:
    if found != stated:
        raise InputError(f"{source} has {count(found, 'point')}, but states {stated:,}.")


def _plain_numbers(line: str) -> list[float]:
    spaced = line.upper().replace("+", " +").replace("-", " -").replace("E +", "E+")
    spaced = spaced.replace("E -", "E-").replace(",", " ").replace(";", " ").replace("?", " nan ")
    return list(map(float, spaced.split()))


def _line_numbers(line: str, may_be_plain: bool, room: int) -> tuple[list[float], bool]:
    """A line's X and at most `room` Ys, and whether the last was given as a difference."""
    if may_be_plain:
        with suppress(ValueError):
            numbers = _plain_numbers(line)
            if len(numbers) > 1:  # else the E of 400E12 starts a Y
                return numbers, False
    position, *tokens = _TOKEN.findall(line)
    values: list[float] = []
    difference = None
    for token in tokens:
        letter, digits = token[0], token[1:]
        if letter in _DIFFERENCES and values:
            difference = float(_DIFFERENCES[letter] + digits)
            values.append(values[-1] + difference)
        elif letter in _REPEATS and values:
            repeats = int(_REPEATS[letter] + digits) - 1
            if len(values) + repeats > room:
                raise OverflowError
            for _ in range(repeats):
                values.append(values[-1] + (difference or 0.0))
        else:
            difference = None
            values.append(float(_VALUES.get(letter, letter) + digits))
    return [float(position), *values], difference is not None
