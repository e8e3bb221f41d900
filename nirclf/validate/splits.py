"""Random splits and folds: stratified, grouped and repeated in any combination."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nirclf.errors import InputError
from nirclf.support.arrays import Indices


@dataclass(frozen=True)
class Split:
    number: int
    held_out: Indices
    given_train: Indices | None = None  # if not simply all the other rows

    def train(self, rows: int) -> Indices:
        if self.given_train is not None:
            return self.given_train
        keep = np.ones(rows, bool)
        keep[self.held_out] = False
        return np.flatnonzero(keep)


def as_splits(held_out: Sequence[Indices]) -> list[Split]:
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
        self.unit_of = (
            np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        self.sizes = np.bincount(self.unit_of)
        rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
        rarest = np.full(len(self.sizes), len(rarity))
        np.minimum.at(rarest, self.unit_of, rarity[strata])
        self.strata = [units for rank in rarity if len(units := np.flatnonzero(rarest == rank))]

    def hold_out(self, fraction: float, rng: np.random.Generator, keep: int = 1) -> Indices:
        """That share of the rows, rounded down, leaving each stratum at least `keep` groups."""
        exact = fraction * np.array([self.sizes[units].sum() for units in self.strata])
        quotas = np.floor(exact + 1e-9).astype(np.int64)
        room = np.array([len(units) - keep for units in self.strata])
        by_remainder = np.lexsort((rng.random(len(exact)), quotas - exact, quotas >= room))
        quotas[by_remainder[: max(1, int(exact.sum() + 1e-9)) - quotas.sum()]] += 1
        held = np.zeros(len(self.sizes), bool)
        for units, quota, most in zip(self.strata, quotas, room, strict=True):
            order = rng.permutation(units)
            midpoints = np.cumsum(self.sizes[order]) - self.sizes[order] / 2
            wanted = max(int(quota > 0), int(np.searchsorted(midpoints, quota)))
            held[order[: max(0, min(wanted, most))]] = True
        return np.flatnonzero(held[self.unit_of])

    def random_splits(self, count: int, fraction: float, rng: np.random.Generator) -> list[Split]:
        held_out = [self.hold_out(fraction, rng).astype(np.int32) for _ in range(count)]
        if not all(map(len, held_out)):
            raise InputError("There are too few rows or groups to hold any out for validation.")
        return as_splits(held_out)  # type: ignore[arg-type]

    def folds(self, count: int, repeats: int, rng: np.random.Generator) -> list[Split]:
        if count > len(self.sizes):
            units = "rows" if len(self.sizes) == len(self.unit_of) else "groups"
            raise InputError(
                f"{count} folds need as many {units}, but there are {len(self.sizes)}."
            )
        dealt = (self._deal(count, rng)[self.unit_of] for _ in range(repeats))
        return as_splits([np.flatnonzero(fold == k) for fold in dealt for k in range(count)])

    def _deal(self, count: int, rng: np.random.Generator) -> Indices:
        fold = np.empty(len(self.sizes), np.int64)
        shuffled = [rng.permutation(units) for units in self.strata]
        if np.ptp(self.sizes) == 0:
            fold[np.concatenate(shuffled)] = np.arange(len(fold)) % count
            return fold
        totals = [0] * count
        for units in shuffled:
            # Each group joins the fold with the least of its stratum, the very large ones first.
            large = self.sizes[units] > self.sizes[units].sum() / (2 * count)
            lightest = sorted((0, totals[k], k) for k in range(count))
            for unit in units[np.argsort(~large, kind="stable")].tolist():
                load, _, k = lightest[0]
                size = int(self.sizes[unit])
                fold[unit], totals[k] = k, totals[k] + size
                heapq.heapreplace(lightest, (load + size, totals[k], k))
        return fold
