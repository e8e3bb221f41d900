"""Refuse spectra that are stored with one row for each sample and wavelength."""

import re

import numpy as np

from nirclf.data.axis import names_channel
from nirclf.data.columns import name_key
from nirclf.data.smoothness import FEWEST_CHANNELS
from nirclf.errors import InputError
from nirclf.read.numbering import has_one_label_each
from nirclf.read.roles import other_columns
from nirclf.read.table import Table
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote

_AXIS_HEADING = re.compile(
    r"(wave ?(length|number)s?|wellen(länge|zahl)|raman ?shift|wl|wn|nm|lambda|cm 1)( .*)?"
)
_FEWEST_WAVELENGTHS = 6  # fewer are as likely to be the settings of an experiment
_MOST_FEATURES = 3  # under any other heading, only so bare a table is taken for readings
_LEAST_FILLED = 0.8  # of the grid of samples and wavelengths; a few readings may be lost


def refuse_long_format(table: Table, features: list[int], label: int | None, y: Floats) -> None:
    """Single readings must not be classified as if each were a sample."""
    columns = other_columns(table)
    for axis in sorted(set(columns).intersection(features)):
        if _AXIS_HEADING.fullmatch(name_key(table.names[axis])):
            fewest = _FEWEST_WAVELENGTHS
        elif len(features) <= _MOST_FEATURES and _holds_wavelengths(table, axis):
            fewest = FEWEST_CHANNELS
        else:
            continue
        wavelengths = len(table.text(axis).values)
        if wavelengths < fewest:
            continue
        for sample in columns:
            if sample not in (axis, label) and _fills_grid(table, sample, wavelengths, y):
                raise InputError(
                    f"{table.source} is in long format, with a row for each "
                    f"{quote(table.names[sample])} and wavelength ({quote(table.names[axis])}). "
                    "Pivot it to one row for each spectrum."
                )


def _holds_wavelengths(table: Table, column: int) -> bool:
    """Whether every value could head a channel, and all recur equally often."""
    if not names_channel(table.take(np.arange(1)).cell(0, column)):
        return False
    words = table.text(column)
    counts = np.bincount(words.codes)
    is_regular = np.ptp(counts[counts > 0]) == 0
    return bool(is_regular) and all(map(names_channel, filter(None, words.values)))


def _fills_grid(table: Table, sample: int, wavelengths: int, y: Floats) -> bool:
    """Whether each value of the column has one label, and about a row for each wavelength."""
    codes = table.text(sample).codes
    samples = len(np.unique(codes))
    is_filled = samples > 1 and len(table) >= _LEAST_FILLED * samples * wavelengths
    return is_filled and has_one_label_each(codes, y)
