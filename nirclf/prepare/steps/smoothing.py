"""Savitzky-Golay smoothing and derivatives."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from nirclf.prepare.steps.protocol import Places, Step, Windows
from nirclf.support.arrays import Floats, Indices

_REMEMBERED_FILTERS = 64  # a search uses a few windows, on each run and in every split


@dataclass(frozen=True)
class Smooth(Step):
    """Fits a polynomial to the window around each channel."""

    window: int
    degree: int
    derivative: ClassVar[int] = 0
    by_run = True

    @property
    def fewest_channels(self) -> int:
        """One whole window."""
        return self.window

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """Near the end of a stretch, a window stops moving."""
        offsets = accumulate(runs, initial=0)
        firsts = np.concatenate([next(offsets) + _starts(size, self.window) for size in runs])
        return Windows(firsts, firsts + self.window - 1)

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The polynomial's value or derivative at each channel."""
        return self.apply_along(spectra, tuple(range(spectra.shape[1])))

    def apply_along(self, spectra: Floats, places: Places) -> Floats:
        """Likewise, with each polynomial fitted at its own channels' wavelengths."""
        return (_filter(places, self.window, self.degree, self.derivative) @ spectra.T).T


def _starts(channels: int, window: int) -> Indices:
    return (np.arange(channels) - window // 2).clip(0, channels - window)


@lru_cache(maxsize=_REMEMBERED_FILTERS)
def _filter(places: Places, window: int, degree: int, derivative: int) -> Any:
    """A sparse matrix with a row of weights for each channel."""
    from scipy.sparse import csr_array

    axis, channels = np.array(places), len(places)
    windows = _starts(channels, window)[:, None] + np.arange(window)
    offsets = axis[windows] - axis[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)  # scaling by it keeps high powers accurate
    shapes, shape_of = np.unique(offsets / reach, axis=0, return_inverse=True)  # few, if even
    fits = np.linalg.pinv(np.polynomial.polynomial.polyvander(shapes, degree))[:, derivative]
    weights = fits[shape_of] * math.factorial(derivative) / reach**derivative
    row_starts = window * np.arange(channels + 1)
    return csr_array((weights.ravel(), windows.ravel(), row_starts), shape=(channels, channels))


class FirstDerivative(Smooth):
    """The smoothed slope, which is free of any offset."""

    derivative = 1


class SecondDerivative(Smooth):
    """The smoothed curvature, which is free of any offset and tilt."""

    derivative = 2
