"""From a model's scores to its predictions. Scores have the shape (..., outputs, rows)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nirclf.support.arrays import Floats

Names = tuple[str, ...]
_SMALLEST_SHARE = 1e-9  # keeps a row whose indicators are all negative from dividing by zero


@dataclass(frozen=True)
class Link:
    """What a model's outputs mean."""

    name: str
    title: str
    family: str  # the likelihood of a model with these outputs
    respond: Callable[[Floats], Floats]  # to probabilities, (..., classes, rows), or numbers
    output_names: Callable[[Names], Names]  # given the classes
    prior_scores: Callable[[Floats], Floats]  # what classes of these shares add to each output
    formula: str = ""  # a class's probability, before they are scaled to sum to 1


def sigmoid(scores: Floats) -> Floats:
    """The probability that has these log-odds."""
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-scores))


def softmax(scores: Floats) -> Floats:
    """Probabilities in proportion to exp(score)."""
    probabilities = np.exp(scores - scores.max(axis=-2, keepdims=True))
    probabilities /= probabilities.sum(axis=-2, keepdims=True)
    return probabilities


def class_pairs(classes: int) -> list[tuple[int, int]]:
    """The outputs of one against one; each gives the log-odds of the second class."""
    return list(combinations(range(classes), 2))


def _unchanged(scores: Floats) -> Floats:
    return scores


def _two_classes(scores: Floats) -> Floats:
    return sigmoid(np.concatenate([-scores, scores], axis=-2))


def _scaled_indicators(scores: Floats) -> Floats:
    """Least squares on each class's 0 or 1 may overshoot either."""
    positive = scores.clip(_SMALLEST_SHARE)
    return positive / positive.sum(axis=-2, keepdims=True)


def _scaled_sigmoids(scores: Floats) -> Floats:
    return softmax(-np.logaddexp(0, -scores))


def _coupled_pairs(scores: Floats) -> Floats:
    """Price's coupling: 1 / p is one plus the odds of every rival against the class."""
    pairs = scores.shape[-2]
    classes = round((1 + np.sqrt(1 + 8 * pairs)) / 2)
    against = np.zeros((*scores.shape[:-2], classes, scores.shape[-1]))
    for output, (first, second) in enumerate(class_pairs(classes)):
        log_odds = scores[..., output, :]
        against[..., first, :] = np.logaddexp(against[..., first, :], log_odds)
        against[..., second, :] = np.logaddexp(against[..., second, :], -log_odds)
    return softmax(-against)


def _no_prior(shares: Floats) -> Floats:
    return np.zeros(1)


def _log_odds_of_second(shares: Floats) -> Floats:
    return np.log(shares[1:] / shares[0])


def _log_odds_of_each(shares: Floats) -> Floats:
    return np.log(shares / (1 - shares))


def _log_odds_of_pairs(shares: Floats) -> Floats:
    return np.log([shares[second] / shares[first] for first, second in class_pairs(len(shares))])


def _one_output(classes: Names) -> Names:
    return ("",)


def _one_for_each_class(classes: Names) -> Names:
    return classes


def _one_for_each_pair(classes: Names) -> Names:
    return tuple(f"{classes[b]} vs {classes[a]}" for a, b in class_pairs(len(classes)))


IDENTITY = Link("identity", "Linear regression", "gaussian", _unchanged, _one_output, _no_prior)
LOGISTIC = Link(
    "logistic", "Logistic regression", "binomial", _two_classes, _one_output, _log_odds_of_second
)
SOFTMAX = Link(
    "softmax",
    "Multinomial (softmax) logistic regression",
    "multinomial",
    softmax,
    _one_for_each_class,
    np.log,
    formula="exp(score)",
)
ONE_AGAINST_REST = Link(
    "ovr",
    "One-against-the-rest logistic regression",
    "binomial",
    _scaled_sigmoids,
    _one_for_each_class,
    _log_odds_of_each,
    formula="1 / (1 + exp(-score))",
)
ONE_AGAINST_ONE = Link(
    "ovo",
    "Pairwise logistic regression",
    "binomial",
    _coupled_pairs,
    _one_for_each_pair,
    _log_odds_of_pairs,
    formula="1 / (1 + the sum of its rivals' odds against it)",
)
INDICATOR = Link(
    "indicator",
    "Regression on class indicators",
    "multinomial",
    _scaled_indicators,
    _one_for_each_class,
    _no_prior,
    formula="its score, if that is positive",
)
LINKS = {
    link.name: link
    for link in (IDENTITY, LOGISTIC, SOFTMAX, ONE_AGAINST_REST, ONE_AGAINST_ONE, INDICATOR)
}


def usual_link(classes: int, multiclass: str = SOFTMAX.name) -> Link:
    """The link for that many classes, where an amount has none."""
    return {0: IDENTITY, 2: LOGISTIC}.get(classes, LINKS[multiclass])
