"""Predictions as CSV or JSON, a piece at a time."""

import csv
import json
from collections.abc import Iterable
from typing import IO, Any

from nirclf.report.text import printable, spreadsheet_safe
from nirclf.workflows.predict import Piece, PredictionStream

_TRUTH_VALUES = {True: "true", False: "false", None: None}


def as_rows(piece: Piece) -> list[dict[str, Any]]:
    """The rows of the JSON document."""
    return [dict(zip(piece, row, strict=True)) for row in zip(*piece.values(), strict=True)]


def write_csv(pieces: Iterable[Piece], stream: IO[str]) -> None:
    """One header, then every piece's rows."""
    writer = csv.writer(stream, lineterminator="\n")
    for index, piece in enumerate(pieces):
        if index == 0:
            writer.writerow(map(_safe, piece))
        writer.writerows(zip(*map(_cells, piece.values()), strict=True))


def write_json(predictions: PredictionStream, stream: IO[str]) -> None:
    """One document, whose warnings come last since they are known last."""
    stream.write('{"rows": [')
    for index, piece in enumerate(predictions):
        without_brackets = json.dumps(as_rows(piece), allow_nan=False)[1:-1]
        stream.write(", " + without_brackets if index else without_brackets)
    stream.write(f'], "warnings": {json.dumps(predictions.warnings)}}}\n')


def _cells(column: list[Any]) -> Iterable[Any]:
    """Judged by the column, since a test of each cell's type would slow a long file."""
    if isinstance(column[0], bool):
        return map(_TRUTH_VALUES.get, column)
    return map(_safe, column) if isinstance(column[0], str) else column


def _safe(text: str) -> str:
    return text if text.isalnum() else spreadsheet_safe(printable(text))
