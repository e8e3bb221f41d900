"""Work on an upper triangular factor R, of which only a leading block is in use."""

import math

from nirclf.learners.glm.kernels.jit import helper
from nirclf.learners.glm.kernels.vectors import add_four, add_scaled, dot, dot_four
from nirclf.support.arrays import Floats

_MIN_PIVOT_SHARE = 1e-10  # a pivot that shrinks further has lost most of its digits


@helper
def rank_one(upper: Floats, vector: Floats, first: int, order: int, sign: float) -> bool:
    """Add or subtract vector vector' in the trailing block; False if that loses definiteness."""
    for a in range(first, order):
        pivot = upper[a, a] * upper[a, a] + sign * vector[a] * vector[a]
        if not pivot > _MIN_PIVOT_SHARE * upper[a, a] * upper[a, a]:
            return False
        pivot = math.sqrt(pivot)
        cosine, sine = upper[a, a] / pivot, vector[a] / pivot
        upper[a, a] = pivot
        row, rest = upper[a, a + 1 : order], vector[a + 1 : order]
        for b in range(len(row)):
            row[b], rest[b] = (
                cosine * row[b] + sign * sine * rest[b],
                cosine * rest[b] - sine * row[b],
            )
    return True


@helper
def substitute(upper: Floats, order: int, x: Floats) -> None:
    """Solve R'R x = x, four rows at a time; at these sizes twice as fast as BLAS."""
    head = order % 4
    for a in range(head):
        x[a] /= upper[a, a]
        add_scaled(x[a + 1 :], upper[a, a + 1 :], -x[a], order - a - 1)
    for a in range(head, order, 4):
        b, c, d, e = a + 1, a + 2, a + 3, a + 4
        first = x[a] / upper[a, a]
        second = (x[b] - first * upper[a, b]) / upper[b, b]
        third = (x[c] - first * upper[a, c] - second * upper[b, c]) / upper[c, c]
        fourth = x[d] - first * upper[a, d] - second * upper[b, d] - third * upper[c, d]
        x[a], x[b], x[c], x[d] = first, second, third, fourth / upper[d, d]
        scales = -first, -second, -third, -x[d]
        add_four(x[e:], upper[a, e:], upper[b, e:], upper[c, e:], upper[d, e:], scales, order - e)
    for a in range(order - 4, head - 1, -4):
        b, c, d, e = a + 1, a + 2, a + 3, a + 4
        known = dot_four(x[e:], upper[a, e:], upper[b, e:], upper[c, e:], upper[d, e:], order - e)
        fourth = (x[d] - known[3]) / upper[d, d]
        third = (x[c] - known[2] - fourth * upper[c, d]) / upper[c, c]
        second = (x[b] - known[1] - fourth * upper[b, d] - third * upper[b, c]) / upper[b, b]
        first = x[a] - known[0] - fourth * upper[a, d] - third * upper[a, c] - second * upper[a, b]
        x[a], x[b], x[c], x[d] = first / upper[a, a], second, third, fourth
    for a in range(head - 1, -1, -1):
        x[a] = (x[a] - dot(x[a + 1 :], upper[a, a + 1 :], order - a - 1)) / upper[a, a]


@helper
def multiply(upper: Floats, order: int, x: Floats) -> None:
    """Replace x by R'R x."""
    for a in range(order):
        x[a] = dot(upper[a, a:], x[a:], order - a)
    for a in range(order - 1, -1, -1):
        add_scaled(x[a + 1 :], upper[a, a + 1 :], x[a], order - a - 1)
        x[a] *= upper[a, a]


@helper
def delete(upper: Floats, order: int, position: int, scratch: Floats) -> None:
    """Take one row and column out of R'R."""
    last = order - 1
    for b in range(position, last):
        scratch[b] = upper[position, b + 1]
    for a in range(last):
        first = max(a, position)
        target, source = upper[a, first:last], upper[a + (a >= position), first + 1 :]
        for b in range(len(target)):
            target[b] = source[b]
    rank_one(upper, scratch, position, last, 1.0)
