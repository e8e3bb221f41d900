"""Passes over the data: scores, residuals and the gradient of the loss."""

import math
from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.columns import (
    TO_ROWS,
    TO_VARIABLES,
    is_sparse,
    sort_by_output,
    sweep,
)
from nirclf.learners.glm.kernels.jit import PLAIN, TRANSPOSED, by_layout, dgemm, helper
from nirclf.learners.glm.kernels.state import BINOMIAL, GAUSSIAN, LINE_FLOATS, Point, Problem
from nirclf.learners.glm.kernels.vectors import add_scaled
from nirclf.support.arrays import Floats

_CACHED_VALUES = 60_000  # what stays in a core's own cache between two sweeps
_MIN_BLOCK = 2048  # rows; in shorter blocks, starting the loops costs more than the cache saves
_MIN_SHARED_BLOCK = 192  # but many outputs read each column, and then the cache saves more
_OUTPUTS_FOR_PRODUCTS = 6  # with fewer, BLAS spends its time on copying the columns
_PRODUCT_SPEEDUP = 2.5  # of BLAS over a sweep, for each multiplication
_LEAP = 4.0  # in log-odds: beyond this the curvature is quite another
_LN_2 = math.log(2)
_LOG2_E = math.log2(math.e)
_MAX_EXPONENT = 700.0  # exp overflows a double just above 709
_EXPONENT_BIAS = 1023  # of an IEEE 754 double, whose bits are set to make a power of 2
_MANTISSA_BITS = 52
# Within ln(2) / 2 of 0, the terms up to order 13 give exp to double precision.
_TAYLOR = np.array([1 / math.factorial(order) for order in range(13, -1, -1)])


@helper
def column_of(problem: Problem, variable: int) -> int:
    """The column that a variable multiplies."""
    # Division is slow, and a single output needs none.
    width = len(problem.norms)
    return variable if variable < width else variable % width


@helper
def is_unpenalised(problem: Problem, column: int) -> bool:
    """Whether neither penalty applies to a column."""
    return problem.lasso[column] == 0.0 and problem.ridge[column] == 0.0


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


@helper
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


def _product(z: Floats, by_variable: Floats, by_row: Floats, rows: int, to_rows: np.bool_) -> None:
    outputs, width, stride = len(by_row), len(z), by_row.shape[1]
    if to_rows:
        sizes = rows, outputs, width
        dgemm(PLAIN, PLAIN, *sizes, 1.0, z, z.shape[1], by_variable, width, 0.0, by_row, stride)
    else:
        sizes = width, outputs, rows
        dgemm(
            TRANSPOSED, PLAIN, *sizes, 1.0, z, z.shape[1], by_row, stride, 0.0, by_variable, width
        )


def _no_product(z: Any, by_variable: Floats, by_row: Floats, rows: int, to_rows: np.bool_) -> None:
    pass


# A sweep of every variable as one matrix product, which overwrites its target. Dense columns only.
product = by_layout(_product, _no_product)


@helper
def prefers_products(problem: Problem, count: int) -> bool:
    """Whether one product over all the variables is quicker than sweeping so many of them."""
    outputs = len(problem.y)
    is_dense = count * _PRODUCT_SPEEDUP > outputs * len(problem.norms)
    return outputs >= _OUTPUTS_FOR_PRODUCTS and is_dense and not is_sparse(problem.z)


@helper
def sweep_outputs(
    z: Any,
    point: Point,
    by_variable: Floats,
    by_row: Floats,
    low: int,
    high: int,
    to_rows: np.bool_,
) -> None:
    """Sweep the columns that `sort_by_output` has listed in the point, in these rows."""
    width = len(point.beta) // len(by_row)
    for k in range(len(by_row)):
        columns = point.columns[point.starts[k] : point.starts[k + 1]]
        sweep(z, columns, by_variable[k * width :], by_row[k, low:high], low, to_rows)


@helper
def evaluate(problem: Problem, point: Point, family: int, count: int) -> bool:
    """Update the rows and the first `count` members' gradient; say whether any score leapt.

    Rows go in blocks, so that tall data is read from memory once.
    """
    (outputs, rows), width = problem.y.shape, len(problem.norms)
    members, means, residuals = point.members[:count], point.rows[1], point.rows[2]
    by_products = prefers_products(problem, count)
    block = max(_MIN_BLOCK // outputs, _MIN_SHARED_BLOCK, _CACHED_VALUES // min(count, width))
    block = rows if by_products or is_sparse(problem.z) else block // LINE_FLOATS * LINE_FLOATS
    sort_by_output(members, width, point.columns, point.starts)
    leaps = 0
    for variable in members:
        point.gradient[variable] = 0.0
    for low in range(0, rows, block):
        high = min(rows, low + block)
        if by_products:
            product(problem.z, point.beta, means, rows, TO_ROWS)
        else:
            for k in range(outputs):
                new = means[k, low:high]
                for i in range(high - low):
                    new[i] = 0.0
            sweep_outputs(problem.z, point, point.beta, means, low, high, TO_ROWS)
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
        if by_products:
            product(problem.z, point.gradient, residuals, rows, TO_VARIABLES)
        else:
            sweep_outputs(problem.z, point, point.gradient, residuals, low, high, TO_VARIABLES)
    return leaps > 0
