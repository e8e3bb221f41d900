"""What every command on training data starts from: the training rows and the test rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, cast

import numpy as np

from nirclf.data.dataset import Challenge, Dataset
from nirclf.errors import InputError
from nirclf.explore.checks import Checks, Finding
from nirclf.options.data import USUAL_TEST_FRACTION
from nirclf.options.specification import Specification
from nirclf.read.load import Loaded, load
from nirclf.read.training import cut_target
from nirclf.support.arrays import dense, is_sparse
from nirclf.support.phrases import count, listing, quote
from nirclf.workflows.grouping import (
    find_groups,
    group_challenge,
    group_new_rows,
    lone_sample_warnings,
)
from nirclf.workflows.naming import shared_samples
from nirclf.workflows.recodings import without_recodings
from nirclf.workflows.splitting import draw_test_rows, latest_rows

_CHECKED_CELLS = 2_000_000  # of a sparse table


@dataclass(frozen=True, kw_only=True)
class Study:
    """The rows on each side, and what was noticed while they were sorted out."""

    train: Dataset
    test: Dataset | None
    challenge: Challenge | None = None
    excluded: list[str] = field(default_factory=list)  # the IDs that --exclude left out
    left_out: dict[str, str]  # column: reason
    replicates: Finding
    is_held_out: bool  # whether the test rows were drawn from the same table
    notes: list[str]
    warnings: list[str]

    @cached_property
    def checks(self) -> Checks:
        """The data checks, each computed when first asked for."""
        if not is_sparse(self.train.x):
            return Checks(
                self.train, replace(self.test, x=dense(self.test.x)) if self.test else None
            )
        # They need the zeros too, so they get only the fullest columns.
        filled = np.bincount(cast(Any, self.train.x).indices, minlength=self.train.x.shape[1])
        most = max(1, _CHECKED_CELLS // len(self.train))
        kept = np.sort(np.argsort(-filled, kind="stable")[:most])
        return Checks(self.train.in_full(kept), self.test.in_full(kept) if self.test else None)


def study_to_explore(spec: Specification) -> Study:
    """The rows as they were given, with none held out."""
    return make_study(load(spec.data), spec, holds_out=False)


def study_to_fit(spec: Specification, reads_test_labels: bool = True) -> Study:
    """The rows of a fit, with a test set held out if none was given."""
    # Reading mostly waits, on a file or on a process, so numba starts up meanwhile.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(load, spec.data, reads_test_labels)
        from nirclf.learners.glm.kernels.jit import load_runtime

        if not reading.done():
            load_runtime()
        study = make_study(reading.result(), spec, holds_out=True)
    if not is_sparse(study.train.x):
        study = without_recodings(study, spec.data)
    if study.test and not reads_test_labels:
        return replace(study, test=replace(study.test, y=np.full(len(study.test), np.nan)))
    return study


def make_study(loaded: Loaded, spec: Specification, holds_out: bool) -> Study:
    """Group the rows, part them, and learn what depends on which rows train."""
    if spec.validation.has_given_splits:
        _check_all_rows_train(loaded)
    replicates, groups = find_groups(loaded.train, spec)
    whole, test = replace(loaded.train, groups=groups), loaded.test
    notes = [*loaded.training.notes, *_sorting_notes(loaded, spec)]
    train = _without_weightless_rows(whole, spec)
    if len(train) < len(whole):
        notes.append(f"Left out for a weight of 0: {count(len(whole) - len(train), 'row')}.")
    if test and spec.data.test_fraction:
        raise InputError("There is a test set already, so --test-fraction cannot apply.")
    if test:
        test, test_notes = group_new_rows(test)
        notes += test_notes
    elif holds_out:
        train, test, note = _hold_out(train, spec)
        notes.append(note)
    challenge = _challenge(loaded, train)
    if len(train) < len(whole):
        test = test.with_levels_of(train) if test else None
        train = train.with_levels_of(train)
    if spec.data.cut == "median":
        target = cut_target(train.target.name, float(np.median(train.y)), spec.data.positive)
        train = replace(train, y=target.apply_cut(train.y), target=target)
        test = replace(test, y=target.apply_cut(test.y), target=target) if test else None
        if challenge:
            challenge = challenge._replace(rows=replace(challenge.rows, target=target))

    warnings = list(loaded.training.warnings)
    warnings += test.level_warnings(train.columns.levels) if test else []
    warnings += _shared_sample_warnings(loaded, spec)
    warnings += _early_test_warnings(train, loaded.test, spec)
    if loaded.train.groups is not None:
        warnings += lone_sample_warnings(train, spec.data.group)
    return Study(
        train=train,
        test=test,
        challenge=challenge,
        excluded=list(spec.data.exclude),
        left_out=loaded.training.left_out,
        replicates=replicates,
        is_held_out=test is not None and loaded.test is None,
        notes=notes,
        warnings=warnings,
    )


def _check_all_rows_train(loaded: Loaded) -> None:
    sorting, reason = loaded.training.sorting, "--splits-file counts the rows of the whole file"
    if loaded.training.unlabelled:
        raise InputError(f"{reason}, so each needs a {quote(loaded.train.target.name)}.")
    if sorting.exclusion.rows:
        raise InputError(f"{reason}, so --exclude cannot take any.")
    if sorting.challenge:
        raise InputError(f"{reason}, so none can be set apart as foreign.")


def _sorting_notes(loaded: Loaded, spec: Specification) -> list[str]:
    """What became of the rows that neither train nor test."""
    notes = []
    if spec.data.exclude:
        sizes = [sorting.exclusion.rows for sorting in loaded.sortings]
        sides = zip(sizes, ("training row", "test row"), strict=True)
        rows = " and ".join(count(size, noun) for size, noun in sides if size)
        notes.append(f"Left out by --exclude {listing(spec.data.exclude)}: {rows}.")
    challenges = [sorting.challenge for sorting in loaded.sortings if sorting.challenge]
    if materials := [label for one in challenges for label in one.materials]:
        notes.append(
            f"Set apart as foreign, for the model to refuse: {count(len(materials), 'row')} of "
            f"{listing(dict.fromkeys(materials))}."
        )
    return notes + [note for sorting in loaded.sortings for note in sorting.notes]


def _challenge(loaded: Loaded, train: Dataset) -> Challenge | None:
    """The foreign rows of both tables, in the levels that the training rows have."""
    parts = [group_challenge(one.challenge) for one in loaded.sortings if one.challenge]
    if not parts:
        return None
    rows, materials = reduce(Challenge.followed_by, parts)
    return Challenge(rows.with_levels_of(train), materials)


def _early_test_warnings(train: Dataset, test: Dataset | None, spec: Specification) -> list[str]:
    if test is None or test.times is None or train.times is None:
        return []
    early = int((test.times < train.times.max()).sum())
    if not early:
        return []
    return [
        f"By {quote(spec.data.order or '')}, the latest training rows come after {early:,} of the "
        f"{count(len(test), 'test row')}, so the test error is not that of a forecast."
    ]


def _shared_sample_warnings(loaded: Loaded, spec: Specification) -> list[str]:
    """A warning if the given test rows have samples of the training rows, declared or inferred."""
    train, test = loaded.train, loaded.test
    if loaded.shared:
        sample, rows = quote(spec.data.group or ""), loaded.shared
    elif test and test.groups is None and (shared := shared_samples(train, test)):
        heading, rows = shared
        sample = f"sample, going by {quote(heading)},"
    else:
        return []
    return [
        f"The {sample} of {count(rows, 'test row')} is in the training rows too, "
        "which flatters the test error."
    ]


def _without_weightless_rows(data: Dataset, spec: Specification) -> Dataset:
    if data.weights is None or data.weights.all() or spec.validation.has_given_splits:
        return data
    if not data.weights.any():
        raise InputError(f"Every row's {quote(spec.data.weights or 'weight')} is 0.")
    return data.take(np.flatnonzero(data.weights))


def _hold_out(data: Dataset, spec: Specification) -> tuple[Dataset, Dataset | None, str]:
    """The training rows, the test rows, and a note that says how they were parted."""
    fraction, seed = spec.data.test_fraction, spec.validation.seed
    fraction = USUAL_TEST_FRACTION if fraction is None else fraction
    if fraction and data.times is not None:
        return _hold_out_latest(data, fraction, spec.data.order or "")
    held = np.arange(0)
    if fraction and not spec.validation.has_given_splits:
        held = draw_test_rows(data, fraction, seed, by_median=spec.data.cut == "median")
    if not len(held):
        return data, None, "There is no test set: every row is used for training."
    note = (
        f"No test set was given, so {len(held):,} of the {len(data):,} rows are held out as one "
        f"(--test-fraction {fraction:g}, --seed {seed}); "
        "every command that fits holds out the same rows."
    )
    return data.take(np.delete(np.arange(len(data)), held)), data.take(held), note


def _hold_out_latest(data: Dataset, fraction: float, order: str) -> tuple[Dataset, Dataset, str]:
    split = latest_rows(data, fraction)
    train, test = data.take(split.train(len(data))), data.take(split.held_out)
    note = (
        f"No test set was given, so the latest {len(test):,} of the {len(data):,} rows by "
        f"{quote(order)} are held out as one (--test-fraction {fraction:g})."
    )
    if spanning := len(data) - len(train) - len(test):
        note += f" Left out, as their samples span both periods: {count(spanning, 'row')}."
    return train, test, note
