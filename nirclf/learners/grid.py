"""The automatic lambda grid: log-spaced from lambda max, with room to grow downwards."""

from dataclasses import dataclass

import numpy as np

from nirclf.support.arrays import Floats

_POINTS = 100


@dataclass(frozen=True)
class Ladder:
    """The lambdas that may be tried, of which the first `start` always are."""

    lambdas: Floats
    start: int
    stride: int = 0  # how many more to try at a time

    @classmethod
    def fixed(cls, lambdas: Floats) -> "Ladder":
        return cls(np.sort(lambdas)[::-1], len(lambdas))


def default_lambdas(lambda_max: float, is_wide: bool) -> Floats:
    """glmnet's grid."""
    # The top is nudged up, so that rounding cannot let a column in.
    top = lambda_max * (1 + 1e-9) if lambda_max > 1e-300 else 1.0
    return top * np.geomspace(1, 1e-2 if is_wide else 1e-4, _POINTS)


def automatic_ladder(lambda_max: float, is_wide: bool, l1_ratio: float) -> Ladder:
    # Ridge's lambda max is a thousand times the lasso's, and nothing happens near it.
    is_ridge = l1_ratio < 0.01
    first = default_lambdas(lambda_max, is_wide and not is_ridge)
    floor = first[0] * (1e-6 if is_ridge else 1e-5)
    stride = _POINTS // 4
    decades = round(np.log10(first[-1] / floor))
    rest = np.geomspace(first[-1], floor, decades * stride + 1)[1:]
    return Ladder(np.concatenate([first, rest]), _POINTS, stride)
