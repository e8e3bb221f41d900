"""The members' Hessian, at the curvature that a factor has frozen."""

from typing import Any

from nirclf.learners.glm.kernels.columns import column_dot, copy_column
from nirclf.learners.glm.kernels.jit import by_layout, helper
from nirclf.learners.glm.kernels.state import (
    LINE_FLOATS,
    PANEL_DEPTH,
    PANEL_WIDTH,
    Factor,
    SparseColumns,
)
from nirclf.support.arrays import Floats, Indices


@helper
def _add_products(columns: Any, weighted: Floats, rows: Any, count: int, depth: int) -> None:
    """rows[i][b] += columns[i] . weighted[b], four by two so that the sums stay in registers."""
    p, q, r, s = columns
    stride = (depth + (LINE_FLOATS - 1)) // LINE_FLOATS * LINE_FLOATS
    for b in range(0, count, 2):
        u, v = weighted[b * stride :], weighted[(b + 1) * stride :]
        pu = qu = ru = su = pv = qv = rv = sv = 0.0
        for i in range(depth):
            pu, qu, ru, su = pu + p[i] * u[i], qu + q[i] * u[i], ru + r[i] * u[i], su + s[i] * u[i]
            pv, qv, rv, sv = pv + p[i] * v[i], qv + q[i] * v[i], rv + r[i] * v[i], sv + s[i] * v[i]
        for at in range(4):
            rows[at][b] += (pu, qu, ru, su)[at]
            if b + 1 < count:
                rows[at][b + 1] += (pv, qv, rv, sv)[at]


def _fill_dense(
    z: Floats, factor: Factor, upper: Floats, members: Indices, first: int, last: int
) -> None:
    """By panels of rows. BLAS would first copy every other member's data."""
    spread, shift, columns = factor.frozen[0], factor.frozen[1], len(z)
    lowest = highest = members[0]
    for a in range(last):
        lowest, highest = min(lowest, members[a]), max(highest, members[a])
        for b in range(first, last):
            upper[a, b] = 0.0
    for low in range(0, spread.shape[1], PANEL_DEPTH):
        depth = min(PANEL_DEPTH, spread.shape[1] - low)
        stride = (depth + (LINE_FLOATS - 1)) // LINE_FLOATS * LINE_FLOATS
        for k in range(lowest // columns, highest // columns + 1):
            root = spread[k, low:]
            for b in range(first, last):
                output, j = divmod(members[b], columns)
                column, other, own = z[j, low:], shift[output, low:], 1.0 * (output == k)
                weighted = factor.buffer[(b - first) * stride :]
                for i in range(depth):
                    weighted[i] = column[i] * root[i] * root[i] * (own - other[i])
            spare = factor.buffer[(PANEL_WIDTH + 1) * stride :]
            p = q = r = s = z[0, low:]
            to_p = to_q = to_r = to_s = spare
            waiting = 0
            for a in range(last):
                if 0 <= members[a] - k * columns < columns:
                    p, q, r, s = z[members[a] - k * columns, low:], p, q, r
                    to_p, to_q, to_r, to_s = upper[a, first:], to_p, to_q, to_r
                    waiting += 1
                if waiting == 4 or (waiting and a == last - 1):
                    targets = to_p, to_q, to_r, to_s
                    _add_products((p, q, r, s), factor.buffer, targets, last - first, depth)
                    to_p = to_q = to_r = to_s = spare
                    waiting = 0


def _fill_sparse(
    z: SparseColumns, factor: Factor, upper: Floats, members: Indices, first: int, last: int
) -> None:
    """Each new member's column is weighted in full, and then meets the others as they are."""
    spread, shift, columns = factor.frozen[0], factor.frozen[1], len(z.shifts)
    weighted, rows = factor.frozen[2, 0], len(factor.column)
    for b in range(first, last):
        output, j = divmod(members[b], columns)
        column, current, total = factor.column, -1, 0.0
        copy_column(z, j, column)
        for a in range(b + 1):
            k, other = divmod(members[a], columns)
            if k != current:
                current, total, own = k, 0.0, 1.0 * (k == output)
                for i in range(rows):
                    weighted[i] = column[i] * spread[k, i] * spread[k, i] * (own - shift[output, i])
                    total += weighted[i]
            upper[a, b] = column_dot(z, other, weighted, rows, total)


# Write the Hessian's columns for the members from `first` to `last` into `upper`.
fill_hessian = by_layout(_fill_dense, _fill_sparse)
