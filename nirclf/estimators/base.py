"""From scikit-learn's arguments to a study and a specification, and from a model to its answers."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from nirclf.api.arrays import as_dataset, as_target, as_weights
from nirclf.api.evaluation import EvaluationResult
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError, warn
from nirclf.options.resolve import resolve
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.files import read_table
from nirclf.read.load import Loaded
from nirclf.read.table import LabelledTable, Table
from nirclf.read.training import Training, read_features
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import listing
from nirclf.support.sources import InMemory
from nirclf.validate.splits import Split
from nirclf.workflows.records import Evaluation
from nirclf.workflows.study import Study, make_study

_SMALLEST_PROBABILITY = 1e-300  # keeps a logarithm finite


def _is_frame(x: Any) -> bool:
    import narwhals

    return bool(narwhals.dependencies.is_into_dataframe(x))


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    """What the four estimators share. A subclass names its command and gives its options."""

    _command: str
    cv: Any
    n_jobs: int | None
    random_state: Any

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The parameters, as the command's options."""

    @abstractmethod
    def _work(self, study: Study, spec: Specification, runner: Runner) -> Evaluation:
        """The command's workflow."""

    def _target_options(self) -> dict[str, Any]:
        return {"family": "gaussian"}

    def _learn_labels(self, y: Any, weights: Floats | None) -> Floats | None:
        """Note whatever the labels settle; return the rows' weights."""
        return weights

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on every row of an array or a frame. `groups` says which rows are one sample."""
        options = self._options() | self._target_options()
        spec = resolve(self._command, options | {"seed": self._seed(), "test_fraction": 0})
        training = self._read(X, y, spec)
        weights = self._learn_labels(y, as_weights(sample_weight, len(training.rows)))
        rows = replace(training.rows, weights=weights, groups=_codes(groups, len(training.rows)))
        if self.cv is not None:
            splits = self._splits(rows, groups)
            spec = replace(spec, validation=replace(spec.validation, own_splits=splits))
        study = make_study(Loaded(replace(training, rows=rows)), spec, holds_out=False)
        jobs = self.n_jobs or 1
        record = self._work(study, spec, Runner(jobs if jobs > 0 else None))
        self.result_ = EvaluationResult(record)
        self.model_ = self.result_.model
        if study.left_out:
            warn([f"Left out as no features: {listing(study.left_out)}."])
        warn(record.warnings)
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _read(self, x: Any, y: Any, spec: Specification) -> Training:
        """An array is all features. A frame's columns get their roles as a file's do."""
        is_amount = spec.data.predicts_amount
        family = "gaussian" if is_amount else "multinomial"
        self._column_names: list[str] | None = None
        if not _is_frame(x):
            x, labels = validate_data(
                self, x, y, dtype=np.float64, y_numeric=is_amount, ensure_min_samples=2
            )
            self._check_labels(labels)
            return Training(as_dataset(x, labels, family, None), {}, {}, [])
        validate_data(self, x, y, skip_check_array=True)
        table, labels = read_table(InMemory(x, "X")), column_or_1d(y, warn=True)
        if len(labels) != len(table):
            raise InputError(f"X has {len(table):,} rows, but y has {len(labels):,}.")
        self._check_labels(labels)
        self._column_names = _own_names(table, self.n_features_in_)
        name = str(getattr(y, "name", None) or "y")
        return read_features(table, spec.data, *as_target(labels, family, name))

    def _check_labels(self, labels: Any) -> None:
        if is_classifier(self):
            check_classification_targets(labels)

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

    def _rows(self, x: Any) -> Floats:
        """New rows in the model's columns: a frame's by name, and an array's by position."""
        check_is_fitted(self)
        if self._column_names is None:
            return validate_data(self, x, reset=False, dtype=np.float64)
        table = read_table(InMemory(x, "X"))
        if not table.named and len(table.names) == len(self._column_names):
            table = replace(table, names=self._column_names, named=True)
        rows = self.model_.read(LabelledTable(table))
        warn([*rows.warnings, *rows.level_warnings(self.model_.needs)])
        return rows.x


def _own_names(table: Table, count: int) -> list[str]:
    """The names of a frame's columns, without that of its index."""
    names = [name for j, name in enumerate(table.names) if j not in table.row_names]
    return names[-count:]


def _codes(groups: ArrayLike | None, rows: int) -> Indices | None:
    if groups is None:
        return None
    names = column_or_1d(groups)
    if len(names) != rows:
        raise InputError(f"X has {rows:,} rows, but groups has {len(names):,}.")
    return np.unique(names.astype(str), return_inverse=True)[1]


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """The answers of a model of classes. Of two sorted `classes_`, the second is the event."""

    threshold: Any
    class_weight: Any

    def _target_options(self) -> dict[str, Any]:
        is_balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        return {"threshold": self.threshold, "balance": "weights" if is_balanced else None}

    def _learn_labels(self, y: Any, weights: Floats | None) -> Floats | None:
        labels = np.ravel(np.asarray(y))
        self.classes_ = np.unique(labels)
        if self.class_weight is None or self._target_options()["balance"]:
            return weights
        by_class = compute_sample_weight(self.class_weight, labels)
        return by_class if weights is None else by_class * weights

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities: (rows, classes)."""
        rows = self._rows(X)
        return self.model_.respond(rows).T

    def predict(self, X: Any) -> Any:
        """Each row's class."""
        probabilities = self.predict_proba(X)
        return self.classes_[self.model_.decide(probabilities.T).astype(np.int64)]

    def decision_function(self, X: Any) -> Floats:
        """Of two classes, the log-odds less those of the threshold; else a score for each class."""
        rows = self._rows(X)
        model, member = self.model_, self.model_.only_member
        if member:
            scores = member.scores(rows)
        else:
            scores = np.log(model.respond(rows).clip(_SMALLEST_PROBABILITY))
            scores = np.diff(scores, axis=0) if len(scores) == 2 else scores
        return scores[0] - model.threshold_score if len(scores) == 1 else scores.T


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """The answers of a model of an amount."""

    def predict(self, X: Any) -> Floats:
        """Each row's amount."""
        rows = self._rows(X)
        return self.model_.respond(rows)[0]
