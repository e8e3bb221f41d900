"""Steps that leave fewer columns than they are given."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from nirclf.errors import InputError
from nirclf.prepare.steps.protocol import SPAN, Names, Step, Windows, positions
from nirclf.support.arrays import ROUNDING, Floats
from nirclf.support.values import Rule


@dataclass(frozen=True)
class Range(Step):
    """Keeps the channels between two wavelengths, or two channel numbers."""

    low: float
    high: float

    def learn(self, names: Names, training: Floats) -> Floats:
        """One row: the first channel in the range, and the first beyond it."""
        places = positions(names)
        first, beyond = (places < self.low).sum(), (places <= self.high).sum()
        if first == beyond:
            raise InputError(
                f"--pretreat {Rule('range', (self.low, self.high))} holds no channel; they run "
                f"from {places[0]:g} to {places[-1]:g}."
            )
        return np.array([[first, beyond]], np.float64)

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The channels in the range."""
        first, beyond = _bounds(learnt)
        return spectra[:, first:beyond]

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """Each channel in the range by itself."""
        return Windows.single(np.arange(*_bounds(learnt)))

    def rename(self, names: Names, learnt: Floats | None) -> Names:
        """What is left of each run that reaches into the range."""
        first, beyond = _bounds(learnt)
        parts, start = [], 0
        for run in names:
            parts.append(run[max(0, first - start) : max(0, beyond - start)])
            start += len(run)
        return tuple(part for part in parts if part)


def _bounds(learnt: Floats | None) -> tuple[int, int]:
    assert learnt is not None
    return int(learnt[0, 0]), int(learnt[0, 1])


@dataclass(frozen=True)
class Bin(Step):
    """Averages adjacent channels. The last bin of a run may be narrower."""

    width: int
    by_run = True

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The mean of each bin."""
        starts = np.arange(0, spectra.shape[1], self.width)
        return np.add.reduceat(spectra, starts, axis=1) / np.diff(starts, append=spectra.shape[1])

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """The channels of each bin."""
        stretches = pairwise(accumulate(runs, initial=0))
        firsts = np.concatenate([np.arange(*ends, self.width) for ends in stretches])
        return Windows(firsts, np.r_[firsts[1:], sum(runs)] - 1)

    def rename(self, names: Names, learnt: Floats | None) -> Names:
        """Each bin is called by its first and last channel."""
        return tuple(self._bin_names(run) for run in names)

    def _bin_names(self, run: tuple[str, ...]) -> tuple[str, ...]:
        bins = (run[start : start + self.width] for start in range(0, len(run), self.width))
        return tuple(f"{channels[0]}{SPAN}{channels[-1]}" for channels in bins)


@dataclass(frozen=True)
class PrincipalComponents(Step):
    """Replaces the channels by scores on the training rows' first components."""

    count: int
    learns_from_rows = True
    gives_spectrum = False

    def learn(self, names: Names, training: Floats) -> Floats:
        """The mean spectrum, then a row of loadings for each component."""
        mean = training.mean(axis=0)
        _, singular_values, loadings = np.linalg.svd(training - mean, full_matrices=False)
        rank = int((singular_values > ROUNDING * singular_values[0]).sum())
        if self.count > rank:
            raise InputError(
                f"pca:{self.count} asks too much: a split's spectra have {rank} components."
            )
        loadings = loadings[: self.count]
        # A component's sign is arbitrary, so fix it: its largest loading is positive.
        largest = loadings[np.arange(len(loadings)), np.abs(loadings).argmax(axis=1)]
        return np.vstack([mean, loadings * np.sign(largest)[:, None]])

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The scores."""
        assert learnt is not None
        mean, loadings = learnt[0], learnt[1:]
        return (spectra - mean) @ loadings.T

    def rename(self, names: Names, learnt: Floats | None) -> Names:
        """PC1, PC2 and so on."""
        return (tuple(f"PC{k + 1}" for k in range(self.count)),)
