"""Check the arrays that Python callers pass."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.learners.glm.families import FAMILIES
from nirclf.read.cells import number_text
from nirclf.support.arrays import Floats, Indices, is_sparse


def as_dataset(x: ArrayLike, y: ArrayLike, family: str, weights: ArrayLike | None) -> Dataset:
    """Numbered columns, with the classes in sorted order."""
    if family not in FAMILIES:
        raise InputError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}.")
    matrix: Any = x if is_sparse(x) else np.asarray(x, np.float64)
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if matrix.ndim != 2 or not all(matrix.shape) or labels.shape != matrix.shape[:1]:
        raise InputError(
            f"x must be (rows, columns) and y (rows,), not {matrix.shape} and {labels.shape}."
        )
    (values, target), row_weights = as_target(labels, family), as_weights(weights, len(labels))
    if is_sparse(matrix):
        return replace(Dataset.of_sparse(matrix, values, target), weights=row_weights)
    if not (matrix.flags.c_contiguous or matrix.flags.f_contiguous):
        matrix = np.asfortranarray(matrix)
    columns = Columns.numbered(matrix.shape[1])
    return Dataset(matrix, values, columns, target, weights=row_weights)


def as_target(labels: Any, family: str, name: str = "y") -> tuple[Floats, Target]:
    """Amounts as they are, or classes as their places in sorted order."""
    if (labels != labels).any() or (labels.dtype.kind == "f" and not np.isfinite(labels).all()):
        raise InputError("y holds missing or infinite values.")
    if family == "gaussian":
        return labels.astype(np.float64), Target(name)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2 or (family == "binomial" and len(classes) > 2):
        raise InputError(
            f"y has {len(classes)} class(es), which does not suit the {family} family."
        )
    return codes.astype(np.float64), Target(name, tuple(map(_class_name, classes.tolist())))


def _class_name(label: object) -> str:
    """As a file would have it, where 1.0 is 1."""
    return number_text(label) if isinstance(label, float) else str(label)


def as_weights(weights: ArrayLike | None, rows: int) -> Floats | None:
    """A weight for each row, if any are given."""
    if weights is None:
        return None
    values = np.asarray(weights, np.float64)
    if (
        values.shape != (rows,)
        or not (np.isfinite(values) & (values >= 0)).all()
        or not values.any()
    ):
        raise InputError(
            "weights must be one finite number for each row, none negative and not all zero."
        )
    return values


def as_lambdas(lambdas: ArrayLike) -> Floats:
    """Largest first."""
    values = np.sort(np.asarray(lambdas, np.float64).ravel())[::-1]
    if not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("lambdas must be finite numbers, none negative.")
    return values


def as_columns(columns: Sequence[int], width: int) -> frozenset[int]:
    """Column numbers, from 0."""
    if not all(0 <= j < width and not isinstance(j, bool | np.bool_) for j in columns):
        raise InputError(f"unpenalized must hold column numbers from 0 to {width - 1}.")
    return frozenset(columns)


def as_held_out(rows: ArrayLike, count: int) -> Indices:
    """One split's validation rows, from 0."""
    given = np.asarray(rows)
    is_list = given.dtype.kind in "iu" and given.ndim == 1 and 0 < len(given) < count
    if not is_list or given.min() < 0 or given.max() >= count or len(np.unique(given)) < len(given):
        raise InputError(
            f"Each split must hold out some, not all, of the rows 0 to {count - 1}, each once."
        )
    return given
