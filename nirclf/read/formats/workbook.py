"""The cells of one sheet of an .xlsx workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl

from nirclf.errors import InputError
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.formats.text import as_text, read_text
from nirclf.read.source import check_cells, check_unpacked
from nirclf.read.table import TablePair
from nirclf.support.phrases import listing, quote


class WorkbookReader(Reader):
    """An .xlsx workbook, whose sheet is laid out as freely as a text table."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The table on one sheet."""
        with as_text(_read_sheet(source, path, hints.sheet)) as text:
            yield from read_text(source, text, hints, threads, place="row")


class OldWorkbookReader(Reader):
    """An .xls workbook or an encrypted one, which share a container."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """Refuse the file, and say how to make it readable."""
        raise InputError(f"{source} is an old or locked Excel file; save it as .xlsx or CSV.")


def _read_sheet(source: str, path: Path, sheet: str | None) -> list[list[Any]]:
    """Rows of equal length, from the named sheet or the only one that holds a table."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(source, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            rows, width = [], 0
            for row in _rows(_choose(source, book.worksheets, sheet)):
                rows.append(row)
                width = max(width, len(row))
                check_cells(source, len(rows) * width)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets each of its parsers' own errors through
        raise InputError(f"{source} is not a readable .xlsx workbook: {error!r}.") from None
    return [row + [None] * (width - len(row)) for row in rows]


def _rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # programs record the size wrongly
    for cells in sheet.iter_rows(values_only=True):
        row = list(cells)
        while row and row[-1] is None:
            row.pop()
        yield row


def _choose(source: str, sheets: list[Any], wanted: str | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        for names in (titles, [str(i + 1) for i in range(len(sheets))]):
            for name, sheet in zip(names, sheets, strict=True):
                if name.casefold() == wanted.casefold():
                    return sheet
        raise InputError(f"{source} has no sheet {quote(wanted)}; it has {listing(titles)}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    filled = [sheet for sheet in visible if any(_rows(sheet))]
    tables = [sheet for sheet in filled if any(len(row) > 1 for row in _rows(sheet))] or filled
    if len(tables) > 1:
        titles = [sheet.title for sheet in tables]
        raise InputError(
            f"{source} has tables on {listing(titles)}; choose with --sheet, or --test-sheet for "
            "--test."
        )
    return (tables or sheets)[0]
