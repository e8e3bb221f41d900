"""Test rows and new rows, in the training rows' columns and classes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.columns import Columns, find_column, find_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.read import roles
from nirclf.read.cells import MISSING
from nirclf.read.channels import MANY_COLUMNS
from nirclf.read.features import match_columns, refuse_empty_columns, to_matrix
from nirclf.read.files import Hints
from nirclf.read.flaws import refuse_units
from nirclf.read.groups import has_column, read_groups, read_loose_groups
from nirclf.read.joining import join_labels
from nirclf.read.labels import LabelColumn
from nirclf.read.regrid import as_model_measured
from nirclf.read.rows import Rows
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
        axis=columns.axis,
        may_be_spectrum=columns.axis is not None or len(columns.names) > MANY_COLUMNS,
    )


@dataclass(frozen=True, kw_only=True)
class Match:
    """Where the training columns stand in a table, so that any of its rows can be read."""

    columns: Columns
    target: Target
    needed: Collection[int]
    found: Sequence[int | None]  # each feature's column
    ids: Sequence[int]  # the columns that name the rows, first the one to call them by
    group: str | None

    @classmethod
    def of(
        cls,
        table: Table,
        columns: Columns,
        target: Target,
        needed: Collection[int],
        label: str | None,
        *,
        group: str | None,
        id_name: str | None,
    ) -> "Match":
        """Find the columns, and refuse a table that lacks a needed one."""
        if table.sparse:
            return cls(columns=columns, target=target, needed=needed, found=[], ids=[], group=group)
        check_table(table, _levels_of_first_column(table, columns))
        own = find_column(table.names, label or target.name)
        found = match_columns(table, columns, needed, {own, find_column(table.names, id_name)})
        ids = _find_ids(table, columns, id_name, skip={own, *found})
        return cls(columns=columns, target=target, needed=needed, found=found, ids=ids, group=group)

    def read(self, rows: Rows, tolerant: bool = False) -> Dataset:
        """The rows, with their labels if they have any."""
        if rows.labels is None:
            return self.read_unlabelled(rows, tolerant)
        y = rows.labels.encode(self.target)
        return replace(self.read_unlabelled(rows, tolerant), y=y)

    def read_unlabelled(self, rows: Rows, tolerant: bool = False) -> Dataset:
        """The rows without their labels."""
        table, columns = rows.table, self.columns
        if table.sparse:
            return self._read_sparse(table)
        matrix = to_matrix(table, self.found, columns, self.needed, tolerant)
        warnings = []
        if matrix.gappy:
            names = listing(columns.names[j] for j in matrix.gappy)
            warnings.append(f"{table.source}: gaps in {names} are filled from the training rows.")
        groups, faults = None, matrix.faults
        if self.group and has_column(rows.side, self.group):
            if tolerant:
                groups, ungrouped = read_loose_groups(rows.side, self.group)
                faults = ungrouped | faults
            else:
                groups = read_groups(rows.side, self.group)
        id_columns = {table.names[j]: table.text(j).rows() for j in self.ids}
        return Dataset(
            x=matrix.x,
            y=np.full(len(rows), np.nan),
            columns=columns,
            target=self.target,
            ids=id_columns[table.names[self.ids[0]]] if self.ids else rows.numerals,
            groups=groups,
            group_names=rows.group_names(self.group),
            id_columns=dict(id_columns),
            absent=frozenset(feature for feature, j in enumerate(self.found) if j is None),
            warnings=(*warnings, *matrix.warnings),
            faults=dict(sorted(faults.items())),
        )

    def _read_sparse(self, table: Table) -> Dataset:
        assert table.sparse is not None
        found = find_columns(table.sparse.names, self.columns.names)
        if self.columns.levels or None in found:
            raise InputError(f"{table.source} is a sparse table, and not of the model's columns.")
        no_labels = np.full(len(table), np.nan)
        rows = Dataset.of_sparse(table.sparse.matrix[:, found], no_labels, self.target)
        return replace(rows, columns=self.columns)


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
    tolerant: bool = False,
) -> Dataset:
    """Rows in these columns and classes. If `label` names labels, rows without one are left out.

    If `tolerant`, a row with a bad cell is not refused, but has its reason in `faults`.
    """
    table = as_model_measured(side.features, columns, needed)
    side = side._replace(features=table)
    match = Match.of(table, columns, target, needed, label, group=group, id_name=id_name)
    if not tolerant:
        table.refuse_misfits()
    elif first_row == 0 and not table.sparse:
        refuse_units(table, match.found, columns)
    if first_row == 0:  # before a later piece, the column has had values
        refuse_empty_columns(table, match.found, columns, needed)
    labels = find_labels(side, target, label, [group])
    rows, warnings = labelled_rows(Rows.of(table, labels, first_row), target)
    data = match.read(rows, tolerant)
    return replace(data, warnings=(*table.notes, *warnings, *data.warnings))


def labelled_rows(
    rows: Rows, target: Target, unknown: Collection[str] = ()
) -> tuple[Rows, list[str]]:
    """The rows that have a label, and a warning of others; or all, unlabelled, if none has."""
    labelled, warnings = rows.labelled(MISSING.difference(target.classes, target.rest, unknown))
    return (labelled, warnings) if len(labelled) else (replace(rows, labels=None), [])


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


def find_labels(
    side: LabelledTable,
    target: Target,
    label: str | None,
    beside: Sequence[str | None],
    excluded: Collection[str] = (),
) -> LabelColumn | None:
    """The column called `label`, if there is one. `beside` names others in the labels' file."""
    if not label:
        return None
    if side.labels is not None:
        measured = not target.classes or target.cut is not None
        skip = [name for name in beside if name]
        return join_labels(side.features, side.labels, label, measured, skip, excluded)
    own = find_column(side.features.names, label)
    if own is None and side.features.subfolders and target.classes:
        own = side.features.names.index(side.features.subfolders[0])
    return None if own is None else LabelColumn(side.features, own)
