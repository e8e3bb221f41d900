"""The result of `transfer`."""

from collections.abc import Iterable

import pandas as pd

from nirclf.api.result import Result
from nirclf.model.storage import dump_model
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block
from nirclf.report.transfer import standards_table, transfer_blocks, transfer_document
from nirclf.support.writing import Content
from nirclf.workflows.transfer import Transfer


class TransferResult(Result):
    """What `transfer` returns. Its `model` is the one for the new instrument."""

    def __init__(self, record: Transfer) -> None:
        super().__init__(record.spec, record.warnings, record.notes)
        self.model = record.model
        self._record = record

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Its one table is "standards"."""
        return {"standards": standards_table(self._record)}

    def files(self) -> dict[str, Content]:
        """The usual files, with the model."""
        return super().files() | {"model.json": dump_model(self.model)}

    def _document(self) -> Document:
        return transfer_document(self._record)

    def _blocks(self, details: bool) -> Iterable[Block]:
        return transfer_blocks(self._record, details)
