"""Even out the classes among a split's training rows."""

from typing import NamedTuple

import numpy as np

from nirclf.support.arrays import Floats, Indices

_NEIGHBOURS = 5


class Sample(NamedTuple):
    """The `rows` to fit on, among arrays that may hold others too."""

    numbers: Floats
    codes: Floats  # of the text columns
    y: Floats
    weights: Floats | None
    rows: Indices


def balance(sample: Sample, method: str, seed: int) -> Sample:
    weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
    rows = sample.rows[weights[sample.rows] > 0]
    labels = sample.y[rows].astype(np.int64)
    counts = np.bincount(labels)
    if np.count_nonzero(counts) < 2:
        return sample
    if method == "weights":
        totals, balanced = np.bincount(labels, weights[rows]), np.zeros(len(weights))
        balanced[rows] = weights[rows] / totals[labels] * totals.sum() / np.count_nonzero(counts)
        return sample._replace(weights=balanced)

    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    neighbours = min(_NEIGHBOURS, counts[counts > 0].min() - 1)
    if method == "smote" and neighbours:
        return _smote(sample._replace(weights=weights, rows=rows), labels, neighbours, seed)
    sampler = RandomUnderSampler if method == "under" else RandomOverSampler
    drawn, _ = sampler(random_state=seed).fit_resample(rows[:, None], labels)
    return sample._replace(rows=np.sort(drawn[:, 0]))


def _smote(sample: Sample, labels: Indices, neighbours: int, seed: int) -> Sample:
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    numbers, codes = sample.numbers[sample.rows], sample.codes[sample.rows]
    width, options = numbers.shape[1], {"k_neighbors": int(neighbours), "random_state": seed}
    if width and codes.size:
        sampler = SMOTENC(list(range(width, width + codes.shape[1])), **options)
    else:
        sampler = (SMOTE if width else SMOTEN)(**options)
    # Neighbours are sought on the standardised scale, or the largest unit would decide them.
    spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
    grown, classes = sampler.fit_resample(np.hstack([numbers / spread, codes]), labels)
    added = classes[len(labels) :]
    assert sample.weights is not None
    own = sample.weights[sample.rows]
    typical = np.bincount(labels, own)[added] / np.bincount(labels)[added]
    return Sample(
        np.vstack([numbers, grown[len(labels) :, :width] * spread]),
        grown[:, width:],
        classes.astype(np.float64),
        np.concatenate([own, typical]),
        np.arange(len(classes)),
    )
