"""How a model was made and tested, for a reader who has only the report."""

from collections.abc import Iterator

from nirclf.model.acceptance.limits import FixedLimits, HeldOutLimits
from nirclf.model.model import Model
from nirclf.support.phrases import count, quote
from nirclf.validate.outcome import Outcome
from nirclf.workflows.records import Evaluation, Run


def method(record: Evaluation) -> Iterator[str]:
    """A sentence or two on each of the model, its training, its limits and its test."""
    run = record.best or record.runs[0]
    yield from _model_sentences(record)
    if record.train is None:
        made_by = run.model.provenance.get("command")
        origin = f" It was made by: {made_by}" if made_by else ""
        yield f"The saved model was applied without refitting.{origin}"
    elif run.model.members:
        yield from _training_sentences(record)
    if not record.is_about_curves:
        yield from _limit_sentences(run)
    if run.scorecard and record.train:
        yield "The test rows steered no choice."
    if run.scorecard and run.scorecard.outcome.has_answers:
        yield _interval_sentence(run.scorecard.outcome, run.model)


def _model_sentences(record: Evaluation) -> Iterator[str]:
    members = [member for run in record.runs for member in run.model.members]
    if not members:
        yield (
            f"A one-class model, learnt from rows of {quote(record.runs[0].model.classes[0])} "
            "alone. It has no coefficients: a row is accepted or refused by its distance."
        )
    for title in dict.fromkeys(member.link.title for member in members):
        yield f"{title}, with glmnet's objective and scale of lambda."
    yield from filter(None, dict.fromkeys(member.learner.method for member in members))


def _training_sentences(record: Evaluation) -> Iterator[str]:
    spec = record.spec
    yield f"Learnt from each fit's training rows alone: {', '.join(_learnt_steps(record))}."
    if record.scheme:
        grouped = f", keeping each {quote(spec.data.group)} together" if spec.data.group else ""
        yield (
            f"Every choice was made on {record.scheme} of the training rows{grouped}, with seed "
            f"{spec.validation.seed}. The model was then refitted on all the training rows."
        )


def _learnt_steps(record: Evaluation) -> Iterator[str]:
    options = record.spec.model
    if record.spec.data.impute:
        yield "median imputation"
    if options.steps:
        yield f"pre-treatment ({options.steps})"
    elif record.search:
        yield "pre-treatment"
    if options.max_features:
        yield "the choice of columns"
    if options.balance != "none":
        yield f"class balancing ({options.balance})"
    yield "scaling" if options.scales_columns else "centring"


def _limit_sentences(run: Run) -> Iterator[str]:
    model, limits = run.model, run.model.limits
    if not isinstance(limits, HeldOutLimits):
        if isinstance(limits, FixedLimits) and limits.domain:
            yield "A row's distance is from the 99% limits on T2 and Q of the training rows' PCA."
        else:
            yield "The model has no limits, so no row was checked against the training material."
        return
    samples = count(len(limits.held_out.samples), "training sample")
    scheme = f" ({run.held_out.scheme})" if run.held_out else ""
    yield f"The limits are conformal quantiles over {samples}, each judged while held out{scheme}."
    if limits.novelty:
        yield (
            "A row's distance joins several measures of how unlike the training material it is. "
            "It is scaled so that the limit is 1, and a row beyond that is refused as unknown."
        )
    if promises := list(_promises(model, limits)):
        level = min(model.confidence, limits.held_out.supported)
        shares = ", and ".join(f"{level * 100:.4g}% should {promise}" for promise in promises)
        remark = " So few samples support no more." if level < model.confidence else ""
        yield f"Of new samples like the training ones, {shares}.{remark}"


def _promises(model: Model, limits: HeldOutLimits) -> Iterator[str]:
    if limits.novelty:
        yield "be accepted"
    if not model.classes:
        yield "have their measured value within the prediction interval"
    elif len(model.classes) > 1:
        yield "have their true class among the candidates"


def _interval_sentence(outcome: Outcome, model: Model) -> str:
    has_replicates = outcome.samples.has_replicates
    if not model.classes:
        text = "The RMSEP's interval is chi-squared, widened for heavy tails in the errors."
    elif has_replicates:
        text = "The error's interval is from a beta distribution fitted to the samples' errors."
    else:
        text = "The error's interval is Clopper and Pearson's."
    if len(model.classes) == 2:
        text += " The AUC's is from a beta distribution with DeLong's variance."
    if has_replicates:
        text += " Intervals and tests count each sample once, however often it was scanned."
    return text
