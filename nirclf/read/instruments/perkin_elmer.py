"""PerkinElmer .sp files: one data set, whose members are blocks with an ID and a size."""

from pathlib import Path

import numpy as np

from nirclf.read.instruments.binary import BinaryFile, fraction_or_percent
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import quantity_in, unit_in

_HEADER_SIZE = 44
_BLOCK_HEAD_SIZE = 6
_DATA_SET = 120  # of one spectrum at even steps

# The IDs of members. Each one's content starts with two bytes that give its type.
_RANGE = 35698
_STEP = 35700
_POINTS = 35701
_X_LABEL = 35703
_Y_LABEL = 35704
_VALUES = 35708

_ARRAY_OF_DOUBLES = 29974
_ARRAY_HEAD_SIZE = 6
_TEXT_HEAD_SIZE = 4
_DOUBLE_SIZE = 8


def read(source: str, path: Path) -> Scans:
    """The file's spectrum."""
    file = BinaryFile(source, path.read_bytes())
    members = _members(file)
    x_label = _label(file, members.get(_X_LABEL))
    unit = unit_in(x_label)
    if x_label and not unit:
        raise file.refusal(
            f"holds an interferogram or a trace, not a spectrum: its axis is in {x_label[:20]!r}"
        )
    first, last = file.fields("2x2d", members[_RANGE].start)
    (points,) = file.fields("2xI", members[_POINTS].start)
    array_type, size = file.fields("HI", members[_VALUES].start)
    if array_type != _ARRAY_OF_DOUBLES:
        raise file.refusal("stores its values in an unknown number format")
    if size != points * _DOUBLE_SIZE or _ARRAY_HEAD_SIZE + size > len(members[_VALUES]):
        raise file.wrong_count(points)
    values = file.numbers("f8", members[_VALUES].start + _ARRAY_HEAD_SIZE, points)
    positions = file.even_axis(first, last, points)
    if _STEP in members:
        (step,) = file.fields("2xd", members[_STEP].start)
        if abs(abs(last - first) - abs(step) * (points - 1)) > abs(step) / 2:
            raise file.wrong_count(points)
    quantity = quantity_in(_label(file, members.get(_Y_LABEL)))
    return Scans(
        values=values[np.newaxis],
        positions=positions,
        unit=unit,
        quantity=fraction_or_percent(quantity, values),
    )


def _members(file: BinaryFile) -> dict[int, range]:
    """Where the content of each member of the data set lies."""
    file.require(0, _HEADER_SIZE + _BLOCK_HEAD_SIZE)
    outer = _blocks(file, range(_HEADER_SIZE, len(file.content)))
    if _DATA_SET not in outer:
        raise file.refusal("is a PerkinElmer file, but not one spectrum: save it as .sp")
    members = _blocks(file, outer[_DATA_SET])
    if not members.keys() >= {_RANGE, _POINTS, _VALUES}:
        raise file.refusal("is damaged: its spectrum lacks its values or its axis")
    return members


def _blocks(file: BinaryFile, span: range) -> dict[int, range]:
    blocks: dict[int, range] = {}
    start = span.start
    # Whatever follows the data set is no part of the spectrum.
    while start + _BLOCK_HEAD_SIZE <= span.stop and _DATA_SET not in blocks:
        block_id, size = file.fields("HI", start)
        start += _BLOCK_HEAD_SIZE
        file.require(start, size)
        blocks[block_id] = range(start, start + size)
        start += size
    return blocks


def _label(file: BinaryFile, member: range | None) -> str:
    if member is None:
        return ""
    (size,) = file.fields("2xH", member.start)
    return file.text(member.start + _TEXT_HEAD_SIZE, size)
