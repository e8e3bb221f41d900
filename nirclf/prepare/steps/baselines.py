"""Steps that subtract a slowly varying background."""

from dataclasses import dataclass

import numpy as np

from nirclf.prepare.steps.protocol import Places, Step
from nirclf.support.arrays import Floats

# The weights usually settle within ten rounds, and the search stops when they do.
_MOST_REWEIGHTINGS = 50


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
    by_run = True
    fewest_channels = 5  # the width of the curvature penalty's band

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """What stands above the baseline."""
        from chemotools.baseline import AsLs

        remover = AsLs(
            lam=self.stiffness, nr_iterations=1, max_iter_after_warmstart=_MOST_REWEIGHTINGS
        )
        # Its warm start is taken from a blank, so that no row's baseline depends on another row.
        return remover.fit(np.zeros_like(spectra[:1])).transform(spectra)
