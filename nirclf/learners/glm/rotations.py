"""Other coordinates for the penalised columns of a ridge problem."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nirclf.learners.spectral import Components, times
from nirclf.support.arrays import TINY, Floats

_JITTER = 4e-16  # of the trace: two roundings, enough to factor a singular Gram matrix


class Rotation(NamedTuple):
    """New columns, and the way from their coefficients, (lambdas, outputs, columns), to the old."""

    columns: Floats
    back: Callable[[Floats], Floats]


def onto_rows(z: Floats, weights: Floats) -> Rotation | None:
    """One column for each row, as ridge coefficients lie in their span. None if that fails."""
    from scipy.linalg import solve_triangular

    gram = z.T @ z
    # Centring makes this matrix singular. The jitter's effect is caught by the audit.
    gram.flat[:: len(gram) + 1] += _JITTER * gram.trace() + TINY
    try:
        root: Any = np.linalg.cholesky(gram).T
    except np.linalg.LinAlgError:
        return None

    def back(beta: Floats) -> Floats:
        dual = solve_triangular(root, beta.reshape(-1, len(root)).T, check_finite=False)
        return times(dual.T.reshape(beta.shape), z.T)

    return Rotation(root, back)


def onto_components(z: Floats, weights: Floats) -> Rotation | None:
    """Uncorrelated columns, on which a diagonal is the Kronecker bound of the softmax Hessian."""
    components = Components(z, weights)
    lengths = np.sqrt(components.variances)
    if not len(lengths):
        return None
    columns = (components.patterns * lengths).T / components.root_weights
    return Rotation(columns, lambda beta: components.slopes(beta * lengths))
