"""The three kinds of evidence for a transfer, and the move that each supports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nirclf.model.adapter import Correction
from nirclf.model.model import Model
from nirclf.moving.corrections import Method, blend, methods
from nirclf.support.arrays import TINY, Floats, Indices

_MOST_FOLDS = 20  # with more standards than this, several are left out at a time


@dataclass(frozen=True, kw_only=True)
class Move:
    """How to correct the new instrument's rows, and what came of that for standards left out."""

    weights: dict[str, float]  # of each method
    correction: Correction
    shift: Floats
    offsets: list[Floats]  # to add to each member's scores
    responses: Floats  # of each standard while it was left out
    shifted: Floats  # its row, after the others' shift


def paired(model: Model, old: Floats, new: Floats) -> Move:
    """From the same standards on both instruments: every method, weighted by how well it does."""
    channels = model.columns.channels
    candidates = methods(_training_mean(model), model.spread)
    left_out = [_left_out_scores(model, method, old, new) for method in candidates]
    wanted = _summary(model, _scores(model, old))
    losses = np.array([((_summary(model, own) - wanted) ** 2).sum(axis=0) for own in left_out])
    weights = _weights(losses.sum(axis=1))
    corrections = [one.learn(old[:, channels], new[:, channels]) for one in candidates]
    correction = blend(corrections, weights)
    # Each standard is blended by the other standards' losses, so that its own error stays honest.
    by_standard = np.array([_weights(np.delete(losses, k, 1).sum(axis=1)) for k in range(len(new))])
    blended = [
        np.einsum("mos,sm->os", np.array(own), by_standard) for own in zip(*left_out, strict=True)
    ]
    differences = old[:, channels] - new[:, channels]
    return Move(
        weights={one.name: float(weight) for one, weight in zip(candidates, weights, strict=True)},
        correction=correction,
        shift=differences.mean(axis=0),
        offsets=_mean_gaps(_scores(model, old), _scores(model, _corrected(model, new, correction))),
        responses=model.combine(blended) if model.members else model.respond(new),
        shifted=_shifted_by_others(model, new, differences),
    )


def by_reference_values(model: Model, new: Floats, truth: Floats) -> Move:
    """From samples of known amount or class, measured on the new instrument alone."""
    if model.classes:
        assert model.spread is not None
        expected = model.spread.class_means[truth.astype(np.int64)]
        return _to_expected(model, new, expected, "class means")
    move = _to_expected(model, new, _training_mean(model), "mean spectrum and bias")
    # Those samples' mean amount is not the training rows', and the bias puts that right.
    predicted = model.respond(_corrected(model, new, move.correction))
    errors = predicted - truth
    return replace(
        move,
        offsets=[-errors.mean(axis=1)] * len(model.members),
        responses=predicted - _mean_of_others(errors.T).T,
    )


def unpaired(model: Model, new: Floats) -> Move:
    """From spectra that are, taken together, like the training material."""
    return _to_expected(model, new, _training_mean(model), "mean spectrum")


def _to_expected(model: Model, new: Floats, expected: Floats, name: str) -> Move:
    differences = expected - new[:, model.columns.channels]
    shift, shifted = differences.mean(axis=0), _shifted_by_others(model, new, differences)
    return Move(
        weights={name: 1.0},
        correction=Correction.by_offset(shift),
        shift=shift,
        offsets=[np.zeros_like(member.offsets) for member in model.members],
        responses=model.respond(shifted),
        shifted=shifted,
    )


def _weights(losses: Floats) -> Floats:
    """In inverse proportion to each loss. Few standards mislead, so the offset starts with half."""
    priors = np.r_[len(losses) - 1, np.ones(len(losses) - 1)]
    weights = priors * (losses.min() + TINY) / (losses + TINY)
    return weights / weights.sum()


def _left_out_scores(model: Model, method: Method, old: Floats, new: Floats) -> list[Floats]:
    """Each standard's scores under the correction and the bias that the others give."""
    channels, wanted = model.columns.channels, _scores(model, old)
    left_out = [np.empty_like(own) for own in wanted]
    for rest, out in _folds(len(new)):
        correction = method.learn(old[rest][:, channels], new[rest][:, channels])
        scores = _scores(model, _corrected(model, new, correction))
        for result, own, aim in zip(left_out, scores, wanted, strict=True):
            result[:, out] = own[:, out] + (aim - own)[:, rest].mean(axis=1, keepdims=True)
    return left_out


def _folds(standards: int) -> Iterator[tuple[Indices, Indices]]:
    fold = np.arange(standards) % _MOST_FOLDS
    return ((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold))


def _scores(model: Model, x: Floats) -> list[Floats]:
    """Each member's (outputs, rows). A one-class model has only the spectra to be judged by."""
    return [member.scores(x) for member in model.members] or [x[:, model.columns.channels].T]


def _summary(model: Model, scores: list[Floats]) -> Floats:
    """What a correction should reproduce. Probabilities would not do, as they saturate."""
    return np.vstack(scores) if model.classes else model.combine(scores)


def _mean_gaps(wanted: list[Floats], given: list[Floats]) -> list[Floats]:
    return [(aim - own).mean(axis=1) for aim, own in zip(wanted, given, strict=True)]


def _corrected(model: Model, x: Floats, correction: Correction) -> Floats:
    x, channels = x.copy(), model.columns.channels
    x[:, channels] = correction.apply(x[:, channels])
    return x


def _shifted_by_others(model: Model, x: Floats, differences: Floats) -> Floats:
    x = x.copy()
    x[:, model.columns.channels] += _mean_of_others(differences)
    return x


def _mean_of_others(values: Floats) -> Floats:
    return (values.sum(axis=0) - values) / (len(values) - 1)


def _training_mean(model: Model) -> Floats:
    return model.limits.column_means(len(model.columns.names))[model.columns.channels]
