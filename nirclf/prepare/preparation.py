"""From a dataset's columns to the numbers that a learner is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from nirclf.data.columns import MISSING_LEVEL, Columns, Fills
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.prepare.gaps import learn_fill, learn_gap_terms
from nirclf.prepare.levels import POOLED_LEVEL, learn_terms
from nirclf.prepare.steps import build_step
from nirclf.prepare.steps.filters import Filters
from nirclf.prepare.steps.protocol import Windows
from nirclf.prepare.treatments import Names, Treatment
from nirclf.support.arrays import SPARSE_SHARE, Flags, Floats, Indices, dense, is_sparse
from nirclf.support.values import Chain, Rule

# The source of a prepared column that has no single input column behind it.
_MERGED = -1
_FEWEST_SPARSE_COLUMNS = 300  # a narrower design is quicker in full, and spares a compilation
_HARMLESS = 1.0  # a value that no step refuses
# So many rows fix the median of a column that has no gaps to fill until new rows bring some.
_ROWS_FOR_A_MEDIAN = 10_000


@dataclass(frozen=True)
class Preparation:
    """Gives the treated channels, the other numbers, and 0/1 columns for levels and gaps."""

    columns: Columns
    fill: Floats | None = None  # what stands in for a gap in each column
    treatments: tuple[Treatment, ...] = ()
    kept_levels: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by text column
    counted_as: dict[int, tuple[int, ...]] = field(default_factory=dict)  # see `LevelTerms`
    gap_terms: tuple[int, ...] = ()  # the numeric columns with a term for "was missing"

    @property
    def chain(self) -> Chain:
        """Its steps, as `--pretreat` would give them."""
        return Chain(treatment.rule for treatment in self.treatments)

    @property
    def is_spectrum(self) -> bool:
        """False if a step has turned the channels into something else, such as components."""
        return all(treatment.step.gives_spectrum for treatment in self.treatments)

    @cached_property
    def channel_names(self) -> Names:
        """The channels' names after the last step."""
        names = tuple(tuple(self.columns.names[j] for j in run) for run in self.columns.runs)
        for treatment in self.treatments:
            names = treatment.rename(names)
        return names

    @cached_property
    def untreated(self) -> Indices:
        """The numeric input columns that no step touches."""
        numeric = self.columns.numeric
        return np.setdiff1d(numeric, self.columns.channels) if self.treatments else numeric

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each prepared column."""
        names, levels = self.columns.names, self.columns.levels
        treated = [name for run in self.channel_names for name in run] if self.treatments else []
        encoded: list[str] = []
        for j, kept in self.kept_levels.items():
            own = (*levels[j], POOLED_LEVEL)
            encoded += [f"{names[j]}={own[k]}" for k in kept]
        encoded += [f"{names[j]}={MISSING_LEVEL}" for j in self.gap_terms]
        return (*treated, *(names[j] for j in self.untreated), *encoded)

    @cached_property
    def sources(self) -> Indices:
        """The input column behind each prepared one; -1 where channels were merged."""
        own = {self.columns.names[j]: j for j in self.columns.channels.tolist()}
        treated = self.channel_names if self.treatments else ()
        channels = np.array([own.get(name, _MERGED) for run in treated for name in run], np.int64)
        encoded = [j for j, kept in self.kept_levels.items() for _ in kept]
        encoded += self.gap_terms
        return np.concatenate([channels, self.untreated, np.array(encoded, np.int64)])

    @cached_property
    def windows(self) -> Windows | None:
        """The channels behind each treated one; None without steps, or if a step reads all."""
        windows = None
        for treatment in self.treatments:
            if (own := treatment.windows) is None:
                return None
            windows = (
                Windows(windows.firsts[own.firsts], windows.lasts[own.lasts]) if windows else own
            )
        return windows

    def needs(self, prepared_columns: Indices) -> Indices:
        """The input columns that bear on these prepared ones, in order."""
        used, channels = self.sources[prepared_columns], self.columns.channels
        if not self.treatments:
            return np.unique(used)
        if self.windows:
            treated = prepared_columns[prepared_columns < len(self.windows.firsts)]
            edges = np.zeros(len(channels) + 1, np.int64)
            np.add.at(edges, self.windows.firsts[treated], 1)
            np.add.at(edges, self.windows.lasts[treated] + 1, -1)
            channels = channels[edges.cumsum()[:-1] > 0]
        return np.union1d(used[used != _MERGED], channels)

    @property
    def bandwidth(self) -> float | None:
        """The width of the filters that it begins with, if it does."""
        first = self.treatments[0].step if self.treatments else None
        return first.width if isinstance(first, Filters) else None

    @property
    def is_filter(self) -> Flags:
        """Which prepared columns come from one of its filters."""
        return np.isin(self.sources, self.columns.channels) & bool(self.bandwidth)

    def from_readings(self) -> "Preparation":
        """For values that real filters have read, where it would begin by simulating those."""
        if self.bandwidth is None:
            return self
        first, *rest = self.treatments
        return replace(self, treatments=(replace(first, is_done=True), *rest))

    def pools(self, column: int) -> bool:
        """Whether a text column's rare levels share a term, which a new level would join."""
        return self.counted_as.get(column, (-1,))[-1] >= 0

    def filled(self, x: Floats) -> Floats:
        """The rows with their gaps filled, if it fills any."""
        if self.fill is None or not np.isnan(x.sum()):
            return x
        return np.where(np.isnan(x), self.fill, x)

    def numbers(self, x: Floats, spectra: Floats | None) -> Floats:
        """The treated `spectra`, if any, followed by the other numeric columns."""
        if spectra is not None:
            return np.hstack([spectra, x[:, self.untreated]]) if len(self.untreated) else spectra
        return x[:, self.untreated] if self.columns.levels else x

    def encode(self, numbers: Floats, codes: Floats) -> Floats:
        """Append the 0/1 columns, given what `codes` gives."""
        terms = [*self.kept_levels.values(), *[(1,)] * len(self.gap_terms)]
        if not terms:
            return numbers
        width = numbers.shape[1] + sum(map(len, terms))
        filled = numbers.shape[1] + len(terms)
        if width >= _FEWEST_SPARSE_COLUMNS and filled <= SPARSE_SHARE * width:
            return _sparse_terms(numbers, codes, terms)
        design, at = np.empty((len(numbers), width), order="F"), numbers.shape[1]
        design[:, :at] = numbers
        for column, kept in zip(codes.T, terms, strict=True):
            design.T[at : at + len(kept)] = column == np.array(kept)[:, None]
            at += len(kept)
        return design

    def codes(self, x: Floats) -> Floats:
        """Of unfilled rows: the level that each text cell counts as, then a flag for each gap."""
        texts = list(self.kept_levels)
        codes = np.asfortranarray(dense(x[:, np.array([*texts, *self.gap_terms], np.int64)]))
        for column, j in zip(codes.T, texts, strict=False):
            column[np.isnan(column)] = -1 if self.fill is None else self.fill[j]
            if j in self.counted_as:
                column[:] = np.take(self.counted_as[j], column.astype(np.int64))
        codes[:, len(texts) :] = np.isnan(codes[:, len(texts) :])
        return codes

    def apply(self, x: Floats, needed: Indices | None = None) -> Floats:
        """The prepared columns of any rows. A channel that is not `needed` may hold anything."""
        if self.treatments or self.kept_levels:
            x = dense(x)
        codes, x, spectra = self.codes(x), self.filled(x), None
        if self.treatments:
            spectra = x[:, self.columns.channels]
            if needed is not None:
                spectra[:, ~np.isin(self.columns.channels, needed)] = _HARMLESS
            for treatment in self.treatments:
                spectra = treatment.apply(spectra)
        return self.encode(self.numbers(x, spectra), codes)

    def to_dict(self) -> dict[str, Any]:
        """Its keys in a saved model's member."""
        return {
            "fill": None if self.fill is None else self.fill.tolist(),
            "treatments": [treatment.to_dict() for treatment in self.treatments],
            "kept_levels": {self.columns.names[j]: kept for j, kept in self.kept_levels.items()},
            "counted_as": {self.columns.names[j]: own for j, own in self.counted_as.items()},
            "gap_terms": self.gap_terms,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], columns: Columns) -> "Preparation":
        """The inverse of `to_dict`. Other keys are ignored."""
        return cls(
            columns=columns,
            fill=None if saved["fill"] is None else np.array(saved["fill"], np.float64),
            treatments=tuple(map(Treatment.from_dict, saved["treatments"])),
            kept_levels=_by_column(saved["kept_levels"], columns),
            counted_as=_by_column(saved["counted_as"], columns),
            gap_terms=tuple(saved["gap_terms"]),
        )


def _sparse_terms(numbers: Floats, codes: Floats, terms: list[tuple[int, ...]]) -> Any:
    """What `encode` gives, as a SciPy matrix. Each column's kept levels are in rising order."""
    from scipy import sparse

    blocks = [sparse.csr_array(numbers)]
    for column, kept in zip(codes.T, terms, strict=True):
        rows = np.flatnonzero(np.isin(column, kept))
        entries = np.ones(len(rows)), (rows, np.searchsorted(kept, column[rows]))
        blocks.append(sparse.csr_array(entries, shape=(len(column), len(kept))))
    return sparse.hstack(blocks, format="csr")


def _by_column(saved: dict[str, list[int]], columns: Columns) -> dict[int, tuple[int, ...]]:
    """In the columns' order, since JSON tools may reorder keys."""
    return dict(sorted((columns.names.index(name), tuple(own)) for name, own in saved.items()))


@dataclass(frozen=True)
class Pretreated:
    """A dataset after the leading steps that learn nothing, which every split can share."""

    data: Dataset
    chain: Chain
    fillable: Indices  # the columns whose gaps are filled
    gappy: Indices  # those of them that have any
    done: Preparation  # the leading steps
    spectra: Floats | None  # after those steps; None if there are none

    def learn(self, rows: Indices, reference: frozenset[int]) -> tuple[Preparation, Floats]:
        """Learn the rest from these rows; return it with all rows' numbers, levels not yet encoded.

        The text columns in `reference` lose their first level to the intercept.
        """
        preparation, x = self.done, self.data.x
        if len(self.gappy):
            fill = learn_fill(self.data, rows, self.gappy)
            preparation = replace(
                preparation, fill=fill, gap_terms=learn_gap_terms(self.data, rows)
            )
            x = preparation.filled(x)
        with self.data.naming_rows("Training row"):
            preparation, spectra = _treat(preparation, x, self.spectra, self.chain, rows)
        if self.data.columns.levels:
            preparation = self._with_levels(preparation, rows, reference)
        return preparation, preparation.numbers(x, spectra)

    def for_new_rows(self, preparation: Preparation, rows: Indices) -> Preparation:
        """New rows may have gaps where the training rows had none."""
        whole = np.setdiff1d(self.fillable, self.gappy)
        if not len(whole):
            return preparation
        if len(rows) > _ROWS_FOR_A_MEDIAN:
            rows = np.random.default_rng(0).choice(rows, _ROWS_FOR_A_MEDIAN, replace=False)
        fill = learn_fill(self.data, rows, whole)
        if preparation.fill is not None:
            fill[self.gappy] = preparation.fill[self.gappy]
        return replace(preparation, fill=fill)

    def _with_levels(
        self, preparation: Preparation, rows: Indices, reference: frozenset[int]
    ) -> Preparation:
        # A weight of 2 counts a row twice, but small weights do not make every level rare.
        weights = None if self.data.weights is None else np.ceil(self.data.weights[rows])
        kept_levels, counted_as = {}, {}
        for j, levels in self.data.columns.levels.items():
            counts = np.bincount(self.data.x[rows, j].astype(np.int64), weights, len(levels))
            terms = learn_terms(levels, counts.astype(np.float64), has_reference=j in reference)
            kept_levels[j], counted_as[j] = terms
        return replace(preparation, kept_levels=kept_levels, counted_as=counted_as)


def pretreat(data: Dataset, chain: Chain, impute: bool) -> Pretreated:
    """Apply, once for all splits, the steps before the first that learns from rows."""
    if chain and is_sparse(data.x):
        raise InputError("--pretreat is for spectra, and these are sparse columns.")
    fillable = _fillable(data.columns, impute and not is_sparse(data.x))
    gappy = np.intersect1d(fillable, data.columns_with_gaps) if len(fillable) else fillable
    # Filling gaps learns from rows, and it comes before every step.
    must_fill_first = len(gappy) and np.isin(gappy, data.columns.channels).any()
    leading = Chain() if must_fill_first else Chain(takewhile(_learns_nothing, chain))
    no_rows = np.arange(0)
    with data.naming_rows("Training row"):
        done, spectra = _treat(Preparation(data.columns), data.x, None, leading, no_rows)
    return Pretreated(data, chain, fillable=fillable, gappy=gappy, done=done, spectra=spectra)


def _fillable(columns: Columns, impute: bool) -> Indices:
    every = np.arange(len(columns.names))
    if impute:
        return every
    if columns.fills is Fills.NOTHING:
        return every[:0]
    return np.delete(every, sorted(columns.sure_channels))


def _learns_nothing(rule: Rule) -> bool:
    return not build_step(rule).learns_from_rows


def _treat(
    preparation: Preparation, x: Floats, spectra: Floats | None, chain: Chain, rows: Indices
) -> tuple[Preparation, Floats | None]:
    """Learn and apply the steps of the chain that are not yet done."""
    for rule in chain[len(preparation.treatments) :]:
        before = x[:, preparation.columns.channels] if spectra is None else spectra
        treatment = Treatment.learn(rule, preparation.channel_names, before, rows)
        spectra = treatment.apply(before)
        preparation = replace(preparation, treatments=(*preparation.treatments, treatment))
    return preparation, spectra
