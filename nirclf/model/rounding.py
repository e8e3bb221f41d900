"""The values that a table would hold if it were exported with fewer digits."""

from collections.abc import Iterator

import numpy as np

from nirclf.support.arrays import Floats

_DECIMALS = range(9)  # beyond these, single precision hides the rounding of all but tiny values
_SIGNIFICANT_DIGITS = range(3, 8)  # likewise
_STEPS_IN_SPREAD = 30  # with fewer to a standard deviation, two scans of a sample may round alike
_HALF_TOLERANCE = 1e-7  # a decimal half is stored as a binary fraction just beside it
_SMALLEST = 1e-30  # stands in for zero, which has no leading digit


def roundings(x: Floats) -> Iterator[Floats]:
    """The table at each usual precision that changes it, yet keeps its rows well apart."""
    coarsest_step = np.median(np.nanstd(x, axis=0)) / _STEPS_IN_SPREAD
    leading = np.floor(np.log10(np.fmax(np.abs(x), _SMALLEST))).astype(np.int64)
    usual_leading = int(np.median(leading))
    unit_scale = 10.0**-leading
    for decimals in _DECIMALS:
        if 10.0**-decimals <= coarsest_step:
            yield from _round_each_way(x, np.full_like(x, 10.0**decimals))
    for digits in _SIGNIFICANT_DIGITS:
        if 10.0 ** (usual_leading + 1 - digits) <= coarsest_step:
            yield from _round_each_way(x, unit_scale * 10.0 ** (digits - 1))


def _round_each_way(x: Floats, scale: Floats) -> Iterator[Floats]:
    """Programs differ over a half: NumPy goes to even, Excel away from zero, printf by the bits."""
    scaled = x * scale
    nearest = np.rint(scaled)
    lost = np.abs(scaled - nearest)
    if not (lost > _HALF_TOLERANCE).any():
        return
    rounded = nearest / scale
    yield rounded
    halves = np.nonzero(lost > 0.5 - _HALF_TOLERANCE)
    values, scales = x[halves], scale[halves]
    if not len(values):
        return
    away = np.copysign(np.ceil(np.abs(scaled[halves])), values) / scales
    decimals = np.rint(np.log10(scales)).astype(np.int64)
    printed = np.array(list(map(round, values.tolist(), decimals.tolist())))
    for settled in (away, printed):
        version = rounded.copy()
        version[halves] = settled
        yield version
