"""Forward selection with swaps, which minimises Wilks's lambda of a set of columns.

Lambda is det(within) / det(total), of the columns' covariances around the target's fit and
around their means. For an amount it is 1 - R2. Adding a column multiplies it by the ratio of
what the chosen ones leave of that column's two variances, whatever the number of classes.
Both matrices are held as the chosen columns' rows of their Cholesky factors.
"""

import math
from typing import NamedTuple

import numpy as np

from nirclf.learners.glm.kernels.jit import helper, kernel
from nirclf.learners.glm.kernels.vectors import add_scaled, dot
from nirclf.support.arrays import Flags, Floats, Indices

_TOTAL, _WITHIN = range(2)
_MOST_ROUNDS = 8  # of trying to swap each member; later ones only creep along a band


class Candidates(NamedTuple):
    """The columns to choose from. The first `forced` are always in."""

    z: Floats  # (columns, rows), scaled so that their products are correlations
    loads: Floats  # (directions of the target, columns): the correlations with each
    variances: Floats  # (2, columns): total and within
    correlations: Floats  # (columns, columns), filled a row at a time
    is_known: Flags  # which of those rows are filled
    costs: Floats
    handicaps: Floats  # multiplies a column's ratio, to offset the freedom that went into it
    places: Floats
    least_gap: float  # between the places of two members
    forced: int


class Members(NamedTuple):
    """The set that is being improved."""

    columns: Indices
    factors: Floats  # (2, most members, columns)
    residuals: Floats  # (2, columns): the variances that the members leave
    ratios: Floats  # scratch, by column


@helper
def _add(candidates: Candidates, members: Members, count: int, column: int, ridge: float) -> None:
    """Make a column the next member."""
    z, width = candidates.z, len(candidates.z)
    correlations = candidates.correlations[column]
    if not candidates.is_known[column]:
        for j in range(width):
            correlations[j] = dot(z[column], z[j], z.shape[1])
        candidates.is_known[column] = True
    members.columns[count] = column
    for matrix in range(2):
        factor, residuals = members.factors[matrix], members.residuals[matrix]
        row = factor[count]
        for j in range(width):
            row[j] = correlations[j]
        row[column] += ridge
        if matrix == _WITHIN:
            for loads in candidates.loads:
                add_scaled(row, loads, -loads[column], width)
        for earlier in range(count):
            add_scaled(row, factor[earlier], -factor[earlier, column], width)
        scale = 1.0 / math.sqrt(max(row[column], ridge))
        for j in range(width):
            row[j] *= scale
            residuals[j] -= row[j] * row[j]


@helper
def _drop(members: Members, count: int, position: int) -> None:
    """Rotate one member's direction to the end, where it can be taken away."""
    for at in range(position, count - 1):
        members.columns[at] = members.columns[at + 1]
    for matrix in range(2):
        factor, residuals = members.factors[matrix], members.residuals[matrix]
        for at in range(position, count - 1):
            upper, lower, column = factor[at], factor[at + 1], members.columns[at]
            length = math.sqrt(upper[column] * upper[column] + lower[column] * lower[column])
            cosine, sine = upper[column] / length, lower[column] / length
            for j in range(len(upper)):
                upper[j], lower[j] = (
                    cosine * upper[j] + sine * lower[j],
                    cosine * lower[j] - sine * upper[j],
                )
        last = factor[count - 1]
        for j in range(len(last)):
            residuals[j] += last[j] * last[j]


@helper
def _best_addition(
    candidates: Candidates, members: Members, count: int, budget: float, ridge: float
) -> int:
    """The affordable column that lowers lambda most; -1 if there is none."""
    ratios, places = members.ratios, candidates.places
    total, within = members.residuals[_TOTAL], members.residuals[_WITHIN]
    for member in members.columns[:count]:
        budget -= candidates.costs[member]
    for j in range(len(ratios)):
        ratio = candidates.handicaps[j] * max(within[j], ridge) / max(total[j], ridge)
        ratios[j] = ratio if candidates.costs[j] <= budget else np.inf
    for member in members.columns[:count]:
        ratios[member] = np.inf
        if candidates.least_gap > 0.0:
            for j in range(len(ratios)):
                if abs(places[j] - places[member]) < candidates.least_gap:
                    ratios[j] = np.inf
    best, lowest = -1, np.inf
    for j in range(len(ratios)):
        if ratios[j] < lowest:
            best, lowest = j, ratios[j]
    return best


@kernel
def improve_from(
    candidates: Candidates, members: Members, budget: float, first: int, ridge: float
) -> int:
    """Grow a set from the column `first`, and swap until that gains nothing. Return its size."""
    for matrix in range(2):
        for j in range(len(candidates.z)):
            members.residuals[matrix, j] = candidates.variances[matrix, j] + ridge
    forced, most = candidates.forced, len(members.columns)
    count = unchanged = 0
    dropped = -1
    for _ in range(_MOST_ROUNDS * most):
        while count < most:
            column = count if count < forced else first
            if dropped >= 0 or count > forced:
                column = _best_addition(candidates, members, count, budget, ridge)
            if column < 0:
                break
            _add(candidates, members, count, column, ridge)
            count += 1
        unchanged = unchanged + 1 if members.columns[count - 1] == dropped else 0
        if unchanged >= count - forced:
            return count
        dropped = members.columns[forced]
        _drop(members, count, forced)
        count -= 1
    members.columns[count] = dropped
    return count + 1
