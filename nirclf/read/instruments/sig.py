"""Spectra Vista's .sig: `name= value` lines, then four columns under `data=`."""

import re
from pathlib import Path

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.read.instruments.number_rows import spaced_rows
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import is_axis

_TABLE = re.compile(r"^data=[ \t]*$", re.MULTILINE)
_COLUMNS = 4  # wavelength, reference, target and reflectance in percent


def read(source: str, path: Path) -> Scans:
    """The reflectance."""
    text = path.read_text("latin_1")
    table = _TABLE.search(text)
    if table is None:
        raise InputError(f"{source} is damaged or cut short: it lacks 'data='.")
    rows = spaced_rows(source, text[table.end() :], _COLUMNS)
    # Overlapping detectors give two values for a wavelength, and neither is the right one.
    if not is_axis(rows[:, 0]):
        raise InputError(
            f"{source}: its wavelengths step back, as where a raw file's detectors overlap. "
            "Remove the overlaps in Spectra Vista's software."
        )
    return Scans(
        values=rows[None, :, -1],
        positions=rows[:, 0],
        unit="nm",
        quantity=Quantity.PERCENT_REFLECTANCE,
    )
