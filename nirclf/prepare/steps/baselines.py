"""Steps that subtract a slowly varying background."""

from dataclasses import dataclass

import numpy as np

from nirclf.prepare.steps.protocol import Places, Step
from nirclf.support.arrays import Floats

_WEIGHT_ABOVE = 0.01  # of a point above the baseline, which is likely part of a peak
_SECOND_DIFFERENCE = np.array([1.0, -2.0, 1.0])


@dataclass(frozen=True)
class Detrend(Step):
    """Subtracts each spectrum's least-squares polynomial."""

    degree: int
    by_run = True

    @property
    def fewest_channels(self) -> int:
        """One more than the polynomial would fit exactly."""
        return self.degree + 2

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The residuals."""
        return self._residuals(spectra, np.linspace(-1, 1, spectra.shape[1]))

    def apply_along(self, spectra: Floats, places: Places) -> Floats:
        """The residuals from a polynomial in the wavelength."""
        return self._residuals(spectra, np.interp(places, (places[0], places[-1]), (-1, 1)))

    def _residuals(self, spectra: Floats, axis: Floats) -> Floats:
        trends = np.polynomial.legendre.legvander(axis, self.degree)
        return spectra - spectra @ np.linalg.pinv(trends).T @ trends.T


@dataclass(frozen=True)
class AsymmetricBaseline(Step):
    """Subtracts a smooth curve that runs under the peaks, by asymmetric least squares."""

    stiffness: float
    most_rounds: int  # of weighting; the first is even, so by itself it runs through the peaks
    by_run = True
    fewest_channels = 5  # the width of the curvature penalty's band

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """What stands above the baseline."""
        from scipy.linalg import solveh_banded

        roughness = self.stiffness * _curvature_bands(spectra.shape[1])
        corrected = np.empty_like(spectra)
        for row, spectrum in enumerate(spectra):
            weights = np.full(len(spectrum), _WEIGHT_ABOVE)
            for _ in range(self.most_rounds):
                bands = roughness.copy()
                bands[0] += weights
                baseline = solveh_banded(bands, weights * spectrum, lower=True, check_finite=False)
                used = weights
                weights = np.where(spectrum >= baseline, _WEIGHT_ABOVE, 1 - _WEIGHT_ABOVE)
                if np.array_equal(weights, used):
                    break
            corrected[row] = spectrum - baseline
        return corrected


def _curvature_bands(channels: int) -> Floats:
    """The lower bands of D'D, where D takes second differences."""
    bands = np.zeros((len(_SECOND_DIFFERENCE), channels))
    for offset, band in enumerate(bands):
        products = _SECOND_DIFFERENCE[offset:] * _SECOND_DIFFERENCE[: len(bands) - offset]
        band[: channels - offset] = np.convolve(np.ones(channels - 2), products)
    return bands
