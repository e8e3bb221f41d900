"""Labels: their classes, the positive one, and joining them from a second file."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.columns import find_column, find_columns, name_key
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, label_key, tidy
from nirclf.read.features import LARGEST, class_key, code_key, distinct_labels, encode
from nirclf.read.label_guess import could_be_classes, guess_target
from nirclf.read.positive import is_first_positive
from nirclf.read.roles import (
    MOST_REPLICATES,
    id_column,
    other_columns,
    why_no_feature,
)
from nirclf.read.table import Table
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.phrases import count, listing, quote

_MOST_KEYS = 12  # columns of each file that are tried as its ID
_FEW_KEYS = 5  # two columns may share this many values by chance
_MOST_LOST = 7  # IDs looked up for a message: one more than it shows


@dataclass(frozen=True)
class LabelColumn:
    """A column with one value for each row: the label, the group or the weight."""

    table: Table
    column: int
    key: int | None = None  # the features' column that it was joined on

    @property
    def name(self) -> str:
        """The column's heading."""
        return self.table.names[self.column]

    def refuse(self, row: int, complaint: str) -> InputError:
        """The error to raise about one cell."""
        return InputError(f"{self.table.where(row, self.column)}: {complaint}.")

    def numbers(self) -> Floats:
        """The values, each of which must be a number."""
        values = self.table.numbers[:, self.column].copy()
        is_usable = np.abs(values) < LARGEST
        if not is_usable.all():
            row = int(is_usable.argmin())
            text = self.table.cell(row, self.column)
            raise self.refuse(row, f"{quote(text)} is not a number" if text else "it is missing")
        return values

    def missing_marks(self) -> frozenset[str]:
        """The texts that stand for no label among training classes."""
        words = self.table.words.get(self.column)
        if words is None:
            return MISSING
        # NA may be a region or a grade; it is a class only if there would be no two without it.
        in_use = {words.values[code] for code in np.unique(words.codes).tolist()}
        has_two = len({class_key(text) for text in in_use - MISSING}) > 1
        return MISSING if has_two else frozenset([""])

    def labelled_rows(self, marks: frozenset[str]) -> Indices:
        """The rows that hold none of these marks of a missing label."""
        words = self.table.words.get(self.column)
        if words is None:
            return np.flatnonzero(~np.isnan(self.table.numbers[:, self.column]))
        return np.flatnonzero(np.array([text not in marks for text in words.values])[words.codes])

    def unlabelled_warning(self, labelled: Indices) -> str:
        """Says that the other rows are left out."""
        others = self.table.take(np.delete(np.arange(len(self.table)), labelled))
        marks = sorted(set(others.text(self.column).rows()) - {""})
        marked = f", marked {listing(marks)}" if marks else ""
        return (
            f"Left out for having no {quote(self.name)}{marked}: {count(len(others), 'row')} of "
            f"{others.source}, from {others.place} {others.places[0]}."
        )

    def take(self, rows: Indices) -> "LabelColumn":
        """These rows."""
        return replace(self, table=self.table.take(rows))

    def learn_target(self, positive: str | None) -> Target:
        """The classes in the column. With `positive`, all others become one class."""
        if not could_be_classes(self.table, self.column):
            cure = "Choose another with --target"
            if self.table.is_numeric(self.column):
                cure = "Add --cut X to make it Low and High, or --family gaussian to predict it"
            raise InputError(f"{quote(self.name)} has too many values to be classes. {cure}.")
        words = self.table.text(self.column)
        labels = distinct_labels(words, class_key)
        if len(labels) < 2:
            raise InputError(
                f"Every row's {quote(self.name)} is {quote(labels[0])}; two classes are needed."
            )
        keys = [class_key(label) for label in labels]
        if positive is None:
            first_share = float(np.mean(encode(words, labels) == 0))
            if len(labels) == 2 and is_first_positive(labels, first_share, words.is_factor):
                labels.reverse()
            return Target(self.name, tuple(labels))
        if class_key(positive) not in keys:
            raise InputError(
                f"--positive {quote(positive)} is not among the labels: {listing(labels)}."
            )
        chosen = labels.pop(keys.index(class_key(positive)))
        if len(labels) == 1:
            return Target(self.name, (labels[0], chosen))
        return Target(self.name, (f"not {chosen}", chosen), rest=tuple(labels))

    def encode(self, target: Target) -> Floats:
        """The labels as the target's codes, or as numbers."""
        if not target.classes:
            return self.numbers()
        if target.cut is not None and self.table.is_numeric(self.column):
            return target.apply_cut(self.numbers())
        codes = encode(self.table.text(self.column), target.classes + target.rest)
        if (codes < 0).any():
            raise self._unknown_label(int(codes.argmin()), target)
        # The pooled labels come after the classes, and belong to the first.
        return np.where(codes < len(target.classes), codes, 0).astype(np.float64)

    def _unknown_label(self, row: int, target: Target) -> InputError:
        text = self.table.cell(row, self.column)
        known = (*target.rest, *target.classes[1:]) if target.rest else target.classes
        complaint = f"{quote(text)} is not among the training labels, {listing(known)}"
        return self.refuse(row, f"{complaint}; if it is a foreign material, list it in --unknown")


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
    keys = _key_columns(features, labels, column, excused)
    if column is None:
        taken = {*find_columns(labels.names, skip), *labels.row_names}
        if keys:
            taken.add(keys[1])
        column = _guess_column(labels, taken, target, measured)
    joined = _join_rows(features, labels, column, keys, excused) if keys else None
    if joined is None:
        _check_lengths(features, labels)
    table = labels if joined is None else joined
    if target and find_column(labels.names, target) is None:
        table = replace(
            table, names=[target if j == column else name for j, name in enumerate(table.names)]
        )
    return LabelColumn(table, column, keys[0] if keys and joined else None)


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


def _join_rows(
    features: Table, labels: Table, column: int, key_columns: tuple[int, int], excused: set[str]
) -> Table | None:
    """None if the IDs are unrelated row names, which leaves the order."""
    ours, theirs = key_columns
    keys, wanted = _keys(labels, theirs), _keys(features, ours)
    if keys == wanted:
        return labels
    row_of = {key: row for row, key in enumerate(keys)}
    rows = np.array([row_of.get(key, -1) for key in wanted])
    if rows.max() < 0 and (theirs in labels.row_names or ours in features.row_names):
        return None
    rows[_is_excused(features, ours, excused)] = 0
    if rows.min() < 0:
        lost = listing(
            features.cell(row, ours) for row in np.flatnonzero(rows < 0)[:_MOST_LOST].tolist()
        )
        raise InputError(f"{labels.source} has no label for {lost} of {features.source}.")
    said = _keys(labels, column)
    for row in np.flatnonzero(~_is_excused(labels, theirs, excused)).tolist():
        if said[row] != said[row_of[keys[row]]]:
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
