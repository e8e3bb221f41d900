"""What a spectrum's values are, and the exact conversions between those quantities."""

from enum import StrEnum

import numpy as np

from nirclf.support.arrays import Floats


class Quantity(StrEnum):
    """What was measured. Its value is what messages and saved models call it."""

    UNSTATED = "unstated"
    ABSORBANCE = "absorbance"  # also log(1/R)
    REFLECTANCE = "reflectance"
    PERCENT_REFLECTANCE = "% reflectance"
    TRANSMITTANCE = "transmittance"
    PERCENT_TRANSMITTANCE = "% transmittance"
    KUBELKA_MUNK = "Kubelka-Munk"
    INTENSITY = "intensity"  # counts, radiance, Raman or a single beam: no ratio to a reference


# Each ratio's value where all the light is reflected or let through.
_FULL_SCALES = {
    Quantity.REFLECTANCE: 1.0,
    Quantity.PERCENT_REFLECTANCE: 100.0,
    Quantity.TRANSMITTANCE: 1.0,
    Quantity.PERCENT_TRANSMITTANCE: 100.0,
}
# Within one of these, every quantity is an exact function of every other.
_FAMILIES = (
    {Quantity.ABSORBANCE, Quantity.REFLECTANCE, Quantity.PERCENT_REFLECTANCE},
    {Quantity.ABSORBANCE, Quantity.TRANSMITTANCE, Quantity.PERCENT_TRANSMITTANCE},
)


def can_convert(given: Quantity, wanted: Quantity) -> bool:
    """Whether one can be turned into the other exactly."""
    return given == wanted or any({given, wanted} <= family for family in _FAMILIES)


def converted(values: Floats, given: Quantity, wanted: Quantity) -> Floats:
    """The values as the wanted quantity. A ratio of zero or less has no absorbance, so is NaN."""
    if given == wanted:
        return values
    with np.errstate(over="ignore"):
        ratios = 10.0**-values if given == Quantity.ABSORBANCE else values / _FULL_SCALES[given]
    if wanted == Quantity.ABSORBANCE:
        return -np.log10(np.where(ratios > 0, ratios, np.nan))
    return ratios * _FULL_SCALES[wanted]
