"""Ways to correct spectra, learnt from standards that were measured on both instruments."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nirclf.model.adapter import Correction
from nirclf.model.spread import Spread
from nirclf.support.arrays import ROUNDING, TINY, Floats

# Of the standards' total variance. Only their few main directions then move the correction.
_RIDGE = 0.01


class Method(NamedTuple):
    """A correction's name, and how it is learnt from the old and the new instrument's spectra."""

    name: str
    learn: Callable[[Floats, Floats], Correction]


def methods(mean: Floats, spread: Spread | None) -> list[Method]:
    """Those that a model with this training mean allows. The plain offset is first."""
    plain = [Method("offset", offset), Method("direct standardisation", direct)]
    if spread is None:
        return plain
    return [
        *plain,
        Method("mild filter", partial(filtered, mean, spread, differences=0.1, noise=1)),
        Method("strong filter", partial(filtered, mean, spread, differences=1, noise=10)),
    ]


def offset(old: Floats, new: Floats) -> Correction:
    """Add the mean difference."""
    return Correction.by_offset((old - new).mean(axis=0))


def direct(old: Floats, new: Floats) -> Correction:
    """Predict the difference from the spectrum, by a ridge that shrinks to the offset."""
    centre, shift = new.mean(axis=0), (old - new).mean(axis=0)
    centred = new - centre
    gram = centred @ centred.T
    ridge = max(_RIDGE * np.trace(gram), TINY)
    writers = np.linalg.solve(gram + ridge * np.eye(len(gram)), old - new - shift)
    return Correction(offset=shift - (centred @ centre) @ writers, readers=centred, writers=writers)


def filtered(
    mean: Floats, spread: Spread, old: Floats, new: Floats, *, differences: float, noise: float
) -> Correction:
    """After the offset, a Wiener filter: keep what samples vary in, and damp what instruments do.

    The instruments' covariance is that of the standards' differences, times `differences`, plus
    white noise as strong as their weakest direction, times `noise`.
    """
    shift = (old - new).mean(axis=0)
    scatter = old - new - shift
    standards, channels = scatter.shape
    lengths = np.linalg.svd(scatter, compute_uv=False)[: standards - 1]  # centring took the last
    white = noise * lengths[-1] ** 2 / channels
    scatter *= np.sqrt(differences / (standards - 1))

    # Woodbury's identity inverts the sum of the two covariances through their factors.
    factors = np.vstack([spread.loadings, scatter])
    gram = factors @ factors.T
    floor = max(spread.noise + white, ROUNDING * np.trace(gram) / channels, TINY)
    readers = np.linalg.solve(gram + floor * np.eye(len(gram)), factors)
    damping = white / floor
    writers = damping * factors
    writers[len(spread.loadings) :] -= scatter
    change = Correction(
        offset=np.zeros(channels), readers=readers, writers=writers, scale=1 - damping
    )
    return Correction(
        offset=mean + change.apply(shift - mean),
        readers=readers,
        writers=writers,
        scale=1 - damping,
    )


def blend(corrections: Sequence[Correction], weights: Floats) -> Correction:
    """Their weighted mean, in as few directions as hold it."""
    pairs = list(zip(weights, corrections, strict=True))
    readers = np.vstack([one.readers for one in corrections])
    writers = np.vstack([weight * one.writers for weight, one in pairs])
    vectors, lengths, directions = np.linalg.svd(writers, full_matrices=False)
    is_real = lengths > ROUNDING * lengths.max()
    return Correction(
        offset=np.sum([weight * one.offset for weight, one in pairs], axis=0),
        readers=(vectors * lengths)[:, is_real].T @ readers,
        writers=directions[is_real],
        scale=float(sum(weight * one.scale for weight, one in pairs)),
    )
