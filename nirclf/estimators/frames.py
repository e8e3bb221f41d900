"""A frame as scikit-learn means it: its columns are the input, and its index is not."""

from dataclasses import replace
from typing import Any

import narwhals
import numpy as np
import pandas as pd

from nirclf.read.files import read_table
from nirclf.read.roles import is_named_like_id, is_numeric_id
from nirclf.read.table import Table
from nirclf.support.sources import InMemory

_TRUTH_VALUES = {"True": 1.0, "False": 0.0, "": np.nan}


def is_frame(x: Any) -> bool:
    """Whether it is a data frame of any library."""
    return bool(narwhals.dependencies.is_into_dataframe(x))


def frame_table(x: Any, names: list[str] | None = None) -> Table:
    """The frame's columns, with booleans as 0 and 1. An array takes the `names`, if they fit."""
    if isinstance(x, pd.DataFrame):
        x = x.reset_index(drop=True).rename(columns=str)
    table = read_table(InMemory(x, "X"))
    if names and not table.named and len(table.names) == len(names):
        table = replace(table, names=names, named=True)
    booleans = [j for j, words in table.words.items() if set(words.values) <= _TRUTH_VALUES.keys()]
    for j in booleans:
        words = table.words[j]
        table.numbers[:, j] = np.array([_TRUTH_VALUES[text] for text in words.values])[words.codes]
    return replace(table, words={j: one for j, one in table.words.items() if j not in booleans})


def running_numbers(table: Table) -> list[str]:
    """Columns that count the rows. In a file they are IDs; in X, only if they are named so."""
    is_whole = np.flatnonzero(table.numbers[0] % 1 == 0).tolist()
    return [
        table.names[j]
        for j in is_whole
        if j not in table.words and not is_named_like_id(table.names[j])
        if is_numeric_id(table, j)
    ]
