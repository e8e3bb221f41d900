"""Set a model's limits, from what it says of training samples while they are held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import CertificationError, InputError
from nirclf.model.acceptance.held_out import HeldOut
from nirclf.model.acceptance.limits import FixedLimits, HeldOutLimits, Limits
from nirclf.model.acceptance.novelty import Novelty, learn_novelty
from nirclf.model.acceptance.readings import ReadingsNovelty
from nirclf.model.model import Model
from nirclf.parallel.threads import Runner
from nirclf.prepare.preparation import pretreat
from nirclf.select.validation import Validation
from nirclf.support.arrays import Flags, Floats, Indices, is_sparse
from nirclf.support.phrases import count
from nirclf.support.samples import Samples
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec
from nirclf.validate.splits import Split
from nirclf.workflows.splitting import Scheme, Stream, sampler
from nirclf.workflows.tuning import Tuning

_FOLDS = 10  # each fold's model then has nearly the final one's rows, and so nearly its errors
# Among few samples, the loss of a tenth often takes a row's only near neighbour. The limits would
# then be too wide, and would hang on the seed. More folds cost little there.
_FEW_SAMPLES = 100
_FOLDS_OF_FEW = 20
_MOST_RECORDS = 2000  # rows; they fix a 99% limit well enough, and bound the saved model


class Pipeline(NamedTuple):
    """A member of a model, as the fold loop can fit it again."""

    chain: Chain
    spec: ModelSpec
    tuning: float


class HeldOutRows(NamedTuple):
    """Training rows, and what the model said of each without having seen it."""

    rows: Indices  # split by split
    responses: Floats
    scheme: str


@dataclass(frozen=True)
class Calibration:
    """The folds that set the limits, and the part of those limits that every run shares."""

    tuning: Tuning

    @cached_property
    def scheme(self) -> Scheme:
        """The user's own splits where they say something of the data; else fresh folds."""
        tuning, train = self.tuning, self.tuning.train
        options, draw = tuning.spec.validation, sampler(train)
        if options.has_given_splits or tuning.spec.data.order:
            splits, words = tuning.scheme
            if len(splits) > _FOLDS:
                splits, words = splits[:_FOLDS], f"the first {_FOLDS} of {words}"
            return Scheme(splits, words)
        if len(draw.sizes) < 2:
            return Scheme([], "")
        # Not the folds that chose the model, on which it looks a little better than it is.
        samples = len(draw.sizes)
        folds = min(_FOLDS_OF_FEW if samples <= _FEW_SAMPLES else _FOLDS, samples)
        splits = draw.folds(folds, 1, Stream.CALIBRATION.generator(options.seed))
        needed = 1 + np.searchsorted(
            np.cumsum([len(one.held_out) for one in splits]), _MOST_RECORDS
        )
        if tuning.spec.data.group or needed >= folds:  # each batch is to be reported
            return Scheme(splits, count(folds, "fold"))
        return Scheme(splits[:needed], f"{needed} of {folds} folds")

    def held_out(self, model: Model, pipelines: Sequence[Pipeline]) -> HeldOutRows | None:
        """The model's answers for the held-out rows; None if its pipelines cannot give any."""
        splits = self.scheme.splits
        if not splits:
            return None
        rows = np.concatenate([split.held_out for split in splits])
        try:
            responses = self._responses(pipelines)
        except (InputError, CertificationError):  # a fold has too few rows for what was asked
            return None
        # A model of one class has no pipelines, and only one answer.
        mean = model.blend(responses) if responses else np.ones((1, len(rows)))
        return HeldOutRows(rows, mean, self.scheme.description)

    def _responses(self, pipelines: Sequence[Pipeline]) -> list[Floats]:
        """The tasks are the splits of a lone pipeline, or else whole pipelines."""
        tuning, validation = self.tuning, self.tuning.validation_on(self.scheme.splits)
        if len(pipelines) == 1:
            ((chain, spec, value),) = pipelines
            return [validation.held_out_responses(tuning.shared_source(chain), spec, value)]
        work = partial(_refit, replace(validation, runner=Runner(1)), bool(tuning.spec.data.impute))
        return list(tuning.runner.map("Setting the limits", work, tuning.shared_train, pipelines))

    def limits(self, model: Model, held_out: HeldOutRows | None) -> Limits:
        """The limits that these answers support."""
        if held_out is None or not self._recorded.any():
            return FixedLimits()
        train, recorded = self.tuning.train, self._recorded
        rows = held_out.rows[recorded]
        novelty, scores = self._novelty or (None, np.full(len(rows), np.nan))
        samples = Samples.of(rows if train.groups is None else train.groups[rows], len(rows))
        amounts = None if train.target.classes else (float(train.y.min()), float(train.y.max()))
        return HeldOutLimits(
            novelty=novelty,
            held_out=HeldOut(
                samples.of_row, train.y[rows], held_out.responses[:, recorded], scores
            ),
            amounts=amounts,
            means=_column_means(train),
            readings=self._readings(model, scores) if novelty else None,
        )

    def _readings(self, model: Model, whole_scores: Floats) -> ReadingsNovelty | None:
        """The distance for a cheaper instrument, if the model was made for one."""
        train, columns = self.tuning.train, np.array(model.from_readings.needs, np.int64)
        if not self.tuning.budget or not len(columns) or is_sparse(train.x):
            return None
        x = train.x
        if model.bandwidth:
            preparation = model.members[0].preparation
            x, channels = preparation.filled(x).copy(), train.columns.channels
            x[:, channels] = preparation.treatments[0].apply(x[:, channels])
        # So few channels are no spectrum, even if they are neighbours.
        few = replace(train.columns.take(columns.tolist()), runs=(), sure_channels=frozenset())
        learnt = self._learn_novelty(replace(train, x=x[:, columns], columns=few))
        return ReadingsNovelty.of(learnt[0], columns, learnt[1], whole_scores) if learnt else None

    @cached_property
    def _recorded(self) -> Flags:
        """Which of the splits' held-out rows, in turn, set the limits."""
        train, splits = self.tuning.train, self.scheme.splits
        if not splits:
            return np.zeros(0, bool)
        usable = np.concatenate([_could_be_known(train, split) for split in splits])
        if usable.sum() > _MOST_RECORDS:
            rng = Stream.CALIBRATION.generator(self.tuning.spec.validation.seed)
            usable[rng.permutation(np.flatnonzero(usable))[_MOST_RECORDS:]] = False
        return usable

    @cached_property
    def _novelty(self) -> tuple[Novelty, Floats] | None:
        return self._learn_novelty(self.tuning.train)

    def _learn_novelty(self, train: Dataset) -> tuple[Novelty, Floats] | None:
        splits = self.scheme.splits
        by_split = np.split(self._recorded, np.cumsum([len(one.held_out) for one in splits])[:-1])
        thinned = [
            replace(split, held_out=split.held_out[kept], given_train=split.train(len(train)))
            for split, kept in zip(splits, by_split, strict=True)
            if kept.any()
        ]
        # This work is small, so it stays on the local threads.
        runner = self.tuning.runner
        return learn_novelty(train, thinned, Runner(runner.jobs, runner.progress))


def _refit(validation: Validation, impute: bool, train: Dataset, pipeline: Pipeline) -> Floats:
    source = pretreat(train, pipeline.chain, impute)
    return validation.held_out_responses(source, pipeline.spec, pipeline.tuning)


def _could_be_known(train: Dataset, split: Split) -> Flags:
    """Which held-out rows count, and are of a class that the split's training rows have."""
    usable = np.ones(len(split.held_out), bool)
    if train.weights is not None:
        usable &= train.weights[split.held_out] > 0
    if train.target.classes:
        learnt = np.bincount(
            train.codes[split.train(len(train))], minlength=len(train.target.classes)
        )
        usable &= learnt[train.codes[split.held_out]] > 0
    return usable


def _column_means(train: Dataset) -> Floats:
    means = train.x.mean(axis=0)
    for j in train.columns_with_gaps:
        known = train.x[~np.isnan(train.x[:, j]), j]
        means[j] = known.mean() if len(known) else np.nan
    return means
