"""The unit and the quantity that a binary file's free-text axis labels name."""

import re

from nirclf.data.quantity import Quantity

_UNITS = {
    r"cm\^?-1|1/cm|wavenumber": "cm-1",
    r"\bnm\b|nanomet": "nm",
    r"\b[uµ]m\b|micromet|micron": "um",
}
_QUANTITIES = {
    r"a|abs|absorbance|log ?\(?1/r\)?": Quantity.ABSORBANCE,
    r"% ?(t|transmittance|transmission)": Quantity.PERCENT_TRANSMITTANCE,
    r"t|transmittance|transmission": Quantity.TRANSMITTANCE,
    r"% ?(r|reflectance)": Quantity.PERCENT_REFLECTANCE,
    r"r|reflectance": Quantity.REFLECTANCE,
    r"k-?m|kubelka[- ]munk": Quantity.KUBELKA_MUNK,
    r"egy|energy|int|intensity|counts": Quantity.INTENSITY,
}


def labelled_unit(label: str) -> str:
    """The unit in the label of an x axis, or nothing."""
    named = (unit for pattern, unit in _UNITS.items() if re.search(pattern, label.lower()))
    return next(named, "")


def labelled_quantity(label: str) -> Quantity:
    """The quantity that the label of a y axis names."""
    named = (kind for pattern, kind in _QUANTITIES.items() if re.fullmatch(pattern, label.lower()))
    return next(named, Quantity.UNSTATED)
