"""What the rows' IDs say about which of them are one sample."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import find_column
from nirclf.data.dataset import Dataset
from nirclf.read.cells import MISSING, tidy
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import quote
from nirclf.validate.replicates.groups import (
    group_equal,
    has_company,
    merge_groups,
    share_with_one_label,
)
from nirclf.validate.replicates.names import ONE_LABEL_SHARE, group_scan_names

_RUNNING_NUMBER = re.compile(r"\D*(\d{1,9})\D*")
# Enough names to see whether they count the rows.
_PROBED_NAMES = 200
# The share of names that are one more than the last, in a count from which some rows have gone.
_COUNTING_SHARE = 0.6


class Replicates(NamedTuple):
    """Groups of rows, and what a message calls the rows of one."""

    groups: Indices
    kind: str


def named_replicates(rows: Dataset, look_alike: Callable[[Indices], bool]) -> Replicates | None:
    """The samples that the ID columns name, by repeating or as the stems of scan names."""
    columns = {
        heading: names
        for heading, names in rows.id_columns.items()
        if heading == rows.columns.id_name or not _is_restarted_count(names, rows.y)
    }
    return _finest_naming(columns, rows.y, bool(rows.target.classes), look_alike)


def names_alone(id_columns: Mapping[str, Sequence[str]]) -> Replicates | None:
    """The samples that the ID columns name, with no labels or spectra to settle a doubt."""
    rows = max(map(len, id_columns.values()), default=0)
    return _finest_naming(id_columns, np.full(rows, np.nan), are_classes=False, look_alike=None)


def shared_samples(train: Dataset, test: Dataset) -> tuple[str, int] | None:
    """An ID column, and how many test rows it ties to a sample of the training rows."""
    labels = np.concatenate([train.y, test.y])
    headings, columns = list(test.id_columns), list(test.id_columns.values())
    for heading, ours in train.id_columns.items():
        match = find_column(headings, heading)
        if match is None:
            continue
        theirs = columns[match]
        if _counts_rows(ours) and _counts_rows(theirs):
            continue
        found = _column_replicates(heading, [*ours, *theirs], labels, bool(train.target.classes))
        if found is None:
            continue
        in_train, in_test = np.split(found.groups, [len(train)])
        shared = np.intersect1d(in_train, in_test)
        on_both_sides = np.isin(found.groups, shared)
        # Two files that each name their samples afresh give one name different labels.
        agreement = share_with_one_label(found.groups[on_both_sides], labels[on_both_sides])
        if len(shared) and agreement >= ONE_LABEL_SHARE:
            return heading, int(np.isin(in_test, shared).sum())
    return None


def _finest_naming(
    id_columns: Mapping[str, Sequence[str]],
    labels: Floats,
    are_classes: bool,
    look_alike: Callable[[Indices], bool] | None,
) -> Replicates | None:
    # Merging several ID columns, such as sample and scan number, could chain all the rows.
    namings = [
        _column_replicates(heading, id_columns[heading], labels, are_classes, look_alike)
        for heading in sorted(id_columns)
    ]
    return max(filter(None, namings), key=_merit, default=None)


def _merit(found: Replicates) -> tuple[bool, int]:
    """A column that groups most rows comes before one with a stray repeat; then the finer one."""
    return bool(has_company(found.groups).mean() > 0.5), int(found.groups.max())


def _column_replicates(
    heading: str,
    texts: Sequence[str],
    labels: Floats,
    are_classes: bool,
    look_alike: Callable[[Indices], bool] | None = None,
) -> Replicates | None:
    names = ["" if text in MISSING else tidy(text).casefold() for text in texts]
    repeats = group_equal(names)
    is_repeated = has_company(repeats)
    if is_repeated.mean() <= 0.5:  # otherwise these are the samples' own names
        as_typed = [text if name else "" for text, name in zip(texts, names, strict=True)]
        stems = group_scan_names(as_typed, labels, are_classes, look_alike)
        if stems is not None:
            return Replicates(
                merge_groups(repeats, stems), f"scans named alike in {quote(heading)}"
            )
    if is_repeated.any():
        return Replicates(repeats, f"repeats of one {quote(heading)}")
    return None


def _counts_rows(names: Sequence[str]) -> bool:
    """Whether the names run 1, 2, 3 or S000, S001, S002, as any file's might."""
    matches = [_RUNNING_NUMBER.fullmatch(name) for name in names[:_PROBED_NAMES]]
    numbers = [int(match[1]) for match in matches if match]
    if len(numbers) < len(matches) or min(numbers) > 1:
        return False
    return bool(np.sum(np.diff(numbers) == 1) >= _COUNTING_SHARE * (len(numbers) - 1))


def _is_restarted_count(names: Sequence[str], labels: Floats) -> bool:
    """Whether these are the row numbers of several tables that were stacked."""
    if not _counts_rows(names):
        return False
    return share_with_one_label(group_equal(names), labels) < ONE_LABEL_SHARE
