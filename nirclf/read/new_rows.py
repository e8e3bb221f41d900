"""Test rows and new rows, in the training rows' columns and classes."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nirclf.data.columns import Columns, find_column, find_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.read import roles
from nirclf.read.cells import MISSING
from nirclf.read.features import match_columns, to_matrix
from nirclf.read.files import Hints
from nirclf.read.groups import has_column, read_groups
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.soundness import check_table
from nirclf.read.table import LabelledTable, Table
from nirclf.support.phrases import listing


def hints_like(hints: Hints, columns: Columns) -> Hints:
    """The hints, with what the training rows settled: their text columns and missing codes."""
    categories = [columns.names[j] for j in columns.levels]
    return replace(
        hints,
        as_text=[*hints.as_text, *columns.id_names, *categories],
        missing=tuple(dict.fromkeys((*hints.missing, *columns.missing))),
    )


def read_like(
    side: LabelledTable,
    columns: Columns,
    target: Target,
    *,
    needed: Collection[int],
    label: str | None,
    first_row: int = 0,
    group: str | None = None,
    id_name: str | None = None,
) -> Dataset:
    """Rows in these columns and classes. If `label` names labels, rows without one are left out."""
    table = side.features
    check_table(table, _levels_of_first_column(table, columns))
    own = find_column(table.names, label or target.name)
    found = match_columns(table, columns, needed, skip={own, find_column(table.names, id_name)})
    ids = _find_ids(table, columns, id_name, skip={own, *found})
    numbers = np.arange(first_row + 1, first_row + len(table) + 1)
    y, warnings = np.full(len(table), np.nan), list(table.notes)

    labels = _find_labels(side, target, label, group)
    if labels is not None:
        labelled = labels.labelled_rows(MISSING.difference(target.classes, target.rest))
        if 0 < len(labelled) < len(table):
            warnings.append(labels.unlabelled_warning(labelled))
            table, labels, numbers = table.take(labelled), labels.take(labelled), numbers[labelled]
        if len(labelled):
            y = labels.encode(target)
    side = LabelledTable(table, None if labels is None else labels.table)

    matrix = to_matrix(table, found, columns, needed)
    if matrix.gappy:
        names = listing(columns.names[j] for j in matrix.gappy)
        warnings.append(f"{table.source}: gaps in {names} are filled from the training rows.")
    id_columns = {table.names[j]: table.text(j).rows() for j in ids}
    return Dataset(
        x=matrix.x,
        y=y,
        columns=columns,
        target=target,
        ids=id_columns[table.names[ids[0]]] if ids else list(map(str, numbers.tolist())),
        groups=read_groups(side, group) if group and has_column(side, group) else None,
        id_columns=dict(id_columns),
        absent=frozenset(feature for feature, j in enumerate(found) if j is None),
        warnings=(*warnings, *matrix.warnings),
    )


def _levels_of_first_column(table: Table, columns: Columns) -> tuple[str, ...]:
    if not columns.levels:
        return ()
    feature = find_column(columns.names, table.names[0]) if table.named else 0
    return () if feature is None else columns.levels.get(feature, ())


def _find_ids(
    table: Table, columns: Columns, id_name: str | None, skip: set[int | None]
) -> list[int]:
    """The columns that name the rows, first the one to call them by."""
    names = [id_name, *columns.id_names] if id_name else columns.id_names
    known = [j for j in find_columns(table.names, names) if j is not None]
    others = roles.id_columns(table, skip={*skip, *known})
    best = [roles.preferred_id(table, others)] if others else []
    return list(dict.fromkeys([*known, *best, *others]))


def _find_labels(
    side: LabelledTable, target: Target, label: str | None, group: str | None
) -> LabelColumn | None:
    if not label:
        return None
    if side.labels is not None:
        measured = not target.classes or target.cut is not None
        return join_labels(side.features, side.labels, label, measured, [group] if group else [])
    own = find_column(side.features.names, label)
    return None if own is None else LabelColumn(side.features, own)
