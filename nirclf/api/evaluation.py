"""The result of a fit or a score."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from nirclf.api.result import Result
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.storage import dump_model
from nirclf.report.audit import Stamp, audit
from nirclf.report.documents.evaluation import evaluation_document
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block
from nirclf.report.screens.evaluation import evaluation_blocks, finding_blocks
from nirclf.report.screens.scores import verdict_text
from nirclf.report.tables.evaluation import EvaluationTables
from nirclf.support.writing import Content
from nirclf.workflows.records import Evaluation

if TYPE_CHECKING:
    from nirclf.report.html import Page
    from nirclf.report.plots.canvas import Picture


class EvaluationResult(Result):
    """What `select_lambda`, `evaluate`, `search` and `score` return."""

    def __init__(self, record: Evaluation) -> None:
        super().__init__(record.spec, record.warnings, record.notes)
        self._record = record
        self._tables = EvaluationTables(record)
        self._stamp = Stamp.now(record.spec)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table as a DataFrame. With several penalties, its first column says which."""
        return self._tables.stacked()

    @property
    def models(self) -> dict[str, Model]:
        """Each run's model, by its penalty."""
        return {run.model.name: run.whole_model for run in self._record.runs}

    @property
    def model(self) -> Model:
        """The model that --save writes: the only one, or the best on validation."""
        if self._record.best is None:
            raise InputError(
                "Lambda is fixed, so no validation says which is best; take one of `models`."
            )
        return self._record.best.whole_model

    @property
    def failures(self) -> list[str]:
        """A sentence for each gate of `require` that failed."""
        return [verdict_text(one) for one in self._record.verdicts if not one.passed]

    def _document(self) -> Document:
        return evaluation_document(self._tables)

    def _blocks(self, details: bool) -> Iterable[Block]:
        return evaluation_blocks(self._tables, details)

    def _pictures(self) -> "Iterable[Picture]":
        from nirclf.report.plots.evaluation import evaluation_pictures

        return evaluation_pictures(self._tables)

    def _tables_by_file(self) -> dict[str, pd.DataFrame]:
        return self._tables.by_file()

    def files(self) -> dict[str, Content]:
        """The usual files, with the models and the report."""
        return {**super().files(), **self._model_files, "report.html": self.to_html()}

    @cached_property
    def _model_files(self) -> dict[str, str]:
        record, suffix = self._record, self._tables.suffix
        if record.train is None or record.is_about_curves:
            return {}
        files = {f"model{suffix(run)}.json": dump_model(run.model) for run in record.runs}
        if record.best:
            files["model.json"] = files[f"model{suffix(record.best)}.json"]
        return files

    def _page(self) -> "Page":
        from nirclf.report.html import verdict
        from nirclf.report.method import method

        return replace(
            super()._page(),
            verdict=verdict(self._tables),
            blocks=finding_blocks(self._tables, details=True),
            method=list(method(self._record)),
            audit=audit(self._record, self._stamp, self._model_files),
        )

    def _subject(self) -> str:
        source = self._spec.data.data or "the demo tablets"
        rows = source.name if isinstance(source, Path) else source
        return f"{self._record.runs[0].model.target.name} in {rows}"
