"""Weigh the members of an average, and calibrate it, from their held-out answers."""

import numpy as np

from nirclf.model.blend import sharpened
from nirclf.support.arrays import Floats, Indices

# Greedy weighting alone would fit the folds' noise. So it is averaged over rounds, each on
# reweighted samples and a part of the candidates.
_ROUNDS = 60
_PICKS_A_ROUND = 12
_SHARE_SEEN = 1 / 3
_FEWEST_SEEN = 5  # so that a short list's poor candidates always meet a good one
_HOPELESS = 9  # times the least squared error; a round of only such candidates would pick one
_LEAST_WEIGHT = 0.02  # a lighter member would cost more than it changed
_MOST_VALUES = 20_000  # of each candidate's errors; more would only slow the rounds
_SHARPNESSES = np.geomspace(1 / 3, 3, 23)
_PRIOR_SD = 0.35  # of the sharpness's logarithm, so that a few rows cannot move it far
_LEAST_PROBABILITY = 1e-4  # lest one mislabelled row soften every answer


def greedy_weights(errors: Floats, samples: Indices, most: int) -> Floats:
    """Weights for at most so many candidates, given their errors: (candidates, outputs, rows)."""
    rng, (candidates, outputs, rows) = np.random.default_rng(0), errors.shape
    kept = rng.permutation(rows)[: max(_MOST_VALUES // outputs, 1)]
    errors, samples = errors[:, :, kept], samples[kept]
    losses = (errors**2).sum(axis=(1, 2))
    contenders = np.flatnonzero(losses <= _HOPELESS * losses.min())
    size = min(len(contenders), max(round(_SHARE_SEEN * len(contenders)), _FEWEST_SEEN))
    weights = np.zeros(candidates)
    for _ in range(_ROUNDS):
        seen = rng.choice(contenders, size, replace=False)
        lots = np.sqrt(rng.exponential(size=samples.max() + 1))[samples]
        flat = (errors[seen] * lots).reshape(size, -1)
        products, picks = flat @ flat.T, np.zeros(size)
        for _ in range(_PICKS_A_ROUND):
            picks[(2 * products @ picks + products.diagonal()).argmin()] += 1
        weights[seen] += picks
    weights[np.argsort(-weights, kind="stable")[most:]] = 0
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def best_sharpness(probabilities: Floats, codes: Indices, counts: Floats) -> float:
    """The power that calibrates averaged probabilities. `counts` is each row's worth in samples."""

    def loss(sharpness: float) -> float:
        of_truth = sharpened(probabilities, sharpness)[codes, np.arange(len(codes))]
        prior = (np.log(sharpness) / _PRIOR_SD) ** 2 / 2
        return float(prior - counts @ np.log(of_truth.clip(_LEAST_PROBABILITY)))

    return float(min(_SHARPNESSES, key=loss))
