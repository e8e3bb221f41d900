"""What an instrument with band-pass filters would read."""

from dataclasses import dataclass

import numpy as np

from nirclf.prepare.steps.protocol import Names, Step, Windows, positions
from nirclf.support.arrays import Flags, Floats

_REACH = 2.0  # widths to each side, where a filter passes 15 millionths of its peak
_MARGIN = 1.0  # widths to each side, which hold 98% of what it passes
# Closer filters would read so nearly alike that a real instrument's noise hid the difference.
LEAST_GAP = 0.5


@dataclass(frozen=True)
class Filters(Step):
    """At each channel, the mean under a Gaussian of this full width at half height."""

    width: float

    def learn(self, names: Names, training: Floats) -> Floats:
        """Three rows: each channel's position, and the first and last channel of its run."""
        sizes = np.array([len(run) for run in names])
        ends = np.repeat([sizes.cumsum() - sizes, sizes.cumsum() - 1], sizes, axis=1)
        return np.vstack([positions(names), ends])

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """The channels within each filter's reach."""
        assert learnt is not None
        places, starts, ends = learnt[0], *learnt[1:].astype(np.int64)
        firsts = np.searchsorted(places, places - _REACH * self.width)
        lasts = np.searchsorted(places, places + _REACH * self.width, "right") - 1
        return Windows(np.maximum(firsts, starts), np.minimum(lasts, ends))

    def is_covered(self, learnt: Floats) -> Flags:
        """Which filters lie within the spectrum. A real one at an edge would see beyond it."""
        places, starts, ends = learnt[0], *learnt[1:].astype(np.int64)
        room = np.minimum(places - places[starts], places[ends] - places)
        return room >= _MARGIN * self.width

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """Each filter's reading."""
        assert learnt is not None
        places, readings = learnt[0], np.empty(spectra.shape, order="F")
        # On an uneven axis, a channel counts for the stretch that it stands for.
        steps = np.diff(places)
        steps[np.diff(learnt[1]) > 0] = np.nan
        spans = np.nan_to_num(np.fmin(np.r_[np.nan, steps], np.r_[steps, np.nan]), nan=1.0)
        spectra = np.asfortranarray(spectra)
        for centre, (first, last) in enumerate(zip(*self.windows((), learnt), strict=True)):
            band = slice(first, last + 1)
            passed = spans[band] * 0.5 ** (2 * (places[band] - places[centre]) / self.width) ** 2
            readings[:, centre] = spectra[:, band] @ (passed / passed.sum())
        return readings


@dataclass(frozen=True)
class FilterReadings(Filters):
    """Stands in for the filters when the values are their readings already."""

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """Each reading by itself."""
        return Windows.single(np.arange(sum(runs)))

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The values as they are."""
        return spectra
