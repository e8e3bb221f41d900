"""Solve a standardised problem, in the smallest space that gives the same answer."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from nirclf.learners.glm.kernels.newton import solve_path
from nirclf.learners.glm.kernels.state import (
    BINOMIAL,
    GAUSSIAN,
    STATUS,
    Problem,
    aligned,
    allocate,
    with_padding,
)
from nirclf.learners.links import sigmoid, softmax
from nirclf.support.arrays import Floats, Indices


class Plan(NamedTuple):
    """For each lambda: its two penalty weights, and the KKT residuals to aim and to settle for."""

    lambdas: Floats
    l1: Floats
    l2: Floats
    aim: Floats
    limit: Floats


class Solution(NamedTuple):
    columns: Indices  # those that any lambda uses; the intercept is the last
    beta: Floats  # (lambdas, outputs, len(columns))
    violations: Floats
    # Of the fitted rows, where they come as a by-product.
    scores: Floats | None = None
    mse: Floats | None = None


def solve(problem: Problem, family: int, plan: Plan, start: Floats) -> Solution:
    columns, rows = problem.z.shape
    if family == GAUSSIAN and rows > 4 * columns:
        small = _compress_rows(problem)
        solution = _solve_directly(small, family, plan, start)
        residuals = solution.beta[:, 0] @ small.z[solution.columns] - small.y
        return solution._replace(mse=np.einsum("lr,lr->l", residuals, residuals))
    if not problem.lasso.any() and plan.l2.all() and np.count_nonzero(problem.ridge) > 1.2 * rows:
        return _solve_in_row_space(problem, family, plan, start)
    return _solve_directly(problem, family, plan, start)


def fitted_means(family: int, scores: Floats) -> Floats:
    """For scores of shape (..., outputs, rows)."""
    if family == GAUSSIAN:
        return scores
    return sigmoid(scores) if family == BINOMIAL else softmax(scores)


def audit(problem: Problem, family: int, plan: Plan, beta: Floats, scores: Floats) -> Floats:
    """The KKT residual of each set of coefficients, over every column at once."""
    residuals = (fitted_means(family, scores) - problem.y) * problem.weights
    slope = (residuals.reshape(-1, len(problem.weights)) @ problem.z.T).reshape(beta.shape)
    slope += plan.l2[:, None, None] * problem.ridge * beta
    if problem.lasso.any():
        l1 = plan.l1[:, None, None] * problem.lasso
        slope = np.where(beta == 0, np.maximum(np.abs(slope) - l1, 0), slope + l1 * np.sign(beta))
    return np.abs(slope, out=slope).max(axis=(1, 2))


def _solve_directly(problem: Problem, family: int, plan: Plan, start: Floats) -> Solution:
    count = len(plan.lambdas)
    status = np.zeros(1, STATUS)[0]
    status["family"] = family
    solved, violations = np.zeros((count, start.size)), np.full(count, np.inf)
    used = np.zeros(len(problem.z), bool)
    used[-1] = True
    problem = problem._replace(z=with_padding(problem.z))
    solve_path(problem, *allocate(problem, start), status, np.array(plan), solved, used, violations)
    beta = solved.reshape(count, *start.shape)
    return Solution(np.flatnonzero(used), beta if used.all() else beta[:, :, used], violations)


def _with_columns(
    columns: Floats, y: Floats, weights: Floats, lasso: Floats, ridge: Floats
) -> Problem:
    z = aligned(*columns.shape)
    z[:] = columns
    return Problem(z, y, weights, lasso, ridge, np.sqrt(np.einsum("ji,ji->j", z, z)))


def _compress_rows(problem: Problem) -> Problem:
    """Least squares sees the rows only through their Gram matrix, so use its square root."""
    z, y, weights = problem.z, problem.y, problem.weights
    is_even = weights.min() == weights.max()
    gram = weights[0] * (z @ z.T) if is_even else (z * weights) @ z.T
    cross = z @ (weights * y[0])
    gram = np.block([[gram, cross[:, None]], [cross, weights @ y[0] ** 2]])
    lengths = np.sqrt(gram.diagonal())
    units = np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(gram / np.outer(units, units))
    root = lengths[:, None] * vectors * np.sqrt(np.maximum(values, 0))
    return _with_columns(
        root[:-1], root[-1:].copy(), np.ones(len(root)), problem.lasso, problem.ridge
    )


def _solve_in_row_space(problem: Problem, family: int, plan: Plan, start: Floats) -> Solution:
    """Ridge coefficients lie in the span of the rows, and the penalty ignores rotations."""
    z, rows = problem.z, len(problem.weights)
    free = np.flatnonzero(problem.ridge == 0)
    penalised = z[:-1] if len(free) == 1 else z[problem.ridge > 0]
    kernel = penalised.T @ penalised
    # Centring makes the kernel singular. The jitter's effect is caught by the audit below.
    jittered = kernel.copy()
    jittered.flat[:: rows + 1] += 4e-16 * kernel.trace() + 1e-300
    try:
        root = np.linalg.cholesky(jittered).T
    except np.linalg.LinAlgError:
        return _solve_directly(problem, family, plan, start)
    ridge = np.r_[np.full(rows, problem.ridge.max()), np.zeros(len(free))]
    rotated = _with_columns(
        np.vstack([root, z[free]]), problem.y, problem.weights, np.zeros_like(ridge), ridge
    )
    rotated_start = np.c_[np.zeros((len(start), rows)), start[:, free]]
    small = _solve_directly(rotated, family, plan._replace(aim=plan.aim / 2), rotated_start)
    if len(small.columns) < len(ridge):
        return _solve_directly(problem, family, plan, start)

    rotated_beta = small.beta[:, :, :rows].reshape(-1, rows)
    dual = solve_triangular(root, rotated_beta.T, check_finite=False)
    beta = (dual.T @ z.T).reshape(len(plan.lambdas), *start.shape)
    beta[:, :, free] = small.beta[:, :, rows:]
    scores = (dual.T @ kernel).reshape(len(beta), *problem.y.shape) + beta[:, :, free] @ z[free]
    violations = audit(problem, family, plan, beta, scores)
    failed = np.flatnonzero(~(violations <= np.minimum(plan.limit, 1e-6 * plan.lambdas)))
    for index in failed:
        alone = Plan(*np.array(plan)[:, index : index + 1])
        polished = _solve_directly(problem, family, alone, beta[index])
        beta[index], violations[index] = polished.beta[0], polished.violations[0]
    return Solution(np.arange(len(z)), beta, violations, None if len(failed) else scores)
