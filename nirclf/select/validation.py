"""Trace validation curves, going along each grid for as long as that may pay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nirclf.learners.grid import Grid
from nirclf.parallel.threads import Runner, Shared
from nirclf.select.curve import Curve
from nirclf.select.fold_scores import score_fold, summarise
from nirclf.support.arrays import Floats
from nirclf.validate.folds import Fold, ModelSpec, PathRequest, crossfit
from nirclf.validate.measures import Measure
from nirclf.validate.splits import Split


@dataclass(frozen=True)
class Traced:
    """A curve, and what was kept of the fits behind it."""

    curve: Curve
    kept: list[tuple[int, list[Any]]]  # for each stretch of the grid: its length, and by split

    def followed_by(self, other: "Traced") -> "Traced":
        """This, continued along more of the grid."""
        return Traced(self.curve.followed_by(other.curve), self.kept + other.kept)

    def kept_at(self, index: int) -> tuple[int, list[Any]]:
        """A model's place in its stretch of the grid, and what each split kept of that stretch."""
        for length, by_split in self.kept:
            if index < length:
                return index, by_split
            index -= length
        raise IndexError(index)


@dataclass(frozen=True)
class Validation:
    """Splits of the training rows, and the measure that models are judged by on them."""

    runner: Runner
    splits: Sequence[Split]
    rows: int
    measure: Measure
    traces_training: bool = True  # if not, a curve's training figures are 0, and cost nothing

    def trace(
        self,
        label: str,
        source: Shared,
        plans: Sequence[tuple[ModelSpec, Grid]],
        keep: Callable[[Fold], Any] | None = None,
    ) -> list[Traced]:
        """Each model's curve. `keep` takes whatever else is wanted from the same fits."""
        traced: dict[int, Traced] = {}
        pending = {
            k: PathRequest(spec, grid.values[: grid.start]) for k, (spec, grid) in enumerate(plans)
        }
        while pending:
            stretches = self._trace_stretches(label, source, list(pending.values()), keep)
            for k, stretch in zip(pending, stretches, strict=True):
                traced[k] = traced[k].followed_by(stretch) if k in traced else stretch
            # Plans that were given one and the same grid go on together.
            promising = {id(plans[k][1]) for k in pending if traced[k].curve.may_improve()}
            for k in list(pending):
                spec, grid = plans[k]
                more = grid.values[len(traced[k].curve.grid) :][: grid.stride]
                del pending[k]
                if len(more) and id(grid) in promising:
                    pending[k] = PathRequest(spec, more)
        return [traced[k] for k in range(len(plans))]

    def held_out_responses(self, source: Shared, spec: ModelSpec, tuning: float) -> Floats:
        """One model's answers for each split's held-out rows in turn: (classes, rows)."""
        request = PathRequest(spec, np.array([tuning]))
        (by_split,) = crossfit(
            self.runner, "Predicting held-out rows", source, [request], self.splits, _responses
        )
        return np.concatenate(by_split, axis=-1)

    def _trace_stretches(
        self,
        label: str,
        source: Shared,
        requests: list[PathRequest],
        keep: Callable[[Fold], Any] | None,
    ) -> list[Traced]:
        reduce = partial(score_fold, self.measure, keep, with_training=self.traces_training)
        results = crossfit(self.runner, label, source, requests, self.splits, reduce)
        return [
            Traced(
                summarise(request.values, scores, self.splits, self.rows, self.measure),
                [(len(request.values), [score.kept for score in scores])],
            )
            for request, scores in zip(requests, results, strict=True)
        ]


def path_responses(fold: Fold) -> Floats:
    """What each model of a fold's path says of its held-out rows."""
    return fold.fit.spec.link.respond(fold.fit.as_risks(fold.held_out_scores))


def _responses(fold: Fold) -> Floats:
    return path_responses(fold)[0]
