"""A table of what an instrument's few filters read."""

from collections.abc import Sequence
from dataclasses import replace

from nirclf.data.axis import is_numbered, wavelength
from nirclf.data.columns import find_columns
from nirclf.read.table import Table

# A table with more of the channels under its filters is a spectrum, and must have them all.
_SHARE_OF_A_SPECTRUM = 0.25
_ROUNDING = 0.05  # of a filter's width, by which a heading may miss its centre


def as_readings(table: Table, needed: Sequence[str], width: float, channels: int) -> Table | None:
    """The table under the `needed` names; None if it has too many of the `channels` behind them."""
    numbered = [j for j, name in enumerate(table.names) if is_numbered(name)]
    if not table.named or len(numbered) > max(len(needed), _SHARE_OF_A_SPECTRUM * channels):
        return None
    names = list(table.names)
    for name, found in zip(needed, find_columns(names, needed), strict=True):
        centre = wavelength(name)
        near = [j for j in numbered if abs(wavelength(names[j]) - centre) <= _ROUNDING * width]
        if found is None and len(near) == 1:
            names[near[0]] = name
    is_another_grid = len(numbered) > len(needed) and set(find_columns(names, needed)) == {None}
    return None if is_another_grid else replace(table, names=names)
