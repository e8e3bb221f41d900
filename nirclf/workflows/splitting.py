"""The test hold-out and the validation splits that the options ask for."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.options.fitting import ValidationOptions
from nirclf.read.splits_file import read_splits
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count, quote
from nirclf.validate.forward import Timeline
from nirclf.validate.splits import Sampler, Split, as_splits

_RANDOM_SPLITS = 100  # few rows give a noisy curve, which this many splits smooth
_VALIDATION_FRACTION = 0.3
_FOLDS = 10
_MANY_ROWS = 2000  # beyond this, ten folds are steady enough at a tenth of the cost
_FEWEST_TO_TRAIN = 2  # groups of each class that the hold-out leaves, so that it can be validated


class Stream(IntEnum):
    """Each use of the seed has a stream of its own, so that one option cannot disturb another."""

    HOLD_OUT = 0
    VALIDATION = 1
    OUTER_FOLDS = 2
    CALIBRATION = 3
    HALVES = 4

    def generator(self, seed: int) -> np.random.Generator:
        """This stream's random numbers."""
        return np.random.default_rng([seed, self.value])


class Scheme(NamedTuple):
    """Validation splits, and their description in words."""

    splits: Sequence[Split]
    description: str


def sampler(data: Dataset, stratify: bool = True) -> Sampler:
    """Draws the dataset's samples whole, and its classes in proportion."""
    return Sampler(len(data), data.codes if stratify and data.target.classes else None, data.groups)


def draw_test_rows(data: Dataset, fraction: float, seed: int, by_median: bool) -> Indices:
    """The rows to hold out as a test set. `by_median` stratifies an amount that will be cut."""
    draw = sampler(data)
    if by_median:
        draw = Sampler(len(data), (data.y > np.median(data.y)).astype(np.int64), data.groups)
    return draw.hold_out(fraction, Stream.HOLD_OUT.generator(seed), keep=_FEWEST_TO_TRAIN)


def latest_rows(data: Dataset, fraction: float) -> Split:
    """The test rows of --order, and the earlier ones that train."""
    timeline = _timeline(data)
    if len(timeline.cuts) > 1:  # the first is kept for validation
        timeline = timeline.after(timeline.cuts[0])
    return timeline.hold_out(fraction)


def outer_splits(data: Dataset, options: ValidationOptions, count: int) -> list[Split]:
    """The outer folds of --nested. Those of --order never hold out the earliest rows."""
    if data.times is None:
        rng = Stream.OUTER_FOLDS.generator(options.seed)
        return sampler(data, options.stratify).folds(count, 1, rng)
    timeline = _learnable_timeline(data)
    # The earliest cuts are kept for the validation within the first outer fold.
    kept = min(options.folds or 1, len(timeline.cuts))
    return _forward_folds(timeline.after(timeline.cuts[kept - 1]), count, "--nested")


def draw_splits(data: Dataset, options: ValidationOptions, usual_repeats: int = 0) -> Scheme:
    """The validation splits. Unless the options say, they are folds if `usual_repeats` is given."""
    if options.own_splits is not None:
        return Scheme(list(options.own_splits), count(len(options.own_splits), "given split"))
    if file := options.splits_file:
        held_out = read_splits(file, len(data))
        if data.groups is not None and any(_parts_a_group(data.groups, rows) for rows in held_out):
            raise InputError(f"{file} parts rows that --group keeps together.")
        return Scheme(as_splits(held_out), f"the {count(len(held_out), 'split')} of {file.name}")
    if data.times is not None:
        timeline = _learnable_timeline(data)
        number = options.folds or timeline.usual_folds(_FOLDS)
        words = f"{count(number, 'split')} forwards in time"
        return Scheme(_forward_folds(timeline, number, "--folds"), words)

    draw, rng = sampler(data, options.stratify), Stream.VALIDATION.generator(options.seed)
    asks_for_folds = options.folds or options.repeats
    asks_for_random = options.splits or options.val_fraction
    if asks_for_folds or (not asks_for_random and (usual_repeats or len(data) > _MANY_ROWS)):
        folds, repeats = options.folds or max(2, min(_FOLDS, len(draw.sizes))), options.repeats or 1
        if not asks_for_folds and len(data) <= _MANY_ROWS and folds < len(draw.sizes):
            repeats = usual_repeats
        words = f"{folds} folds" if repeats == 1 else f"{repeats} x {folds} folds"
        return Scheme(draw.folds(folds, repeats, rng), words)
    number, fraction = (
        options.splits or _RANDOM_SPLITS,
        options.val_fraction or _VALIDATION_FRACTION,
    )
    return Scheme(draw.random_splits(number, fraction, rng), count(number, "random split"))


def _timeline(data: Dataset) -> Timeline:
    assert data.times is not None
    timeline = Timeline.of(data.times, data.groups)
    if len(timeline.cuts):
        return timeline
    if np.ptp(data.times):
        raise InputError(
            "--order needs some samples that begin after others end, but all of them overlap in "
            "time. Name a finer --group, or leave --order out."
        )
    raise InputError("--order needs earlier and later training rows, but all are of one time.")


def _learnable_timeline(data: Dataset) -> Timeline:
    """With only the cuts that have something to learn before them: if it can be, every class."""
    timeline = _timeline(data)
    arrivals = timeline.first_ends(data.y)
    if len(arrivals) < 2:
        return timeline
    with_all = timeline.after(arrivals[-1])
    if data.target.classes and len(with_all.cuts) > 1:
        return with_all
    with_two = timeline.after(arrivals[1])
    if not len(with_two.cuts):
        raise InputError(
            f"By --order, {quote(data.target.name)} does not vary until the latest training rows, "
            "so no earlier rows can learn it."
        )
    return with_two


def _forward_folds(timeline: Timeline, number: int, option: str) -> list[Split]:
    if number > len(timeline.cuts):
        raise InputError(
            f"{option} {number} is too many: --order allows {count(len(timeline.cuts), 'split')}, "
            "since each needs earlier rows to learn from, and parts no time or sample."
        )
    return timeline.folds(number)


def _parts_a_group(groups: Indices, held_out: Indices) -> bool:
    return bool(np.isin(groups, groups[held_out]).sum() > len(held_out))
