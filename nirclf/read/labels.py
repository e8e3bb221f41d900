"""Labels: their classes, and the positive one."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.read.cells import MISSING
from nirclf.read.features import LARGEST, class_key, distinct_labels, encode
from nirclf.read.label_guess import could_be_classes
from nirclf.read.positive import is_first_positive
from nirclf.read.table import Table
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count, listing, quote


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
            f"{others.source}, from {_first_place(others)}."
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


def _first_place(table: Table) -> str:
    return table.where_row(0).removeprefix(f"{table.source}, ")
