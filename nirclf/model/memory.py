"""What a model remembers of its training rows: enough to know them again, and no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nirclf.data.dataset import Dataset
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.packing import pack, unpack

_FEWEST_OWN_COLUMNS = 3  # in fewer, two different rows could well agree in every digit
_CELLS_AT_ONCE = 250_000  # bounds the copies that hashing makes
# The constants of SplitMix64. They are part of the saved format.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


@dataclass(frozen=True)
class RowHashes:
    """A hash of each training row in some columns. No value can be worked back from one."""

    columns: Indices
    hashes: NDArray[np.uint64]  # sorted, so that they do not even show the rows' order

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {"columns": self.columns.tolist(), "hashes": pack(self.hashes)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "RowHashes":
        """The inverse of `to_dict`."""
        return cls(np.array(saved["columns"], np.int64), unpack(saved["hashes"]))


def remember(x: Floats, continuous: Indices, needed: Sequence[int]) -> tuple[RowHashes, ...]:
    """Hashes over the continuous columns, and over those that a file for the model must have."""
    own = np.intersect1d(continuous, needed)
    choices = [continuous] if len(continuous) else []
    if _FEWEST_OWN_COLUMNS <= len(own) < len(continuous):
        choices.append(own)
    return tuple(RowHashes(columns, np.unique(_hash_rows(x, columns))) for columns in choices)


def recognise(memory: Sequence[RowHashes], rows: Dataset) -> Flags:
    """Which of the rows trained the model, as far as their columns can tell."""
    for known in memory:
        if rows.absent.isdisjoint(known.columns.tolist()):
            return np.isin(_hash_rows(rows.x, known.columns), known.hashes)
    return np.zeros(len(rows), bool)


def _hash_rows(x: Floats, columns: Indices) -> NDArray[np.uint64]:
    keys = _mix(_GOLDEN * np.arange(1, len(columns) + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = np.zeros(len(x), np.uint64)
    step = max(1, _CELLS_AT_ONCE // len(x))
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        # In single precision, so that a file saved again by another program still matches.
        with np.errstate(over="ignore"):
            values = x[:, columns[part]].astype(np.float32) + np.float32(0)  # -0 becomes 0
        values[np.isnan(values)] = np.inf  # a gap has many bit patterns
        hashes += (values.view(np.uint32) * keys[part]).sum(axis=1, dtype=np.uint64)
    return _mix(hashes)


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = (values ^ (values >> np.uint64(30))) * _MIXERS[0]
    values = (values ^ (values >> np.uint64(27))) * _MIXERS[1]
    return values ^ (values >> np.uint64(31))
