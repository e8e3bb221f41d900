"""Spectral Evolution's .sed: `name: value` lines, then a table under `Data:`."""

import re
from pathlib import Path

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.read.instruments.number_rows import spaced_rows
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import check_axis
from nirclf.support.phrases import count, listing

_TABLE = re.compile(r"^Data:\s*\n(.*)\n", re.MULTILINE)
_CHANNELS = re.compile(r"^Channels:\s*(\d{1,9})\s*$", re.MULTILINE)
# The headings of the columns that may be the spectrum, best first.
_SPECTRA = {
    r"Reflect.*%": Quantity.PERCENT_REFLECTANCE,
    r"Reflect": Quantity.REFLECTANCE,
    r"Absorb|.*log": Quantity.ABSORBANCE,
    r"Transmi.*%": Quantity.PERCENT_TRANSMITTANCE,
    r"Transmi": Quantity.TRANSMITTANCE,
    r"Tgt\./Ref.*%": Quantity.PERCENT_REFLECTANCE,
    r"Tgt\./Ref": Quantity.REFLECTANCE,
    r"(Ir)?rad.*\(Target\)": Quantity.INTENSITY,
    r"Norm.*\(Target\)": Quantity.INTENSITY,
    r".*\(Target\)": Quantity.INTENSITY,
}


def read(source: str, path: Path) -> Scans:
    """The reflectance; or the target's own signal, if the file has no ratio."""
    text = path.read_text("latin_1")
    table, channels = _TABLE.search(text), _CHANNELS.search(text)
    if table is None or channels is None:
        raise InputError(f"{source} is damaged or cut short: it lacks 'Channels:' or 'Data:'.")
    headings = [heading.strip() for heading in table[1].strip().split("\t")]
    column, quantity = _spectrum_column(source, headings)
    rows = spaced_rows(source, text[table.end() :], len(headings))
    if len(rows) != int(channels[1]):
        raise InputError(f"{source} has {count(len(rows), 'point')}, but states {channels[1]}.")
    positions = rows[:, headings.index("Wvl")]
    check_axis(source, positions)
    notes = []
    if quantity == Quantity.INTENSITY:
        notes.append(f"{source} has no reflectance, so the target's own signal is read.")
    return Scans(
        values=rows[None, :, column], positions=positions, unit="nm", quantity=quantity, notes=notes
    )


def _spectrum_column(source: str, headings: list[str]) -> tuple[int, Quantity]:
    if "Wvl" in headings:
        for pattern, quantity in _SPECTRA.items():
            for column, heading in enumerate(headings):
                if re.match(pattern, heading, re.IGNORECASE):
                    return column, quantity
    raise InputError(f"{source} has no spectrum among its columns {listing(headings)}.")
