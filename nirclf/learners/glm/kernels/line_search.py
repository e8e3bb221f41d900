"""Shorten a proposed step until it is downhill, and learn the curvature along it."""

import math

from nirclf.learners.glm.kernels.jit import helper
from nirclf.learners.glm.kernels.loss import column_of, evaluate, is_unpenalised
from nirclf.learners.glm.kernels.state import (
    GAUSSIAN,
    PRIMAL,
    SECANT_PAIRS,
    TINY,
    Point,
    Problem,
    Search,
    Status,
)
from nirclf.learners.glm.kernels.step import OLD_BETA, OLD_SLOPE, SLOPE, measure_slopes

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
        j = column_of(problem, variable)
        if status.family != GAUSSIAN and is_unpenalised(problem, j):
            reach = _REACH * problem.norms[-1] / problem.norms[j] + _REACH_GROWTH * abs(
                old_beta[variable]
            )
            shrink = min(shrink, reach / (abs(beta[variable] - old_beta[variable]) + TINY))

    # Stopping at zeros can turn a step that the pairs have bent uphill; take that one back.
    if status.pairs and status.members < count:
        start = 0.0
        for variable in members:
            start += old_slope[variable] * (beta[variable] - old_beta[variable])
        shrink = shrink if start < 0.0 else 0.0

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
    moved = changed = 0.0
    for variable in members:
        move[variable] = beta[variable] - old_beta[variable]
        change[variable] = slope[variable] - old_slope[variable]
        moved += move[variable] * move[variable]
        changed += change[variable] * change[variable]
    search.scalars[2, slot] = after - before
    # A move along a flat direction, as past separated rows, would teach ever longer ones.
    is_useful = before < 0.0 and after - before > _MIN_COSINE * math.sqrt(moved * changed)
    is_same_set = status.members == count
    status.pairs = status.pairs + 1 if is_useful and (is_same_set or status.form < PRIMAL) else 0
    for variable in members[status.members :]:
        if beta[variable] == 0.0:
            point.sign[variable] = 0.0
        else:  # the step was cut short of its zero
            members[status.members] = variable
            status.members += 1
    return measure_slopes(problem, point, status, status.members, slope)
