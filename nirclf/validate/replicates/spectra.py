"""What the rows' values say about which of them are one sample."""

from functools import cached_property

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.support.arrays import SPARSE_SHARE, Floats, Indices
from nirclf.validate.replicates.copies import near_copies
from nirclf.validate.replicates.groups import number_by_first_row
from nirclf.validate.replicates.order import level_axes, runs_of_scans
from nirclf.validate.replicates.sketch import continuous_columns, fingerprints, sketch

# How often a row's fellow must be nearer to it than a stranger is; chance gives a half.
_NEARER_SHARE = 0.7
# So many continuous columns come from an instrument, whatever their names, units and order.
_WIDE_TABLE = 32
_TELLING_ENTRIES = 8  # two samples do not fill the same so many of many cells by chance


class Spectra:
    """A dataset's continuous columns, as evidence of replicates. They need not be a spectrum."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._are_classes = bool(data.target.classes)
        # Absent columns are constant, so they do not count as continuous.
        self._columns = continuous_columns(data.x, data.columns.numeric)

    @property
    def are_comparable(self) -> bool:
        """Whether there are so many continuous columns that two samples cannot agree by chance."""
        return len(self._columns) > 0

    @cached_property
    def copies(self) -> Indices:
        """A group for each different row."""
        return number_by_first_row(fingerprints(self._data.x))

    @cached_property
    def _distinct_points(self) -> Floats:
        first_rows = np.unique(self.copies, return_index=True)[1]
        return sketch(self._data.x, first_rows, self._columns)

    def near_copies(self) -> Indices:
        """A group for each cluster of copies and near-copies."""
        return near_copies(self._distinct_points, len(self._data.target.classes))[self.copies]

    def copies_among_zeros(self) -> Indices | None:
        """In a wide table of mostly zeros, a group for the copies of each well-filled row."""
        x, rows = self._data.x, np.arange(len(self._data))
        if x.shape[1] * SPARSE_SHARE < _TELLING_ENTRIES:
            return None
        entries = (x != 0).sum(axis=1)
        if entries.mean() > SPARSE_SHARE * x.shape[1]:
            return None
        return number_by_first_row(np.where(entries >= _TELLING_ENTRIES, self.copies, -1 - rows))

    def runs(self) -> Indices | None:
        """A group for each run of adjacent scans, if the file has such runs."""
        if len(self._columns) < _WIDE_TABLE and not self._data.has_channels:
            return None  # neighbours in an ordinary table, such as districts, are often alike
        return runs_of_scans(self._distinct_points[self.copies], self._data.y, self._are_classes)

    def look_alike(self, groups: Indices) -> bool:
        """Whether rows are nearer to others of their group than to the rest of their class."""
        if not self.are_comparable:
            return False
        points = level_axes(self._distinct_points)[self.copies]
        classes = np.nan_to_num(self._data.y) if self._are_classes else np.zeros(len(groups))
        fellows, strangers = _random_partners(groups), _random_partners(classes)
        judged = (fellows != np.arange(len(groups))) & (groups[strangers] != groups)
        near, far = (np.linalg.norm(points - points[rows], axis=1) for rows in (fellows, strangers))
        return bool(np.sum((near < far)[judged]) > _NEARER_SHARE * judged.sum())


def _random_partners(kinds: Indices | Floats) -> Indices:
    """For each row, a random one of its kind; now and then that is the row itself."""
    lots = np.random.default_rng(0).random(len(kinds))
    partners = np.empty(len(kinds), np.int64)
    partners[np.argsort(kinds, kind="stable")] = np.lexsort((lots, kinds))
    return partners
