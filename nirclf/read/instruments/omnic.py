"""Thermo OMNIC spectra (.spa) and groups of them (.spg): a directory of keyed blocks."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nirclf.data.quantity import Quantity
from nirclf.read.instruments.binary import BinaryFile, fraction_or_percent
from nirclf.read.instruments.binary_signatures import OMNIC_SERIES
from nirclf.read.instruments.scans import Scans
from nirclf.support.arrays import Floats

_ENTRY_COUNT_AT = 294
_DIRECTORY_AT = 304
_ENTRY_SIZE = 16
_TITLE_SIZE = 256
_VALUE_SIZE = 4

# The keys of blocks.
_HEADER = 2
_VALUES = 3
_TITLE = 107
_SAVED_INTERFEROGRAMS = (102, 103)
_EXPERIMENT = 130
# Under some other keys, such as a library's, an entry gives no position.
_BLOCKS = {_HEADER, _VALUES, _TITLE, _EXPERIMENT, *_SAVED_INTERFEROGRAMS}

_DATA_POINTS = 2  # the axis of an interferogram
_UNITS = {
    1: "cm-1",
    3: "nm",
    4: "um",
    32: "cm-1",  # Raman shift
}
_QUANTITIES = {
    11: Quantity.PERCENT_REFLECTANCE,
    12: Quantity.ABSORBANCE,  # log(1/R)
    15: Quantity.INTENSITY,  # single beam
    16: Quantity.PERCENT_TRANSMITTANCE,
    17: Quantity.ABSORBANCE,
    20: Quantity.KUBELKA_MUNK,
    21: Quantity.REFLECTANCE,
    22: Quantity.INTENSITY,  # volts
    31: Quantity.INTENSITY,  # Raman
}


class _Block(NamedTuple):
    start: int
    size: int


class _Spectrum(NamedTuple):
    values: Floats
    positions: Floats
    x_code: int
    y_code: int


def read(source: str, path: Path) -> Scans:
    """The spectrum of a .spa file, or those of a .spg file with their titles."""
    file = BinaryFile(source, path.read_bytes())
    if file.content.startswith(OMNIC_SERIES):
        raise file.refusal("is an OMNIC series: save its spectra as .spg or .spa")
    blocks = _directory(file)
    spectra = [
        _spectrum(file, header, values)
        for header, values in zip(blocks[_HEADER], blocks[_VALUES], strict=True)
    ]
    units = {_UNITS.get(spectrum.x_code, "") for spectrum in spectra}
    quantities = {_QUANTITIES.get(spectrum.y_code, Quantity.UNSTATED) for spectrum in spectra}
    if len(units) > 1:
        raise file.refusal("holds spectra on different axes, which cannot form one table")
    if len(quantities) > 1:
        raise file.refusal(f"mixes spectra of {' and '.join(sorted(quantities))}")
    positions = file.shared_axis([spectrum.positions for spectrum in spectra])
    values = np.array([spectrum.values for spectrum in spectra])
    titles = [file.text(title.start, min(title.size, _TITLE_SIZE)) for title in blocks[_TITLE]]
    is_named_group = len(titles) == len(spectra) > 1 and all(titles)
    return Scans(
        values=values,
        positions=positions,
        unit=units.pop(),
        quantity=fraction_or_percent(quantities.pop(), values),
        names=titles if is_named_group else (),
    )


def _directory(file: BinaryFile) -> dict[int, list[_Block]]:
    """The blocks under each key, in the order of the spectra."""
    (entries,) = file.fields("H", _ENTRY_COUNT_AT)
    blocks = defaultdict(list)
    for index in range(entries):
        key, start, size = file.fields("BxII", _DIRECTORY_AT + index * _ENTRY_SIZE)
        if key in _BLOCKS:
            file.require(start, size)
            blocks[key].append(_Block(start, size))
    if not blocks[_VALUES]:
        raise file.refusal("holds no spectrum")
    if len(blocks[_HEADER]) != len(blocks[_VALUES]):
        raise file.refusal("is damaged: a spectrum lacks its values or its header")
    if sum(block.size for block in blocks[_VALUES]) > len(file.content):
        raise file.refusal("is damaged: its blocks overlap")
    return blocks


def _spectrum(file: BinaryFile, header: _Block, stored: _Block) -> _Spectrum:
    points, x_code, y_code, first, last = file.fields("4x I B3x B3x f f", header.start)
    if x_code == _DATA_POINTS:
        raise file.interferogram()
    if points * _VALUE_SIZE != stored.size:
        raise file.wrong_count(points)
    values = file.numbers("f4", stored.start, points)
    return _Spectrum(values, file.even_axis(first, last, points), x_code, y_code)
