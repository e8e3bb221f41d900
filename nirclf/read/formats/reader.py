"""What the reader of a file format is given, and what it must do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from nirclf.options.data import DataOptions
from nirclf.read.table import Table, TablePair


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read. A reader takes those that apply to it."""

    sheet: str | None = None
    decimal: str | None = None  # point or comma
    objects: tuple[str, ...] = ()  # role=NAME, for the objects of an R file
    expected: Collection[str] = ()  # column names known from elsewhere
    as_text: Collection[str] = ()  # columns to keep as typed, even if they look like numbers
    missing: tuple[str, ...] = ()  # declared codes for a missing value
    has_header: bool = True  # False if the user says that there is none; else it is judged
    encoding: str | None = None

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
        )


class Reader(Protocol):
    """Turns an unpacked file at `path`, which messages call `source`, into tables."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole file as one item. Given threads, it may come in pieces of bounded size."""

    def read_labels(self, source: str, path: Path, hints: Hints) -> Table:
        """The file as the labels of another, to which the hinted sheet belongs."""
        (whole,) = self.read(source, path, replace(hints, sheet=None), threads=0)
        return whole.train.features
