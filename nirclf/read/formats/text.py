"""Read a delimited text file, whole or in chunks."""

import csv
import io
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nirclf.data.columns import numbered_names
from nirclf.errors import InputError
from nirclf.read.cells import MISSING
from nirclf.read.formats.headings import Record
from nirclf.read.formats.layout import Layout, detect_layout, split_records
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.formats.repeats import without_repeated_header
from nirclf.read.formats.transposed import sample_heading
from nirclf.read.source import MAX_CELLS, blocks, check_cells, decoded
from nirclf.read.table import Table, TablePair, from_frame, misfit_text
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count
from nirclf.support.scratch import scratch_file

_SAMPLE_LINES = 200  # enough to get past any title, and to see what each column holds
_SAMPLE_CHARACTERS = 60_000  # a wide table's sample may end here, for speed,
_FEWEST_LONG_LINES = 8  # once it has this many lines that are too long to be titles
_TITLE_CHARACTERS = 2000  # the start of a file, where any line may be a title
_LONG_LINE_SHARE = 50  # a long line holds more than one part in this many of the sample
_CHUNK_BYTES = 12 << 20  # small enough that each thread can hold a piece
_CHUNK_BYTES_PER_COLUMN = 8000  # about 1,000 rows, as pandas has a fixed cost for each column
_BUFFER_BYTES = 1 << 18  # makes counting long lines quick
_MOST_JOINED_LINES = 4  # a line longer than this many would swell every row of its piece
_MARKS = {"point": ".", "comma": ",", None: None}
Piece = tuple[Table, int]  # with the number of lines that it took up


class TextReader(Reader):
    """A table with any common separator, encoding and decimal mark."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole table; or, given threads, pieces of a bounded size."""
        with decoded(source, path, hints.encoding) as text:
            yield from read_text(source, text, hints, threads, place="line")


@dataclass(frozen=True)
class TextFile:
    """A text table whose layout is known."""

    source: str
    path: Path  # in UTF-8
    layout: Layout
    place: str

    def records(self) -> Iterator[tuple[int, Record]]:
        """The rows of data that hold anything, each with its first line."""
        line = first = self.layout.skipped + 1
        with self.path.open(encoding="utf_8_sig") as lines:
            body = islice(lines, self.layout.skipped, None)
            for lines_read, record in split_records(body, self.layout.separator):
                if any(map(str.strip, record)):
                    yield line, record
                line = first + lines_read

    def misfits(self, tolerant: bool) -> dict[int, int]:
        """The fields in each line of the wrong width. Unless `tolerant`, the first is refused."""
        width, rows = self.layout.width, 0
        misfits: dict[int, int] = {}
        for line, record in self.records():
            rows += 1
            if len(record) < width or any(map(str.strip, record[width:])):
                if not tolerant or len(record) > _MOST_JOINED_LINES * self.layout.fields:
                    raise self._refusal(line, len(record))
                misfits[line] = len(record)
        if 2 * len(misfits) > rows:  # then the fault is the header's, or the separator's
            raise self._refusal(*min(misfits.items()))
        return misfits

    def _refusal(self, line: int, fields: int) -> InputError:
        where = f"{self.source}, {self.place} {line}"
        return InputError(misfit_text(where, fields, self.layout.width))


@contextmanager
def as_text(records: Iterable[Iterable[object]]) -> Iterator[Path]:
    """Put cells from elsewhere on the one route that finds headers and numbers."""
    with scratch_file() as path:
        with path.open("w", encoding="utf_8", newline="") as stream:
            csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(records)
        yield path


def read_text(
    source: str, path: Path, hints: Hints, threads: int, place: str
) -> Iterator[TablePair]:
    """Read a file in UTF-8. `place` is what messages call one of its lines."""
    with ExitStack() as stack:
        try:
            layout = detect_layout(source, _sample(source, path), hints, _MARKS[hints.decimal])
            if layout.heading_column is not None:
                cells = _cells(TextFile(source, path, layout, place), hints)
                path, place = stack.enter_context(as_text(zip(*cells, strict=True))), "column"
                hints = replace(hints, has_header=True)
                layout = detect_layout(source, _sample(source, path), hints, layout.decimal)
            single = stack.enter_context(without_repeated_header(path, layout))
            text = TextFile(source, single, layout, place)
            notes = _notes(text, has_repeats=single != path)
            for table in _parse(text, hints, threads):
                yield TablePair.of(table.noting(notes))
        except (csv.Error, pd.errors.ParserError) as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{source} is not a readable table: {reason}.") from None


def _notes(text: TextFile, has_repeats: bool) -> list[str]:
    notes = []
    if text.layout.subheadings:
        rows = count(text.layout.subheadings, text.place)
        notes.append(
            f"{text.source}: {rows} under the header gave types, units or an axis, not samples."
        )
    if has_repeats:
        notes.append(f"{text.source} repeats its header further down; the repeats are skipped.")
    return notes


def _sample(source: str, path: Path) -> list[str]:
    """Enough lines to get past any title, and past the header of a wide table."""
    sample: list[str] = []
    size = long_lines = filled_lines = 0
    with path.open(encoding="utf_8_sig") as lines:
        for line in lines:
            if "\0" in line:
                raise InputError(
                    f"{source} is not a text table, a workbook or another known format."
                )
            sample.append(line)
            size += len(line)
            if size > _TITLE_CHARACTERS and _LONG_LINE_SHARE * len(line) > size:
                long_lines += 1
            if line.strip(" \t\n,;"):
                filled_lines += 1
            is_past_header = size > _SAMPLE_CHARACTERS and long_lines >= _FEWEST_LONG_LINES
            if filled_lines >= _SAMPLE_LINES or is_past_header:
                break
    return sample


def _cells(text: TextFile, hints: Hints) -> list[Record]:
    """The rows of a table with one sample to a column, from its headings on."""
    layout = text.layout
    text.misfits(tolerant=False)  # a line here is a channel of every sample
    cells = []
    if layout.names:
        top = layout.names[layout.heading_column :]
        cells.append([sample_heading(top, hints.expected), *top[1:]])
    for _, record in text.records():
        cells.append(record[layout.heading_column : layout.width])
        check_cells(text.source, len(cells) * layout.width)
    return cells


def _read_frame(layout: Layout, content: Path | bytes, skipped: int, ids: set[int]) -> pd.DataFrame:
    spelt: Any = {
        j: list(MISSING) if j in layout.missing else [""] for j in range(layout.fields + 1)
    }
    return pd.read_csv(
        io.BytesIO(content) if isinstance(content, bytes) else content,
        compression=None,
        sep=r"\s+" if layout.separator == " " else layout.separator,
        decimal=layout.decimal,
        skiprows=skipped,
        header=None,
        names=range(layout.fields + 1),  # anything in the spare column means a row is too long
        dtype=dict.fromkeys(layout.verbatim | ids, object) or None,
        keep_default_na=False,
        na_values=spelt if layout.missing else [""],
        skip_blank_lines=False,
        skipinitialspace=layout.padded,
    )


def _parse(text: TextFile, hints: Hints, threads: int) -> Iterator[Table]:
    layout = text.layout
    # Mixed columns are what `from_frame` is for.
    warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning)
    # pandas pads a short row, so at any sign of one the fields are counted.
    count_fields = cache(lambda: text.misfits(hints.tolerant))
    check_quotes = cache(lambda: _check_quotes(text))
    names = layout.names or numbered_names(layout.width)
    ids = {j for j, name in enumerate(names) if hints.may_hold_ids(name)} - layout.verbatim

    def read_long_lines(content: Path | bytes, skipped: int) -> pd.DataFrame:
        fields = max([layout.fields, *count_fields().values()])
        return _read_frame(replace(layout, fields=fields), content, skipped, ids)

    def read(content: Path | bytes, skipped: int) -> Piece:
        try:
            frame = _read_frame(layout, content, skipped, ids)
        except pd.errors.ParserError:
            check_quotes()
            frame = read_long_lines(content, skipped)
        if not isinstance(frame.index, pd.RangeIndex):  # as a long first line makes it
            frame = read_long_lines(content, skipped)
        misfits = count_fields() if frame.iloc[:, layout.width :].notna().any(axis=None) else {}
        table = from_frame(text.source, frame.iloc[:, : layout.width], names, layout.decimal, ids)
        heights = _heights(frame, table.words if text.place == "line" else ())
        if heights.max(initial=1) > 1:
            check_quotes()
        places = np.cumsum(heights) - heights
        return replace(table, places=places, misfits=misfits), int(heights.sum())

    line = layout.skipped + 1
    for table, height in _pieces(text, read, threads):
        places, line = line + table.places, line + height
        table = replace(table, places=places, place=text.place, named=bool(layout.names))
        doubtful = np.flatnonzero(table.empty_cells(layout.width - 1))
        blank = doubtful[table.take(doubtful).blank_rows()]
        if len(blank) < len(doubtful):
            table = replace(table, misfits=count_fields())
        yield table.take(np.delete(np.arange(len(table)), blank)) if len(blank) else table


def _check_quotes(text: TextFile) -> None:
    """Refuse a lone quotation mark, such as a ditto, that joins whole rows into one cell."""
    layout = text.layout
    with text.path.open(encoding="utf_8_sig") as lines:
        for first, second in pairwise(islice(enumerate(lines, 1), layout.skipped, None)):
            number, line = first
            if line.count('"') % 2 == 0:
                continue
            cells, following = (row.split(layout.separator) for _, row in (first, second))
            is_opened = any(cell.startswith('"') and cell.count('"') == 1 for cell in cells)
            if is_opened and len(cells) == len(following) == layout.fields > 1:
                raise InputError(
                    f"{text.source}, line {number}: a quotation mark is not closed, so it would "
                    "swallow the rows below. Remove it, or write out what it stands for."
                )


def _heights(frame: pd.DataFrame, text_columns: Iterable[int]) -> Indices:
    """How many lines each row takes up, since a quoted cell may span several."""
    heights = np.ones(len(frame), np.int64)
    for j in text_columns:
        if "\n" in "".join(map(str, frame[j].unique().tolist())):
            heights += np.array([str(cell).count("\n") for cell in frame[j]])
    return heights


def _pieces(
    text: TextFile, read: Callable[[Path | bytes, int], Piece], threads: int
) -> Iterator[Piece]:
    layout = text.layout
    if not threads:
        if text.path.stat().st_size * layout.width > MAX_CELLS:
            with text.path.open("rb", buffering=_BUFFER_BYTES) as stream:
                lines = sum(1 for _ in stream)
            check_cells(text.source, (lines - layout.skipped) * layout.width)
        yield read(text.path, layout.skipped_records)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Piece]] = deque()
        skipped = layout.skipped_records
        for block in blocks(text.path, max(_CHUNK_BYTES, _CHUNK_BYTES_PER_COLUMN * layout.width)):
            pending.append(pool.submit(read, block, skipped))
            skipped = 0
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
