"""What the binary readers share: reads that stay inside the file, and checked axes."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.support.arrays import Floats

# Axes that differ by less than this share of a step differ only by rounding.
_ROUNDING = 0.01
# No instrument's axis comes near this, and the differences of such numbers cannot overflow.
_LARGEST_POSITION = 1e30
# A fraction passes 1 by noise or gloss, but a tenth of its points do not pass this.
_LARGEST_FRACTION = 2.0
_SHARE_OF_SPIKES = 0.1
_PERCENTAGES = {
    Quantity.REFLECTANCE: Quantity.PERCENT_REFLECTANCE,
    Quantity.TRANSMITTANCE: Quantity.PERCENT_TRANSMITTANCE,
}


@dataclass(frozen=True)
class BinaryFile:
    """A file's bytes. Every read is checked against their number before anything is allocated."""

    source: str
    content: bytes
    order: str = "<"  # of the bytes in a number, as `struct` writes it

    def refusal(self, cause: str) -> InputError:
        """The error that names this file, followed by the cause."""
        return InputError(f"{self.source} {cause}.")

    def interferogram(self) -> InputError:
        """The error for a signal that has not been transformed."""
        return self.refusal("holds an interferogram, not a spectrum")

    def wrong_count(self, points: float) -> InputError:
        """The error for a number of points that the data contradict."""
        return self.refusal(f"has a wrong point count: its data do not fit the {points:g} stated")

    def require(self, start: int, size: int) -> None:
        """Refuse the file unless it has these bytes."""
        if start < 0 or size < 0:
            raise self.refusal("is damaged: a block has a negative size or position")
        if start + size > len(self.content):
            raise self.refusal(
                f"is truncated or damaged: it has {len(self.content):,} bytes, "
                f"but needs at least {start + size:,}"
            )

    def require_end(self, start: int, stop: int, points: int) -> None:
        """Refuse numbers that the point count leaves unread. Padding and text may follow."""
        if start > stop or not self.content[start:stop].isascii():
            raise self.wrong_count(points)

    def fields(self, layout: str, start: int) -> tuple[Any, ...]:
        """The fields of a `struct` layout."""
        self.require(start, struct.calcsize(self.order + layout))
        return struct.unpack_from(self.order + layout, self.content, start)

    def numbers(self, kind: str, start: int, count: int) -> Floats:
        """An array of a NumPy type such as `f4`, in double precision."""
        stored = np.dtype(self.order + kind)
        self.require(start, count * stored.itemsize)
        with np.errstate(invalid="ignore"):  # blanked points may be signalling NaNs
            return np.frombuffer(self.content, stored, count, start).astype(np.float64)

    def text(self, start: int, size: int) -> str:
        """The text of a field, up to its first zero."""
        self.require(start, size)
        return self.content[start : start + size].partition(b"\0")[0].decode("latin-1").strip()

    def even_axis(self, first: float, last: float, points: int) -> Floats:
        """Evenly spaced positions. Read the values first, which proves the count."""
        self._require_positions(np.array([first, last]))
        return self.shared_axis([np.linspace(first, last, points)])

    def shared_axis(self, axes: Sequence[Floats]) -> Floats:
        """The one rising or falling axis that all the file's spectra are on."""
        first = axes[0]
        if len(first) < 2:
            raise self.refusal("holds no spectrum: it has fewer than two points")
        for axis in axes:
            self._require_positions(axis)
        steps = np.diff(first)
        slack = _ROUNDING * np.abs(steps).min()
        if any(len(axis) != len(first) or np.abs(axis - first).max() > slack for axis in axes):
            raise self.refusal("holds spectra on different axes, which cannot form one table")
        if not ((steps > 0).all() or (steps < 0).all()):
            raise self.refusal("has an axis that neither rises nor falls throughout")
        return first

    def _require_positions(self, positions: Floats) -> None:
        if not (np.abs(positions) < _LARGEST_POSITION).all():
            raise self.refusal("is damaged: its axis has an impossible position")


def exceeds_fractions(values: Floats) -> bool:
    """Whether the values are too large to be a ratio with a full scale of 1."""
    return bool((values > _LARGEST_FRACTION).mean() > _SHARE_OF_SPIKES)


def fraction_or_percent(ratio: Quantity, values: Floats) -> Quantity:
    """Reflectance or transmittance on the values' scale, for formats that do not state one."""
    if ratio in _PERCENTAGES and exceeds_fractions(values):
        return _PERCENTAGES[ratio]
    return ratio
