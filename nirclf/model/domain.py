"""The region that the training rows occupy: Hotelling's T2 within their PCA space, Q outside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nirclf.support.arrays import ROUNDING, Flags, Floats, Indices

# The share of the variance that the components should explain; the rest is left to Q.
_EXPLAINED = 0.99
# Two, so that the scores can be plotted.
_FEWEST_COMPONENTS = 2
# Later components of spectra are mostly noise, and each makes the saved model larger.
_MOST_COMPONENTS = 10
# With fewer rows for each, a component's variance is too uncertain to divide by.
_ROWS_A_COMPONENT = 5

# The share of ordinary rows that should lie within each limit.
_LEVEL = 0.99
# The normal distribution's quantile at that level, written out to spare loading SciPy.
_NORMAL_QUANTILE = 2.3263
# Cube roots are capped at so many medians, or one wild row would widen the limits.
_CAP_IN_MEDIANS = 3
# A limit of zero would put rows outside by rounding alone.
_SMALLEST_LIMIT = 1e-9
# Q is a difference of two sums of squares; this share of them is put down to rounding.
_Q_ROUNDING = 1e-10

# The space is learnt from a sample of about this many cells, to bound the time.
_SAMPLE_CELLS = 2_000_000
# However wide the table, ten components need a few hundred rows.
_SMALLEST_SAMPLE = 500
# However narrow the table, more rows would hardly move them.
_LARGEST_SAMPLE = 5000
# Spare directions, which make the randomised search's leading ones accurate.
_OVERSAMPLING = 6
# Two passes suffice where variances fall quickly, as those of spectra do.
_POWER_ITERATIONS = 2

# Distances are computed in blocks that fit the processor's cache.
_BLOCK_CELLS = 100_000
# Smaller blocks would spend their time in Python.
_SMALLEST_BLOCK = 64


@dataclass(frozen=True)
class Domain:
    """A principal-component space of some input columns, and how far rows may lie from it."""

    columns: Indices
    mean: Floats
    scale: Floats
    loadings: Floats  # (components, columns)
    variances: Floats
    limits: Floats  # of T2 and Q

    def standardised(self, x: Floats) -> Floats:
        """The domain's columns of these rows, on the training rows' scale."""
        z = (x if len(self.columns) == x.shape[1] else x[:, self.columns]) - self.mean
        z /= self.scale
        return z

    def distances(self, x: Floats) -> Floats:
        """T2 and Q of each row: (2, rows). A missing value counts as the mean."""
        found = np.empty((2, len(x)))
        step = max(_SMALLEST_BLOCK, _BLOCK_CELLS // len(self.columns))
        for start in range(0, len(x), step):
            z = self.standardised(x[start : start + step])
            lengths = np.einsum("ij,ij->i", z, z)
            if np.isnan(lengths).any():
                lengths = np.einsum("ij,ij->i", np.nan_to_num(z, copy=False), z)
            squares = (z @ self.loadings.T) ** 2
            outside = np.maximum(lengths * (1 - _Q_ROUNDING) - squares.sum(axis=1), 0)
            found[:, start : start + step] = squares @ (1 / self.variances), outside
        return found

    def is_outside(self, x: Floats) -> Flags:
        """Which rows exceed either limit."""
        t2, q = self.distances(x)
        return (t2 > self.limits[0]) | (q > self.limits[1])

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {name: array.tolist() for name, array in vars(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Domain":
        """The inverse of `to_dict`."""
        arrays = {name: np.array(values, np.float64) for name, values in saved.items()}
        return cls(arrays.pop("columns").astype(np.int64), **arrays)


def learn_domain(x: Floats, columns: Indices, folds: Sequence[Indices]) -> tuple[Domain, Floats]:
    """The domain, and each row's distances while it was held out, which set the limits."""
    rows = np.arange(len(x))
    if len(x) > _sample_size(columns):
        # The space is learnt from a sample anyway, so rows outside it can set its limits.
        unseen = np.concatenate(folds[len(folds) // 2 :])
        whole = _principal_space(x, np.delete(rows, unseen), columns, None)
        distances = whole.distances(x)
    else:
        unseen, whole = rows, _principal_space(x, rows, columns, None)
        distances = np.empty((2, len(x)))
        for fold in folds:
            space = _principal_space(x, np.delete(rows, fold), columns, len(whole.loadings))
            distances[:, fold] = space.distances(x[fold])
    return replace(whole, limits=_limits(distances[:, unseen])), distances


def _limits(held_out: Floats) -> Floats:
    """The limits of T2 and Q, from the distances of rows that the space has not seen."""
    # With few rows the observed quantile is too low; a cube root makes the distances near normal.
    roots = np.cbrt(held_out)
    roots = np.minimum(roots, _CAP_IN_MEDIANS * np.median(roots, axis=1, keepdims=True))
    fitted = (roots.mean(axis=1) + _NORMAL_QUANTILE * roots.std(axis=1)) ** 3
    observed = np.quantile(held_out, _LEVEL, axis=1, method="lower")
    return np.maximum(fitted, observed).clip(_SMALLEST_LIMIT)


def _sample_size(columns: Indices) -> int:
    """The most rows that a space is learnt from: an even number."""
    pairs = _SAMPLE_CELLS // (2 * len(columns))
    return max(_SMALLEST_SAMPLE, min(_LARGEST_SAMPLE, 2 * pairs))


def _principal_space(x: Floats, rows: Indices, columns: Indices, components: int | None) -> Domain:
    """A domain without limits. With `components` None, their number is chosen."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(rows)[: _sample_size(columns)])
    z = x[rows] if len(columns) == x.shape[1] else x[rows][:, columns]
    mean = z.mean(axis=0)
    if np.isnan(mean).any():
        mean = np.nansum(z, axis=0) / np.isfinite(z).sum(axis=0).clip(1)
        z = np.where(np.isnan(z), mean, z)
    z -= mean
    scale = np.sqrt(np.einsum("ij,ij->j", z, z) / len(z))
    scale[scale <= ROUNDING * np.abs(mean)] = 1.0
    z /= scale
    variances, loadings = _leading_components(z, rng)
    if components is None:
        components = _components_needed(z, variances)
    return Domain(
        columns=columns,
        mean=mean,
        scale=scale,
        loadings=loadings[:components].copy(),
        variances=variances[:components],
        limits=np.zeros(2),
    )


def _leading_components(z: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Variances and loadings, largest first, by a randomised SVD.

    scikit-learn has this as `randomized_svd`. It is written out here only because importing
    scikit-learn takes longer than most fits do.
    """
    directions = min(*z.shape, _MOST_COMPONENTS + _OVERSAMPLING)
    basis = z.T @ rng.standard_normal((len(z), directions))
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(z.T @ (z @ basis))[0]
    scores = z @ basis
    variances, rotation = np.linalg.eigh(scores.T @ scores / len(z))
    return variances[::-1].clip(ROUNDING), (basis @ rotation[:, ::-1]).T


def _components_needed(z: Floats, variances: Floats) -> int:
    enough = 1 + int(np.searchsorted(variances.cumsum(), _EXPLAINED * np.vdot(z, z) / len(z)))
    supported = max(1, len(z) // _ROWS_A_COMPONENT)
    return min(max(_FEWEST_COMPONENTS, enough), _MOST_COMPONENTS, supported)
