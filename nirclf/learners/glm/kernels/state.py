"""The arrays that the kernels work on.

A *variable* is one coefficient: variable `k * columns + j` belongs to output k and column j.
The intercept is a column of ones, the last one. *Members* are the variables free to move.
"""

from typing import Any, NamedTuple

import numpy as np

from nirclf.support.arrays import Floats, Indices

GAUSSIAN, BINOMIAL, MULTINOMIAL = range(3)
DIAGONAL, PRIMAL, DUAL = range(3)
PANEL_WIDTH, PANEL_DEPTH = 32, 768  # the Hessian is formed in pieces that fit the cache
SECANT_PAIRS = 16
EXTRAPOLATION_POINTS = 5

STATUS = np.dtype(
    [
        ("family", np.int64),
        ("l1", np.float64),
        ("l2", np.float64),
        ("members", np.int64),
        ("factored", np.int64),  # how many leading members the factor covers
        ("form", np.int64),
        ("factor_l2", np.float64),
        ("curvature", np.float64),  # mean over rows, when the factor was formed
        ("damping", np.float64),
        ("gain", np.float64),  # corrects the stale factor's overall scale
        ("waste", np.float64),  # work that a fresh factor would have saved
        ("pairs", np.int64),
        ("near", np.int64),
        ("nearness", np.float64),  # the share of the penalty from which a gradient is near it
        ("settled", np.int64),  # lambdas solved since the members last changed
        ("passes", np.int64),
    ]
)
Status = Any  # one STATUS record


class Problem(NamedTuple):
    z: Floats  # (columns, rows)
    y: Floats  # (outputs, rows)
    weights: Floats
    lasso: Floats  # each column's share of the L1 penalty
    ridge: Floats
    norms: Floats  # each column's Euclidean length


class Point(NamedTuple):
    beta: Floats
    sign: Floats  # 0 for a variable that is no member
    gradient: Floats  # of the loss alone
    members: Indices
    rows: Floats  # (3, outputs, rows): scores, fitted means, weighted residuals


class Factor(NamedTuple):
    upper: Floats
    frozen: Floats  # (3, outputs, rows): the curvature's spread and shift, and scratch
    diagonal: Floats  # by variable
    buffer: Floats
    info: np.ndarray[Any, np.dtype[np.int32]]


class Screen(NamedTuple):
    near: Indices  # outsiders close to entering
    violation: Floats  # by position in `near`
    bounds: Floats  # (2, variables): the scaled gradient when last computed, and the travel then
    reference: Floats  # (outputs, rows): the scaled residuals at the last scan
    travel: Floats  # by output


class Search(NamedTuple):
    vectors: Floats  # (5, variables)
    pairs: Floats  # (SECANT_PAIRS, 2, variables)
    scalars: Floats  # (2, SECANT_PAIRS)
    history: Floats  # (EXTRAPOLATION_POINTS, variables): the members' latest solutions


def aligned(count: int, length: int) -> Floats:
    """A blank whose rows start on a cache line, since loads that straddle two are slower."""
    stride = -(-length // 8) * 8
    memory = np.empty(count * stride + 8)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + count * stride].reshape(count, stride)[:, :length]


def with_padding(matrix: Floats) -> Floats:
    """The contiguous array that kernels take; they never read an aligned row's padding."""
    if matrix.flags.c_contiguous:
        return matrix
    return np.lib.stride_tricks.as_strided(matrix, (len(matrix), matrix.strides[0] // 8))


def allocate(problem: Problem, start: Floats) -> tuple[Point, Factor, Screen, Search]:
    outputs, rows = problem.y.shape
    variables = start.size
    order = min(variables, outputs * rows * 5 // 4 + 16)
    by_row = with_padding(aligned(3 * outputs, rows))
    by_row[:] = 0.0
    panel = (PANEL_WIDTH + 2) * max(PANEL_WIDTH, min(rows + 8, PANEL_DEPTH))
    buffer = aligned(1, max(order * min(rows, 256), panel))[0]
    buffer[:panel] = 0.0
    point = Point(
        start.flatten(),
        np.zeros(variables),
        np.zeros(variables),
        np.empty(variables, np.int64),
        by_row.reshape(3, outputs, -1),
    )
    factor = Factor(
        np.empty((order, order)),
        np.zeros((3, outputs, rows)),
        np.empty(variables),
        buffer,
        np.zeros(1, np.int32),
    )
    screen = Screen(
        np.empty(variables, np.int64),
        np.empty(variables),
        np.full((2, variables), -np.inf),
        np.zeros((outputs, rows)),
        np.zeros(outputs),
    )
    search = Search(
        np.empty((5, variables)),
        np.empty((SECANT_PAIRS, 2, variables)),
        np.empty((2, SECANT_PAIRS)),
        np.empty((EXTRAPOLATION_POINTS, variables)),
    )
    return point, factor, screen, search
