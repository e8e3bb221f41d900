"""Even out the classes among a split's training rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nirclf.support.arrays import ROUNDING, Floats, Indices

# SMOTE's customary number of neighbours, and imbalanced-learn's default.
_NEIGHBOURS = 5


class Sample(NamedTuple):
    """The `rows` to fit on, among arrays that may hold others too."""

    numbers: Floats
    codes: Floats  # of the text columns
    y: Floats
    weights: Floats | None
    rows: Indices


class _Classes(NamedTuple):
    """The rows of a sample that have any weight, each with its class and weight."""

    rows: Indices
    labels: Indices
    weights: Floats

    @property
    def sizes(self) -> Indices:
        """The number of rows in each class that has any."""
        counts = np.bincount(self.labels)
        return counts[counts > 0]


def balance(sample: Sample, method: str, seed: int) -> Sample:
    """The sample with its classes evened out by one of the `BALANCERS`."""
    weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
    rows = sample.rows[weights[sample.rows] > 0]
    classes = _Classes(rows, sample.y[rows].astype(np.int64), weights[rows])
    if len(classes.sizes) < 2:
        return sample
    return BALANCERS[method](sample, classes, seed)


def class_shares(y: Floats, rows: Indices, weights: Floats | None, classes: int) -> Floats:
    """Each class's share of these rows' weight; never quite 0 or 1, so that it has log-odds."""
    totals = np.bincount(
        y[rows].astype(np.int64), None if weights is None else weights[rows], classes
    )
    return (totals / totals.sum()).clip(ROUNDING, 1 - ROUNDING)


def _reweigh(sample: Sample, classes: _Classes, seed: int) -> Sample:
    """Give every class the same total weight."""
    totals = np.bincount(classes.labels, classes.weights)
    shares = classes.weights / totals[classes.labels]
    weights = np.zeros(len(sample.y))
    weights[classes.rows] = shares * totals.sum() / len(classes.sizes)
    return sample._replace(weights=weights)


def _undersample(sample: Sample, classes: _Classes, seed: int) -> Sample:
    """Drop rows at random until every class is as small as the smallest."""
    from imblearn.under_sampling import RandomUnderSampler

    return _redraw(sample, classes, RandomUnderSampler(random_state=seed))


def _oversample(sample: Sample, classes: _Classes, seed: int) -> Sample:
    """Repeat rows at random until every class is as large as the largest."""
    from imblearn.over_sampling import RandomOverSampler

    return _redraw(sample, classes, RandomOverSampler(random_state=seed))


def _redraw(sample: Sample, classes: _Classes, sampler: Any) -> Sample:
    drawn, _ = sampler.fit_resample(classes.rows[:, None], classes.labels)
    return sample._replace(rows=np.sort(drawn[:, 0]))


def _smote(sample: Sample, classes: _Classes, seed: int) -> Sample:
    """Add rows between neighbours of one class, each with its class's mean weight."""
    neighbours = int(min(_NEIGHBOURS, classes.sizes.min() - 1))
    if neighbours == 0:  # a lone row can only be repeated
        return _oversample(sample, classes, seed)
    numbers, codes = sample.numbers[classes.rows], sample.codes[classes.rows]
    rows, width = numbers.shape
    sampler = _smote_sampler(width, codes.shape[1], k_neighbors=neighbours, random_state=seed)
    # Neighbours are sought on the standardised scale, or the largest unit would decide them.
    spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
    grown, labels = sampler.fit_resample(np.hstack([numbers / spread, codes]), classes.labels)
    added = labels[rows:]
    totals, counts = np.bincount(classes.labels, classes.weights), np.bincount(classes.labels)
    return Sample(
        numbers=np.vstack([numbers, grown[rows:, :width] * spread]),
        codes=grown[:, width:],
        y=labels.astype(np.float64),
        weights=np.concatenate([classes.weights, totals[added] / counts[added]]),
        rows=np.arange(len(labels)),
    )


def _smote_sampler(numeric: int, text: int, **options: int) -> Any:
    """The variant of SMOTE for so many numeric columns, followed by so many of text."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    if numeric == 0:
        return SMOTEN(**options)
    if text == 0:
        return SMOTE(**options)
    return SMOTENC(list(range(numeric, numeric + text)), **options)


BALANCERS: dict[str, Callable[[Sample, _Classes, int], Sample]] = {
    "weights": _reweigh,
    "under": _undersample,
    "over": _oversample,
    "smote": _smote,
}
