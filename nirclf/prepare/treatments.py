"""Spectral pre-treatments. Spectra are rows, with their channels in wavelength order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import wavelength
from nirclf.errors import InputError, RowError
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.values import Rule


def _refuse(rows: Flags, reason: str) -> None:
    if rows.any():
        raise RowError(int(rows.argmax()), reason)


def _centred(spectra: Floats, step: str) -> Floats:
    flat = np.ptp(spectra, axis=1) <= 1e-12 * np.abs(spectra[:, 0])
    _refuse(flat, f"is a flat spectrum, which {step} cannot scale.")
    return spectra - spectra.mean(axis=1, keepdims=True)


def _snv(spectra: Floats) -> Floats:
    centred = _centred(spectra, "snv")
    return centred / centred.std(axis=1, ddof=1, keepdims=True)


def _msc(spectra: Floats, learnt: Floats) -> Floats:
    centred, reference = _centred(spectra, "msc"), learnt[0] - learnt.mean()
    slopes = centred @ reference / (reference @ reference + 1e-300)
    _refuse(np.abs(slopes) < 1e-12, "is unrelated to the mean spectrum, so msc cannot scale it.")
    return centred / slopes[:, None] + learnt.mean()


def _absorbance(spectra: Floats) -> Floats:
    _refuse(spectra.min(axis=1) <= 0, "has a value of 0 or less, which is no reflectance.")
    return -np.log10(spectra)


def _detrend(spectra: Floats, degree: float) -> Floats:
    trends = np.polynomial.legendre.legvander(np.linspace(-1, 1, spectra.shape[1]), int(degree))
    return spectra - spectra @ np.linalg.pinv(trends).T @ trends.T


def _savitzky_golay(derivative: int) -> Callable[..., Floats]:
    def smooth(spectra: Floats, window: float, degree: float) -> Floats:
        from scipy.signal import savgol_filter

        return savgol_filter(spectra, int(window), int(degree), derivative)

    return smooth


def _baseline(spectra: Floats, stiffness: float) -> Floats:
    from chemotools.baseline import AsLs

    # Its warm start is taken from a blank, so that no row's baseline depends on another row.
    remover = AsLs(lam=stiffness, nr_iterations=1, max_iter_after_warmstart=50)
    return remover.fit(np.zeros_like(spectra[:1])).transform(spectra)


def _bin(spectra: Floats, width: float) -> Floats:
    starts = np.arange(0, spectra.shape[1], int(width))
    return np.add.reduceat(spectra, starts, axis=1) / np.diff(starts, append=spectra.shape[1])


def _learn_components(spectra: Floats, count: float) -> Floats:
    mean = spectra.mean(axis=0)
    _, sizes, loadings = np.linalg.svd(spectra - mean, full_matrices=False)
    rank = int((sizes > 1e-12 * sizes[0]).sum())
    if count > rank:
        raise InputError(f"pca:{count:g} asks too much: a split's spectra have {rank} components.")
    loadings = loadings[: int(count)]
    largest = loadings[np.arange(len(loadings)), np.abs(loadings).argmax(axis=1)]
    return np.vstack([mean, loadings * np.sign(largest)[:, None]])


class Kind(NamedTuple):
    apply: Callable[..., Floats]  # given the rule's numbers, or what `learn` returned
    fewest_channels: Callable[..., float] = lambda *numbers: 1
    by_run: bool = False  # on each unbroken stretch of channels by itself
    learn: Callable[..., Floats] | None = None


KINDS = {
    "snv": Kind(_snv, lambda: 2),
    "msc": Kind(_msc, lambda: 3, learn=lambda spectra: spectra.mean(axis=0, keepdims=True)),
    "absorbance": Kind(_absorbance),
    "detrend": Kind(_detrend, lambda degree: degree + 2, by_run=True),
    **{f"sg{d}": Kind(_savitzky_golay(d), lambda window, _: window, by_run=True) for d in range(3)},
    "baseline": Kind(_baseline, lambda stiffness: 5, by_run=True),
    "range": Kind(lambda spectra, learnt: spectra[:, int(learnt[0, 0]) : int(learnt[0, 1])]),
    "bin": Kind(_bin, by_run=True),
    "pca": Kind(
        lambda spectra, learnt: (spectra - learnt[0]) @ learnt[1:].T, learn=_learn_components
    ),
}

Names = tuple[tuple[str, ...], ...]  # of the channels, run by run


def positions(names: Names) -> Floats:
    """Each channel's wavelength; without those, its number from 1."""
    values = np.array([wavelength(name.partition("..")[0]) for run in names for name in run])
    return np.arange(1.0, len(values) + 1) if np.isnan(values).any() else values


def _bounds(rule: Rule, names: Names) -> Floats:
    """The first channel in the range, and the first beyond it."""
    places, (low, high) = positions(names), rule.numbers
    bounds = np.array([[(places < low).sum(), (places <= high).sum()]], np.float64)
    if not np.ptp(bounds):
        raise InputError(
            f"--pretreat {rule} holds no channel; they run from {places[0]:g} to {places[-1]:g}."
        )
    return bounds


@dataclass(frozen=True)
class Treatment:
    rule: Rule
    runs: tuple[int, ...]  # the lengths of the stretches that it is given
    learnt: Floats | None = None

    @classmethod
    def learn(cls, rule: Rule, names: Names, spectra: Floats, rows: Indices) -> "Treatment":
        kind, runs = KINDS[rule.name], tuple(map(len, names))
        have = min(runs, default=0) if kind.by_run else sum(runs)
        needed = kind.fewest_channels(*rule.numbers)
        if have < needed:
            where = (
                "an unbroken stretch of them has" if kind.by_run and len(runs) > 1 else "there are"
            )
            raise InputError(
                f"--pretreat {rule} needs {needed:g} channels, but {where} only {have}."
            )
        if rule.name == "range":
            return cls(rule, runs, _bounds(rule, names))
        return cls(rule, runs, kind.learn(spectra[rows], *rule.numbers) if kind.learn else None)

    def apply(self, spectra: Floats) -> Floats:
        kind = KINDS[self.rule.name]
        arguments = self.rule.numbers if self.learnt is None else (self.learnt,)
        if not kind.by_run or len(self.runs) == 1:
            return kind.apply(spectra, *arguments)
        stretches = np.split(spectra, np.cumsum(self.runs)[:-1], axis=1)
        return np.hstack([kind.apply(stretch, *arguments) for stretch in stretches])

    def rename(self, names: Names) -> Names:
        if self.rule.name == "pca":
            return (tuple(f"PC{k + 1}" for k in range(int(self.rule.numbers[0]))),)
        if self.rule.name == "range" and self.learnt is not None:
            (first, beyond), starts = self.learnt[0].astype(int), np.cumsum([0, *self.runs[:-1]])
            parts = (
                run[max(0, first - at) : max(0, beyond - at)]
                for run, at in zip(names, starts, strict=True)
            )
            return tuple(part for part in parts if part)
        if self.rule.name == "bin":
            width = int(self.rule.numbers[0])
            bins = ([run[at : at + width] for at in range(0, len(run), width)] for run in names)
            return tuple(tuple(f"{one[0]}..{one[-1]}" for one in run) for run in bins)
        return names
