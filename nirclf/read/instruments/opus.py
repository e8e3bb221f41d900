"""Bruker OPUS files, through brukeropus.

The library decodes the directory and the parameters, and pairs each spectrum with its status block.
It trusts every size in the file, so it is given only the blocks that are needed, once checked.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from brukeropus.file.block import FileBlock, is_data_status_type_match, pair_data_and_status_blocks
from brukeropus.file.parse import parse_directory

from nirclf.data.quantity import Quantity
from nirclf.read.instruments.binary import BinaryFile
from nirclf.read.instruments.scans import Scans
from nirclf.support.arrays import Floats

# The kinds of block that hold a spectrum, the most wanted first.
_QUANTITIES = {
    4: Quantity.ABSORBANCE,
    12: Quantity.REFLECTANCE,
    5: Quantity.TRANSMITTANCE,
    15: Quantity.ABSORBANCE,  # log(1/R)
    6: Quantity.KUBELKA_MUNK,
    16: Quantity.UNSTATED,  # ATR units
    17: Quantity.UNSTATED,  # photoacoustic
    10: Quantity.INTENSITY,  # Raman
    11: Quantity.INTENSITY,  # emission
    19: Quantity.UNSTATED,  # arithmetic on absorbance
    18: Quantity.UNSTATED,  # arithmetic on transmittance
    14: Quantity.INTENSITY,  # power
    1: Quantity.INTENSITY,  # single channel
}
_INTERFEROGRAMS = (2, 8)
_KINDS_PER_DETECTOR = 32
_IMAGINARY_PART = 2
_REFERENCE_BEAM = 2
_DATA = 0
_STATUS = 1
_PLAIN = 0
_SERIES = 2
_COMPACT = 4  # the values come last; a report of this form has no status block

_UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
_LOG_WAVENUMBER = "LGW"
_NUMBER_TYPES = {1: "f4", 2: "i4"}
_WORD = 4  # bytes in a stored value
_DIRECTORY_FIELDS_AT = 12
_ENTRY_SIZE = 12
_PARAMETER_HEAD_SIZE = 8
# The stated extremes may have been rounded to single precision.
_EXTREMES_TOLERANCE = 1e-5


class _Type(NamedTuple):
    part: int
    beam: int
    role: int
    detector_and_kind: int
    derivative: int
    form: int

    @property
    def kind(self) -> int:
        """What the block holds, whichever detector measured it."""
        return self.detector_and_kind % _KINDS_PER_DETECTOR


class _Entry(NamedTuple):
    type: _Type
    size: int
    start: int


def read(source: str, path: Path) -> Scans:
    """The result spectrum or series: absorbance, else reflectance, else the next best."""
    file = BinaryFile(source, path.read_bytes())
    blocks = [_block(file, entry) for entry in _wanted(file, _directory(file))]
    (data, status), *older = _pairs(file, blocks)
    values = _values(file, data, status)
    stated = status.data
    positions = file.even_axis(stated["fxv"], stated["lxv"], stated["npt"])
    unit = _UNITS.get(stated.get("dxu"), "")
    if stated.get("dxu") == _LOG_WAVENUMBER:
        with np.errstate(over="ignore"):
            positions, unit = file.shared_axis([np.exp(positions)]), "cm-1"

    block_type = _Type(*data.type)
    quantity = _QUANTITIES[block_type.kind]
    notes = []
    if older:
        notes.append("The spectrum is stored in several versions, and the latest was read.")
    if block_type.beam == _REFERENCE_BEAM:
        notes.append("Only a background spectrum is stored.")
    if block_type.derivative:
        notes.append("Only a derivative is stored.")
        quantity = Quantity.UNSTATED
    return Scans(values=values, positions=positions, unit=unit, quantity=quantity, notes=notes)


def _directory(file: BinaryFile) -> list[_Entry]:
    start, capacity = file.fields("2I", _DIRECTORY_FIELDS_AT)
    file.require(start, capacity * _ENTRY_SIZE)
    listed = parse_directory(file.content[start : start + capacity * _ENTRY_SIZE])
    entries = [_Entry(_Type(*codes), size, start) for codes, size, start in listed]
    for entry in entries:
        file.require(entry.start, entry.size)
    return entries


def _wanted(file: BinaryFile, entries: list[_Entry]) -> list[_Entry]:
    """The data and status blocks of the most wanted spectrum."""
    spectral = [entry for entry in entries if _is_spectral(entry.type)]
    ranks = [
        _rank(entry.type)
        for entry in spectral
        if entry.type.role == _STATUS or entry.type.form != _COMPACT
    ]
    if not ranks:
        if any(entry.type.kind in _INTERFEROGRAMS for entry in entries):
            raise file.interferogram()
        raise file.refusal("holds no spectrum")
    best = min(ranks)
    if _is_background_of_interferogram(best, entries):
        raise file.interferogram()
    wanted = [entry for entry in spectral if _rank(entry.type) == best]
    if sum(entry.size for entry in wanted) > len(file.content):
        raise file.refusal("is damaged: its blocks overlap")
    return wanted


def _is_spectral(block_type: _Type) -> bool:
    return (
        block_type.kind in _QUANTITIES
        and block_type.role in (_DATA, _STATUS)
        and block_type.form in (_PLAIN, _SERIES, _COMPACT)
        and block_type.part != _IMAGINARY_PART
    )


class _Rank(NamedTuple):
    """The order in which spectra are wanted, the lowest first."""

    is_background: bool
    derivative: int
    preference: int
    is_single: bool  # a series is the measurement, and one spectrum beside it a preview
    detector_and_kind: int


def _rank(block_type: _Type) -> _Rank:
    return _Rank(
        is_background=block_type.beam == _REFERENCE_BEAM,
        derivative=block_type.derivative,
        preference=list(_QUANTITIES).index(block_type.kind),
        is_single=block_type.form != _SERIES,
        detector_and_kind=block_type.detector_and_kind,
    )


def _is_background_of_interferogram(best: _Rank, entries: list[_Entry]) -> bool:
    """Whether the sample itself is stored only as an interferogram."""
    return best.is_background and any(
        entry.type.kind in _INTERFEROGRAMS and entry.type.beam != _REFERENCE_BEAM
        for entry in entries
    )


def _block(file: BinaryFile, entry: _Entry) -> FileBlock:
    block = FileBlock(file.content, tuple(entry.type), entry.size, entry.start)
    if block.is_data_status():
        _parse_status(file, block)
    elif not block.is_data_series():
        block.parse()
    return block


def _parse_status(file: BinaryFile, block: FileBlock) -> None:
    damaged = file.refusal("is damaged: the parameters of its spectrum cannot be read")
    # The library would loop for ever on a parameter of negative length.
    start = block.start
    while start < block.start + block.size and not file.content.startswith(b"END", start):
        (half_words,) = file.fields("6xh", start)
        if half_words < 0:
            raise damaged
        start += _PARAMETER_HEAD_SIZE + 2 * half_words
    block.parse()
    if block.parse_error:
        raise damaged
    stated = block.data
    are_numbers = all(isinstance(stated.get(key), int | float) for key in ("fxv", "lxv", "csf"))
    if not are_numbers or not isinstance(stated.get("npt"), int):
        raise damaged


def _pairs(file: BinaryFile, blocks: list[FileBlock]) -> list[tuple[FileBlock, FileBlock]]:
    """Each version of the spectrum with its status block, the latest first."""
    statuses = [block for block in blocks if block.is_data_status()]
    described = [
        block
        for block in blocks
        if not block.is_data_status()
        and any(is_data_status_type_match(block, status) for status in statuses)
    ]
    if not described:
        raise file.refusal("is damaged: its spectrum lacks its values or its parameters")
    with np.errstate(all="ignore"):
        pairs = pair_data_and_status_blocks(blocks)
    # An older version must not stand in for a damaged one.
    if not pairs or pairs[0][0].start != max(block.start for block in described):
        raise file.refusal("has a wrong point count, or parameters that do not fit its spectrum")
    return pairs


def _values(file: BinaryFile, data: FileBlock, status: FileBlock) -> Floats:
    stated = status.data
    points = stated["npt"]
    number_type = _NUMBER_TYPES.get(stated.get("dpf", 1))
    if number_type is None:
        raise file.refusal("stores its values in an unknown number format")
    if points < 1:
        raise file.wrong_count(points)
    if data.is_data_series():
        starts = _series_starts(file, data, points)
    elif data.is_compact_data():
        starts = [data.start + data.size - points * _WORD]
    else:
        starts = [data.start]
    with np.errstate(all="ignore"):
        values = stated["csf"] * np.array([file.numbers(number_type, at, points) for at in starts])
    # Blocks are padded to an even count, and resampling can leave more, so size alone is no proof.
    has_spare_room = data.is_data() and data.size > (points + 1) * _WORD
    if has_spare_room and not _has_stated_extremes(values, status):
        raise file.wrong_count(points)
    return values


def _has_stated_extremes(values: Floats, status: FileBlock) -> bool:
    extremes = {"mny": values.min(), "mxy": values.max()}
    return all(
        np.isclose(found, status.data[key], rtol=_EXTREMES_TOLERANCE, atol=0)
        for key, found in extremes.items()
        if isinstance(status.data.get(key), float)
    )


def _series_starts(file: BinaryFile, data: FileBlock, points: int) -> list[int]:
    """Where each spectrum of a series starts. A table of runs says if some were not kept."""
    _, measured, offset, values_size, notes_size, runs = file.fields("6I", data.start)
    if points * _WORD > values_size:
        raise file.wrong_count(points)
    stride = values_size + notes_size
    kept = min(measured, (data.size - offset) // stride)
    if kept < 1 or (kept < measured and not runs):
        raise file.refusal(f"is truncated or damaged: its series lacks some of {measured} spectra")
    return [data.start + offset + index * stride for index in range(kept)]
