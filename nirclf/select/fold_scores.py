"""One split's figures along a path, and their mean and standard error over the splits."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.select.curve import Curve
from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples
from nirclf.validate.folds import Fold
from nirclf.validate.measures import MSE, Measure
from nirclf.validate.splits import Split, partitions

_FEWEST_SAMPLES_A_FOLD = 3  # with fewer, cv.glmnet takes the spread over them, not over folds


class FoldScore(NamedTuple):
    """Each array has a figure for each model of the path."""

    train: Floats
    validation: Floats
    mean_square: Floats  # of the held-out samples' losses
    kkt: Floats
    weight: float  # of the held-out rows
    samples: int  # held out
    overlap: float  # held-out rows for each training row
    kept: Any


def score_fold(
    measure: Measure, keep: Callable[[Fold], Any] | None, fold: Fold, with_training: bool = False
) -> FoldScore:
    """Reduce a split's fit to its figures, and to whatever `keep` takes from it."""
    data = fold.data
    weights = np.ones(len(data)) if data.weights is None else data.weights
    groups = None if data.groups is None else data.groups[fold.held_out]
    samples = Samples.of(groups, len(fold.held_out))
    if measure.by_row:
        train, validation, mean_square = _mean_losses(
            measure, fold, weights, samples, with_training
        )
    else:
        train, validation, mean_square = _set_figures(measure, fold, weights)
    return FoldScore(
        train=train,
        validation=validation,
        mean_square=mean_square,
        kkt=fold.path.kkt,
        weight=weights[fold.held_out].sum(),
        samples=len(samples),
        overlap=len(fold.held_out) / len(fold.fit.rows),
        kept=keep(fold) if keep else None,
    )


def _mean_losses(
    measure: Measure, fold: Fold, weights: Floats, samples: Samples, with_training: bool
) -> Floats:
    assert measure.by_row is not None
    data, link, held_out = fold.data, fold.fit.spec.link, fold.held_out
    by_side = np.zeros((2, len(data)))
    for side, rows in zip(by_side, (fold.fit.rows, held_out), strict=True):
        side[rows] = measure.row_weights(data.y[rows], weights[rows], len(data.target.classes))
    of_held_out = by_side[1, held_out]
    known = fold.path.training_mse if measure == MSE else None
    if known is not None or not with_training:
        losses = measure.by_row(
            link, _judged(measure, fold, fold.held_out_scores), data.y[held_out]
        )
        train = np.zeros(len(losses)) if known is None else known
        return np.vstack([train, losses @ of_held_out, _mean_square(losses, of_held_out, samples)])
    parts = []
    for scores in fold.all_scores():
        losses = measure.by_row(link, _judged(measure, fold, scores), data.y)
        mean_square = _mean_square(losses[:, held_out], of_held_out, samples)
        parts.append(np.vstack([by_side @ losses.T, mean_square]))
    return np.hstack(parts)


def _judged(measure: Measure, fold: Fold, scores: Floats) -> Floats:
    """A balanced fit's own scores make its calls, and those with offsets its probabilities."""
    return scores if measure.judges_calls else fold.fit.as_risks(scores)


def _mean_square(losses: Floats, weights: Floats, samples: Samples) -> Floats:
    """For each model, the weighted mean over the samples of their mean loss, squared."""
    if not samples.has_replicates:
        return losses**2 @ weights
    return samples.totals(losses * weights) ** 2 @ (1 / samples.totals(weights))


def _set_figures(measure: Measure, fold: Fold, weights: Floats) -> Floats:
    assert measure.as_set is not None
    link, y, parts = fold.fit.spec.link, fold.data.y, []
    for scores in map(fold.fit.as_risks, fold.all_scores()):
        by_side = [
            measure.as_set(link, scores[..., rows], y[rows], weights[rows])
            for rows in (fold.fit.rows, fold.held_out)
        ]
        parts.append(np.vstack([*by_side, np.full(len(scores), np.nan)]))
    return np.hstack(parts)


def summarise(
    grid: Floats, scores: list[FoldScore], splits: Sequence[Split], rows: int, measure: Measure
) -> Curve:
    """The curve over all the splits that could give the measure."""
    usable = [one for one in scores if _is_usable(one)]
    if not usable:
        raise InputError(
            f"No split holds out enough rows of each class to give the {measure.label}."
        )
    # Stretches of time hold out no row twice, so they count as the folds of one repeat.
    repeats = [slice(None)] if splits[0].is_forward else partitions(splits, rows)
    if repeats:
        weights = [one.weight for one in usable]
        by_repeat = [scores[part] for part in repeats if any(map(_is_usable, scores[part]))]
        se = np.mean([_error_of_folds(folds, measure) for folds in by_repeat], axis=0)
    else:
        weights = [1.0] * len(usable)
        se = _error_of_random_splits(usable, float(np.mean([one.overlap for one in scores])))
    return Curve(
        grid=grid,
        train=np.average([one.train for one in usable], axis=0, weights=weights),
        validation=np.average([one.validation for one in usable], axis=0, weights=weights),
        se=se,
        kkt=np.fmax.reduce([one.kkt for one in scores]),
        measure=measure,
    )


def _is_usable(score: FoldScore) -> bool:
    return not np.isnan(score.train[0] + score.validation[0])


def _error_of_folds(folds: list[FoldScore], measure: Measure) -> Floats:
    """cv.glmnet's standard error, with samples in place of rows."""
    usable = [one for one in folds if _is_usable(one)]
    weights = [one.weight for one in usable]
    validation = np.array([one.validation for one in usable])
    mean = np.average(validation, axis=0, weights=weights)
    samples = sum(one.samples for one in folds)
    if measure.by_row and samples < _FEWEST_SAMPLES_A_FOLD * len(folds):
        units, spreads = samples, np.array([one.mean_square for one in usable]) - mean**2
    else:
        units, spreads = len(usable), (validation - mean) ** 2
    variance = np.average(spreads, axis=0, weights=weights).clip(0)
    return np.sqrt(variance / ((units - 1) or np.nan))


def _error_of_random_splits(scores: list[FoldScore], overlap: float) -> Floats:
    """Nadeau and Bengio's: the splits share rows, so more of them cannot remove the error."""
    splits = len(scores)
    variance = (
        np.var([one.validation for one in scores], axis=0) * splits / ((splits - 1) or np.nan)
    )
    return np.sqrt(variance * (1 / splits + overlap))
