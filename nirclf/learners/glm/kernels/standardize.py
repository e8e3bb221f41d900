"""Gather a split's rows into the solver's layout, centred and scaled."""

import math
from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.jit import exact, kernel
from nirclf.learners.glm.kernels.state import SparseColumns, aligned, with_padding
from nirclf.support.arrays import Floats, Indices

_TILE_VALUES = 1_000_000  # a strip of columns this large is still in the cache to be scaled
_MIN_TILE_WIDTH = 16  # two cache lines of each row of x, so that little is fetched in vain
_MAX_TILE_WIDTH = 128  # with the height, 64 KiB: a tile is transposed within a core's own cache
_TILE_HEIGHT = 64


def standardize(x: Floats, rows: Indices, weights: Floats, scale: bool) -> tuple[Floats, Floats]:
    """The columns (and one of ones) by rows, with each one's mean, divisor and length."""
    if not (x.flags.c_contiguous or x.flags.f_contiguous):
        x = np.asfortranarray(x)
    # One flat read-only view serves every kind of array with a single compilation.
    flat = x.ravel("K").view()
    flat.flags.writeable = False
    row_step, column_step = (x.shape[1], 1) if x.flags.c_contiguous else (1, len(x))
    z, moments = aligned(x.shape[1] + 1, len(rows)), np.empty((3, x.shape[1] + 1))
    _gather(flat, rows * row_step, column_step, weights, scale, with_padding(z), moments)
    z[-1], moments[:, -1] = 1.0, (0.0, 1.0, math.sqrt(len(rows)))
    return z, moments


def standardize_sparse(
    x: Any, rows: Indices, weights: Floats, scale: bool
) -> tuple[SparseColumns, Floats]:
    """The same for a SciPy matrix, whose columns are centred only implicitly."""
    part = x.tocsr()[rows].tocsc()
    sizes, values = np.diff(part.indptr), part.data
    owners, shares = np.repeat(np.arange(len(sizes)), sizes), weights[part.indices]

    def totals(entries: Floats) -> Floats:
        return np.bincount(owners, entries, len(sizes)).astype(float)

    # A column with no zeros is centred outright, since its mean may dwarf its spread.
    is_full, origins = sizes == len(rows), np.zeros(len(sizes))
    origins[is_full] = values[part.indptr[:-1][is_full]]
    values = values - origins[owners]
    means = totals(shares * values)
    squares = (values - means[owners]) ** 2
    of_zeros = np.where(is_full, 0.0, (1 - totals(shares)).clip(0))
    variances = totals(shares * squares) + of_zeros * means**2
    divisors = np.where(variances > 0, np.sqrt(variances), 1.0) if scale else np.ones(len(sizes))
    lengths = np.sqrt(totals(squares) + (len(rows) - sizes) * means**2) / divisors
    z = SparseColumns(
        starts=np.r_[part.indptr, part.nnz].astype(np.int64),
        rows=part.indices.astype(np.uint32),
        values=values / divisors[owners],
        shifts=np.r_[means / divisors, -1.0],  # the intercept has no entries, and is 0 less -1
    )
    return z, np.c_[[origins + means, divisors, lengths], [0.0, 1.0, math.sqrt(len(rows))]]


@exact
def _difference(left: float, right: float) -> float:
    """A subtraction that the compiler may not cancel against an earlier addition."""
    return left - right


@kernel
def _gather(
    flat: Floats, rows: Indices, step: int, weights: Floats, scale: bool, z: Floats, moments: Floats
) -> None:
    """Fill `z` and `moments` from `flat`, where row i of column j is at `rows[i] + j * step`."""
    count, columns = len(rows), len(z) - 1
    # In tiles, so that either memory order of x is read once.
    width = max(_MIN_TILE_WIDTH, min(_MAX_TILE_WIDTH, _TILE_VALUES // count))
    width = columns if columns <= _MAX_TILE_WIDTH else width
    for left in range(0, columns, width):
        right = min(columns, left + width)
        for top in range(0, count, _TILE_HEIGHT):
            tile = rows[top : top + _TILE_HEIGHT]
            for j in range(left, right):
                # Subtracting a value of its own leaves a constant column exactly zero.
                target, source, first = z[j, top:], flat[j * step :], flat[j * step + rows[0]]
                for i in range(len(tile)):
                    target[i] = source[np.uint64(tile[i])] - first
        for j in range(left, right):
            column, mean, variance, squares = z[j], 0.0, 0.0, 0.0
            for i in range(count):
                mean += weights[i] * column[i]
            # Centre on exactly the number that is reported, rounding and all.
            moments[0, j] = mean + flat[j * step + rows[0]]
            mean = _difference(moments[0, j], flat[j * step + rows[0]])
            for i in range(count):
                square = (column[i] - mean) * (column[i] - mean)
                variance += weights[i] * square
                squares += square
            divisor = math.sqrt(variance) if scale and variance > 0.0 else 1.0
            inverse = 1.0 / divisor
            for i in range(count):
                column[i] = (column[i] - mean) * inverse
            moments[1, j] = divisor
            moments[2, j] = math.sqrt(squares) * inverse
