"""JCAMP-DX, after McDonald and Wilks, Applied Spectroscopy 42 (1988), 151."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nirclf.data.quantity import Quantity, can_convert, converted
from nirclf.errors import InputError
from nirclf.read.instruments.jcamp_blocks import Block, read_blocks
from nirclf.read.instruments.jcamp_numbers import Ordinates, read_ordinates, read_pairs
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import check_axis, quantity_of, unit_in
from nirclf.read.source import check_cells
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, quote

_OPTICAL = re.compile(r"INFRA.?RED|IR\b|RAMAN|UV|VIS|FLUORESC")
_OTHER_AXIS = re.compile(r"HZ|PPM|M/Z|SECONDS|MINUTES")
_PAIRS = re.compile(r"\(XY(\.+XY)?\)")
_MOST_POINTS = 1 << 21  # more than any spectrometer gives; a DUP count could ask for billions
_AXIS_SLACK_STEPS = 2  # programs differ on which point the X of a line belongs to
_AXIS_SLACK_SHARE = 0.01  # of the range: some add up a rounded step
_ROUNDING_STEPS = 0.05  # ends that differ by less of a step are the same


class _Spectrum(NamedTuple):
    values: Floats
    positions: Floats
    unit: str
    quantity: Quantity


def read(source: str, path: Path) -> Scans:
    """Every optical spectrum in the file."""
    text = path.read_text("utf_8_sig", errors="replace").partition("\x1a")[0]
    blocks = read_blocks(source, text)
    wanted = [block for block in blocks if not _other_content(block)]
    if not wanted:
        held = _other_content(blocks[0]) if blocks else "no table of data"
        raise InputError(f"{source} holds {held}; only optical spectra can be read.")
    spectra = []
    longest = 0
    # Damaged numbers may overflow, and are refused where they are checked.
    with np.errstate(over="ignore", invalid="ignore"):
        for block in wanted:
            spectra.append(_spectrum(source, block))
            longest = max(longest, spectra[-1].values.size)
            check_cells(source, longest * len(wanted))
    others = dict.fromkeys(filter(None, map(_other_content, blocks)))
    notes = [f"{source} also holds {held}, which is skipped." for held in others]
    return _joined(source, spectra, [block.labels.get("TITLE", "") for block in wanted], notes)


def _other_content(block: Block) -> str:
    """What the block holds, unless that is an optical spectrum."""
    data_type = block.labels.get("DATATYPE", "").upper()
    units = block.labels.get("XUNITS", "").upper()
    if "INTERFEROGRAM" in data_type or block.kind == "RADATA":
        return "an interferogram"
    if "PEAK" in block.kind or "PEAK" in data_type:
        return "a peak table"
    if not unit_in(units) and (_OTHER_AXIS.search(units) or not _OPTICAL.search(data_type)):
        return f"data of the type {quote(data_type)} against {quote(units)}"
    return ""


def _number(source: str, block: Block, label: str, default: float = math.nan) -> float:
    text = block.labels.get(label, "")
    try:
        number = float(text.replace(",", ".")) if text else default
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{source} is damaged: it has no number for ##{label}.")
    return number


def _stated_points(source: str, block: Block) -> int:
    points = _number(source, block, "NPOINTS")
    if not points.is_integer() or not 2 <= points <= _MOST_POINTS:
        raise InputError(f"{source} states {points:g} points, which no spectrum has.")
    return int(points)


def _spectrum(source: str, block: Block) -> _Spectrum:
    x_factor = _number(source, block, "XFACTOR", default=1.0)
    y_factor = _number(source, block, "YFACTOR", default=1.0)
    if block.form.startswith("(X++("):
        table = read_ordinates(source, block.lines, _stated_points(source, block))
        first, last = (_number(source, block, label) for label in ("FIRSTX", "LASTX"))
        positions, values = np.linspace(first, last, len(table.values)), table.values
        _check_line_positions(source, table, positions, x_factor)
    elif _PAIRS.match(block.form):
        points = _stated_points(source, block) if block.labels.get("NPOINTS") else None
        pairs = read_pairs(source, block.lines, points)
        positions, values = pairs[:, 0] * x_factor, pairs[:, 1]
    else:
        raise InputError(f"{source} has a table of the unknown form {quote(block.form)}.")
    check_axis(source, positions)
    values = values * y_factor
    if y_factor == 0 or np.isinf(values).any():
        raise InputError(f"{source} is damaged: its values or ##YFACTOR are out of range.")
    return _Spectrum(
        values=values,
        positions=positions,
        unit=unit_in(block.labels.get("XUNITS", "")),
        quantity=quantity_of(block.labels.get("YUNITS", ""), values),
    )


def _check_line_positions(source: str, table: Ordinates, axis: Floats, factor: float) -> None:
    slack = _AXIS_SLACK_STEPS * abs(axis[1] - axis[0]) + _AXIS_SLACK_SHARE * np.ptp(axis)
    # Some programs state a factor, but write each X in full.
    for scale in (factor, 1.0):
        errors = np.abs(table.line_positions * scale - axis[table.line_starts])
        if (errors <= slack + abs(scale)).all():
            return
    raise InputError(f"{source} is damaged: its rows do not run from ##FIRSTX to ##LASTX.")


def _joined(source: str, spectra: list[_Spectrum], titles: list[str], notes: list[str]) -> Scans:
    """All the spectra, on the axis and in the quantity of the first."""
    first = spectra[0]
    rows = []
    for spectrum in spectra:
        if spectrum.unit != first.unit or not can_convert(spectrum.quantity, first.quantity):
            raise InputError(f"{source} mixes units or quantities; save its blocks apart.")
        values = converted(spectrum.values, spectrum.quantity, first.quantity)
        rows.append(_on_axis(source, values, spectrum.positions, first.positions))
    if changed := sum(spectrum.quantity != first.quantity for spectrum in spectra):
        notes.append(f"{source}: {count(changed, 'block')} converted to {first.quantity}.")
    if moved := sum(not np.array_equal(one.positions, first.positions) for one in spectra):
        notes.append(f"{source}: {count(moved, 'block')} interpolated to the axis of the first.")
    are_named = len(titles) > 1 and all(titles) and len(set(titles)) == len(titles)
    return Scans(
        values=np.array(rows),
        positions=first.positions,
        unit=first.unit,
        quantity=first.quantity,
        names=titles if are_named else (),
        notes=notes,
    )


def _on_axis(source: str, values: Floats, given: Floats, wanted: Floats) -> Floats:
    if np.array_equal(given, wanted):
        return values
    rounding = _ROUNDING_STEPS * abs(given[1] - given[0])
    if wanted.min() < given.min() - rounding or wanted.max() > given.max() + rounding:
        raise InputError(f"{source}: its blocks cover different ranges; save them apart.")
    rising = np.argsort(given)
    return np.interp(wanted, given[rising], values[rising])
