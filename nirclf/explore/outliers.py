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


def far_rows(distances: Floats) -> Indices:
    """The rows far out by T2 or Q, the farthest first."""
    # Robust z-scores of the cube roots, which outliers cannot inflate as they can the limits.
    roots = np.cbrt(distances)
    centre = np.median(roots, axis=1, keepdims=True)
    deviation = np.median(np.abs(roots - centre), axis=1, keepdims=True)
    spread = np.maximum(_MAD_TO_SD * deviation, _LEAST_RELATIVE_SPREAD * centre)
    excess = ((roots - centre) / (spread + _LEAST_SPREAD)).max(axis=0)
    return np.argsort(-excess)[: np.count_nonzero(excess > _FAR_OUT)]


def has_drifted(share_outside: float, training_rows: int, test_rows: int) -> bool:
    """Whether far more test rows lie outside the limits than chance would put there."""
    # A new row beats all n training rows on a distance about one time in n, and there are two.
    expected = _OUTSIDE_BY_DESIGN + 2 / training_rows
    standard_error = math.sqrt(expected / test_rows + expected / training_rows)
    return share_outside >= max(_DRIFT_SHARE, expected + _DRIFT_ERRORS * standard_error)
