"""The values that a table would hold if it were exported with fewer digits."""

from collections.abc import Iterator

import numpy as np

from nirclf.support.arrays import Floats

_DECIMALS = range(9)  # beyond these, single precision hides the rounding of all but tiny values
_SIGNIFICANT_DIGITS = range(3, 8)  # likewise
_STEPS_IN_SPREAD = 30  # with fewer to a standard deviation, two scans of a sample may round alike
_SINGLE_PRECISION = 1e-7  # the share by which a decimal moves when it is stored in four bytes
_DOUBLE_PRECISION = 1e-14  # likewise in eight, and then scaled
_MOST_SLACK = 0.05  # of a step; with more, a stored value does not show that a half was typed
_SMALLEST = 1e-30  # stands in for zero, which has no leading digit


def roundings(x: Floats) -> Iterator[Floats]:
    """The table at each usual precision that changes it, yet keeps its rows well apart."""
    with np.errstate(over="ignore"):
        is_single = np.array_equal(x, x.astype(np.float32), equal_nan=True)
    precision = _SINGLE_PRECISION if is_single else _DOUBLE_PRECISION
    coarsest_step = np.median(np.nanstd(x, axis=0)) / _STEPS_IN_SPREAD
    leading = np.floor(np.log10(np.fmax(np.abs(x), _SMALLEST))).astype(np.int64)
    usual_leading = int(np.median(leading))
    unit_scale = 10.0**-leading
    for decimals in _DECIMALS:
        if 10.0**-decimals <= coarsest_step:
            yield from _round_each_way(x, np.full_like(x, 10.0**decimals), precision)
    for digits in _SIGNIFICANT_DIGITS:
        if 10.0 ** (usual_leading + 1 - digits) <= coarsest_step:
            yield from _round_each_way(x, unit_scale * 10.0 ** (digits - 1), precision)


def _round_each_way(x: Floats, scale: Floats, precision: float) -> Iterator[Floats]:
    """Programs differ over a half: NumPy goes to even, Excel away from zero, printf by the bits."""
    scaled = x * scale
    nearest = np.rint(scaled)
    lost, slack = np.abs(scaled - nearest), precision * np.abs(scaled)
    if not (lost > slack).any():
        return
    rounded = nearest / scale
    yield rounded
    places = np.nonzero((lost > 0.5 - slack) & (slack < _MOST_SLACK))
    halves, scales = np.floor(scaled[places]) + 0.5, scale[places]
    if not len(halves):
        return
    typed, decimals = halves / scales, np.rint(np.log10(scales)).astype(np.int64)
    to_even = np.rint(typed * scales) / scales
    away = (halves + np.copysign(0.5, halves)) / scales
    printed = np.array(list(map(round, typed.tolist(), decimals.tolist())))
    for settled in (to_even, away, printed):
        version = rounded.copy()
        version[places] = settled
        yield version
