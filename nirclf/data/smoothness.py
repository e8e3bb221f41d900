"""Whether columns form a smooth curve, judged by their values alone."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nirclf.support.arrays import TINY, Floats, Indices

FEWEST_CHANNELS = 16  # fewer cannot show whether they form a smooth curve
_SAMPLED_ROWS = 200  # enough for a median correlation, however long the table is
_NEIGHBOUR_CORRELATION = 0.5  # adjacent channels of even a noisy spectrum exceed this
_DISTANCE_FACTOR = 1.5  # columns that share one factor are as alike far apart as side by side
_SPREAD_FACTOR = 1.5  # adjacent channels share a unit, so their spreads seldom differ more
_NEARBY_STEPS = 7  # a step between columns is compared with this many on either side
_LEAP = 5  # a step this many times the nearby ones leaves the curve,
_SAME_CURVE_CORRELATION = 0.9  # unless its columns are this alike, as where two detectors meet
_CERTAIN_LEAP = 100  # a step this many times the nearby ones is to another unit


def sample_columns(x: Floats, columns: Indices) -> Floats:
    """A few hundred rows of these columns, with each gap at its column's mean."""
    sample = x[:: max(1, len(x) // _SAMPLED_ROWS)][:, columns]
    is_known = np.isfinite(sample)
    if is_known.all():
        return sample
    means = sample.sum(axis=0, where=is_known) / is_known.sum(axis=0).clip(1)
    return np.where(is_known, sample, means)


def is_smooth(sample: Floats) -> bool:
    """Whether neighbouring columns move together, far more than distant ones do."""
    if sample.shape[1] < FEWEST_CHANNELS:
        return False
    near = np.median(_correlations(sample, lag=1))
    far = np.median(_correlations(sample, lag=sample.shape[1] // 3))
    return bool(near > _NEIGHBOUR_CORRELATION and 1 - far > _DISTANCE_FACTOR * (1 - near))


def has_one_unit(sample: Floats) -> bool:
    """Whether neighbouring columns have about the same spread, as a rule."""
    steps = np.abs(np.diff(np.log(sample.std(axis=0) + TINY)))
    return bool(np.median(steps) < np.log(_SPREAD_FACTOR))


def smooth_span(sample: Floats) -> slice:
    """The columns that form a spectrum, without those of other kinds at either end."""
    varying = np.flatnonzero(np.ptp(sample, axis=0) > 0)
    if len(varying) < FEWEST_CHANNELS:
        return slice(0)
    curve = sample[:, varying]
    edges = [0, *(_leaps(curve) + 1).tolist(), len(varying)]
    pieces = [(start, stop) for start, stop in pairwise(edges) if _is_curve(curve[:, start:stop])]
    if not pieces:
        return slice(0)
    start, stop = pieces[0][0], pieces[-1][1]
    if not is_smooth(curve[:, start:stop]):
        return slice(0)
    # Constant columns at an end of the spectrum are its padding.
    first = None if start == 0 else varying[start]
    beyond = None if stop == len(varying) else varying[stop - 1] + 1
    return slice(first, beyond)


def _is_curve(sample: Floats) -> bool:
    if sample.shape[1] < FEWEST_CHANNELS:
        return False
    near = np.median(_correlations(sample, lag=1))
    return has_one_unit(sample) and bool(near > _NEIGHBOUR_CORRELATION)


def _leaps(sample: Floats) -> Indices:
    """The columns from which the next does not follow."""
    steps = np.median(np.abs(np.diff(sample, axis=1)), axis=0)
    padded = np.pad(steps, _NEARBY_STEPS, constant_values=np.inf)
    usual = np.median(sliding_window_view(padded, _NEARBY_STEPS), axis=1)
    before, after = usual[: len(steps)], usual[_NEARBY_STEPS + 1 :]
    # A flat baseline must not make the foot of each peak a leap.
    nearby = np.maximum(np.minimum(before, after), np.median(steps))
    is_unlike = _correlations(sample, lag=1) < _SAME_CURVE_CORRELATION
    return np.flatnonzero(steps > np.where(is_unlike, _LEAP, _CERTAIN_LEAP) * nearby)


def _correlations(sample: Floats, lag: int) -> Floats:
    """Of each column with the one so many places on."""
    z = sample - sample.mean(axis=0)
    z /= np.sqrt(np.einsum("ij,ij->j", z, z)) + TINY
    return np.einsum("ij,ij->j", z[:, lag:], z[:, :-lag])
