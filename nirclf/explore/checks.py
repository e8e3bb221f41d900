"""What may be wrong with the data, and what to do about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.explore.giveaways import giveaway_columns, parts_of_amount
from nirclf.explore.outliers import far_rows, has_drifted, stray_amounts
from nirclf.explore.redundancy import EXPLAINED, copied_columns, measure_collinearity
from nirclf.model.domain import Domain, learn_domain
from nirclf.model.memory import recognise, remember
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.replicates import continuous_columns
from nirclf.validate.splits import Sampler

# glmnet warns of a class with fewer rows, too.
_RARE_ROWS = 8
# More classes or rows than this would not fit the message.
_MOST_NAMED = 4
# Below this fraction of an equal share, ignoring a class hardly raises the error rate.
_IMBALANCE = 0.25
# The usual rule of ten events for each term of an unpenalised model.
_ROWS_A_FEATURE = 10
# The usual limit: the other columns explain nine tenths of this one.
_HIGH_VIF = 10.0
# Each row's distance is measured from a space learnt from the other four fifths.
_DOMAIN_FOLDS = 5
# Two samples to a fold; fewer say nothing about what is usual.
_FEWEST_SAMPLES = 2 * _DOMAIN_FOLDS


class Finding(NamedTuple):
    """What one check found."""

    check: str
    result: str
    advice: str = ""  # the next step, if there is something to act on
    is_problem: bool = False

    @property
    def warning(self) -> str:
        """The result and the advice, as one message."""
        return f"{self.result} {self.advice}"


def _clean(check: str) -> Finding:
    return Finding(check, "None.")


@dataclass(frozen=True)
class Checks:
    """The checks on a training set, and on a test set beside it. Each gives one `Finding`."""

    train: Dataset
    test: Dataset | None

    def _names(self, columns: Indices | list[int]) -> str:
        return listing(self.train.columns.names[j] for j in columns)

    @cached_property
    def varies(self) -> Indices:
        """The columns that are not constant in the training rows."""
        x = self.train.x
        return np.flatnonzero(np.fmax.reduce(x) > np.fmin.reduce(x))

    @cached_property
    def _numeric(self) -> Indices:
        return np.intersect1d(self.varies, self.train.columns.numeric)

    @cached_property
    def space(self) -> tuple[Domain, Floats] | None:
        """The training rows' domain, and their distances in it while held out."""
        sampler = Sampler(len(self.train), None, self.train.groups)
        if not len(self._numeric) or len(sampler.sizes) < _FEWEST_SAMPLES:
            return None
        folds = sampler.folds(_DOMAIN_FOLDS, repeats=1, rng=np.random.default_rng(0))
        return learn_domain(self.train.x, self._numeric, [fold.held_out for fold in folds])

    def constant_columns(self) -> Finding:
        """Columns with one value in every training row."""
        constant = np.delete(np.arange(self.train.x.shape[1]), self.varies)
        if not len(constant):
            return _clean("Constant columns")
        result = f"Constant in the training rows: {self._names(constant)}."
        return Finding(
            "Constant columns", result, "A fit ignores them; check the export.", is_problem=True
        )

    def duplicate_columns(self) -> Finding:
        """Columns that repeat others exactly."""
        copies = copied_columns(self.train.x, self._numeric)
        if not copies:
            return _clean("Duplicate columns")
        result = (
            f"Copies of other columns: {self._names(list(copies))}, of "
            f"{self._names(list(copies.values()))}."
        )
        return Finding(
            "Duplicate columns", result, "Leave the copies out with --drop.", is_problem=True
        )

    def giveaways(self) -> Finding:
        """Columns that alone fix the label."""
        train = self.train
        found = giveaway_columns(train, self._numeric)
        how = "alone gives"
        if not found:
            found, how = parts_of_amount(train, self._numeric), "together give"
        if not found:
            return _clean("Label given away")
        result = (
            f"{self._names(found)} {how} {quote(train.target.name)} away in every training row."
        )
        return Finding(
            "Label given away",
            result,
            "If it is derived from the label, --drop it; if it numbers the samples, --group by it.",
            is_problem=True,
        )

    def stray_amounts(self) -> Finding:
        """Reference values that look mistyped, on either side."""
        sides = [side for side in (self.train, self.test) if side and side.is_labelled]
        y = np.concatenate([side.y for side in sides])
        strays = stray_amounts(y)
        if not len(strays):
            return _clean("Stray amounts")
        names = [side.row_name(row) for side in sides for row in range(len(side))]
        listed = ", ".join(f"{y[row]:g} in {quote(names[row])}" for row in strays[:_MOST_NAMED])
        others = np.delete(y, strays)
        result = (
            f"{quote(self.train.target.name)} is {listed}, while the other rows lie from "
            f"{others.min():g} to {others.max():g}."
        )
        return Finding("Stray amounts", result, "Check for a typing slip.", is_problem=True)

    def rare_classes(self) -> Finding:
        """Classes with too few rows to learn or to judge."""
        counts = self.train.class_counts()
        rare = [
            f"{quote(label)} has {count(rows, 'training row')}"
            for label, rows in counts.items()
            if rows < _RARE_ROWS
        ]
        if not rare:
            return _clean("Rare classes")
        advice = "Figures for so small a class are unreliable; add rows, or merge classes."
        return Finding("Rare classes", ", ".join(rare[:_MOST_NAMED]) + ".", advice, is_problem=True)

    def imbalance(self) -> Finding:
        """Whether the smallest class is so small that the error rate hides it."""
        counts = self.train.class_counts()
        label = min(counts, key=counts.__getitem__)
        share = counts[label] / len(self.train)
        result = f"The smallest class, {quote(label)}, is {share:.1%} of the training rows."
        if share >= _IMBALANCE / len(counts):
            return Finding("Class balance", result)
        advice = "At a threshold of 0.5 it is seldom called; to catch it, try --balance weights."
        return Finding("Class balance", result, advice, is_problem=True)

    def rows_per_feature(self, is_unpenalised: bool) -> Finding:
        """Whether the rows can support a fit without a penalty; a problem only for such a fit."""
        columns, counts = self.train.columns, self.train.class_counts()
        width = len(columns.numeric) + sum(len(levels) - 1 for levels in columns.levels.values())
        each = min(counts.values(), default=len(self.train)) / max(1, width)
        rows = "rows of the smallest class" if counts else "rows"
        result = f"There are {each:.3g} {rows} for each feature."
        if each >= _ROWS_A_FEATURE:
            return Finding("Rows a feature", result)
        advice = f"An unpenalised fit wants {_ROWS_A_FEATURE}; use a penalty, or fewer --features."
        return Finding("Rows a feature", result, advice, is_problem=is_unpenalised)

    @cached_property
    def collinearity_figures(self) -> tuple[int, dict[str, float]]:
        """The components for 99% of the variance, and each column's VIF where it is defined."""
        return measure_collinearity(self.train, self._numeric)

    def collinearity(self, is_unpenalised: bool) -> Finding:
        """Whether columns stand in for one another; a problem only without a penalty."""
        components, inflation = self.collinearity_figures
        result = (
            f"{EXPLAINED:.0%} of the variance of {count(len(self._numeric), 'column')} lies in "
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
        return Finding(
            "Collinearity", result, advice, is_problem=is_unpenalised and bool(inflation)
        )

    def outliers(self) -> Finding:
        """Training rows far from the others."""
        if self.space is None:
            return Finding("Outlying rows", "Too few rows or numeric columns to tell.")
        _, distances = self.space
        far = far_rows(distances)
        if not len(far):
            return _clean("Outlying rows")
        names = listing(map(self.train.row_name, far.tolist()))
        result = f"Far from the other training rows by T2 or Q: {count(len(far), 'row')}, {names}."
        return Finding(
            "Outlying rows", result, "Check them for faulty scans or entries.", is_problem=True
        )

    def repeated_test_rows(self) -> Finding:
        """Test rows that a model would know for its training rows."""
        train, test = self.train, self.test
        if test is None:
            return Finding("Test rows in training", "Does not apply.")
        memory = remember(train.x, continuous_columns(train.x, train.columns.numeric), needed=())
        if not memory:
            return Finding("Test rows in training", "Does not apply.")
        repeated = np.flatnonzero(recognise(memory, test))
        if not len(repeated):
            return _clean("Test rows in training")
        names = listing(map(test.row_name, repeated.tolist()))
        result = (
            f"Copies of training rows are among the test rows: {count(len(repeated), 'row')}, "
            f"{names}."
        )
        return Finding(
            "Test rows in training",
            result,
            "They flatter the test error, so gates ignore them; remove them.",
            is_problem=True,
        )

    def drift(self) -> Finding:
        """Whether the test rows as a whole are unlike the training rows."""
        if self.test is None or self.space is None:
            return Finding("Test drift", "Does not apply.")
        domain, _ = self.space
        share = domain.is_outside(self.test.x).mean()
        result = (
            f"{share:.0%} of the test rows lie outside the training rows' 99% limits on T2 or Q."
        )
        if not has_drifted(share, training_rows=len(self.train), test_rows=len(self.test)):
            return Finding("Test drift", result)
        advice = "The test set has drifted; look for a change of instrument, batch or units."
        return Finding("Test drift", result, advice, is_problem=True)
