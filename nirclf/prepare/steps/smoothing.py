"""Savitzky-Golay smoothing and derivatives."""

from dataclasses import dataclass
from typing import ClassVar

from nirclf.prepare.steps.protocol import Step
from nirclf.support.arrays import Floats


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

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The polynomial's value or derivative at each channel."""
        from scipy.signal import savgol_filter

        return savgol_filter(spectra, self.window, self.degree, self.derivative)


class FirstDerivative(Smooth):
    """The smoothed slope, which is free of any offset."""

    derivative = 1


class SecondDerivative(Smooth):
    """The smoothed curvature, which is free of any offset and tilt."""

    derivative = 2
