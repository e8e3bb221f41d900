"""A Cholesky factor of the members' Hessian, kept as members come and go.

The Hessian is B B' + D, where B holds the members' columns, weighted by the square root of the
curvature as frozen at the last refresh, and D is the ridge penalty with a little damping.
It has four forms:

- its DIAGONAL, until a factor has paid for itself, or where none would fit;
- BLOCKS, a factor for each class, which leaves their coupling to the secant pairs;
- the whole PRIMAL matrix;
- with more members than rows, the whole DUAL matrix I + B' D^-1 B of the Woodbury identity.

Any form but BLOCKS counts as one block. BLAS reads the row-major upper triangle as a
column-major lower one.
"""

import math
from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.columns import TO_ROWS, TO_VARIABLES, copy_column, sort_by_output
from nirclf.learners.glm.kernels.hessian import fill_hessian
from nirclf.learners.glm.kernels.jit import (
    LOWER,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    dpotrf,
    dsyrk,
    dtrsm,
    helper,
    inlined,
)
from nirclf.learners.glm.kernels.loss import column_of, is_unpenalised, sweep_outputs
from nirclf.learners.glm.kernels.state import (
    BINOMIAL,
    BLOCKS,
    DIAGONAL,
    DUAL,
    MULTINOMIAL,
    PANEL_WIDTH,
    PRIMAL,
    TINY,
    Factor,
    Point,
    Problem,
    Status,
)
from nirclf.learners.glm.kernels.triangular import delete, rank_one, substitute
from nirclf.support.arrays import Floats, Indices

ZERO: Any = np.int64(0)  # a literal 0 would compile its callee a second time
_MINIMUM_CURVATURE = 1e-14  # a row fitted as exactly 0 or 1 would have none
_DAMPING = 1e-13  # just above rounding, so that duplicate columns can be factored
_DAMPING_GROWTH = 100.0  # after a failure; steep, since each try is a whole factorisation
_MAX_DAMPING = 1e6  # what still fails here is not finite, and no damping will help
_DUAL_DAMPING = 1e4  # Woodbury divides by D, so there it cannot be as small
_UPDATE_COST = 20  # a member costs about this much more by a rank-one update than through BLAS


@helper
def freeze(problem: Problem, factor: Factor, status: Status, means: Floats) -> None:
    """Take the curvature at these fitted means, and empty the factor."""
    total = 0.0
    for k in range(len(means)):
        for i in range(len(problem.weights)):
            mean, variance = means[k, i], 1.0
            if status.family == BINOMIAL:
                variance = mean * (1.0 - mean)
            elif status.family == MULTINOMIAL:
                variance = factor.frozen[1, k, i] = mean
            variance = problem.weights[i] * max(variance, _MINIMUM_CURVATURE)
            factor.frozen[0, k, i] = math.sqrt(variance)
            total += variance * (1.0 - factor.frozen[1, k, i])
    status.curvature = total / problem.y.size + TINY
    status.factor_l2, status.damping, status.gain = status.l2, _DAMPING, 1.0
    for k in range(len(factor.factored)):
        factor.factored[k] = 0
    if status.form >= PRIMAL:
        status.pairs = 0
    status.waste = 0.0


@helper
def _dual_row(problem: Problem, factor: Factor, variable: int, out: Floats) -> None:
    """The variable's row of D^-1/2 B."""
    k, j = divmod(variable, len(problem.norms))
    column = factor.column
    copy_column(problem.z, j, column)
    shift, scale = factor.frozen[1, k], 1.0 / math.sqrt(factor.diagonal[variable])
    for output in range(factor.frozen.shape[1]):
        stretch, spread = out[output * len(shift) :], factor.frozen[0, output]
        own = 1.0 * (k == output)
        for i in range(len(shift)):
            stretch[i] = scale * column[i] * spread[i] * (own - shift[i])


@inlined
def upper_of(factor: Factor, form: int, block: int) -> Floats:
    """Where a block's factor is kept."""
    return factor.blocks[block] if form == BLOCKS else factor.whole[0]


@helper
def count_blocks(factor: Factor, form: int) -> int:
    """How many blocks a form has."""
    return len(factor.blocks) if form == BLOCKS else 1


@helper
def _extend_primal(z: Any, factor: Factor, upper: Floats, members: Indices, old: int) -> None:
    """Add the members from `old` on to a primal factor, all at once."""
    stride, new = len(upper), len(members) - old
    corner, side = upper[old, old:], upper[0, old:]
    for first in range(old, len(members), PANEL_WIDTH):
        fill_hessian(z, factor, upper, members, first, min(len(members), first + PANEL_WIDTH))
    for a in range(old, len(members)):
        upper[a, a] += factor.diagonal[members[a]]
    if old:
        dtrsm(RIGHT, LOWER, TRANSPOSED, PLAIN, new, old, 1.0, upper, stride, side, stride)
        dsyrk(LOWER, PLAIN, new, old, -1.0, side, stride, 1.0, corner, stride)
    dpotrf(LOWER, new, corner, stride, factor.info)


@helper
def _extend_dual(problem: Problem, factor: Factor, members: Indices, old: int) -> None:
    """Add the members from `old` on to the dual factor: a few by updates, many by starting anew."""
    upper, buffer, stride = factor.whole[0], factor.buffer, factor.whole.shape[1]
    order = factor.frozen[0].size
    if old and _UPDATE_COST * (len(members) - old) < len(members):
        for variable in members[old:]:
            _dual_row(problem, factor, variable, buffer)
            rank_one(upper, buffer, ZERO, order, 1.0)
        return
    chunk = len(buffer) // order
    for first in range(0, len(members), chunk):
        count, kept = min(chunk, len(members) - first), 1.0 if first else 0.0
        for a in range(count):
            _dual_row(problem, factor, members[first + a], buffer[a * order :])
        dsyrk(LOWER, PLAIN, order, count, 1.0, buffer, order, kept, upper, stride)
    for a in range(order):
        upper[a, a] += 1.0
    dpotrf(LOWER, order, upper, stride, factor.info)


@helper
def arrange(problem: Problem, point: Point, factor: Factor, status: Status) -> None:
    """Part the members into the form's blocks. If one has no room, say that it is cramped."""
    members, width = point.members[: status.members], len(problem.norms)
    if status.form == BLOCKS:
        sort_by_output(members, width, point.columns, factor.starts)
        for k in range(len(factor.blocks)):
            for a in range(factor.starts[k], factor.starts[k + 1]):
                members[a] = k * width + point.columns[a]
            status.is_cramped |= factor.starts[k + 1] - factor.starts[k] > factor.blocks.shape[1]
        return
    factor.starts[0], factor.starts[1] = 0, len(members)
    if status.form != DIAGONAL:
        form = DUAL if len(members) > factor.whole.shape[1] else PRIMAL
        if factor.factored[0] == 0 or form > status.form:
            status.form, factor.factored[0] = form, 0


@helper
def extend(problem: Problem, factor: Factor, status: Status, block: int, members: Indices) -> None:
    """Make a block's factor cover all its members, raising the damping until it exists."""
    while factor.factored[block] < len(members) and status.damping < _MAX_DAMPING:
        old = factor.factored[block]
        for variable in members[old:]:
            j = column_of(problem, variable)
            own = status.curvature * problem.norms[j] * problem.norms[j] + TINY
            floor = _DUAL_DAMPING * status.damping if status.form == DUAL else status.damping
            # Softmax ignores a shift of all classes at once; this pins the first one's.
            is_free = is_unpenalised(problem, j) and status.form != BLOCKS
            is_pinned = status.family == MULTINOMIAL and is_free and variable == j
            share = 1.0 if status.form == DIAGONAL or is_pinned else floor
            factor.diagonal[variable] = status.factor_l2 * problem.ridge[j] + share * own
        factor.info[0] = 0
        if status.form == DUAL:
            _extend_dual(problem, factor, members, old)
        elif status.form != DIAGONAL:
            _extend_primal(problem.z, factor, upper_of(factor, status.form, block), members, old)
        factor.factored[block] = len(members)
        if factor.info[0]:
            factor.factored[block] = 0
            status.damping *= _DAMPING_GROWTH


@helper
def remove(
    problem: Problem, factor: Factor, form: int, block: int, variable: int, position: int
) -> None:
    """Take one member out of a block's factor."""
    upper, order = upper_of(factor, form, block), factor.factored[block]
    if position >= order:
        return
    factor.factored[block] -= 1
    if form != DUAL:
        delete(upper, order, position, factor.buffer)
        return
    _dual_row(problem, factor, variable, factor.buffer)
    if not rank_one(upper, factor.buffer, ZERO, factor.frozen[0].size, -1.0):
        factor.factored[block] = 0


@helper
def solve(
    problem: Problem, point: Point, factor: Factor, form: int, block: int, members: Indices,
    vector: Floats, scratch: Floats,
) -> None:  # fmt: skip
    """Multiply `vector`, which is ordered like a block's members, by its inverse Hessian."""
    if form in (BLOCKS, PRIMAL):
        substitute(upper_of(factor, form, block), len(members), vector)
        return
    for a in range(len(members)):
        vector[a] = scratch[members[a]] = vector[a] / factor.diagonal[members[a]]
    if form == DIAGONAL:
        return
    sort_by_output(members, len(problem.norms), point.columns, point.starts)
    spread, shift, values = factor.frozen[0], factor.frozen[1], factor.frozen[2]
    (outputs, rows), flat = values.shape, factor.buffer
    for k in range(outputs):
        for i in range(rows):
            values[k, i] = 0.0
    sweep_outputs(problem.z, point, scratch, values, ZERO, rows, TO_ROWS)
    for i in range(rows):
        common = 0.0
        for k in range(outputs):
            common += shift[k, i] * values[k, i]
        for k in range(outputs):
            flat[k * rows + i] = spread[k, i] * (values[k, i] - common)
    substitute(factor.whole[0], values.size, flat)
    for i in range(rows):
        common = 0.0
        for k in range(outputs):
            common += spread[k, i] * flat[k * rows + i]
        for k in range(outputs):
            values[k, i] = spread[k, i] * flat[k * rows + i] - shift[k, i] * common
    for variable in members:
        scratch[variable] = 0.0
    sweep_outputs(problem.z, point, scratch, values, ZERO, rows, TO_VARIABLES)
    for a in range(len(members)):
        vector[a] -= scratch[members[a]] / factor.diagonal[members[a]]
