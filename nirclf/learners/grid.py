"""The values that a learner tries, and the automatic grid of lambdas."""

from dataclasses import dataclass

import numpy as np

from nirclf.support.arrays import TINY, Floats

_POINTS = 100  # as in glmnet
_POINTS_A_DECADE = 25  # of the part below glmnet's grid, which is as dense as its tall grid
_WIDE_RATIO = 1e-2  # glmnet's last lambda over its first, with more columns than rows
_TALL_RATIO = 1e-4
# How far below its top the grid may grow, by whether it is ridge's and whether an amount's.
# A precise calibration keeps gaining long after classes are parted; below the last of these,
# double precision can no longer show a residual of 1e-6 of lambda.
_FLOORS = {(False, False): 1e-5, (True, False): 1e-7, (False, True): 1e-6, (True, True): 1e-10}
_ONE_UNIT = 100  # the channels of a derivative spectrum differ in spread by about this factor
_MOST_MIXED = 1e-6  # a column narrower still is as good as constant
_RIDGE_BELOW = 0.01  # an L1 share under this behaves as ridge
_NUDGE = 1e-9  # raises the top, so that rounding cannot let a column in


@dataclass(frozen=True)
class Grid:
    """Values from the simplest model on. The first `start` are always tried, the rest on need."""

    values: Floats
    start: int
    stride: int = 0  # how many more to try at a time

    @classmethod
    def fixed(cls, values: Floats) -> "Grid":
        """A grid that is tried whole."""
        return cls(values, len(values))


def default_lambdas(lambda_max: float, is_wide: bool) -> Floats:
    """glmnet's grid."""
    return _top(lambda_max) * np.geomspace(1, _WIDE_RATIO if is_wide else _TALL_RATIO, _POINTS)


def automatic_lambdas(
    lambda_max: float, l1_ratio: float, spreads: Floats, *, is_wide: bool, is_amount: bool
) -> Grid:
    """glmnet's grid, fitted to the columns' `spreads`, and with room to grow a decade at a time."""
    is_ridge = l1_ratio < _RIDGE_BELOW
    widest, narrowest = (spreads.max(), spreads.min()) if len(spreads) else (1.0, 1.0)
    # Lambda max grows with the columns' unit, but ridge's useful lambdas with its square.
    top = _top(lambda_max * widest if is_ridge else lambda_max)
    # Ridge's lambda max is a thousand times the lasso's, and nothing happens near it.
    bottom = top * (_WIDE_RATIO if is_wide and not is_ridge else _TALL_RATIO)
    floor = top * _FLOORS[is_ridge, is_amount]
    # Columns in a far smaller unit than the others enter only at far smaller lambdas.
    mixed = np.clip(_ONE_UNIT * narrowest / widest, _MOST_MIXED, 1.0) ** (2 if is_ridge else 1)
    bottom, floor = bottom * mixed, floor * mixed
    if not is_ridge and l1_ratio < 1:  # in small units the ridge part outweighs the rest
        floor *= min(1.0, widest)
    if is_ridge and is_amount:  # its curve is smooth, and a closed form gives it all at once
        return Grid.fixed(np.geomspace(top, floor, _POINTS))
    decades = round(np.log10(bottom / floor))
    first = top * np.geomspace(1, bottom / top, _POINTS)
    rest = np.geomspace(bottom, floor, decades * _POINTS_A_DECADE + 1)[1:]
    return Grid(np.concatenate([first, rest]), _POINTS, _POINTS_A_DECADE)


def _top(lambda_max: float) -> float:
    return lambda_max * (1 + _NUDGE) if lambda_max > TINY else 1.0
