"""Ridge regression for a whole grid, from one eigendecomposition of the smaller Gram matrix."""

import numpy as np

from nirclf.support.arrays import TINY, Floats

# As shares of the columns' total variance: from all of it to rounding's level, four to a decade.
SHRINKAGES = np.geomspace(1, 1e-8, 33)
_NULL_VARIANCE = 1e-13  # a component below this share of the first is rounding error


class Components:
    """The principal components of centred columns, (columns, rows), under the rows' weights."""

    def __init__(self, z: Floats, weights: Floats) -> None:
        self.root_weights = np.sqrt(weights)
        self._z = z = z * self.root_weights
        self._is_wide = len(z) > len(weights)
        variances, vectors = np.linalg.eigh(z.T @ z if self._is_wide else z @ z.T)
        self._all = variances.clip(0), vectors
        kept = variances > _NULL_VARIANCE * max(variances[-1], TINY)
        self.variances, self._vectors = variances[kept], vectors[:, kept]

    @property
    def patterns(self) -> Floats:
        """Each component's weighted scores, at unit length: (rows, components)."""
        if self._is_wide:
            return self._vectors
        return self._z.T @ (self._vectors / np.sqrt(self.variances))

    def shrinkage(self, lambdas: Floats) -> Floats:
        """The share of each component that each lambda keeps: (lambdas, components)."""
        return self.variances / (self.variances + lambdas[:, None])

    def loads(self, targets: Floats) -> Floats:
        """The centred targets' coordinates on the patterns: (targets, components)."""
        weighted = targets * self.root_weights
        if self._is_wide:
            return weighted @ self._vectors
        return weighted @ self._z.T @ self._vectors / np.sqrt(self.variances)

    def ridge(self, targets: Floats, lambdas: Floats) -> Floats:
        """The coefficients, (lambdas, columns), for centred targets, (lambdas or 1, rows)."""
        variances, vectors = self._all
        weighted, divisors = targets * self.root_weights, variances + lambdas[:, None]
        if self._is_wide:
            return weighted @ vectors / divisors @ vectors.T @ self._z.T
        return weighted @ self._z.T @ vectors / divisors @ vectors.T

    def newton_steps(self, gradients: Floats, lambdas: Floats) -> Floats:
        """Each gradient, (lambdas, columns), times the inverse Hessian of its ridge problem."""
        variances, vectors = self._all
        if not self._is_wide:
            return gradients @ vectors / (variances + lambdas[:, None]) @ vectors.T
        fitted = self.ridge(gradients @ self._z / self.root_weights, lambdas)
        return (gradients - fitted) / lambdas[:, None]

    def slopes(self, loads: Floats) -> Floats:
        """The coefficients whose fit has these coordinates: (models, outputs, columns)."""
        if self._is_wide:
            return times(times(loads / self.variances, self._vectors.T), self._z.T)
        return times(loads / np.sqrt(self.variances), self._vectors.T)


def times(stack: Floats, matrix: Floats) -> Floats:
    """A stack of matrices times one matrix, as one product rather than one for each."""
    flat = stack.reshape(stack.shape[0] * stack.shape[1], -1) @ matrix
    return flat.reshape(*stack.shape[:2], -1)
