"""Give each column of the training table its role, and build the dataset."""

from dataclasses import dataclass

import numpy as np

from nirclf.data.dataset import Columns, Dataset, Target, find_column, select_columns, wavelength
from nirclf.errors import InputError
from nirclf.options.options import Settings
from nirclf.read import roles
from nirclf.read.cells import MISSING, label_key
from nirclf.read.features import distinct_labels, encode, levels_of, to_matrix
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.r_splits import LabelledTable
from nirclf.read.table import Table
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import listing, quote

_LOW_HIGH = ("Low", "High")


@dataclass(frozen=True)
class Training:
    """With --cut median the target is still a number: the training rows are not yet known."""

    rows: Dataset
    left_out: dict[str, str]  # column: reason
    samples: dict[str, Indices]  # the ID columns whose values repeat, as groups
    notes: list[str]


def read_training(side: LabelledTable, settings: Settings) -> Training:
    table = side.features
    roles.check_table(table)
    dropped = set(select_columns(table.names, settings.drop, "--drop"))
    listed = select_columns(table.names, settings.features, "--features")
    group, weights = (find_column(table.names, name) for name in (settings.group, settings.weights))
    taken = {j for j in (group, weights) if j is not None}
    left_out = _unfit_columns(table, listed)

    labels, own = _find_labels(side, settings, {*taken, *left_out, *dropped, *listed})
    if own is not None:
        if own in taken or table.names[own] in settings.features:
            raise InputError(f"{quote(labels.name)} is the label, so it can be nothing else.")
        taken.add(own)
    target = _learn_target(labels, settings)
    y = labels.encode(target)
    for j in {*table.words, labels.key} - {*taken, *left_out, *listed}:
        if j is not None and (j == labels.key or roles.names_samples(table, j, y)):
            left_out[j] = "ID"
    left_out = {j: left_out[j] for j in sorted(left_out.keys() - taken)}
    ids = [j for j, reason in left_out.items() if reason == "ID"]
    # A named ID before row names, and text before numbers.
    name = min(ids, key=lambda j: (j in table.row_names, j not in table.words), default=group)

    usable = [j for j in range(len(table.names)) if j not in taken and j not in left_out]
    excluded = {*taken, *left_out, *dropped}
    features = [j for j in listed or usable if j not in excluded]
    _check_features(table, features, listed, left_out)
    columns = _describe_columns(table, usable, features, name)
    rows = Dataset(
        to_matrix(table, features, columns, range(0 if settings.impute else len(features))),
        y,
        columns,
        target,
        None if name is None else table.text(name).rows(),
        _groups(_beside(side, labels, settings.group, "--group")) if settings.group else None,
        _weights(_beside(side, labels, settings.weights, "--weights"))
        if settings.weights
        else None,
    )
    samples = {table.names[j]: _samples(table, j) for j in ids if j not in table.row_names}
    how = "in row order" if labels.key is None else f"by {quote(table.names[labels.key])}"
    return Training(
        rows,
        {table.names[j]: reason for j, reason in left_out.items() if j not in dropped},
        {name: groups for name, groups in samples.items() if groups.max() + 1 < len(table)},
        [f"The labels of {settings.labels} were matched {how}."] * bool(settings.labels),
    )


def _unfit_columns(table: Table, listed: list[int]) -> dict[int, str]:
    suspects = {*roles.other_columns(table), *np.flatnonzero(np.isnan(table.numbers[0])).tolist()}
    suspects = {j for j in suspects.difference(listed) if not wavelength(table.names[j]) >= 100}
    return {j: reason for j in suspects if (reason := roles.why_no_feature(table, j))}


def _find_labels(
    side: LabelledTable, settings: Settings, spoken_for: set[int]
) -> tuple[LabelColumn, int | None]:
    """The labels, and their column among the features if they have one."""
    table, measured = side.features, settings.family == "gaussian" or settings.cut is not None
    if side.labels is not None and (
        settings.labels or find_column(table.names, settings.target) is None
    ):
        helpers = [name for name in (settings.group, settings.weights) if name]
        labels = join_labels(table, side.labels, settings.target, measured, helpers)
        return labels, find_column(table.names, labels.name) if labels.table.named else None
    if settings.target:
        own = select_columns(table.names, [settings.target], "--target")[0]
    else:
        own = roles.guess_target(
            table, [j for j in range(len(table.names)) if j not in spoken_for], measured
        )
    return LabelColumn(table, own), own


def _check_features(
    table: Table, features: list[int], listed: list[int], left_out: dict[int, str]
) -> None:
    if not features:
        reasons = ", ".join(
            f"{quote(table.names[j])} ({why})" for j, why in list(left_out.items())[:4]
        )
        hint = f" Left out: {reasons}; --features brings a column back." * bool(left_out)
        raise InputError(f"No column of {table.source} is left to use as a feature.{hint}")
    for j in table.row_names.intersection(features).difference(listed):
        raise InputError(
            f"{table.source}: column {j + 1} has measurements but no heading. "
            f"Give it one, or leave it out with --drop {quote(table.names[j])}."
        )


def _describe_columns(
    table: Table, usable: list[int], features: list[int], ids: int | None
) -> Columns:
    categories = {j for j in table.words if roles.is_category(table, j)}
    has_id = ids is not None and ids not in table.row_names and table.named
    return Columns(
        tuple(table.names[j] for j in features),
        {index: levels_of(table, j) for index, j in enumerate(features) if j in categories},
        roles.channel_runs(table, [j for j in usable if j not in categories], features),
        table.named,
        table.names[ids] if has_id and ids is not None else None,
    )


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
            f"--positive {quote(positive)} is not among the labels: {listing(_LOW_HIGH)}."
        )
    return Target(name, _LOW_HIGH[::-1] if label_key(positive or "") == "low" else _LOW_HIGH, cut)


def _beside(side: LabelledTable, labels: LabelColumn, name: str, option: str) -> LabelColumn:
    """The group or weight column, which may stand in the labels' file."""
    with_labels = find_column(side.features.names, name) is None and name in labels.table.names
    table = labels.table if with_labels else side.features
    return LabelColumn(table, select_columns(table.names, [name], option)[0])


def _codes(table: Table, column: int) -> Indices:
    """A number for each different value; -1 where it is missing."""
    words = table.text(column)
    return encode(words, [text for text in distinct_labels(words).values() if text not in MISSING])


def _samples(table: Table, column: int) -> Indices:
    codes = _codes(table, column)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _groups(source: LabelColumn) -> Indices:
    codes = _codes(source.table, source.column)
    if codes.min() < 0:
        raise source.refuse(int(codes.argmin()), "the group is missing")
    return codes


def _weights(source: LabelColumn) -> Floats:
    weights = source.numbers()
    if weights.min() < 0:
        raise source.refuse(int(weights.argmin()), "a weight cannot be negative")
    return weights
