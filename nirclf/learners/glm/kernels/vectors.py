"""Loops over vectors, written so that they vectorise."""

from nirclf.learners.glm.kernels.jit import helper
from nirclf.support.arrays import Floats

Four = tuple[float, float, float, float]


@helper
def total_of(values: Floats, count: int) -> float:
    """The sum of the first `count` values."""
    total = 0.0
    for i in range(count):
        total += values[i]
    return total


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
