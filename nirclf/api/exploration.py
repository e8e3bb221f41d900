"""The results of looking at data: `inspect` and `tsne`."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from nirclf.api.result import Result
from nirclf.report.documents.data import inspection_document, maps_document
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block
from nirclf.report.screens.data import inspection_blocks, map_blocks
from nirclf.report.tables.data import checks_table, map_tables
from nirclf.workflows.explore import Inspection, Maps

if TYPE_CHECKING:
    from nirclf.report.plots.canvas import Picture


class InspectionResult(Result):
    """What `inspect` returns. Its one table is "checks"."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection.spec, inspection.warnings, inspection.study.notes)
        self._inspection = inspection

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each check, with its result and the next step."""
        return {"checks": checks_table(self._inspection)}

    def warnings_off_screen(self) -> list[str]:
        """The screen lists the checks' own warnings already."""
        return self._inspection.study.warnings

    def _document(self) -> Document:
        return inspection_document(self._inspection, self.tables["checks"])

    def _blocks(self, details: bool) -> Iterable[Block]:
        return inspection_blocks(self._inspection.study, self.tables["checks"])

    def _pictures(self) -> "Iterable[Picture]":
        from nirclf.report.plots.data import inspection_pictures

        return inspection_pictures(self._inspection)


class MapResult(Result):
    """What `tsne` returns. Its tables are "tsne-all" and "tsne-train"."""

    def __init__(self, maps: Maps) -> None:
        super().__init__(maps.spec, maps.study.warnings, maps.notes)
        self._maps = maps
        self._by_rows = map_tables(maps)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each row's place and label, in each map."""
        return {f"tsne-{rows}": table for rows, table in self._by_rows.items()}

    def _document(self) -> Document:
        return maps_document(self._maps, self._by_rows)

    def _blocks(self, details: bool) -> Iterable[Block]:
        return map_blocks(self._maps)

    def _pictures(self) -> "Iterable[Picture]":
        from nirclf.report.plots.data import map_pictures

        return map_pictures(self._maps)
