"""Which column is the label, when the user does not say."""

import re

import numpy as np

from nirclf.errors import InputError
from nirclf.read.cells import MISSING, label_key
from nirclf.read.channels import numbered_family
from nirclf.read.kinds import is_whole
from nirclf.read.roles import heading_words, other_columns
from nirclf.read.table import Table
from nirclf.support.phrases import listing

_LABEL_NAME = re.compile(r"(.* )?(label|class|target|outcome|response|result|grade|status)|y")
_MOST_CLASSES = 50  # more whole numbers than this are counts or IDs
_MOST_FRACTIONAL_CLASSES = 10  # doses such as 0.5 and 1.5 can be classes, if they are few
_ROWS_PER_CLASS = 3  # numbers that repeat less often than this are measurements
_PROBED_VALUES = 200  # enough to see that there are many
_MOST_SUGGESTED = 5  # a longer list of columns would be no help in a message


def could_be_classes(table: Table, column: int) -> bool:
    """Whether the column has few enough different values to be labels."""
    values = table.numbers[:, column]
    if table.is_numeric(column):
        if len(np.unique(values[:_PROBED_VALUES])) > _MOST_CLASSES:
            return False
        finite = values[np.isfinite(values)]
        most = _MOST_CLASSES if is_whole(finite) else _MOST_FRACTIONAL_CLASSES
        return len(np.unique(finite)) <= max(2, min(most, len(table) / _ROWS_PER_CLASS))
    words = table.words[column]
    labels = {label_key(words.values[code]) for code in np.unique(words.codes).tolist()} - MISSING
    return len(labels) <= max(2, len(table) / 2)


def possible_targets(table: Table, candidates: list[int], measured: bool) -> list[int]:
    """Those of the columns that could be the label."""
    candidates = _without_channels(table, candidates)
    if measured:
        channels = set(numbered_family(table.names, candidates)) if table.named else set()
        return [j for j in candidates if table.is_numeric(j) and j not in channels]
    able = [j for j in candidates if could_be_classes(table, j)]
    return [j for j in able if len(np.unique(table.text(j).codes)) > 1] or able


def _without_channels(table: Table, columns: list[int]) -> list[int]:
    named = set(other_columns(table))
    return [j for j in columns if j in named or j in table.words]


def guess_target(table: Table, candidates: list[int], measured: bool) -> int:
    """The one column that can be the label."""
    able = possible_targets(table, candidates, measured)
    candidates = _without_channels(table, candidates)
    if len(able) == 1:
        return able[0]
    if able:
        able.sort(key=lambda j: _unlikeliness(table, j, candidates))
        names = listing(table.names[j] for j in able)
        more = "" if measured else " (a measured one needs --cut or --family gaussian)"
        raise InputError(f"{table.source}: the label could be {names}; choose with --target{more}.")
    hint = ""
    if 0 < len(candidates) <= _MOST_SUGGESTED and not measured:
        names = listing(table.names[j] for j in candidates)
        hint = f" For a measured amount ({names}), add --cut or --family gaussian."
    raise InputError(f"{table.source} has no column of labels; give --target or --labels.{hint}")


def _unlikeliness(table: Table, column: int, candidates: list[int]) -> tuple[bool, ...]:
    """Sorts first a label's usual headings, then its usual places, then two classes and text."""
    return (
        not _LABEL_NAME.fullmatch(heading_words(table.names[column])),
        column != candidates[-1],
        column != candidates[0],
        len(np.unique(table.text(column).codes[:_PROBED_VALUES])) != 2,
        column not in table.words,
    )
