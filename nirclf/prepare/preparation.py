"""From a dataset's columns to the numbers that a model is linear in."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from nirclf.data.dataset import Columns, Dataset
from nirclf.prepare.treatments import KINDS, Names, Treatment
from nirclf.support.arrays import Floats, Indices
from nirclf.support.values import Chain


@dataclass(frozen=True)
class Preparation:
    """Gives the treated channels, the other numbers, and a 0/1 column for each kept level."""

    columns: Columns
    fill: Floats | None = None
    treatments: tuple[Treatment, ...] = ()
    kept_levels: dict[int, tuple[int, ...]] = field(default_factory=dict)

    @cached_property
    def channel_names(self) -> Names:
        names = tuple(tuple(self.columns.names[j] for j in run) for run in self.columns.runs)
        for treatment in self.treatments:
            names = treatment.rename(names)
        return names

    @cached_property
    def untreated(self) -> Indices:
        numeric = self.columns.numeric
        return np.setdiff1d(numeric, self.columns.channels) if self.treatments else numeric

    @cached_property
    def names(self) -> tuple[str, ...]:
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
        channels = np.array([own.get(name, -1) for run in treated for name in run], np.int64)
        encoded = [j for j, kept in self.kept_levels.items() for _ in kept]
        return np.concatenate([channels, self.untreated, np.array(encoded, np.int64)])

    def filled(self, x: Floats) -> Floats:
        return x if self.fill is None else np.where(np.isnan(x), self.fill, x)

    def numbers(self, x: Floats, spectra: Floats | None) -> Floats:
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
        return x[:, list(self.kept_levels)]

    def apply(self, x: Floats) -> Floats:
        x, spectra = self.filled(x), None
        for treatment in self.treatments:
            spectra = treatment.apply(x[:, self.columns.channels] if spectra is None else spectra)
        return self.encode(self.numbers(x, spectra), self.codes(x))


@dataclass(frozen=True)
class Pretreated:
    """A dataset after the leading steps that learn nothing, which every split can share."""

    data: Dataset
    chain: Chain
    impute: bool
    has_gaps: bool
    done: Preparation
    spectra: Floats | None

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
            present = {
                j: np.bincount(x[rows, j].astype(np.int64)) for j in self.data.columns.levels
            }
            kept = {
                j: tuple(np.flatnonzero(present[j]).tolist()[j in reference :]) for j in present
            }
            preparation = replace(preparation, kept_levels=kept)
        return preparation, preparation.numbers(x, spectra)

    def for_new_rows(self, preparation: Preparation, rows: Indices) -> Preparation:
        """New rows may have gaps where the training rows had none."""
        return (
            self._with_fill(preparation, rows) if self.impute and not self.has_gaps else preparation
        )

    def _with_fill(self, preparation: Preparation, rows: Indices) -> Preparation:
        ordered = np.sort(self.data.x[rows], axis=0)  # missing values go last
        known, across = np.isfinite(ordered).sum(axis=0), np.arange(ordered.shape[1])
        medians = (ordered[(known - 1) // 2, across] + ordered[known // 2, across]) / 2
        return replace(preparation, fill=np.nan_to_num(medians))


def pretreat(data: Dataset, chain: Chain, impute: bool) -> Pretreated:
    has_gaps = impute and bool(np.isnan(data.x).any())
    leading = Chain(() if has_gaps else takewhile(lambda rule: not KINDS[rule.name].learn, chain))
    with data.naming_rows("Training row"):
        done, spectra = _treat(Preparation(data.columns), data.x, None, leading, np.arange(0))
    return Pretreated(data, chain, impute, has_gaps, done, spectra)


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
