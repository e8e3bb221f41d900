"""Two closed-form relatives of ridge: shrinkage LDA, and PLS as a baseline."""

import numpy as np

from nirclf.learners.glm.kernels.state import BINOMIAL
from nirclf.learners.glm.path import LambdaPath, StandardizedProblem
from nirclf.learners.glm.solve import Solution
from nirclf.support.arrays import Floats

MOST_COMPONENTS = 20


def _as_path(
    posed: StandardizedProblem, lambdas: Floats, slopes: Floats, intercepts: Floats
) -> LambdaPath:
    beta = np.concatenate([slopes, intercepts[:, :, None]], axis=2)
    no_residual = np.full(len(lambdas), np.nan)
    return posed.unscale(lambdas, Solution(np.arange(beta.shape[2]), beta, no_residual))


def lda_lambdas(posed: StandardizedProblem) -> Floats:
    z, weights = posed.problem.z[:-1], posed.problem.weights
    return (np.einsum("ji,ji,i->", z, z, weights) or 1.0) * np.geomspace(1, 1e-8, 33)


def fit_lda(posed: StandardizedProblem, lambdas: Floats) -> LambdaPath:
    """Ridge on the class indicators, then LDA on its scores: Hastie's optimal scoring.

    The LDA sees leave-one-out scores, since fitted ones part the classes too well and would make
    every probability 0 or 1.
    """
    z, y, weights = posed.problem.z[:-1], posed.problem.y, posed.problem.weights
    y = np.vstack([1 - y, y]) if posed.family == BINOMIAL else y
    priors, root = y @ weights, np.sqrt(weights)
    targets, z = (y - priors[:, None])[1:], z * root

    is_wide = len(z) > len(weights)
    variances, vectors = np.linalg.eigh(z.T @ z if is_wide else z @ z.T)
    kept = variances > 1e-13 * max(variances[-1], 1e-300)
    variances, vectors = variances[kept], vectors[:, kept]
    patterns = vectors if is_wide else z.T @ (vectors / np.sqrt(variances))  # (rows, components)
    shrinkage = variances / (variances + lambdas[:, None])
    loads = shrinkage[:, None] * ((targets * root) @ patterns)  # (lambdas, classes - 1, components)

    fitted = _times(loads, patterns.T / root)
    slack = (1 - weights - shrinkage @ (patterns**2).T).clip(1e-12)[:, None]
    left_out = targets / (1 - weights).clip(1e-12) - (targets - fitted) / slack
    means = left_out @ (y * weights).T / priors
    residuals = left_out - means @ y
    within = (residuals * weights) @ residuals.transpose(0, 2, 1)
    floor = 1e-6 * np.trace(within, axis1=1, axis2=2) + 1e-30
    directions = np.linalg.solve(within + floor[:, None, None] * np.eye(len(targets)), means)
    intercepts = np.log(priors) - (means * directions).sum(axis=1) / 2
    loads = directions.transpose(0, 2, 1) @ loads
    if posed.family == BINOMIAL:
        loads, intercepts = np.diff(loads, axis=1), np.diff(intercepts, axis=1)
    if is_wide:
        slopes = _times(_times(loads / variances, vectors.T), z.T)
    else:
        slopes = _times(loads / np.sqrt(variances), vectors.T)
    return _as_path(posed, lambdas, slopes, intercepts)


def _times(stack: Floats, matrix: Floats) -> Floats:
    """As one product rather than one for each lambda."""
    flat = stack.reshape(stack.shape[0] * stack.shape[1], -1) @ matrix
    return flat.reshape(*stack.shape[:2], -1)


def pls_lambdas(posed: StandardizedProblem) -> Floats:
    """One over the number of components, so that the simplest model comes first as on any path."""
    columns, rows = posed.problem.z.shape
    return 1 / np.arange(1.0, 1 + max(1, min(MOST_COMPONENTS, columns - 1, rows - 2)))


def fit_pls(posed: StandardizedProblem, lambdas: Floats) -> LambdaPath:
    """Dayal and MacGregor's kernel algorithm, which gives every size of model in one go."""
    z, y, weights = posed.problem.z[:-1], posed.problem.y, posed.problem.weights
    means, sizes = y @ weights, np.rint(1 / lambdas).astype(np.int64)
    cross = ((y - means[:, None]) * weights) @ z.T
    rotations, loadings = np.zeros((2, sizes.max(), len(z)))
    effects, exhausted = np.zeros((sizes.max(), len(y))), 1e-12 * np.abs(cross).max()
    for a in range(sizes.max()):
        if np.abs(cross).max() <= exhausted:
            break
        direction = np.linalg.eigh(cross @ cross.T)[1][:, -1] @ cross
        rotations[a] = direction - (loadings[:a] @ direction) @ rotations[:a]
        scores = rotations[a] @ z
        variance = weights @ scores**2
        loadings[a], effects[a] = z @ (weights * scores) / variance, cross @ rotations[a] / variance
        cross -= variance * np.outer(effects[a], loadings[a])
    slopes = np.cumsum(effects[:, :, None] * rotations[:, None], axis=0)[sizes - 1]
    path = _as_path(posed, lambdas, slopes, np.tile(means, (len(sizes), 1)))
    if len(y) > 1:  # unlike softmax's, these intercepts have a fixed level: predictions sum to 1
        path.offsets[:] += 1 / len(y)
    return path
