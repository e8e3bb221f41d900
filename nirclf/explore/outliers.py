"""Judge distances from the training rows: single rows far out, and a test set that has moved."""

import math

import numpy as np

from nirclf.support.arrays import Floats, Indices

# A robust z-score that heavy tails alone do not reach.
_FAR_OUT = 10.0
# Turns a median absolute deviation into a normal standard deviation.
_MAD_TO_SD = 1.4826
# The spread is at least this share of the median, or tight data would make small gaps look huge.
_LEAST_RELATIVE_SPREAD = 0.25
# Added to the spread, which is zero when the components explain everything.
_LEAST_SPREAD = 1e-3

# Each of the two limits leaves out 1% of ordinary rows.
_OUTSIDE_BY_DESIGN = 0.02
# A smaller share outside is not worth acting on, however sure it is.
_DRIFT_SHARE = 0.2
# So many standard errors make a false alarm very rare.
_DRIFT_ERRORS = 4

# Slips are rare; more values than this share are a population of their own.
_MOST_STRAYS = 0.05
# Fewer different values do not show what their span is.
_FEWEST_AMOUNTS = 12
# In spans of the other values. Even a log-normal tail seldom leaves so wide a gap.
_STRAY_GAP = 1.5


def far_rows(distances: Floats) -> Indices:
    """The rows far out by T2 or Q, the farthest first."""
    # Robust z-scores of the cube roots, which outliers cannot inflate as they can the limits.
    roots = np.cbrt(distances)
    centre = np.median(roots, axis=1, keepdims=True)
    deviation = np.median(np.abs(roots - centre), axis=1, keepdims=True)
    spread = np.maximum(_MAD_TO_SD * deviation, _LEAST_RELATIVE_SPREAD * centre)
    excess = ((roots - centre) / (spread + _LEAST_SPREAD)).max(axis=0)
    return np.argsort(-excess)[: np.count_nonzero(excess > _FAR_OUT)]


def stray_amounts(y: Floats) -> Indices:
    """The few values that lie apart from all the others, as a slipped decimal point would."""
    values = np.unique(y)
    most = max(1, int(_MOST_STRAYS * len(values)))
    if len(values) < _FEWEST_AMOUNTS:
        return np.arange(0)
    low, high = values[most], values[-most - 1]
    # A tail thins out by degrees. A slip leaves a gap wider than all the values within it span.
    for value in values[-most:]:
        if value - high > _STRAY_GAP * (high - low):
            break
        high = value
    for value in values[:most][::-1]:
        if low - value > _STRAY_GAP * (high - low):
            break
        low = value
    return np.flatnonzero((y < low) | (y > high))


def has_drifted(share_outside: float, training_rows: int, test_rows: int) -> bool:
    """Whether far more test rows lie outside the limits than chance would put there."""
    # A new row beats all n training rows on a distance about one time in n, and there are two.
    expected = _OUTSIDE_BY_DESIGN + 2 / training_rows
    standard_error = math.sqrt(expected / test_rows + expected / training_rows)
    return share_outside >= max(_DRIFT_SHARE, expected + _DRIFT_ERRORS * standard_error)
