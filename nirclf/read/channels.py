"""Which columns form a spectrum, and where it has gaps."""

import math
import re

import numpy as np

from nirclf.data.axis import (
    LOWEST_SURE_WAVELENGTH,
    are_years,
    is_numbered,
    spelt_positions,
    wavelength,
)
from nirclf.data.smoothness import FEWEST_CHANNELS, sample_columns, smooth_span
from nirclf.read.table import Table
from nirclf.support.arrays import Floats

MANY_COLUMNS = 10  # a table or a numbered family this wide is likely to be a spectrum
_NUMBERED_NAME = re.compile(r"(\D*)(\d+(?:\.\d+)?)\W*(?:nm)?\W*")  # such as band12
_POSITION_DIGITS = 10  # any more are the noise of working out an axis from its ends
_GAP_STEPS = 4  # a step this many times its neighbour's is a gap, not an uneven grid
_STRAY_STEPS = 50  # a name this many steps from any other, such as a year, heads no channel


def channel_names(positions: Floats, unit: str) -> list[str]:
    """Such as 1100 nm: each position with the digits that were stored, and any unit."""
    single = positions.astype(np.float32)
    stored = single if np.array_equal(single, positions) else positions
    numbers = (
        np.format_float_positional(at, _POSITION_DIGITS, fractional=False, trim="-")
        for at in stored
    )
    return [f"{number} {unit}".rstrip() for number in numbers]


def numbered_family(names: list[str], columns: list[int]) -> dict[int, float]:
    """The largest family of numbered names among these columns, with each one's number."""
    positions = spelt_positions(names)
    wavelengths = {j: positions[j] for j in columns if not math.isnan(positions[j])}
    by_prefix = {"": wavelengths}
    for j in columns:
        if not is_numbered(names[j]) and (match := _NUMBERED_NAME.fullmatch(names[j])):
            by_prefix.setdefault(match[1], {})[j] = float(match[2])
    largest = max(by_prefix.values(), key=len)
    is_convincing = 2 * len(largest) >= len(columns) or len(largest) >= MANY_COLUMNS
    return largest if is_convincing else wavelengths


def find_channels(table: Table, numeric: list[int]) -> list[int]:
    """Those of the numeric columns that are named by wavelength or form a smooth spectrum."""
    ordered = [numeric[i] for run in channel_runs(table, numeric, numeric) for i in run]
    positions = spelt_positions(table.names)
    named = [j for j in ordered if positions[j] >= LOWEST_SURE_WAVELENGTH]
    if _names_count(table.names):
        named = []
    if named and len(ordered) >= FEWEST_CHANNELS:
        return ordered
    if len(ordered) < FEWEST_CHANNELS:
        ordered = numeric
    if len(ordered) < FEWEST_CHANNELS:
        return named
    return ordered[smooth_span(sample_columns(table.numbers, np.array(ordered)))] or named


def _names_count(names: list[str]) -> bool:
    """Whether numbered names only count the columns, so that X150 is no wavelength."""
    numbers = {wavelength(name) for name in names if is_numbered(name)}
    return {1, 2, 3} <= numbers and min(numbers) >= 0 and max(numbers) <= len(names)


def channel_runs(
    table: Table, numeric: list[int], features: list[int]
) -> tuple[tuple[int, ...], ...]:
    """The features that are channels, in wavelength order, cut at every gap.

    `numeric` has the file's numeric columns, chosen or not. Without numbered names they are all
    taken as channels, in the file's order.
    """
    position = numbered_family(table.names, numeric) or {j: float(i) for i, j in enumerate(numeric)}
    if are_years(list(position.values())):
        return ()
    ordered = sorted(position, key=position.__getitem__)
    steps = np.diff([position[j] for j in ordered])
    smaller_neighbour = np.minimum(np.r_[steps[1:], np.inf], np.r_[np.inf, steps[:-1]])[
        : len(steps)
    ]
    gap_before = np.r_[True, steps > _GAP_STEPS * smaller_neighbour]
    strays = set()
    if len(ordered) > MANY_COLUMNS:
        leaps = np.r_[True, steps > _STRAY_STEPS * smaller_neighbour, True]
        strays = {ordered[i] for i in np.flatnonzero(leaps[:-1] & leaps[1:]).tolist()}
    feature_of = {j: index for index, j in enumerate(features) if j not in strays}
    runs: list[list[int]] = [[]]
    for j, gap in zip(ordered, gap_before, strict=False):
        if gap or j not in feature_of:
            runs.append([])
        if j in feature_of:
            runs[-1].append(feature_of[j])
    return tuple(tuple(run) for run in runs if run)
