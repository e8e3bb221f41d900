"""A table's feature columns as a matrix, matched to the training columns."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import MISSING_LEVEL, Columns, Fills, find_columns
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, is_number, label_key, to_number
from nirclf.read.flaws import check_flaws
from nirclf.read.roles import missing_cells, why_no_feature
from nirclf.read.table import Table, Words
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count, listing, quote, suggestion

LARGEST = 1e100  # beyond this, sums of squares could overflow
_OFTEN_EMPTY = 0.25  # the share of gaps from which a whole batch may well lack a column
_MANY_ROWS = 30  # fewer may all lack a value by chance
_WHOLE_AS_DECIMAL = re.compile(r"(-?\d+)\.0+")


class Matrix(NamedTuple):
    """The features' values, and what was wrong with them."""

    x: Floats
    gappy: list[int]  # the needed features that have gaps
    warnings: list[str]
    faults: dict[int, str]  # by row, what would have been refused


def class_key(label: str) -> str:
    """What two spellings of a class have in common. Some files end each line in a full stop."""
    return label_key(label.removesuffix(".") or label)


def code_key(text: str) -> str:
    """What two spellings of a level or a group have in common: 1.0 is 1, but 1.10 is not 1.1."""
    whole = _WHOLE_AS_DECIMAL.fullmatch(text)
    return whole[1] if whole else text.casefold()


def distinct_labels(words: Words, key_of: Callable[[str], str]) -> list[str]:
    """Each label in use, in its commonest spelling, sorted. Factors keep their order."""
    counts = np.bincount(words.codes, minlength=len(words.values))
    keys = [key_of(value) for value in words.values]
    spelling = {keys[i]: words.values[i] for i in np.argsort(counts, kind="stable") if counts[i]}
    if words.is_factor:
        return [spelling[key] for key in dict.fromkeys(keys) if key in spelling]
    if all(map(is_number, spelling)):
        return sorted(spelling, key=lambda key: (to_number(key), key))
    return [spelling[key] for key in sorted(spelling)]


def encode(words: Words, labels: Sequence[str]) -> Indices:
    """Each row's position among the labels, as it is typed or else in another spelling; or -1."""
    typed = {code_key(label): index for index, label in enumerate(labels)}
    loose = {class_key(label): index for index, label in enumerate(labels)}
    positions = [typed.get(code_key(text), loose.get(class_key(text), -1)) for text in words.values]
    return np.array(positions)[words.codes]


def _category(table: Table, column: int) -> Words:
    words = table.text(column)
    return words._replace(values=[MISSING_LEVEL if v in MISSING else v for v in words.values])


def levels_of(table: Table, column: int) -> tuple[str, ...]:
    """The levels of a text column. A gap is one, and comes last so as not to be the reference."""
    words = table.text(column)
    is_gap = np.array([text in MISSING for text in words.values])[words.codes]
    levels = distinct_labels(words._replace(codes=words.codes[~is_gap]), code_key)
    return (*levels, MISSING_LEVEL) if is_gap.any() else tuple(levels)


def to_matrix(
    table: Table,
    found: Sequence[int | None],
    columns: Columns,
    needed: Collection[int],
    tolerant: bool = False,
) -> Matrix:
    """The columns at these places. A new level is -1, and a gap that is not refused is NaN."""
    places = np.array([-1 if j is None else j for j in found])
    if places[0] >= 0 and not columns.levels and (np.diff(places) == 1).all():
        x = table.numbers[:, places[0] : places[-1] + 1]  # adjacent columns need no copy
    else:
        x = np.zeros((len(table), len(places)), order="F")
        x.T[places >= 0] = table.numbers.T[places[places >= 0]]
    for feature, levels in columns.levels.items():
        if (j := found[feature]) is not None:
            words = _category(table, j)
            x[:, feature] = encode(words, levels)
            if columns.fills is Fills.NOTHING or MISSING_LEVEL not in levels:
                x[encode(words, [MISSING_LEVEL]) == 0, feature] = np.nan
    misfits = table.misfit_rows()
    # A sum of squares is one fast pass, and shows every value that is no usable number.
    with np.errstate(all="ignore"):
        flawed = np.flatnonzero(~(np.einsum("ij,ij->j", x, x) < LARGEST**2))
    if not len(flawed) and not misfits:
        return Matrix(x, [], [], {})
    flaws = ~(np.abs(x[:, flawed]) < LARGEST)
    x = x.copy(order="F")
    x[:, flawed] = np.where(flaws, np.nan, x[:, flawed])
    # Any cell of a line of the wrong width may have shifted, so none is used or judged.
    x[list(misfits)], flaws[list(misfits)] = np.nan, False
    matters = np.isin(flawed, list(needed)) & flaws.any(axis=0)
    gappy = flawed[matters]
    if not len(gappy):
        return Matrix(x, [], [], misfits)
    checked = check_flaws(table, places[gappy], gappy, flaws[:, matters], columns, tolerant)
    return Matrix(x, checked.filled, checked.warnings, checked.faults | misfits)


def match_columns(
    table: Table, columns: Columns, needed: Collection[int], skip: Collection[int | None]
) -> list[int | None]:
    """Where each training column stands: by name, or by position when one side has no names."""
    if table.named and columns.named:
        found = find_columns(table.names, columns.names)
        absent = [columns.names[j] for j in needed if found[j] is None]
        if absent:
            hint = suggestion(absent[0], set(table.names) - set(columns.names))
            raise InputError(f"{table.source} has no column {listing(absent)}.{hint}")
        return found
    usable = [j for j in range(len(table.names)) if j not in skip and j not in table.row_names]
    numeric = [j for j in usable if table.is_numeric(j)]
    for places in (usable, numeric, [j for j in numeric if not why_no_feature(table, j)]):
        if len(places) == len(columns.names):
            return list(places)
    raise InputError(
        f"{table.source} has {count(len(numeric), 'numeric column')} and the training rows have "
        f"{len(columns.names):,}; without names on both sides, columns match by position."
    )


def often_empty(table: Table, features: Sequence[int]) -> frozenset[int]:
    """Which of the features many training rows lack."""
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        has_text_or_gap = np.isnan(table.numbers.sum(axis=0))
    return frozenset(
        feature
        for feature, j in enumerate(features)
        if has_text_or_gap[j] and missing_cells(table, j).mean() >= _OFTEN_EMPTY
    )


def refuse_empty_columns(
    table: Table, found: Sequence[int | None], columns: Columns, needed: Collection[int]
) -> None:
    """A needed column with nothing in it is as missing as one that is not there."""
    if len(table) < _MANY_ROWS or table.sparse:
        return
    for feature in sorted(set(needed) - columns.often_empty):
        j = found[feature]
        if j is not None and math.isnan(table.numbers[0, j]) and missing_cells(table, j).all():
            raise InputError(
                f"{table.source}: the column {quote(table.names[j])} is empty in all "
                f"{len(table):,} rows. Supply its values, or --drop it when fitting."
            )
