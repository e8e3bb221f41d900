"""The unit, quantity and axis that a file states in words and numbers."""

import re

import numpy as np

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.support.arrays import Floats

_UNITS = {
    "cm-1": re.compile(r"1 ?/ ?cm|cm[ ^{(_]*[-⁻−]?[1¹]|wave.?n|wellenzahl|raman.?shift|^wn$"),  # noqa: RUF001
    "nm": re.compile(r"(?<![a-z])nm(?![a-z])|nanomet"),
    "um": re.compile(r"(?<![a-z])[uµμ]m(?![a-z])|micromet|micron"),
}
# The first that matches holds, so log(1/R) and "log reflectance" are no reflectance.
_QUANTITIES = {
    Quantity.KUBELKA_MUNK: re.compile(r"kubelka|^k-?m$|^f\(r\)$"),
    Quantity.ABSORBANCE: re.compile(r"absorban|^(abs|a|au)\.?$|^abs ?[(\[]|log.*1 ?/ ?[rt]"),
    Quantity.UNSTATED: re.compile(r"log|deriv"),
    Quantity.REFLECTANCE: re.compile(r"reflect|^refl\b|^% ?r$|^r\W*$"),
    Quantity.TRANSMITTANCE: re.compile(r"transmi|^% ?t$|^t\W*$"),
    Quantity.INTENSITY: re.compile(r"intensit|counts|radiance|single.?beam|energy|^egy$|^int$"),
}
_PERCENTS = {
    Quantity.REFLECTANCE: Quantity.PERCENT_REFLECTANCE,
    Quantity.TRANSMITTANCE: Quantity.PERCENT_TRANSMITTANCE,
}
_HIGHEST_FRACTION = 2.0  # a ratio to a reference passes 1 a little, but a percentage by far
_BRIGHT_QUANTILE = 0.9  # below any spikes of noise


def unit_in(words: str) -> str:
    """The unit that an axis's title states; empty if none."""
    words = words.strip().lower()
    return next((unit for unit, pattern in _UNITS.items() if pattern.search(words)), "")


def quantity_in(words: str) -> Quantity:
    """The quantity that a title states."""
    words = words.strip().lower()
    named = (quantity for quantity, pattern in _QUANTITIES.items() if pattern.search(words))
    quantity = next(named, Quantity.UNSTATED)
    is_percent = "%" in words or "percent" in words
    return _PERCENTS.get(quantity, quantity) if is_percent else quantity


def quantity_of(words: str, values: Floats) -> Quantity:
    """The stated quantity. Many programs write "transmittance" above percentages."""
    quantity = quantity_in(words)
    if quantity in _PERCENTS and np.mean(values > _HIGHEST_FRACTION) > 1 - _BRIGHT_QUANTILE:
        return _PERCENTS[quantity]
    return quantity


def is_axis(positions: Floats) -> bool:
    """Whether the numbers are finite, and strictly rise or fall."""
    if len(positions) < 2 or not np.isfinite(positions).all():
        return False
    before, after = positions[:-1], positions[1:]
    return bool((before < after).all() or (before > after).all())


def check_axis(source: str, positions: Floats) -> None:
    """Refuse positions that are no axis."""
    if not is_axis(positions):
        raise InputError(f"{source}: its wavelengths do not rise or fall throughout.")
