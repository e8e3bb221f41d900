"""The only fold loop: prepare and fit on a split's training rows, then look at the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.grid import Grid
from nirclf.learners.links import Link
from nirclf.learners.protocols import Design, FittedPath, Learner
from nirclf.parallel.threads import Runner, Shared
from nirclf.prepare.balance import Sample, balance, class_shares
from nirclf.prepare.preparation import Preparation, Pretreated
from nirclf.prepare.prices import price_columns
from nirclf.support.arrays import Floats, Indices, dense
from nirclf.validate.splits import Split

Reduced = TypeVar("Reduced")
_SCORES_AT_ONCE = 200_000  # few enough to stay in the processor's cache
_MOST_SCORES = 2_000_000  # unless one model has more
_FEWEST_MODELS_AT_ONCE = 10  # fewer would make each product read the columns for little work


@dataclass(frozen=True)
class ModelSpec:
    """How to fit, short of the rows and the value of the learner's parameter."""

    learner: Learner
    link: Link
    standardize: bool = True
    unpenalized: frozenset[int] = frozenset()  # input columns
    balance: str = "none"
    seed: int = 0

    def is_prepared_like(self, other: "ModelSpec") -> bool:
        """Whether the two differ only in a learner that would be given the same design."""
        ours, theirs = self.learner, other.learner
        return (
            replace(other, learner=ours) == self
            and ours.is_penalised == theirs.is_penalised
            and bool(ours.max_features) == bool(theirs.max_features)
        )


class PathRequest(NamedTuple):
    """A model to fit at each of some values."""

    spec: ModelSpec
    values: Floats


@dataclass(frozen=True)
class PreparedFit:
    """A model's problem on some training rows, ready to be fitted at any values."""

    source: Pretreated
    spec: ModelSpec
    rows: Indices
    preparation: Preparation
    x: Floats  # the prepared columns of every row of the dataset, held out or not
    design: Design  # what the learner sees, after any balancing

    @cached_property
    def offsets(self) -> Floats:
        """For each output, what turns a balanced fit's scores back into those of risks."""
        if self.spec.balance == "none":
            return np.zeros(1)
        data, design, prior_scores = self.source.data, self.design, self.spec.link.prior_scores
        real = class_shares(data.y, self.rows, data.weights, design.classes)
        balanced = class_shares(design.y, design.rows, design.weights, design.classes)
        return prior_scores(real) - prior_scores(balanced)

    def as_risks(self, scores: Floats) -> Floats:
        """Scores of shape (..., outputs, rows), with the offsets."""
        return scores + self.offsets[:, None] if self.offsets.any() else scores

    def for_spec(self, spec: ModelSpec, split: Split | None = None) -> "PreparedFit":
        """Another model's problem on the same rows, with whatever work the two can share."""
        if spec.is_prepared_like(self.spec):
            return replace(self, spec=spec)
        return prepare_fit(self.source, spec, split)

    def check_optimum_exists(self) -> None:
        """Refuse unpenalised columns that leave the fit with no finite optimum."""
        if self.spec.unpenalized:
            self.spec.learner.check_optimum_exists(self.design, self.preparation.names)

    def grid(self) -> Grid:
        """The learner's own grid for these rows."""
        return self.spec.learner.grid(self.design)

    def fit_path(self, values: Floats, is_final: bool = False) -> FittedPath:
        """Fit each value."""
        return self.spec.learner.fit_path(self.design, values, is_final)


def prepare_fit(source: Pretreated, spec: ModelSpec, split: Split | None = None) -> PreparedFit:
    """Learn the preparation and balance the classes, from the training rows alone."""
    data = source.data
    rows = np.arange(len(data)) if split is None else split.train(len(data))
    free = spec.unpenalized if spec.learner.is_penalised else frozenset(data.columns.levels)
    preparation, numbers = source.learn(rows, free)
    codes = preparation.codes(data.x)
    x = preparation.encode(numbers, codes)
    sample = Sample(numbers, codes, data.y, data.weights, rows)
    if spec.balance != "none":
        entropy = np.random.SeedSequence([spec.seed, 0 if split is None else split.number + 1])
        if spec.balance == "smote":  # it makes new rows between neighbours
            numbers = dense(numbers)
        sample = balance(
            sample._replace(numbers=numbers), spec.balance, int(entropy.generate_state(1)[0])
        )
    has_new_rows = sample.numbers is not numbers
    unpenalized, budget = (
        _prepared_columns(preparation, spec.unpenalized),
        spec.learner.max_features,
    )
    design = Design(
        x=preparation.encode(sample.numbers, sample.codes) if has_new_rows else x,
        y=sample.y,
        rows=sample.rows,
        link=spec.link,
        classes=len(data.target.classes),
        weights=sample.weights,
        unpenalized=unpenalized,
        standardize=spec.standardize,
        prices=price_columns(preparation, unpenalized, budget) if budget else None,
    )
    return PreparedFit(source, spec, rows, preparation, x, design)


def _prepared_columns(preparation: Preparation, unpenalized: frozenset[int]) -> Indices | None:
    if not unpenalized:
        return None
    numeric = unpenalized - preparation.columns.levels.keys()
    if not numeric <= set(preparation.sources.tolist()):
        raise InputError(
            "--unpenalized lists a channel that the pre-treatment merges or cuts away."
        )
    return np.flatnonzero(np.isin(preparation.sources, list(unpenalized)))


@dataclass(frozen=True)
class Fold:
    """What a reducer is given: one split's fit."""

    fit: PreparedFit
    held_out: Indices
    path: FittedPath

    @property
    def data(self) -> Dataset:
        """All the rows, on either side of the split."""
        return self.fit.source.data

    @cached_property
    def held_out_scores(self) -> Floats:
        """Each model's scores of the held-out rows: (models, outputs, rows)."""
        return self.path.scores(self._narrow(self.fit.x[self.held_out]))

    def all_scores(self) -> Iterator[Floats]:
        """Every row's scores, a few models at a time, to bound the memory."""
        fit, known = self.fit, self.path.training_scores
        rows, models = fit.x.shape[0], len(self.path.kkt)
        if known is not None and fit.spec.balance == "none" and fit.design.weights is None:
            scores = np.zeros((*known.shape[:2], rows))
            scores[:, :, fit.rows] = known
            scores[:, :, self.held_out] = self.held_out_scores
            yield scores
            return
        outputs = len(fit.spec.link.output_names(self.data.target.classes))
        step = max(_FEWEST_MODELS_AT_ONCE, _SCORES_AT_ONCE // (rows * outputs))
        step = min(step, max(1, _MOST_SCORES // (rows * outputs)))
        narrowed = self._narrow(fit.x)
        for start in range(0, models, step):
            yield self.path.scores(narrowed, slice(start, start + step))

    def _narrow(self, x: Floats) -> Floats:
        used = self.path.columns
        return x if len(used) == x.shape[1] else x[:, used]


def crossfit(
    runner: Runner,
    label: str,
    source: Shared,
    requests: Sequence[PathRequest],
    splits: Sequence[Split],
    reduce: Callable[[Fold], Reduced],
) -> list[list[Reduced]]:
    """For each request, what `reduce` keeps of each split's fit. `source` is a Pretreated."""
    by_split = runner.map(label, partial(_fit_split, reduce, requests), source, splits)
    return [list(by_request) for by_request in zip(*by_split, strict=True)]


def _fit_split(
    reduce: Callable[[Fold], Reduced],
    requests: Sequence[PathRequest],
    source: Pretreated,
    split: Split,
) -> list[Reduced]:
    fit, results = prepare_fit(source, requests[0].spec, split), []
    for request in requests:
        fit = fit.for_spec(request.spec, split)
        results.append(reduce(Fold(fit, split.held_out, fit.fit_path(request.values))))
    return results
