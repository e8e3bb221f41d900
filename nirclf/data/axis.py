"""The axis of a spectrum, and the one place where it is read from column names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nirclf.support.arrays import Floats

_UNIT = r"nm|[uµμ]m|cm\^?[-.⁻]?[1¹]|1/cm"
_WAVELENGTH = re.compile(
    r"(?:x|nm|wl|wn|abs|wave[a-z]*)?[ _.]?"
    rf"(\d{{1,9}}(?:[.,]\d+)?(?:e[+-]\d\d)?)[ _.(]*({_UNIT})?[.)]?",
    re.IGNORECASE,
)
LOWEST_SURE_WAVELENGTH = 100  # a lower number, as in X7, may just count ordinary columns
_FIRST_COUNTS = (0, 1)  # names that start from one of these only number the columns
_LOWEST_NM = 300  # instruments that include the visible range start above this
_HIGHEST_NM = 2600  # the near infrared ends below this; its wavenumbers lie far above
_REMEMBERED_NAMES = 1 << 15  # more than a spectrum has channels, so each name is parsed once


@dataclass(frozen=True, eq=False)
class Axis:
    """Where each channel lies, in ascending order."""

    positions: Floats
    unit: str  # empty if it is not known

    @classmethod
    def from_names(cls, names: Sequence[str]) -> "Axis | None":
        """The axis that the channels' names spell out; None if they only count the channels."""
        positions = np.array([wavelength(name) for name in names])
        if not names or np.isnan(positions).any() or positions[0] in _FIRST_COUNTS:
            return None
        match = _WAVELENGTH.fullmatch(names[0])
        if match and match[2]:
            return cls(positions, match[2])
        is_near_infrared = positions[0] >= _LOWEST_NM and positions[-1] <= _HIGHEST_NM
        return cls(positions, "nm" if is_near_infrared else "")


@lru_cache(maxsize=_REMEMBERED_NAMES)
def wavelength(name: str) -> float:
    """The number in a name like 1100, X1100, 1100.0 or 1100 nm; NaN in any other."""
    match = _WAVELENGTH.fullmatch(name)
    return float(match[1].replace(",", ".")) if match else math.nan


def is_numbered(name: str) -> bool:
    """Whether the name has the form of a wavelength, however small its number."""
    return not math.isnan(wavelength(name))


def may_name_channel(name: str) -> bool:
    """Whether the name is numbered, other than as a first column like X1, which may hold IDs."""
    return wavelength(name) > max(_FIRST_COUNTS)


def names_channel(name: str) -> bool:
    """Whether the name alone shows that its column is a channel of a spectrum."""
    return wavelength(name) >= LOWEST_SURE_WAVELENGTH
