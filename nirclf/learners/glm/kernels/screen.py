"""Which variables outside the active set should enter, and the proof that no other should."""

import math

from nirclf.learners.glm.kernels.columns import TO_VARIABLES, column_dot
from nirclf.learners.glm.kernels.jit import helper
from nirclf.learners.glm.kernels.loss import prefers_products, product
from nirclf.learners.glm.kernels.state import PRIMAL, Point, Problem, Screen, Search, Status
from nirclf.learners.glm.kernels.vectors import total_of

_NEGLIGIBLE_RIDGE = 0.01  # below this share of the L1 weight, neighbours do not enter together
_SPARE_ENTRANTS = 8  # beyond doubling, so that a small active set grows quickly too
_THRESHOLD_RISE = 0.3  # the share of the way to the worst violation, when too many would enter
_MAX_RISES = 20  # the threshold is then within 0.1% of the worst, and only ties are left


@helper
def check_outsiders(
    problem: Problem, point: Point, screen: Screen, status: Status, everywhere: bool
) -> float:
    """The worst KKT violation among the near outsiders, or among all of them.

    By Cauchy-Schwarz a gradient moves by at most its column's length times the distance that
    the residuals have travelled. Where that cannot take it past the penalty, its violation is
    exactly zero and the column is not read. Both are measured in units of the penalty, since
    they shrink with it along the path.
    """
    columns, rows = len(problem.norms), len(problem.weights)
    residuals = point.rows[2]
    for k in range(len(residuals)):
        screen.totals[k] = total_of(residuals[k], rows)
    has_all = prefers_products(problem, status.members)  # the last pass gave every gradient
    if not has_all and prefers_products(problem, len(point.beta) if everywhere else status.near):
        product(problem.z, point.gradient, residuals, rows, TO_VARIABLES)
        has_all = True
    if everywhere:
        unit = 1.0 / status.l1 if status.l1 > 0.0 else 1.0
        count, l1, nearness = 0, unit * status.l1, status.nearness
        for k in range(len(residuals)):
            distance = 0.0
            for i in range(rows):
                change = unit * residuals[k, i] - screen.reference[k, i]
                distance += change * change
                screen.reference[k, i] = unit * residuals[k, i]
            travel = screen.travel[k] = screen.travel[k] + math.sqrt(distance)
            known, then = screen.bounds[0, k * columns :], screen.bounds[1, k * columns :]
            sign = point.sign[k * columns :]
            for j in range(columns):
                limit = l1 * problem.lasso[j]
                bound = abs(known[j]) + problem.norms[j] * (travel - then[j])
                if sign[j] != 0.0:
                    continue
                if has_all:
                    known[j], then[j] = unit * point.gradient[k * columns + j], travel
                elif not bound <= limit:
                    slope = column_dot(problem.z, j, residuals[k], rows, screen.totals[k])
                    known[j], then[j] = unit * slope, travel
                if abs(known[j]) > nearness * limit:
                    point.gradient[k * columns + j] = known[j] / unit
                    screen.near[count] = k * columns + j
                    count += 1
        status.near = count
    worst = 0.0
    for a in range(status.near):
        variable, violation = screen.near[a], 0.0
        if point.sign[variable] == 0.0:
            k, j = divmod(variable, columns)
            if not (everywhere or has_all):
                point.gradient[variable] = column_dot(
                    problem.z, j, residuals[k], rows, screen.totals[k]
                )
            violation = abs(point.gradient[variable]) - status.l1 * problem.lasso[j]
        screen.violation[a] = violation
        worst = max(worst, violation)
    return worst


@helper
def _enters(screen: Screen, status: Status, a: int, threshold: float) -> bool:
    """Without a ridge part, adjacent channels compete, so only the peak of a run enters."""
    near, violation = screen.near, screen.violation
    if status.l2 < _NEGLIGIBLE_RIDGE * status.l1:
        if a > 0 and near[a - 1] == near[a] - 1 and violation[a - 1] >= violation[a]:
            return False
        if a + 1 < status.near and near[a + 1] == near[a] + 1 and violation[a + 1] > violation[a]:
            return False
    return bool(violation[a] > threshold)


@helper
def admit(
    point: Point, screen: Screen, search: Search, status: Status, threshold: float, worst: float
) -> None:
    """Make members of the worst violators, at most doubling the active set."""
    if status.form >= PRIMAL:  # a whole factor needs little help, and old pairs would mislead it
        status.pairs = 0
    for _ in range(_MAX_RISES):
        count = 0
        for a in range(status.near):
            count += _enters(screen, status, a, threshold)
        if count <= status.members + _SPARE_ENTRANTS:
            break
        threshold += _THRESHOLD_RISE * (worst - threshold)
    for a in range(status.near):
        if _enters(screen, status, a, threshold):
            variable = screen.near[a]
            point.sign[variable] = -1.0 if point.gradient[variable] > 0.0 else 1.0
            point.members[status.members] = variable
            status.members += 1
            for slot in range(min(status.pairs, len(search.pairs))):
                search.pairs[slot, 0, variable] = search.pairs[slot, 1, variable] = 0.0
    status.settled = 0
