"""Random splits and folds: stratified, grouped and repeated in any combination."""

import heapq
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nirclf.errors import InputError
from nirclf.support.arrays import Indices
from nirclf.validate.replicates.groups import number_by_first_row

# Added before rounding down, since 0.29 * 100 falls just short of 29.
_SLACK = 1e-9
_BATCH = 100  # random splits that are held at once, which is the usual number


@dataclass(frozen=True)
class Split:
    """The rows that one fit is judged on. Its number seeds that fit's random draws."""

    number: int
    held_out: Indices
    given_train: Indices | None = None  # if not simply all the other rows
    is_forward: bool = False  # one of successive stretches of time, which share no held-out row

    def train(self, rows: int) -> Indices:
        """The training rows, in a dataset of so many rows."""
        if self.given_train is not None:
            return self.given_train
        keep = np.ones(rows, bool)
        keep[self.held_out] = False
        return np.flatnonzero(keep)


@dataclass(frozen=True)
class _RandomSplits(Sequence[Split]):
    """Splits that are drawn a batch at a time, when they are needed. Each has its own seed."""

    draw: Callable[[int], list[Split]]
    numbers: range
    batches: dict[int, list[Split]]  # the latest; each part of the splits has its own

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _RandomSplits(self.draw, self.numbers[index], dict(self.batches))
        batch, place = divmod(self.numbers[index], _BATCH)
        splits = self.batches.get(batch) or self.draw(batch)
        if batch not in self.batches:
            self.batches.clear()
            self.batches[batch] = splits
        return splits[place]


def as_splits(held_out: Sequence[Indices]) -> list[Split]:
    """Numbered splits that hold out these rows and train on all the others."""
    return [Split(number, rows) for number, rows in enumerate(held_out)]


def partitions(splits: Sequence[Split], rows: int) -> list[slice]:
    """The runs of splits that each hold out every row once; none unless all the splits do."""
    runs, start, size = [], 0, 0
    for stop, split in enumerate(splits, 1):
        size += len(split.held_out)
        if size >= rows:
            held = np.concatenate([split.held_out for split in splits[start:stop]])
            if size > rows or not np.bincount(held, minlength=rows).all():
                return []
            runs.append(slice(start, stop))
            start, size = stop, 0
    return runs if size == 0 else []


class Sampler:
    """Draws whole groups, each counted in the rarest stratum among its rows."""

    def __init__(self, rows: int, strata: Indices | None, groups: Indices | None) -> None:
        strata = np.zeros(rows, np.int64) if strata is None else strata
        # A unit is what is drawn: a group, or a row if there are no groups.
        self.unit_of = np.arange(rows) if groups is None else number_by_first_row(groups)
        self.sizes = np.bincount(self.unit_of)
        size_ranks = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
        rarest = np.full(len(self.sizes), len(size_ranks))
        np.minimum.at(rarest, self.unit_of, size_ranks[strata])
        units_by_stratum = (np.flatnonzero(rarest == rank) for rank in size_ranks)
        self.strata = [units for units in units_by_stratum if len(units)]

    def hold_out(self, fraction: float, rng: np.random.Generator, keep: int = 1) -> Indices:
        """That share of the rows, rounded down, leaving each stratum at least `keep` groups."""
        spare = np.array([len(units) - keep for units in self.strata])
        quotas = self._quotas(fraction, spare, rng)
        held = np.zeros(len(self.sizes), bool)
        for units, quota, most in zip(self.strata, quotas, spare, strict=True):
            order = rng.permutation(units)
            # A group is taken if more than half of it fits the quota.
            midpoints = np.cumsum(self.sizes[order]) - self.sizes[order] / 2
            wanted = max(1, int(np.searchsorted(midpoints, quota))) if quota > 0 else 0
            held[order[: max(0, min(wanted, most))]] = True
        return np.flatnonzero(held[self.unit_of])

    def _quotas(self, fraction: float, spare: Indices, rng: np.random.Generator) -> Indices:
        """How many rows each stratum should give."""
        exact = fraction * np.array([self.sizes[units].sum() for units in self.strata])
        quotas = np.floor(exact + _SLACK).astype(np.int64)
        left_over = max(1, int(exact.sum() + _SLACK)) - quotas.sum()
        # These go to strata with units to spare, by largest remainder and then by lot.
        preference = np.lexsort((rng.random(len(exact)), quotas - exact, quotas >= spare))
        quotas[preference[:left_over]] += 1
        return quotas

    def random_splits(
        self, count: int, fraction: float, rng: np.random.Generator
    ) -> Sequence[Split]:
        """Independent splits, each holding out that share of the rows."""
        start: Any = deepcopy(rng.bit_generator)
        splits = _RandomSplits(partial(self._draw_batch, fraction, start, count), range(count), {})
        if not len(splits[0].held_out):
            raise InputError("There are too few rows or groups to hold any out for validation.")
        return splits

    def _draw_batch(self, fraction: float, start: Any, count: int, batch: int) -> list[Split]:
        rng, first = np.random.Generator(start.jumped(batch)), batch * _BATCH
        # 32 bits halve the memory that the splits of a tall table take.
        return [
            Split(number, self.hold_out(fraction, rng).astype(np.int32))
            for number in range(first, min(count, first + _BATCH))
        ]

    def folds(self, count: int, repeats: int, rng: np.random.Generator) -> list[Split]:
        """`count` folds that cover every row once, dealt afresh for each repeat."""
        if count > len(self.sizes):
            units = "rows" if len(self.sizes) == len(self.unit_of) else "groups"
            raise InputError(
                f"{count} folds need as many {units}, but there are {len(self.sizes)}."
            )
        dealt = (self._deal(count, rng)[self.unit_of] for _ in range(repeats))
        return as_splits([np.flatnonzero(fold == k) for fold in dealt for k in range(count)])

    def _deal(self, count: int, rng: np.random.Generator) -> Indices:
        """The fold of each unit."""
        shuffled = [rng.permutation(units) for units in self.strata]
        if np.ptp(self.sizes) > 0:
            return self._deal_unequal(count, shuffled)
        fold = np.empty(len(self.sizes), np.int64)
        fold[np.concatenate(shuffled)] = np.arange(len(fold)) % count
        return fold

    def _deal_unequal(self, count: int, shuffled: list[Indices]) -> Indices:
        """Each group joins the fold with the least of its stratum, the very large ones first."""
        fold = np.empty(len(self.sizes), np.int64)
        totals = [0] * count
        for units in shuffled:
            half_a_fold = self.sizes[units].sum() / (2 * count)
            large = self.sizes[units] > half_a_fold
            lightest = sorted((0, totals[k], k) for k in range(count))
            for unit in units[np.argsort(~large, kind="stable")].tolist():
                load, _, k = lightest[0]
                size = int(self.sizes[unit])
                fold[unit], totals[k] = k, totals[k] + size
                heapq.heapreplace(lightest, (load + size, totals[k], k))
        return fold
