"""`search`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.bent.kernel import KERNEL
from nirclf.learners.bent.splines import MOST_COLUMNS
from nirclf.learners.subset.learner import BestSubset
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.model.tally import blindness_warnings
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.prepare.preparation import pretreat
from nirclf.select.choose import Selection, select_model
from nirclf.select.search.averaging import Average
from nirclf.select.search.candidates import Candidate
from nirclf.select.search.ranking import Ranking
from nirclf.select.variants import Plan
from nirclf.support.arrays import is_sparse
from nirclf.support.phrases import listing
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec, prepare_fit
from nirclf.validate.measures import BRIER
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Scorecard, compare
from nirclf.workflows.assembly import finish_run, limit_notes
from nirclf.workflows.calibration import Calibration, Pipeline
from nirclf.workflows.records import Evaluation, Run, SearchSummary
from nirclf.workflows.splitting import outer_splits
from nirclf.workflows.study import Study, study_to_fit
from nirclf.workflows.testing import Trial, outcome_of
from nirclf.workflows.tuning import Tuning
from nirclf.workflows.vetting import check_test, vet

_ONE_UNIT = 1000  # columns whose ranges differ by more than this factor are in different units
_ROWS_FOR_ONE_WIDTH = 2000
_MANY_LEVELS = 1000  # their terms are sparse, and most learners would fill them in
_SET_BY_EACH_ROW = (
    *("penalty", "l1_ratio", "kernel_width", "standardize", "pretreat", "bandwidth"),
    *("pipelines", "linear", "top", "nested"),
)


@dataclass(frozen=True)
class _Winner:
    ranking: Ranking
    ranked: list[Candidate]
    average: Average
    model: Model
    threshold_note: str | None


def search(spec: Specification, runner: Runner) -> Evaluation:
    """Rank pipelines, average the best, and score that beside a tuned PLS."""
    study = study_to_fit(spec)
    check_test(study, spec)
    return search_study(study, spec, runner)


def search_study(study: Study, spec: Specification, runner: Runner) -> Evaluation:
    """The work of `search`, on rows that are already in memory."""
    train = study.train
    tuning = Tuning(spec, train, runner, prefers_folds=True, usual_measure=BRIER)
    with one_blas_thread():
        warnings = vet(study, spec)
        winner = _find_winner(tuning)
        model, chosen, best_pls = winner.model, winner.average.members, winner.ranking.baseline
        selection = _selection(tuning, chosen[0]) if model.only_member else None
        baseline = _baseline(study, tuning, best_pls) if best_pls else None
        nested = _nested_estimate(tuning, spec.search.nested) if spec.search.nested else None
    bare = Run(model=model, selection=selection)
    run = finish_run(study, Calibration(tuning), bare, list(map(_pipeline, chosen)))
    comparisons = []
    if run.scorecard and baseline and baseline.scorecard:
        comparisons.append(
            compare(
                model.name, run.scorecard.outcome, baseline.model.name, baseline.scorecard.outcome
            )
        )
    weight_of = dict(zip(chosen, winner.average.weights, strict=True))
    return Evaluation(
        spec=spec,
        train=train,
        test=study.test,
        challenge=study.challenge,
        runs=[run],
        best=run,
        scheme=tuning.scheme.description,
        comparisons=comparisons,
        left_out=study.left_out,
        excluded=study.excluded,
        notes=study.notes + _notes(tuning, winner) + limit_notes(run.model),
        warnings=warnings + blindness_warnings(run.model.limits),
        search=SearchSummary(
            ranked=winner.ranked,
            weights=[weight_of.get(one, 0.0) for one in winner.ranked],
            screened=winner.ranking.screened,
            command=_shared_command(tuning),
            baseline=baseline,
            rmsecv=best_pls.validation**0.5 if best_pls else np.nan,
            nested=nested,
        ),
    )


def _baseline(study: Study, tuning: Tuning, best: Candidate) -> Run:
    model = Model(study.train.columns, study.train.target, tuple(_refit_all(tuning, [best])))
    return Run(model=model, trial=Trial.of(model, study.test))


def _notes(tuning: Tuning, winner: _Winner) -> list[str]:
    notes, skipped = [], winner.ranking.skipped
    if not tuning.train.is_spectral and not _given_chains(tuning.spec):
        notes.append("The columns do not look like spectra, so no pre-treatment was tried.")
    if skipped:
        notes.append(f"Skipped {listing(skipped)}: {next(iter(skipped.values()))}")
    if winner.threshold_note:
        notes.append(winner.threshold_note)
    return notes


def _usual_penalties(tuning: Tuning) -> list[str]:
    train, has_classes = tuning.train, bool(tuning.train.target.classes)
    levels = sum(map(len, train.columns.levels.values()))
    # Only the likelihood's solver can spare a column, or do without a design's zeros.
    if tuning.spec.model.unpenalized or is_sparse(train.x) or levels > _MANY_LEVELS:
        return ["l1", "l2"]
    if train.is_spectral:
        penalties = ["l1", "lda" if has_classes else "l2", "pls", "kernel"]
    else:
        penalties = ["l1", "l2", *(["lda"] if has_classes else []), "kernel"]
        # A numeric column may have a second term, for its gaps.
        if len(train.columns.names) + len(train.columns_with_gaps) + levels <= MOST_COLUMNS:
            penalties.append("spline")
    return penalties


def _model_specs(tuning: Tuning) -> list[ModelSpec]:
    """The models that may be tried after a pre-treatment."""
    options, train = tuning.spec.model, tuning.train
    specs = list(map(tuning.model_spec, options.penalty or _usual_penalties(tuning)))
    if not all(spec.learner.is_penalised for spec in specs):
        raise InputError("search needs a penalty to tune; use evaluate for --penalty none.")
    specs = [spec for spec in specs if spec.learner.is_linear or not tuning.spec.search.linear]
    # Spectra get their variety from the pre-treatments, and on many rows a kernel is dear.
    has_one_width = train.is_spectral or len(train) > _ROWS_FOR_ONE_WIDTH
    specs = [
        replace(spec, learner=learner)
        for spec in specs
        for learner in tuning.forms(spec.learner)
        if learner == spec.learner or learner.name != KERNEL.name or not has_one_width
    ]
    if options.standardize is None and _shares_a_unit(train):
        specs += [replace(one, standardize=False) for one in specs if one.learner.name != "spline"]
    if tuning.budget:
        specs = [replace(one, learner=BestSubset(one.learner, tuning.budget)) for one in specs]
    return specs


def _shares_a_unit(train: Dataset) -> bool:
    if is_sparse(train.x):  # counts or flags, as a rule
        return True
    ranges = np.fmax.reduce(train.x) - np.fmin.reduce(train.x)
    narrowest = ranges[ranges > 0].min(initial=np.inf)
    return train.is_spectral or bool(np.nanmax(ranges) <= _ONE_UNIT * narrowest)


def _given_chains(spec: Specification) -> tuple[Chain, ...]:
    options = spec.model
    chains = spec.search.pipelines if options.pretreat is None else (options.pretreat,)
    if options.max_features and not chains:  # the usual steps need too much of the spectrum
        chains = (Chain(),)
    return tuple(map(options.behind_filters, chains))


def _find_winner(tuning: Tuning) -> _Winner:
    spec, train, specs = tuning.spec, tuning.train, _model_specs(tuning)
    given, impute = _given_chains(spec), bool(spec.data.impute)
    tuning.check_filters()
    ranking = Ranking(tuning.validation, train, tuning.shared_train, impute, may_skip=not given)
    if given or not train.is_spectral:
        ranking.try_all(given or [Chain()], specs)
    else:
        ranking.try_the_promising(specs, is_usual=not spec.model.penalty)
    eligible = ranked = ranking.candidates
    if tuning.budget:  # after the same steps, every learner finds the same columns
        eligible = [one for one in ranked if one.chain == ranked[0].chain]
    if spec.search.top:
        average = Average.of_best(eligible, spec.search.top)
    else:
        average = Average.weighed(eligible, train, tuning.scheme.splits)
    refitted = zip(_refit_all(tuning, average.members), average.weights, strict=True)
    members = [replace(member, weight=weight) for member, weight in refitted]
    model = replace(tuning.model(members), sharpness=average.sharpness)
    threshold = tuning.threshold(lambda: average.responses, model)
    model = replace(model, threshold=threshold.value)
    return _Winner(ranking, ranked, average, model, threshold.note)


def _pipeline(candidate: Candidate) -> Pipeline:
    return Pipeline(candidate.chain, candidate.spec, candidate.tuning)


def _refit_all(tuning: Tuning, candidates: list[Candidate]) -> list[Member]:
    work, pipelines = partial(_refit, bool(tuning.spec.data.impute)), [*map(_pipeline, candidates)]
    return list(tuning.runner.map("Refitting", work, tuning.shared_train, pipelines))


def _refit(impute: bool, train: Dataset, pipeline: Pipeline) -> Member:
    fit = prepare_fit(pretreat(train, pipeline.chain, impute), pipeline.spec)
    return Member.fitted_at(fit, pipeline.tuning)


def _selection(tuning: Tuning, candidate: Candidate) -> Selection:
    """A lone winner's curve and path, as `evaluate` would give them."""
    fit = prepare_fit(tuning.pretreated(candidate.chain), candidate.spec)
    return select_model(tuning.validation, tuning.shared_source(candidate.chain), [Plan.of(fit)])


def _nested_estimate(tuning: Tuning, folds: int) -> Scorecard:
    """Score each training row by a whole search that never saw it."""
    options, train, outcomes = tuning.spec.validation, tuning.train, []
    order = []
    for fold in outer_splits(train, options, folds):
        inner = replace(tuning, train=train.take(fold.train(len(train))))
        model = _find_winner(inner).model
        unseen = train.take(fold.held_out)
        order.append(fold.held_out)
        outcomes.append(outcome_of(model.judge(unseen), unseen.y, None))
    return Scorecard(
        Outcome(
            np.concatenate([one.truth for one in outcomes]),
            np.concatenate([one.predicted for one in outcomes]),
            np.hstack([one.probabilities for one in outcomes]),
            None if train.groups is None else train.groups[np.concatenate(order)],
        )
    )


def _shared_command(tuning: Tuning) -> str:
    """An `evaluate` command that draws the same folds and uses the same measure."""
    spec = tuning.spec
    pinned: dict[str, object] = {"measure": tuning.validation.measure.name}
    if not any(map(spec.departs, ("splits", "val_fraction", "splits_file", "repeats"))):
        pinned["folds"] = len(tuning.scheme.splits)
    return spec.invocation.changed("evaluate", _SET_BY_EACH_ROW, **pinned).command_line
