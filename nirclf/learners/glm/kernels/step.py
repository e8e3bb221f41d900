"""One quasi-Newton step on the members, with their signs held."""

import math

import numpy as np

from nirclf.learners.glm.kernels.factor import remove, solve
from nirclf.learners.glm.kernels.jit import helper, inlined
from nirclf.learners.glm.kernels.loss import add_scaled, column_of, dot, evaluate, is_unpenalised
from nirclf.learners.glm.kernels.state import (
    GAUSSIAN,
    SECANT_PAIRS,
    TINY,
    Factor,
    Point,
    Problem,
    Search,
    Status,
)
from nirclf.support.arrays import Floats, Indices

# Rows of Search.vectors. DIRECTION is ordered like the members, the others by variable.
SLOPE, OLD_SLOPE, OLD_BETA, DIRECTION, SCRATCH = range(5)
_REACH = 5.0  # an unpenalised coefficient's longest step, in log-odds for each standard deviation
_REACH_GROWTH = 0.1  # plus this share of itself, so that a large one can still converge
_MAX_SHORTENINGS = 40  # even by halves, the step is then 1e-12 of the one proposed
_OVERSHOOT = 0.7  # of the first slope; below 1, a quadratic objective has still fallen
_MIN_SHRINK = 0.05  # one poor estimate of the minimum must not wipe out the step
_MAX_SHRINK = 0.9  # and every shortening must make headway
_MIN_GAIN_CHANGE = 0.01  # a step that was far too long cuts the gain at once
_MAX_GAIN_CHANGE = 2.0  # but it grows warily, since a long step wastes passes
_MIN_COSINE = 1e-3  # between a move and its change of slope; below it the direction is flat


@helper
def measure_slopes(
    problem: Problem, point: Point, status: Status, count: int, slope: Floats
) -> float:
    """The objective's derivative for each member; the largest is their KKT violation."""
    worst = 0.0
    for variable in point.members[:count]:
        j = column_of(problem.z, variable)
        slope[variable] = (
            point.gradient[variable]
            + status.l1 * problem.lasso[j] * point.sign[variable]
            + status.l2 * problem.ridge[j] * point.beta[variable]
        )
        if not abs(slope[variable]) <= worst:
            worst = abs(slope[variable]) if slope[variable] == slope[variable] else np.inf
    return worst


@helper
def find_direction(
    problem: Problem, factor: Factor, search: Search, status: Status, members: Indices, share: float
) -> None:
    """This share of the quasi-Newton step: the two loops of L-BFGS, around the factor."""
    direction, count = search.vectors[DIRECTION], len(members)
    pairs, curvatures, amounts = search.pairs, search.scalars[0], search.scalars[1]
    for a in range(count):
        direction[a] = -share * search.vectors[SLOPE, members[a]]
    oldest = max(0, status.pairs - SECANT_PAIRS)
    for age in range(status.pairs - 1, oldest - 1, -1):
        slot = age % SECANT_PAIRS
        amounts[slot] = dot(pairs[slot, 0], direction, count) / curvatures[slot]
        add_scaled(direction, pairs[slot, 1], -amounts[slot], count)
    solve(problem.z, factor, status.form, members, direction, search.vectors[SCRATCH])
    for a in range(count):
        direction[a] *= status.gain
    for age in range(oldest, status.pairs):
        slot = age % SECANT_PAIRS
        excess = amounts[slot] - dot(pairs[slot, 1], direction, count) / curvatures[slot]
        add_scaled(direction, pairs[slot, 0], excess, count)


@inlined
def propose_step(
    problem: Problem, point: Point, factor: Factor, search: Search, status: Status
) -> None:
    """Minimise the quadratic model, stopping at zero for each member that would change sign.

    Members that leave are put just behind the others, where the line search still sees them.
    """
    direction, slope = search.vectors[DIRECTION], search.vectors[SLOPE]
    for variable in point.members[: status.members]:
        search.vectors[OLD_BETA, variable] = point.beta[variable]
        search.vectors[OLD_SLOPE, variable] = slope[variable]
    remaining = 1.0
    while status.factored == status.members:
        count = status.members
        members = point.members[:count]

        find_direction(problem, factor, search, status, members, remaining)
        length, blocker = 1.0, -1
        for a in range(count):
            variable = members[a]
            sign = point.sign[variable]
            distance, speed = point.beta[variable] * sign, -direction[a] * sign
            if (
                distance < length * speed
                and status.l1 * problem.lasso[column_of(problem.z, variable)]
            ):
                length, blocker = max(0.0, distance / speed), a
        if blocker >= 0 and status.pairs:
            status.pairs = 0  # the pairs describe this set of members only
            continue
        for a in range(count):
            point.beta[members[a]] += length * direction[a]
        if blocker < 0:
            return
        remaining *= 1.0 - length
        point.beta[members[blocker]] = 0.0
        for a in range(count - 1, -1, -1):
            variable = members[a]
            if (
                point.beta[variable] == 0.0
                and direction[a] * point.sign[variable] < 0.0
                and problem.lasso[column_of(problem.z, variable)]
            ):
                remove(problem.z, factor, status, variable, a)
                status.members -= 1
                for b in range(a, status.members):
                    members[b] = members[b + 1]
                members[status.members] = variable
        status.settled = 0


@inlined
def search_line(
    problem: Problem, point: Point, search: Search, status: Status, count: int, strict: bool
) -> float:
    """Shorten the `count` former members' step until it is downhill; return the KKT violation.

    The line search needs no values of the objective, whose differences drown in rounding long
    before the gradient does: the objective is convex, so it fell if its slope is still negative.
    Unless `strict`, a small overshoot passes too.
    """
    members, beta = point.members[:count], point.beta
    slope, old_slope = search.vectors[SLOPE], search.vectors[OLD_SLOPE]
    old_beta = search.vectors[OLD_BETA]

    # Past separated rows the loss is flat, and only this bound holds an unpenalised coefficient.
    shrink = 1.0
    for variable in members:
        j = column_of(problem.z, variable)
        if status.family != GAUSSIAN and is_unpenalised(problem, j):
            reach = _REACH * problem.norms[-1] / problem.norms[j] + _REACH_GROWTH * abs(
                old_beta[variable]
            )
            shrink = min(shrink, reach / (abs(beta[variable] - old_beta[variable]) + TINY))

    length, before, after = 1.0, 0.0, 0.0
    for _ in range(_MAX_SHORTENINGS):
        length *= shrink
        for variable in members[: count * (shrink < 1.0)]:
            beta[variable] = old_beta[variable] + shrink * (beta[variable] - old_beta[variable])
        leapt = evaluate(problem, point, status.family, count)
        measure_slopes(problem, point, status, count, slope)
        status.passes += 1
        before = after = 0.0
        for variable in members:
            before += old_slope[variable] * (beta[variable] - old_beta[variable])
            after += slope[variable] * (beta[variable] - old_beta[variable])
        overshoot = 0.0 if strict or leapt else -_OVERSHOOT * before
        if after <= overshoot or not before < 0.0:
            break
        shrink = min(_MAX_SHRINK, max(_MIN_SHRINK, before / (before - after)))

    if before < 0.0 and after > before:
        ideal = min(_MAX_GAIN_CHANGE, max(_MIN_GAIN_CHANGE, length * before / (before - after)))
        status.gain *= math.sqrt(ideal) if status.pairs else ideal
    slot = status.pairs % SECANT_PAIRS
    move, change = search.pairs[slot, 0], search.pairs[slot, 1]
    for a in range(count):
        move[a] = beta[members[a]] - old_beta[members[a]]
        change[a] = slope[members[a]] - old_slope[members[a]]
    search.scalars[0, slot] = after - before
    # A move along a flat direction, as past separated rows, would teach ever longer ones.
    lengths = math.sqrt(dot(move, move, count) * dot(change, change, count))
    is_useful = status.members == count and before < 0.0 and after - before > _MIN_COSINE * lengths
    status.pairs = status.pairs + 1 if is_useful else 0
    for variable in members[status.members :]:
        if beta[variable] == 0.0:
            point.sign[variable] = 0.0
        else:  # the step was cut short of its zero
            members[status.members] = variable
            status.members += 1
    return measure_slopes(problem, point, status, status.members, slope)
