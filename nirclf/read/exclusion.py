"""Leave out the rows that --exclude names."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.cells import tidy
from nirclf.read.features import code_key
from nirclf.read.rows import Exclusion, Rows
from nirclf.support.arrays import Flags
from nirclf.support.phrases import listing, quote, suggestion

_SCAN_SUFFIX = r"[\W_].*|(?<=\d)[^\W\d].*"  # what follows the sample in M01_a or M01a, but not M011


def without_excluded(
    rows: Rows, ids: Sequence[int], group: str | None, listed: Sequence[str]
) -> tuple[Rows, Exclusion]:
    """The other rows, which must be whole. `ids` are the columns that name rows, the best first."""
    exclusion = Exclusion()
    if listed:
        namings = _namings(rows, ids, group)
        keys = [np.array(list(map(code_key, texts)), object) for texts in namings]
        found = {name: _rows_called(name, namings, keys) for name in listed}
        is_excluded = np.logical_or.reduce(list(found.values()))
        if is_excluded.all():
            raise InputError(f"--exclude leaves no row of {rows.table.source}.")
        exclusion = Exclusion(
            rows=int(is_excluded.sum()),
            matched=frozenset(name for name in listed if found[name].any()),
            names=[text for texts in namings for text in texts],
        )
        rows = rows.where(~is_excluded)
    rows.table.refuse_misfits()
    return rows, exclusion


def check_excluded(options: DataOptions, exclusions: Sequence[Exclusion]) -> None:
    """Refuse an ID that no table has."""
    matched = frozenset().union(*(one.matched for one in exclusions))
    unmatched = [name for name in options.exclude if name not in matched]
    if not unmatched:
        return
    names = dict.fromkeys(name for one in exclusions for name in one.names)
    hint = suggestion(unmatched[0], names) or f" The rows are called {listing(names, most=3)}."
    raise InputError(f"--exclude: no row has the ID {quote(unmatched[0])}.{hint}")


def _namings(rows: Rows, ids: Sequence[int], group: str | None) -> list[list[str]]:
    """Each way to name the rows. The column that their labels were joined on comes first."""
    key = [] if rows.labels is None or rows.labels.key is None else [rows.labels.key]
    namings = [rows.table.text(j).rows() for j in dict.fromkeys([*key, *ids])]
    if groups := rows.group_names(group):
        namings.insert(1, groups)
    return namings if ids else [*namings, rows.numerals]


def _rows_called(name: str, namings: list[list[str]], keys: list[NDArray[np.object_]]) -> Flags:
    """By the first naming that has the name, since sample 7 and scan 7 are different rows."""
    key = code_key(tidy(name))
    for column in keys:
        is_called = column == key
        if is_called.any():
            return is_called
    for texts in namings:
        is_scan = _scans_of(key, texts)
        if is_scan.any():
            return is_scan
    return np.zeros(len(namings[0]), bool)


def _scans_of(sample: str, texts: list[str]) -> Flags:
    """The rows named like M01_a, if they are the scans of one sample and not, say, a class."""
    from nirclf.validate.replicates.names import group_scan_names

    pattern = re.compile(f"{re.escape(sample)}({_SCAN_SUFFIX})")
    is_scan = np.array([bool(pattern.fullmatch(text.casefold())) for text in texts])
    if not is_scan.any():
        return is_scan
    samples = group_scan_names(texts, np.full(len(texts), np.nan), False, None)
    is_one_sample = samples is not None and len(np.unique(samples[is_scan])) == 1
    return is_scan & is_one_sample
