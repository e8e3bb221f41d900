"""Join labels from a second table to the rows."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import find_column, find_columns, name_key
from nirclf.errors import InputError
from nirclf.read.cells import label_key, tidy
from nirclf.read.features import code_key
from nirclf.read.file_labels import match_file_names
from nirclf.read.label_guess import guess_target
from nirclf.read.labels import LabelColumn
from nirclf.read.roles import (
    MOST_REPLICATES,
    id_column,
    other_columns,
    why_no_feature,
)
from nirclf.read.table import Table
from nirclf.support.arrays import Flags, Indices
from nirclf.support.phrases import count, listing, quote

_MOST_KEYS = 12  # columns of each file that are tried as its ID
_FEW_KEYS = 5  # two columns may share this many values by chance
_MOST_LOST = 7  # IDs looked up for a message: one more than it shows


class _Match(NamedTuple):
    """The ID columns of the features and of the labels, and the row of labels that each row has."""

    ours: int
    theirs: int
    rows: Indices | None  # -1 where there is none; None if the rows go by their order


def join_labels(
    features: Table,
    labels: Table,
    target: str | None,
    measured: bool,
    skip: list[str],
    excluded: Collection[str] = (),
) -> LabelColumn:
    """The label of each row of `features`: by a shared ID, or else in order.

    A row whose ID is `excluded` needs no label, and may get any: the caller must leave it out.
    """
    excused = {code_key(tidy(name)) for name in excluded}
    column = find_column(labels.names, target)
    match = _match_rows(features, labels, column, excused)
    if column is None:
        taken = {*find_columns(labels.names, skip), *labels.row_names}
        if match:
            taken.add(match.theirs)
        column = _guess_column(labels, taken, target, measured)
    table = _join_rows(features, labels, [column], match, excused)
    if target and find_column(labels.names, target) is None:
        table = replace(
            table, names=[target if j == column else name for j, name in enumerate(table.names)]
        )
    return LabelColumn(table, column, match.ours if match and match.rows is not None else None)


def with_label_columns(features: Table, labels: Table) -> Table:
    """The features, and beside each row all that the labels' table says of it."""
    match = _match_rows(features, labels, None, set())
    key = match.theirs if match and match.rows is not None else None
    columns = [j for j in range(len(labels.names)) if j != key and j not in labels.row_names]
    joined = _join_rows(features, labels, columns, match, set()).columns(columns)
    kept = [j for j, name in enumerate(features.names) if name not in joined.names or j == 0]
    return features.columns(kept).beside(joined)


def _guess_column(labels: Table, taken: set[int | None], target: str | None, measured: bool) -> int:
    free = [j for j in range(len(labels.names)) if j not in taken]
    if len(free) > 1 and target and labels.named:
        raise InputError(
            f"{labels.source} has no column {quote(target)}; it has {listing(labels.names)}."
        )
    if len(free) > 1:
        free = [j for j in free if not why_no_feature(labels, j)]
    return free[0] if len(free) == 1 else guess_target(labels, free, measured)


def _keys(table: Table, column: int) -> list[str]:
    return [label_key(text) for text in table.text(column).rows()]


def _is_excused(table: Table, column: int, excused: set[str]) -> Flags:
    words = table.text(column)
    return np.array([code_key(text) in excused for text in words.values])[words.codes]


def _key_columns(
    features: Table, labels: Table, label: int | None, excused: set[str]
) -> tuple[int, int] | None:
    """The ID columns: a pair with the same values if there is one, best of all with one name."""
    if len(labels.names) < 2:
        return None
    pairs = []
    for theirs in set(range(len(labels.names))[:_MOST_KEYS]) - {label}:
        known = set(_keys(labels, theirs))
        for ours in other_columns(features)[:_MOST_KEYS]:
            wanted = set(_keys(features, ours)) - set(map(label_key, excused))
            is_id = len(known) == len(labels) or why_no_feature(labels, theirs) == "ID"
            is_same = name_key(labels.names[theirs]) == name_key(features.names[ours])
            is_count = theirs in labels.row_names or ours in features.row_names
            is_varied = len(wanted) > max(_FEW_KEYS, len(features) / MOST_REPLICATES)
            if is_id and is_varied and wanted <= known:
                pairs.append((is_count, not is_same, ours, theirs))
    if pairs:
        _, _, ours, theirs = min(pairs)
        return ours, theirs
    own, other = id_column(features), id_column(labels, skip=[label])
    return None if own is None or other is None else (own, other)


def _match_rows(
    features: Table, labels: Table, label: int | None, excused: set[str]
) -> _Match | None:
    """None if there are no IDs to go by."""
    if features.file_names:
        return _match_files(features, labels, label, features.file_names.is_order_given)
    key_columns = _key_columns(features, labels, label, excused)
    if key_columns is None:
        return None
    ours, theirs = key_columns
    keys, wanted = _keys(labels, theirs), _keys(features, ours)
    if keys == wanted:
        return _Match(ours, theirs, np.arange(len(keys)))
    row_of = {key: row for row, key in enumerate(keys)}
    rows = np.array([row_of.get(key, -1) for key in wanted])
    are_unrelated = rows.max() < 0 and (theirs in labels.row_names or ours in features.row_names)
    return _Match(ours, theirs, None if are_unrelated else rows)


def _match_files(
    features: Table, labels: Table, label: int | None, has_order: bool
) -> _Match | None:
    """By the files' names. Their order counts only if it was given, and no names contradict it."""
    columns = [j for j in range(len(labels.names))[:_MOST_KEYS] if j != label]
    found = match_file_names(features, labels, columns) if len(labels.names) > 1 else None
    own_id = id_column(labels, skip=[label]) if len(labels.names) > 1 else None
    if found and (found[0] == own_id or 2 * (found[1] >= 0).sum() > len(features)):
        return _Match(0, *found)
    is_one_file = features.files is not None and len(features.files.values) == 1 < len(features)
    if has_order and (is_one_file or own_id is None or own_id in labels.row_names):
        return None if own_id is None else _Match(0, own_id, None)
    if found:
        return _Match(0, *found)
    raise InputError(
        f"No column of {labels.source} names the files of {features.source}, such as "
        f"{quote(features.cell(0, 0))}."
    )


def _join_rows(
    features: Table, labels: Table, columns: list[int], match: _Match | None, excused: set[str]
) -> Table:
    """The labels' table, row for row. An ID that comes twice must agree in these columns."""
    if match is None or match.rows is None:
        _check_lengths(features, labels)
        return labels
    ours, theirs = match.ours, match.theirs
    if np.array_equal(match.rows, np.arange(len(labels))):
        return labels
    rows = np.where(_is_excused(features, ours, excused), 0, match.rows)
    if rows.min() < 0:
        lost = listing(
            features.cell(row, ours) for row in np.flatnonzero(rows < 0)[:_MOST_LOST].tolist()
        )
        raise InputError(f"{labels.source} has no label for {lost} of {features.source}.")
    # File names are told apart as they are typed: 1.10 is not 1.1.
    keys = labels.text(theirs).rows() if features.file_names else _keys(labels, theirs)
    row_of = {key: row for row, key in enumerate(keys)}
    said = list(zip(*(_keys(labels, j) for j in columns), strict=True))
    for row in np.flatnonzero(~_is_excused(labels, theirs, excused)).tolist():
        if keys[row] and said[row] != said[row_of[keys[row]]]:
            raise InputError(
                f"{labels.source} gives {quote(labels.cell(row, theirs))} two different labels."
            )
    return labels.take(rows)


def _check_lengths(features: Table, labels: Table) -> None:
    if len(labels) != len(features):
        hint = ""
        if len(features.names) - len(labels) in (0, 1):
            hint = " If each spectrum is a column, head the first one 'wavelength'."
        raise InputError(
            f"{features.source} has {count(len(features), 'row')}, but {labels.source} has "
            f"{count(len(labels), 'label')}.{hint}"
        )
