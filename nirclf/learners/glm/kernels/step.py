"""One quasi-Newton step on the members, with their signs held."""

import numpy as np

from nirclf.learners.glm.kernels.factor import count_blocks, remove, solve, upper_of
from nirclf.learners.glm.kernels.jit import helper
from nirclf.learners.glm.kernels.loss import column_of
from nirclf.learners.glm.kernels.state import (
    BLOCKS,
    DIAGONAL,
    PRIMAL,
    SECANT_PAIRS,
    Factor,
    Point,
    Problem,
    Search,
    Status,
)
from nirclf.learners.glm.kernels.triangular import multiply
from nirclf.learners.glm.kernels.vectors import add_scaled, dot
from nirclf.support.arrays import Floats, Indices

# Rows of Search.vectors. DIRECTION and PULL are ordered like the members, the others by variable.
SLOPE, OLD_SLOPE, OLD_BETA, DIRECTION, SCRATCH, PULL = range(6)
_SURVIVING_SHARE = 0.5  # of a pair's curvature


@helper
def measure_slopes(
    problem: Problem, point: Point, status: Status, count: int, slope: Floats
) -> float:
    """The objective's derivative for each member; the largest is their KKT violation."""
    worst = 0.0
    for variable in point.members[:count]:
        j = column_of(problem, variable)
        slope[variable] = (
            point.gradient[variable]
            + status.l1 * problem.lasso[j] * point.sign[variable]
            + status.l2 * problem.ridge[j] * point.beta[variable]
        )
        if not abs(slope[variable]) <= worst:
            worst = abs(slope[variable]) if slope[variable] == slope[variable] else np.inf
    return worst


@helper
def _members_dot(ordered: Floats, by_variable: Floats, members: Indices, is_in_order: int) -> float:
    if is_in_order:  # several times quicker
        return dot(ordered, by_variable, len(members))
    total = 0.0
    for a in range(len(members)):
        total += ordered[a] * by_variable[np.uint64(members[a])]
    return total


@helper
def _members_add(
    ordered: Floats, by_variable: Floats, members: Indices, is_in_order: int, scale: float
) -> None:
    if is_in_order:
        add_scaled(ordered, by_variable, scale, len(members))
        return
    for a in range(len(members)):
        ordered[a] += scale * by_variable[np.uint64(members[a])]


@helper
def find_direction(
    problem: Problem, point: Point, factor: Factor, search: Search, status: Status
) -> None:
    """The quasi-Newton step: the two loops of L-BFGS, around the factor."""
    direction, members = search.vectors[DIRECTION], point.members[: status.members]
    curvatures, amounts = search.scalars[0], search.scalars[1]
    for a in range(len(members)):
        direction[a] = -search.vectors[SLOPE, members[a]]
    oldest = max(0, status.pairs - SECANT_PAIRS)
    for age in range(status.pairs - 1, oldest - 1, -1):
        slot = age % SECANT_PAIRS
        move, change = search.pairs[slot, 0], search.pairs[slot, 1]
        curvature = search.scalars[2, slot]
        if status.form < PRIMAL and not status.is_in_order:
            surviving = 0.0
            for variable in members:
                surviving += move[variable] * change[variable]
            # A pair most of which belonged to former members says little of these.
            curvature = surviving if surviving > _SURVIVING_SHARE * curvature else np.inf
        curvatures[slot] = curvature
        amounts[slot] = _members_dot(direction, move, members, status.is_in_order) / curvature
        _members_add(direction, change, members, status.is_in_order, -amounts[slot])
    for block in range(count_blocks(factor, status.form)):
        low, high = factor.starts[block], factor.starts[block + 1]
        scratch = search.vectors[SCRATCH]
        solve(
            problem, point, factor, status.form, block, members[low:high], direction[low:], scratch
        )
    for a in range(len(members)):
        direction[a] *= status.gain
    for age in range(oldest, status.pairs):
        slot = age % SECANT_PAIRS
        along = _members_dot(direction, search.pairs[slot, 1], members, status.is_in_order)
        excess = amounts[slot] - along / curvatures[slot]
        _members_add(direction, search.pairs[slot, 0], members, status.is_in_order, excess)


@helper
def _first_blocker(
    problem: Problem, point: Point, status: Status, members: Indices, direction: Floats
) -> tuple[int, float]:
    """The member that reaches zero first, or -1, and the share of the step until then."""
    length, blocker = 1.0, -1
    for a in range(len(members)):
        variable = members[a]
        sign = point.sign[variable]
        distance, speed = point.beta[variable] * sign, -direction[a] * sign
        if distance < length * speed and status.l1 * problem.lasso[column_of(problem, variable)]:
            length, blocker = max(0.0, distance / speed), a
    return blocker, length


@helper
def _walk(
    problem: Problem, point: Point, factor: Factor, search: Search, status: Status, block: int
) -> int:
    """Step within one block. At each zero, drop that member and aim the rest of the step anew.

    Return how many stay; they lead the block, in their order.
    """
    low, form = factor.starts[block], status.form
    members, count = point.members[low:], factor.starts[block + 1] - low
    direction, pull = search.vectors[DIRECTION, low:], search.vectors[PULL]
    is_first = True
    while True:
        blocker, length = _first_blocker(problem, point, status, members[:count], direction)
        if blocker >= 0 and is_first:
            # The slopes for which this direction is the factor's own step.
            for a in range(count):
                pull[a] = direction[a]
            if form == BLOCKS:
                multiply(upper_of(factor, form, block), count, pull)
            else:
                for a in range(count):
                    pull[a] = -status.gain * search.vectors[SLOPE, members[a]]
        is_first = False
        for a in range(count):
            point.beta[members[a]] += length * direction[a]
        if blocker < 0:
            return count
        point.beta[members[blocker]] = 0.0
        for a in range(count - 1, -1, -1):
            variable = members[a]
            is_leaving = point.beta[variable] == 0.0 and direction[a] * point.sign[variable] < 0.0
            if is_leaving and problem.lasso[column_of(problem, variable)]:
                remove(problem, factor, form, block, variable, a)
                count -= 1
                for b in range(a, count):
                    members[b], pull[b] = members[b + 1], pull[b + 1]
                members[count] = variable
        if factor.factored[block] != count:
            return count
        for a in range(count):
            pull[a] = direction[a] = (1.0 - length) * pull[a]
        scratch = search.vectors[SCRATCH]
        solve(problem, point, factor, form, block, members[:count], direction, scratch)


@helper
def _clip(problem: Problem, point: Point, factor: Factor, search: Search, status: Status) -> int:
    """The same walk where no member bears on another: each just stops at zero."""
    members, leavers, staying = point.members[: status.members], point.columns, 0
    for a in range(len(members)):
        variable = members[a]
        point.beta[variable] += search.vectors[DIRECTION, a]
        has_crossed = point.beta[variable] * point.sign[variable] < 0.0
        if has_crossed and status.l1 * problem.lasso[column_of(problem, variable)]:
            point.beta[variable], leavers[a - staying] = 0.0, variable
        else:
            members[staying] = variable
            staying += 1
    for a in range(staying, len(members)):
        members[a] = leavers[a - staying]
    factor.factored[0] = staying
    return staying


@helper
def propose_step(
    problem: Problem, point: Point, factor: Factor, search: Search, status: Status
) -> None:
    """Minimise the quadratic model, stopping at zero for each member that would change sign.

    Members that leave are put just behind the others, where the line search still sees them.
    """
    members, direction = point.members[: status.members], search.vectors[DIRECTION]
    for variable in members:
        search.vectors[OLD_BETA, variable] = point.beta[variable]
        search.vectors[OLD_SLOPE, variable] = search.vectors[SLOPE, variable]
    while True:
        find_direction(problem, point, factor, search, status)
        if status.form < PRIMAL or not status.pairs:
            break
        if _first_blocker(problem, point, status, members, direction)[0] < 0:
            break
        status.pairs = 0  # beside a whole factor, the pairs serve one set of members only
    staying = 0
    if status.form == DIAGONAL:
        staying = _clip(problem, point, factor, search, status)
    else:
        for block in range(count_blocks(factor, status.form)):
            low = factor.starts[block]
            for a in range(low, low + _walk(problem, point, factor, search, status, block)):
                members[staying], members[a] = members[a], members[staying]
                staying += 1
    if staying < status.members:
        status.members, status.settled = staying, 0
