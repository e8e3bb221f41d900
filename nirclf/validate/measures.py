"""The measures that a lambda is chosen by, for many lambdas at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nirclf.learners.links import respond, sigmoid
from nirclf.support.arrays import Floats

_CLIP = 1e-5  # glmnet's bound on a probability


def _wrong(link: str, scores: Floats, y: Floats) -> Floats:
    if link == "logistic":
        return ((scores[:, 0] > 0) != (y > 0)).astype(np.float64)
    ranked = respond(link, scores) if link == "ovo" else scores
    best, winner = ranked[:, 0], np.zeros(ranked[:, 0].shape, np.int16)
    for k in range(1, ranked.shape[1]):  # several times faster than argmax across this axis
        winner[ranked[:, k] > best] = k
        best = np.maximum(best, ranked[:, k])
    return np.asarray(winner != y, np.float64)


def _deviance(link: str, scores: Floats, y: Floats) -> Floats:
    if link == "logistic":
        right = sigmoid(scores[:, 0] * (2 * y - 1))
    else:
        right = respond(link, scores)[:, y.astype(np.int64), np.arange(len(y))]
    return -2 * np.log(right.clip(_CLIP, 1 - _CLIP))


def _brier(link: str, scores: Floats, y: Floats) -> Floats:
    if link == "logistic":
        return (sigmoid(scores[:, 0]) - y) ** 2
    shares = scores if link == "indicator" else respond(link, scores)  # PLS goes by its RMSECV
    errors = shares - (y == np.arange(shares.shape[1])[:, None])
    return np.einsum("lkn,lkn->ln", errors, errors)


def _squared_error(link: str, scores: Floats, y: Floats) -> Floats:
    errors = scores[:, 0] - y
    return np.square(errors, out=errors)


def area_under_roc(scores: Floats, positive: Floats, weights: Floats) -> Floats:
    """For each row of `scores`; a tie counts half."""
    events, others = weights * positive, weights * (1 - positive)
    if not (events.any() and others.any()):
        return np.full(len(scores), np.nan)
    order = np.argsort(scores, axis=1)
    ranked, below = np.take_along_axis(scores, order, axis=1), np.cumsum(others[order], axis=1)
    rises = ranked[:, 1:] > ranked[:, :-1]
    if not rises.all():
        # Within a tie, take the mean of the negatives before it and of those up to its end.
        before, through = np.zeros_like(below), below.copy()
        before[:, 1:] = np.maximum.accumulate(below[:, :-1] * rises, axis=1)
        through[:, :-1][~rises] = np.inf
        below = (before + np.minimum.accumulate(through[:, ::-1], axis=1)[:, ::-1]) / 2
    return np.einsum("ln,ln->l", events[order], below) / (events.sum() * others.sum())


def _auc(link: str, scores: Floats, y: Floats, weights: Floats) -> Floats:
    if link == "logistic":
        return area_under_roc(scores[:, 0], y, weights)
    shares = respond(link, scores)
    areas = np.array(
        [area_under_roc(shares[:, k], 1.0 * (y == k), weights) for k in range(shares.shape[1])]
    )
    defined = ~np.isnan(areas[:, 0])
    return areas[defined].mean(axis=0) if defined.any() else areas[0]


class Measure(NamedTuple):
    """Either a mean of `by_row` over the rows, or a figure of the rows `as_set`."""

    name: str
    label: str
    by_row: Callable[[str, Floats, Floats], Floats] | None = None
    as_set: Callable[[str, Floats, Floats, Floats], Floats] | None = None
    maximise: bool = False
    equal_classes: bool = False
    perfect: float = 0.0

    def shares(self, y: Floats, weights: Floats, classes: int) -> Floats:
        """Each row's share in the mean; NaN if the rows cannot give one."""
        if self.equal_classes:
            totals = np.bincount(y.astype(np.int64), weights, classes)
            weights = weights / (totals[y.astype(np.int64)] if totals.all() else np.nan)
        return weights / (weights.sum() or np.nan)


def _right(link: str, scores: Floats, y: Floats) -> Floats:
    return 1 - _wrong(link, scores, y)


def _absolute_error(link: str, scores: Floats, y: Floats) -> Floats:
    return np.abs(scores[:, 0] - y)


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("class", "error rate", _wrong),
        Measure("deviance", "deviance", _deviance),
        Measure("brier", "Brier score", _brier),
        Measure("auc", "AUC", as_set=_auc, maximise=True, perfect=1.0),
        Measure(
            "balanced", "balanced accuracy", _right, maximise=True, equal_classes=True, perfect=1.0
        ),
        Measure("mse", "mean squared error", _squared_error),
        Measure("mae", "mean absolute error", _absolute_error),
    )
}
