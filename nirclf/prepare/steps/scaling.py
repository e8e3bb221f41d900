"""Steps that put whole spectra on a common scale."""

import numpy as np

from nirclf.errors import RowError
from nirclf.prepare.steps.protocol import Names, Step, Windows
from nirclf.support.arrays import ROUNDING, TINY, Flags, Floats


class StandardNormalVariate(Step):
    """Centres each spectrum and divides it by its standard deviation."""

    fewest_channels = 2  # for a standard deviation

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """Spectra of mean 0 and standard deviation 1."""
        centred = _centred(spectra, "snv")
        return centred / centred.std(axis=1, ddof=1, keepdims=True)


class ScatterCorrection(Step):
    """Regresses each spectrum on the training mean, and undoes the offset and slope."""

    learns_from_rows = True
    fewest_channels = 3  # a line through two would leave nothing of the spectrum

    def learn(self, names: Names, training: Floats) -> Floats:
        """The mean spectrum, as one row."""
        return training.mean(axis=0, keepdims=True)

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """Spectra with the mean spectrum's level and scale."""
        assert learnt is not None
        level = learnt.mean()
        centred, reference = _centred(spectra, "msc"), learnt[0] - level
        slopes = centred @ reference / (reference @ reference + TINY)
        unrelated = np.abs(slopes) < ROUNDING
        _refuse(unrelated, "is unrelated to the mean spectrum, so msc cannot scale it.")
        return centred / slopes[:, None] + level


class Absorbance(Step):
    """Turns reflectance into absorbance."""

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """-log10 of each value."""
        _refuse(spectra.min(axis=1) <= 0, "has a value of 0 or less, which is no reflectance.")
        return -np.log10(spectra)

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows:
        """Each channel by itself."""
        return Windows.single(np.arange(sum(runs)))


def _centred(spectra: Floats, step: str) -> Floats:
    flat = np.ptp(spectra, axis=1) <= ROUNDING * np.abs(spectra[:, 0])
    _refuse(flat, f"is a flat spectrum, which {step} cannot scale.")
    return spectra - spectra.mean(axis=1, keepdims=True)


def _refuse(rows: Flags, reason: str) -> None:
    if rows.any():
        raise RowError(np.flatnonzero(rows).tolist(), reason)
