"""`evaluate` as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from nirclf.errors import InputError
from nirclf.estimators.base import Classifier, Estimator, Regressor
from nirclf.options.resolve import parse_option
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.workflows.evaluate import evaluate_study
from nirclf.workflows.records import Evaluation
from nirclf.workflows.study import Study
from nirclf.workflows.tuning import Tuning


class _Penalized(Estimator):
    _command = "evaluate"

    def __init__(
        self,
        penalty: str = "l1",
        *,
        alpha: float | None = None,
        l1_ratio: float | Sequence[float] = 0.5,
        relax: bool = False,
        lambdas: ArrayLike | None = None,
        cv: Any = None,
        measure: str | None = None,
        rule: str = "min",
        max_features: int | None = None,
        bandwidth: float | None = None,
        standardize: bool = True,
        pretreat: str | None = None,
        covariates: Sequence[str] | None = None,
        impute: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.lambdas = lambdas
        self.cv = cv
        self.measure = measure
        self.rule = rule
        self.max_features = max_features
        self.bandwidth = bandwidth
        self.relax = relax
        self.standardize = standardize
        self.pretreat = pretreat
        self.covariates = covariates
        self.impute = impute
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _options(self) -> dict[str, Any]:
        if not isinstance(self.penalty, str) or "," in self.penalty:
            raise InputError(
                f'penalty must be one name, such as "l1" or "none", not {self.penalty!r}.'
            )
        is_mixed = parse_option("penalty", self.penalty, "penalty") == ("enet",)
        return {
            "penalty": self.penalty,
            "lambda_": self.alpha,
            "lambda_grid": self.lambdas if self.alpha is None else None,
            # It has a default here, so that a grid search can vary it beside the penalty.
            "l1_ratio": self.l1_ratio if is_mixed or np.ndim(self.l1_ratio) else None,
            "measure": self.measure,
            "rule": self.rule,
            "max_features": self.max_features,
            "bandwidth": self.bandwidth,
            "relax": self.relax,
            "standardize": self.standardize,
            "pretreat": self.pretreat,
        }

    def _work(self, study: Study, spec: Specification, runner: Runner) -> Evaluation:
        tuning = Tuning(spec, study.train, runner, prefers_folds=True)
        return evaluate_study(study, tuning, defers_limits=True)

    def _describe(self, record: Evaluation) -> None:
        (run,) = record.runs
        (member,) = run.model.members
        self.curve_ = run.selection.curve if run.selection else None
        self.lambda_, self.kkt_ = member.tuning, member.kkt
        self.l1_ratio_, self.gamma_ = member.learner.l1_ratio, member.settings.get("gamma", 1.0)
        self.terms_ = np.array(member.preparation.names, object)
        is_filter = member.preparation.is_filter  # lest a coefficient be applied to one channel
        self.terms_[is_filter] = [f"filter({name})" for name in self.terms_[is_filter]]
        if member.linear is None:
            return
        coefficients, intercepts = member.linear.coefficients, member.linear.intercepts
        inputs = self._column_names
        if inputs and set(self.terms_) <= set(inputs):
            # Where each term is a column of the frame, line them up; one left out gets a zero.
            place_of = {name: j for j, name in enumerate(inputs)}
            aligned = np.zeros((len(coefficients), len(inputs)))
            aligned[:, [place_of[name] for name in self.terms_]] = coefficients
            coefficients, self.terms_ = aligned, np.array(inputs, object)
        if is_classifier(self):
            self.coef_, self.intercept_ = coefficients, intercepts
        else:
            self.coef_, self.intercept_ = coefficients[0], intercepts[0]


class PenalizedRegressor(Regressor, _Penalized):
    """Lasso, ridge or elastic-net linear regression, with lambda selected on validation splits.

    Parameters
    ----------
    penalty : "l1", "l2", "enet", "pls", "kernel", "spline" or "none"
    alpha : float or None
        A fixed lambda, on glmnet's scale. With None, it is selected on `cv`.
    l1_ratio : float or list
        The L1 share of "enet". Several are tuned on `cv`.
    lambdas : array or None
        The lambdas to select from, in place of the automatic grid.
    cv : int, splitter, (train, test) pairs or None
        As in scikit-learn. None is ten shuffled folds that keep each sample's rows together.
    measure, rule, relax, max_features, bandwidth, standardize, pretreat, covariates, impute
        As the options of the same names.
    n_jobs : int or None
        Threads; None is one, and -1 all.
    random_state : int, RandomState or None
        Seeds the default folds.

    Attributes
    ----------
    coef_, intercept_, terms_
        The coefficients, on the scale of the pre-treated input, and the name of each. A kernel
        or a spline has no `coef_`; `nirclf.explain(model_)` says what matters to it.
    lambda_, kkt_, curve_
        The lambda, its fit's KKT residual, and the validation curve if there was one.
    l1_ratio_, gamma_
        The L1 share, and the share of the penalised fit in a relaxed one.
    model_
        The model, which can be saved for the commands.
    """


class PenalizedClassifier(Classifier, _Penalized):
    """Penalised logistic regression, or softmax for several classes.

    It has the parameters and attributes of `PenalizedRegressor`, and the penalty "lda" too.

    Parameters
    ----------
    threshold : float, str or None
        As `--threshold`, for the second of two `classes_`.
    class_weight : "balanced", dict or None
        "balanced" is `--balance weights`. A dict multiplies the weights of each class's rows.
    """

    def __init__(
        self,
        penalty: str = "l1",
        *,
        alpha: float | None = None,
        l1_ratio: float | Sequence[float] = 0.5,
        relax: bool = False,
        lambdas: ArrayLike | None = None,
        cv: Any = None,
        measure: str | None = None,
        rule: str = "min",
        max_features: int | None = None,
        bandwidth: float | None = None,
        standardize: bool = True,
        pretreat: str | None = None,
        threshold: float | str | None = None,
        class_weight: Any = None,
        covariates: Sequence[str] | None = None,
        impute: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            penalty,
            alpha=alpha,
            l1_ratio=l1_ratio,
            lambdas=lambdas,
            cv=cv,
            measure=measure,
            rule=rule,
            max_features=max_features,
            bandwidth=bandwidth,
            relax=relax,
            standardize=standardize,
            pretreat=pretreat,
            covariates=covariates,
            impute=impute,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.threshold = threshold
        self.class_weight = class_weight
