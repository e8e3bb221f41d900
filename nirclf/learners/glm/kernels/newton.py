"""The active-set Newton solver, warm-started along a path of lambdas."""

import math

import numpy as np

from nirclf.learners.glm.kernels.costs import (
    WHOLE,
    best_form,
    factor_costs,
    lambda_cost,
    plain_cost,
)
from nirclf.learners.glm.kernels.factor import arrange, count_blocks, extend, freeze
from nirclf.learners.glm.kernels.jit import helper, kernel
from nirclf.learners.glm.kernels.line_search import search_line
from nirclf.learners.glm.kernels.loss import column_of, evaluate, is_unpenalised
from nirclf.learners.glm.kernels.screen import admit, check_outsiders
from nirclf.learners.glm.kernels.state import (
    BLOCKS,
    DIAGONAL,
    EXTRAPOLATION_POINTS,
    PRIMAL,
    TINY,
    Factor,
    Point,
    Problem,
    Screen,
    Search,
    Status,
)
from nirclf.learners.glm.kernels.step import (
    DIRECTION,
    SCRATCH,
    SLOPE,
    find_direction,
    measure_slopes,
    propose_step,
)
from nirclf.learners.glm.kernels.vectors import add_scaled
from nirclf.support.arrays import Flags, Floats

_MAX_STEPS = (
    20_000  # for one lambda; more than a fit needs even with no factor, so a stuck one ends
)
_STRICT_AFTER = 100  # steps; overshoots could go round in a cycle, so from here none passes
_PATIENCE = 10  # steps within the limit before giving up an aim that rounding may forbid
_NEAR_MARGIN = 0.95  # watch the gradients that come within 5% of the next lambda's penalty
_ENTRY_OF_INSIDE = 0.3  # a violation small beside the members' may vanish as they converge
_ENTRY_OF_TARGET = 0.5  # and one well within the target need not be mended
_MIN_LAMBDA_RATIO = 0.6  # across a wider gap, a polynomial guesses worse than the last solution
_MAX_WEIGHT = 500.0  # of a known solution in the guess; its error is multiplied by as much
_DIGITS_A_STEP = 3.0  # what a fresh factor gains
_DIGITS_BY_BLOCKS = 0.1
_STALLED = 3.0  # blocks give way once a lambda has cost so many times what a whole factor would


@helper
def _extrapolate(
    problem: Problem, point: Point, search: Search, status: Status, lambdas: Floats
) -> bool:
    """Start the last of `lambdas` on the polynomial, in log lambda, through those before it."""
    last, count, guess = len(lambdas) - 1, status.members, search.vectors[SCRATCH]
    first = last - min(status.settled - 1, EXTRAPOLATION_POINTS)
    if last - first < 2 or lambdas[last] < _MIN_LAMBDA_RATIO * lambdas[last - 1]:
        return False
    for a in range(count):
        guess[a] = 0.0
    for known in range(first, last):
        weight = 1.0
        for other in range(first, last):
            if other != known:
                weight *= math.log(lambdas[last] / lambdas[other])
                weight /= math.log(lambdas[known] / lambdas[other])
        if not abs(weight) < _MAX_WEIGHT:
            return False
        add_scaled(guess, search.history[known % EXTRAPOLATION_POINTS], weight, count)
    for a in range(count):
        variable = point.members[a]
        j = column_of(problem, variable)
        # Where an unpenalised column separates rows, nothing would pull a bad guess back.
        is_far = abs(guess[a] - point.beta[variable]) > 1.0
        is_loose = is_unpenalised(problem, j) and (is_far or j < len(problem.norms) - 1)
        if is_loose or guess[a] * point.sign[variable] <= 0.0 < problem.lasso[j]:
            return False
    for a in range(count):
        point.beta[point.members[a]] = guess[a]
    return True


@helper
def _prepare_factor(
    problem: Problem, point: Point, factor: Factor, status: Status, work: float
) -> bool:
    """Cover every member, unless there is no room. `work` has gone into this lambda so far."""
    whole = lambda_cost(problem, factor, status.members, WHOLE)
    if status.form == BLOCKS and work > _STALLED * whole:
        status.needs_whole = True
    form = best_form(problem, factor, status)
    refresh = factor_costs(problem, factor, status.members, form)[1]
    is_outdone = status.form != DIAGONAL and (form == BLOCKS) != (status.form == BLOCKS)
    if status.form >= PRIMAL and refresh == np.inf:
        form, is_outdone = DIAGONAL, True
    # Refresh once the work lost to a stale factor would have paid for a fresh one.
    if status.waste > refresh or (
        is_outdone and (status.needs_whole or work == 0.0 or whole == np.inf)
    ):
        if form == BLOCKS and status.form != BLOCKS:  # it will reorder the members
            status.settled = 0
        status.form = form
        freeze(problem, factor, status, point.rows[1])
    arrange(problem, point, factor, status)
    if status.is_cramped:
        return False
    for block in range(count_blocks(factor, status.form)):
        members = point.members[factor.starts[block] : factor.starts[block + 1]]
        extend(problem, factor, status, block, members)
        if factor.factored[block] < len(members):
            return False
    return True


@helper
def _book(problem: Problem, factor: Factor, status: Status, passes: int, digits: float) -> float:
    """Count the part of a step's work that a fresh factor would have saved; return all of it."""
    form = best_form(problem, factor, status)
    plain = plain_cost(problem, status.members)
    factored = plain + factor_costs(problem, factor, status.members, form)[0]
    spent = passes * (plain if status.form == DIAGONAL else factored)
    if digits < np.inf and factored < np.inf:
        gained = max(0.0, digits) / (_DIGITS_BY_BLOCKS if form == BLOCKS else _DIGITS_A_STEP)
        status.waste = max(0.0, status.waste + spent - factored * gained)
    return spent


@kernel
def solve_path(
    problem: Problem,
    point: Point,
    factor: Factor,
    screen: Screen,
    search: Search,
    status: Status,
    plan: Floats,
    solved: Floats,
    used: Flags,
    violations: Floats,
) -> None:
    """Solve each lambda from the one before, starting at `point.beta`.

    The rows of `plan` are lambda, its L1 and L2 weights, the violation to aim for and the one to
    settle for. Fills `solved` with the coefficients and `violations` with the KKT residuals, and
    marks the columns `used`.
    """
    for variable in range(len(point.beta)):
        if point.beta[variable] != 0.0 or problem.lasso[column_of(problem, variable)] == 0.0:
            point.sign[variable] = -1.0 if point.beta[variable] < 0.0 else 1.0
            point.members[status.members] = variable
            status.members += 1

    slope = search.vectors[SLOPE]
    for index in range(plan.shape[1]):
        status.l1, status.l2 = plan[1, index], plan[2, index]
        following = plan[0, min(index + 1, plan.shape[1] - 1)]
        status.nearness = _NEAR_MARGIN * following / (plan[0, index] + TINY)
        aim, limit = plan[3, index], plan[4, index]
        if index == 0 or _extrapolate(problem, point, search, status, plan[0, : index + 1]):
            evaluate(problem, point, status.family, status.members)
            status.passes += 1
        # Where no whole factor would fit, the diagonal must last, so it is kept fresh.
        has_no_room = factor_costs(problem, factor, status.members, WHOLE)[1] == np.inf
        if index == 0 or (status.form == DIAGONAL and has_no_room):
            waste, gain = status.waste, status.gain if index else 1.0
            freeze(problem, factor, status, point.rows[1])
            status.waste, status.gain = waste, gain

        inside = measure_slopes(problem, point, status, status.members, slope)
        violations[index], patience, work = np.inf, _PATIENCE, 0.0
        for step in range(_MAX_STEPS):
            patience -= inside <= limit
            target = aim if patience > 0 else limit
            outside = 0.0
            if step > 0 or inside <= target:
                outside = check_outsiders(problem, point, screen, status, inside <= target)
            if max(inside, outside) <= target:
                violations[index] = max(inside, outside)
                break
            if outside > max(inside, target):
                threshold = max(_ENTRY_OF_INSIDE * inside, _ENTRY_OF_TARGET * target)
                admit(point, screen, search, status, threshold, outside)
                inside = measure_slopes(problem, point, status, status.members, slope)

            before, passes, count = inside, status.passes, status.members
            is_ready = _prepare_factor(problem, point, factor, status, work)
            if not is_ready:
                return
            propose_step(problem, point, factor, search, status)
            inside = search_line(problem, point, search, status, count, step > _STRICT_AFTER)
            digits = math.log10(before / inside) if inside > target else np.inf
            work += _book(problem, factor, status, status.passes - passes, digits)

        if violations[index] > limit:
            return
        members = point.members[: status.members]
        factored = 0
        for block in range(count_blocks(factor, status.form)):
            factored += factor.factored[block]
        is_arranged = factor.starts[count_blocks(factor, status.form)] == len(members)
        status.settled = status.settled + 1 if is_arranged and factored == len(members) else 0
        if status.settled > 1:
            # Extrapolation magnifies errors, so it gets this solution one step further on.
            find_direction(problem, point, factor, search, status)
            remembered = search.history[index % EXTRAPOLATION_POINTS]
            for a in range(len(members)):
                remembered[a] = point.beta[members[a]] + search.vectors[DIRECTION, a]
        for variable in members:
            solved[index, variable] = point.beta[variable]
            used[column_of(problem, variable)] = True
