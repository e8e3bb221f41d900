"""Widen a model's limits by what a transfer adds to its errors and its distances."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from nirclf.model.acceptance.limits import FixedLimits, HeldOutLimits, Limits
from nirclf.support.arrays import TINY, Floats

# Over the root of their number, the share by which few standards may understate what a transfer
# adds to the distances. It is large, as a few unusual samples account for most of that.
_DISTANCE_CAUTION = 4


def linear_scale(responses: Floats) -> Floats:
    """Where errors add: an amount as it is, and probabilities as centred logarithms."""
    if len(responses) == 1:
        return responses
    logs = np.log(responses.clip(TINY))
    return logs - logs.mean(axis=0)


def cautious_variance(errors: Floats) -> float:
    """Their mean square, raised by its standard error, as it rests on few standards."""
    return float(np.mean(errors**2) * (1 + np.sqrt(2 / errors.shape[-1])))


def widened(limits: Limits, added_variance: float, added_squares: Floats) -> Limits:
    """As if every held-out training row had been measured on the new instrument.

    `added_squares` are what the transfer added to each standard's squared, unscaled distance.
    """
    added_squares = added_squares * (1 + _DISTANCE_CAUTION / np.sqrt(len(added_squares)))
    if isinstance(limits, FixedLimits):
        domain = limits.domain
        factor = 1 + added_squares.max()
        return FixedLimits(replace(domain, limits=domain.limits * factor) if domain else None)
    assert isinstance(limits, HeldOutLimits)
    records, rng = limits.held_out, np.random.default_rng(0)
    samples = len(records.samples)
    # Quantiles rather than draws, so that few records still get the right tails.
    normal = [NormalDist().inv_cdf((k + 0.5) / samples) for k in range(samples)]
    noise = np.array([rng.permutation(normal) for _ in records.responses])[:, records.sample_of]
    added = rng.permutation(np.resize(added_squares, samples))[records.sample_of]
    moved = replace(
        records,
        responses=_with_noise(records.responses, noise * np.sqrt(added_variance)),
        novelty=np.logaddexp(2 * records.novelty, np.log(added + TINY)) / 2,
    )
    return replace(limits, held_out=moved, readings=None)


def widening(old: Limits, new: Limits, confidence: float) -> float | None:
    """How many times as wide the limit of acceptance has become, if there is one."""
    if isinstance(old, HeldOutLimits) and isinstance(new, HeldOutLimits):
        before, after = (one.held_out.novelty_limit(confidence) for one in (old, new))
        return float(np.exp(after - before))
    if isinstance(old, FixedLimits) and isinstance(new, FixedLimits) and old.domain and new.domain:
        return float(np.sqrt(new.domain.limits[0] / old.domain.limits[0]))
    return None


def _with_noise(responses: Floats, noise: Floats) -> Floats:
    classes = len(responses)
    if classes == 1:
        return responses + noise
    # The variance was measured after centring, which takes a share of it away.
    logs = linear_scale(responses) + noise * np.sqrt(classes / (classes - 1))
    return np.exp(logs - np.logaddexp.reduce(logs))
