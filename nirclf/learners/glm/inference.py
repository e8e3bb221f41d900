"""The unpenalised model: whether it exists, and its standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from nirclf.errors import CertificationError, InputError
from nirclf.learners.glm.family import Task
from nirclf.learners.glm.kernels.state import GAUSSIAN, MULTINOMIAL
from nirclf.learners.glm.path import LambdaPath, StandardizedProblem
from nirclf.learners.glm.solve import fitted_means
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, listing

_SATURATED = 5.0  # log-odds that a fit to separated classes is sure to pass
_CLEARLY = 0.001  # the chance of calling any linear feature curved


@dataclass(frozen=True)
class Inference:
    """Each array is (outputs, 1 + columns), the intercept first."""

    estimates: Floats
    standard_errors: Floats
    statistics: Floats  # z, or t for a gaussian model
    p_values: Floats
    deviance: float
    null_deviance: float
    aic: float
    residual_df: float
    curved: list[str]  # features that are clearly not linear


def fit_unpenalised(task: Task, names: Sequence[str]) -> LambdaPath:
    """The maximum-likelihood fit, or the reason why there is none."""
    posed = task.problem()
    _check_rank(posed, names)
    try:
        path = posed.fit(np.zeros(1))
    except CertificationError:
        _check_separation(posed, names, None)
        raise
    _check_separation(posed, names, path.scores(path.narrow(task.x)))
    if posed.family != MULTINOMIAL:
        return path
    # Only differences between the classes are fixed, so the first is the reference.
    offsets, slopes = path.offsets - path.offsets[:, :1], path.slopes - path.slopes[:, :1]
    return replace(path, offsets=offsets, slopes=slopes)


def _check_rank(posed: StandardizedProblem, names: Sequence[str]) -> None:
    z = posed.problem.z[:-1]
    if len(z) >= z.shape[1]:
        raise InputError(
            f"The unpenalised model is rank deficient: {count(len(z), 'column')} for "
            f"{count(z.shape[1], 'row')}. Choose a few with --features, or use a penalty."
        )
    pivots = np.abs(np.diagonal(np.linalg.qr(z.T, mode="r")))
    aliased = np.flatnonzero(pivots <= 1e-6 * posed.problem.norms[:-1]).tolist()
    if aliased:
        raise InputError(
            "The unpenalised model is rank deficient: constant, or a linear combination of the "
            f"columns before: {listing(names[j] for j in aliased)}. Use --drop, or a penalty."
        )


def _check_separation(
    posed: StandardizedProblem, names: Sequence[str], scores: Floats | None
) -> None:
    """Refuse classes that a plane parts, as found by Konis's linear programme."""
    if posed.family == GAUSSIAN or (scores is not None and np.abs(scores).max() < _SATURATED):
        return
    from scipy import optimize, sparse

    z, y = (
        posed.problem.z / posed.problem.z.std(axis=1, keepdims=True).clip(1e-300),
        posed.problem.y,
    )
    z[-1] = 1.0
    y = np.vstack([1 - y, y]) if len(y) == 1 else y
    # One margin for each row and rival class; the first class is the reference.
    rivals, rows = np.nonzero(y == 0)
    signs = y[1:, rows] - (np.arange(1, len(y))[:, None] == rivals)
    margins = sparse.hstack([sparse.csr_array(z.T[rows] * sign[:, None]) for sign in signs])
    found = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(rows)), bounds=(-1, 1))
    if found.success and -found.fun > 1e-5:
        alone = [j for j in range(len(names)) if _separates(z[j], y)]
        used = np.abs(found.x).reshape(-1, len(z)).max(axis=0)[:-1] > 1e-6
        raise InputError(
            "The classes are separated by "
            f"{listing(names[j] for j in alone or np.flatnonzero(used).tolist())}, "
            "so no finite unpenalised fit exists. Use --penalty l2, or leave such columns out."
        )


def _separates(values: Floats, y: Floats) -> bool:
    sides = [(values[member > 0], values[member == 0]) for member in y]
    return any(a.min() >= b.max() or a.max() <= b.min() for a, b in sides)


def infer(task: Task, path: LambdaPath, names: Sequence[str]) -> Inference:
    """Whole weights count as repeated rows; any others are relative."""
    posed = task.problem()
    rows = task.rows if task.weights is None else task.rows[task.weights[task.rows] > 0]
    are_counts = task.weights is not None and not (task.weights % 1).any()
    total = float(
        task.weights[rows].sum() if are_counts and task.weights is not None else len(rows)
    )
    z, y, weights = posed.problem.z, posed.problem.y, total * posed.problem.weights
    scores = path.scores(path.narrow(task.x[rows]))[0]
    free = slice(1, None) if posed.family == MULTINOMIAL else slice(None)
    parameters = len(z) * len(y[free])
    if posed.family == GAUSSIAN:
        residuals = task.y[rows] - scores
        deviance, null_deviance = float(weights @ residuals[0] ** 2), total * posed.y_scale**2
        dispersion = deviance / (total - parameters) if total > parameters else np.nan
        aic = total * (np.log(2 * np.pi * max(deviance, 1e-300) / total) + 1) + 2 * parameters + 2
        curvature = weights[None, None]
    else:
        means = fitted_means(posed.family, scores)
        deviance = _deviance(y, means, weights)
        null_deviance = _deviance(y, (y @ weights / total)[:, None], weights)
        residuals, means, dispersion = (y - means)[free], means[free], 1.0
        aic = deviance + 2 * parameters
        curvature = weights * means[:, None] * (np.eye(len(means))[:, :, None] - means[None])

    covariance: Any = np.linalg.pinv(_information(z, z, curvature), rtol=1e-15, hermitian=True)
    # From the standardised columns, intercept last, to the input's, intercept first.
    unscale = np.vstack([-posed.centres / posed.scales, np.diag(1 / posed.scales)[:-1]])
    unscale[0, -1] = 1.0
    unscale = np.kron(np.eye(len(curvature)), unscale)
    errors = np.full((len(y), len(z)), np.nan)
    variances = dispersion * np.einsum("ij,ij->i", unscale @ covariance, unscale)
    errors[free] = np.sqrt(variances).reshape(-1, len(z))
    estimates = np.column_stack([path.offsets[0], path.dense()[0]])
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    df = total - parameters
    tail = (
        special.stdtr(df, -abs(statistics))
        if posed.family == GAUSSIAN
        else special.ndtr(-abs(statistics))
    )
    curved = _curved(z, weights * residuals, curvature, covariance, dispersion)
    return Inference(
        estimates,
        errors,
        statistics,
        2 * tail,
        deviance,
        null_deviance,
        float(aic),
        df,
        [names[j] for j in curved],
    )


def _deviance(y: Floats, means: Floats, weights: Floats) -> float:
    likelihood = special.xlogy(y, means).sum(axis=0)
    if len(y) == 1:
        likelihood += special.xlogy(1 - y[0], 1 - means[0])
    return float(-2 * weights @ likelihood)


def _information(left: Floats, right: Floats, curvature: Floats) -> Floats:
    return np.block([[(left * weight) @ right.T for weight in row] for row in curvature])


def _curved(
    z: Floats, residuals: Floats, curvature: Floats, covariance: Floats, dispersion: float
) -> list[int]:
    """The columns where a score test finds a bend at their tertiles."""
    curved = []
    for j, column in enumerate(z[:-1] if dispersion > 1e-20 else z[:0]):
        if len(np.unique(column[:2000])) < 6:
            continue
        hinges = np.maximum(column - np.quantile(column, [1 / 3, 2 / 3])[:, None], 0)
        cross = _information(hinges, z, curvature)
        own = _information(hinges, hinges, curvature)
        values, vectors = np.linalg.eigh(own - cross @ covariance @ cross.T)
        kept = values > 1e-8 * own.trace()
        score = vectors[:, kept].T @ (residuals @ hinges.T).ravel()
        statistic = (score**2 / values[kept]).sum() / dispersion
        if kept.any() and special.chdtrc(kept.sum(), statistic) < _CLEARLY / (len(z) - 1):
            curved.append(j)
    return curved
