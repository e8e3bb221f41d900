"""The cost model, which decides the factor's form and when to refresh it.

Costs are in multiplications from cache. The numbers are rough costs of the link, the loops'
overheads and a factor that outgrows the cache. They bear on the time, and not on the accuracy.
"""

from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.jit import by_layout, helper
from nirclf.learners.glm.kernels.state import BLOCKS, PRIMAL, Factor, Problem, SparseColumns, Status
from nirclf.support.arrays import Floats

# A literal would compile its callee a second time.
WHOLE: Any = np.int64(PRIMAL)
_BY_BLOCKS: Any = np.int64(BLOCKS)
_SCATTERED = 8.0  # an entry of a sparse column costs as much as so many of a dense one
# The steps that a lambda takes, as a rule, and the lambdas that a factor serves.
_STEPS_WHOLE = 6.0
_STEPS_BY_BLOCKS = 60.0
_LAMBDAS_A_FACTOR = 8.0


def _dense_length(z: Floats) -> float:
    return 1.0 * z.shape[1]


def _sparse_length(z: SparseColumns) -> Any:
    return _SCATTERED * len(z.values) / len(z.shifts)


_column_cost = by_layout(_dense_length, _sparse_length)


@helper
def plain_cost(problem: Problem, members: int) -> float:
    """Of a step without a factor."""
    return (2.0 * _column_cost(problem.z) + 30) * members + 30 * problem.y.size + 2000


@helper
def factor_costs(problem: Problem, factor: Factor, members: int, form: int) -> tuple[float, float]:
    """What a factor of this form adds to each step, and what it costs to refresh."""
    depth, length = problem.y.size, _column_cost(problem.z)
    if form == BLOCKS:
        side = members / len(problem.y)
        forming = members * (side * length / 2 + side * side / 5) / 3
        return 2 * members * side, forming + 4 * len(problem.weights) * members + 6000
    order = min(members, depth)
    if order > factor.whole.shape[1]:
        return np.inf, np.inf
    forming = members * (length * members if members < 1.25 * depth else depth * depth) / 2
    refresh = (forming + order * order * order / 5) / 3 + depth * members + 6000
    return 1.0 * order * order * (1 + (order > 500)), refresh


@helper
def lambda_cost(problem: Problem, factor: Factor, members: int, form: int) -> float:
    """What one lambda is likely to cost with a factor of this form."""
    step, refresh = factor_costs(problem, factor, members, form)
    steps = _STEPS_BY_BLOCKS if form == BLOCKS else _STEPS_WHOLE
    return steps * (plain_cost(problem, members) + step) + refresh / _LAMBDAS_A_FACTOR


@helper
def best_form(problem: Problem, factor: Factor, status: Status) -> int:
    """The form that a fresh factor should have: BLOCKS, or PRIMAL for a whole one."""
    if not factor.blocks.shape[1]:
        return PRIMAL
    whole = lambda_cost(problem, factor, status.members, WHOLE)
    if status.needs_whole and whole < np.inf:
        return PRIMAL
    return BLOCKS if lambda_cost(problem, factor, status.members, _BY_BLOCKS) < whole else PRIMAL
