"""The arrays that the kernels work on.

A *variable* is one coefficient: variable `k * columns + j` belongs to output k and column j.
The intercept is a column of ones, the last one. *Members* are the variables free to move.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nirclf.support.arrays import Floats, Indices

# Compiled code cannot call a family object, so it branches on these codes.
GAUSSIAN, BINOMIAL, MULTINOMIAL = range(3)
DIAGONAL, BLOCKS, PRIMAL, DUAL = range(4)  # the forms of the factor; see factor.py
PANEL_WIDTH = 32  # members in one piece of the Hessian
PANEL_DEPTH = 768  # rows in one piece; at 192 KiB, a piece fits a core's own cache
SECANT_PAIRS = 16  # recent steps that correct a stale factor; each adds work to every step
EXTRAPOLATION_POINTS = 5  # solutions that predict the next; more would magnify their errors
TINY = 1e-300  # keeps a divisor above 0 without changing any ordinary number
_LINE_BYTES = 64  # a cache line
_FLOAT_BYTES = 8
LINE_FLOATS = _LINE_BYTES // _FLOAT_BYTES
_USUAL_ORDER = 3000  # 72 MB; a larger factor is allowed only beside data of about its size
_DUAL_CHUNK = 256  # members for each BLAS call on the dual matrix, which bounds the buffer

STATUS = np.dtype(
    [
        ("family", np.int64),
        ("l1", np.float64),  # the penalty weights at the current lambda
        ("l2", np.float64),
        ("members", np.int64),  # how many there are
        ("form", np.int64),
        ("factor_l2", np.float64),  # l2, when the factor was formed
        ("curvature", np.float64),  # mean over rows, when the factor was formed
        ("damping", np.float64),  # the share of its diagonal that is added to the Hessian
        ("gain", np.float64),  # corrects the stale factor's overall scale
        ("waste", np.float64),  # work that a fresh factor would have saved
        ("pairs", np.int64),  # secant pairs gathered since they were last dropped
        ("near", np.int64),  # how many outsiders are close to entering
        ("nearness", np.float64),  # the share of the penalty from which a gradient is near it
        ("settled", np.int64),  # lambdas solved since the members last changed
        ("is_in_order", np.int64),  # as under ridge, every variable is a member, and stays one
        ("needs_whole", np.int64),  # blocks have proved too slow on this problem
        ("is_cramped", np.int64),  # a block has outgrown its room, so the path has stopped
        ("passes", np.int64),  # over the data, so far
    ]
)
Status = Any  # one STATUS record


class SparseColumns(NamedTuple):
    """Columns as SciPy's CSC holds them, each less a constant that centres it."""

    starts: Indices
    rows: np.ndarray[Any, np.dtype[np.uint32]]
    values: Floats
    shifts: Floats

    def matrix(self, rows: int) -> Any:
        """The uncentred columns as a SciPy matrix, (columns, rows)."""
        from scipy.sparse import csr_array

        return csr_array((self.values, self.rows, self.starts), shape=(len(self.shifts), rows))


class Problem(NamedTuple):
    """The standardised data and each column's penalty, which the kernels only read."""

    z: Any  # (columns, rows), or SparseColumns
    y: Floats  # (outputs, rows)
    weights: Floats  # by row
    lasso: Floats  # each column's multiplier of the L1 penalty
    ridge: Floats  # and of the L2 penalty
    norms: Floats  # each column's Euclidean length

    def dense_columns(self, columns: Indices) -> Floats:
        """Some of the columns in full."""
        if not isinstance(self.z, SparseColumns):
            return self.z[columns]
        return self.z.matrix(len(self.weights))[columns].toarray() - self.z.shifts[columns, None]

    def products(self, by_row: Floats) -> Floats:
        """Each column's product with each of some vectors: (vectors, columns)."""
        if not isinstance(self.z, SparseColumns):
            return by_row @ self.z.T
        uncentred = self.z.matrix(len(self.weights)) @ by_row.T
        return uncentred.T - by_row.sum(axis=1, keepdims=True) * self.z.shifts


class Point(NamedTuple):
    """The current coefficients, and what follows from them."""

    beta: Floats
    sign: Floats  # 0 for a variable that is no member
    gradient: Floats  # of the loss alone
    members: Indices
    rows: Floats  # (3, outputs, rows): scores, fitted means, weighted residuals
    columns: Indices  # the members', sorted by output
    starts: Indices  # of each output among those


class Factor(NamedTuple):
    """The Cholesky factor of the members' Hessian, with the curvature that it was formed at."""

    whole: Floats  # (1, order, order)
    blocks: Floats  # (outputs, side, side)
    starts: Indices  # of each block among the members
    factored: Indices  # how many leading members of each block its factor covers
    column: Floats  # scratch, by row
    frozen: Floats  # (3, outputs, rows): the curvature's spread and shift, and scratch
    diagonal: Floats  # by variable
    buffer: Floats
    info: np.ndarray[Any, np.dtype[np.int32]]  # LAPACK's error code


class Screen(NamedTuple):
    """What is known of the gradients of the variables that are no members."""

    near: Indices  # outsiders close to entering
    violation: Floats  # by position in `near`
    bounds: Floats  # (2, variables): the scaled gradient when last computed, and the travel then
    reference: Floats  # (outputs, rows): the scaled residuals at the last scan
    travel: Floats  # by output
    totals: Floats  # of each output's residuals


class Search(NamedTuple):
    """The memory of the quasi-Newton steps and of the solutions along the path."""

    vectors: Floats  # (6, variables)
    pairs: Floats  # (SECANT_PAIRS, 2, variables): moves and changes of slope, 0 for a newcomer
    scalars: Floats  # (3, SECANT_PAIRS)
    history: Floats  # (EXTRAPOLATION_POINTS, variables): the members' latest solutions


def aligned(count: int, length: int) -> Floats:
    """A blank whose rows start on a cache line, since loads that straddle two are slower."""
    stride = (length + LINE_FLOATS - 1) // LINE_FLOATS * LINE_FLOATS
    memory = np.empty(count * stride + LINE_FLOATS)
    first = -memory.ctypes.data % _LINE_BYTES // _FLOAT_BYTES
    return memory[first : first + count * stride].reshape(count, stride)[:, :length]


def with_padding(matrix: Floats) -> Floats:
    """The contiguous array that kernels take; they never read an aligned row's padding."""
    if matrix.flags.c_contiguous:
        return matrix
    padded_length = matrix.strides[0] // _FLOAT_BYTES
    return np.lib.stride_tricks.as_strided(matrix, (len(matrix), padded_length))


def allocate(problem: Problem, start: Floats, side: int) -> tuple[Point, Factor, Screen, Search]:
    """Make every array that a path needs, beginning at the coefficients `start`.

    `side` is the room for each output's members, where each has a factor of its own.
    """
    outputs, rows = problem.y.shape
    variables = start.size
    # With a quarter more members than rows, the dual form is the cheaper one and takes over.
    order = min(variables, outputs * rows * 5 // 4 + 16)
    stored = len(problem.z.values) if isinstance(problem.z, SparseColumns) else problem.z.size
    order = min(order, max(_USUAL_ORDER, math.isqrt(2 * stored)))
    by_row = with_padding(aligned(3 * outputs, rows))
    by_row[:] = 0.0
    panel = (PANEL_WIDTH + 2) * max(PANEL_WIDTH, min(rows + LINE_FLOATS, PANEL_DEPTH))
    buffer = aligned(1, max(order * min(rows, _DUAL_CHUNK), panel, outputs * rows))[0]
    buffer[:panel] = 0.0
    point = Point(
        beta=start.flatten(),
        sign=np.zeros(variables),
        gradient=np.zeros(variables),
        members=np.empty(variables, np.int64),
        rows=by_row.reshape(3, outputs, -1),
        columns=np.empty(variables, np.int64),
        starts=np.zeros(outputs + 1, np.int64),
    )
    factor = Factor(
        whole=np.empty((1, order, order)),
        blocks=np.empty((outputs, side, side)),
        starts=np.zeros(outputs + 1, np.int64),
        factored=np.zeros(outputs, np.int64),
        column=np.empty(rows),
        frozen=np.zeros((3, outputs, rows)),
        diagonal=np.empty(variables),
        buffer=buffer,
        info=np.zeros(1, np.int32),
    )
    screen = Screen(
        near=np.empty(variables, np.int64),
        violation=np.empty(variables),
        bounds=np.full((2, variables), -np.inf),
        reference=np.zeros((outputs, rows)),
        travel=np.zeros(outputs),
        totals=np.zeros(outputs),
    )
    search = Search(
        vectors=np.empty((6, variables)),
        pairs=np.empty((SECANT_PAIRS, 2, variables)),
        scalars=np.empty((3, SECANT_PAIRS)),
        history=np.empty((EXTRAPOLATION_POINTS, variables)),
    )
    return point, factor, screen, search
