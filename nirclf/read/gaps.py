"""Declared codes for a missing value, as gaps."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nirclf.read.cells import MISSING, VERBATIM, label_key, to_number
from nirclf.read.table import Table, Words


def with_gaps(table: Table, codes: Collection[str]) -> Table:
    """The table with nothing where it held one of these codes, as text or as a number."""
    if not codes:
        return table
    keys = set(map(label_key, codes))
    is_code = np.isin(table.numbers, [to_number(code.strip()) for code in codes])
    ids = [j for j in table.typed if _names_rows(table, j)]
    is_code[:, ids] = False
    numbers = np.asfortranarray(np.where(is_code, np.nan, table.numbers))
    typed = {j: text if j in ids else _blanked(text, keys) for j, text in table.typed.items()}
    words = {}
    for j, text in table.words.items():
        blanked = _blanked(text, keys)
        if blanked is text or not _is_all_numbers(blanked, np.isfinite(numbers[:, j]).sum()):
            words[j] = blanked
    return replace(table, numbers=numbers, words=words, typed=typed)


def _names_rows(table: Table, column: int) -> bool:
    """Whether each row has a whole number of its own, so that 99 is only the 99th."""
    values = table.numbers[:, column]
    return len(np.unique(values)) == len(values) and bool(np.all(values == np.round(values)))


def _blanked(words: Words, keys: set[str]) -> Words:
    texts = ["" if label_key(value) in keys else value for value in words.values]
    if texts == words.values:
        return words
    return Words.merged(words.codes, texts, words.is_factor)


def _is_all_numbers(words: Words, numbers: int) -> bool:
    """Whether the codes were all that kept the column from being numeric."""
    filled = np.array([value not in MISSING for value in words.values])[words.codes].sum()
    is_text = words.is_factor or any(map(VERBATIM.fullmatch, words.values))
    return filled == numbers and not is_text
