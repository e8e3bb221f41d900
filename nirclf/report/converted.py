"""A converted table as CSV, with every number exact."""

import csv
import io
from collections.abc import Iterable, Sequence

from nirclf.data.axis import is_numbered
from nirclf.read.cells import exact_text
from nirclf.read.table import Words
from nirclf.report.text import printable, spreadsheet_safe
from nirclf.support.arrays import Floats

_ROWS_AT_ONCE = 500  # a cell takes ten times the memory as text


def converted_csv(columns: Sequence[tuple[str, Words | Floats]]) -> str:
    """A header, then a line for each row; a gap is an empty cell."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(name if is_numbered(name) else _safe(name) for name, _ in columns)
    cells = [
        own._replace(values=list(map(_safe, own.values))) if isinstance(own, Words) else own
        for _, own in columns
    ]
    rows = len(cells[0].codes if isinstance(cells[0], Words) else cells[0])
    for start in range(0, rows, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        writer.writerows(zip(*(_texts(column, part) for column in cells), strict=True))
    return stream.getvalue()


def _safe(text: str) -> str:
    return spreadsheet_safe(printable(text))


def _texts(column: Words | Floats, rows: slice) -> Iterable[str]:
    if isinstance(column, Words):
        return column._replace(codes=column.codes[rows]).rows()
    return map(exact_text, column[rows].tolist())
