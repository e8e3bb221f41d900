"""The one interface through which the kernels reach the columns, dense or sparse."""

from typing import Any

import numpy as np

from nirclf.learners.glm.kernels.jit import by_layout, helper
from nirclf.learners.glm.kernels.state import SparseColumns
from nirclf.learners.glm.kernels.vectors import add_four, add_scaled, dot, dot_four, total_of
from nirclf.support.arrays import Floats, Indices

# The directions of a sweep. Python's own True and False would each compile it anew.
TO_ROWS = np.True_
TO_VARIABLES = np.False_


def _dense_column(z: Floats, j: int, out: Floats) -> None:
    column = z[j]
    for i in range(len(out)):
        out[i] = column[i]


def _sparse_column(z: SparseColumns, j: int, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = -z.shifts[j]
    for at in range(z.starts[j], z.starts[j + 1]):
        out[z.rows[at]] += z.values[at]


def _dense_dot(z: Floats, j: int, by_row: Floats, count: int, total: float) -> float:
    return dot(z[j], by_row, count)


def _sparse_dot(z: SparseColumns, j: int, by_row: Floats, count: int, total: float) -> float:
    rows, values = z.rows[z.starts[j] : z.starts[j + 1]], z.values[z.starts[j] :]
    product = 0.0
    for at in range(len(rows)):
        product += values[at] * by_row[rows[at]]
    return product - z.shifts[j] * total


def _dense_sweep(
    z: Floats, columns: Indices, values: Floats, by_row: Floats, low: int, to_rows: np.bool_
) -> None:
    count, head = len(by_row), len(columns) % 4
    for j in columns[:head]:
        if to_rows:
            add_scaled(by_row, z[j, low:], values[j], count)
        else:
            values[j] += dot(by_row, z[j, low:], count)
    for at in range(head, len(columns), 4):
        a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        if to_rows:
            scales = values[a], values[b], values[c], values[d]
            add_four(by_row, z[a, low:], z[b, low:], z[c, low:], z[d, low:], scales, count)
        else:
            sums = dot_four(by_row, z[a, low:], z[b, low:], z[c, low:], z[d, low:], count)
            values[a] += sums[0]
            values[b] += sums[1]
            values[c] += sums[2]
            values[d] += sums[3]


def _sparse_sweep(
    z: SparseColumns, columns: Indices, values: Floats, by_row: Floats, low: int, to_rows: np.bool_
) -> None:
    if not to_rows:
        total = total_of(by_row, len(by_row))
        for j in columns:
            values[j] += column_dot(z, j, by_row, len(by_row), total)
        return
    shift = 0.0
    for j in columns:
        rows, entries = z.rows[z.starts[j] : z.starts[j + 1]], z.values[z.starts[j] :]
        scale = values[j]
        shift += scale * z.shifts[j]
        for at in range(len(rows)):
            by_row[rows[at]] += scale * entries[at]
    for i in range(len(by_row)):
        by_row[i] -= shift


def _no(z: Any) -> bool:
    return False


def _yes(z: Any) -> bool:
    return True


is_sparse = by_layout(_no, _yes)
# Write out column j in full.
copy_column = by_layout(_dense_column, _sparse_column)
# Column j's product with `count` values by row, whose sum is `total`.
column_dot = by_layout(_dense_dot, _sparse_dot)
# Add Z values to by_row if `to_rows`, else Z' by_row to values, over some columns. The rows
# begin at `low`; sparse columns are only ever swept whole.
sweep = by_layout(_dense_sweep, _sparse_sweep)


@helper
def sort_by_output(members: Indices, width: int, columns: Indices, starts: Indices) -> None:
    """List the members' columns, output by output and otherwise in order, and where each begins."""
    for k in range(len(starts)):
        starts[k] = 0
    if len(starts) == 2:  # division is slow, and a single output needs none
        starts[1] = len(members)
        for a in range(len(members)):
            columns[a] = members[a]
        return
    for variable in members:
        starts[variable // width] += 1
    for k in range(1, len(starts)):
        starts[k] += starts[k - 1]
    for a in range(len(members) - 1, -1, -1):
        k = members[a] // width
        starts[k] -= 1
        columns[starts[k]] = members[a] - k * width
