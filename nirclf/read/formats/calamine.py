"""A sheet of an .xls or .ods workbook."""

import zipfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from nirclf.errors import InputError
from nirclf.read.formats.workbook import Merge, Sheet, Tab, WorkbookReader, choose_tab, read_rows
from nirclf.read.source import check_cells

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class CalamineReader(WorkbookReader):
    """An .xls or .ods workbook."""

    def read_sheet(self, source: str, path: Path, wanted: str | None) -> Sheet:
        """The named sheet, or the only one that holds a table."""
        try:
            with path.open("rb") as stream:  # given a path, calamine would trust its suffix
                book = CalamineWorkbook.from_filelike(stream)
        except PasswordError:
            raise InputError(f"{source} is locked; save it without a password.") from None
        is_ods = zipfile.is_zipfile(path)
        load = cache(partial(book.get_sheet_by_name, load_merged_cells=not is_ods))

        def rows(title: str) -> Iterator[list[Any]]:
            return _rows(source, load(title))

        tabs = [
            Tab(about.name, about.visible == SheetVisibleEnum.Visible, partial(rows, about.name))
            for about in book.sheets_metadata
        ]
        tab = choose_tab(source, tabs, wanted)
        sheet = Sheet(read_rows(source, tab))
        if is_ods:
            return _with_ods_formatting(sheet, path, tab.title)
        areas = load(tab.title).merged_cell_ranges
        sheet.merges = [Merge(left, top, bottom) for (top, left), (bottom, _) in areas]
        return sheet


def _rows(source: str, sheet: CalamineSheet) -> Iterator[list[Any]]:
    check_cells(source, sheet.total_height * sheet.total_width)
    for row in sheet.to_python(skip_empty_area=False, empty_as_none=True):
        # Every number is a float here, but the ID 7 must not come back as 7.0.
        yield [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]


def _with_ods_formatting(sheet: Sheet, path: Path, title: str) -> Sheet:
    """Add the merged and hidden cells, of which calamine says nothing."""
    with zipfile.ZipFile(path) as archive:
        markup = archive.read("content.xml")
    if b"rows-spanned" not in markup and b"table:visibility" not in markup:
        return sheet
    tables = ElementTree.fromstring(markup).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == title)
    for span, column in _spans(table.iter(f"{_TABLE}table-column"), "columns"):
        if _is_hidden(column):
            sheet.hidden_columns.append(span)
    for span, row in _spans(table.iter(f"{_TABLE}table-row"), "rows"):
        if _is_hidden(row):
            sheet.hidden_rows.append(span)
        for across, cell in _spans(iter(row), "columns"):
            if height := cell.get(f"{_TABLE}number-rows-spanned"):
                sheet.merges.append(Merge(across.start, span.start, span.start + int(height) - 1))
    return sheet


def _spans(
    elements: Iterator[ElementTree.Element], noun: str
) -> Iterator[tuple[range, ElementTree.Element]]:
    """Each element with the rows or columns that it stands for, as equal ones are stored once."""
    start = 0
    for element in elements:
        stop = start + int(element.get(f"{_TABLE}number-{noun}-repeated", 1))
        yield range(start, stop), element
        start = stop


def _is_hidden(element: ElementTree.Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
