"""The HTML report: one page that needs no other file."""

import base64
import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment

from nirclf import __version__
from nirclf.options.invocation import Invocation
from nirclf.report.audit import Audit
from nirclf.report.plots.canvas import USUAL_SIZE, Picture
from nirclf.report.screens.blocks import Block, Line, Sheet, Sketch
from nirclf.report.screens.evaluation import verdict_lines
from nirclf.report.screens.scores import comparison_text
from nirclf.report.screens.trial import headline_lines, held_out_lines
from nirclf.report.tables.evaluation import EvaluationTables, RunTables
from nirclf.report.text import printable
from nirclf.support.phrases import count
from nirclf.workflows.records import Evaluation

_OPEN_ROWS = 12  # a longer table is folded away
_OPEN_COLUMNS = 8  # so is a wider one
_PRINTED_ROWS = 60  # about a page; a longer table is for the screen and the CSV files
_PAPER_WIDTH = 96  # characters of a table that fit across A4
_CELL_PADDING = 2  # characters' worth
_HEADINGS_NAMED = 4  # that stand for a table which has no title


class Summary(NamedTuple):
    """What a reader must know before anything else."""

    outcome: Line
    lines: list[Line]


@dataclass(frozen=True, kw_only=True)
class Page:
    """What a report holds. A section that is empty is left out."""

    subject: str
    invocation: Invocation
    warnings: Sequence[str]
    blocks: Iterable[Block]
    figures: Sequence[tuple[Picture, bytes]]  # each with its PNG
    verdict: Summary | None = None
    method: Sequence[str] = field(default_factory=list)
    audit: Audit | None = None


def render_page(page: Page) -> str:
    """The page as HTML, with its pictures inside it."""
    environment = Environment(autoescape=True, trim_blocks=True, finalize=_shown)
    environment.filters |= {
        "base64": lambda png: base64.b64encode(png).decode(),
        "summary": _summary,
        "page_wide_parts": _page_wide_parts,
    }
    environment.tests |= {
        "sheet": lambda block: isinstance(block, Sheet),
        "folded": lambda sheet: len(sheet.rows) > _OPEN_ROWS or len(sheet.header) > _OPEN_COLUMNS,
        "printed": lambda sheet: len(sheet.rows) <= _PRINTED_ROWS,
        "large": lambda picture: picture.size != USUAL_SIZE,
    }
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    return template.render(
        page=page,
        version=__version__,
        blocks=[block for block in page.blocks if not isinstance(block, Sketch)],
        evidence=[(picture, png) for picture, png in page.figures if picture.leads],
        figures=[(picture, png) for picture, png in page.figures if not picture.leads],
    )


def in_a_frame(page: str) -> str:
    """A page for a notebook's cell, framed so that its style does not spread to the notebook."""
    style = "width: 100%; height: 48rem; border: 0; resize: vertical"
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="{style}"></iframe>'


def verdict(tables: EvaluationTables) -> Summary:
    """Whether the gates passed; then each gate's result, and each model's headline."""
    record = tables.record
    lines = list(verdict_lines(record))
    for own in tables.runs:
        first, *others = _run_lines(own, record)
        lines += [Line(f"{own.run.model.title}. {first.text}", "headline"), *others]
    if record.rival:
        lines += [Line(comparison_text(one)) for one in record.comparisons]
    if len(record.runs) > 1 and record.best and not record.is_about_curves:
        lines.append(Line(f"model.json holds {record.best.model.name}, the best on validation."))
    return Summary(_outcome(record), lines)


def _outcome(record: Evaluation) -> Line:
    if not record.verdicts:
        return Line("No gate was set, so nothing has passed or failed.")
    failed = sum(not one.passed for one in record.verdicts)
    gates = count(len(record.verdicts), "gate")
    if failed:
        return Line(f"FAILED {failed} of {gates}", "bad")
    return Line(f"PASSED {len(record.verdicts)} of {gates}", "good")


def _run_lines(own: RunTables, record: Evaluation) -> list[Line]:
    if own.trial and (lines := headline_lines(own.trial)):
        return lines
    lines = [Line("Not scored on test rows.")]
    if own.held_out and own.run.model.members:
        lines += held_out_lines(own.held_out, record.spec.data.group)
    return lines


def _shown(value: Any) -> Any:
    """Users' text must not reorder what a reviewer signs. The template's own markup is kept."""
    return printable(value) if type(value) is str else value


def _summary(sheet: Sheet) -> str:
    """What a folded table holds."""
    headings = [name for name in sheet.header if name]
    more = " ..." if len(headings) > _HEADINGS_NAMED else ""
    title = sheet.title or " / ".join(headings[:_HEADINGS_NAMED]) + more
    return f"{title} ({count(len(sheet.rows), 'row')})"


def _page_wide_parts(sheet: Sheet) -> Iterator[Sheet]:
    """A table in parts that fit the paper, each of which repeats the first column."""
    widths = [
        max(map(len, column)) + _CELL_PADDING
        for column in zip(sheet.header, *sheet.rows, strict=True)
    ]
    parts = [[0]]
    for column, width in enumerate(widths[1:], 1):
        if len(parts[-1]) > 1 and sum(widths[j] for j in parts[-1]) + width > _PAPER_WIDTH:
            parts.append([0])
        parts[-1].append(column)
    for part in parts:
        header, *rows = ([row[j] for j in part] for row in (sheet.header, *sheet.rows))
        text_columns = sum(j < sheet.text_columns for j in part)
        yield replace(sheet, header=header, rows=rows, text_columns=text_columns)
