"""From scikit-learn's arguments to a study and a specification, and from a model to its answers."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from nirclf.api.arrays import as_dataset, as_target, as_weights
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError, warn
from nirclf.estimators.frames import frame_table, is_frame, running_numbers
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.options.resolve import parse_option, resolve_keywords
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.load import Loaded
from nirclf.read.table import LabelledTable
from nirclf.read.training import Training, read_features
from nirclf.support.arrays import TINY, Floats, Indices, dense, stays_sparse
from nirclf.support.phrases import listing
from nirclf.support.values import Rule
from nirclf.validate.splits import Split
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.study import Study, make_study


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    """What the four estimators share. A subclass names its command and gives its options."""

    _command: str
    _run: Run
    covariates: Any
    impute: str | None
    cv: Any
    n_jobs: int | None
    random_state: Any

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The subclass's parameters, as the command's options."""

    @abstractmethod
    def _work(self, study: Study, spec: Specification, runner: Runner) -> Evaluation:
        """The command's workflow."""

    @abstractmethod
    def _describe(self, record: Evaluation) -> None:
        """Set the attributes that tell of the fit."""

    def _target_options(self) -> dict[str, Any]:
        return {"family": "gaussian"}

    def _row_weights(self, labels: Any, weights: Floats | None) -> Floats | None:
        return weights

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.impute is not None
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_run")

    @property
    def model_(self) -> Model:
        """The fitted model. Its limits are set on first use, which a grid search never pays for."""
        check_is_fitted(self)
        self._run = Run(model=self._run.whole_model)  # which lets go of the training rows
        return self._run.model

    def __getstate__(self) -> dict[str, Any]:
        # A deferred run holds the training rows, and a pickle must not.
        state = dict(super().__getstate__())
        return state | {"_run": Run(model=self.model_)} if "_run" in state else state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on every row of an array or a frame. `groups` says which rows are one sample."""
        if hasattr(self, "_run"):  # a fit that fails must not leave the last one's answers
            del self._run
        spec = self._specification()
        training, labels = self._read(X, y, spec)
        weights = self._row_weights(labels, as_weights(sample_weight, len(labels)))
        rows = replace(training.rows, weights=weights, groups=_codes(groups, len(labels)))
        study, spec = self._study(Loaded(replace(training, rows=rows)), spec, groups)
        record = self._work(study, spec, self._runner())
        if is_classifier(self):
            self.classes_ = np.unique(labels)
        self._describe(record)
        self._run = Run(model=record.runs[0].model, finish=record.runs[0].finish)
        if study.left_out:
            warn([f"Left out: {listing(study.left_out)}. `covariates` brings a column back."])
        warn(record.warnings)
        return self

    def _specification(self) -> Specification:
        shared = {
            "covariates": self.covariates,
            "impute": self.impute,
            "seed": self._seed(),
            "test_fraction": 0,
            "jobs": self._runner().jobs,
        }
        spec = resolve_keywords(self._command, self._options() | self._target_options() | shared)
        call = " ".join(repr(self).split())
        return replace(spec, invocation=replace(spec.invocation, python_call=f"nirclf.{call}"))

    def _runner(self) -> Runner:
        return Runner.as_scikit_learn_counts(self.n_jobs or 1)

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(np.random.default_rng(self.random_state).integers(2**31))

    def _checked_array(self, *arrays: Any, **checks: Any) -> Any:
        finite = True if self.impute is None else "allow-nan"
        return validate_data(
            self, *arrays, dtype=np.float64, ensure_all_finite=finite, accept_sparse="csr", **checks
        )

    def _read(self, x: Any, y: Any, spec: Specification) -> tuple[Training, Any]:
        """An array is all features. A frame's columns get their roles as a file's do."""
        is_amount = spec.data.predicts_amount
        family = "gaussian" if is_amount else "multinomial"
        self._column_names: list[str] | None = None
        if not is_frame(x):
            # A copy, as the limits may be set after the caller has changed the array.
            x, labels = self._checked_array(
                x, y, y_numeric=is_amount, ensure_min_samples=2, copy=True
            )
            self._check_labels(labels)
            return Training(as_dataset(_filled_if_small(x), labels, family, None)), labels
        validate_data(self, x, y, skip_check_array=True)
        table, labels = frame_table(x), column_or_1d(y, warn=True)
        self._check_labels(labels)
        self._column_names = table.names
        options = replace(spec.data, covariates=(*spec.data.covariates, *running_numbers(table)))
        name = str(getattr(y, "name", None) or "y")
        return read_features(table, options, *as_target(labels, family, name)), labels

    def _check_labels(self, labels: Any) -> None:
        if pd.isna(labels).any():
            raise InputError("y holds missing values.")
        if is_classifier(self):
            check_classification_targets(labels)

    def _study(
        self, loaded: Loaded, spec: Specification, groups: ArrayLike | None
    ) -> tuple[Study, Specification]:
        """The study, and the specification with the splits that `cv` asks for."""

        def validating(**changes: Any) -> Specification:
            return replace(spec, validation=replace(spec.validation, **changes))

        tunes_model = spec.model.tunes_a_form or not spec.model.has_fixed_lambda
        tunes = tunes_model or isinstance(spec.validation.threshold, Rule)
        if self.cv is None or not tunes:
            return make_study(loaded, spec, holds_out=False), spec
        if not isinstance(self.cv, int | np.integer):
            given = validating(own_splits=self._splits(loaded.train, groups))
            return make_study(loaded, given, holds_out=False), given
        study = make_study(loaded, spec, holds_out=False)
        if study.train.groups is None:
            return study, validating(own_splits=self._splits(study.train, None))
        # scikit-learn's own folds would part the rows of a sample.
        return study, validating(folds=parse_option("folds", self.cv, "cv"))

    def _splits(self, rows: Dataset, groups: ArrayLike | None) -> list[Split]:
        splitter = check_cv(self.cv, rows.y, classifier=is_classifier(self))
        numbers = np.arange(len(rows))
        pairs = [
            (numbers[train], numbers[test])
            for train, test in splitter.split(rows.x, rows.y, groups)
        ]
        if not pairs or not all(len(train) and len(test) for train, test in pairs):
            raise InputError("cv must give splits that each have training and test rows.")
        return [Split(number, test, train) for number, (train, test) in enumerate(pairs)]

    def _rows(self, x: Any) -> Dataset:
        """New rows in the model's columns: a frame's by name, and an array's by position."""
        check_is_fitted(self)
        if self._column_names is not None:
            return self._run.model.read(LabelledTable(frame_table(x, self._column_names)))
        return self._run.model.rows_of(_filled_if_small(self._checked_array(x, reset=False)))

    def _judge(self, x: Any) -> Prediction:
        rows = self._rows(x)
        return self._run.model.judge_and_warn(rows)


def _filled_if_small(x: Any) -> Any:
    """Only a full table gets every data check, so one is kept sparse only where that pays."""
    return x if stays_sparse(x) else dense(x)


def _codes(groups: ArrayLike | None, rows: int) -> Indices | None:
    if groups is None:
        return None
    names = column_or_1d(groups)
    if len(names) != rows or pd.isna(names).any():
        raise InputError(f"groups must name the sample of each of the {rows:,} rows.")
    return pd.factorize(names)[0]


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """The answers of a model of classes. Of two sorted `classes_`, the second is the event."""

    threshold: Any
    class_weight: Any

    @property
    def _is_balanced(self) -> bool:
        return isinstance(self.class_weight, str) and self.class_weight == "balanced"

    def _target_options(self) -> dict[str, Any]:
        return {"threshold": self.threshold, "balance": "weights" if self._is_balanced else None}

    def _row_weights(self, labels: Any, weights: Floats | None) -> Floats | None:
        if self.class_weight is None or self._is_balanced:
            return weights
        by_class = compute_sample_weight(self.class_weight, labels)
        return by_class if weights is None else by_class * weights

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities: (rows, classes)."""
        return self._judge(X).probabilities.T

    def predict(self, X: Any) -> Any:
        """Each row's class."""
        codes = self._judge(X).values.astype(np.int64)
        return self.classes_[codes]

    def decision_function(self, X: Any) -> Floats:
        """Of two classes, the log-odds less those of the threshold; else a score for each class."""
        rows = self._rows(X)
        model, member = self._run.model, self._run.model.only_member
        if member:
            scores = member.scores(rows.x)
        else:
            scores = np.log(model.respond(rows.x).clip(TINY))
            scores = np.diff(scores, axis=0) if len(scores) == 2 else scores
        if len(scores) == 1:
            return scores[0] - model.threshold_score
        return scores.T - np.log(model.priors) if model.priors else scores.T


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """The answers of a model of an amount."""

    def predict(self, X: Any) -> Floats:
        """Each row's amount."""
        return self._judge(X).values
