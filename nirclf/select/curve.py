"""Validation curves, their standard errors, and the lambdas that they pick."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.grid import Ladder
from nirclf.parallel.threads import Runner, Shared
from nirclf.support.arrays import Flags, Floats
from nirclf.validate.folds import Fold, ModelSpec, PathRequest, crossfit
from nirclf.validate.measures import Measure
from nirclf.validate.splits import Split, partitions

_TIE = 1e-12  # equal counts can differ by this much once they are averaged
_NEAR_THE_END = 10


@dataclass(frozen=True)
class Curve:
    """The measure at each lambda, largest lambda first."""

    lambdas: Floats
    train: Floats
    validation: Floats
    se: Floats
    kkt: Floats  # the worst over the splits
    measure: Measure

    @property
    def loss(self) -> Floats:
        return -self.validation if self.measure.maximise else self.validation

    def best(self, allowed: Flags | None = None, standard_errors: float = 0.0) -> int:
        """The largest lambda within that many standard errors of the best."""
        loss = self.loss if allowed is None else np.where(allowed, self.loss, np.inf)
        first = int(np.argmax(loss <= loss.min() + _TIE * abs(loss.min())))
        margin = standard_errors * np.nan_to_num(self.se[first])
        return int(np.argmax(loss <= loss[first] + margin + _TIE * abs(loss[first])))

    @property
    def lambda_min(self) -> float:
        return float(self.lambdas[self.best()])

    @property
    def lambda_1se(self) -> float:
        return float(self.lambdas[self.best(standard_errors=1)])

    def may_improve(self) -> bool:
        """Whether the best lies near the end; a tie counts, since error rates move in steps."""
        best = self.loss.min()
        is_perfect = abs(abs(best) - self.measure.perfect) <= _TIE
        near = max(1, min(_NEAR_THE_END, len(self.loss) // 10))
        return not is_perfect and bool(self.loss[-near:].min() <= best + _TIE * abs(best))

    def followed_by(self, other: "Curve") -> "Curve":
        arrays = [entry.name for entry in fields(self) if entry.name != "measure"]
        joined = {name: np.r_[getattr(self, name), getattr(other, name)] for name in arrays}
        return Curve(**joined, measure=self.measure)


class FoldScore(NamedTuple):
    figures: Floats  # (4, lambdas): train, validation, its mean square over rows, and KKT
    weight: float  # of the validation rows
    overlap: float  # validation rows for each training row
    kept: Any = None


def _score_fold(measure: Measure, keep: Any, fold: Fold) -> FoldScore:
    data, link = fold.data, fold.posed.recipe.link
    sides = (fold.posed.rows, fold.held_out)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    shares = np.zeros((2, len(data)))
    for share, rows in zip(shares, sides, strict=True):
        share[rows] = measure.shares(data.y[rows], weights[rows], len(data.target.classes))
    parts = []
    if measure.name == "mse" and fold.path.mse is not None and measure.by_row:
        losses = measure.by_row(link, fold.held_out_scores(), data.y[fold.held_out])
        share = shares[1, fold.held_out]
        parts.append(np.vstack([fold.path.mse, losses @ share, losses**2 @ share]))
    else:
        for scores in fold.all_scores():
            if measure.by_row:
                losses = measure.by_row(link, scores, data.y)
                squares = losses[:, fold.held_out] ** 2 @ shares[1, fold.held_out]
                parts.append(np.vstack([shares @ losses.T, squares]))
            elif measure.as_set:
                both = [
                    measure.as_set(link, scores[..., at], data.y[at], weights[at]) for at in sides
                ]
                parts.append(np.vstack([*both, np.full(len(scores), np.nan)]))
    figures = np.vstack([np.hstack(parts), fold.path.kkt])
    overlap = len(fold.held_out) / len(fold.posed.rows)
    return FoldScore(figures, weights[fold.held_out].sum(), overlap, keep and keep(fold))


def _summarise(
    lambdas: Floats, scores: list[FoldScore], splits: Sequence[Split], rows: int, measure: Measure
) -> Curve:
    figures = np.array([score.figures for score in scores])
    usable = ~np.isnan(figures[:, :2, 0]).any(axis=1)
    if not usable.any():
        raise InputError(
            f"No split holds out enough rows of each class to give the {measure.label}."
        )
    weights = np.array([score.weight for score in scores]) * usable
    train, validation, squares = np.nan_to_num(figures[:, :3]).transpose(1, 0, 2)
    repeats = partitions(splits, rows)
    if repeats:
        # cv.glmnet's, within each repeat. With under three rows a fold, rows stand in for folds.
        errors = []
        for part in filter(lambda part: weights[part].any(), repeats):
            mean = np.average(validation[part], axis=0, weights=weights[part])
            by_row = measure.by_row and rows < 3 * len(splits[part])
            spread = squares[part] - mean**2 if by_row else (validation[part] - mean) ** 2
            units = rows if by_row else usable[part].sum()
            variance = np.average(spread, axis=0, weights=weights[part]).clip(0)
            errors.append(np.sqrt(variance / ((units - 1) or np.nan)))
        se = np.mean(errors, axis=0)
    else:
        # Nadeau and Bengio's: the splits share rows, so more of them cannot remove the error.
        weights, count = 1.0 * usable, usable.sum()
        overlap = np.mean([score.overlap for score in scores])
        variance = validation[usable].var(axis=0) * count / ((count - 1) or np.nan)
        se = np.sqrt(variance * (1 / count + overlap))
    train, validation = (np.average(side, axis=0, weights=weights) for side in (train, validation))
    return Curve(lambdas, train, validation, se, np.fmax.reduce(figures[:, 3]), measure)


@dataclass(frozen=True)
class Traced:
    curve: Curve
    kept: list[tuple[int, list[Any]]]  # for each stretch of the grid: its length, and by split

    def kept_at(self, index: int) -> tuple[int, list[Any]]:
        """What each split kept of the stretch that holds this lambda, and its place there."""
        for length, by_split in self.kept:
            if index < length:
                return index, by_split
            index -= length
        raise IndexError(index)


@dataclass(frozen=True)
class Validation:
    runner: Runner
    splits: Sequence[Split]
    rows: int
    measure: Measure

    def trace(
        self,
        label: str,
        source: Shared,
        plans: Sequence[tuple[ModelSpec, Ladder]],
        keep: Any = None,
    ) -> list[Traced]:
        """Each recipe's curve, going down its ladder while that may still improve it.

        `keep` is a function of a Fold, for whatever else is wanted from the same fits.
        """
        traced: dict[int, Traced] = {}
        pending = {
            k: PathRequest(recipe, ladder.lambdas[: ladder.start])
            for k, (recipe, ladder) in enumerate(plans)
        }
        reduce = partial(_score_fold, self.measure, keep)
        while pending:
            results = crossfit(
                self.runner, label, source, list(pending.values()), self.splits, reduce
            )
            for (k, trial), scores in zip(list(pending.items()), results, strict=True):
                curve = _summarise(trial.lambdas, scores, self.splits, self.rows, self.measure)
                kept = [(len(trial.lambdas), [score.kept for score in scores])]
                if k in traced:
                    curve, kept = traced[k].curve.followed_by(curve), traced[k].kept + kept
                traced[k], ladder = Traced(curve, kept), plans[k][1]
                more = ladder.lambdas[len(curve.lambdas) :][: ladder.stride]
                del pending[k]
                if len(more) and curve.may_improve():
                    pending[k] = PathRequest(trial.recipe, more)
        return [traced[k] for k in range(len(plans))]
