"""Any supported file as tables; the content, not the name, says which kind it is."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from nirclf.errors import InputError
from nirclf.read.r_file import R_SIGNATURES, read_r_file, read_r_labels
from nirclf.read.r_splits import LabelledTable, TablePair
from nirclf.read.source import decoded, first_bytes, open_input, source_name
from nirclf.read.table import Table


@dataclass(frozen=True)
class Hints:
    sheet: str | None = None
    decimal: str | None = None
    objects: tuple[str, ...] = ()
    expected: Collection[str] = ()  # column names known from elsewhere


def read_sides(path: Path, hints: Hints) -> TablePair:
    (sides,) = read_pieces(path, hints, threads=0)
    if not len(sides.train.features):
        raise InputError(f"{source_name(path)} has no rows.")
    return sides


def with_labels(side: LabelledTable, path: Path | None, hints: Hints) -> LabelledTable:
    if path is None:
        return side
    with open_input(path) as unpacked:
        if first_bytes(unpacked).startswith(R_SIGNATURES):
            return LabelledTable(side.features, read_r_labels(source_name(path), unpacked))
        (table,) = _read_table(source_name(path), unpacked, replace(hints, sheet=None), 0)
        return LabelledTable(side.features, table)


def read_pieces(path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
    """The file whole; or, given threads, a text table in pieces of bounded size."""
    source = source_name(path)
    with open_input(path) as unpacked:
        if first_bytes(unpacked).startswith(R_SIGNATURES):
            yield read_r_file(source, unpacked, hints.objects)
        else:
            for table in _read_table(source, unpacked, hints, threads):
                yield TablePair(LabelledTable(table))


def _read_table(source: str, path: Path, hints: Hints, threads: int) -> Iterator[Table]:
    from nirclf.read.text import as_text, read_text

    start = first_bytes(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source} is an old or locked Excel file; save it as .xlsx or CSV.")
    decimal = {"point": ".", "comma": ",", None: None}[hints.decimal]
    with ExitStack() as stack:
        if start.startswith(b"PK\x03\x04"):
            from nirclf.read.workbook import read_sheet

            text, place = stack.enter_context(as_text(read_sheet(source, path, hints.sheet))), "row"
        else:
            text, place = stack.enter_context(decoded(source, path)), "line"
        yield from read_text(source, text, place, decimal, hints.expected, threads)
