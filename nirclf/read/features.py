"""A table's feature columns as a matrix, matched to the training columns."""

from collections.abc import Collection, Sequence

import numpy as np

from nirclf.data.columns import Columns, find_columns
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, is_number, label_key, to_number
from nirclf.read.roles import why_no_feature
from nirclf.read.table import Table, Words
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.phrases import count, listing, quote, suggestion

MISSING_LEVEL = "(missing)"
LARGEST = 1e100  # beyond this, sums of squares could overflow
_FEW_ROWS = 5  # in no more than these, a column may lack any number by chance


def distinct_labels(words: Words) -> dict[str, str]:
    """Each label in use, by its key, in its commonest spelling. Factors keep their order."""
    counts = np.bincount(words.codes, minlength=len(words.values))
    keys = [label_key(value) for value in words.values]
    spelling = {keys[i]: words.values[i] for i in np.argsort(counts, kind="stable") if counts[i]}
    if words.is_factor:
        return {key: spelling[key] for key in keys if key in spelling}
    if all(map(is_number, spelling)):
        return {key: key for key in sorted(spelling, key=lambda key: to_number(key))}
    return dict(sorted(spelling.items()))


def encode(words: Words, labels: Sequence[str]) -> Indices:
    """Each row's position among the labels, or -1."""
    position = {label_key(label): index for index, label in enumerate(labels)}
    return np.array([position.get(label_key(value), -1) for value in words.values])[words.codes]


def _category(table: Table, column: int) -> Words:
    words = table.text(column)
    return words._replace(values=[MISSING_LEVEL if v in MISSING else v for v in words.values])


def levels_of(table: Table, column: int) -> tuple[str, ...]:
    """The levels of a text column, among which a gap is one."""
    return tuple(distinct_labels(_category(table, column)).values())


def to_matrix(
    table: Table, found: Sequence[int | None], columns: Columns, required: Collection[int]
) -> Floats:
    """The columns at these places. A new level is -1; a gap is NaN, or refused if `required`."""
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
            if feature in required:
                x[encode(words, [MISSING_LEVEL]) == 0, feature] = np.nan
    # A sum of squares is one fast pass, and shows every value that is no usable number.
    with np.errstate(all="ignore"):
        flawed = np.flatnonzero(~(np.einsum("ij,ij->j", x, x) < LARGEST**2))
    if not len(flawed):
        return x
    bad = ~(np.abs(x[:, flawed]) < LARGEST)
    _check_gaps(table, places[flawed], bad & _unfillable(table, places, flawed, bad, required))
    x = x.copy(order="F")
    x[:, flawed] = np.where(bad, np.nan, x[:, flawed])
    return x


def _unfillable(
    table: Table, places: Indices, flawed: Indices, bad: Flags, required: Collection[int]
) -> Flags:
    """Which of the flawed features may have no gap."""
    if required or len(table) <= _FEW_ROWS:
        return np.isin(flawed, list(required))
    # A column with text and no number in it cannot be filled either.
    return bad.all(axis=0) & np.isin(places[flawed], list(table.words))


def _check_gaps(table: Table, places: Indices, refused: Flags) -> None:
    if refused.any():
        row, which = np.argwhere(refused)[0].tolist()
        raise InputError(_refusal(table, row, int(places[which]), int(refused.sum())))


def _refusal(table: Table, row: int, column: int, total: int) -> str:
    text = table.cell(row, column)
    fault = "the value is missing" if text in MISSING else f"{quote(text)} is not a usable number"
    others = f" ({count(total, 'such cell')} in all)" if total > 1 else ""
    cure = "fill such cells with --impute median" if table.is_numeric(column) else "--drop it"
    return f"{table.where(row, column)}: {fault}{others}. Correct it, or, when fitting, {cure}."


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
