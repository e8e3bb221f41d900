"""`search`."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.model import Member, Model
from nirclf.options.options import DEFAULTS, Settings
from nirclf.options.resolve import command_line
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.prepare.preparation import Pretreated, pretreat
from nirclf.select.choose import held_out_responses, select_lambda
from nirclf.select.search import Branch, Candidate, default_branches, try_branches
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec, PathRequest, prepare_fit
from nirclf.validate.measures import MEASURES
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Scorecard, compare
from nirclf.workflows.fitting import Fitting, assemble, check_test, score_on
from nirclf.workflows.results import Evaluation, Run, SearchSummary
from nirclf.workflows.study import OUTER_FOLDS, Study, sampler

_AVERAGED = 10
_ONE_UNIT = 1000  # columns whose spreads differ by more than this are in different units


@dataclass(frozen=True)
class _Winner:
    ranked: list[Candidate]
    baselines: list[Candidate]
    skipped: dict[str, str]
    members: list[Member]
    threshold: float


def search(study: Study, runner: Runner) -> Evaluation:
    settings, train = study.settings, study.train
    check_test(study)
    fitting = Fitting("search", settings, train, runner)
    with one_blas_thread():
        study.warn_of_data(is_unpenalised=False)
        winner = _find_winner(fitting)
        model = assemble("search", study, winner.members, winner.threshold)
        selection = None
        if len(winner.members) == 1:
            source, recipe = _source(fitting, winner.ranked[0]), winner.ranked[0].recipe
            selection = select_lambda(
                fitting.validation, runner.share(source), prepare_fit(source, recipe)
            )
        pls = Model(train.columns, train.target, (_refit(fitting, winner.baselines[0]),))
        nested = _nested_estimate(fitting) if settings.nested else None
    run, baseline = (
        Run(model, selection, score_on(study.test, model)),
        Run(pls, None, score_on(study.test, pls)),
    )

    if not train.is_spectral and not _given_chains(settings):
        study.notes.append("The columns do not look like spectra, so no pre-treatment was tried.")
    if winner.skipped:
        study.notes.append(
            f"Skipped {listing(winner.skipped)}: {next(iter(winner.skipped.values()))}"
        )
    comparisons = []
    if run.scorecard and baseline.scorecard:
        comparisons.append(
            compare(model.name, run.scorecard.outcome, "pls", baseline.scorecard.outcome)
        )
    summary = SearchSummary(
        winner.ranked,
        _shared_command(fitting),
        baseline,
        winner.baselines[0].validation ** 0.5,
        nested,
    )
    return replace(fitting.result(study, [run], run, comparisons), search=summary)


def _recipes(fitting: Fitting) -> list[ModelSpec]:
    settings, train = fitting.settings, fitting.train
    penalties = settings.penalty
    if "penalty" not in settings.given:
        with_lda = bool(train.target.classes) and not settings.unpenalized
        penalties = ("l1", "l2", "lda") if with_lda else ("l1", "l2")
    if "none" in penalties:
        raise InputError("search needs a penalty to tune; use evaluate for --penalty none.")
    scalings = [settings.standardize]
    if "standardize" not in settings.given and _shares_a_unit(train):
        scalings.append(False)
    recipes = [fitting.recipe(penalty) for penalty in penalties]
    link = "indicator" if train.target.classes else "identity"
    recipes.append(
        replace(recipes[0], penalty="pls", link=link, l1_ratio=0.0, unpenalized=frozenset())
    )
    return [replace(recipe, standardize=scaled) for recipe in recipes for scaled in scalings]


def _shares_a_unit(train: Dataset) -> bool:
    ranges = np.fmax.reduce(train.x) - np.fmin.reduce(train.x)
    return train.is_spectral or bool(
        np.nanmax(ranges) <= _ONE_UNIT * ranges[ranges > 0].min(initial=np.inf)
    )


def _given_chains(settings: Settings) -> tuple[Chain, ...]:
    return (settings.pretreat,) if "pretreat" in settings.given else settings.pipelines


def _find_winner(fitting: Fitting) -> _Winner:
    settings, train, recipes = fitting.settings, fitting.train, _recipes(fitting)
    chains = _given_chains(settings)
    branches = [Branch(steps, recipes) for steps in chains] or default_branches(train, recipes)
    by_rmsecv = replace(
        fitting.validation, measure=MEASURES["brier" if train.target.classes else "mse"]
    )
    ranked, baselines, skipped = try_branches(
        fitting.validation,
        by_rmsecv,
        train,
        branches,
        bool(settings.impute),
        not chains,
    )
    chosen = ranked[: settings.top or min(_AVERAGED, (len(ranked) + 1) // 2)]
    members = [replace(_refit(fitting, candidate), weight=1 / len(chosen)) for candidate in chosen]

    def held_out(candidate: Candidate) -> Floats:
        source = fitting.runner.share(_source(fitting, candidate))
        return held_out_responses(
            fitting.validation, source, PathRequest(candidate.recipe, np.array([candidate.lambda_]))
        )

    threshold = fitting.threshold(lambda: np.mean([held_out(one) for one in chosen], axis=0))
    return _Winner(ranked, baselines, skipped, members, threshold)


def _source(fitting: Fitting, candidate: Candidate) -> Pretreated:
    return pretreat(fitting.train, candidate.chain, bool(fitting.settings.impute))


def _refit(fitting: Fitting, candidate: Candidate) -> Member:
    return prepare_fit(_source(fitting, candidate), candidate.recipe).refit(candidate.lambda_)


def _nested_estimate(fitting: Fitting) -> Scorecard:
    """Score each training row by a whole search that never saw it."""
    settings, train = fitting.settings, fitting.train
    rng, outcomes = np.random.default_rng([settings.seed, OUTER_FOLDS]), []
    for fold in sampler(train, settings.stratify).folds(settings.nested or 0, 1, rng):
        winner = _find_winner(replace(fitting, train=train.take(fold.train(len(train)))))
        model = Model(train.columns, train.target, tuple(winner.members), winner.threshold)
        outcomes.append(model.outcome(train.take(fold.held_out)))
    pooled = (
        np.concatenate([getattr(one, name) for one in outcomes], axis=-1)
        for name in ("truth", "predicted", "probabilities")
    )
    return Scorecard(Outcome(*pooled))


def _shared_command(fitting: Fitting) -> str:
    """An `evaluate` command that draws the same folds and uses the same measure."""
    settings = fitting.settings
    own = ("penalty", "l1_ratio", "standardize", "pretreat", "pipelines", "top", "nested")
    same = replace(settings, **{name: getattr(DEFAULTS, name) for name in own})
    same = replace(same, given=settings.given - set(own))
    if not (settings.splits or settings.val_fraction or settings.splits_file or settings.repeats):
        same = replace(same, folds=len(fitting.splits[0]))
    return command_line("evaluate", replace(same, measure=fitting.validation.measure.name))
