"""Assemble the training and test datasets that the settings describe."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nirclf.arrays import Floats, Indices
from nirclf.dataset import Columns, Dataset, Target, find_columns, select_columns, wavelength
from nirclf.errors import InputError
from nirclf.phrases import listing, quote
from nirclf.read import roles
from nirclf.read.cells import MISSING, label_key
from nirclf.read.features import distinct_labels, encode, levels_of, match_columns, to_matrix
from nirclf.read.files import Hints, read_labels, read_sides
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.r_splits import Side
from nirclf.read.table import Table
from nirclf.settings.options import Settings

LOW_HIGH = ("Low", "High")


@dataclass(frozen=True)
class Loaded:
    """With --cut median the target is still a number: the training rows are not yet known."""

    train: Dataset
    test: Dataset | None
    left_out: dict[str, str] = field(default_factory=dict)  # column: reason


def load(settings: Settings, test_labels: bool = True) -> Loaded:
    if settings.demo:
        settings = _with_demo(settings)
    if settings.data is None:
        raise InputError("Give a DATA file, or --demo for the bundled tablets.")
    expected = [name for name in (settings.target, settings.group, settings.weights) if name]
    hints = Hints(settings.sheet, settings.decimal, settings.objects, expected)
    train_side, test_side = read_sides(settings.data, hints)
    train_side = with_labels(train_side, settings.labels, hints)
    loaded = _load_training(train_side, settings)

    if settings.test:
        sheet = settings.test_sheet or (settings.sheet if settings.test != settings.data else None)
        objects = () if any("_test=" not in pair for pair in settings.objects) else settings.objects
        sides = read_sides(
            settings.test,
            Hints(
                sheet,
                settings.decimal,
                objects,
                train_side.features.names if train_side.features.named else (),
            ),
        )
        test_side = sides.test or sides.train
    if test_side is None:
        if settings.test_labels:
            raise InputError("--test-labels needs test rows; give them with --test.")
        return loaded
    if test_labels:
        test_side = with_labels(test_side, settings.test_labels, hints)
    test_side = test_side._replace(features=_lend_names(test_side.features, train_side.features))
    train = loaded.train
    label = train.target.name if test_labels else None
    every = range(len(train.columns.names))
    test = load_like(test_side, train.columns, train.target, every, bool(settings.impute), label)
    (group,) = (
        find_columns(test_side.features.names, [settings.group]) if settings.group else [None]
    )
    if group is not None and train.groups is not None:
        test = replace(test, groups=_shared_groups(train_side.features, test_side.features, group))
    return replace(loaded, test=test)


def _with_demo(settings: Settings) -> Settings:
    """The demo's label is its grade; the assay that defines the grade is never a feature."""
    measured = settings.family == "gaussian" or settings.cut is not None
    target = settings.target or ("assay" if measured else "grade")
    unused = tuple(name for name in ("assay", "grade") if name != target.lower())
    has_test = settings.test or "test_fraction" in settings.given
    return replace(
        settings,
        data=Path("demo:train"),
        test=settings.test if has_test else Path("demo:test"),
        target=target,
        drop=settings.drop + unused,
    )


def with_labels(side: Side, file: Path | None, hints: Hints) -> Side:
    if file is None:
        return side
    return Side(side.features, read_labels(file, Hints(None, hints.decimal, (), hints.expected)))


def _load_training(side: Side, settings: Settings) -> Loaded:
    table = side.features
    roles.check_table(table)
    measured = settings.family == "gaussian" or settings.cut is not None
    dropped = select_columns(table.names, settings.drop, "--drop")
    listed = select_columns(table.names, settings.features, "--features")
    helpers = [name for name in (settings.group, settings.weights) if name]

    left_out = {}
    for j in {*roles.other_columns(table), *np.flatnonzero(np.isnan(table.numbers[0])).tolist()}:
        reason = roles.why_no_feature(table, j)
        is_channel = wavelength(table.names[j]) >= 100
        if reason and j not in listed and not is_channel:
            left_out[j] = reason
    taken = {j for j in find_columns(table.names, helpers) if j is not None}

    (own,) = find_columns(table.names, [settings.target]) if settings.target else [None]
    if side.labels is not None and (own is None or settings.labels):
        labels = join_labels(table, side.labels, settings.target, measured, helpers)
        (own,) = find_columns(table.names, [labels.name]) if labels.table.named else [None]
    else:
        spoken_for = {*taken, *left_out, *dropped, *listed}
        if settings.target:
            (own, *_) = select_columns(table.names, [settings.target], "--target")
        else:
            free = [j for j in range(len(table.names)) if j not in spoken_for]
            own = roles.guess_target(table, free, measured)
        labels = LabelColumn(table, own)
    if own in taken or (own in listed and table.names[own] in settings.features):
        raise InputError(f"{quote(labels.name)} is the label, so it can be nothing else.")
    taken.add(-1 if own is None else own)

    unused = {*taken, *left_out, *dropped}
    features = [j for j in listed or range(len(table.names)) if j not in unused]
    if not features:
        raise InputError(f"No column of {table.source} is left to use as a feature.")
    for j in table.row_names.intersection(features).difference(listed):
        raise InputError(
            f"{table.source}: column {j + 1} has measurements but no heading. "
            f"Give it one, or leave it out with --drop {quote(table.names[j])}."
        )
    levels = {
        index: levels_of(table, j)
        for index, j in enumerate(features)
        if j in table.words and roles.is_category(table, j)
    }
    numeric = [j for j in range(len(table.names)) if j not in taken and j not in left_out]
    numeric = [j for j in numeric if j not in table.words or not roles.is_category(table, j)]
    runs = roles.channel_runs(table, numeric, features)
    ids = roles.id_column(table, skip={*features, own})
    id_name = None if ids is None or ids in table.row_names or not table.named else table.names[ids]
    columns = Columns(tuple(table.names[j] for j in features), levels, runs, table.named, id_name)

    target = _learn_target(labels, settings)
    train = Dataset(
        to_matrix(table, features, columns, range(0 if settings.impute else len(features))),
        labels.encode(target),
        columns,
        target,
        None if ids is None else table.text(ids).rows(),
        _groups(*_helper(side, labels, settings.group, "--group")) if settings.group else None,
        _weights(*_helper(side, labels, settings.weights, "--weights"))
        if settings.weights
        else None,
    )
    reasons = {table.names[j]: left_out[j] for j in sorted(left_out.keys() - taken - set(dropped))}
    return Loaded(train, None, reasons)


def _learn_target(labels: LabelColumn, settings: Settings) -> Target:
    if settings.cut is None and settings.family != "gaussian":
        return labels.learn_target(settings.positive)
    labels.numbers()
    if isinstance(settings.cut, float):
        return cut_target(labels.name, settings.cut, settings.positive)
    return Target(labels.name)


def cut_target(name: str, cut: float, positive: str | None) -> Target:
    if positive is not None and label_key(positive) not in ("low", "high"):
        raise InputError(
            f"--positive {quote(positive)} is not among the labels: {listing(LOW_HIGH)}."
        )
    return Target(name, LOW_HIGH[::-1] if label_key(positive or "") == "low" else LOW_HIGH, cut)


def _helper(side: Side, labels: LabelColumn, name: str, option: str) -> tuple[Table, int]:
    """The group or weight column, which may stand beside the labels."""
    beside_labels = find_columns(labels.table.names, [name]) != [None]
    in_features = find_columns(side.features.names, [name]) != [None]
    table = labels.table if beside_labels and not in_features else side.features
    return table, select_columns(table.names, [name], option)[0]


def _groups(table: Table, column: int) -> Indices:
    words = table.text(column)
    codes = encode(words, [label for label in distinct_labels(words) if label not in MISSING])
    for row in np.flatnonzero(codes < 0)[:1].tolist():
        raise InputError(f"{table.where(row, column)}: the group is missing.")
    return codes


def _shared_groups(train: Table, test: Table, column: int) -> Indices | None:
    """The test rows' groups in the training rows' numbering; -1 for a group of their own."""
    (own,) = find_columns(train.names, [test.names[column]])
    return (
        None if own is None else encode(test.text(column), list(distinct_labels(train.text(own))))
    )


def _weights(table: Table, column: int) -> Floats:
    weights = LabelColumn(table, column).numbers()
    for row in np.flatnonzero(weights < 0)[:1].tolist():
        raise InputError(f"{table.where(row, column)}: a weight cannot be negative.")
    return weights


def _lend_names(table: Table, other: Table) -> Table:
    """A table without a header has the columns of one as wide."""
    if not (table.named and other.named) and len(table.names) == len(other.names):
        return replace(table, names=other.names, named=other.named)
    return table


def load_like(
    side: Side,
    columns: Columns,
    target: Target,
    needed: Collection[int],
    impute: bool,
    label: str | None,
    first_row: int = 0,
) -> Dataset:
    """New rows in the training rows' columns, and their labels if `label` is there."""
    table = side.features
    roles.check_table(table)
    (own,) = find_columns(table.names, [label or target.name])
    found = match_columns(table, columns, needed, skip={own})
    y = np.full(len(table), np.nan)
    if label and side.labels is not None:
        measured = not target.classes or target.cut is not None
        y = join_labels(table, side.labels, label, measured, []).encode(target)
    elif label and own is not None:
        y = LabelColumn(table, own).encode(target)
    (ids,) = find_columns(table.names, [columns.id_name]) if columns.id_name else [None]
    ids = roles.id_column(table, skip={own, *found}) if ids is None else ids
    numbers = map(str, range(first_row + 1, first_row + len(table) + 1))
    return Dataset(
        to_matrix(table, found, columns, range(0) if impute else needed),
        y,
        columns,
        target,
        list(numbers) if ids is None else table.text(ids).rows(),
        absent=frozenset(feature for feature, j in enumerate(found) if j is None),
    )
