"""A sheet of an .xlsx workbook. openpyxl streams it, so a far-off cell costs no memory."""

import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from nirclf.errors import InputError
from nirclf.read.formats.workbook import Merge, Sheet, Tab, WorkbookReader, choose_tab, read_rows

# A streamed sheet shows none of these, so they are sought in its XML.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')
_ATTRIBUTE = re.compile(rb'(\w+)="(\d+)"')
_UNCACHED = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_CELL_PLACE = re.compile(rb'\br="(\w+)"')


class XlsxReader(WorkbookReader):
    """An .xlsx or .xlsm workbook."""

    def read_sheet(self, source: str, path: Path, wanted: str | None) -> Sheet:
        """The named sheet, or the only one that holds a table."""
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            tabs = [
                Tab(sheet.title, sheet.sheet_state == "visible", partial(_rows, sheet))
                for sheet in book.worksheets
            ]
            tab = choose_tab(source, tabs, wanted)
            with book[tab.title]._get_source() as part:
                markup = part.read()
            _check_formulas(source, markup)
            return _formatted(Sheet(read_rows(source, tab)), markup)


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # programs record the size wrongly
    return sheet.iter_rows(values_only=True)


def _check_formulas(source: str, markup: bytes) -> None:
    """Refuse a formula that was never calculated, which would pass for an empty cell."""
    if b"<f" not in markup:
        return
    for formula in _UNCACHED.finditer(markup):
        cell = markup[markup.rfind(b"<c ", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell:  # else its result is the empty text
            place = _CELL_PLACE.search(cell)
            where = f"{source}, cell {place[1].decode()}" if place else source
            raise InputError(
                f"{where}: the formula has no stored value. "
                "Open the workbook in a spreadsheet program and save it."
            )


def _formatted(sheet: Sheet, markup: bytes) -> Sheet:
    for area in _MERGED.findall(markup):
        left, top, _, bottom = range_boundaries(area.decode())
        sheet.merges.append(Merge(left - 1, top - 1, bottom - 1))
    for tag, attributes in _HIDDEN.findall(markup) if b'hidden="' in markup else ():
        numbers = {name: int(value) for name, value in _ATTRIBUTE.findall(attributes)}
        if tag == b"col":
            sheet.hidden_columns.append(range(numbers[b"min"] - 1, numbers[b"max"]))
        elif b"r" in numbers:
            sheet.hidden_rows.append(range(numbers[b"r"] - 1, numbers[b"r"]))
    return sheet
