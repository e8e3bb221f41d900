"""Give each column of the training table its role, and build the dataset."""

from dataclasses import dataclass, field, replace

import numpy as np

from nirclf.data.columns import Columns, Fills, find_column, select_columns
from nirclf.data.dataset import Challenge, Dataset
from nirclf.data.target import LOW_HIGH, LOW_OK_HIGH, Target
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.cells import MISSING, label_key
from nirclf.read.channels import channel_runs
from nirclf.read.choice import Choice, Roles, choose_columns, first_roles
from nirclf.read.exclusion import without_excluded
from nirclf.read.features import levels_of, often_empty, to_matrix
from nirclf.read.flaws import gap_note
from nirclf.read.foreign import all_genuine, one_class_target, part_foreign
from nirclf.read.groups import group_names, read_groups, read_weights
from nirclf.read.joining import join_labels
from nirclf.read.label_guess import guess_target, possible_targets
from nirclf.read.labels import LabelColumn
from nirclf.read.new_rows import Match
from nirclf.read.rows import Exclusion, Rows, Sorting
from nirclf.read.sentinels import sentinel_warnings
from nirclf.read.table import LabelledTable, Table
from nirclf.read.times import read_times
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, flag, listing, quote

_FOR_COLUMNS_WITH_ROLES = (
    *("features", "drop", "categorical", "group", "weights", "order", "id", "exclude", "unknown"),
    "missing",
)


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
    sorting: Sorting = field(default_factory=Sorting)
    has_labels: bool = True  # False if it has none, and is taken as all of one class


def read_training(side: LabelledTable, options: DataOptions) -> Training:
    """The training rows of a table that holds its labels, or has them beside it."""
    table = side.features
    if table.sparse:
        for name in _FOR_COLUMNS_WITH_ROLES:
            if getattr(options, name):
                raise InputError(
                    f"{flag(name)} cannot apply to {table.source}, a large sparse table."
                )
        options = replace(options, covariates=())  # every column is in already
    known = first_roles(table, options)
    labels, own = _find_labels(side, options, known.spoken_for)
    has_labels = labels is not None
    if labels is None:
        labels = all_genuine(table)
    if own is not None:
        is_taken = own in known.taken or own == find_column(table.names, options.order)
        if is_taken or table.names[own] in (*options.features, *options.covariates):
            raise InputError(f"{quote(labels.name)} is the label, so it can be nothing else.")
        known = replace(known, label=own, taken=known.taken | {own})
    notes = [*table.notes, *(side.labels.notes if side.labels else ())]
    if labels.key is not None and labels.key not in known.wanted:
        known = replace(known, left_out={labels.key: "ID"} | known.left_out)
    if options.labels:
        how = "in row order" if labels.key is None else f"by {quote(table.names[labels.key])}"
        notes.insert(0, f"The rows were matched to {options.labels} {how}.")
    training = _read_labelled(table, labels, options, known)
    return replace(training, notes=[*dict.fromkeys(notes), *training.notes], has_labels=has_labels)


def read_features(table: Table, options: DataOptions, y: Floats, target: Target) -> Training:
    """The training rows of a table with no label column, given its labels already encoded."""
    if len(y) != len(table):
        raise InputError(
            f"{table.source} has {count(len(table), 'row')}, but {count(len(y), 'label')}."
        )
    amounts = None if target.classes else y
    known = first_roles(table, options)
    choice = choose_columns(table, known, y)
    return _build(LabelledTable(table), options, known, choice, y, target, amounts)


def _read_labelled(
    table: Table, labels: LabelColumn, options: DataOptions, known: Roles
) -> Training:
    """Those rows of the table that have a label, and are neither excluded nor foreign."""
    rows, exclusion = _without_excluded(table, labels, options, known)
    labelled, warnings = rows.labelled(_missing_marks(_labels_of(rows), options))
    if not len(labelled):
        raise InputError(f"No row of {labels.table.source} has a {quote(labels.name)}.")
    one_class = None
    if options.is_one_class:
        one_class = one_class_target(_labels_of(labelled), options.positive, options.unknown)
    parted = part_foreign(labelled, options.unknown, one_class.genuine if one_class else None)
    if not len(parted.known):
        raise InputError(f"--unknown leaves no row of {table.source} to train on.")

    kept, labels = parted.known, _labels_of(parted.known)
    target = one_class or _learn_target(labels, options)
    amounts = labels.numbers() if _is_measured(options) else None
    y = labels.encode(target)
    if kept.table.sparse:
        return _read_sparse(kept.table, y, target, warnings)
    choice = choose_columns(kept.table, known, y)
    training = _build(kept.side, options, known, choice, y, target, amounts)
    data, challenge = training.rows, None
    warnings += training.warnings
    if data.ids is None and len(kept) < len(table):
        data = replace(data, ids=kept.numerals)
    if parted.foreign is not None:
        foreign = _match(data, choice, options.group).read_unlabelled(parted.foreign)
        challenge = Challenge(foreign, parted.materials)
        warnings += foreign.warnings
    sorting = Sorting(
        exclusion=exclusion,
        challenge=challenge,
        labels=parted.labels,
        groups=kept.group_names(options.group),
        notes=parted.notes,
    )
    unlabelled = len(rows) - len(labelled)
    return replace(training, rows=data, warnings=warnings, unlabelled=unlabelled, sorting=sorting)


def _read_sparse(table: Table, y: Floats, target: Target, warnings: list[str]) -> Training:
    assert table.sparse is not None
    rows = Dataset.of_sparse(table.sparse.matrix, y, target, table.sparse.names)
    note = "The table stays sparse, so the data checks see only its fullest columns."
    return Training(rows, notes=[note], warnings=warnings)


def _labels_of(rows: Rows) -> LabelColumn:
    assert rows.labels is not None
    return rows.labels


def _without_excluded(
    table: Table, labels: LabelColumn, options: DataOptions, known: Roles
) -> tuple[Rows, Exclusion]:
    ids = []
    if options.exclude:
        # Which columns name samples depends on the labels, which may not yet be checked.
        as_typed = labels.table.text(labels.column).codes.astype(np.float64)
        ids = choose_columns(table, known, as_typed).naming
    return without_excluded(Rows.of(table, labels), ids, options.group, options.exclude)


def _missing_marks(labels: LabelColumn, options: DataOptions) -> frozenset[str]:
    needs_two_classes = not (_is_measured(options) or options.is_one_class)
    marks = labels.missing_marks() if needs_two_classes else MISSING
    return marks.difference(options.unknown)


def _match(train: Dataset, choice: Choice, group: str | None) -> Match:
    """How to read other rows of the training table."""
    return Match(
        columns=train.columns,
        target=train.target,
        needed=range(len(choice.features)),
        found=choice.features,
        ids=choice.naming,
        group=group,
    )


def _build(
    side: LabelledTable,
    options: DataOptions,
    known: Roles,
    choice: Choice,
    y: Floats,
    target: Target,
    amounts: Floats | None,
) -> Training:
    table = side.features
    columns = _describe_columns(table, choice, options)
    matrix = to_matrix(table, choice.features, columns, needed=range(len(choice.features)))
    rows = Dataset(
        x=matrix.x,
        y=y,
        columns=columns,
        target=target,
        ids=None if choice.id is None else table.text(choice.id).rows(),
        groups=read_groups(side, options.group) if options.group else None,
        group_names=group_names(side, options.group),
        id_columns={table.names[j]: table.text(j).rows() for j in choice.ids},
        weights=read_weights(side, options.weights) if options.weights else None,
        times=read_times(side, options.order) if options.order else None,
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
) -> tuple[LabelColumn | None, int | None]:
    """The labels, and their column among the features if they have one. One class needs none."""
    table = side.features
    measured = _is_measured(options)
    if side.labels is not None and (
        options.labels or find_column(table.names, options.target) is None
    ):
        helpers = [name for name in (options.group, options.weights, options.order) if name]
        labels = join_labels(table, side.labels, options.target, measured, helpers, options.exclude)
        return labels, find_column(table.names, labels.name) if labels.table.named else None
    if options.target:
        own = select_columns(table.names, [options.target], "--target")[0]
    elif table.subfolders and table.file_names:
        own = table.names.index(table.subfolders[0])
    else:
        free = [j for j in range(len(table.names)) if j not in spoken_for]
        may_lack_labels = options.is_one_class and options.positive is None
        if may_lack_labels and not possible_targets(table, free, measured):
            return None, None
        own = guess_target(table, free, measured)
    return LabelColumn(table, own), own


def _describe_columns(table: Table, choice: Choice, options: DataOptions) -> Columns:
    features, channels = choice.features, set(choice.channels)
    headed = [j for j in choice.naming if j not in table.row_names]
    id_names = [table.names[j] for j in headed] if table.named else []
    has_id_heading = bool(id_names) and choice.id in headed
    return Columns(
        names=tuple(table.names[j] for j in features),
        levels={i: levels_of(table, j) for i, j in enumerate(features) if j in choice.categories},
        runs=channel_runs(table, choice.spectrum or choice.numeric, features),
        named=table.named,
        id_name=id_names[0] if has_id_heading else None,
        other_ids=tuple(id_names[1:] if has_id_heading else id_names),
        sure_channels=frozenset(i for i, j in enumerate(features) if j in channels),
        often_empty=often_empty(table, features),
        missing=options.missing,
        quantity=table.quantity,
        fills=Fills.CHANNELS_TOO if options.impute else Fills.ORDINARY,
    )


def _learn_target(labels: LabelColumn, options: DataOptions) -> Target:
    if not _is_measured(options):
        return labels.learn_target(options.positive)
    if isinstance(options.cut, float | tuple):
        return cut_target(labels.name, options.cut, options.positive)
    return Target(labels.name)


def cut_target(name: str, cut: float | tuple[float, float], positive: str | None) -> Target:
    """The target that is Low or High by one cut, or Low, OK or High by two."""
    bands: tuple[str, ...] = LOW_HIGH
    if isinstance(cut, tuple):
        bands, cut = LOW_OK_HIGH, (cut[0], cut[1])
    if positive is None:
        return Target(name, bands, cut)
    chosen = next((band for band in bands if label_key(band) == label_key(positive)), None)
    if chosen is None:
        raise InputError(f"--positive {quote(positive)} is not among the labels: {listing(bands)}.")
    if chosen == "OK":
        raise InputError(
            "--positive OK would pool Low with High, and no linear model can part the middle from "
            "both ends. Leave it out: the three classes give the probability of OK."
        )
    others = tuple(band for band in bands if band != chosen)
    if len(others) == 1:
        return Target(name, (others[0], chosen), cut)
    return Target(name, (f"not {chosen}", chosen), cut, rest=others)
