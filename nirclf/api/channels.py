"""The result of `select-channels`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from nirclf import __version__
from nirclf.api.result import Result
from nirclf.report.documents.data import data_document
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block
from nirclf.report.screens.channels import channel_blocks
from nirclf.report.tables.channels import ChannelTables
from nirclf.report.text import listed_in_cell
from nirclf.support.writing import Content
from nirclf.workflows.channels import ChannelStudy

if TYPE_CHECKING:
    from nirclf.report.plots.canvas import Picture


class ChannelsResult(Result):
    """What `select_channels` returns. Its tables are "channels" and "chosen-channels"."""

    def __init__(self, record: ChannelStudy) -> None:
        super().__init__(record.spec, record.warnings, record.study.notes)
        self._record = record
        self._runs = [ChannelTables(run, record.study.train) for run in record.runs]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table as a DataFrame. With several penalties, its name ends in one."""
        tables = {}
        for own in self._runs:
            listed = own.by_count.assign(columns=own.by_count["columns"].map(listed_in_cell))
            tables[f"channels{self._suffix(own)}"] = listed
            tables[f"chosen-channels{self._suffix(own)}"] = own.chosen
        return tables

    def files(self) -> dict[str, Content]:
        """The usual files, with the report."""
        return {**super().files(), "report.html": self.to_html()}

    def _suffix(self, tables: ChannelTables) -> str:
        return f"-{tables.counts.penalty}" if len(self._runs) > 1 else ""

    def _document(self) -> Document:
        record, study = self._record, self._record.study
        return {
            "data": data_document(study.train, study.test, study.left_out, None),
            "runs": [
                {
                    "penalty": own.counts.penalty,
                    "measure": own.counts.whole.curve.measure.name,
                    "splits": record.scheme,
                    "channels": own.by_count,
                    "whole": own.row(own.counts.whole),
                    "fewest": own.counts.fewest.count,
                    "chosen": own.chosen,
                    "command": record.command(own.counts),
                }
                for own in self._runs
            ],
            "version": __version__,
            "command": record.spec.invocation.command_line,
            "settings": record.spec.invocation.settings,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def _blocks(self, details: bool) -> Iterable[Block]:
        return channel_blocks(self._record, self._runs)

    def _pictures(self) -> "Iterable[Picture]":
        from nirclf.report.plots.channels import channel_pictures

        return [
            picture._replace(name=picture.name + self._suffix(own))
            for own in self._runs
            for picture in channel_pictures(own, self._spec.model.bandwidth)
        ]
