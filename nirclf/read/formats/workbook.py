"""The table on one sheet of a workbook, which is laid out as freely as a text table."""

import zipfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from nirclf.errors import InputError
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.formats.text import as_text, read_text
from nirclf.read.source import check_cells, check_unpacked
from nirclf.read.table import TablePair
from nirclf.support.phrases import count, listing, quote

_STRAY_GAP = 100  # empty columns; what lies beyond so many is not part of the table
Row = list[Any]  # None where a cell is empty


class Merge(NamedTuple):
    """A cell that is merged down over several rows. Places count from 0."""

    column: int
    top: int
    bottom: int


@dataclass
class Sheet:
    """The cells of a sheet, and what its formatting says of them."""

    rows: list[Row]
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


class Tab(NamedTuple):
    """A sheet that has not been read yet."""

    title: str
    is_visible: bool
    rows: Callable[[], Iterable[Sequence[Any]]]


class WorkbookReader(Reader):
    """What every kind of workbook has in common."""

    @abstractmethod
    def read_sheet(self, source: str, path: Path, wanted: str | None) -> Sheet:
        """The named sheet, or the only one that holds a table."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The table on one sheet."""
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    check_unpacked(source, sum(member.file_size for member in archive.infolist()))
            sheet = self.read_sheet(source, path, hints.sheet)
        except InputError:
            raise
        except Exception as error:  # the libraries let each of their parsers' own errors through
            raise InputError(f"{source} is not a readable workbook: {error!r}.") from None
        _fill_merged(sheet)
        used = sorted({j for row in sheet.rows for j, cell in enumerate(row) if cell is not None})
        width = _table_width(sheet.rows, used)
        notes = _notes(source, sheet, used, width)
        check_cells(source, sum(map(bool, sheet.rows)) * width)
        padded = ((row + [None] * width)[:width] if row else row for row in sheet.rows)
        with as_text(padded) as text:
            for pair in read_text(source, text, hints, threads, place="row"):
                yield TablePair.of(pair.train.features.noting(notes))


def choose_tab(source: str, tabs: list[Tab], wanted: str | None) -> Tab:
    """The sheet of this name or number; without one, the only one that holds a table."""
    titles = [tab.title for tab in tabs]
    if wanted is not None:
        for names in (titles, [str(i + 1) for i in range(len(tabs))]):
            for name, tab in zip(names, tabs, strict=True):
                if name.casefold() == wanted.casefold():
                    return tab
        raise InputError(f"{source} has no sheet {quote(wanted)}; it has {listing(titles)}.")
    filled = [tab for tab in tabs if tab.is_visible and any(_trimmed(tab))]
    tables = [tab for tab in filled if any(len(row) > 1 for row in _trimmed(tab))] or filled
    if len(tables) > 1:
        raise InputError(
            f"{source} has tables on {listing(tab.title for tab in tables)}; choose with --sheet, "
            "or --test-sheet for --test."
        )
    return (tables or tabs)[0]


def read_rows(source: str, tab: Tab) -> list[Row]:
    """Each row up to its last filled cell, within the size limit."""
    rows, cells = [], 0
    for row in _trimmed(tab):
        rows.append(row)
        cells += len(row)
        check_cells(source, cells)
    return rows


def _trimmed(tab: Tab) -> Iterator[Row]:
    for cells in tab.rows():
        row = list(cells)
        while row and row[-1] is None:
            row.pop()
        yield row


def _fill_merged(sheet: Sheet) -> None:
    """A merged cell belongs to each of its rows. It is not spread sideways, as titles would be."""
    for column, top, bottom in sheet.merges:
        first, *others = sheet.rows[top : bottom + 1] or [[]]
        if column >= len(first):
            continue
        for row in filter(None, others):
            row.extend([None] * (column + 1 - len(row)))
            row[column] = first[column]


def _table_width(rows: list[Row], used: list[int]) -> int:
    """The columns up to the last in use, or up to a wide gap with little beyond it."""
    for before, after in pairwise(used):
        if after - before > _STRAY_GAP:
            beyond = sum(len(row) > after for row in rows)
            if 2 * beyond < sum(map(bool, rows)):
                return before + 1
    return used[-1] + 1 if used else 0


def _notes(source: str, sheet: Sheet, used: list[int], width: int) -> list[str]:
    notes = []
    rows = sum(
        bool(row) for span in sheet.hidden_rows for row in sheet.rows[span.start : span.stop]
    )
    columns = sum(any(j in span for span in sheet.hidden_columns) for j in used if j < width)
    hidden = [count(n, f"hidden {noun}") for n, noun in ((rows, "row"), (columns, "column")) if n]
    if hidden:
        notes.append(f"{source} has {' and '.join(hidden)}; hidden cells are read like the rest.")
    if strays := [i + 1 for i, row in enumerate(sheet.rows) if len(row) > width]:
        notes.append(f"{source}, row {strays[0]}: cells far to the right of the table are ignored.")
    return notes
