"""From the members' answers to the model's."""

from collections.abc import Sequence

import numpy as np

from nirclf.support.arrays import Floats


def blend(responses: Sequence[Floats], weights: Sequence[float], sharpness: float) -> Floats:
    """The weighted mean of the members' responses, each (classes, rows), calibrated."""
    return sharpened(np.average(responses, 0, weights), sharpness)


def sharpened(probabilities: Floats, sharpness: float) -> Floats:
    """Raised to a power and scaled to sum to 1. A mean of several models is often too timid."""
    if sharpness == 1:
        return probabilities
    powers = probabilities**sharpness
    return powers / powers.sum(axis=0)
