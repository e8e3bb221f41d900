"""The coefficients of a linear model at a sequence of lambdas."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nirclf.learners.linear import LinearPredictor
from nirclf.support.arrays import Flags, Floats, Indices


@dataclass(frozen=True)
class LambdaPath:
    """Fits at a sequence of lambdas, largest first, on the scale of the input."""

    lambdas: Floats
    kkt: Floats  # the KKT residual as a share of lambda; at lambda 0, the residual itself
    intercepts: Floats  # (lambdas, outputs)
    slopes: Floats  # (lambdas, outputs, len(columns))
    columns: Indices  # those that any lambda uses
    width: int  # the number of columns, used or not
    # Of the fitted rows, where the solver had them as a by-product.
    training_scores: Floats | None = None  # (lambdas, outputs, rows)
    training_mse: Floats | None = None

    def dense(self) -> Floats:
        """The coefficients of every column: (lambdas, outputs, width)."""
        if len(self.columns) == self.width:
            return self.slopes
        dense = np.zeros((*self.intercepts.shape, self.width))
        dense[:, :, self.columns] = self.slopes
        return dense

    def support(self) -> Flags:
        """Which of `columns` each lambda keeps."""
        return np.logical_or.reduce(self.slopes != 0, axis=1)

    def predictor(self, index: int) -> LinearPredictor:
        """The model at one lambda."""
        coefficients = np.zeros((self.intercepts.shape[1], self.width))
        coefficients[:, self.columns] = self.slopes[index]
        return LinearPredictor(self.intercepts[index], coefficients)

    def placed(self, columns: Indices, width: int) -> "LambdaPath":
        """The same models, where the columns that they were given are these among so many."""
        return replace(self, columns=columns[self.columns], width=width)

    def scores(self, narrowed: Floats, part: slice = slice(None)) -> Floats:
        """Given just `columns`, the scores at a part of the lambdas: (lambdas, outputs, rows)."""
        intercepts = self.intercepts[part]
        scores = self.slopes[part].reshape(intercepts.size, len(self.columns)) @ narrowed.T
        scores += intercepts.reshape(-1, 1)
        return scores.reshape(*intercepts.shape, narrowed.shape[0])


class FittedLambdas:
    """What `fit_path` returns: one fit for each lambda, on the scale of the input."""

    def __init__(self, path: LambdaPath) -> None:
        self._path = path

    def __repr__(self) -> str:
        return f"FittedLambdas(lambdas={len(self.lambdas)}, columns={self._path.width})"

    @property
    def lambdas(self) -> Floats:
        """The lambdas, largest first."""
        return self._path.lambdas

    @property
    def intercepts(self) -> Floats:
        """(lambdas,), or (lambdas, classes) for the multinomial family."""
        return _without_single_output(self._path.intercepts)

    @cached_property
    def coefficients(self) -> Floats:
        """(lambdas, columns), or (lambdas, classes, columns) for the multinomial family."""
        # Made on first use: on wide data it is mostly zeros, and large.
        return _without_single_output(self._path.dense())

    @property
    def kkt(self) -> Floats:
        """Each fit's KKT residual as a share of its lambda; at lambda 0, the residual itself."""
        return self._path.kkt


def _without_single_output(values: Floats) -> Floats:
    return values[:, 0] if values.shape[1] == 1 else values
