"""From linear scores to predictions. Scores have the shape (..., outputs, rows)."""

from itertools import combinations

import numpy as np

from nirclf.support.arrays import Floats


def sigmoid(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-scores))


def softmax(scores: Floats) -> Floats:
    shares = np.exp(scores - scores.max(axis=-2, keepdims=True))
    shares /= shares.sum(axis=-2, keepdims=True)
    return shares


def class_pairs(classes: int) -> list[tuple[int, int]]:
    """The outputs of one-vs-one; each gives the log-odds of the second class."""
    return list(combinations(range(classes), 2))


def respond(link: str, scores: Floats) -> Floats:
    """The probability of each class, (..., classes, rows); or the predicted number."""
    if link == "identity":
        return scores
    if link == "logistic":
        return sigmoid(np.concatenate([-scores, scores], axis=-2))
    if link == "indicator":  # PLS-DA predicts each class's 0 or 1, and may overshoot
        shares = scores.clip(1e-9)
        return shares / shares.sum(axis=-2, keepdims=True)
    if link == "ovr":
        return softmax(-np.logaddexp(0, -scores))
    if link == "ovo":
        # Price's coupling: 1 / p is one plus the odds of every rival against the class.
        classes = round((1 + (1 + 8 * scores.shape[-2]) ** 0.5) / 2)
        against = np.zeros((*scores.shape[:-2], classes, scores.shape[-1]))
        for output, (first, second) in enumerate(class_pairs(classes)):
            odds = scores[..., output, :]
            against[..., first, :] = np.logaddexp(against[..., first, :], odds)
            against[..., second, :] = np.logaddexp(against[..., second, :], -odds)
        return softmax(-against)
    return softmax(scores)


def output_names(link: str, classes: tuple[str, ...]) -> tuple[str, ...]:
    if link == "ovo":
        return tuple(f"{classes[b]} vs {classes[a]}" for a, b in class_pairs(len(classes)))
    return classes if len(classes) > 2 or link == "indicator" else ("",)
