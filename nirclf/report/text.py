"""Numbers as people read them, and users' text made harmless."""

import math
import re

# Control characters, and those that reverse the direction of the text after them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER_OR_SIGN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]")
_FORMULA_STARTS = tuple("=+-@\t\r")
_LARGEST_IN_FULL = 1e10  # beyond this, an exponent is easier to read than the digits


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = text.startswith(_FORMULA_STARTS) and not _NUMBER_OR_SIGN.fullmatch(text)
    return "'" + text if is_formula else text


def listed_in_cell(labels: list[str]) -> str:
    """Several labels in one cell of a CSV file, parted by a mark that no locale splits on."""
    return "|".join(labels)


def figure(value: float | tuple[float, float], digits: int = 4) -> str:
    """A number, or an interval, to that many significant digits."""
    if math.isnan(value[0] if isinstance(value, tuple) else value):
        return "undefined"
    if isinstance(value, tuple):
        return " to ".join(figure(end, digits) for end in value)
    if 10**digits <= abs(value) < _LARGEST_IN_FULL:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0 into 0


def percent(share: float) -> str:
    """A share, to a tenth of a percent."""
    return "undefined" if math.isnan(share) else f"{share:.1%}"


def capitalised(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]
