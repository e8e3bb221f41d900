"""Splits that train on earlier rows and are judged on later ones."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.support.arrays import Floats, Indices
from nirclf.support.samples import Samples
from nirclf.validate.splits import Split

# The share of the rows that only trains: a fit on fewer would ask for too strong a penalty.
_FIRST_WINDOW = 1 / 3
# In choosing a cut, a row that is on neither side counts as this many on the wrong one.
_COST_OF_LOST_ROW = 2


@dataclass(frozen=True)
class Timeline:
    """When each row's sample begins and ends, and the times at which the rows can be cut.

    Samples that end before a cut train, and those that begin at it or later are held out.
    One that spans it is on neither side.
    """

    starts: Floats
    ends: Floats
    cuts: Floats  # rising

    @classmethod
    def of(cls, times: Floats, groups: Indices | None) -> "Timeline":
        """With every cut that leaves some sample on each side."""
        samples = Samples.of(groups, len(times))
        starts, ends = np.full(len(samples), np.inf), np.full(len(samples), -np.inf)
        np.minimum.at(starts, samples.of_row, times)
        np.maximum.at(ends, samples.of_row, times)
        cuts = np.unique(starts[starts > ends.min()])
        return cls(starts[samples.of_row], ends[samples.of_row], cuts)

    def after(self, time: float) -> "Timeline":
        """With only the cuts that are later than this."""
        return replace(self, cuts=self.cuts[self.cuts > time])

    def first_ends(self, values: Floats) -> Floats:
        """For each different value, when the first sample that has it ends; in rising order."""
        by_end = np.argsort(self.ends, kind="stable")
        return np.sort(self.ends[by_end][np.unique(values[by_end], return_index=True)[1]])

    def usual_folds(self, most: int) -> int:
        """As many as there are cuts past the first window, but two if it can be."""
        is_past = self._earlier_rows() >= _FIRST_WINDOW * len(self.starts)
        return min(most, len(self.cuts), max(2, int(is_past.sum())))

    def hold_out(self, fraction: float) -> Split:
        """The latest rows, as near to that share as a cut allows."""
        (cut,) = self._choose(np.array([1 - fraction]))
        return self._split(0, cut, np.inf)

    def folds(self, count: int) -> list[Split]:
        """Successive stretches of the rows, each with all the earlier ones to train on."""
        cuts = self._choose(np.linspace(_FIRST_WINDOW, 1, count, endpoint=False))
        stretches = zip(cuts, [*cuts[1:], np.inf], strict=True)
        return [self._split(number, *ends) for number, ends in enumerate(stretches)]

    def _earlier_rows(self) -> Indices:
        """How many rows' samples begin before each cut."""
        return np.searchsorted(np.sort(self.starts), self.cuts)

    def _choose(self, shares: Floats) -> list[float]:
        """A different cut for each share of the rows that should lie before one."""
        earlier = self._earlier_rows()
        lost = earlier - np.searchsorted(np.sort(self.ends), self.cuts)
        chosen, first = [], 0
        for done, share in enumerate(shares, 1):
            costs = np.abs(earlier - share * len(self.starts)) + _COST_OF_LOST_ROW * lost
            stop = len(self.cuts) - (len(shares) - done)  # leaves a cut for each share to come
            best = first + int(costs[first:stop].argmin())
            chosen.append(float(self.cuts[best]))
            first = best + 1
        return chosen

    def _split(self, number: int, cut: float, next_cut: float) -> Split:
        held_out = np.flatnonzero((self.starts >= cut) & (self.starts < next_cut))
        return Split(number, held_out, np.flatnonzero(self.ends < cut), is_forward=True)
