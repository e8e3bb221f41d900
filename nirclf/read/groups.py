"""The columns that stand beside the label: groups and weights."""

import numpy as np

from nirclf.data.columns import find_column, select_columns
from nirclf.errors import InputError
from nirclf.read.cells import MISSING
from nirclf.read.features import code_key
from nirclf.read.labels import LabelColumn
from nirclf.read.table import LabelledTable, Table
from nirclf.support.arrays import Floats, Indices


def has_column(side: LabelledTable, name: str | None) -> bool:
    """Whether the features or the labels' table has it."""
    return any(find_column(table.names, name) is not None for table in side if table is not None)


def column_beside(side: LabelledTable, name: str, option: str) -> LabelColumn:
    """The group or weight column, which may stand in the labels' file."""
    table = side.features
    if find_column(table.names, name) is None and side.labels and has_column(side, name):
        table = side.labels
    return LabelColumn(table, select_columns(table.names, [name], option)[0])


def _codes(table: Table, column: int) -> Indices:
    """A number for each different value; -1 where it is missing."""
    words = table.text(column)
    keys = [None if text in MISSING else code_key(text) for text in words.values]
    numbering = {key: number for number, key in enumerate(dict.fromkeys(filter(None, keys)))}
    return np.array([numbering.get(key or "", -1) for key in keys])[words.codes]


def read_groups(side: LabelledTable, name: str) -> Indices:
    """A number for each value of the column that --group names."""
    codes, faults = read_loose_groups(side, name)
    if faults:
        raise InputError(faults[min(faults)])
    return codes


def read_loose_groups(side: LabelledTable, name: str) -> tuple[Indices, dict[int, str]]:
    """As `read_groups`, but a row without a group stands alone, and has a fault."""
    source = column_beside(side, name, "--group")
    codes = _codes(source.table, source.column)
    lone = np.flatnonzero(codes < 0)
    codes[lone] = codes.max() + 1 + np.arange(len(lone))
    return codes, {row: str(source.refuse(row, "the group is missing")) for row in lone.tolist()}


def read_weights(side: LabelledTable, name: str) -> Floats:
    """The column that --weights names."""
    source = column_beside(side, name, "--weights")
    weights = source.numbers()
    if weights.min() < 0:
        raise source.refuse(int(weights.argmin()), "a weight cannot be negative")
    return weights
