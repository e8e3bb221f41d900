"""Test rows and new rows, in the training rows' columns and classes."""

from collections.abc import Collection

import numpy as np

from nirclf.data.columns import Columns, find_column
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.read import roles
from nirclf.read.features import match_columns, to_matrix
from nirclf.read.labels import LabelColumn, join_labels
from nirclf.read.table import LabelledTable
from nirclf.read.training import read_groups


def read_like(
    side: LabelledTable,
    columns: Columns,
    target: Target,
    needed: Collection[int],
    impute: bool,
    label: str | None,
    first_row: int = 0,
    group: str | None = None,
) -> Dataset:
    """Rows in these columns and classes. Labels are read only if `label` names them."""
    table = side.features
    roles.check_table(table)
    own = find_column(table.names, label or target.name)
    found = match_columns(table, columns, needed, skip={own})
    y = np.full(len(table), np.nan)
    if label and side.labels is not None:
        measured = not target.classes or target.cut is not None
        y = join_labels(table, side.labels, label, measured, skip=[]).encode(target)
    elif label and own is not None:
        y = LabelColumn(table, own).encode(target)
    ids = find_column(table.names, columns.id_name)
    if ids is None:
        ids = roles.id_column(table, skip={own, *found})
    numbers = map(str, range(first_row + 1, first_row + len(table) + 1))
    has_group = find_column(table.names, group) is not None
    return Dataset(
        x=to_matrix(table, found, columns, required=() if impute else needed),
        y=y,
        columns=columns,
        target=target,
        ids=list(numbers) if ids is None else table.text(ids).rows(),
        groups=read_groups(side, group) if group and has_group else None,
        id_columns={} if ids is None else {table.names[ids]: table.text(ids).rows()},
        absent=frozenset(feature for feature, j in enumerate(found) if j is None),
    )
