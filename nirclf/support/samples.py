"""Sums and means over rows that are not independent, because several are one sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nirclf.support.arrays import Floats, Indices


@dataclass(frozen=True)
class Samples:
    """Which sample each row belongs to."""

    of_row: Indices  # numbered from 0, with no gaps

    @classmethod
    def of(cls, groups: Indices | None, rows: int) -> "Samples":
        """One sample for each group or, with no groups, for each row."""
        return cls(np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1])

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Indices:
        """The rows in each sample."""
        return np.bincount(self.of_row)

    @property
    def has_replicates(self) -> bool:
        """Whether any sample has several rows."""
        return len(self) < len(self.of_row)

    @property
    def effective(self) -> float:
        """How many samples of equal size these are worth."""
        return effective_count(self.sizes)

    @property
    def degrees_of_freedom(self) -> float:
        """Those of a variance among the samples; one sample has no variance."""
        return max(1.0, self.effective - 1) if len(self) > 1 else np.nan

    def totals(self, values: Floats) -> Floats:
        """Each sample's sum, from (rows,) to (samples,) or from (k, rows) to (k, samples)."""
        if values.ndim == 1:
            return np.asarray(np.bincount(self.of_row, values), np.float64)
        starts = np.cumsum(self.sizes) - self.sizes
        return np.add.reduceat(values[:, np.argsort(self.of_row, kind="stable")], starts, axis=1)

    def means(self, values: Floats) -> Floats:
        """Each sample's mean, shaped as its `totals` are."""
        return self.totals(values) / self.sizes

    @cached_property
    def first_rows(self) -> Indices:
        """The row at which each sample first appears."""
        return np.unique(self.of_row, return_index=True)[1]

    def agree_on(self, values: Floats) -> bool:
        """Whether all the rows of each sample have one value."""
        return np.array_equal(values[self.first_rows][self.of_row], values)

    def variance_of_mean(self, values: Floats) -> float:
        """By leaving out each sample in turn. For single rows it is the usual s^2 / n."""
        if len(self) < 2:
            return np.nan
        shifts = self.totals(values - values.mean()) / (len(values) - self.sizes)
        return float(shifts @ shifts) * (len(self) - 1) / len(self)


def effective_count(weights: Floats | Indices) -> float:
    """Kish's: how many equal weights would give as steady a mean."""
    return float(weights.sum() ** 2 / (weights @ weights))
