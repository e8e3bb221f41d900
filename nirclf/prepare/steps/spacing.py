"""Whether channels are evenly spaced, and where they lie if they are not."""

from functools import lru_cache

import numpy as np

from nirclf.prepare.steps.protocol import Names, Places, positions
from nirclf.support.arrays import Floats

_MOST_DECIMALS = 6  # names with more are as good as exact
_ROUNDING = 0.75  # of a name's last digit: half, and some for the line being fitted to such names
_SLACK = 0.02  # of a step; covers names that were cut to a number of significant digits
_REMEMBERED_AXES = 32  # every split asks about the same few


@lru_cache(maxsize=_REMEMBERED_AXES)
def uneven_places(names: Names) -> Places | None:
    """Each channel's wavelength, in mean steps from the first; None if the steps are equal."""
    wavelengths = positions(names)
    runs = np.split(wavelengths, np.cumsum([len(run) for run in names])[:-1])
    if all(len(run) == 1 for run in runs):
        return None
    # One step must fit all the runs, each of which may start anywhere.
    centred = np.concatenate([run - run.mean() for run in runs])
    numbers = np.concatenate([np.arange(len(run)) - (len(run) - 1) / 2 for run in runs])
    fitted_step = centred @ numbers / (numbers @ numbers)
    tolerance = max(_ROUNDING * _last_digit(wavelengths), _SLACK * abs(fitted_step))
    if np.abs(centred - fitted_step * numbers).max() <= tolerance:
        return None
    mean_step = np.concatenate([np.diff(run) for run in runs]).mean()
    return tuple(((wavelengths - wavelengths[0]) / mean_step).tolist())


def _last_digit(values: Floats) -> float:
    """The value of the last decimal place that any of them uses."""
    for decimals in range(_MOST_DECIMALS):
        if np.array_equal(values, values.round(decimals)):
            return 10.0**-decimals
    return 0.0
