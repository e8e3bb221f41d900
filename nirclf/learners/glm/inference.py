"""The unpenalised model and its standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nirclf.errors import CertificationError
from nirclf.learners.glm.clustered import jackknife_variances, sample_scores
from nirclf.learners.glm.existence import check_rank, check_separation
from nirclf.learners.glm.families import Likelihood
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.support.arrays import Floats, Indices
from nirclf.support.samples import Samples

_SINGULAR = 1e-15  # of the information's largest eigenvalue; a smaller one is rounding
_FALSE_ALARM = 0.001  # the chance of calling any linear feature curved
_EXACT_FIT = 1e-20  # a dispersion below this is rounding, in which a bend means nothing
_KNOTS = (1 / 3, 2 / 3)  # the tertiles, so that each straight piece has as many rows
_MIN_DISTINCT = 6  # values in a column: two for each straight piece
_DISTINCT_ROWS = 2000  # enough to tell a code from a measurement without sorting every row
_MIN_NEW_INFORMATION = 1e-8  # a bend with a smaller share of its own is already in the model


@dataclass(frozen=True)
class Inference:
    """An unpenalised fit's table. Each array is (outputs, 1 + columns), the intercept first."""

    estimates: Floats
    standard_errors: Floats
    statistics: Floats  # z, or t for a gaussian model; with groups, always tested as t
    p_values: Floats
    deviance: float
    null_deviance: float
    aic: float
    residual_df: float
    curved: list[str]  # features that are clearly not linear
    clusters: int | None  # the samples, if the errors allow for several rows of each


def fit_unpenalised(problem: StandardizedProblem, names: Sequence[str]) -> LambdaPath:
    """The maximum-likelihood fit, or the reason why there is none."""
    check_rank(problem, names)
    try:
        path = problem.fit(np.zeros(1))
    except CertificationError:
        check_separation(problem, names, None)
        raise
    check_separation(problem, names, _fitted_scores(problem, path))
    if not problem.family.is_shift_invariant:
        return path
    # Only differences between the classes are fixed, so the first is the reference.
    return replace(
        path,
        intercepts=path.intercepts - path.intercepts[:, :1],
        slopes=path.slopes - path.slopes[:, :1],
    )


def infer(
    problem: StandardizedProblem,
    path: LambdaPath,
    names: Sequence[str],
    weights: Floats | None,
    groups: Indices | None = None,
) -> Inference:
    """Standard errors and tests for what `fit_unpenalised` gave.

    `weights` are those of all rows of x. Whole ones count as repeated rows; others are relative.
    `groups`, also of all rows, make the standard errors and tests cluster-robust.
    """
    from scipy import special

    family, z = problem.family, problem.problem.z
    total = _count_cases(problem.rows, weights)
    counts = total * problem.problem.weights
    estimates = np.column_stack([path.intercepts[0], path.dense()[0]])
    identified = slice(1, None) if family.is_shift_invariant else slice(None)
    parameters = estimates[identified].size
    scores = _fitted_scores(problem, path)
    likelihood = family.likelihood(problem.target, scores, counts, total, parameters)

    information = _information(z, z, likelihood.curvature)
    covariance = np.linalg.pinv(information, rtol=_SINGULAR, hermitian=True).astype(np.float64)
    contrasts = _to_input_scale(problem, len(covariance))
    variances = likelihood.dispersion * np.einsum("ij,ij->i", contrasts @ covariance, contrasts)
    samples = Samples.of(None if groups is None else groups[problem.rows], len(problem.rows))
    if samples.has_replicates:
        clustered = jackknife_variances(
            z=z,
            scores=sample_scores(z, counts * likelihood.residuals, samples),
            curvature=likelihood.curvature,
            covariance=covariance,
            contrasts=contrasts,
            samples=samples,
        )
        # A few samples can agree by chance, but replicates are never worth more than new rows.
        variances = np.maximum(variances, clustered)
    errors = np.full(estimates.shape, np.nan)
    errors[identified] = np.sqrt(variances).reshape(-1, estimates.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    if samples.has_replicates:
        p_values = 2 * special.stdtr(samples.degrees_of_freedom, -abs(statistics))
    else:
        p_values = family.p_values(statistics, total - parameters)
    return Inference(
        estimates=estimates,
        standard_errors=errors,
        statistics=statistics,
        p_values=p_values,
        deviance=likelihood.deviance,
        null_deviance=likelihood.null_deviance,
        aic=likelihood.aic,
        residual_df=total - parameters,
        clusters=len(samples) if samples.has_replicates else None,
        curved=[names[j] for j in _curved_columns(z, counts, likelihood, covariance, samples)],
    )


def _count_cases(rows: Indices, weights: Floats | None) -> float:
    """How many cases the rows stand for."""
    if weights is None or (weights % 1).any():
        return float(len(rows))
    return float(weights[rows].sum())


def _fitted_scores(problem: StandardizedProblem, path: LambdaPath) -> Floats:
    """The fitted rows' scores at the path's one lambda: (outputs, rows)."""
    return path.scores(problem.x[:, path.columns])[0][:, problem.rows]


def _information(left: Floats, right: Floats, curvature: Floats) -> Floats:
    """Fisher's information between two sets of columns, in a block for each pair of outputs."""
    return np.block([[(left * weight) @ right.T for weight in row] for row in curvature])


def _to_input_scale(problem: StandardizedProblem, parameters: int) -> Floats:
    """From the standardised columns, intercept last, to the input's, intercept first."""
    unscale = np.vstack([-problem.centres / problem.scales, np.diag(1 / problem.scales)[:-1]])
    unscale[0, -1] = 1.0
    return np.kron(np.eye(parameters // len(unscale)), unscale).astype(np.float64)


def _curved_columns(
    z: Floats, counts: Floats, likelihood: Likelihood, covariance: Floats, samples: Samples
) -> list[int]:
    """The columns where a score test finds a bend, with Bonferroni's correction."""
    from scipy import special

    if np.isnan(likelihood.dispersion) or likelihood.dispersion <= _EXACT_FIT:
        return []
    columns = z[:-1]
    residuals = counts * likelihood.residuals
    of_model = sample_scores(z, residuals, samples) if samples.has_replicates else None
    curved = []
    for j, column in enumerate(columns):
        if len(np.unique(column[:_DISTINCT_ROWS])) < _MIN_DISTINCT:
            continue
        hinges = np.maximum(column - np.quantile(column, _KNOTS)[:, None], 0)
        cross = _information(hinges, z, likelihood.curvature)
        own = _information(hinges, hinges, likelihood.curvature)
        values, vectors = np.linalg.eigh(own - cross @ covariance @ cross.T)
        kept = values > _MIN_NEW_INFORMATION * own.trace()
        score = vectors[:, kept].T @ (residuals @ hinges.T).ravel()
        statistic = (score**2 / values[kept]).sum() / likelihood.dispersion
        if of_model is not None and kept.any():
            by_sample = sample_scores(hinges, residuals, samples) - cross @ covariance @ of_model
            by_sample = vectors[:, kept].T @ by_sample
            statistic = min(statistic, score @ np.linalg.pinv(by_sample @ by_sample.T) @ score)
        if kept.any() and special.chdtrc(kept.sum(), statistic) < _FALSE_ALARM / len(columns):
            curved.append(j)
    return curved
