"""The values that a learner tries, and the automatic grid of lambdas."""

from dataclasses import dataclass

import numpy as np

from nirclf.support.arrays import Floats

_POINTS = 100  # as in glmnet
_POINTS_A_DECADE = 25  # of the part below glmnet's grid, which is as dense as its tall grid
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
    top = lambda_max * (1 + _NUDGE) if lambda_max > 1e-300 else 1.0
    return top * np.geomspace(1, 1e-2 if is_wide else 1e-4, _POINTS)


def automatic_lambdas(lambda_max: float, is_wide: bool, l1_ratio: float) -> Grid:
    """glmnet's grid, with room to grow downwards a decade at a time."""
    # Ridge's lambda max is a thousand times the lasso's, and nothing happens near it.
    is_ridge = l1_ratio < _RIDGE_BELOW
    first = default_lambdas(lambda_max, is_wide and not is_ridge)
    floor = first[0] * (1e-6 if is_ridge else 1e-5)
    decades = round(np.log10(first[-1] / floor))
    rest = np.geomspace(first[-1], floor, decades * _POINTS_A_DECADE + 1)[1:]
    return Grid(np.concatenate([first, rest]), _POINTS, _POINTS_A_DECADE)
