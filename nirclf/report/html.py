"""The HTML report: one page that needs no other file."""

import base64
import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment

from nirclf import __version__
from nirclf.options.invocation import Invocation
from nirclf.report.screens.blocks import Block, Line, Sketch
from nirclf.report.screens.evaluation import verdict_lines
from nirclf.report.screens.trial import headline_lines
from nirclf.report.tables.evaluation import EvaluationTables
from nirclf.support.phrases import quote
from nirclf.workflows.records import Evaluation


@dataclass(frozen=True, kw_only=True)
class Page:
    """What a report holds. A section that is empty is left out."""

    subject: str
    invocation: Invocation
    warnings: Sequence[str]
    blocks: Iterable[Block]
    figures: Sequence[tuple[str, bytes]]  # each title, with its PNG
    verdict: Sequence[Line] = field(default_factory=list)
    method: Sequence[str] = field(default_factory=list)
    checksum: str | None = None


def render_page(page: Page) -> str:
    """The page as HTML, with its pictures inside it."""
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(
        page=page,
        version=__version__,
        failed=any(line.style == "bad" for line in page.verdict),
        blocks=[block for block in page.blocks if not isinstance(block, Sketch)],
        figures=[(title, base64.b64encode(png).decode()) for title, png in page.figures],
    )


def in_a_frame(page: str) -> str:
    """A page for a notebook's cell, framed so that its style does not spread to the notebook."""
    style = "width: 100%; height: 48rem; border: 0; resize: vertical"
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="{style}"></iframe>'


def verdict(tables: EvaluationTables) -> Iterator[Line]:
    """Each model's headline, and each gate's result."""
    record = tables.record
    for own in tables.runs:
        lines = headline_lines(own.trial) if own.trial else []
        first, *others = lines or [Line("Not scored on test rows.")]
        yield Line(f"{own.run.model.title}. {first.text}", "headline")
        yield from others
    yield from verdict_lines(record)
    if len(record.runs) > 1 and record.best and not record.is_about_curves:
        yield Line(f"model.json holds {record.best.model.name}, the best on validation.")


def method(record: Evaluation) -> Iterator[str]:
    """How the models were made and tested, for a reader who has only the report."""
    members = [member for run in record.runs for member in run.model.members]
    for title in dict.fromkeys(member.link.title for member in members):
        yield f"{title}, with glmnet's objective and scale of lambda."
    yield from filter(None, dict.fromkeys(member.learner.method for member in members))
    spec, first = record.spec, record.runs[0]
    if record.train is None:
        made_by = first.model.provenance.get("command")
        yield f"The saved model was applied unchanged. It was made by: {made_by}"
        return
    yield f"Learnt from each fit's training rows alone: {', '.join(_learnt_steps(record))}."
    if record.scheme:
        grouped = f", keeping each {quote(spec.data.group)} together" if spec.data.group else ""
        yield (
            f"Every choice was made on {record.scheme} of the training rows{grouped}, with seed "
            f"{spec.validation.seed}. The model was then refitted on all the training rows."
        )
    if first.scorecard:
        intervals = " The error's interval is Clopper and Pearson's, and the AUC's is DeLong's."
        yield "The test rows steered no choice." + (intervals if first.model.classes else "")


def _learnt_steps(record: Evaluation) -> Iterator[str]:
    options = record.spec.model
    if record.spec.data.impute:
        yield "median imputation"
    if options.steps:
        yield f"pre-treatment ({options.steps})"
    elif record.search:
        yield "pre-treatment"
    if options.balance != "none":
        yield f"class balancing ({options.balance})"
    yield "scaling" if options.scales_columns else "centring"
