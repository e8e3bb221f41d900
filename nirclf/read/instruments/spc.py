"""GRAMS SPC files, old and new, as Galactic's header file SPC.H specifies them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nirclf.data.quantity import Quantity
from nirclf.read.instruments.binary import BinaryFile, fraction_or_percent
from nirclf.read.instruments.binary_signatures import SPC_NEW_BIG_ENDIAN, SPC_OLD
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import quantity_in, unit_in
from nirclf.support.arrays import Floats

# The flags in the first byte.
_SHORT_VALUES = 0x01
_MULTIFILE = 0x04
_LABELS = 0x20
_OWN_AXES = 0x40  # each subfile has its X array
_X_ARRAY = 0x80

_HEADER_SIZE = 512
_LABELS_AT = 218
_LOG_OFFSET_AT = 248
_OLD_HEADER_SIZE = 224
_OLD_LABELS_AT = 194
_LABELS_SIZE = 30
_SUBHEADER_SIZE = 32
_DIRECTORY_ENTRY_SIZE = 12
_FLOAT_SIZE = 4
# This exponent marks floating-point values. All others scale fixed-point fractions.
_FLOATS = -128
_LARGEST_EXPONENT = 127

_X_INTERFEROGRAM = 255
_Y_INTERFEROGRAM = 1
_UNITS = {
    1: "cm-1",
    2: "um",
    3: "nm",
    13: "cm-1",  # Raman shift
}
_QUANTITIES = {
    2: Quantity.ABSORBANCE,
    3: Quantity.KUBELKA_MUNK,
    4: Quantity.INTENSITY,  # counts
    10: Quantity.ABSORBANCE,  # log(1/R)
    12: Quantity.INTENSITY,
    13: Quantity.INTENSITY,  # relative
    14: Quantity.INTENSITY,  # energy
    128: Quantity.TRANSMITTANCE,
    129: Quantity.REFLECTANCE,
    130: Quantity.INTENSITY,  # single beam
    131: Quantity.INTENSITY,  # emission
}


@dataclass(frozen=True, kw_only=True)
class _Header:
    is_old: bool
    flags: int
    exponent: int
    points: int  # with own axes, the position of the subfiles' directory, or 0
    first: float
    last: float
    subfiles: int
    x_code: int
    y_code: int
    labels_at: int
    data_start: int
    data_stop: int


class _Subfile(NamedTuple):
    values: Floats
    own_axis: Floats  # empty if the file has one axis
    stop: int


def read(source: str, path: Path) -> Scans:
    """Every subfile as one spectrum."""
    content = path.read_bytes()
    version = content[1:2]
    file = BinaryFile(source, content, order=">" if version == SPC_NEW_BIG_ENDIAN else "<")
    header = _old_header(file) if version == SPC_OLD else _new_header(file)
    if header.y_code == _Y_INTERFEROGRAM or header.x_code == _X_INTERFEROGRAM:
        raise file.interferogram()
    subfiles = _subfiles(file, header)
    positions = _axis(file, header, subfiles)
    values = np.array([subfile.values for subfile in subfiles])
    unit, quantity = _unit_and_quantity(file, header)
    notes = []
    if quantity in (Quantity.REFLECTANCE, Quantity.TRANSMITTANCE):
        quantity = fraction_or_percent(quantity, values)
        notes.append(f"SPC does not say if a ratio is in percent. By its size this is {quantity}.")
    return Scans(values=values, positions=positions, unit=unit, quantity=quantity, notes=notes)


def _new_header(file: BinaryFile) -> _Header:
    flags, exponent, points, first, last, subfiles, x_code, y_code = file.fields("B2xbIddIBB", 0)
    (log_start,) = file.fields("I", _LOG_OFFSET_AT)
    file.require(0, max(_HEADER_SIZE, log_start))
    return _Header(
        is_old=False,
        flags=flags,
        exponent=exponent,
        points=points,
        first=first,
        last=last,
        subfiles=subfiles if flags & _MULTIFILE else 1,
        x_code=x_code,
        y_code=y_code,
        labels_at=_LABELS_AT,
        data_start=_HEADER_SIZE,
        data_stop=log_start if log_start else len(file.content),
    )


def _old_header(file: BinaryFile) -> _Header:
    flags, exponent, points, first, last, x_code, y_code = file.fields("BxhfffBB", 0)
    if points < 1 or not points.is_integer():
        raise file.wrong_count(points)
    if flags & (_X_ARRAY | _OWN_AXES) or abs(exponent) > _LARGEST_EXPONENT:
        raise file.refusal("is damaged: its header does not fit the old SPC format")
    subfiles = 1
    if flags & _MULTIFILE:  # only the file's size says how many
        subfile_size = _SUBHEADER_SIZE + int(points) * _fraction_size(flags)
        subfiles = max(1, (len(file.content) - _OLD_HEADER_SIZE) // subfile_size)
    return _Header(
        is_old=True,
        flags=flags,
        exponent=exponent,
        points=int(points),
        first=first,
        last=last,
        subfiles=subfiles,
        x_code=x_code,
        y_code=y_code,
        labels_at=_OLD_LABELS_AT,
        data_start=_OLD_HEADER_SIZE,
        data_stop=len(file.content),
    )


def _fraction_size(flags: int) -> int:
    return 2 if flags & _SHORT_VALUES else 4


def _subfiles(file: BinaryFile, header: _Header) -> list[_Subfile]:
    if not header.subfiles:
        raise file.refusal("holds no spectrum")
    file.require(header.data_start, header.subfiles * _SUBHEADER_SIZE)
    start = header.data_start
    if header.flags & _OWN_AXES:
        if header.points and header.flags & _MULTIFILE:
            return _listed_subfiles(file, header)
    elif header.flags & _X_ARRAY:
        start += header.points * _FLOAT_SIZE
    subfiles = []
    for _ in range(header.subfiles):
        subfiles.append(_subfile(file, header, start))
        start = subfiles[-1].stop
    has_directory = header.flags & _OWN_AXES and header.points
    if not has_directory:
        file.require_end(start, header.data_stop, len(subfiles[0].values))
    return subfiles


def _listed_subfiles(file: BinaryFile, header: _Header) -> list[_Subfile]:
    """The subfiles that a directory lists, which may be stored in any order."""
    subfiles = []
    total_size = 0
    for index in range(header.subfiles):
        (start,) = file.fields("I8x", header.points + index * _DIRECTORY_ENTRY_SIZE)
        subfiles.append(_subfile(file, header, start))
        total_size += subfiles[-1].stop - start
        if total_size > len(file.content):
            raise file.refusal("is damaged: its subfiles overlap")
    return subfiles


def _subfile(file: BinaryFile, header: _Header, start: int) -> _Subfile:
    own_exponent, own_points = file.fields("xb14xI", start)
    start += _SUBHEADER_SIZE
    points, own_axis = header.points, np.empty(0)
    if header.flags & _OWN_AXES:
        points, own_axis = own_points, file.numbers("f4", start, own_points)
        start += points * _FLOAT_SIZE
    exponent = _exponent(header, own_exponent)
    if exponent == _FLOATS:
        return _Subfile(file.numbers("f4", start, points), own_axis, start + points * _FLOAT_SIZE)
    size = _fraction_size(header.flags)
    if header.is_old and size == 4:  # the more significant half comes first
        high = file.numbers("i2", start, 2 * points)[::2]
        low = file.numbers("u2", start, 2 * points)[1::2]
        integers = high * 2**16 + low
    else:
        integers = file.numbers(f"i{size}", start, points)
    return _Subfile(integers * 2.0 ** (exponent - 8 * size), own_axis, start + points * size)


def _exponent(header: _Header, own_exponent: int) -> int:
    # Some programs that write floats say so only in the main header.
    is_left_blank = header.exponent == _FLOATS and own_exponent == 0
    if header.flags & _MULTIFILE and not is_left_blank:
        return own_exponent
    return header.exponent


def _axis(file: BinaryFile, header: _Header, subfiles: list[_Subfile]) -> Floats:
    if header.flags & _OWN_AXES:
        return file.shared_axis([subfile.own_axis for subfile in subfiles])
    if header.flags & _X_ARRAY:
        return file.shared_axis([file.numbers("f4", header.data_start, header.points)])
    return file.even_axis(header.first, header.last, header.points)


def _unit_and_quantity(file: BinaryFile, header: _Header) -> tuple[str, Quantity]:
    """What the codes say, unless a label that is understood overrides them."""
    unit = _UNITS.get(header.x_code, "")
    quantity = _QUANTITIES.get(header.y_code, Quantity.UNSTATED)
    if not header.flags & _LABELS:
        return unit, quantity
    (labels,) = file.fields(f"{_LABELS_SIZE}s", header.labels_at)
    x_label, _, others = labels.decode("latin-1").partition("\0")
    y_label = others.partition("\0")[0].strip()
    if unit_in(x_label):
        unit = unit_in(x_label)
    if quantity_in(y_label) != Quantity.UNSTATED:
        quantity = quantity_in(y_label)
    return unit, quantity
