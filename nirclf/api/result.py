"""What each command returns: its tables, and every way to show them.

The plots, the terminal and the HTML report are imported when they are asked for, since each
takes longer to load than many runs do.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from nirclf.api.folder import write_folder
from nirclf.options.specification import Specification
from nirclf.report.csv_files import to_csv
from nirclf.report.documents.strict import Document, strict, to_json
from nirclf.report.screens.blocks import Block
from nirclf.support.writing import Content

if TYPE_CHECKING:
    from nirclf.report.html import Page
    from nirclf.report.plots.canvas import Picture


class Result(ABC):
    """The outcome of a command. Printed, it is the command's screen; in a notebook, its report."""

    def __init__(self, spec: Specification, warnings: list[str], notes: Iterable[str] = ()) -> None:
        self._spec = spec
        self.warnings = warnings
        self.notes = list(notes)

    @property
    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table as a DataFrame, by the name of its file in `write`."""

    def to_dict(self) -> dict[str, Any]:
        """The document that the command prints with --json."""
        return strict(self._document())

    def to_text(self, color: bool = False) -> str:
        """The screen that the command prints."""
        from nirclf.report.terminal import render

        return render(self._blocks(self._spec.output.details), color)

    def to_stdout(self, color: bool) -> str:
        """What the command prints, which for most is the screen."""
        return self.to_text(color)

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        from nirclf.report.html import render_page

        return render_page(self._page())

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write what --out writes, in place of an earlier run's files. Return the paths."""
        return write_folder(Path(folder), self.files(), self._spec)

    def files(self) -> dict[str, Content]:
        """What `write` writes, by file name."""
        return {
            "result.json": to_json(self.to_dict()),
            **{f"{picture.name}.png": png for picture, png in self._figures},
            **{f"{name}.csv": to_csv(table) for name, table in self._tables_by_file().items()},
        }

    @property
    def failures(self) -> list[str]:
        """A sentence for each gate that failed."""
        return []

    @property
    def passed(self) -> bool:
        """Whether every gate passed, so that the command would exit with 0."""
        return not self.failures

    def warnings_off_screen(self) -> list[str]:
        """The warnings that `to_text` does not hold."""
        return self.warnings

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from nirclf.report.html import in_a_frame

        return in_a_frame(self.to_html())

    # What each kind of result supplies.

    @abstractmethod
    def _document(self) -> Document: ...

    @abstractmethod
    def _blocks(self, details: bool) -> Iterable[Block]: ...

    def _pictures(self) -> "Iterable[Picture]":
        return ()

    def _tables_by_file(self) -> dict[str, pd.DataFrame]:
        return self.tables

    @cached_property
    def _figures(self) -> "list[tuple[Picture, bytes]]":
        from nirclf.report.plots.canvas import render

        return [(picture, render(picture)) for picture in self._pictures()]

    def _page(self) -> "Page":
        from nirclf.report.html import Page

        return Page(
            subject=self._subject(),
            invocation=self._spec.invocation,
            warnings=self.warnings,
            blocks=self._blocks(details=True),
            figures=self._figures,
        )

    def _subject(self) -> str:
        source = self._spec.data.data or self._spec.data.model or "the demo tablets"
        return source.name if isinstance(source, Path) else str(source)
