"""What a model remembers of its training rows: enough to know them again, and no more."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from nirclf.data.dataset import Dataset
from nirclf.model.rounding import roundings
from nirclf.support.arrays import Flags, Floats, Indices, is_sparse
from nirclf.support.packing import pack, unpack

_FEWEST_OWN_COLUMNS = 3  # in fewer, two different rows could well agree in every digit
_CELLS_AT_ONCE = 250_000  # bounds the copies that hashing makes
# Where a larger share of the training rows have a twin, an equal row is no sign of anything.
_MOST_TWINS = 0.1
_BEYOND_CHANCE = 3  # standard deviations, by which the matches must exceed those expected
_ROUNDED_COLUMNS = 64  # two scans of a sample do not round alike in so many
_MOST_ROUNDED_ROWS = 5000  # each rounding costs another pass and another hash for each row
# The constants of SplitMix64. They are part of the saved format.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


@dataclass(frozen=True)
class RowHashes:
    """A hash of each training row in some columns."""

    columns: Indices
    hashes: NDArray[np.uint64]  # sorted, so that they do not even show the rows' order
    chance: float = 0.0  # that a new row equals a training row
    is_rounded: bool = False  # whether they are of the rows as exports with fewer digits have them

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {
            "columns": self.columns.tolist(),
            "hashes": pack(self.hashes),
            "chance": self.chance,
            "rounded": self.is_rounded,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "RowHashes":
        """The inverse of `to_dict`."""
        return cls(
            columns=np.array(saved["columns"], np.int64),
            hashes=unpack(saved["hashes"]),
            chance=float(saved["chance"]),
            is_rounded=bool(saved["rounded"]),
        )

    def matches(self, x: Floats) -> Flags:
        """Which rows are among these; none, if no more are than chance would give."""
        is_equal = np.isin(_hash_rows(x, self.columns), self.hashes)
        expected = self.chance * len(is_equal)
        if is_equal.sum() > expected + _BEYOND_CHANCE * math.sqrt(expected):
            return is_equal
        return np.zeros_like(is_equal)


def remember(x: Floats, continuous: Indices, needed: Sequence[int]) -> tuple[RowHashes, ...]:
    """Hashes over the telling columns, and over those that a file for the model must have."""
    telling = continuous if len(continuous) else np.arange(x.shape[1])
    own = np.intersect1d(telling, needed)
    choices = [telling, own] if _FEWEST_OWN_COLUMNS <= len(own) < len(telling) else [telling]
    if len(continuous):
        memory = [RowHashes(columns, np.unique(_hash_rows(x, columns))) for columns in choices]
        return (*memory, *_remember_rounded(x, continuous))
    return tuple(filter(None, (_remember_if_distinct(x, columns) for columns in choices)))


def recognise(memory: Sequence[RowHashes], rows: Dataset) -> Flags:
    """Which of the rows trained the model, as far as their columns can tell."""
    usable = [known for known in memory if rows.absent.isdisjoint(known.columns.tolist())]
    exact = [known for known in usable if not known.is_rounded]
    rounded = [known for known in usable if known.is_rounded]
    is_known = np.zeros(len(rows), bool)
    for known in exact[:1] + rounded:  # the first of the exact ones has the most columns
        is_known |= known.matches(rows.x)
    return is_known


def _remember_if_distinct(x: Floats, columns: Indices) -> RowHashes | None:
    """In a narrow or discrete table, the training rows show how often rows agree by chance."""
    hashes, counts = np.unique(_hash_rows(x, columns), return_counts=True)
    twins = int(counts[counts > 1].sum())
    if twins > _MOST_TWINS * counts.sum():
        return None
    return RowHashes(columns, hashes, chance=(twins + 1) / x.shape[0])


def _remember_rounded(x: Floats, continuous: Indices) -> list[RowHashes]:
    """New rows are hashed as they stand, so only one with so few digits can match these."""
    if len(x) > _MOST_ROUNDED_ROWS:
        return []
    columns = continuous[:: math.ceil(len(continuous) / _ROUNDED_COLUMNS)]
    block, places = x[:, columns], np.arange(len(columns))
    different_rows = len(np.unique(_hash_rows(block, places)))
    versions = [np.unique(_hash_rows(rounded, places)) for rounded in roundings(block)]
    # A rounding that confuses two training rows would confuse a new scan with them too.
    telling = [hashes for hashes in versions if len(hashes) == different_rows]
    if not telling:
        return []
    return [RowHashes(columns, np.unique(np.concatenate(telling)), is_rounded=True)]


def _hash_rows(x: Floats, columns: Indices) -> NDArray[np.uint64]:
    keys = _mix(_GOLDEN * np.arange(1, len(columns) + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = np.zeros(x.shape[0], np.uint64)
    if is_sparse(x):  # a zero adds nothing to a hash
        cells = cast(Any, x[:, columns]).tocoo()
        np.add.at(hashes, cells.row, _bits(cells.data) * keys[cells.col])
        return _mix(hashes)
    step = max(1, _CELLS_AT_ONCE // len(x))
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        hashes += (_bits(x[:, columns[part]]) * keys[part]).sum(axis=1, dtype=np.uint64)
    return _mix(hashes)


def _bits(values: Floats) -> NDArray[np.uint32]:
    """In single precision, so that a file saved again by another program still matches."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # -0 becomes 0
    single[np.isnan(single)] = np.inf  # a gap has many bit patterns
    return single.view(np.uint32)


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = (values ^ (values >> np.uint64(30))) * _MIXERS[0]
    values = (values ^ (values >> np.uint64(27))) * _MIXERS[1]
    return values ^ (values >> np.uint64(31))
