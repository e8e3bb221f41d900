"""ASD FieldSpec, LabSpec and TerraSpec files, from the maker's "ASD File Format, version 8"."""

from pathlib import Path

import numpy as np

from nirclf.data.quantity import Quantity
from nirclf.read.instruments.binary import BinaryFile, exceeds_fractions
from nirclf.read.instruments.scans import Scans
from nirclf.support.arrays import Floats

_FIELDS_AT = 186
_HEADER_SIZE = 484
_REFERENCE_HEADER_SIZE = 20
# The layout does not give the width of its third type, an integer.
_NUMBER_TYPES = {0: "f4", 2: "f8"}
# The reference starts with a Visual Basic Boolean and two dates, as days up to the year 9999.
# Anything else there means that the spectrum ends elsewhere.
_REFERENCE_FLAGS = (0, -1, 1)
_LAST_DAY = 2_958_466
# From this version the file holds counts, whatever the software was showing.
_FIRST_VERSION_OF_COUNTS = 6
_QUANTITIES = {
    0: Quantity.INTENSITY,  # counts
    1: Quantity.REFLECTANCE,
    2: Quantity.INTENSITY,  # radiance
    4: Quantity.INTENSITY,  # irradiance
    6: Quantity.TRANSMITTANCE,
    8: Quantity.ABSORBANCE,
}
_RATIOS = (Quantity.REFLECTANCE, Quantity.TRANSMITTANCE, Quantity.ABSORBANCE)


def read(source: str, path: Path) -> Scans:
    """The spectrum, divided by its white reference if it is stored as counts with one."""
    file = BinaryFile(source, path.read_bytes())
    shown, first, step, number_code, points = file.fields("B 4x f f B 4x H", _FIELDS_AT)
    if number_code not in _NUMBER_TYPES:
        raise file.refusal("stores its values in a number format that is not read")
    number_type = _NUMBER_TYPES[number_code]
    values = file.numbers(number_type, _HEADER_SIZE, points)
    positions = file.even_axis(first, first + step * (points - 1), points)
    quantity = _QUANTITIES.get(shown, Quantity.UNSTATED)
    version = _version(file)
    reference = _reference(file, version, number_type, points)
    is_stored_as_shown = version == 1 or (
        version < _FIRST_VERSION_OF_COUNTS and quantity in _RATIOS and not exceeds_fractions(values)
    )
    notes = []
    if not is_stored_as_shown:
        values, quantity = _from_counts(values, reference, quantity)
        if reference is None:
            notes.append("No white reference is stored, so the values are uncalibrated counts.")
    return Scans(
        values=values[np.newaxis], positions=positions, unit="nm", quantity=quantity, notes=notes
    )


def _version(file: BinaryFile) -> int:
    digit = file.content[2:3]
    return int(digit) if digit.isdigit() else 1


def _reference(file: BinaryFile, version: int, number_type: str, points: int) -> Floats | None:
    """The white reference's counts, if one was taken. Version 1 has no place for them."""
    start = _HEADER_SIZE + points * np.dtype(number_type).itemsize
    if version == 1:
        file.require_end(start, len(file.content), points)
        return None
    flag, *days, description_size = file.fields("h2dH", start)
    if flag not in _REFERENCE_FLAGS or not all(abs(day) < _LAST_DAY for day in days):
        raise file.wrong_count(points)
    counts = file.numbers(number_type, start + _REFERENCE_HEADER_SIZE + description_size, points)
    return counts if flag and (counts != 0).any() else None


def _from_counts(
    counts: Floats, reference: Floats | None, shown: Quantity
) -> tuple[Floats, Quantity]:
    if reference is None:
        return counts, Quantity.INTENSITY
    with np.errstate(all="ignore"):
        ratios = np.where(reference != 0, counts / reference, np.nan)
    if shown == Quantity.TRANSMITTANCE:
        return ratios, Quantity.TRANSMITTANCE
    return ratios, Quantity.REFLECTANCE
