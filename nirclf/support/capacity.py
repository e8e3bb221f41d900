"""Refuse work that cannot fit in the machine's memory, before it starts."""

from functools import cache

from nirclf.errors import InputError

_BYTES_A_NUMBER = 8


@cache
def memory_bytes() -> float:
    """The machine's memory."""
    import psutil

    return psutil.virtual_memory().total


def fits(numbers: float) -> bool:
    """Whether so many doubles can be held at once."""
    return numbers * _BYTES_A_NUMBER <= memory_bytes()


def require_room(numbers: float, what: str, cure: str) -> None:
    """Refuse `what` unless it fits."""
    if not fits(numbers):
        needed, there = numbers * _BYTES_A_NUMBER / 1e9, memory_bytes() / 1e9
        raise InputError(f"{what} needs about {needed:,.1f} GB of memory, of {there:,.1f}. {cure}")
