"""The Python functions. They check their arguments and call what the commands call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path as FilePath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from nirclf.data.dataset import Columns, Dataset, Target
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.storage import read_model
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.prepare.preparation import pretreat
from nirclf.support.arrays import Floats
from nirclf.support.values import Chain
from nirclf.validate.measures import MEASURES, Measure
from nirclf.validate.splits import as_splits

if TYPE_CHECKING:
    from nirclf.learners.glm.path import LambdaPath
    from nirclf.select.curve import Curve

_LINKS = {"gaussian": "identity", "binomial": "logistic", "multinomial": "softmax"}


def fit_path(
    x: ArrayLike,
    y: ArrayLike,
    family: str = "binomial",
    l1_ratio: float = 1.0,
    lambdas: ArrayLike | None = None,
    *,
    weights: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Sequence[int] = (),
) -> "LambdaPath":
    """Fit every lambda, largest first, each to a KKT residual of 1e-6 of lambda.

    Classes are taken in sorted order, and of two the second is the event. Without `lambdas` the
    grid is glmnet's. The result has `lambdas`, `intercepts`, `coefficients` and `kkt`.
    """
    from nirclf.learners.glm.family import Task
    from nirclf.learners.grid import default_lambdas

    data = as_dataset(x, y, family, weights)
    check_l1_ratio(l1_ratio)
    free = np.array(sorted(as_columns(unpenalized, data)), np.int64)
    rows, classes = np.arange(len(data)), len(data.target.classes)
    task = Task(
        data.x, data.y, rows, _LINKS[family], classes, l1_ratio, data.weights, free, standardize
    )
    with one_blas_thread():
        problem = task.problem()
        if lambdas is None:
            return problem.fit(default_lambdas(problem.lambda_max, len(data) < data.x.shape[1]))
        return problem.fit(as_lambdas(lambdas))


def validation_curve(
    x: ArrayLike,
    y: ArrayLike,
    held_out: Sequence[ArrayLike],
    family: str = "binomial",
    l1_ratio: float = 1.0,
    lambdas: ArrayLike | None = None,
    measure: str | None = None,
    jobs: int | None = 1,
    *,
    weights: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Sequence[int] = (),
) -> "Curve":
    """Score every lambda on each split; `held_out` has each split's validation rows, from 0.

    `measure` defaults to "class", or "mse" for the gaussian family. Without `lambdas` the grid
    grows downwards while its end wins. The result has `lambdas`, `train`, `validation`, `se`,
    `kkt`, `lambda_min` and `lambda_1se`.
    """
    from nirclf.learners.grid import Ladder
    from nirclf.select.choose import ladder_for
    from nirclf.select.curve import Validation
    from nirclf.validate.folds import ModelSpec, prepare_fit

    data = as_dataset(x, y, family, weights)
    check_l1_ratio(l1_ratio)
    splits = as_splits([_as_rows(rows, len(data)) for rows in held_out])
    if not np.isfinite(data.x.sum()):
        raise InputError("x holds missing or infinite values.")
    if not splits:
        raise InputError("held_out must hold at least one split.")
    recipe = ModelSpec(_LINKS[family], "enet", l1_ratio, standardize, as_columns(unpenalized, data))
    validation = Validation(as_runner(jobs), splits, len(data), as_measure(measure, data))
    source = pretreat(data, Chain(), impute=False)
    with one_blas_thread():
        ladder = (
            ladder_for(prepare_fit(source, recipe))
            if lambdas is None
            else Ladder.fixed(as_lambdas(lambdas))
        )
        return validation.trace("", source, [(recipe, ladder)])[0].curve


def load_model(file: str | PathLike[str]) -> Model:
    """Read a model that a command saved. It has `classes`, `predict` and `predict_proba`."""
    return read_model(FilePath(file))


def as_dataset(x: ArrayLike, y: ArrayLike, family: str, weights: ArrayLike | None) -> Dataset:
    if family not in _LINKS:
        raise InputError(f"family must be one of {', '.join(_LINKS)}, not {family!r}.")
    matrix, labels = np.asarray(x, np.float64), np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if matrix.ndim != 2 or not matrix.size or labels.shape != matrix.shape[:1]:
        raise InputError(
            f"x must be (rows, columns) and y (rows,), not {matrix.shape} and {labels.shape}."
        )
    if (labels != labels).any() or (labels.dtype.kind == "f" and not np.isfinite(labels).all()):
        raise InputError("y holds missing or infinite values.")
    classes: tuple[str, ...] = ()
    if family != "gaussian":
        distinct, labels = np.unique(labels, return_inverse=True)
        classes = tuple(map(str, distinct))
        if len(classes) < 2 or (family == "binomial" and len(classes) > 2):
            raise InputError(
                f"y has {len(classes)} class(es), which does not suit the {family} family."
            )
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        if (
            weights.shape != labels.shape
            or not (np.isfinite(weights) & (weights >= 0)).all()
            or not weights.any()
        ):
            raise InputError(
                "weights must be one finite number for each row, none negative and not all zero."
            )
    if not (matrix.flags.c_contiguous or matrix.flags.f_contiguous):
        matrix = np.asfortranarray(matrix)
    columns = Columns.numbered(matrix.shape[1])
    return Dataset(
        matrix, labels.astype(np.float64), columns, Target("y", classes), weights=weights
    )


def check_l1_ratio(l1_ratio: float) -> None:
    if not 0 <= l1_ratio <= 1:
        raise InputError(f"l1_ratio must lie from 0 to 1, not {l1_ratio}.")


def as_lambdas(lambdas: ArrayLike) -> Floats:
    values = np.sort(np.asarray(lambdas, np.float64).ravel())[::-1]
    if not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("lambdas must be finite numbers, none negative.")
    return values


def as_columns(columns: Sequence[int], data: Dataset) -> frozenset[int]:
    if not all(0 <= j < data.x.shape[1] and not isinstance(j, bool | np.bool_) for j in columns):
        raise InputError(f"unpenalized must hold column numbers from 0 to {data.x.shape[1] - 1}.")
    return frozenset(columns)


def as_measure(name: str | None, data: Dataset) -> Measure:
    allowed = [key for key in MEASURES if (key in ("mse", "mae")) != bool(data.target.classes)]
    if name is not None and name not in allowed:
        raise InputError(
            f"measure must be one of {', '.join(allowed)} for this family, not {name!r}."
        )
    return MEASURES[name or allowed[0]]


def as_runner(jobs: int | None) -> Runner:
    return Runner(jobs if jobs is not None and jobs > 0 else None)


def _as_rows(rows: ArrayLike, count: int) -> np.ndarray:
    given = np.asarray(rows)
    is_valid = given.dtype.kind in "iu" and given.ndim == 1 and 0 < len(given) < count
    if (
        not is_valid
        or given.min() < 0
        or given.max() >= count
        or np.bincount(given.astype(np.int64)).max() > 1
    ):
        raise InputError(
            f"Each split must hold out some, not all, of the rows 0 to {count - 1}, each once."
        )
    return given
