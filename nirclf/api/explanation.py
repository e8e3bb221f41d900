"""The result of `explain`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from nirclf.api.result import Result
from nirclf.report.documents.model import explanation_document
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block
from nirclf.report.screens.explanation import explanation_blocks
from nirclf.report.tables.model import ModelTables
from nirclf.workflows.explain import Explanation

if TYPE_CHECKING:
    from nirclf.report.plots.canvas import Picture


class ExplanationResult(Result):
    """What `explain` returns."""

    def __init__(self, explanation: Explanation) -> None:
        rows = explanation.rows
        super().__init__(explanation.spec, warnings=list(rows.warnings) if rows else [])
        self.model = explanation.model
        self._explanation = explanation
        self._tables = ModelTables(explanation.model)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The linear members' "coefficients"; for other models, "importance" and "splines"."""
        return {"coefficients": self._tables.coefficients, **self._tables.named()}

    def _document(self) -> Document:
        return explanation_document(self._tables, self._explanation.row)

    def _blocks(self, details: bool) -> Iterable[Block]:
        return explanation_blocks(self._tables, self._explanation.row, details)

    def _pictures(self) -> "Iterable[Picture]":
        from nirclf.report.plots.models import model_pictures

        return model_pictures(self._tables, self._explanation.rows)
