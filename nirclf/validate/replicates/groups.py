"""Groupings of rows: a number for each row, shared by the rows of one sample."""

from collections.abc import Hashable, Iterable

import numpy as np

from nirclf.support.arrays import Flags, Floats, Indices


def number_by_first_row(groups: Indices) -> Indices:
    """The same groups, numbered from 0 as they first appear, so that their names cannot matter."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def group_equal(keys: Iterable[Hashable]) -> Indices:
    """A group for each different key. A row whose key is empty stands alone."""
    numbers: dict[Hashable, int] = {}
    groups = [numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)]
    return np.array(groups, np.int64)


def has_company(groups: Indices) -> Flags:
    """Whether each row shares its group with another."""
    return np.bincount(groups)[groups] > 1


def dissolve(groups: Indices, rows: Indices) -> Indices:
    """The groups, with each of these rows on its own."""
    parted = groups.copy()
    parted[rows] = groups.max() + 1 + rows
    return number_by_first_row(parted)


def without_large_groups(groups: Indices, largest: int) -> Indices:
    """The groups, with the rows of any larger one on their own."""
    return dissolve(groups, np.flatnonzero(np.bincount(groups)[groups] > largest))


def share_with_one_label(groups: Indices, labels: Floats) -> float:
    """Of the groups with several rows, the share whose known labels all agree."""
    sizes = np.bincount(groups)
    lowest, highest = np.full((2, len(sizes)), np.nan)
    np.fmin.at(lowest, groups, labels)
    np.fmax.at(highest, groups, labels)
    return 1 - int((lowest < highest).sum()) / max(1, int((sizes > 1).sum()))


def merge_groups(groups: Indices, others: Indices) -> Indices:
    """Rows that are together in either grouping."""
    while True:
        lowest = np.full(others.max() + 1, len(groups))
        np.minimum.at(lowest, others, groups)
        renamed = np.arange(groups.max() + 1)
        np.minimum.at(renamed, groups, lowest[others])
        if np.array_equal(renamed[groups], groups):
            break
        groups = renamed[groups]
    return number_by_first_row(groups)
