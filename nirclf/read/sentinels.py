"""Find numbers such as -999 that stand for a missing value."""

import re

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.read.cells import number_text
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing

# Nines, a repeated digit, a round negative number, or the end of an integer type's range.
_CODE = re.compile(r"-9|-?99+(\.9+|\.25)?|-?(\d)\2{2,}|-[19]9*00+|-?3276[78]|65535")
_SMALLEST_CODE = 9  # no column nearer to zero need be looked at


def sentinel_warnings(rows: Dataset, amounts: Floats | None) -> list[str]:
    """A warning for each code in the features, or in the `amounts` of a measured target."""
    names: dict[str, list[str]] = {}
    in_channels = set()
    ends = np.array([np.fmin.reduce(rows.x), np.fmax.reduce(rows.x)])
    for j in np.flatnonzero((np.abs(ends) >= _SMALLEST_CODE).any(axis=0)).tolist():
        if j in rows.columns.levels:
            continue
        for code in _codes(rows.x[:, j], ends[:, j].tolist()):
            names.setdefault(code, []).append(rows.columns.names[j])
            if j in rows.columns.sure_channels:
                in_channels.add(code)
    if amounts is not None:
        for code in _codes(amounts, [amounts.min(), amounts.max()]):
            names.setdefault(code, []).append(rows.target.name)
    return [_warning(code, names[code], code in in_channels) for code in names]


def _codes(values: Floats, ends: list[float]) -> list[str]:
    """Those of a column's least and greatest values that look like codes and stand apart."""
    suspects = [end for end in ends if _CODE.fullmatch(number_text(end))]
    if not suspects:
        return []
    others = values[~np.isin(values, suspects) & ~np.isnan(values)]
    if not len(others) or others.min() == others.max():
        return []
    low, high = others.min(), others.max()
    return [
        number_text(end)
        for end in suspects
        if max(low - end, end - high) > high - low or end < 0 <= low
    ]


def _warning(code: str, names: list[str], is_in_channel: bool) -> str:
    cure = f"--missing={code} --impute median" if is_in_channel else f"--missing={code}"
    return (
        f"{code} lies far from the other values of {listing(names)}, and is used as a number. "
        f"If it marks a missing value, add {cure}."
    )
