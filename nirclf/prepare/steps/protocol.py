"""What a step must provide. Spectra are rows, with their channels in wavelength order."""

from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from nirclf.data.axis import spelt_positions
from nirclf.support.arrays import Floats, Indices

Names = tuple[tuple[str, ...], ...]  # of the channels, run by run
Places = tuple[float, ...]  # where unevenly spaced channels lie, in mean steps
SPAN = ".."  # joins the first and last channel in the name of a merged one


class Windows(NamedTuple):
    """For each value that a step gives, the first and last channel that it is worked out from."""

    firsts: Indices
    lasts: Indices

    @classmethod
    def single(cls, channels: Indices) -> "Windows":
        """Each value comes from one of these channels."""
        return cls(channels, channels)


class Step(Protocol):
    """A pre-treatment with its numbers. Inherit from this to get the defaults.

    What it learns is one array, handed back to it on each use, so any step can be saved as JSON.
    """

    learns_from_rows: ClassVar[bool] = False  # if so, each split learns it afresh
    by_run: ClassVar[bool] = False  # it treats each unbroken stretch of channels by itself
    gives_spectrum: ClassVar[bool] = True

    @property
    def fewest_channels(self) -> int:
        """How many channels it needs; in each stretch, if it works by run."""
        return 1

    def learn(self, names: Names, training: Floats) -> Floats | None:
        """What `apply` will need. `training` has no rows unless the step learns from rows."""
        return None

    def apply(self, spectra: Floats, learnt: Floats | None) -> Floats:
        """The treated spectra. No row's result may depend on the other rows."""

    def windows(self, runs: tuple[int, ...], learnt: Floats | None) -> Windows | None:
        """What each value needs, given the lengths of the stretches. None means every channel."""
        return None

    def rename(self, names: Names, learnt: Floats | None) -> Names:
        """The names of its output, given those of its input."""
        return names


@runtime_checkable
class FollowsAxis(Protocol):
    """A step, working by run, whose result depends on how the channels are spaced."""

    def apply_along(self, spectra: Floats, places: Places) -> Floats:
        """In place of `apply`, for a run of an uneven axis."""


def positions(names: Names) -> Floats:
    """Each channel's wavelength; without those, its number from 1."""
    values = np.array(spelt_positions([name.partition(SPAN)[0] for run in names for name in run]))
    return np.arange(1.0, len(values) + 1) if np.isnan(values).any() else values
