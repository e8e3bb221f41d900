"""Give each column of the training table its role, and build the dataset."""

from dataclasses import dataclass, field, replace

from nirclf.data.columns import Columns, Fills, find_column, select_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.cells import MISSING, label_key
from nirclf.read.channels import channel_runs
from nirclf.read.choice import Choice, Roles, choose_columns, first_roles
from nirclf.read.features import levels_of, to_matrix
from nirclf.read.flaws import gap_note
from nirclf.read.groups import read_groups, read_weights
from nirclf.read.label_guess import guess_target
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.sentinels import sentinel_warnings
from nirclf.read.table import LabelledTable, Table
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, listing, quote

_LOW_HIGH = ("Low", "High")


@dataclass(frozen=True)
class Training:
    """The training rows, and what was decided about their columns.

    With --cut median the target is still a number: the training rows are not yet known.
    """

    rows: Dataset
    left_out: dict[str, str] = field(default_factory=dict)  # column: reason
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about the test rows' cells too
    unlabelled: int = 0  # rows of the table that were left out


def read_training(side: LabelledTable, options: DataOptions) -> Training:
    """The training rows of a table that holds its labels, or has them beside it."""
    table = side.features
    known = first_roles(table, options)
    labels, own = _find_labels(side, options, known.spoken_for)
    if own is not None:
        if own in known.taken or table.names[own] in (*options.features, *options.covariates):
            raise InputError(f"{quote(labels.name)} is the label, so it can be nothing else.")
        known = replace(known, label=own, taken=known.taken | {own})
    notes = [*table.notes, *(side.labels.notes if side.labels else ())]
    if labels.key is not None and labels.key not in known.wanted:
        known = replace(known, left_out={labels.key: "ID"} | known.left_out)
    if options.labels:
        how = "in row order" if labels.key is None else f"by {quote(table.names[labels.key])}"
        notes.insert(0, f"The labels of {options.labels} were matched {how}.")
    training = _read_labelled(table, labels, options, known)
    return replace(training, notes=[*dict.fromkeys(notes), *training.notes])


def read_features(table: Table, options: DataOptions, y: Floats, target: Target) -> Training:
    """The training rows of a table with no label column, given its labels already encoded."""
    if len(y) != len(table):
        raise InputError(
            f"{table.source} has {count(len(table), 'row')}, but {count(len(y), 'label')}."
        )
    amounts = None if target.classes else y
    return _build(LabelledTable(table), options, first_roles(table, options), y, target, amounts)


def _read_labelled(
    table: Table, labels: LabelColumn, options: DataOptions, known: Roles
) -> Training:
    """Those rows of the table that have a label."""
    is_measured = _is_measured(options)
    labelled = labels.labelled_rows(MISSING if is_measured else labels.missing_marks())
    if not len(labelled):
        raise InputError(f"No row of {labels.table.source} has a {quote(labels.name)}.")
    unlabelled, warnings = len(table) - len(labelled), []
    if unlabelled:
        warnings.append(labels.unlabelled_warning(labelled))
        table, labels = table.take(labelled), labels.take(labelled)
    target = _learn_target(labels, options)
    amounts = labels.numbers() if is_measured else None
    both = LabelledTable(table, labels.table)
    training = _build(both, options, known, labels.encode(target), target, amounts)
    if not unlabelled:
        return training
    # Rows that have no ID keep the numbers that they have in the table.
    ids = training.rows.ids or [str(row + 1) for row in labelled.tolist()]
    return replace(
        training,
        rows=replace(training.rows, ids=ids),
        warnings=warnings + training.warnings,
        unlabelled=unlabelled,
    )


def _build(
    side: LabelledTable,
    options: DataOptions,
    known: Roles,
    y: Floats,
    target: Target,
    amounts: Floats | None,
) -> Training:
    table = side.features
    choice = choose_columns(table, known, y)
    columns = _describe_columns(table, choice, options)
    matrix = to_matrix(table, choice.features, columns, needed=range(len(choice.features)))
    rows = Dataset(
        x=matrix.x,
        y=y,
        columns=columns,
        target=target,
        ids=None if choice.id is None else table.text(choice.id).rows(),
        groups=read_groups(side, options.group) if options.group else None,
        id_columns={table.names[j]: table.text(j).rows() for j in choice.ids},
        weights=read_weights(side, options.weights) if options.weights else None,
    )
    left_out = {j: why for j, why in choice.left_out.items() if j not in known.dropped}
    return Training(
        rows=rows,
        left_out={table.names[j]: why for j, why in left_out.items()},
        notes=choice.notes(known) + (gap_note(rows) if matrix.gappy or columns.levels else []),
        warnings=matrix.warnings + sentinel_warnings(rows, amounts),
    )


def _is_measured(options: DataOptions) -> bool:
    return options.predicts_amount or options.cut is not None


def _find_labels(
    side: LabelledTable, options: DataOptions, spoken_for: set[int]
) -> tuple[LabelColumn, int | None]:
    """The labels, and their column among the features if they have one."""
    table = side.features
    measured = _is_measured(options)
    if side.labels is not None and (
        options.labels or find_column(table.names, options.target) is None
    ):
        helpers = [name for name in (options.group, options.weights) if name]
        labels = join_labels(table, side.labels, options.target, measured, helpers)
        return labels, find_column(table.names, labels.name) if labels.table.named else None
    if options.target:
        own = select_columns(table.names, [options.target], "--target")[0]
    else:
        own = guess_target(
            table, [j for j in range(len(table.names)) if j not in spoken_for], measured
        )
    return LabelColumn(table, own), own


def _describe_columns(table: Table, choice: Choice, options: DataOptions) -> Columns:
    features, channels = choice.features, set(choice.channels)
    headed = [j for j in (choice.id, *choice.ids) if j is not None and j not in table.row_names]
    id_names = [table.names[j] for j in dict.fromkeys(headed)] if table.named else []
    has_id_heading = bool(id_names) and choice.id in headed
    return Columns(
        names=tuple(table.names[j] for j in features),
        levels={i: levels_of(table, j) for i, j in enumerate(features) if j in choice.categories},
        runs=channel_runs(table, choice.spectrum or choice.numeric, features),
        named=table.named,
        id_name=id_names[0] if has_id_heading else None,
        other_ids=tuple(id_names[1:] if has_id_heading else id_names),
        sure_channels=frozenset(i for i, j in enumerate(features) if j in channels),
        missing=options.missing,
        fills=Fills.CHANNELS_TOO if options.impute else Fills.ORDINARY,
    )


def _learn_target(labels: LabelColumn, options: DataOptions) -> Target:
    if not _is_measured(options):
        return labels.learn_target(options.positive)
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
