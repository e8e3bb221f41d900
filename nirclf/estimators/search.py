"""`search` as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

from nirclf.estimators.base import Classifier, Estimator, Regressor
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.report.tables.evaluation import EvaluationTables
from nirclf.workflows.records import Evaluation
from nirclf.workflows.search import search_study
from nirclf.workflows.study import Study

_OPTIONS = (
    "penalty pretreat pipelines top linear max_features bandwidth l1_ratio standardize measure"
)


class _Search(Estimator):
    _command = "search"

    def __init__(
        self,
        penalty: str | Sequence[str] | None = None,
        *,
        pretreat: str | None = None,
        pipelines: Sequence[str] | None = None,
        top: int | None = None,
        linear: bool = False,
        max_features: int | None = None,
        bandwidth: float | None = None,
        l1_ratio: float | None = None,
        standardize: bool | None = None,
        cv: Any = None,
        measure: str | None = None,
        covariates: Sequence[str] | None = None,
        impute: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.pretreat = pretreat
        self.pipelines = pipelines
        self.top = top
        self.linear = linear
        self.max_features = max_features
        self.bandwidth = bandwidth
        self.l1_ratio = l1_ratio
        self.standardize = standardize
        self.cv = cv
        self.measure = measure
        self.covariates = covariates
        self.impute = impute
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTIONS.split()}

    def _work(self, study: Study, spec: Specification, runner: Runner) -> Evaluation:
        return search_study(study, spec, runner)

    def _describe(self, record: Evaluation) -> None:
        self.leaderboard_ = EvaluationTables(record).leaderboard


class SearchRegressor(Regressor, _Search):
    """Try pre-treatments and penalties for an amount, and average the best.

    Parameters
    ----------
    penalty, pretreat, pipelines, top, linear, max_features, bandwidth, l1_ratio, standardize,
    measure, covariates, impute
        As the options of `search`. None leaves the choice to the search.
    cv, n_jobs, random_state
        As in `PenalizedRegressor`.

    Attributes
    ----------
    leaderboard_
        The pipelines that were tried, best first.
    model_
        The model, which can be saved for the commands.
    """


class SearchClassifier(Classifier, _Search):
    """Try pre-treatments and penalties for classes, and average the best.

    It has the parameters and attributes of `SearchRegressor`, and the `threshold` and
    `class_weight` of `PenalizedClassifier`.
    """

    def __init__(
        self,
        penalty: str | Sequence[str] | None = None,
        *,
        pretreat: str | None = None,
        pipelines: Sequence[str] | None = None,
        top: int | None = None,
        linear: bool = False,
        max_features: int | None = None,
        bandwidth: float | None = None,
        l1_ratio: float | None = None,
        standardize: bool | None = None,
        cv: Any = None,
        measure: str | None = None,
        threshold: float | str | None = None,
        class_weight: Any = None,
        covariates: Sequence[str] | None = None,
        impute: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            penalty,
            pretreat=pretreat,
            pipelines=pipelines,
            top=top,
            linear=linear,
            max_features=max_features,
            bandwidth=bandwidth,
            l1_ratio=l1_ratio,
            standardize=standardize,
            cv=cv,
            measure=measure,
            covariates=covariates,
            impute=impute,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.threshold = threshold
        self.class_weight = class_weight
