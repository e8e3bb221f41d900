"""A file with one line of validation rows, counted from 1, for each split."""

import re
from pathlib import Path

import numpy as np

from nirclf.errors import InputError
from nirclf.read.cells import is_number, to_number
from nirclf.read.source import decoded, open_input, source_name
from nirclf.support.arrays import Indices
from nirclf.support.phrases import quote

_FEWEST_TRAINING_ROWS = 2  # one for each of two classes


def read_splits(path: Path, rows: int) -> list[Indices]:
    """The validation rows of each split, counted from 0, for a table of this many rows."""
    source = source_name(path)
    held_out: list[Indices] = []
    with open_input(path) as unpacked, decoded(source, unpacked) as text:
        lines = text.read_text("utf_8_sig").splitlines()
    for number, line in enumerate(lines, 1):
        cells = [cell for cell in re.split(r'[\s,;|"]+', line) if cell not in ("", "NA")]
        is_heading = not held_out and not any(map(is_number, cells))
        if not cells or is_heading or line.startswith("# "):
            continue
        for cell in cells:
            if not (to_number(cell).is_integer() and 1 <= to_number(cell) <= rows):
                raise InputError(
                    f"{source}, line {number}: {quote(cell)} is not a row from 1 to {rows}."
                )
        held = np.array(list(map(to_number, cells)), np.int64) - 1
        if len(np.unique(held)) < len(held):
            raise InputError(f"{source}, line {number} lists a row twice.")
        if len(held) > rows - _FEWEST_TRAINING_ROWS:
            raise InputError(f"{source}, line {number} leaves too few rows to train on.")
        held_out.append(held)
    if not held_out:
        raise InputError(f"{source} lists no rows.")
    return held_out
