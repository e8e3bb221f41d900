"""Rows in memory, with their labels, names, groups and weights."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nirclf.data.columns import MISSING_LEVEL, Columns, numbered_names
from nirclf.data.smoothness import FEWEST_CHANNELS, has_one_unit, is_smooth, sample_columns
from nirclf.data.target import Target
from nirclf.errors import InputError, RowError
from nirclf.support.arrays import Floats, Indices, dense, is_sparse
from nirclf.support.phrases import quote
from nirclf.support.samples import Samples


@dataclass(frozen=True)
class Dataset:
    """A matrix of features, and all that is known about its rows and columns."""

    x: Floats  # a text column holds the numbers of its levels; NaN is missing
    # A table that is mostly zeros may be SciPy's CSR, with no text, channels or gaps.
    y: Floats  # class codes from 0, or measured values; NaN if the labels were not read
    columns: Columns
    target: Target
    ids: Sequence[str] | None = None
    groups: Indices | None = None  # rows with the same number are one sample
    group_names: Sequence[str] = ()  # each row's text in the --group column
    id_columns: dict[str, Sequence[str]] = field(default_factory=dict)  # all that name the rows
    weights: Floats | None = None
    times: Floats | None = None  # from --order: a later row has a larger number
    absent: frozenset[int] = frozenset()  # columns that the file lacks, held as zeros
    warnings: tuple[str, ...] = ()  # about how test rows or new rows were read
    faults: dict[int, str] = field(default_factory=dict)  # by row, why a new one cannot be judged

    def __len__(self) -> int:
        return int(self.x.shape[0])

    @property
    def codes(self) -> Indices:
        """The labels as whole class codes."""
        return self.y.astype(np.int64)

    @property
    def is_labelled(self) -> bool:
        """Whether every row has a label."""
        return not np.isnan(self.y).any()

    @cached_property
    def is_spectral(self) -> bool:
        """Whether there are enough channels, named by wavelength or smooth, for a spectrum."""
        channels = self.columns.channels
        if len(channels) < FEWEST_CHANNELS:
            return False
        if len(self.columns.sure_channels) >= FEWEST_CHANNELS:
            return True
        # Neighbours in a table with headings, such as hits and home runs, may just be correlated.
        sample = sample_columns(self.x, channels)
        return is_smooth(sample) and (not self.columns.named or has_one_unit(sample))

    @cached_property
    def columns_with_gaps(self) -> Indices:
        """The columns in which any value is missing."""
        return np.flatnonzero(np.isnan(self.x.sum(axis=0)))

    @property
    def has_channels(self) -> bool:
        """Whether there is a spectrum, judged by the names or else by the values."""
        return self.columns.axis is not None or self.is_spectral

    def class_counts(self) -> dict[str, int]:
        """The rows of each class; empty without classes or labels."""
        if not self.target.classes or not self.is_labelled:
            return {}
        counts = np.bincount(self.codes, minlength=len(self.target.classes))
        return dict(zip(self.target.classes, counts.tolist(), strict=True))

    def level_warnings(self, columns: Iterable[int]) -> list[str]:
        """A warning for each of these columns that has a level new to the model."""
        return [
            f"{quote(self.columns.names[j])} has a level that the training rows lack; "
            "it counts as one of the rare levels, if those are pooled. Else it gets no term, and "
            "its rows are unchecked."
            for j in columns
            if j in self.columns.levels and (self.x[:, j] < 0).any()
        ]

    def with_levels_of(self, train: "Dataset") -> "Dataset":
        """Renumbered to the levels that those rows have; any other becomes -1, or a gap NaN."""
        x = self.x.copy(order="K") if self.columns.levels else self.x
        levels = {}
        for j, names in self.columns.levels.items():
            present = np.flatnonzero(np.bincount(train.x[:, j].astype(np.int64)))
            codes = x[:, j]
            is_gap = np.isnan(codes)
            if MISSING_LEVEL in names:
                is_gap |= codes == names.index(MISSING_LEVEL)
            unknown = np.where(is_gap, np.nan, -1)
            x[:, j] = np.where(np.isin(codes, present), np.searchsorted(present, codes), unknown)
            levels[j] = tuple(names[k] for k in present.tolist())
        return replace(self, x=x, columns=replace(self.columns, levels=levels))

    def sha256(self) -> str:
        """Of the values and the labels, whatever file held them."""
        digest = hashlib.sha256()
        x: Any = self.x
        for values in (*((x.data, x.indices, x.indptr) if is_sparse(x) else x.T), self.y):
            digest.update(np.ascontiguousarray(values, "<f8").data)
        return digest.hexdigest()

    @classmethod
    def of_sparse(cls, x: Any, y: Floats, target: Target, names: Sequence[str] = ()) -> "Dataset":
        """The rows of any SciPy matrix."""
        from scipy.sparse import csr_array

        rows = csr_array(x, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        if len(flawed := np.flatnonzero(~np.isfinite(rows.data))):
            row = np.searchsorted(rows.indptr, flawed[0], "right")
            raise InputError(
                f"A sparse table cannot hold missing or infinite values, as in row {row:,}, column "
                f"{rows.indices[flawed[0]] + 1:,}; fill them in first."
            )
        columns = Columns(tuple(names or numbered_names(rows.shape[1])), named=bool(names))
        return cls(rows, y, columns, target)

    def in_full(self, kept: Indices) -> "Dataset":
        """Some columns of a sparse table, with their zeros."""
        return replace(self, x=dense(self.x[:, kept]), columns=self.columns.take(kept.tolist()))

    def row_name(self, row: int) -> str:
        """The row's ID, or else its number from 1."""
        return str(row + 1) if self.ids is None else self.ids[row]

    @contextmanager
    def naming_rows(self, what: str) -> Iterator[None]:
        """Make an error about a row call it by its name."""
        try:
            yield
        except RowError as error:
            raise InputError(
                f"{what} {quote(self.row_name(error.rows[0]))} {error.reason}"
            ) from None

    def take(self, rows: Indices) -> "Dataset":
        """These rows, which keep their names."""
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            ids=[self.row_name(row) for row in rows.tolist()],
            id_columns={
                name: [texts[row] for row in rows.tolist()]
                for name, texts in self.id_columns.items()
            },
            groups=None if self.groups is None else self.groups[rows],
            group_names=[self.group_names[row] for row in rows.tolist()]
            if self.group_names
            else (),
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
            faults={},
        )


class Challenge(NamedTuple):
    """Rows of materials that a model was never shown, and should refuse."""

    rows: Dataset  # with no labels of their own
    materials: list[str]  # each row's label, as the file has it

    def followed_by(self, other: "Challenge") -> "Challenge":
        """These rows, and then those of another table, whose samples are different ones."""
        first, second = self.rows, other.rows
        groups = None
        if first.groups is not None or second.groups is not None:
            ours, theirs = (Samples.of(side.groups, len(side)).of_row for side in (first, second))
            groups = np.r_[ours, theirs + ours.max() + 1]
        rows = replace(
            first,
            x=np.vstack([dense(first.x), dense(second.x)]),
            y=np.r_[first.y, second.y],
            ids=[side.row_name(row) for side in (first, second) for row in range(len(side))],
            groups=groups,
            group_names=[*first.group_names, *second.group_names]
            if first.group_names and second.group_names
            else (),
            id_columns={
                name: [*texts, *second.id_columns[name]]
                for name, texts in first.id_columns.items()
                if name in second.id_columns
            },
            warnings=(*first.warnings, *second.warnings),
        )
        return Challenge(rows, self.materials + other.materials)
