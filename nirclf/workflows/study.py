"""What every fitting command starts from: the training rows, the test rows and the splits."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.explore.checks import Checks, Finding
from nirclf.options.options import Settings
from nirclf.read.load import Loaded, load
from nirclf.read.splits_file import read_splits
from nirclf.read.training import Training, cut_target
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.replicates import find_replicates, merge_groups
from nirclf.validate.splits import Sampler, Split, as_splits

_RANDOM_SPLITS, _VALIDATION_FRACTION, _FOLDS, _MANY_ROWS = 100, 0.3, 10, 2000
# Each use of the seed has a stream of its own, so that one option cannot disturb another.
_HOLD_OUT, _VALIDATION, OUTER_FOLDS = range(3)


@dataclass(frozen=True)
class Study:
    settings: Settings
    train: Dataset
    test: Dataset | None
    left_out: dict[str, str]
    replicates: Finding
    is_held_out: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.train, self.test)

    def warn_of_data(self, is_unpenalised: bool) -> None:
        """Add the findings that bear on a fit's result."""
        checks, settings = self.checks, self.settings
        if not len(checks.varies):
            raise InputError("No feature varies among the training rows, so nothing can be fitted.")
        findings = [self.replicates, checks.duplicate_columns(), checks.giveaways()]
        if self.train.target.classes:
            findings.append(checks.rare_classes())
            if settings.given.isdisjoint({"balance", "threshold", "measure", "weights"}):
                findings.append(checks.imbalance())
        if is_unpenalised and not settings.pretreat:
            findings += [checks.rows_per_feature(True), checks.collinearity(True)]
        # In a narrow table, far-out rows are just the tails of skewed columns.
        if self.train.is_spectral:
            findings.append(checks.outliers())
        if not self.is_held_out:
            findings += [checks.repeated_test_rows(), checks.drift()]
        self.warnings.extend(finding.warning for finding in findings if finding.is_problem)


def open_study(settings: Settings, *, for_fitting: bool = True, test_labels: bool = True) -> Study:
    training, test, shared = (
        _load_beside_solver(settings, test_labels) if for_fitting else load(settings)
    )
    replicates, groups = _find_groups(training, settings)
    whole = train = replace(training.rows, groups=groups)
    notes, warnings = list(training.notes), []
    if train.weights is not None and not train.weights.all() and not settings.splits_file:
        if not train.weights.any():
            raise InputError(f"Every row's {quote(settings.weights or '')} is 0.")
        train = train.take(np.flatnonzero(train.weights))
        notes.append(f"Left out for a weight of 0: {count(len(whole) - len(train), 'row')}.")

    is_held_out = False
    if test is None and for_fitting:
        train, test, note = _hold_out(train, settings)
        notes.append(note)
        is_held_out = test is not None
        if test and not test_labels:
            test = replace(test, y=np.full(len(test), np.nan))
    elif test and "test_fraction" in settings.given and settings.test_fraction:
        raise InputError("There is a test set already, so --test-fraction cannot apply.")
    if len(train) < len(whole):
        train, test = train.with_levels_of(train), test and test.with_levels_of(train)
    if settings.cut == "median":
        target = cut_target(train.target.name, float(np.median(train.y)), settings.positive)
        train = replace(train, y=target.apply_cut(train.y), target=target)
        test = test and replace(test, y=target.apply_cut(test.y), target=target)
    if for_fitting:
        _check_target(train, settings)

    if test:
        warnings += test.level_warnings(train.columns.levels)
    if shared:
        warnings.append(
            f"The {quote(settings.group or '')} of {count(shared, 'test row')} is in the training "
            "rows too, which flatters the test error."
        )
    return Study(settings, train, test, training.left_out, replicates, is_held_out, notes, warnings)


def _hold_out(data: Dataset, settings: Settings) -> tuple[Dataset, Dataset | None, str]:
    held = np.arange(0)
    if settings.test_fraction and not settings.splits_file:
        draw = sampler(data)
        if settings.cut == "median":  # only to stratify; the cut itself is learnt afterwards
            draw = Sampler(len(data), 1 * (data.y > np.median(data.y)), data.groups)
        rng = np.random.default_rng([settings.seed, _HOLD_OUT])
        held = draw.hold_out(settings.test_fraction, rng, keep=2)
    if not len(held):
        return data, None, "There is no test set: every row is used for training."
    note = (
        f"No test set was given, so {len(held):,} of the {len(data):,} rows are held out as one "
        f"(--test-fraction {settings.test_fraction:g}, --seed {settings.seed}); "
        "select-lambda, evaluate and search hold out the same rows."
    )
    return data.take(np.delete(np.arange(len(data)), held)), data.take(held), note


def _load_beside_solver(settings: Settings, test_labels: bool) -> Loaded:
    """Reading mostly waits, on a file or on a process, so numba starts up meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(load, settings, test_labels)
        from nirclf.learners.glm.kernels.jit import load_runtime

        if not reading.done():
            load_runtime()
        return reading.result()


def _find_groups(training: Training, settings: Settings) -> tuple[Finding, Indices | None]:
    train = training.rows
    if train.groups is not None:
        result = f"Rows are grouped by {quote(settings.group or '')}."
        return Finding("Replicates", result), train.groups
    groups = find_replicates(train.x, train.columns.numeric, len(train.target.classes))
    kind = "copies or near-copies"
    # Merging several ID columns, such as sample and scan number, could chain every row together.
    for name in sorted(training.samples, key=lambda name: -training.samples[name].max())[:1]:
        by_id = training.samples[name]
        groups = by_id if groups is None else merge_groups(by_id, groups)
        kind = f"repeats of one {quote(name)}"
    if groups is None:
        return Finding("Replicates", "None found."), None
    sizes = np.bincount(groups)
    result = (
        f"{count(int(sizes[sizes > 1].sum()), 'row')} look like replicates: "
        f"{count(int((sizes > 1).sum()), 'set')} of {kind}."
    )
    if settings.splits_file:
        advice = "--splits-file is followed as given; if it parts them, use --group instead."
        return Finding("Replicates", result, advice, True), None
    advice = "Each set stays on one side of every split; name the sample column with --group."
    return Finding("Replicates", result, advice, True), groups


def _check_target(train: Dataset, settings: Settings) -> None:
    name, counts = quote(train.target.name), train.class_counts()
    weights = np.ones(len(train)) if train.weights is None else train.weights
    if not counts and len(np.unique(train.y[weights > 0])) < 2:
        raise InputError(f"{name} does not vary among the training rows.")
    for code, (label, rows) in enumerate(counts.items()):
        if rows < 2:
            which = f" ({quote(train.row_name(int((train.y == code).argmax())))})" * rows
            raise InputError(
                f"{name} is {quote(label)} in {count(rows, 'training row')}{which}; a class needs "
                "two."
            )
        if not weights[train.y == code].any():
            raise InputError(f"Every training row of {quote(label)} has a weight of 0.")
    if len(counts) > 2:
        cure = (
            f"{name} has {len(counts)}: {listing(counts)}. Choose one against the rest with "
            "--positive."
        )
        if settings.family == "binomial":
            raise InputError(f"--family binomial is for two classes, but {cure}")
        if "threshold" in settings.given:
            raise InputError(f"--threshold is for two classes, but {cure}")
    elif counts and settings.family == "multinomial":
        raise InputError(
            "--family multinomial needs three classes or more, but there are two: "
            f"{listing(counts)}."
        )


def sampler(data: Dataset, stratify: bool = True) -> Sampler:
    return Sampler(len(data), data.codes if stratify and data.target.classes else None, data.groups)


def draw_splits(
    data: Dataset, settings: Settings, prefer_folds: bool = False
) -> tuple[list[Split], str]:
    """The validation splits, and their description."""
    if settings.splits_file:
        held_out = read_splits(settings.splits_file, len(data))
        if data.groups is not None:
            sizes = np.bincount(data.groups)
            if any(sizes[np.unique(data.groups[rows])].sum() > len(rows) for rows in held_out):
                raise InputError(f"{settings.splits_file} parts rows that --group keeps together.")
        return as_splits(
            held_out
        ), f"the {count(len(held_out), 'split')} of {settings.splits_file.name}"
    draw, rng = (
        sampler(data, settings.stratify),
        np.random.default_rng([settings.seed, _VALIDATION]),
    )
    is_random = settings.splits or settings.val_fraction
    if (
        settings.folds
        or settings.repeats
        or (not is_random and (prefer_folds or len(data) > _MANY_ROWS))
    ):
        folds, repeats = (
            settings.folds or max(2, min(_FOLDS, len(draw.sizes))),
            settings.repeats or 1,
        )
        return draw.folds(folds, repeats, rng), f"{repeats} x " * (repeats > 1) + f"{folds} folds"
    number = settings.splits or _RANDOM_SPLITS
    splits = draw.random_splits(number, settings.val_fraction or _VALIDATION_FRACTION, rng)
    return splits, count(number, "random split")
