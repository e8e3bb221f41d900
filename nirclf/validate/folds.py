"""The only fold loop: prepare and fit on a split's training rows, then look at the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.glm.family import Task
from nirclf.learners.glm.path import KKT_TOLERANCE, LambdaPath
from nirclf.model.model import Member
from nirclf.parallel.threads import Runner, Shared
from nirclf.prepare.balance import Sample, balance
from nirclf.prepare.preparation import Preparation, Pretreated
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.splits import Split

Reduced = TypeVar("Reduced")
REFIT_AIM = 1e-9  # on collinear columns, coefficients need more accuracy than predictions do


@dataclass(frozen=True)
class ModelSpec:
    """How to fit, short of the rows and the lambda."""

    link: str
    penalty: str = "l1"
    l1_ratio: float = 1.0
    standardize: bool = True
    unpenalized: frozenset[int] = frozenset()  # input columns
    balance: str = "none"
    seed: int = 0

    @classmethod
    def of(cls, link: str, penalty: str, l1_ratio: float, standardize: bool) -> "ModelSpec":
        """`l1_ratio` counts only for the elastic net, and scaling only with a penalty."""
        share = {"l1": 1.0, "enet": l1_ratio}.get(penalty, 0.0)
        return cls(link, penalty, share, standardize or penalty == "none")


class PathRequest(NamedTuple):
    recipe: ModelSpec
    lambdas: Floats


@dataclass(frozen=True)
class PreparedFit:
    """A recipe's problem on some training rows. `design` has every row of the dataset."""

    source: Pretreated
    recipe: ModelSpec
    rows: Indices
    preparation: Preparation
    design: Floats
    task: Task

    def fit(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> LambdaPath:
        return self.task.fit(lambdas, aim)

    def refit(self, lambda_: float) -> Member:
        return self.member(self.fit(np.array([lambda_]), REFIT_AIM), 0)

    def member(self, path: LambdaPath, index: int) -> Member:
        coefficients = np.zeros((path.offsets.shape[1], path.width))
        coefficients[:, path.columns] = path.slopes[index]
        weights = self.source.data.weights
        shares = np.bincount(
            self.rows, None if weights is None else weights[self.rows], len(self.design)
        )
        shares = shares / shares.sum()
        means, step = shares @ self.design, max(1, 500_000 // len(shares))
        blocks = (slice(at, at + step) for at in range(0, len(means), step))
        variances = np.concatenate(
            [shares @ (self.design[:, at] - means[at]) ** 2 for at in blocks]
        )
        return Member(
            self.source.for_new_rows(self.preparation, self.rows),
            self.recipe.link,
            path.offsets[index],
            coefficients,
            means,
            np.sqrt(variances),
            self.recipe.penalty,
            self.recipe.l1_ratio,
            float(path.lambdas[index]),
            self.recipe.standardize,
            float(path.kkt[index]),
        )


def prepare_fit(source: Pretreated, recipe: ModelSpec, split: Split | None = None) -> PreparedFit:
    """Learn the preparation and balance the classes, from the training rows alone."""
    data = source.data
    rows = np.arange(len(data)) if split is None else split.train(len(data))
    free = frozenset(data.columns.levels) if recipe.penalty == "none" else recipe.unpenalized
    preparation, numbers = source.learn(rows, free)
    codes = preparation.codes(data.x)
    design = preparation.encode(numbers, codes)
    sample = Sample(numbers, codes, data.y, data.weights, rows)
    if recipe.balance != "none":
        entropy = np.random.SeedSequence([recipe.seed, 0 if split is None else split.number + 1])
        sample = balance(sample, recipe.balance, int(entropy.generate_state(1)[0]))
    unpenalized = None
    if recipe.unpenalized:
        unpenalized = np.flatnonzero(np.isin(preparation.sources, list(recipe.unpenalized)))
        if not (recipe.unpenalized - data.columns.levels.keys()) <= set(
            preparation.sources.tolist()
        ):
            raise InputError(
                "--unpenalized lists a channel that the pre-treatment merges or cuts away."
            )
    task = Task(
        design if sample.numbers is numbers else preparation.encode(sample.numbers, sample.codes),
        sample.y,
        sample.rows,
        recipe.link,
        len(data.target.classes),
        recipe.l1_ratio,
        sample.weights,
        unpenalized,
        recipe.standardize,
        recipe.penalty,
    )
    return PreparedFit(source, recipe, rows, preparation, design, task)


@dataclass(frozen=True)
class Fold:
    """What a reducer is given: one split's fit."""

    posed: PreparedFit
    held_out: Indices
    path: LambdaPath

    @property
    def data(self) -> Dataset:
        return self.posed.source.data

    def held_out_scores(self) -> Floats:
        return self.path.scores(self.path.narrow(self.posed.design[self.held_out]))

    def all_scores(self) -> Iterator[Floats]:
        """Every row's linear predictors, a few lambdas at a time, to bound the memory."""
        path, posed = self.path, self.posed
        rows = len(posed.design)
        if (
            path.fitted is not None
            and posed.recipe.balance == "none"
            and posed.task.weights is None
        ):
            scores = np.zeros((*path.offsets.shape, rows))
            scores[:, :, posed.rows], scores[:, :, self.held_out] = (
                path.fitted,
                self.held_out_scores(),
            )
            yield scores
            return
        narrowed, step = (
            path.narrow(posed.design),
            max(10, 200_000 // (rows * path.offsets.shape[1])),
        )
        for start in range(0, len(path.lambdas), step):
            yield path.scores(narrowed, slice(start, start + step))


def crossfit(
    runner: Runner,
    label: str,
    source: Shared,
    trials: Sequence[PathRequest],
    splits: Sequence[Split],
    reduce: Callable[[Fold], Reduced],
) -> list[list[Reduced]]:
    """For each trial, what `reduce` keeps of each split's fit. `source` is a shared Pretreated."""
    work = [(trial, split) for trial in trials for split in splits]
    results = list(runner.map(label, partial(_fit_split, reduce), source, work))
    return [results[at : at + len(splits)] for at in range(0, len(work), len(splits))]


def _fit_split(
    reduce: Callable[[Fold], Reduced], source: Pretreated, work: tuple[PathRequest, Split]
) -> Reduced:
    trial, split = work
    posed = prepare_fit(source, trial.recipe, split)
    return reduce(Fold(posed, split.held_out, posed.fit(trial.lambdas)))
