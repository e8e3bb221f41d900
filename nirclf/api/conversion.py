"""The result of `convert`."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from nirclf.api.result import Result
from nirclf.read.table import Words
from nirclf.report.converted import converted_csv
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block, Line
from nirclf.support.phrases import count, listing
from nirclf.support.writing import Content
from nirclf.workflows.convert import Conversion


class ConversionResult(Result):
    """What `convert` returns. Its one table is "converted"."""

    def __init__(self, conversion: Conversion) -> None:
        super().__init__(conversion.spec, warnings=conversion.notes)
        self._columns = conversion.columns

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The table that the command writes."""
        cells = {
            j: np.array([text or None for text in own.rows()]) if isinstance(own, Words) else own
            for j, (_, own) in enumerate(self._columns)
        }
        names = [name for name, _ in self._columns]
        return {"converted": pd.DataFrame(cells).set_axis(names, axis=1)}

    def to_stdout(self, color: bool) -> str:
        """The CSV."""
        return self._csv

    def files(self) -> dict[str, Content]:
        """Just the table."""
        return {"converted.csv": self._csv}

    @cached_property
    def _csv(self) -> str:
        return converted_csv(self._columns)

    def _document(self) -> Document:
        return {"rows": self.tables["converted"].to_dict("records"), "warnings": self.warnings}

    def _blocks(self, details: bool) -> Iterable[Block]:
        table = self.tables["converted"]
        size = f"{count(len(table), 'row')} of {count(len(table.columns), 'column')}"
        return [Line(f"{size}: {listing(table.columns)}.")]
