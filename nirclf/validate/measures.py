"""The measures that a model is chosen by. Each takes scores of shape (models, outputs, rows)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nirclf.learners.links import INDICATOR, LOGISTIC, ONE_AGAINST_ONE, Link, sigmoid
from nirclf.support.arrays import Floats

_SMALLEST_PROBABILITY = 1e-5  # glmnet's bound, so that one row cannot decide the deviance


def _is_wrong(link: Link, scores: Floats, y: Floats) -> Floats:
    if link == LOGISTIC:
        return ((scores[:, 0] > 0) != (y > 0)).astype(np.float64)
    # Where each class has a score of its own, the largest score has the largest probability.
    ranked = link.respond(scores) if link == ONE_AGAINST_ONE else scores
    best, winner = ranked[:, 0], np.zeros(ranked[:, 0].shape, np.int16)
    for code in range(1, ranked.shape[1]):  # several times faster than argmax across this axis
        winner[ranked[:, code] > best] = code
        best = np.maximum(best, ranked[:, code])
    return np.asarray(winner != y, np.float64)


def _is_right(link: Link, scores: Floats, y: Floats) -> Floats:
    return 1 - _is_wrong(link, scores, y)


def _deviance(link: Link, scores: Floats, y: Floats) -> Floats:
    if link == LOGISTIC:
        of_truth = sigmoid(scores[:, 0] * (2 * y - 1))
    else:
        of_truth = link.respond(scores)[:, y.astype(np.int64), np.arange(len(y))]
    return -2 * np.log(of_truth.clip(_SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))


def _brier(link: Link, scores: Floats, y: Floats) -> Floats:
    if link == LOGISTIC:
        return (sigmoid(scores[:, 0]) - y) ** 2
    # PLS-DA goes by its RMSECV, which is that of its raw scores.
    probabilities = scores if link == INDICATOR else link.respond(scores)
    errors = probabilities - (y == np.arange(probabilities.shape[1])[:, None])
    return np.einsum("lkn,lkn->ln", errors, errors)


def _squared_error(link: Link, scores: Floats, y: Floats) -> Floats:
    errors = scores[:, 0] - y
    return np.square(errors, out=errors)


def _absolute_error(link: Link, scores: Floats, y: Floats) -> Floats:
    return np.abs(scores[:, 0] - y)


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


def _auc(link: Link, scores: Floats, y: Floats, weights: Floats) -> Floats:
    if link == LOGISTIC:
        return area_under_roc(scores[:, 0], y, weights)
    by_class = link.respond(scores).transpose(1, 0, 2)
    areas = np.array(
        [area_under_roc(own, 1.0 * (y == code), weights) for code, own in enumerate(by_class)]
    )
    defined = ~np.isnan(areas[:, 0])
    return areas[defined].mean(axis=0) if defined.any() else areas[0]


class Measure(NamedTuple):
    """Either a mean of `by_row` over the rows, or a figure of the rows `as_set`."""

    name: str
    label: str
    by_row: Callable[[Link, Floats, Floats], Floats] | None = None
    as_set: Callable[[Link, Floats, Floats, Floats], Floats] | None = None
    maximise: bool = False  # then the best possible is 1; else it is 0
    equal_classes: bool = False
    is_for_amounts: bool = False
    judges_calls: bool = False  # rather than probabilities

    def row_weights(self, y: Floats, weights: Floats, classes: int) -> Floats:
        """Each row's weight in the mean, summing to 1; NaN if the rows cannot give one."""
        if self.equal_classes:
            totals = np.bincount(y.astype(np.int64), weights, classes)
            weights = weights / (totals[y.astype(np.int64)] if totals.all() else np.nan)
        return weights / (weights.sum() or np.nan)


DEVIANCE = Measure("deviance", "deviance", _deviance)
BRIER = Measure("brier", "Brier score", _brier)
MSE = Measure("mse", "mean squared error", _squared_error, is_for_amounts=True)
MEASURES = {
    measure.name: measure
    for measure in (
        Measure("class", "error rate", _is_wrong, judges_calls=True),
        DEVIANCE,
        BRIER,
        Measure("auc", "AUC", as_set=_auc, maximise=True),
        Measure(
            "balanced",
            "balanced accuracy",
            _is_right,
            maximise=True,
            equal_classes=True,
            judges_calls=True,
        ),
        MSE,
        Measure("mae", "mean absolute error", _absolute_error, is_for_amounts=True),
    )
}


def choose_measure(name: str | None, classes: int, for_classes: Measure = DEVIANCE) -> Measure:
    """The named measure, or the usual one for this kind of target."""
    if name:
        return MEASURES[name]
    return for_classes if classes else MSE
