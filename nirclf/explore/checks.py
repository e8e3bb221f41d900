"""What may be wrong with the data, and what to do about it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset, wavelength
from nirclf.model.domain import Domain, learn_domain
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.replicates import continuous_columns, fingerprints
from nirclf.validate.splits import Sampler

_RARE_ROWS, _IMBALANCE, _ROWS_A_FEATURE, _HIGH_VIF = 8, 0.25, 10, 10.0
_FAR_OUT, _DRIFT_SHARE = 10.0, 0.2


class Finding(NamedTuple):
    check: str
    result: str
    advice: str = ""  # the next step, if there is something to act on
    is_problem: bool = False

    @property
    def warning(self) -> str:
        return f"{self.result} {self.advice}"


def _clean(check: str) -> Finding:
    return Finding(check, "None.")


@dataclass(frozen=True)
class Checks:
    train: Dataset
    test: Dataset | None

    def _names(self, columns: Indices | list[int]) -> str:
        return listing(self.train.columns.names[j] for j in columns)

    @cached_property
    def varies(self) -> Indices:
        x = self.train.x
        return np.flatnonzero(np.fmax.reduce(x) > np.fmin.reduce(x))

    @cached_property
    def _numeric(self) -> Indices:
        return np.intersect1d(self.varies, self.train.columns.numeric)

    @cached_property
    def space(self) -> tuple[Domain, Floats] | None:
        """The training rows' domain, and their distances in it while held out."""
        sampler = Sampler(len(self.train), None, self.train.groups)
        if not len(self._numeric) or len(sampler.sizes) < 10:
            return None
        folds = sampler.folds(5, 1, np.random.default_rng(0))
        return learn_domain(self.train.x, self._numeric, [fold.held_out for fold in folds])

    def constant_columns(self) -> Finding:
        constant = np.delete(np.arange(self.train.x.shape[1]), self.varies)
        if not len(constant):
            return _clean("Constant columns")
        result = f"Constant in the training rows: {self._names(constant)}."
        return Finding("Constant columns", result, "A fit ignores them; check the export.", True)

    def duplicate_columns(self) -> Finding:
        x, alike = self.train.x, defaultdict(list)
        for j, key in zip(
            self._numeric.tolist(), fingerprints(x[:50].T)[self._numeric], strict=True
        ):
            alike[key].append(j)
        suspects = [j for same in alike.values() if len(same) > 1 for j in same]
        first: dict[int, int] = {}
        keys = fingerprints(x[:, suspects].T).tolist() if suspects else []
        copies = {
            j: first[key]
            for j, key in zip(suspects, keys, strict=True)
            if first.setdefault(key, j) != j
        }
        if not copies:
            return _clean("Duplicate columns")
        result = (
            f"Copies of other columns: {self._names(list(copies))}, of "
            f"{self._names(list(copies.values()))}."
        )
        return Finding("Duplicate columns", result, "Leave the copies out with --drop.", True)

    def giveaways(self) -> Finding:
        train = self.train
        found = self._class_giveaways() if train.target.classes else self._number_giveaways()
        if not found:
            return _clean("Label given away")
        result = (
            f"{self._names(found)} alone gives {quote(train.target.name)} away in every training "
            "row."
        )
        return Finding(
            "Label given away", result, "If it is derived from the label, --drop it.", True
        )

    def _class_giveaways(self) -> list[int]:
        train, counts = self.train, np.bincount(self.train.codes)
        orderings = math.lgamma(len(train) + 1) - sum(math.lgamma(size + 1) for size in counts)
        if orderings - math.lgamma(len(counts) + 1) < math.log(1000 * train.x.shape[1]):
            return []  # among so few rows, chance would do as well
        suspects = self._numeric
        for rows in (np.arange(len(train))[:: max(1, len(train) // 100)], np.arange(len(train))):
            x, codes = train.x[np.ix_(rows, suspects)], train.codes[rows]
            parts = [x[codes == k] for k in np.unique(codes)]
            lows, highs = (
                np.sort([edge.reduce(part) for part in parts], axis=0)
                for edge in (np.fmin, np.fmax)
            )
            suspects = suspects[(lows[1:] > highs[:-1]).all(axis=0)]
        # A channel of a spectrum may honestly part the classes, unless it just repeats them.
        channels = (
            set(train.columns.channels.tolist()) if len(suspects) and train.is_spectral else set()
        )
        found = [
            j
            for j in suspects.tolist()
            if (j not in channels and not wavelength(train.columns.names[j]) >= 100)
            or len(np.unique(train.x[:, j])) == len(counts)
        ]
        for j in train.columns.levels:
            levels = np.count_nonzero(np.bincount(train.x[:, j].astype(np.int64)))
            pairs = np.bincount(train.x[:, j].astype(np.int64) * len(counts) + train.codes)
            if np.count_nonzero(pairs) == levels <= len(train) - 20:
                found.append(j)
        return found

    def _number_giveaways(self) -> list[int]:
        rows = slice(None, None, max(1, len(self.train) // 1000))
        x, y = self.train.x[rows][:, self._numeric], self.train.y[rows]
        x, y = x - x.mean(axis=0), y - y.mean()
        explained = (y @ x) ** 2 > 0.9999 * (y @ y) * (x * x).sum(axis=0)
        return [] if len(y) < 10 else list(self._numeric[explained].tolist())

    def rare_classes(self) -> Finding:
        counts = self.train.class_counts()
        rare = [
            f"{quote(label)} has {count(rows, 'training row')}"
            for label, rows in counts.items()
            if rows < _RARE_ROWS
        ]
        if not rare:
            return _clean("Rare classes")
        advice = "Figures for so small a class are unreliable; add rows, or merge classes."
        return Finding("Rare classes", ", ".join(rare[:4]) + ".", advice, True)

    def imbalance(self) -> Finding:
        counts = self.train.class_counts()
        label = min(counts, key=counts.__getitem__)
        share = counts[label] / len(self.train)
        result = f"The smallest class, {quote(label)}, is {share:.1%} of the training rows."
        if share >= _IMBALANCE / len(counts):
            return Finding("Class balance", result)
        advice = "The error rate hides misses of it; try --balance weights --measure balanced."
        return Finding("Class balance", result, advice, True)

    def rows_per_feature(self, is_unpenalised: bool) -> Finding:
        columns, counts = self.train.columns, self.train.class_counts()
        width = len(columns.numeric) + sum(len(levels) - 1 for levels in columns.levels.values())
        each = min(counts.values(), default=len(self.train)) / max(1, width)
        result = (
            f"There are {each:.3g} rows{' of the smallest class' * bool(counts)} for each feature."
        )
        if each >= _ROWS_A_FEATURE:
            return Finding("Rows a feature", result)
        advice = f"An unpenalised fit wants {_ROWS_A_FEATURE}; use a penalty, or fewer --features."
        return Finding("Rows a feature", result, advice, is_unpenalised)

    @cached_property
    def collinearity_figures(self) -> tuple[int, dict[str, float]]:
        """The components for 99% of the variance, and each column's VIF where it is defined."""
        if not len(self._numeric):
            return 0, {}
        step = (
            1 if min(len(self.train), len(self._numeric)) <= 1500 else -(-len(self.train) // 1500)
        )
        z = self.train.x[::step][:, self._numeric]
        z = np.nan_to_num(z - np.nansum(z, axis=0) / np.isfinite(z).sum(axis=0).clip(1), copy=False)
        z /= np.linalg.norm(z, axis=0) + 1e-300
        is_tall = len(z) > z.shape[1] + 1
        gram = z.T @ z if is_tall else z @ z.T
        variances = np.linalg.eigvalsh(gram)[::-1]
        components = 1 + int(np.searchsorted(variances.cumsum(), 0.99 * variances.sum()))
        if not is_tall or variances[-1] < 1e-13 * variances[0]:
            return components, {}
        names = (self.train.columns.names[j] for j in self._numeric)
        return components, dict(zip(names, np.linalg.inv(gram).diagonal().tolist(), strict=True))

    def collinearity(self, is_unpenalised: bool) -> Finding:
        components, inflation = self.collinearity_figures
        result = (
            f"99% of the variance of {count(len(self._numeric), 'column')} lies in "
            f"{count(components, 'component')}"
        )
        if inflation:
            worst = max(inflation, key=inflation.__getitem__)
            result += f"; the largest VIF is {inflation[worst]:.3g}, for {quote(worst)}."
            if inflation[worst] <= _HIGH_VIF:
                return Finding("Collinearity", result)
        else:
            result += "; VIF is undefined."
        advice = (
            "Predictions do not suffer, but one column's coefficient means little; see --stability."
        )
        return Finding("Collinearity", result, advice, is_unpenalised and bool(inflation))

    def outliers(self) -> Finding:
        if self.space is None:
            return Finding("Outlying rows", "Too few rows or numeric columns to tell.")
        # Robust z-scores of the cube roots, which outliers cannot inflate as they can the limits.
        roots = np.cbrt(self.space[1])
        centre = np.median(roots, axis=1, keepdims=True)
        spread = np.maximum(
            1.4826 * np.median(np.abs(roots - centre), axis=1, keepdims=True), 0.25 * centre
        )
        excess = ((roots - centre) / (spread + 1e-3)).max(axis=0)
        far = np.argsort(-excess)[: np.count_nonzero(excess > _FAR_OUT)]
        if not len(far):
            return _clean("Outlying rows")
        names = listing(map(self.train.row_name, far.tolist()))
        result = f"Far from the other training rows by T2 or Q: {count(len(far), 'row')}, {names}."
        return Finding("Outlying rows", result, "Check them for faulty scans or entries.", True)

    def repeated_test_rows(self) -> Finding:
        train, test = self.train, self.test
        if test is None or not len(continuous_columns(train.x, train.columns.numeric)):
            return Finding("Test rows in training", "Does not apply.")
        repeated = np.flatnonzero(np.isin(fingerprints(test.x), fingerprints(train.x)))
        if not len(repeated):
            return _clean("Test rows in training")
        names = listing(map(test.row_name, repeated.tolist()))
        result = (
            f"Copies of training rows are among the test rows: {count(len(repeated), 'row')}, "
            f"{names}."
        )
        return Finding(
            "Test rows in training", result, "They flatter the test error; remove them.", True
        )

    def drift(self) -> Finding:
        if self.test is None or self.space is None:
            return Finding("Test drift", "Does not apply.")
        domain, rows = self.space[0], len(self.test)
        share = domain.is_outside(self.test.x).mean()
        result = (
            f"{share:.0%} of the test rows lie outside the training rows' 99% limits on T2 or Q."
        )
        expected = 0.02 + 2 / len(self.train)
        if share < max(
            _DRIFT_SHARE, expected + 4 * math.sqrt(expected / rows + expected / len(self.train))
        ):
            return Finding("Test drift", result)
        advice = "The test set has drifted; look for a change of instrument, batch or units."
        return Finding("Test drift", result, advice, True)
