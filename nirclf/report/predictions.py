"""Predictions as CSV or JSON, a piece at a time."""

import csv
import json
from collections.abc import Iterable
from typing import IO, Any

from nirclf.report.text import listed_in_cell, printable, spreadsheet_safe
from nirclf.workflows.predict import Piece, PredictionStream

_TRUTH_VALUES = {True: "true", False: "false", None: None}


def as_rows(piece: Piece) -> list[dict[str, Any]]:
    """The rows of the JSON document."""
    return [dict(zip(piece, row, strict=True)) for row in zip(*piece.values(), strict=True)]


def closing_keys(predictions: PredictionStream) -> dict[str, list[str]]:
    """The keys of the document that are known only after its rows."""
    return {
        "warnings": predictions.warnings,
        "notes": predictions.notes,
        "failures": predictions.failures,
    }


def write_csv(pieces: Iterable[Piece], stream: IO[str]) -> None:
    """One header, then every piece's rows."""
    writer = csv.writer(stream, lineterminator="\n")
    for index, piece in enumerate(pieces):
        if index == 0:
            writer.writerow(map(_safe, piece))
        writer.writerows(zip(*map(_cells, piece.values()), strict=True))


def write_json(predictions: PredictionStream, stream: IO[str]) -> None:
    """One document."""
    stream.write('{"rows": [')
    for index, piece in enumerate(predictions):
        without_brackets = json.dumps(as_rows(piece), allow_nan=False)[1:-1]
        stream.write(", " + without_brackets if index else without_brackets)
    stream.write(f"], {json.dumps(closing_keys(predictions)).removeprefix('{')}\n")


def _cells(column: list[Any]) -> Iterable[Any]:
    """Judged by the column, since a test of each cell's type would slow a long file."""
    example = next((cell for cell in column if cell is not None), None)
    if isinstance(example, bool):
        return map(_TRUTH_VALUES.get, column)
    if isinstance(example, list):
        column = [None if cell is None else listed_in_cell(cell) for cell in column]
    elif not isinstance(example, str):
        return column
    changed = {text: safe for text in set(column) if (safe := _safe(text)) != text}
    return [changed.get(text, text) for text in column] if changed else column


def _safe(text: str | None) -> str | None:
    return text if text is None or text.isalnum() else spreadsheet_safe(printable(text))
