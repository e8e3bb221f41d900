"""From a dataset's columns to the numbers that a learner is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.prepare.steps import build_step
from nirclf.prepare.treatments import Names, Treatment
from nirclf.support.arrays import Floats, Indices
from nirclf.support.values import Chain, Rule

# The source of a prepared column that has no single input column behind it.
_MERGED = -1


@dataclass(frozen=True)
class Preparation:
    """Gives the treated channels, the other numbers, and a 0/1 column for each kept level."""

    columns: Columns
    fill: Floats | None = None  # what stands in for a gap in each column
    treatments: tuple[Treatment, ...] = ()
    kept_levels: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by text column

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
        encoded = [
            f"{names[j]}={levels[j][k]}" for j, kept in self.kept_levels.items() for k in kept
        ]
        return (*treated, *(names[j] for j in self.untreated), *encoded)

    @cached_property
    def sources(self) -> Indices:
        """The input column behind each prepared one; -1 where channels were merged."""
        own = {self.columns.names[j]: j for j in self.columns.channels.tolist()}
        treated = self.channel_names if self.treatments else ()
        channels = np.array([own.get(name, _MERGED) for run in treated for name in run], np.int64)
        encoded = [j for j, kept in self.kept_levels.items() for _ in kept]
        return np.concatenate([channels, self.untreated, np.array(encoded, np.int64)])

    def needs(self, prepared_columns: Indices) -> Indices:
        """The input columns that bear on these prepared ones, in order."""
        used = self.sources[prepared_columns]
        if any(treatment.step.reads_all_channels for treatment in self.treatments):
            used = np.concatenate([used[used != _MERGED], self.columns.channels])
        return np.unique(used)

    def filled(self, x: Floats) -> Floats:
        """The rows with their gaps filled, if it imputes."""
        return x if self.fill is None else np.where(np.isnan(x), self.fill, x)

    def numbers(self, x: Floats, spectra: Floats | None) -> Floats:
        """The treated `spectra`, if any, followed by the other numeric columns."""
        if spectra is not None:
            return np.hstack([spectra, x[:, self.untreated]]) if len(self.untreated) else spectra
        return x[:, self.untreated] if self.columns.levels else x

    def encode(self, numbers: Floats, codes: Floats) -> Floats:
        """Append the levels' columns, given the text columns' codes."""
        if not self.kept_levels:
            return numbers
        width = numbers.shape[1] + sum(map(len, self.kept_levels.values()))
        design, at = np.empty((len(numbers), width), order="F"), numbers.shape[1]
        design[:, :at] = numbers
        for column, kept in zip(codes.T, self.kept_levels.values(), strict=True):
            design.T[at : at + len(kept)] = column == np.array(kept)[:, None]
            at += len(kept)
        return design

    def codes(self, x: Floats) -> Floats:
        """The text columns, as the numbers of their levels."""
        return x[:, list(self.kept_levels)]

    def apply(self, x: Floats) -> Floats:
        """The prepared columns of any rows."""
        x, spectra = self.filled(x), None
        for treatment in self.treatments:
            spectra = treatment.apply(x[:, self.columns.channels] if spectra is None else spectra)
        return self.encode(self.numbers(x, spectra), self.codes(x))

    def to_dict(self) -> dict[str, Any]:
        """Its keys in a saved model's member."""
        return {
            "fill": None if self.fill is None else self.fill.tolist(),
            "treatments": [treatment.to_dict() for treatment in self.treatments],
            "kept_levels": {self.columns.names[j]: kept for j, kept in self.kept_levels.items()},
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], columns: Columns) -> "Preparation":
        """The inverse of `to_dict`. Other keys are ignored."""
        kept_levels = {
            columns.names.index(name): tuple(kept) for name, kept in saved["kept_levels"].items()
        }
        return cls(
            columns=columns,
            fill=None if saved["fill"] is None else np.array(saved["fill"], np.float64),
            treatments=tuple(map(Treatment.from_dict, saved["treatments"])),
            kept_levels=dict(sorted(kept_levels.items())),  # JSON tools may reorder keys
        )


@dataclass(frozen=True)
class Pretreated:
    """A dataset after the leading steps that learn nothing, which every split can share."""

    data: Dataset
    chain: Chain
    impute: bool
    has_gaps: bool
    done: Preparation  # the leading steps
    spectra: Floats | None  # after those steps; None if there are none

    def learn(self, rows: Indices, reference: frozenset[int]) -> tuple[Preparation, Floats]:
        """Learn the rest from these rows; return it with all rows' numbers, levels not yet encoded.

        The text columns in `reference` lose their first level to the intercept.
        """
        preparation, x = self.done, self.data.x
        if self.has_gaps:
            preparation = self._with_fill(preparation, rows)
            x = preparation.filled(x)
        with self.data.naming_rows("Training row"):
            preparation, spectra = _treat(preparation, x, self.spectra, self.chain, rows)
        if self.data.columns.levels:
            kept = {
                j: _levels_to_keep(x[rows, j], has_reference=j in reference)
                for j in self.data.columns.levels
            }
            preparation = replace(preparation, kept_levels=kept)
        return preparation, preparation.numbers(x, spectra)

    def for_new_rows(self, preparation: Preparation, rows: Indices) -> Preparation:
        """New rows may have gaps where the training rows had none."""
        if self.impute and not self.has_gaps:
            return self._with_fill(preparation, rows)
        return preparation

    def _with_fill(self, preparation: Preparation, rows: Indices) -> Preparation:
        return replace(preparation, fill=_medians(self.data.x[rows]))


def pretreat(data: Dataset, chain: Chain, impute: bool) -> Pretreated:
    """Apply, once for all splits, the steps before the first that learns from rows."""
    has_gaps = impute and bool(np.isnan(data.x).any())
    # Filling gaps learns from rows, and it comes before every step.
    leading = Chain() if has_gaps else Chain(takewhile(_learns_nothing, chain))
    no_rows = np.arange(0)
    with data.naming_rows("Training row"):
        done, spectra = _treat(Preparation(data.columns), data.x, None, leading, no_rows)
    return Pretreated(data, chain, impute=impute, has_gaps=has_gaps, done=done, spectra=spectra)


def _learns_nothing(rule: Rule) -> bool:
    return not build_step(rule).learns_from_rows


def _levels_to_keep(codes: Floats, has_reference: bool) -> tuple[int, ...]:
    present = tuple(np.flatnonzero(np.bincount(codes.astype(np.int64))).tolist())
    return present[1:] if has_reference else present


def _medians(x: Floats) -> Floats:
    """The median of each column's known values; 0 if it has none."""
    ordered = np.sort(x, axis=0)  # missing values go last
    known, columns = np.isfinite(ordered).sum(axis=0), np.arange(ordered.shape[1])
    return np.nan_to_num((ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2)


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
