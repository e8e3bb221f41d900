"""Labels: their classes, the positive one, and joining them from a second file."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.arrays import Floats
from nirclf.dataset import Target, find_columns
from nirclf.errors import InputError
from nirclf.phrases import count, listing, quote
from nirclf.read.cells import MISSING, label_key
from nirclf.read.features import LARGEST, distinct_labels, encode
from nirclf.read.roles import could_be_classes, guess_target, id_column, why_no_feature
from nirclf.read.table import Table


@dataclass(frozen=True)
class LabelColumn:
    table: Table
    column: int

    @property
    def name(self) -> str:
        return self.table.names[self.column]

    def refuse(self, row: int, complaint: str) -> InputError:
        return InputError(f"{self.table.where(row, self.column)}: {complaint}.")

    def numbers(self) -> Floats:
        values = self.table.numbers[:, self.column].copy()
        for row in np.flatnonzero(~(np.abs(values) < LARGEST))[:1].tolist():
            text = self.table.cell(row, self.column)
            raise self.refuse(row, f"{quote(text)} is not a number" if text else "it is missing")
        return values

    def learn_target(self, positive: str | None) -> Target:
        if not could_be_classes(self.table, self.column):
            cure = "Add --cut X to make it Low and High, or --family gaussian to predict it"
            cure = cure if self.table.is_numeric(self.column) else "Choose another with --target"
            raise InputError(f"{quote(self.name)} has too many values to be classes. {cure}.")
        words = self.table.text(self.column)
        labels = list(distinct_labels(words).values())
        # NA may be a region or a grade; it is a class only if there would be no two without it.
        certain = [label for label in labels if label not in MISSING]
        labels = certain if len(certain) > 1 else [label for label in labels if label]
        self.encode(Target(self.name, tuple(labels)))
        if len(labels) < 2:
            raise InputError(
                f"Every row's {quote(self.name)} is {quote(labels[0])}; two classes are needed."
            )
        keys = [label_key(label) for label in labels]
        if positive is None:
            reverse = keys == ["high", "low"] and not words.is_factor
            return Target(self.name, tuple(labels[::-1] if reverse else labels))
        if label_key(positive) not in keys:
            raise InputError(
                f"--positive {quote(positive)} is not among the labels: {listing(labels)}."
            )
        chosen = labels.pop(keys.index(label_key(positive)))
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
        for row in np.flatnonzero(codes < 0)[:1].tolist():
            text = self.table.cell(row, self.column)
            if not text:
                raise self.refuse(row, "the label is missing")
            if text in MISSING:
                raise self.refuse(
                    row, f"{quote(text)} marks a missing label; if it is a class, rename it"
                )
            known = listing(target.rest + target.classes[bool(target.rest) :])
            raise self.refuse(row, f"{quote(text)} is not among the training labels, {known}")
        return np.where(codes < len(target.classes), codes, 0).astype(np.float64)


def join_labels(
    features: Table, labels: Table, target: str | None, measured: bool, skip: list[str]
) -> LabelColumn:
    """The label of each row of `features`: by a shared ID, or else in order."""
    (column,) = find_columns(labels.names, [target]) if target else [None]
    if column is None:
        taken = find_columns(labels.names, skip)
        free = [j for j in range(len(labels.names)) if j not in labels.row_names and j not in taken]
        if len(free) > 1 and target and labels.named:
            raise InputError(
                f"{labels.source} has no column {quote(target)}; it has {listing(labels.names)}."
            )
        if len(free) > 1:
            free = [j for j in free if not why_no_feature(labels, j)]
        column = free[0] if len(free) == 1 else guess_target(labels, free, measured)
    joined = _join_rows(features, labels, column)
    if target and not labels.named:
        joined = replace(
            joined, names=[target if j == column else n for j, n in enumerate(joined.names)]
        )
    return LabelColumn(joined, column)


def _join_rows(features: Table, labels: Table, label_column: int) -> Table:
    theirs, ours = id_column(labels, skip=[label_column]), id_column(features)
    for j, match in enumerate(find_columns(features.names, labels.names)):
        shared = labels.named and features.named and match is not None and j not in labels.row_names
        if shared and j != label_column and why_no_feature(labels, j) == "ID":
            theirs, ours = j, match
            break
    if theirs is not None and ours is not None:
        keys, wanted = labels.text(theirs).rows(), features.text(ours).rows()
        row_of = {label_key(key): row for row, key in enumerate(keys)}
        rows = np.array([row_of.get(label_key(key), -1) for key in wanted])
        only_counts = theirs in labels.row_names or ours in features.row_names
        if keys == wanted:
            return labels
        if rows.min() >= 0:
            codes = encode(
                labels.text(label_column), list(distinct_labels(labels.text(label_column)).values())
            )
            for row, key in enumerate(keys):
                if codes[row] != codes[row_of[label_key(key)]]:
                    raise InputError(f"{labels.source} gives {quote(key)} two different labels.")
            return labels.take(rows)
        if rows.max() >= 0 or not only_counts:
            lost = listing(wanted[row] for row in np.flatnonzero(rows < 0))
            raise InputError(f"{labels.source} has no label for {lost} of {features.source}.")
    if len(labels) != len(features):
        raise InputError(
            f"{features.source} has {count(len(features), 'row')}, "
            f"but {labels.source} has {count(len(labels), 'label')}."
        )
    return labels
