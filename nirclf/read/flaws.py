"""Cells of the features that hold no usable number: which are filled, and which are refused."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import MISSING_LEVEL, Columns, Fills
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.read.cells import MISSING
from nirclf.read.table import Table
from nirclf.support.arrays import Flags, Indices
from nirclf.support.phrases import count, listing, quote

_FEW_ROWS = 5  # in no more than these, a column may lack any number by chance
_DIGIT = re.compile(r"\d")  # text with one, such as 90+ or <0.5, tells of the value


class Flaws(NamedTuple):
    """What came of the cells that hold no usable number."""

    filled: list[int]  # the features that have gaps to fill
    warnings: list[str]
    faults: dict[int, str]  # by row, why it cannot be used


def check_flaws(
    table: Table, places: Indices, features: Indices, flaws: Flags, columns: Columns, tolerant: bool
) -> Flaws:
    """Refuse the flawed cells of these features that may not be filled; warn of filled text.

    `places` are the features' columns in the table, and `flaws` has a column for each.
    If `tolerant`, such a cell is only its row's fault, unless the whole column is like it.
    """
    is_stray = np.column_stack([_is_stray(table, j) for j in places.tolist()]) & flaws
    is_channel = np.isin(features, list(columns.sure_channels))
    if columns.fills is Fills.NOTHING:
        refused = flaws
    elif columns.fills is Fills.ORDINARY:
        refused = is_stray | (flaws & is_channel)
    else:
        refused = is_stray & _is_text_column(table, places, flaws)
    if columns.fills is Fills.CHANNELS_TOO:
        has_digit = np.column_stack([_has_digit(table, j) for j in places.tolist()])
        refused |= is_stray & (has_digit | _is_heading(is_stray, columns)[:, None])
    fatal = refused & _is_void_column(table, refused) if tolerant else refused
    if fatal.any():
        row, which = np.argwhere(fatal)[0].tolist()
        column, total = int(places[which]), int(fatal.sum())
        if is_stray[row, which] and _is_heading(is_stray, columns)[row]:
            raise _row_of_text(table, row, column)
        raise InputError(_refusal(table, row, column, total, bool(is_channel[which])))
    refused_cells = refused.sum(axis=1)
    faults = {
        row: f"{_fault(table, row, int(places[refused[row].argmax()]), refused_cells[row])}."
        for row in np.flatnonzero(refused_cells).tolist()
    }
    is_filled = flaws & (refused_cells == 0)[:, None]
    warnings = _filled_text_warnings(table, places, is_stray & is_filled)
    return Flaws(features[is_filled.any(axis=0)].tolist(), warnings, faults)


def refuse_units(table: Table, found: Sequence[int | None], columns: Columns) -> None:
    """Refuse a first row of text. Further down, such a row is more likely a failed scan."""
    places = [found[feature] for feature in columns.numeric.tolist()]
    texts = [
        j
        for j in places
        if j is not None
        and j in table.words
        and np.isnan(table.numbers[0, j])
        and table.cell(0, j) not in MISSING
    ]
    if len(texts) > max(1, (len(places) - places.count(None)) / 2):
        raise _row_of_text(table, 0, texts[0])


def _row_of_text(table: Table, row: int, column: int) -> InputError:
    return InputError(
        f"{table.where(row, column)}: {quote(table.cell(row, column))} stands in a row "
        "of text, such as units or a second header; remove the row."
    )


def _filled_text_warnings(table: Table, places: Indices, is_stray: Flags) -> list[str]:
    if not is_stray.any():
        return []
    row, which = np.argwhere(is_stray)[0].tolist()
    names = listing(table.names[j] for j in places[is_stray.any(axis=0)].tolist())
    example = quote(table.cell(row, int(places[which])))
    return [f"Cells of {names} that hold no number, such as {example}, are filled as gaps."]


def _is_void_column(table: Table, refused: Flags) -> Flags:
    """Which columns are refused in every whole line, of more lines than chance would explain."""
    whole = len(table) - len(table.misfit_rows())
    return (refused.sum(axis=0) == whole) & (whole > _FEW_ROWS)


def _is_stray(table: Table, column: int) -> Flags:
    """Which cells are not marked as missing."""
    words = table.words.get(column)
    if words is None:
        return ~np.isnan(table.numbers[:, column])
    return np.array([text not in MISSING for text in words.values])[words.codes]


def _has_digit(table: Table, column: int) -> Flags:
    words = table.words.get(column)
    if words is None:
        return np.zeros(len(table), bool)
    return np.array([bool(_DIGIT.search(text)) for text in words.values])[words.codes]


def _is_text_column(table: Table, places: Indices, flaws: Flags) -> Flags:
    return flaws.all(axis=0) & np.isin(places, list(table.words)) & (len(table) > _FEW_ROWS)


def _is_heading(is_stray: Flags, columns: Columns) -> Flags:
    """Which rows have text in several numeric columns, and in most of them."""
    return is_stray.sum(axis=1) > max(1, len(columns.numeric) / 2)


def _fault(table: Table, row: int, column: int, total: int) -> str:
    text = table.cell(row, column)
    fault = "the value is missing" if text in MISSING else f"{quote(text)} is not a usable number"
    others = f" ({count(total, 'such cell')} in all)" if total > 1 else ""
    return f"{table.where(row, column)}: {fault}{others}"


def _refusal(table: Table, row: int, column: int, total: int, is_channel: bool) -> str:
    text = table.cell(row, column)
    if text in MISSING:
        cure = "when fitting, fill such cells with --impute median"
    elif _DIGIT.search(text) or column not in table.words or not table.is_numeric(column):
        cure = "when fitting, --drop the column"
    else:
        cure = f"if it marks a gap, give --missing {quote(text)}"
        if is_channel:
            cure += " and fit with --impute median"
    return f"{_fault(table, row, column, total)}. Correct it, or, {cure}."


def gap_note(rows: Dataset) -> list[str]:
    """How many gaps each column of the training table has, if any has."""
    gaps = {j: int(np.isnan(rows.x[:, j]).sum()) for j in rows.columns_with_gaps.tolist()}
    for j, levels in rows.columns.levels.items():
        if MISSING_LEVEL in levels:
            gaps[j] = int((rows.x[:, j] == levels.index(MISSING_LEVEL)).sum())
    if not gaps:
        return []
    names = listing(rows.columns.names[j] for j in sorted(gaps, key=lambda j: -gaps[j]))
    return [
        f"Filled from each split's training rows: {count(sum(gaps.values()), 'gap')}, in {names}."
    ]
