"""Give each column of the training table its role, and build the dataset."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.axis import names_channel
from nirclf.data.columns import Columns, find_column, select_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read import roles
from nirclf.read.cells import MISSING, label_key
from nirclf.read.channels import channel_runs
from nirclf.read.features import distinct_labels, encode, levels_of, to_matrix
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.table import LabelledTable, Table
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count, listing, quote

_LOW_HIGH = ("Low", "High")


@dataclass(frozen=True)
class Training:
    """The training rows, and what was decided about their columns.

    With --cut median the target is still a number: the training rows are not yet known.
    """

    rows: Dataset
    left_out: dict[str, str]  # column: reason
    samples: dict[str, Indices]  # the ID columns whose values repeat, as groups
    notes: list[str]


@dataclass(frozen=True)
class _Roles:
    """What the options and the contents say of a table's columns."""

    listed: list[int]  # by --features
    dropped: set[int]  # by --drop
    group: int | None
    taken: set[int]  # the group, the weights and the label
    left_out: dict[int, str]  # column: reason


def read_training(side: LabelledTable, options: DataOptions) -> Training:
    """The training rows of a table that holds its labels, or has them beside it."""
    table = side.features
    known = _first_roles(table, options)
    spoken_for = {*known.taken, *known.left_out, *known.dropped, *known.listed}
    labels, own = _find_labels(side, options, spoken_for)
    if own is not None:
        if own in known.taken or table.names[own] in options.features:
            raise InputError(f"{quote(labels.name)} is the label, so it can be nothing else.")
        known = replace(known, taken=known.taken | {own})
    if labels.key is not None and labels.key not in known.listed:
        known = replace(known, left_out={labels.key: "ID"} | known.left_out)
    target = _learn_target(labels, options)
    both = LabelledTable(table, labels.table)
    training = _build(both, options, known, labels.encode(target), target)
    if not options.labels:
        return training
    how = "in row order" if labels.key is None else f"by {quote(table.names[labels.key])}"
    return replace(training, notes=[f"The labels of {options.labels} were matched {how}."])


def read_features(table: Table, options: DataOptions, y: Floats, target: Target) -> Training:
    """The training rows of a table with no label column, given its labels already encoded."""
    if len(y) != len(table):
        raise InputError(
            f"{table.source} has {count(len(table), 'row')}, but {count(len(y), 'label')}."
        )
    return _build(LabelledTable(table), options, _first_roles(table, options), y, target)


def _first_roles(table: Table, options: DataOptions) -> _Roles:
    """The roles that do not depend on the labels."""
    roles.check_table(table)
    dropped = set(select_columns(table.names, options.drop, "--drop"))
    listed = select_columns(table.names, options.features, "--features")
    group = find_column(table.names, options.group)
    weights = find_column(table.names, options.weights)
    return _Roles(
        listed=listed,
        dropped=dropped,
        group=group,
        taken={j for j in (group, weights) if j is not None},
        left_out=_unfit_columns(table, listed),
    )


def _build(
    side: LabelledTable, options: DataOptions, known: _Roles, y: Floats, target: Target
) -> Training:
    table = side.features
    left_out = _left_out(table, known, y)
    ids = [j for j, reason in left_out.items() if reason == "ID"]
    id_column = roles.preferred_id(table, ids) if ids else known.group

    usable = [j for j in range(len(table.names)) if j not in known.taken and j not in left_out]
    excluded = {*known.taken, *left_out, *known.dropped}
    features = [j for j in known.listed or usable if j not in excluded]
    _check_features(table, features, known.listed, left_out)
    columns = _describe_columns(table, usable, features, id_column)
    required = range(0 if options.impute else len(features))
    rows = Dataset(
        x=to_matrix(table, features, columns, required),
        y=y,
        columns=columns,
        target=target,
        ids=None if id_column is None else table.text(id_column).rows(),
        groups=read_groups(side, options.group) if options.group else None,
        id_columns={table.names[j]: table.text(j).rows() for j in ids},
        weights=_weights(side, options.weights) if options.weights else None,
    )
    samples = {table.names[j]: _samples(table, j) for j in ids if j not in table.row_names}
    return Training(
        rows=rows,
        left_out={table.names[j]: why for j, why in left_out.items() if j not in known.dropped},
        samples={name: groups for name, groups in samples.items() if groups.max() + 1 < len(table)},
        notes=[],
    )


def _left_out(table: Table, known: _Roles, y: Floats) -> dict[int, str]:
    """Each column that is no feature and has no other role, in order, with the reason."""
    undecided = table.words.keys() - {*known.taken, *known.left_out, *known.listed}
    reasons = known.left_out | {j: "ID" for j in undecided if roles.names_samples(table, j, y)}
    return {j: reasons[j] for j in sorted(reasons.keys() - known.taken)}


def _unfit_columns(table: Table, listed: list[int]) -> dict[int, str]:
    suspects = {*roles.other_columns(table), *np.flatnonzero(np.isnan(table.numbers[0])).tolist()}
    suspects = {j for j in suspects.difference(listed) if not names_channel(table.names[j])}
    return {j: reason for j in suspects if (reason := roles.why_no_feature(table, j))}


def _find_labels(
    side: LabelledTable, options: DataOptions, spoken_for: set[int]
) -> tuple[LabelColumn, int | None]:
    """The labels, and their column among the features if they have one."""
    table = side.features
    measured = options.family == "gaussian" or options.cut is not None
    if side.labels is not None and (
        options.labels or find_column(table.names, options.target) is None
    ):
        helpers = [name for name in (options.group, options.weights) if name]
        labels = join_labels(table, side.labels, options.target, measured, helpers)
        return labels, find_column(table.names, labels.name) if labels.table.named else None
    if options.target:
        own = select_columns(table.names, [options.target], "--target")[0]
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
        hint = f" Left out: {reasons}; --features brings a column back." if left_out else ""
        raise InputError(f"No column of {table.source} is left to use as a feature.{hint}")
    if unheaded := table.row_names.intersection(features).difference(listed):
        j = min(unheaded)
        raise InputError(
            f"{table.source}: column {j + 1} has measurements but no heading. "
            f"Give it one, or leave it out with --drop {quote(table.names[j])}."
        )


def _describe_columns(
    table: Table, usable: list[int], features: list[int], ids: int | None
) -> Columns:
    categories = {j for j in table.words if roles.is_category(table, j)}
    has_id_heading = ids not in table.row_names and table.named
    return Columns(
        names=tuple(table.names[j] for j in features),
        levels={index: levels_of(table, j) for index, j in enumerate(features) if j in categories},
        runs=channel_runs(table, [j for j in usable if j not in categories], features),
        named=table.named,
        id_name=table.names[ids] if ids is not None and has_id_heading else None,
    )


def _learn_target(labels: LabelColumn, options: DataOptions) -> Target:
    if options.cut is None and options.family != "gaussian":
        return labels.learn_target(options.positive)
    labels.numbers()  # refuses any that is no number
    if isinstance(options.cut, float):
        return cut_target(labels.name, options.cut, options.positive)
    return Target(labels.name)


def cut_target(name: str, cut: float, positive: str | None) -> Target:
    """The target that is High above the cut and Low otherwise."""
    if positive is not None and label_key(positive) not in ("low", "high"):
        raise InputError(
            f"--positive {quote(positive)} is not among the labels: {listing(_LOW_HIGH)}."
        )
    return Target(name, _LOW_HIGH[::-1] if label_key(positive or "") == "low" else _LOW_HIGH, cut)


def _beside(side: LabelledTable, name: str, option: str) -> LabelColumn:
    """The group or weight column, which may stand in the labels' file."""
    table = side.features
    if find_column(table.names, name) is None and side.labels and name in side.labels.names:
        table = side.labels
    return LabelColumn(table, select_columns(table.names, [name], option)[0])


def _codes(table: Table, column: int) -> Indices:
    """A number for each different value; -1 where it is missing."""
    words = table.text(column)
    return encode(words, [text for text in distinct_labels(words).values() if text not in MISSING])


def _samples(table: Table, column: int) -> Indices:
    """A number for each ID; a row without one is a sample of its own."""
    codes = _codes(table, column)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def read_groups(side: LabelledTable, name: str) -> Indices:
    """A number for each value of the column that --group names."""
    source = _beside(side, name, "--group")
    codes = _codes(source.table, source.column)
    if codes.min() < 0:
        raise source.refuse(int(codes.argmin()), "the group is missing")
    return codes


def _weights(side: LabelledTable, name: str) -> Floats:
    source = _beside(side, name, "--weights")
    weights = source.numbers()
    if weights.min() < 0:
        raise source.refuse(int(weights.argmin()), "a weight cannot be negative")
    return weights
