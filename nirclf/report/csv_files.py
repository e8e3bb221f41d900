"""Tables as CSV, at full precision and safe to open in a spreadsheet."""

import csv
import io
import math
from typing import Any

import pandas as pd

from nirclf.report.text import listed_in_cell, spreadsheet_safe


def to_csv(table: pd.DataFrame) -> str:
    """A header, then a line for each row; an undefined figure is an empty cell."""
    stream = io.StringIO()
    rows = (tuple(table.columns), *table.itertuples(index=False, name=None))
    csv.writer(stream, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return stream.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = listed_in_cell(value)
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
