"""scikit-learn estimators over the same path, fold loop and prediction route as the commands."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nirclf.api import paths as api
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.glm.inference import fit_unpenalised
from nirclf.model.model import Model
from nirclf.parallel.threads import one_blas_thread
from nirclf.prepare.preparation import pretreat
from nirclf.select.choose import select_lambda
from nirclf.select.curve import Validation
from nirclf.support import values
from nirclf.support.arrays import Floats
from nirclf.validate.folds import ModelSpec, prepare_fit
from nirclf.validate.splits import Sampler, Split

_FOLDS = 10


class _Penalized(BaseEstimator):  # type: ignore[misc]
    """
    Parameters
    ----------
    penalty : "l1", "l2", "enet", "none" or, for classes, "lda"
    alpha : float or None
        A fixed lambda, on glmnet's scale. With None, it is selected on `cv`.
    l1_ratio : float
        The L1 share of "enet".
    lambdas : array or None
        The lambdas to select from, in place of the automatic grid.
    cv : int, splitter, (train, test) pairs or None
        As in scikit-learn. None is ten shuffled folds, stratified, that keep `groups` together.
    measure, rule, max_features, standardize
        As the options of the same names.
    n_jobs : int or None
        Threads; None is one, and -1 all.
    random_state : int
        Seeds the default folds.
    """

    def __init__(
        self,
        penalty: str = "l1",
        *,
        alpha: float | None = None,
        l1_ratio: float = 0.5,
        lambdas: ArrayLike | None = None,
        cv: Any = None,
        measure: str | None = None,
        rule: str = "min",
        max_features: int | None = None,
        standardize: bool = True,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.lambdas = lambdas
        self.cv = cv
        self.measure = measure
        self.rule = rule
        self.max_features = max_features
        self.standardize = standardize
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: Dataset, link: str, groups: ArrayLike | None) -> None:
        try:
            penalty, rule = values.penalty(self.penalty), values.choice("min", "1se")(self.rule)
        except ValueError as expected:
            raise InputError(
                f"penalty={self.penalty!r}, rule={self.rule!r}: expected {expected}."
            ) from None
        api.check_l1_ratio(self.l1_ratio)
        if penalty == "lda" and not data.target.classes:
            raise InputError('penalty="lda" is for classes.')
        if self.alpha is not None and (np.ndim(self.alpha) or self.max_features):
            raise InputError("alpha is one fixed lambda, so it takes no list and no max_features.")
        source = pretreat(data, values.Chain(), impute=False)
        posed = prepare_fit(source, ModelSpec.of(link, penalty, self.l1_ratio, self.standardize))
        self.curve_ = None
        with one_blas_thread():
            if penalty == "none" or self.alpha == 0:
                member = posed.member(fit_unpenalised(posed.task, posed.preparation.names), 0)
            elif self.alpha is not None:
                member = posed.refit(api.as_lambdas(self.alpha)[0])
            else:
                runner, measure = (
                    api.as_runner(self.n_jobs or 1),
                    api.as_measure(self.measure, data),
                )
                validation = Validation(runner, self._splits(data, groups), len(data), measure)
                lambdas = None if self.lambdas is None else api.as_lambdas(self.lambdas)
                selection = select_lambda(
                    validation, source, posed, lambdas, rule, self.max_features
                )
                member, self.curve_ = selection.member, selection.curve
        self.model_ = Model(data.columns, data.target, (member,))
        self.lambda_, self.kkt_ = member.lambda_, member.kkt
        self.coef_, self.intercept_ = member.coefficients, member.intercepts

    def _splits(self, data: Dataset, groups: ArrayLike | None) -> list[Split]:
        if self.cv is not None:
            pairs = check_cv(self.cv, data.y, classifier=is_classifier(self)).split(
                data.x, data.y, groups
            )
            rows = np.arange(len(data))
            splits = [Split(k, rows[test], rows[train]) for k, (train, test) in enumerate(pairs)]
            if not splits or not all(
                len(one.held_out) and len(one.train(len(data))) for one in splits
            ):
                raise InputError("cv must give splits that each have training and test rows.")
            return splits
        strata = data.codes if data.target.classes else None
        sampler = Sampler(len(data), strata, None if groups is None else np.asarray(groups))
        folds = max(2, min(_FOLDS, len(sampler.sizes)))
        return sampler.folds(folds, 1, np.random.default_rng(self.random_state))

    def _rows(self, x: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, x, reset=False, dtype=np.float64)


class PenalizedClassifier(ClassifierMixin, _Penalized):  # type: ignore[misc]
    __doc__ = f"Penalised logistic regression; softmax for several classes.\n{_Penalized.__doc__}"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        x, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        data = api.as_dataset(x, labels, "multinomial", sample_weight)
        self._fit(data, "logistic" if len(self.classes_) == 2 else "softmax", groups)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        rows = self._rows(X)
        scores = self.model_.members[0].scores(rows)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows = self._rows(X)
        return self.model_.respond(rows).T

    def predict(self, X: ArrayLike) -> Any:
        shares = self.predict_proba(X)
        return self.classes_[self.model_.decide(shares.T).astype(np.int64)]


class PenalizedRegressor(RegressorMixin, _Penalized):  # type: ignore[misc]
    __doc__ = f"Lasso, ridge or elastic-net linear regression.\n{_Penalized.__doc__}"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        x, measured = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        self._fit(api.as_dataset(x, measured, "gaussian", sample_weight), "identity", groups)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        rows = self._rows(X)
        return self.model_.respond(rows)[0]
