"""`select-lambda` and `evaluate`."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm.comparison import Trace, fit_with
from nirclf.learners.glm.inference import Inference, fit_unpenalised, infer
from nirclf.learners.glm.learner import UNPENALISED, PenalizedGLM
from nirclf.learners.glm.path import KKT_TOLERANCE
from nirclf.learners.grid import Grid
from nirclf.learners.links import ONE_AGAINST_ONE, ONE_AGAINST_REST
from nirclf.model.member import Member
from nirclf.model.tally import blindness_warnings
from nirclf.options.fitting import ModelOptions
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, Shared, one_blas_thread
from nirclf.select.choose import Selection, select_model
from nirclf.select.variants import with_learner
from nirclf.support.arrays import Floats, dense
from nirclf.support.phrases import quote
from nirclf.support.values import GridRange, Rule
from nirclf.validate.folds import PreparedFit, prepare_fit
from nirclf.validate.scorecard import compare
from nirclf.workflows.assembly import finish_run, limit_notes
from nirclf.workflows.calibration import Calibration, Pipeline
from nirclf.workflows.one_class import evaluate_one_class
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.study import Study, study_to_fit
from nirclf.workflows.tuning import Tuning
from nirclf.workflows.vetting import check_test, vet

_UNPENALISED_TOLERANCE = 1e-9  # with no lambda to be a share of, the KKT residual is absolute


def select_lambda(spec: Specification, runner: Runner) -> Evaluation:
    """Trace each learner's validation curve, with the test labels unread."""
    if UNPENALISED.name in spec.model.penalty:
        raise InputError("--penalty none has no lambda to select; use evaluate.")
    study = replace(study_to_fit(spec, reads_test_labels=False), challenge=None)
    record = evaluate_study(study, Tuning(spec, study.train, runner), defers_limits=True)
    return replace(record, is_about_curves=True)


def evaluate(spec: Specification, runner: Runner) -> Evaluation:
    """Tune each learner, refit it, and score it on the test rows."""
    study = study_to_fit(spec)
    check_test(study, spec)
    work = evaluate_one_class if spec.data.is_one_class else evaluate_study
    return work(study, Tuning(spec, study.train, runner))


def evaluate_study(study: Study, tuning: Tuning, defers_limits: bool = False) -> Evaluation:
    """The work of `evaluate`, on rows that are already in memory.

    The limits can cost more than the fit. If deferred, they wait for `Run.whole_model`.
    """
    spec = tuning.spec
    penalties = (UNPENALISED.name,) if spec.model.lambda_ == 0 else spec.model.penalties
    runs, notes, calibration = [], list(study.notes), Calibration(tuning)
    with one_blas_thread():
        warnings = vet(study, spec, is_unpenalised=UNPENALISED.name in penalties)
        source = tuning.pretreated(spec.model.steps)
        shared = tuning.shared_source(spec.model.steps)
        for penalty in penalties:
            fit = prepare_fit(source, tuning.model_spec(penalty))
            fitted = _fit(tuning, shared, fit)
            chosen = fitted.selection.spec if fitted.selection else fit.spec
            pipeline = Pipeline(spec.model.steps, chosen, fitted.member.tuning)
            held_out = partial(_held_out_responses, tuning, shared, pipeline)
            threshold = tuning.threshold(held_out, tuning.model([fitted.member]))
            bare = Run(
                model=tuning.model([fitted.member], threshold.value),
                selection=fitted.selection,
                inference=fitted.inference,
                trace=fitted.trace,
            )
            finish = partial(finish_run, study, calibration, bare, [pipeline])
            run = replace(bare, finish=finish) if defers_limits else finish()
            runs.append(run)
            notes += [*fitted.notes, *filter(None, [threshold.note])]
            notes += [] if defers_limits else limit_notes(run.model)
            warnings += fitted.warnings + blindness_warnings(run.model.limits)
        best = _best(tuning, shared, runs)
    is_validated = any(run.selection for run in runs) or isinstance(spec.validation.threshold, Rule)
    return Evaluation(
        spec=spec,
        train=study.train,
        test=study.test,
        challenge=study.challenge,
        runs=runs,
        best=best,
        scheme=tuning.scheme.description if is_validated else "",
        comparisons=[
            compare(
                one.model.name, one.scorecard.outcome, other.model.name, other.scorecard.outcome
            )
            for one, other in combinations(runs, 2)
            if one.scorecard and other.scorecard and one.scorecard.outcome.has_answers
        ],
        left_out=study.left_out,
        excluded=study.excluded,
        notes=list(dict.fromkeys(notes)),
        warnings=list(dict.fromkeys(warnings)),
    )


@dataclass(frozen=True)
class _Fitted:
    """One learner's final fit, and whatever came with it."""

    member: Member
    selection: Selection | None = None
    inference: Inference | None = None
    trace: Trace | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _fit(tuning: Tuning, shared: Shared, fit: PreparedFit) -> _Fitted:
    options = tuning.spec.model
    fit.check_optimum_exists()
    if not fit.spec.learner.is_penalised:
        fitted = _fit_unpenalised(fit)
    elif (lambda_ := _fixed_lambda(options, fit)) is None:
        fitted = _select(tuning, shared, fit, _given_lambdas(options))
    elif options.tunes_a_form:
        fitted = _select(tuning, shared, fit, np.array([lambda_]))
    else:
        fitted = _Fitted(Member.fitted_at(fit, lambda_))
    return fitted if options.solver == "auto" else _with_other_solver(tuning.spec, fit, fitted)


def _held_out_responses(tuning: Tuning, shared: Shared, pipeline: Pipeline) -> Floats:
    return tuning.validation.held_out_responses(shared, pipeline.spec, pipeline.tuning)


def _best(tuning: Tuning, shared: Shared, runs: list[Run]) -> Run | None:
    """The best on validation, unless lambda is fixed and there was none."""
    if len(runs) == 1:
        return runs[0]
    if not any(run.selection for run in runs):
        return None

    def loss(run: Run) -> float:
        if run.selection:
            return float(run.selection.curve.loss[run.selection.index])
        plan = tuning.model_spec(run.model.name), Grid.fixed(np.zeros(1))
        (traced,) = tuning.validation.trace(f"Validating {run.model.name}", shared, [plan])
        return float(traced.curve.loss[0])

    return min(runs, key=loss)


def _fixed_lambda(options: ModelOptions, fit: PreparedFit) -> float | None:
    if options.c is None:
        return options.lambda_
    rows, weights = fit.design.rows, fit.design.weights
    return 1 / (options.c * float(len(rows) if weights is None else weights[rows].sum()))


def _given_lambdas(options: ModelOptions) -> Floats | None:
    grid = options.lambda_grid
    if isinstance(grid, GridRange):
        return (np.geomspace if grid.log else np.linspace)(grid.high, grid.low, grid.size)
    return None if grid is None else np.array(grid)


def _select(tuning: Tuning, shared: Shared, fit: PreparedFit, lambdas: Floats | None) -> _Fitted:
    spec = tuning.spec
    selection = select_model(
        tuning.validation,
        shared,
        tuning.plans(fit, lambdas),
        rule=spec.validation.rule,
        with_stability=spec.validation.stability,
    )
    warnings = []
    if not selection.nonzero[selection.index]:
        warnings.append(
            f"The {fit.spec.learner.name} model keeps no column, so it gives every row one answer. "
            "Either there is no signal, or the splits hold out rows unlike the others."
        )
    if lambdas is not None and len(selection.curve.grid) == len(lambdas) > 1:
        best = selection.indices["min"]
        is_smallest = best == len(lambdas) - 1
        # No lambda beyond one that keeps no column could be any different.
        if is_smallest or (best == 0 and selection.nonzero[0]):
            warnings.append(
                f"The best {fit.spec.learner.name} lambda, {lambdas[best]:.4g}, is the "
                f"{'smallest' if is_smallest else 'largest'} of the grid: a better one may lie "
                "beyond that edge. Widen --lambda-grid, or leave it out."
            )
    return _Fitted(selection.member, selection, warnings=warnings)


def _fit_unpenalised(fit: PreparedFit) -> _Fitted:
    if fit.spec.link in (ONE_AGAINST_REST, ONE_AGAINST_ONE):
        raise InputError("An unpenalised model of several classes needs --multiclass softmax.")
    problem, names = UNPENALISED.standardized(fit.design), fit.preparation.names
    path = fit_unpenalised(problem, names)
    member = Member.of(fit, path, 0, tuning=0.0)
    if fit.spec.balance != "none":
        return _Fitted(member, notes=["Balancing voids the standard errors, so none are given."])
    inference = infer(problem, path, names, fit.design.weights, fit.source.data.groups)
    scale = "the log-odds" if fit.design.classes else "its effect"
    warnings = [
        f"{quote(name)} is clearly not linear in {scale}; try transforming it, or add its square."
        for name in inference.curved
    ]
    return _Fitted(member, inference=inference, warnings=warnings)


def _with_other_solver(spec: Specification, fit: PreparedFit, exact: _Fitted) -> _Fitted:
    """The final fit done again by the solver that the user wants to compare."""
    learner, options, lambda_ = exact.member.learner, spec.model, exact.member.tuning
    if not isinstance(learner, PenalizedGLM):
        raise InputError(f"--solver cannot apply to {learner.name}, which has its own.")
    path, trace = fit_with(
        options.solver,
        learner.standardized(replace(fit.design, x=dense(fit.design.x))),
        lambda_,
        options.iterations,
        options.learning_rate,
        spec.validation.seed,
    )
    warnings = list(exact.warnings)
    if not trace.converged:
        warnings.append(
            f"{trace.solver} stopped after {trace.iterations:,} iterations at a KKT residual of "
            f"{path.kkt[0]:.1e}, above the tolerance of "
            f"{KKT_TOLERANCE if lambda_ else _UNPENALISED_TOLERANCE:g}; "
            "--solver auto gives the exact fit."
        )
    member = Member.of(with_learner(fit, learner), path, 0, lambda_)
    return replace(exact, member=member, inference=None, trace=trace, warnings=warnings)
