"""`search`."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.links import IDENTITY, INDICATOR
from nirclf.learners.pls import PLS
from nirclf.learners.subset.learner import BestSubset
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.model.tally import blindness_warnings
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.select.choose import Selection, select_model
from nirclf.select.search import Branch, Candidate, Ranking, default_branches, rank_pipelines
from nirclf.select.variants import Plan
from nirclf.support.arrays import Floats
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
from nirclf.workflows.tuning import Threshold, Tuning
from nirclf.workflows.vetting import check_test, vet

_MOST_AVERAGED = 10  # averaging steadies a choice among near-equal pipelines; more adds poor ones
_ONE_UNIT = 1000  # columns whose ranges differ by more than this factor are in different units
_SET_BY_EACH_ROW = ("penalty", "l1_ratio", "standardize", "pretreat", "pipelines", "top", "nested")


@dataclass(frozen=True)
class _Winner:
    ranking: Ranking
    chosen: list[Candidate]
    members: list[Member]
    threshold: Threshold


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
        ranking = winner.ranking
        model = tuning.model(winner.members, winner.threshold.value)
        selection = _selection(tuning, ranking.candidates[0]) if model.only_member else None
        pls = Model(train.columns, train.target, (_refit(tuning, ranking.baselines[0]),))
        nested = _nested_estimate(tuning, spec.search.nested) if spec.search.nested else None
    pipelines = (_pipeline(tuning, one) for one in winner.chosen)
    run = finish_run(study, Calibration(tuning), Run(model=model, selection=selection), pipelines)
    baseline = Run(model=pls, trial=Trial.of(pls, study.test))
    comparisons = []
    if run.scorecard and baseline.scorecard:
        comparisons.append(
            compare(model.name, run.scorecard.outcome, pls.name, baseline.scorecard.outcome)
        )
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
            ranked=ranking.candidates,
            command=_shared_command(tuning),
            baseline=baseline,
            rmsecv=ranking.baselines[0].validation ** 0.5,
            nested=nested,
        ),
    )


def _notes(tuning: Tuning, winner: _Winner) -> list[str]:
    notes, ranking = [], winner.ranking
    if not tuning.train.is_spectral and not _given_chains(tuning.spec):
        notes.append("The columns do not look like spectra, so no pre-treatment was tried.")
    if ranking.skipped:
        notes.append(f"Skipped {listing(ranking.skipped)}: {next(iter(ranking.skipped.values()))}")
    if winner.threshold.note:
        notes.append(winner.threshold.note)
    return notes


def _model_specs(tuning: Tuning) -> tuple[list[ModelSpec], list[ModelSpec]]:
    """The models to try after each pre-treatment, and the baselines."""
    options, has_classes = tuning.spec.model, bool(tuning.train.target.classes)
    usual = ("l1", "l2", "lda") if has_classes and not options.unpenalized else ("l1", "l2")
    specs = [
        replace(spec, learner=learner)
        for spec in map(tuning.model_spec, options.penalty or usual)
        for learner in tuning.forms(spec.learner)
    ]
    if not all(spec.learner.is_penalised for spec in specs):
        raise InputError("search needs a penalty to tune; use evaluate for --penalty none.")
    scalings = [options.scales_columns]
    if options.standardize is None and _shares_a_unit(tuning.train):
        scalings.append(False)
    link = INDICATOR if has_classes else IDENTITY
    baseline = replace(specs[0], learner=PLS, link=link, unpenalized=frozenset())
    if tuning.budget:
        specs = [replace(one, learner=BestSubset(one.learner, tuning.budget)) for one in specs]
    return (
        [replace(spec, standardize=scaled) for spec in specs for scaled in scalings],
        [replace(baseline, standardize=scaled) for scaled in scalings],
    )


def _shares_a_unit(train: Dataset) -> bool:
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
    spec, (specs, baselines) = tuning.spec, _model_specs(tuning)
    given = [Branch(chain, specs, baselines) for chain in _given_chains(spec)]
    ranking = rank_pipelines(
        tuning.validation,
        tuning.train,
        given or default_branches(tuning.train, specs, baselines),
        impute=bool(spec.data.impute),
        may_skip=not given,
    )
    better_half = (len(ranking.candidates) + 1) // 2
    eligible = ranking.candidates
    if tuning.budget:  # after the same steps, every learner finds the same columns
        eligible = [one for one in eligible if one.chain == eligible[0].chain]
    chosen = eligible[: spec.search.top or min(_MOST_AVERAGED, better_half)]
    members = [replace(_refit(tuning, candidate), weight=1 / len(chosen)) for candidate in chosen]

    def held_out(candidate: Candidate) -> Floats:
        return tuning.validation.held_out_responses(*_pipeline(tuning, candidate))

    threshold = tuning.threshold(
        lambda: np.mean([held_out(one) for one in chosen], axis=0), members
    )
    return _Winner(ranking, chosen, members, threshold)


def _pipeline(tuning: Tuning, candidate: Candidate) -> Pipeline:
    source = tuning.runner.share(tuning.pretreated(candidate.chain))
    return Pipeline(source, candidate.spec, candidate.tuning)


def _refit(tuning: Tuning, candidate: Candidate) -> Member:
    fit = prepare_fit(tuning.pretreated(candidate.chain), candidate.spec)
    return Member.fitted_at(fit, candidate.tuning)


def _selection(tuning: Tuning, candidate: Candidate) -> Selection:
    """A lone winner's curve and path, as `evaluate` would give them."""
    source = tuning.pretreated(candidate.chain)
    fit = prepare_fit(source, candidate.spec)
    return select_model(tuning.validation, tuning.runner.share(source), [Plan.of(fit)])


def _nested_estimate(tuning: Tuning, folds: int) -> Scorecard:
    """Score each training row by a whole search that never saw it."""
    options, train, outcomes = tuning.spec.validation, tuning.train, []
    order = []
    for fold in outer_splits(train, options, folds):
        inner = replace(tuning, train=train.take(fold.train(len(train))))
        winner = _find_winner(inner)
        model = inner.model(winner.members, winner.threshold.value)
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
