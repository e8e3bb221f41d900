"""Solve a standardised problem, in the smallest space that gives the same answer."""

from typing import NamedTuple

import numpy as np

from nirclf.learners.glm.families import Family
from nirclf.learners.glm.kernels.state import STATUS, TINY, Problem, aligned, allocate, with_padding
from nirclf.learners.spectral import Components, times
from nirclf.support.arrays import Floats, Indices

KKT_TOLERANCE = 1e-6  # the certificate: no fit's KKT residual is a larger share of its lambda
_TALL = 4  # rows for each column, from which forming the Gram matrix pays
_WIDE = 1.2  # penalised columns for each row, from which rotating to the rows' span pays
_FEW_LAMBDAS = 8  # an eigendecomposition costs about as much as so many Cholesky factors
_ROUGH_BELOW = 1e-5  # of the largest variance; a closed form at a larger lambda is exact enough
_REFINEMENTS = 2
_JITTER = 4e-16  # of the trace: two roundings, enough to factor a singular Gram matrix


class Plan(NamedTuple):
    """For each lambda: its two penalty weights, and the KKT residuals to aim and to settle for."""

    lambdas: Floats
    l1: Floats
    l2: Floats
    aim: Floats
    limit: Floats

    def only(self, index: int) -> "Plan":
        """The plan of one lambda."""
        return Plan._make(values[index : index + 1] for values in self)


class Solution(NamedTuple):
    """The fits at each lambda of a plan, on the standardised scale."""

    columns: Indices  # those that any lambda uses; the intercept is the last
    beta: Floats  # (lambdas, outputs, len(columns))
    violations: Floats  # each lambda's KKT residual
    # Of the fitted rows, where they come as a by-product.
    scores: Floats | None = None
    mse: Floats | None = None

    def take(self, positions: Indices) -> "Solution":
        """The fits at these positions among the lambdas."""
        return Solution(
            columns=self.columns,
            beta=self.beta[positions],
            violations=self.violations[positions],
            scores=None if self.scores is None else self.scores[positions],
            mse=None if self.mse is None else self.mse[positions],
        )


def solve(problem: Problem, family: Family, plan: Plan, start: Floats) -> Solution:
    """Fit each lambda of the plan, beginning at the coefficients `start`."""
    columns, rows = problem.z.shape
    if family.is_least_squares and rows > _TALL * columns:
        small = _compress_rows(problem)
        solution = _solve_directly(small, family, plan, start)
        residuals = solution.beta[:, 0] @ small.z[solution.columns] - small.y
        return solution._replace(mse=np.einsum("lr,lr->l", residuals, residuals))
    is_ridge = not problem.lasso.any() and plan.l2.all()
    is_plain = (problem.ridge[:-1] == 1).all()
    if is_ridge and is_plain and family.is_least_squares and len(plan.lambdas) > _FEW_LAMBDAS:
        return _solve_in_closed_form(problem, family, plan)
    if is_ridge and np.count_nonzero(problem.ridge) > _WIDE * rows:
        return _solve_in_row_space(problem, family, plan, start)
    return _solve_directly(problem, family, plan, start)


def audit(problem: Problem, family: Family, plan: Plan, beta: Floats, scores: Floats) -> Floats:
    """The KKT residual of each set of coefficients, over every column at once."""
    residuals = (family.mean(scores) - problem.y) * problem.weights
    slope = (residuals.reshape(-1, len(problem.weights)) @ problem.z.T).reshape(beta.shape)
    slope += plan.l2[:, None, None] * problem.ridge * beta
    if problem.lasso.any():
        l1 = plan.l1[:, None, None] * problem.lasso
        slope = np.where(beta == 0, np.maximum(np.abs(slope) - l1, 0), slope + l1 * np.sign(beta))
    return np.abs(slope, out=slope).max(axis=(1, 2))


def _solve_directly(problem: Problem, family: Family, plan: Plan, start: Floats) -> Solution:
    """Run the compiled solver on the problem as it stands."""
    from nirclf.learners.glm.kernels.newton import solve_path  # loads numba

    count = len(plan.lambdas)
    status = np.zeros(1, STATUS)[0]
    status["family"] = family.kernel_code
    solved = np.zeros((count, start.size))
    violations = np.full(count, np.inf)
    used = np.zeros(len(problem.z), bool)
    used[-1] = True  # the intercept
    problem = problem._replace(z=with_padding(problem.z))
    solve_path(problem, *allocate(problem, start), status, np.array(plan), solved, used, violations)
    beta = solved.reshape(count, *start.shape)
    return Solution(np.flatnonzero(used), beta if used.all() else beta[:, :, used], violations)


def _with_columns(
    columns: Floats, y: Floats, weights: Floats, lasso: Floats, ridge: Floats
) -> Problem:
    """A problem on these columns, copied into the kernels' layout."""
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
    # At unit length, a short column is as accurate in the root as a long one.
    lengths = np.sqrt(gram.diagonal())
    units = np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(gram / np.outer(units, units))
    root = lengths[:, None] * vectors * np.sqrt(np.maximum(values, 0))
    return _with_columns(
        root[:-1], root[-1:].copy(), np.ones(len(root)), problem.lasso, problem.ridge
    )


def _solve_in_closed_form(problem: Problem, family: Family, plan: Plan) -> Solution:
    """Ridge least squares at every lambda from one decomposition."""
    z, (y,), weights = problem.z[:-1], problem.y, problem.weights
    components, means = Components(z, weights), z @ weights
    slopes = components.ridge(problem.y, plan.l2)
    # A Gram matrix loses half the digits, which the smallest lambdas need back.
    rough = np.flatnonzero(plan.l2 < _ROUGH_BELOW * components.variances.max(initial=0.0))
    for _ in range(_REFINEMENTS):
        residuals = (slopes[rough] @ z - (slopes[rough] @ means)[:, None] - y) * weights
        gradients = residuals @ z.T + plan.l2[rough, None] * slopes[rough]
        is_rough = np.abs(gradients).max(axis=1, initial=0.0) > plan.limit[rough] / 2
        rough = rough[is_rough]
        slopes[rough] -= components.newton_steps(gradients[is_rough], plan.l2[rough])
    beta = np.c_[slopes, -slopes @ means][:, None]
    return _polish(problem, family, plan, beta, times(beta, problem.z))


def _solve_in_row_space(problem: Problem, family: Family, plan: Plan, start: Floats) -> Solution:
    """Ridge coefficients lie in the span of the rows, and the penalty ignores rotations."""
    from scipy.linalg import solve_triangular

    z, rows = problem.z, len(problem.weights)
    free = np.flatnonzero(problem.ridge == 0)
    penalised = z[:-1] if len(free) == 1 else z[problem.ridge > 0]  # a slice saves a copy
    gram = penalised.T @ penalised
    # Centring makes this matrix singular. The jitter's effect is caught by the audit.
    jittered = gram.copy()
    jittered.flat[:: rows + 1] += _JITTER * gram.trace() + TINY
    try:
        root = np.linalg.cholesky(jittered).T
    except np.linalg.LinAlgError:
        return _solve_directly(problem, family, plan, start)
    ridge = np.r_[np.full(rows, problem.ridge.max()), np.zeros(len(free))]
    rotated = _with_columns(
        np.vstack([root, z[free]]), problem.y, problem.weights, np.zeros_like(ridge), ridge
    )
    rotated_start = np.c_[np.zeros((len(start), rows)), start[:, free]]
    # Rotating back can enlarge the worst residual, so aim lower.
    small = _solve_directly(rotated, family, plan._replace(aim=plan.aim / 2), rotated_start)
    if len(small.columns) < len(ridge):  # not even the first lambda was solved
        return _solve_directly(problem, family, plan, start)

    rotated_beta = small.beta[:, :, :rows].reshape(-1, rows)
    dual = solve_triangular(root, rotated_beta.T, check_finite=False)
    beta = (dual.T @ z.T).reshape(len(plan.lambdas), *start.shape)
    beta[:, :, free] = small.beta[:, :, rows:]
    scores = (dual.T @ gram).reshape(len(beta), *problem.y.shape) + beta[:, :, free] @ z[free]
    return _polish(problem, family, plan, beta, scores)


def _polish(problem: Problem, family: Family, plan: Plan, beta: Floats, scores: Floats) -> Solution:
    """Audit fits that were found in another space, and finish those that fall short in this."""
    violations = audit(problem, family, plan, beta, scores)
    passed = violations <= np.minimum(plan.limit, KKT_TOLERANCE * plan.lambdas)
    for index in np.flatnonzero(~passed).tolist():
        polished = _solve_directly(problem, family, plan.only(index), beta[index])
        beta[index], violations[index] = polished.beta[0], polished.violations[0]
    return Solution(np.arange(len(problem.z)), beta, violations, scores if passed.all() else None)
