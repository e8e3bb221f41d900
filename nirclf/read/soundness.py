"""Refuse a table whose rows or headings cannot all be what they seem."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nirclf.data.axis import names_channel, wavelength
from nirclf.data.columns import name_key
from nirclf.errors import InputError
from nirclf.read.cells import label_key
from nirclf.read.table import Table
from nirclf.support.phrases import quote

_PADDED_NUMBER = re.compile(r"\D*0\d.*")  # a code, such as 0800, and no wavelength
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|std\.? ?dev\.?):?", re.IGNORECASE)
_SUMMARY_ROWS = 4  # at the foot of a sheet: a total, a mean, a deviation and a spare


def check_table(table: Table, levels: Collection[str] = ()) -> None:
    """Refuse a summary row, a repeated header, and two columns of one name or wavelength.

    `levels` are texts known to belong in the first column.
    """
    _refuse_summary(table, levels)
    _refuse_repeated_header(table)
    keys = [_column_key(name) for name in table.names]
    if len(set(keys)) < len(keys):
        ((key, times),) = Counter(keys).most_common(1)
        name = table.names[keys.index(key)]
        raise InputError(f"{table.source} has {times} columns called {quote(name)}.")


def _column_key(name: str) -> str | float:
    return wavelength(name) if names_channel(name) and not _PADDED_NUMBER.fullmatch(name) else name


def _refuse_summary(table: Table, levels: Collection[str]) -> None:
    words = table.words.get(0)
    if words is None:
        return
    for row in range(len(table))[-_SUMMARY_ROWS:]:
        text = words.values[words.codes[row]]
        if not _SUMMARY.fullmatch(text) or label_key(text) in map(label_key, levels):
            continue
        if (words.codes == words.codes[row]).sum() == 1:
            raise InputError(
                f"{table.where(row, 0)}: {quote(text)} marks a summary row; remove it."
            )


def _refuse_repeated_header(table: Table) -> None:
    if not table.words or len(table.names) < 2:
        return
    column = max(table.words)  # the first may hold row names, which have no heading
    words, name = table.words[column], table.names[column]
    if name not in words.values:
        return
    rows = np.flatnonzero(words.codes == words.values.index(name))[:1]
    if not len(rows):
        return
    line = table.take(rows)
    headed = [j for j in range(len(table.names)) if j not in table.row_names]
    if all(name_key(line.cell(0, j)) == name_key(table.names[j]) for j in headed):
        raise InputError(f"{line.where(0, column)}: the header comes again; remove the row.")
