"""What the reader of a file format is given, and what it must do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from nirclf.read.table import Table, TablePair


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read. A reader takes those that apply to it."""

    sheet: str | None = None
    decimal: str | None = None  # point or comma
    objects: tuple[str, ...] = ()  # role=NAME, for the objects of an R file
    expected: Collection[str] = ()  # column names known from elsewhere


class Reader(Protocol):
    """Turns an unpacked file at `path`, which messages call `source`, into tables."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole file as one item. Given threads, it may come in pieces of bounded size."""

    def read_labels(self, source: str, path: Path, hints: Hints) -> Table:
        """The file as the labels of another, to which the hinted sheet belongs."""
        (whole,) = self.read(source, path, replace(hints, sheet=None), threads=0)
        return whole.train.features
