"""The axis of a spectrum, and the one place where it is read from column names."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from nirclf.support.arrays import Floats

_UNIT = r"nm|[uµμ]m|cm\^?[-.⁻]?[1¹]|1/cm"
_WAVELENGTH = re.compile(
    r"(?:(?:x|nm|wl|wn|abs|wave[a-z]*)?[ _.]?(?=\d))?"
    rf"((?:^-)?\d{{1,9}}(?:[.,]\d+)?(?:e[+-]\d\d)?)[ _.(]*({_UNIT})?[.)]?",
    re.IGNORECASE,
)
_THOUSANDS_SPACE = re.compile(r"(?<=^\d) (?=\d{3})|(?<=^\d\d) (?=\d{3})")  # as in 1 100
_WORDED = re.compile(r"(\D*)(\d{1,9}(?:[.,]\d+)?)(\D*|\W*cm\W*1\W*)")  # any words round a number
_STATED_UNIT = re.compile(rf"(?<![a-z])(?:{_UNIT})(?![a-z])", re.IGNORECASE)
_WAVENUMBER = re.compile(r"wn|wave.?n|raman|shift", re.IGNORECASE)
_MANGLED = re.compile(r"X(\.?)(\d+(?:\.\d+)?(?:e\.\d\d)?)")  # R spells -5 as X.5, and 5 as X5
_FEWEST_WORDED = 10  # fewer names that differ only in a number are ordinary columns
_YEARS = range(1900, 2051)
_FEWEST_SURE_CHANNELS = 16  # a stretch of spectrum this long may well be named like years
_NM_GRID = 0.5  # instruments that scan in nm step by multiples of this; interferometers do not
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
        positions = np.array(spelt_positions(names))
        if not names or np.isnan(positions).any() or positions[0] in _FIRST_COUNTS:
            return None
        if len(names) < _FEWEST_SURE_CHANNELS and are_years(positions.tolist()):
            return None
        return cls(positions, _unit(names[0], positions))

    @property
    def span(self) -> str:
        """Its ends, in words."""
        ends = dict.fromkeys(f"{at:g}" for at in self.positions[[0, -1]])
        return f"{' to '.join(ends)} {self.unit}".strip()


def stated_unit(name: str) -> str:
    """The unit in a channel's name; empty if there is none."""
    found = _STATED_UNIT.search(name)
    return found[0] if found else ""


def _unit(name: str, positions: Floats) -> str:
    if stated := stated_unit(name):
        return stated
    if _WAVENUMBER.search(name):
        return "cm-1"
    is_near_infrared = positions[0] >= _LOWEST_NM and positions[-1] <= _HIGHEST_NM
    return "nm" if is_near_infrared and not (positions % _NM_GRID).any() else ""


def spelt_positions(names: Sequence[str]) -> list[float]:
    """Each name's wavelength, or NaN. It takes a whole series to show that spc.1100 is one."""
    positions = [wavelength(name) for name in names]
    series: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for j, name in enumerate(names):
        if math.isnan(positions[j]) and (match := _WORDED.fullmatch(name)):
            series[match[1], match[3]][j] = float(match[2].replace(",", "."))
    longest = max(series.values(), key=len, default={})
    plain = sum(not math.isnan(position) for position in positions)
    if len(longest) <= plain or min(longest.values()) < LOWEST_SURE_WAVELENGTH:
        return positions
    is_whole_table = len(longest) == len(names) > 1
    if (len(longest) < _FEWEST_WORDED and not is_whole_table) or are_years([*longest.values()]):
        return positions
    return [longest.get(j, math.nan) for j in range(len(names))]


def are_years(numbers: Sequence[float]) -> bool:
    """Whether the numbers in a family of names are consecutive years, and so no wavelengths."""
    ordered = sorted(numbers)
    is_consecutive = len(ordered) > 1 and all(b - a == 1 for a, b in pairwise(ordered))
    return is_consecutive and ordered[0] in _YEARS and ordered[-1] in _YEARS


def with_minus_signs(names: list[str]) -> list[str]:
    """The names with X.5 as -5, where R has mangled an axis that runs through zero."""
    if not any(name.startswith("X.") for name in names):
        return names
    found = {j: match for j, match in enumerate(map(_MANGLED.fullmatch, names)) if match}
    signed = {
        j: f"{'-' if match[1] else ''}{match[2].replace('e.', 'e-')}" for j, match in found.items()
    }
    steps = np.diff([float(text) for text in signed.values()])
    has_both_signs = len({match[1] for match in found.values()}) == 2
    if not has_both_signs or len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return names
    return [signed[j] if j in found and found[j][1] else name for j, name in enumerate(names)]


@lru_cache(maxsize=_REMEMBERED_NAMES)
def wavelength(name: str) -> float:
    """The number in a name like 1100, X1100, 1100.0 or 1100 nm; NaN in any other."""
    match = _WAVELENGTH.fullmatch(_THOUSANDS_SPACE.sub("", name))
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
