"""What the reader of a file format is given, and what it must do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from nirclf.data.axis import Axis, is_numbered
from nirclf.data.columns import name_key
from nirclf.options.data import DataOptions
from nirclf.read.roles import marks_an_id
from nirclf.read.table import Table, TablePair
from nirclf.support.sources import paths_of


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read. A reader takes those that apply to it."""

    sheet: str | None = None
    needs_sheet: bool = False  # the sheet is meant for this very file, not for any workbook
    decimal: str | None = None  # point or comma
    objects: tuple[str, ...] = ()  # role=NAME, for the objects of an R file
    expected: Collection[str] = ()  # column names known from elsewhere
    as_text: Collection[str] = ()  # columns to keep as typed, even if they look like numbers
    missing: tuple[str, ...] = ()  # declared codes for a missing value
    has_header: bool = True  # False if the user says that there is none; else it is judged
    encoding: str | None = None
    unit: str | None = None  # of an axis that states none
    tolerant: bool = False  # a few lines of the wrong width go into `Table.misfits`, unrefused
    may_be_spectrum: bool = True  # False if two columns of numbers can only be rows
    axis: Axis | None = None  # of the model that the rows are for
    label_files: tuple[Path, ...] = ()  # these hold no rows, though they lie among the data

    @classmethod
    def of(cls, options: DataOptions, expected: Collection[str] = ()) -> "Hints":
        """What the options declare."""
        return cls(
            sheet=options.sheet,
            decimal=options.decimal,
            objects=options.objects,
            expected=expected,
            as_text=[name for name in (options.id, options.group) if name],
            missing=options.missing,
            has_header=options.header,
            encoding=options.encoding,
            unit=options.unit,
            tolerant=bool(options.exclude),  # such a line may be one to leave out
            label_files=(*paths_of(options.labels), *paths_of(options.test_labels)),
        )

    def may_hold_ids(self, name: str) -> bool:
        """Whether the column's text must be kept beside its numbers, as 1.10 is not ID 1.1."""
        if is_numbered(name):
            return name in self.as_text
        is_declared = name_key(name) in map(name_key, self.as_text)
        return is_declared or not name or marks_an_id(name)


class Reader(Protocol):
    """Turns an unpacked file at `path`, which messages call `source`, into tables."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole file as one item. Given threads, it may come in pieces of bounded size."""

    def read_labels(self, source: str, path: Path, hints: Hints) -> Table:
        """The file as the labels of another, to which the hinted sheet and header belong."""
        own = replace(hints, sheet=None, has_header=True, tolerant=False)
        (whole,) = self.read(source, path, own, threads=0)
        return whole.train.features
