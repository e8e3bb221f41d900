"""Some rows of a table, and the record of those that were set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nirclf.data.dataset import Challenge
from nirclf.read.features import code_key
from nirclf.read.groups import column_beside, has_column
from nirclf.read.labels import LabelColumn
from nirclf.read.table import LabelledTable, Table
from nirclf.support.arrays import Flags, Indices


@dataclass(frozen=True)
class Rows:
    """Rows with their labels, which keep the numbers that they have in the whole table."""

    table: Table
    labels: LabelColumn | None
    numbers: Indices  # from 1

    @classmethod
    def of(cls, table: Table, labels: LabelColumn | None, first_row: int = 0) -> "Rows":
        """All the rows of a table, which follows `first_row` others."""
        return cls(table, labels, np.arange(len(table)) + first_row + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def side(self) -> LabelledTable:
        """The features' table and the labels', row for row."""
        return LabelledTable(self.table, None if self.labels is None else self.labels.table)

    @property
    def numerals(self) -> list[str]:
        """What the rows are called if they have no IDs."""
        return list(map(str, self.numbers.tolist()))

    def where(self, is_kept: Flags) -> "Rows":
        """The marked rows."""
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept)
        labels = None if self.labels is None else self.labels.take(kept)
        return Rows(self.table.take(kept), labels, self.numbers[kept])

    def labelled(self, marks: frozenset[str]) -> tuple["Rows", list[str]]:
        """The rows that hold no mark of a missing label, and a warning of any others."""
        if self.labels is None:
            return self, []
        labelled = self.labels.labelled_rows(marks)
        if len(labelled) == len(self):
            return self, []
        is_labelled = np.isin(np.arange(len(self)), labelled)
        return self.where(is_labelled), [self.labels.unlabelled_warning(labelled)]

    def group_names(self, group: str | None) -> list[str]:
        """Each row's text in the group column; nothing if there is no such column."""
        if not group or not has_column(self.side, group):
            return []
        column = column_beside(self.side, group, "--group")
        return column.table.text(column.column).rows()


@dataclass(frozen=True)
class Exclusion:
    """What --exclude found in one table."""

    rows: int = 0
    matched: frozenset[str] = frozenset()  # the listed IDs that some row has
    names: Sequence[str] = ()  # all the table's IDs, from which to suggest one


@dataclass(frozen=True, kw_only=True)
class Sorting:
    """Where the rows of one table went, other than to training or testing."""

    exclusion: Exclusion = field(default_factory=Exclusion)
    challenge: Challenge | None = None
    labels: Sequence[str] = ()  # all that the table has, if it was searched for a challenge
    groups: Sequence[str] = ()  # the --group of each row that stayed
    notes: Sequence[str] = ()

    def count_shared(self, other: "Sorting") -> int:
        """How many rows of the other table have a group that this one has too."""
        known = set(map(code_key, self.groups))
        return sum(code_key(text) in known for text in other.groups)
