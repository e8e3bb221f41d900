"""A table's columns, before any has a role."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nirclf.data.axis import with_minus_signs
from nirclf.data.columns import numbered_names
from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, number_text, tidy, to_amounts, to_number
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.phrases import count, quote

if TYPE_CHECKING:
    import pandas as pd


class Words(NamedTuple):
    """A column of text: row i says values[codes[i]]."""

    codes: Indices
    values: list[str]
    is_factor: bool = False  # then the values are its levels, in order

    @classmethod
    def merged(cls, codes: Any, texts: list[str], is_factor: bool = False) -> "Words":
        """The column whose rows say texts[codes], where some of the texts may be equal."""
        numbering = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        renumbered = np.array([numbering[text] for text in texts])[np.asarray(codes)]
        return cls(renumbered, list(numbering), is_factor)

    def rows(self) -> list[str]:
        """The text of each row."""
        return [self.values[code] for code in self.codes.tolist()]


class FileNames(NamedTuple):
    """How rows are called whose first column was made from the names of their files."""

    aliases: dict[str, tuple[str, ...]]  # by ID, what labels may call it, the most exact first
    is_order_given: bool  # False for a folder, whose files have no order of their own


class SparseCells(NamedTuple):
    """Feature columns as a SciPy matrix in CSR form."""

    matrix: Any
    names: list[str]


@dataclass(frozen=True)
class Table:
    """The cells of a table, as numbers and, where a column needs it, as text."""

    source: str  # what messages call it
    names: list[str]
    numbers: Floats  # (rows, columns); NaN where a cell is missing or no number
    words: dict[int, Words]  # the columns that did not parse as numbers
    places: Indices  # each row's line in the file
    place: str = "row"  # what `places` counts: line, row or column
    named: bool = True  # False without a header
    row_names: frozenset[int] = field(default_factory=frozenset)  # columns with no heading
    notes: tuple[str, ...] = ()  # what the user should know of how it was read
    typed: dict[int, Words] = field(default_factory=dict)  # the spelling of some numeric columns
    misfits: dict[int, int] = field(default_factory=dict)  # by place, a wrong number of fields
    quantity: Quantity = Quantity.UNSTATED  # of the channels
    files: Words | None = None  # each row's own file, where `source` is several
    faults: Words | None = None  # why each row's file or line cannot be used; empty if it can
    file_names: FileNames | None = None
    subfolders: tuple[str, ...] = ()  # the headings of columns made from folders, the class first
    sparse: "SparseCells | None" = None  # a large table of mostly zeros has these, and no columns

    def __len__(self) -> int:
        return len(self.numbers)

    def where(self, row: int, column: int) -> str:
        """A cell's place, for a message."""
        across = "row" if self.place == "column" else "column"
        return f"{self.where_row(row)}, {across} {quote(self.names[column])}"

    def where_row(self, row: int) -> str:
        """A row's place, for a message."""
        file = self.source if self.files is None else self.files.values[self.files.codes[row]]
        return f"{file}, {self.place} {self.places[row]}"

    def text(self, column: int) -> Words:
        """Any column as text."""
        if column in self.words:
            return self.words[column]
        if column in self.typed:
            return self.typed[column]
        values, codes = np.unique(self.numbers[:, column], return_inverse=True)
        return Words(codes, [number_text(value) for value in values.tolist()])

    def cell(self, row: int, column: int) -> str:
        """The text of one cell."""
        if column not in self.words and column not in self.typed:
            return number_text(float(self.numbers[row, column]))
        words = self.text(column)
        return words.values[words.codes[row]]

    def misfit_rows(self) -> dict[int, str]:
        """The rows whose lines have too few or too many fields, or whose files are broken."""
        if self.faults is not None:
            return {row: fault for row, fault in enumerate(self.faults.rows()) if fault}
        if not self.misfits:
            return {}
        return {
            row: misfit_text(
                f"{self.source}, {self.place} {at}", self.misfits[at], width=len(self.names)
            )
            for row, at in enumerate(self.places.tolist())
            if at in self.misfits
        }

    def refuse_misfits(self) -> None:
        """Refuse a row whose cells may have shifted."""
        if message := next(iter(self.misfit_rows().values()), None):
            raise InputError(message)

    def is_numeric(self, column: int) -> bool:
        """Whether most of what the column holds is numbers."""
        words = self.words.get(column)
        if words is None:
            return True
        filled = np.array([value not in MISSING for value in words.values])[words.codes].sum()
        return not words.is_factor and 2 * np.isfinite(self.numbers[:, column]).sum() >= filled

    def empty_cells(self, column: int) -> Flags:
        """Which rows have nothing in this column."""
        words = self.words.get(column)
        if words is None:
            return np.isnan(self.numbers[:, column])
        return np.array([not value for value in words.values], bool)[words.codes]

    def blank_rows(self) -> Flags:
        """Which rows have nothing in any column."""
        no_numbers = np.isnan(self.numbers).all(axis=1)
        return np.logical_and.reduce([no_numbers, *map(self.empty_cells, self.words)])

    def take(self, rows: Indices) -> "Table":
        """These rows, which keep their places."""
        words, typed = (
            {j: text._replace(codes=text.codes[rows]) for j, text in columns.items()}
            for columns in (self.words, self.typed)
        )
        files, faults = (
            None if text is None else text._replace(codes=text.codes[rows])
            for text in (self.files, self.faults)
        )
        return replace(
            self,
            numbers=self.numbers[rows],
            words=words,
            typed=typed,
            places=self.places[rows],
            sparse=self.sparse._replace(matrix=self.sparse.matrix[rows]) if self.sparse else None,
            files=files,
            faults=faults,
        )

    def columns(self, chosen: list[int]) -> "Table":
        """These columns, in this order."""
        if chosen == list(range(len(self.names))):
            return self
        words, typed = (
            {new: texts[old] for new, old in enumerate(chosen) if old in texts}
            for texts in (self.words, self.typed)
        )
        return replace(
            self,
            names=[self.names[j] for j in chosen],
            numbers=np.asfortranarray(self.numbers[:, chosen]),
            words=words,
            typed=typed,
            row_names=frozenset(new for new, old in enumerate(chosen) if old in self.row_names),
            faults=self.row_faults() if self.misfits else self.faults,  # they name the old width
        )

    def beside(self, other: "Table") -> "Table":
        """With the other table's columns after its own, row for row."""
        width = len(self.names)
        return replace(
            self,
            names=[*self.names, *other.names],
            numbers=np.asfortranarray(np.hstack([self.numbers, other.numbers])),
            words=self.words | {width + j: text for j, text in other.words.items()},
            typed=self.typed | {width + j: text for j, text in other.typed.items()},
        )

    def row_faults(self) -> Words:
        """Each row's message among `misfit_rows`; empty for a sound row."""
        misfits, codes = self.misfit_rows(), np.zeros(len(self), np.int64)
        codes[list(misfits)] = np.arange(len(misfits)) + 1
        return Words(codes, ["", *misfits.values()])

    def noting(self, notes: Sequence[str]) -> "Table":
        """The same table, with more to tell the user."""
        return replace(self, notes=(*self.notes, *notes))


class LabelledTable(NamedTuple):
    """Rows, with their labels if those stand in a table of their own."""

    features: Table
    labels: Table | None = None


class TablePair(NamedTuple):
    """All that one source holds. Rows that are not marked as a test set are in `train`."""

    train: LabelledTable
    test: LabelledTable | None = None

    @classmethod
    def of(cls, table: Table) -> "TablePair":
        """What a source of a single table holds."""
        return cls(LabelledTable(table))


def from_sparse(source: str, matrix: Any, names: list[str]) -> Table:
    """A table whose features all stay in a SciPy matrix."""
    rows, cells = matrix.shape[0], SparseCells(matrix.tocsr(), names)
    return Table(source, [], np.empty((rows, 0)), {}, np.arange(1, rows + 1), sparse=cells)


def misfit_text(where: str, fields: int, width: int) -> str:
    """Says that a line has the wrong number of fields."""
    return f"{where} has {count(fields, 'field')} where the table has {width:,}."


def from_frame(
    source: str,
    frame: "pd.DataFrame",
    names: Sequence[str],
    decimal: str = ".",
    unparsed: Collection[int] = (),
) -> Table:
    """A pandas frame under these names. A nameless column is taken for row names.

    The `unparsed` columns were left as text only to keep their spelling, and may be numeric.
    """
    is_numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], bool)
    numbers = np.empty(frame.shape, order="F")
    # Adjacent numeric columns are copied together, which is far quicker for a spectrum.
    stretches = np.flatnonzero(np.diff(np.r_[False, is_numeric, False])).reshape(-1, 2)
    for start, stop in stretches:
        numbers[:, start:stop] = frame.iloc[:, start:stop].to_numpy(np.float64)
    words, typed = {}, {}
    for j in np.flatnonzero(~is_numeric).tolist():
        spelt = _spelt_numbers(frame.iloc[:, j], decimal) if j in unparsed else None
        if spelt is not None:
            typed[j], values = spelt
            numbers[:, j] = values[typed[j].codes]
            continue
        text = _to_words(frame.iloc[:, j], decimal)
        amounts = None if text.is_factor else to_amounts(text.values, decimal)
        if amounts is None:
            words[j] = text
        else:
            typed[j] = text
        parsed = amounts or [to_number(value, decimal) for value in text.values]
        numbers[:, j] = np.array(parsed)[text.codes]
    names = with_minus_signs([tidy(name) for name in names])
    return Table(
        source=source,
        names=[name or f"(column {j + 1})" for j, name in enumerate(names)],
        numbers=numbers,
        words=words,
        places=np.arange(1, len(frame) + 1),
        row_names=frozenset(j for j, name in enumerate(names) if not name),
        typed=typed,
    )


def from_object(source: str, frame: "pd.DataFrame", unparsed: Collection[int] = ()) -> Table:
    """A data frame from R or from Python, with its index as row names."""
    import pandas as pd

    named = any(name != j for j, name in enumerate(np.array(frame.columns, object)))
    names = list(map(_to_text, frame.columns)) if named else numbered_names(frame.shape[1])
    if frame.index.dtype.kind in "iu":
        return replace(from_frame(source, frame, names, unparsed=unparsed), named=named)
    frame = frame.set_axis(range(len(names)), axis=1)
    row_names = pd.Series(list(frame.index), index=frame.index)
    frame = pd.concat([frame, row_names], axis=1)
    table = from_frame(source, frame, [*names, ""], unparsed=unparsed)
    return replace(table, names=[*table.names[:-1], "(row names)"], named=named)


def _spelt_numbers(series: "pd.Series[Any]", decimal: str) -> tuple[Words, Floats] | None:
    """The column's text, and the number that each text spells; None if any spells none."""
    import pandas as pd

    if series.dtype == "category":
        return None
    codes, distinct = series.factorize()
    texts = [str(text).strip() for text in distinct.tolist()]
    texts.append("")  # a missing cell has the code -1
    if len(set(texts)) < len(texts):
        words = Words.merged(codes, texts)
    else:
        words = Words(codes % len(texts), texts)
    plain = words.values if decimal == "." else [text.replace(",", ".") for text in words.values]
    try:
        return words, np.asarray(pd.to_numeric(np.array(plain, object)), np.float64)
    except ValueError:
        return None


def _to_words(series: "pd.Series[Any]", decimal: str) -> Words:
    is_factor = series.dtype == "category"
    codes, distinct = (series.cat.codes, series.cat.categories) if is_factor else series.factorize()
    texts = [_to_text(value, decimal) for value in distinct.tolist()]
    texts.append("")  # a missing cell has the code -1
    return Words.merged(codes, texts, bool(is_factor))


def _to_text(value: object, decimal: str = ".") -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return number_text(value).replace(".", decimal)
    return "" if value is None else tidy(str(value))
