"""`select-lambda` and `evaluate`."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm import inference
from nirclf.learners.glm.comparison import Trace, fit_with
from nirclf.learners.glm.path import KKT_TOLERANCE, LambdaPath
from nirclf.learners.grid import Ladder
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.prepare.preparation import pretreat
from nirclf.select.choose import Selection, held_out_responses, select_lambda
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote
from nirclf.validate.folds import PathRequest, PreparedFit, prepare_fit
from nirclf.validate.scorecard import compare
from nirclf.workflows.fitting import Fitting, assemble, check_test, score_on
from nirclf.workflows.results import Evaluation, Run
from nirclf.workflows.study import Study


def evaluate(command: str, study: Study, runner: Runner) -> Evaluation:
    settings = study.settings
    penalties = ("none",) if settings.lambda_ == 0 else settings.penalty
    if command == "select-lambda" and "none" in penalties:
        raise InputError("--penalty none has no lambda to select; use evaluate.")
    if "lda" in penalties and (settings.c or settings.solver != "auto" or settings.max_features):
        raise InputError("--penalty lda takes none of --C, --solver and --max-features.")
    if command == "evaluate":
        check_test(study)
    with one_blas_thread():
        study.warn_of_data("none" in penalties)
        warned = len(study.warnings)
        evaluator = _Evaluator(command, study, runner)
        runs = [evaluator.run(penalty) for penalty in penalties]
        if any(map(evaluator.is_blind, runs)):
            del study.warnings[warned:]
            study.notes.append(
                "The error rate at 0.5 cannot tell the best lambda from the largest, which is no "
                "basis for another threshold, so lambda is chosen by deviance."
            )
            study = replace(study, settings=replace(settings, measure="deviance"))
            evaluator = _Evaluator(command, study, runner)
            runs = [evaluator.run(penalty) for penalty in penalties]
        best = evaluator.best(runs)
    comparisons = [
        compare(one.model.name, one.scorecard.outcome, other.model.name, other.scorecard.outcome)
        for one, other in combinations(runs, 2)
        if one.scorecard and other.scorecard
    ]
    return evaluator.fitting.result(study, runs, best, comparisons)


class _Evaluator:
    def __init__(self, command: str, study: Study, runner: Runner) -> None:
        self.study, self.settings = study, study.settings
        self.fitting = Fitting(command, study.settings, study.train, runner)
        self.source = pretreat(study.train, self.settings.pretreat, bool(self.settings.impute))
        self.shared = runner.share(self.source)

    def run(self, penalty: str) -> Run:
        posed = prepare_fit(self.source, self.fitting.recipe(penalty))
        lambda_ = 0.0 if penalty == "none" else self._fixed_lambda(posed)
        selection = path = trace = inferred = None
        if lambda_ is None:
            selection = self._select(posed)
            lambda_ = selection.member.lambda_
        elif penalty == "none":
            path, inferred = self._fit_unpenalised(posed)
        if self.settings.solver != "auto":
            (path, trace), inferred = self._fit_for_comparison(posed, lambda_), None
        if path:
            member = posed.member(path, 0)
        else:
            member = selection.member if selection else posed.refit(lambda_)
        trial = PathRequest(posed.recipe, np.array([lambda_]))
        threshold = self.fitting.threshold(
            lambda: held_out_responses(self.fitting.validation, self.shared, trial)
        )
        model = assemble(self.fitting.command, self.study, [member], threshold)
        return Run(model, selection, score_on(self.study.test, model), inferred, trace)

    def is_blind(self, run: Run) -> bool:
        """With a rare class, the model that never calls it may have as low an error as any."""
        by_default = self.settings.measure is None and self.settings.threshold != 0.5
        return by_default and run.selection is not None and run.selection.indices["1se"] == 0

    def best(self, runs: list[Run]) -> Run | None:
        """The best on validation, unless lambda is fixed and there was none."""
        if len(runs) == 1 or not any(run.selection for run in runs):
            return runs[0] if len(runs) == 1 else None

        def loss(run: Run) -> float:
            if run.selection:
                return float(run.selection.curve.loss[run.selection.index])
            plan = self.fitting.recipe("none"), Ladder.fixed(np.zeros(1))
            (traced,) = self.fitting.validation.trace("Validating none", self.shared, [plan])
            return float(traced.curve.loss[0])

        return min(runs, key=loss)

    def _fixed_lambda(self, posed: PreparedFit) -> float | None:
        if self.settings.c is None:
            return self.settings.lambda_
        rows, weights = posed.task.rows, posed.task.weights
        return 1 / (self.settings.c * float(len(rows) if weights is None else weights[rows].sum()))

    def _user_lambdas(self) -> Floats | None:
        grid = self.settings.lambda_grid
        return grid and (np.geomspace if grid.log else np.linspace)(grid.high, grid.low, grid.size)

    def _select(self, posed: PreparedFit) -> Selection:
        settings, lambdas = self.settings, self._user_lambdas()
        selection = select_lambda(
            self.fitting.validation,
            self.shared,
            posed,
            lambdas,
            settings.rule,
            settings.max_features,
            settings.stability,
        )
        best, last = selection.indices["min"], len(selection.nonzero) - 1
        if lambdas is not None and last and (best == last or (best == 0 and selection.nonzero[0])):
            self.study.warnings.append(
                f"The best {posed.recipe.penalty} lambda, {lambdas[best]:.4g}, is the "
                f"{'smallest' if best else 'largest'} of the grid: a better one may lie beyond "
                "that edge. Widen --lambda-grid, or leave it out."
            )
        return selection

    def _fit_unpenalised(self, posed: PreparedFit) -> tuple[LambdaPath, inference.Inference | None]:
        if posed.recipe.link in ("ovr", "ovo"):
            raise InputError("An unpenalised model of several classes needs --multiclass softmax.")
        names = posed.preparation.names
        path = inference.fit_unpenalised(posed.task, names)
        if posed.recipe.balance != "none":
            self.study.notes.append("Balancing voids the standard errors, so none are given.")
            return path, None
        inferred = inference.infer(posed.task, path, names)
        scale = "the log-odds" if posed.task.classes else "its effect"
        self.study.warnings.extend(
            f"{quote(name)} is clearly not linear in {scale}; try transforming it, or add its "
            "square."
            for name in inferred.curved
        )
        return path, inferred

    def _fit_for_comparison(self, posed: PreparedFit, lambda_: float) -> tuple[LambdaPath, Trace]:
        settings = self.settings
        path, trace = fit_with(
            settings.solver,
            posed.task.problem(),
            lambda_,
            settings.iterations,
            settings.learning_rate,
            settings.seed,
        )
        if not trace.converged:
            self.study.warnings.append(
                f"{trace.solver} stopped after {trace.iterations:,} iterations at a KKT residual "
                f"of {path.kkt[0]:.1e}, above the tolerance of "
                f"{KKT_TOLERANCE if lambda_ else 1e-9:g}; "
                "--solver auto gives the exact fit."
            )
        return path, trace
