"""report.html: one page that needs no other file."""

import base64
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment

from nirclf import __version__
from nirclf.options.resolve import command_line
from nirclf.report.blocks import Line, Sketch, penalty_title
from nirclf.report.evaluation import evaluation_blocks
from nirclf.report.scores import headline, verdict_text
from nirclf.support.phrases import quote
from nirclf.workflows.results import Evaluation

_MODELS = {
    "identity": "Linear regression",
    "logistic": "Logistic regression",
    "softmax": "Multinomial (softmax) logistic regression",
    "ovr": "One-against-the-rest logistic regression",
    "ovo": "Pairwise logistic regression",
}


def report(result: Evaluation, figures: list[tuple[str, bytes]]) -> str:
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    model, settings = result.runs[0].model, result.settings
    return template.render(
        subject=(
            f"{model.target.name} in {settings.data.name if settings.data else 'the demo tablets'}"
        ),
        version=__version__,
        command_name=result.command,
        verdict=list(_verdict(result)),
        failed=not all(verdict.passed for verdict in result.verdicts),
        warnings=result.warnings,
        blocks=[
            block
            for block in evaluation_blocks(result, details=True)
            if not isinstance(block, Sketch)
        ],
        figures=[(title, base64.b64encode(png).decode()) for title, png in figures],
        method=list(_method(result)),
        command=command_line(result.command, settings),
        checksum=model.provenance.get("data_sha256"),
    )


def _verdict(result: Evaluation) -> Iterator[Line]:
    for run in result.runs:
        untested = "Not scored on test rows."
        text = headline(run.scorecard) if run.scorecard else untested
        yield Line(f"{penalty_title(run.model.name)}. {text}", "headline")
    for verdict in result.verdicts:
        yield Line(verdict_text(verdict), "good" if verdict.passed else "bad")
    if len(result.runs) > 1 and result.best and result.command == "evaluate":
        yield Line(f"model.json holds {result.best.model.name}, the best on validation.")


def _method(result: Evaluation) -> Iterator[str]:
    settings, model = result.settings, result.runs[0].model
    yield f"{_MODELS[model.members[0].link]}, with glmnet's objective and scale of lambda."
    if any(member.penalty == "lda" for run in result.runs for member in run.model.members):
        yield "An lda model has the same form, but is fitted as shrinkage discriminant analysis."
    if result.command == "score":
        yield (
            "The saved model was applied unchanged. It was made by: "
            f"{model.provenance.get('command')}"
        )
        return
    steps = ["median imputation"] * bool(settings.impute)
    steps += [f"pre-treatment ({settings.pretreat})"] * bool(settings.pretreat)
    steps += ["pre-treatment"] * bool(result.search)
    steps += [f"class balancing ({settings.balance})"] * (settings.balance != "none")
    steps += ["scaling" if settings.standardize else "centring"]
    yield f"Learnt from each fit's training rows alone: {', '.join(steps)}."
    if result.scheme:
        grouped = f", keeping each {quote(settings.group)} together" if settings.group else ""
        yield (
            f"Every choice was made on {result.scheme} of the training rows{grouped}, with seed "
            f"{settings.seed}. The model was then refitted on all the training rows."
        )
    if result.runs[0].scorecard:
        intervals = " The error's interval is Clopper and Pearson's, and the AUC's is DeLong's."
        yield "The test rows steered no choice." + intervals * bool(model.classes)
