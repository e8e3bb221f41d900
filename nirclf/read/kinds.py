"""Whether a column that holds text is a category, or a measurement with flaws."""

import re

import numpy as np

from nirclf.data.axis import names_channel
from nirclf.read.cells import MISSING
from nirclf.read.table import Table
from nirclf.support.arrays import Floats

_MEASUREMENT = re.compile(r"[<>$€£]? ?[-+]?(\d[\d,]*[.,]\d+ ?\D{0,5}|\d+ ?%)|[$€£] ?\d[\d,]*")
_CODE = re.compile(r".*[^\W\d_].*\d.*|\d+[^\W\d_]")  # such as PC 17599 or 12B
_FEWEST_CODES = 3  # one or two such texts among numbers are slips
_MOST_NUMBERED_LEVELS = 12  # more numbers than months are a scale, whatever stands among them
_ROWS_PER_LEVEL = 3  # numbers that repeat less often than this are measurements
_PROBED_VALUES = 200  # enough to recognise measurements
_FEW_MEASUREMENTS = 5  # this many texts like "5%" may be the levels of a category


def is_whole(values: Floats) -> bool:
    """Whether all are whole numbers, which a gap is not."""
    return bool(np.all(values == np.round(values)))


def is_category(table: Table, column: int) -> bool:
    """Text, levels such as 1, 2 and 3+, or codes; not a measurement with stray text or units."""
    words = table.words.get(column)
    if words is None:
        return False
    values = table.numbers[:, column]
    is_number = ~np.isnan(values)
    if is_number.any() and names_channel(table.names[column]):
        return False
    if words.is_factor:
        return True
    unparsed = (words.values[code] for code in np.unique(words.codes[~is_number]).tolist())
    texts = [text for text in unparsed if text not in MISSING]
    if not texts or _are_measurements(words.values):
        return False
    return not table.is_numeric(column) or _are_levels_or_codes(values[is_number], texts)


def _are_measurements(texts: list[str]) -> bool:
    probed = texts[:_PROBED_VALUES]
    marked = [text for text in probed if _MEASUREMENT.fullmatch(text)]
    return len(marked) > max(_FEW_MEASUREMENTS, len(probed) / 2)


def _are_levels_or_codes(numbers: Floats, texts: list[str]) -> bool:
    """Whether the texts among a column's numbers show that those are no amounts."""
    if len(np.unique(numbers)) <= min(_MOST_NUMBERED_LEVELS, len(numbers) / _ROWS_PER_LEVEL):
        return True
    codes = [text for text in texts[:_PROBED_VALUES] if _CODE.fullmatch(text)]
    return len(codes) >= _FEWEST_CODES and is_whole(numbers)
