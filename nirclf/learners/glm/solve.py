"""Solve a standardised problem, in the smallest space that gives the same answer."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nirclf.learners.glm.families import Family
from nirclf.learners.glm.kernels.state import (
    STATUS,
    Problem,
    SparseColumns,
    aligned,
    allocate,
    with_padding,
)
from nirclf.learners.glm.rotations import onto_components, onto_rows
from nirclf.learners.spectral import Components, times
from nirclf.support.arrays import Floats, Indices

KKT_TOLERANCE = 1e-6  # the certificate: no fit's KKT residual is a larger share of its lambda
_TALL = 4  # rows for each column, from which forming the Gram matrix pays
_WIDE = 1.2  # penalised columns for each row, from which rotating to the rows' span pays
_BLOCK_CELLS = 4_000_000  # 32 MB for the classes' factors at first; they get more if they need it
_FEW_LAMBDAS = 8  # an eigendecomposition costs about as much as so many Cholesky factors
_ROUGH_BELOW = 1e-5  # of the largest variance; a closed form at a larger lambda is exact enough
_REFINEMENTS = 2
_MANY_OUTPUTS = 5  # from which uncorrelated columns, needing no factor, repay their decomposition
_CELLS_AT_ONCE = 2_500_000  # of scores or coefficients, which bounds the audit's memory


class Plan(NamedTuple):
    """For each lambda: its two penalty weights, and the KKT residuals to aim and to settle for."""

    lambdas: Floats
    l1: Floats
    l2: Floats
    aim: Floats
    limit: Floats

    def only(self, part: slice) -> "Plan":
        """The plan of some of the lambdas."""
        return Plan._make(values[part] for values in self)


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
    if isinstance(problem.z, SparseColumns):
        return _solve_directly(problem, family, plan, start)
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
    if is_ridge and (len(start) >= _MANY_OUTPUTS or np.count_nonzero(problem.ridge) > _WIDE * rows):
        return _solve_rotated(problem, family, plan, start)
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

    (outputs, width), count = start.shape, len(plan.lambdas)
    solved = np.zeros((count, start.size))
    violations = np.full(count, np.inf)
    used = np.zeros(width, bool)
    used[-1] = True  # the intercept
    if not isinstance(problem.z, SparseColumns):
        problem = problem._replace(z=with_padding(problem.z))
    side, done = 0, 0
    if outputs > 1 and problem.lasso.any():  # ridge would fill every block
        side = min(width, math.isqrt(_BLOCK_CELLS // outputs))
    while True:
        status = np.zeros(1, STATUS)[0]
        status["family"], status["is_in_order"] = family.kernel_code, not problem.lasso.any()
        memory = allocate(problem, start, side)
        rest = np.array(plan.only(slice(done, None)))
        solve_path(problem, *memory, status, rest, solved[done:], used, violations[done:])
        if not status["is_cramped"]:
            break
        start, done = memory[0].beta.reshape(start.shape), int(np.isinf(violations).argmax())
        side = min(width, side * 3 // 2)
    beta = solved.reshape(count, outputs, width)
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
    return _polish(problem, family, plan, beta, lambda part: times(beta[part], problem.z))


def _solve_rotated(problem: Problem, family: Family, plan: Plan, start: Floats) -> Solution:
    """Ridge ignores rotations, so solve in whichever coordinates suit the solver."""
    z, free = problem.z, np.flatnonzero(problem.ridge == 0)
    penalised = np.flatnonzero(problem.ridge > 0)
    rotate = onto_components if len(start) >= _MANY_OUTPUTS else onto_rows
    rotation = rotate(z[:-1] if len(free) == 1 else z[penalised], problem.weights)  # saves a copy
    if rotation is None:
        return _solve_directly(problem, family, plan, start)
    size = len(rotation.columns)
    ridge = np.r_[np.full(size, problem.ridge.max()), np.zeros(len(free))]
    rotated = _with_columns(
        np.vstack([rotation.columns, z[free]]), problem.y, problem.weights, 0 * ridge, ridge
    )
    rotated_start = np.c_[np.zeros((len(start), size)), start[:, free]]
    # Rotating back can enlarge the worst residual, so aim lower.
    small = _solve_directly(rotated, family, plan._replace(aim=plan.aim / 2), rotated_start)
    if len(small.columns) < len(ridge):  # not even the first lambda was solved
        return _solve_directly(problem, family, plan, start)

    beta = np.empty((len(plan.lambdas), *start.shape))
    for part in _in_parts(len(beta), start.size):
        where = slice(-1) if len(free) == 1 else penalised
        beta[part, :, where] = rotation.back(small.beta[part, :, :size])
    beta[:, :, free] = small.beta[:, :, size:]
    return _polish(problem, family, plan, beta, lambda part: times(small.beta[part], rotated.z))


def _in_parts(lambdas: int, cells_each: int) -> list[slice]:
    step = max(1, _CELLS_AT_ONCE // cells_each)
    return [slice(first, first + step) for first in range(0, lambdas, step)]


def _polish(
    problem: Problem, family: Family, plan: Plan, beta: Floats, scores_of: Callable[[slice], Floats]
) -> Solution:
    """Audit fits that were found in another space, and finish those that fall short in this."""
    violations, parts = np.empty(len(beta)), _in_parts(len(beta), max(beta[0].size, problem.y.size))
    for part in parts:
        scores = scores_of(part)
        violations[part] = audit(problem, family, plan.only(part), beta[part], scores)
    passed = violations <= np.minimum(plan.limit, KKT_TOLERANCE * plan.lambdas)
    for index in np.flatnonzero(~passed).tolist():
        polished = _solve_directly(problem, family, plan.only(slice(index, index + 1)), beta[index])
        beta[index], violations[index] = polished.beta[0], polished.violations[0]
    has_scores = passed.all() and len(parts) == 1
    return Solution(np.arange(len(problem.z)), beta, violations, scores if has_scores else None)
