"""Passes over the data: scores, residuals and the gradient of the loss."""

import math

import numpy as np

from nirclf.learners.glm.kernels.jit import helper, inlined
from nirclf.learners.glm.kernels.state import BINOMIAL, GAUSSIAN, Point, Problem
from nirclf.support.arrays import Floats, Indices

Four = tuple[float, float, float, float]
_CACHED_VALUES = 60_000  # what stays in a core's own cache between two sweeps
_MIN_BLOCK = 2048  # rows; in shorter blocks, starting the loops costs more than the cache saves
# The directions of a sweep. Python's own True and False would each compile it anew.
TO_ROWS = np.True_
TO_VARIABLES = np.False_
_LEAP = 4.0  # in log-odds: beyond this the curvature is quite another
_LN_2 = math.log(2)
_LOG2_E = math.log2(math.e)
_MAX_EXPONENT = 700.0  # exp overflows a double just above 709
_EXPONENT_BIAS = 1023  # of an IEEE 754 double, whose bits are set to make a power of 2
_MANTISSA_BITS = 52
# Within ln(2) / 2 of 0, the terms up to order 13 give exp to double precision.
_TAYLOR = np.array([1 / math.factorial(order) for order in range(13, -1, -1)])


@helper
def column_of(z: Floats, variable: int) -> int:
    """The column that a variable multiplies."""
    # Division is slow, and a single output needs none.
    return variable if variable < len(z) else variable % len(z)


@helper
def is_unpenalised(problem: Problem, column: int) -> bool:
    """Whether neither penalty applies to a column."""
    return problem.lasso[column] == 0.0 and problem.ridge[column] == 0.0


@helper
def dot(left: Floats, right: Floats, count: int) -> float:
    """The inner product of the first `count` values."""
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total


@helper
def add_scaled(target: Floats, source: Floats, scale: float, count: int) -> None:
    """Add `scale * source` to the first `count` values of `target`."""
    for i in range(count):
        target[i] += scale * source[i]


@helper
def add_four(
    target: Floats, a: Floats, b: Floats, c: Floats, d: Floats, scales: Four, count: int
) -> None:
    """Four vectors at once, since loading and storing the target is most of the cost."""
    for i in range(count):
        target[i] += scales[0] * a[i] + scales[1] * b[i] + scales[2] * c[i] + scales[3] * d[i]


@helper
def dot_four(shared: Floats, a: Floats, b: Floats, c: Floats, d: Floats, count: int) -> Four:
    """Four inner products at once, so that `shared` is loaded once."""
    with_a = with_b = with_c = with_d = 0.0
    for i in range(count):
        with_a += shared[i] * a[i]
        with_b += shared[i] * b[i]
        with_c += shared[i] * c[i]
        with_d += shared[i] * d[i]
    return with_a, with_b, with_c, with_d


@helper
def sweep(
    z: Floats, variables: Indices, by_variable: Floats, by_row: Floats, low: int, high: int,
    to_rows: np.bool_,
) -> None:  # fmt: skip
    """Add Z by_variable to by_row if `to_rows`, else Z' by_row to by_variable, in these rows."""
    columns = len(z)
    for k in range(len(by_row)):
        rows, values = by_row[k, low:high], by_variable[k * columns :]
        a = b = c = d = waiting = 0
        for variable in variables:
            if not 0 <= variable - k * columns < columns:
                continue
            a, b, c, d, waiting = variable - k * columns, a, b, c, (waiting + 1) % 4
            if waiting:
                continue
            if to_rows:
                scales = values[a], values[b], values[c], values[d]
                add_four(rows, z[a, low:], z[b, low:], z[c, low:], z[d, low:], scales, len(rows))
            else:
                sums = dot_four(rows, z[a, low:], z[b, low:], z[c, low:], z[d, low:], len(rows))
                values[a] += sums[0]
                values[b] += sums[1]
                values[c] += sums[2]
                values[d] += sums[3]
        for _ in range(waiting):
            if to_rows:
                add_scaled(rows, z[a, low:], values[a], len(rows))
            else:
                values[a] += dot(rows, z[a, low:], len(rows))
            a, b = b, c


@helper
def _exponentiate(values: Floats, sign: float) -> None:
    """exp(sign * values) to double precision. Unlike libm's, this loop vectorises."""
    for i in range(len(values)):
        argument = min(max(sign * values[i], -_MAX_EXPONENT), _MAX_EXPONENT)
        power = np.rint(argument * _LOG2_E)
        rest, series = argument - power * _LN_2, 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        bits = np.int64((np.int32(power) + _EXPONENT_BIAS) << _MANTISSA_BITS)
        values[i] = series * bits.view(np.float64)


@inlined
def _apply_link(family: int, values: Floats, low: int, high: int, common: Floats) -> None:
    """Turn scores into fitted means, in place; `common` is scratch."""
    if family == BINOMIAL:
        block = values[0, low:high]
        _exponentiate(block, -1.0)
        for i in range(high - low):
            block[i] = 1.0 / (1.0 + block[i])
    elif family != GAUSSIAN:
        for k in range(len(values)):
            block = values[k, low:high]
            for i in range(high - low):
                common[i] = block[i] if k == 0 or block[i] > common[i] else common[i]
        for k in range(len(values)):
            add_scaled(values[k, low:high], common, -1.0, high - low)
            _exponentiate(values[k, low:high], 1.0)
        for i in range(high - low):
            common[i] = 0.0
        for k in range(len(values)):
            add_scaled(common, values[k, low:high], 1.0, high - low)
        for k in range(len(values)):
            block = values[k, low:high]
            for i in range(high - low):
                block[i] /= common[i]


@helper
def evaluate(problem: Problem, point: Point, family: int, count: int) -> bool:
    """Update the rows and the first `count` members' gradient; say whether any score leapt.

    Rows go in blocks, so that tall data is read from memory once.
    """
    outputs, rows = problem.y.shape
    members, means, residuals = point.members[:count], point.rows[1], point.rows[2]
    block = max(_MIN_BLOCK, _CACHED_VALUES // count)
    leaps = 0
    for variable in members:
        point.gradient[variable] = 0.0
    for low in range(0, rows, block):
        high = min(rows, low + block)
        for k in range(outputs):
            new = means[k, low:high]
            for i in range(high - low):
                new[i] = 0.0
        sweep(problem.z, members, point.beta, means, low, high, TO_ROWS)
        for k in range(outputs):
            old, new = point.rows[0, k, low:high], means[k, low:high]
            for i in range(high - low):
                leaps += abs(new[i] - old[i]) > _LEAP
                old[i] = new[i]
        _apply_link(family, means, low, high, residuals[0, low:high])
        for k in range(outputs):
            mean, residual = means[k, low:high], residuals[k, low:high]
            y, weights = problem.y[k, low:high], problem.weights[low:high]
            for i in range(high - low):
                residual[i] = weights[i] * (mean[i] - y[i])
        sweep(problem.z, members, point.gradient, residuals, low, high, TO_VARIABLES)
    return leaps > 0
