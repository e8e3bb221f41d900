"""A Cholesky factor of the members' Hessian, kept as members come and go.

The Hessian is B B' + D, where B holds the members' columns, weighted by the square root of the
curvature as frozen at the last refresh, and D is the ridge penalty with a little damping.
It has three forms: its DIAGONAL, until a factor has paid for itself; the PRIMAL matrix; and,
with more members than rows, the DUAL matrix I + B' D^-1 B of the Woodbury identity.
BLAS reads the row-major upper triangle as a column-major lower one.
"""

import math
from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.jit import dpotrf, dsyrk, dtrsm, helper, inlined
from nirclf.learners.glm.kernels.loss import (
    TO_ROWS,
    TO_VARIABLES,
    add_four,
    add_scaled,
    column_of,
    dot,
    dot_four,
    is_unpenalised,
    sweep,
)
from nirclf.learners.glm.kernels.state import (
    BINOMIAL,
    DIAGONAL,
    DUAL,
    LINE_FLOATS,
    MULTINOMIAL,
    PANEL_DEPTH,
    PANEL_WIDTH,
    PRIMAL,
    TINY,
    Factor,
    Problem,
    Status,
)
from nirclf.support.arrays import Floats, Indices

# BLAS takes its options as letters.
_LOWER, _PLAIN, _RIGHT, _TRANSPOSED = (np.uint8(ord(letter)) for letter in "LNRT")
ZERO: Any = np.int64(0)  # a literal 0 would compile its callee a second time
_MINIMUM_CURVATURE = 1e-14  # a row fitted as exactly 0 or 1 would have none
_DAMPING = 1e-13  # just above rounding, so that duplicate columns can be factored
_DAMPING_GROWTH = 100.0  # after a failure; steep, since each try is a whole factorisation
_MAX_DAMPING = 1e6  # what still fails here is not finite, and no damping will help
_DUAL_DAMPING = 1e4  # Woodbury divides by D, so there it cannot be as small
_MIN_PIVOT_SHARE = 1e-10  # a pivot that shrinks further has lost most of its digits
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
    status.factored = status.pairs = 0
    status.waste = 0.0


@helper
def _dual_row(z: Floats, factor: Factor, variable: int, out: Floats) -> None:
    """The variable's row of D^-1/2 B."""
    k, j = divmod(variable, len(z))
    column, shift, scale = z[j], factor.frozen[1, k], 1.0 / math.sqrt(factor.diagonal[variable])
    for output in range(factor.frozen.shape[1]):
        stretch, spread = out[output * len(shift) :], factor.frozen[0, output]
        own = 1.0 * (k == output)
        for i in range(len(shift)):
            stretch[i] = scale * column[i] * spread[i] * (own - shift[i])


@helper
def _rank_one(upper: Floats, vector: Floats, first: int, order: int, sign: float) -> bool:
    """Add or subtract vector vector' in the trailing block; False if that loses definiteness."""
    for a in range(first, order):
        pivot = upper[a, a] * upper[a, a] + sign * vector[a] * vector[a]
        if not pivot > _MIN_PIVOT_SHARE * upper[a, a] * upper[a, a]:
            return False
        pivot = math.sqrt(pivot)
        cosine, sine = upper[a, a] / pivot, vector[a] / pivot
        upper[a, a] = pivot
        row, rest = upper[a, a + 1 : order], vector[a + 1 : order]
        for b in range(len(row)):
            row[b], rest[b] = (
                cosine * row[b] + sign * sine * rest[b],
                cosine * rest[b] - sine * row[b],
            )
    return True


@helper
def _add_products(columns: Any, weighted: Floats, rows: Any, count: int, depth: int) -> None:
    """rows[i][b] += columns[i] . weighted[b], four by two so that the sums stay in registers."""
    p, q, r, s = columns
    stride = (depth + (LINE_FLOATS - 1)) // LINE_FLOATS * LINE_FLOATS
    for b in range(0, count, 2):
        u, v = weighted[b * stride :], weighted[(b + 1) * stride :]
        pu = qu = ru = su = pv = qv = rv = sv = 0.0
        for i in range(depth):
            pu, qu, ru, su = pu + p[i] * u[i], qu + q[i] * u[i], ru + r[i] * u[i], su + s[i] * u[i]
            pv, qv, rv, sv = pv + p[i] * v[i], qv + q[i] * v[i], rv + r[i] * v[i], sv + s[i] * v[i]
        for at in range(4):
            rows[at][b] += (pu, qu, ru, su)[at]
            if b + 1 < count:
                rows[at][b + 1] += (pv, qv, rv, sv)[at]


@helper
def _fill_hessian(z: Floats, factor: Factor, members: Indices, first: int, last: int) -> None:
    """These members' columns of the Hessian. BLAS would first copy every other member's data."""
    upper, spread, shift, columns = factor.upper, factor.frozen[0], factor.frozen[1], len(z)
    for a in range(last):
        for b in range(first, last):
            upper[a, b] = 0.0
    for low in range(0, spread.shape[1], PANEL_DEPTH):
        depth = min(PANEL_DEPTH, spread.shape[1] - low)
        stride = (depth + (LINE_FLOATS - 1)) // LINE_FLOATS * LINE_FLOATS
        for k in range(len(spread)):
            root = spread[k, low:]
            for b in range(first, last):
                output, j = divmod(members[b], columns)
                column, other, own = z[j, low:], shift[output, low:], 1.0 * (output == k)
                weighted = factor.buffer[(b - first) * stride :]
                for i in range(depth):
                    weighted[i] = column[i] * root[i] * root[i] * (own - other[i])
            spare = factor.buffer[(PANEL_WIDTH + 1) * stride :]
            p = q = r = s = z[0, low:]
            to_p = to_q = to_r = to_s = spare
            waiting = 0
            for a in range(last):
                if 0 <= members[a] - k * columns < columns:
                    p, q, r, s = z[members[a] - k * columns, low:], p, q, r
                    to_p, to_q, to_r, to_s = upper[a, first:], to_p, to_q, to_r
                    waiting += 1
                if waiting == 4 or (waiting and a == last - 1):
                    targets = to_p, to_q, to_r, to_s
                    _add_products((p, q, r, s), factor.buffer, targets, last - first, depth)
                    to_p = to_q = to_r = to_s = spare
                    waiting = 0


@inlined
def _extend_primal(z: Floats, factor: Factor, members: Indices, old: int) -> None:
    """Add the members from `old` on to the primal factor, as one block."""
    upper, stride, new = factor.upper, len(factor.upper), len(members) - old
    corner, side = upper[old, old:], upper[0, old:]
    for first in range(old, len(members), PANEL_WIDTH):
        _fill_hessian(z, factor, members, first, min(len(members), first + PANEL_WIDTH))
    for a in range(old, len(members)):
        upper[a, a] += factor.diagonal[members[a]]
    if old:
        dtrsm(_RIGHT, _LOWER, _TRANSPOSED, _PLAIN, new, old, 1.0, upper, stride, side, stride)
        dsyrk(_LOWER, _PLAIN, new, old, -1.0, side, stride, 1.0, corner, stride)
    dpotrf(_LOWER, new, corner, stride, factor.info)


@inlined
def _extend_dual(z: Floats, factor: Factor, members: Indices, old: int) -> None:
    """Add the members from `old` on to the dual factor: a few by updates, many by starting anew."""
    upper, buffer, stride = factor.upper, factor.buffer, len(factor.upper)
    order = factor.frozen[0].size
    if old and _UPDATE_COST * (len(members) - old) < len(members):
        for variable in members[old:]:
            _dual_row(z, factor, variable, buffer)
            _rank_one(upper, buffer, ZERO, order, 1.0)
        return
    chunk = len(buffer) // order
    for first in range(0, len(members), chunk):
        count, kept = min(chunk, len(members) - first), 1.0 if first else 0.0
        for a in range(count):
            _dual_row(z, factor, members[first + a], buffer[a * order :])
        dsyrk(_LOWER, _PLAIN, order, count, 1.0, buffer, order, kept, upper, stride)
    for a in range(order):
        upper[a, a] += 1.0
    dpotrf(_LOWER, order, upper, stride, factor.info)


@inlined
def extend(problem: Problem, factor: Factor, status: Status, members: Indices) -> None:
    """Make the factor cover all these members, raising the damping until it exists."""
    if status.form != DIAGONAL:
        form = DUAL if len(members) > len(factor.upper) else PRIMAL
        if status.factored == 0 or form > status.form:
            status.form, status.factored = form, 0
    while status.factored < len(members) and status.damping < _MAX_DAMPING:
        for variable in members[status.factored :]:
            j = column_of(problem.z, variable)
            own = status.curvature * problem.norms[j] * problem.norms[j] + TINY
            floor = _DUAL_DAMPING * status.damping if status.form == DUAL else status.damping
            # Softmax ignores a shift of all classes at once; this pins the first one's.
            is_free = is_unpenalised(problem, j)
            is_pinned = status.family == MULTINOMIAL and is_free and variable == j
            share = 1.0 if status.form == DIAGONAL or is_pinned else floor
            factor.diagonal[variable] = status.factor_l2 * problem.ridge[j] + share * own
        factor.info[0] = 0
        if status.form == PRIMAL:
            _extend_primal(problem.z, factor, members, status.factored)
        elif status.form == DUAL:
            _extend_dual(problem.z, factor, members, status.factored)
        status.factored = len(members)
        if factor.info[0]:
            status.factored = 0
            status.damping *= _DAMPING_GROWTH


@inlined
def remove(z: Floats, factor: Factor, status: Status, variable: int, position: int) -> None:
    """Take one member out of the factor."""
    upper, vector, last = factor.upper, factor.buffer, status.factored - 1
    if position > last:
        return
    status.factored = last
    if status.form == PRIMAL:
        for b in range(position, last):
            vector[b] = upper[position, b + 1]
        for a in range(last):
            first = max(a, position)
            target, source = upper[a, first:last], upper[a + (a >= position), first + 1 :]
            for b in range(len(target)):
                target[b] = source[b]
        _rank_one(upper, vector, position, last, 1.0)
    elif status.form == DUAL:
        _dual_row(z, factor, variable, vector)
        if not _rank_one(upper, vector, ZERO, factor.frozen[0].size, -1.0):
            status.factored = 0


@helper
def _substitute(upper: Floats, order: int, x: Floats) -> None:
    """Solve R'R x = x, four rows at a time; at these sizes twice as fast as BLAS."""
    head = order % 4
    for a in range(head):
        x[a] /= upper[a, a]
        add_scaled(x[a + 1 :], upper[a, a + 1 :], -x[a], order - a - 1)
    for a in range(head, order, 4):
        b, c, d, e = a + 1, a + 2, a + 3, a + 4
        first = x[a] / upper[a, a]
        second = (x[b] - first * upper[a, b]) / upper[b, b]
        third = (x[c] - first * upper[a, c] - second * upper[b, c]) / upper[c, c]
        fourth = x[d] - first * upper[a, d] - second * upper[b, d] - third * upper[c, d]
        x[a], x[b], x[c], x[d] = first, second, third, fourth / upper[d, d]
        scales = -first, -second, -third, -x[d]
        add_four(x[e:], upper[a, e:], upper[b, e:], upper[c, e:], upper[d, e:], scales, order - e)
    for a in range(order - 4, head - 1, -4):
        b, c, d, e = a + 1, a + 2, a + 3, a + 4
        known = dot_four(x[e:], upper[a, e:], upper[b, e:], upper[c, e:], upper[d, e:], order - e)
        fourth = (x[d] - known[3]) / upper[d, d]
        third = (x[c] - known[2] - fourth * upper[c, d]) / upper[c, c]
        second = (x[b] - known[1] - fourth * upper[b, d] - third * upper[b, c]) / upper[b, b]
        first = x[a] - known[0] - fourth * upper[a, d] - third * upper[a, c] - second * upper[a, b]
        x[a], x[b], x[c], x[d] = first / upper[a, a], second, third, fourth
    for a in range(head - 1, -1, -1):
        x[a] = (x[a] - dot(x[a + 1 :], upper[a, a + 1 :], order - a - 1)) / upper[a, a]


@inlined
def solve(
    z: Floats, factor: Factor, form: int, members: Indices, vector: Floats, scratch: Floats
) -> None:
    """Multiply `vector`, which is ordered like the members, by the inverse Hessian."""
    if form == PRIMAL:
        _substitute(factor.upper, len(members), vector)
        return
    for a in range(len(members)):
        vector[a] = scratch[members[a]] = vector[a] / factor.diagonal[members[a]]
    if form == DIAGONAL:
        return
    spread, shift, values = factor.frozen[0], factor.frozen[1], factor.frozen[2]
    (outputs, rows), flat = values.shape, factor.buffer
    for k in range(outputs):
        for i in range(rows):
            values[k, i] = 0.0
    sweep(z, members, scratch, values, ZERO, rows, TO_ROWS)
    for i in range(rows):
        common = 0.0
        for k in range(outputs):
            common += shift[k, i] * values[k, i]
        for k in range(outputs):
            flat[k * rows + i] = spread[k, i] * (values[k, i] - common)
    _substitute(factor.upper, values.size, flat)
    for i in range(rows):
        common = 0.0
        for k in range(outputs):
            common += spread[k, i] * flat[k * rows + i]
        for k in range(outputs):
            values[k, i] = spread[k, i] * flat[k * rows + i] - shift[k, i] * common
    for variable in members:
        scratch[variable] = 0.0
    sweep(z, members, scratch, values, ZERO, rows, TO_VARIABLES)
    for a in range(len(members)):
        vector[a] -= scratch[members[a]] / factor.diagonal[members[a]]
