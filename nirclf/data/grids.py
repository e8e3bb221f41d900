"""Spectra on one grid of wavelengths, brought to another. Positions are always in rising order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nirclf.support.arrays import ROUNDING, Flags, Floats, Indices

NANOMETRES, WAVENUMBERS, MICROMETRES = "nm", "cm-1", "um"
_NM_IN_A_CM = 1e7
_NM_IN_A_UM = 1e3
# Positions closer than this share of a step differ only in how they were rounded.
_ROUNDING_SHARE = 0.06
_MOST_DECIMALS = 2  # with more, rounding is within that share of any spectrometer's step
_GAP_STEPS = 1.75  # a step so many times its neighbours' has lost a channel, and is not bridged
_STEPS_AROUND = 5  # their median is the usual step, even beside another gap
_KNOTS = 4  # a cubic through four neighbours follows a band's top, which a straight line cuts off


def plain_unit(spelt: str) -> str:
    """One spelling for each unit that a column's name may state; empty for none."""
    if not spelt:
        return ""
    if "cm" in spelt.lower():
        return WAVENUMBERS
    return NANOMETRES if spelt.lower() == NANOMETRES else MICROMETRES


def in_unit(positions: Floats, unit: str, wanted: str) -> Floats:
    """The positions in another unit; between wavelength and wavenumber their order is reversed."""
    if unit == wanted:
        return positions
    with np.errstate(divide="ignore"):
        nm = {WAVENUMBERS: _NM_IN_A_CM / positions, MICROMETRES: positions * _NM_IN_A_UM}
        lengths = nm.get(unit, positions)
        other = {WAVENUMBERS: _NM_IN_A_CM / lengths, MICROMETRES: lengths / _NM_IN_A_UM}
    return other.get(wanted, lengths)


def nearest_channels(positions: Floats, wanted: Floats) -> tuple[Indices, Flags]:
    """The nearest of the positions to each wanted one, and whether it differs only by rounding."""
    if _is_rounded(positions, wanted) or _is_rounded(wanted, positions):
        return np.arange(len(wanted)), np.ones(len(wanted), bool)
    above = np.searchsorted(positions, wanted).clip(0, len(positions) - 1)
    below = (above - 1).clip(0)
    nearest = np.where(wanted - positions[below] < positions[above] - wanted, below, above)
    steps = np.minimum(_local_steps(positions)[nearest], _local_steps(wanted))
    return nearest, np.abs(positions[nearest] - wanted) <= _ROUNDING_SHARE * steps


def same_channels(one: Floats, other: Floats) -> bool:
    """Whether two grids differ only by rounding."""
    return len(one) == len(other) and bool(nearest_channels(one, other)[1].all())


def covered(positions: Floats, wanted: Floats) -> Flags:
    """Which wanted positions are channels, or lie between two with none missing in between."""
    _, is_channel = nearest_channels(positions, wanted)
    return is_channel | _is_between(positions, wanted)


def resample(values: Floats, positions: Floats, wanted: Floats) -> Floats:
    """Each row at the wanted positions; NaN at any that the grid does not cover."""
    knots, weights = _interpolation(positions, wanted)
    result = np.zeros((len(values), len(wanted)), order="F")
    for own, weight in zip(knots.T, weights.T, strict=True):
        result += values[:, own] * weight
    result[:, ~covered(positions, wanted)] = np.nan
    return result


def _interpolation(positions: Floats, wanted: Floats) -> tuple[Indices, Floats]:
    """For each wanted position, the channels around it within its stretch, and their weights."""
    nearest, is_channel = nearest_channels(positions, wanted)
    if not is_channel.all():  # then a near miss is chance, not rounding
        is_channel &= (positions[nearest] == wanted) | ~_is_between(positions, wanted)
    stretch = np.r_[0, _gaps(positions).cumsum()]
    first, end = (np.searchsorted(stretch, stretch[nearest], side) for side in ("left", "right"))
    start = np.maximum(
        np.minimum(np.searchsorted(positions, wanted) - _KNOTS // 2, end - _KNOTS), first
    )
    knots = start[:, None] + np.arange(_KNOTS)
    is_real = knots < end[:, None]  # a short stretch has fewer
    knots = np.where(is_real & ~is_channel[:, None], knots, nearest[:, None])
    at, weights = positions[knots], is_real.astype(np.float64)
    for own in range(_KNOTS):  # Lagrange's formula
        for other in set(range(_KNOTS)) - {own}:
            apart = at[:, own] - at[:, other]
            counts = is_real[:, other] & (apart != 0)
            weights[counts, own] *= (wanted - at[:, other])[counts] / apart[counts]
    weights[is_channel] = np.eye(_KNOTS)[0]
    return knots, weights


def _is_rounded(short: Floats, full: Floats) -> bool:
    """Whether one grid is the other with fewer decimals. A constant offset is a real shift."""
    if len(short) != len(full) or not len(short):
        return False
    gaps = short - full
    is_scattered = gaps.min() < 0 < gaps.max()
    return is_scattered and any(
        np.array_equal(short.round(decimals), short)
        and np.abs(gaps).max() <= 0.5 * 10.0**-decimals + ROUNDING * np.abs(full).max()
        for decimals in range(_MOST_DECIMALS + 1)
    )


def _is_between(positions: Floats, wanted: Floats) -> Flags:
    is_bridged = np.r_[False, ~_gaps(positions), False]
    return np.take(is_bridged, np.searchsorted(positions, wanted))


def _local_steps(positions: Floats) -> Floats:
    """From each position to its nearer neighbour; 1 for a lone one."""
    steps = np.diff(positions)
    return np.minimum(np.r_[steps, np.inf], np.r_[np.inf, steps]) if len(steps) else np.ones(1)


def _gaps(positions: Floats) -> Flags:
    """Which steps are far longer than is usual on both sides. A change of spacing is no gap."""
    steps = np.diff(positions)
    if len(steps) < 2:
        return np.zeros(len(steps), bool)
    padded = np.pad(steps, _STEPS_AROUND, mode="reflect")
    usual = np.median(sliding_window_view(padded, _STEPS_AROUND), axis=1)
    before, after = usual[: len(steps)], usual[_STEPS_AROUND + 1 :]
    return steps > _GAP_STEPS * np.maximum(before, after)
