"""The region that the training rows occupy: Hotelling's T2 within their PCA space, Q outside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nirclf.support.arrays import Flags, Floats, Indices

_EXPLAINED, _MOST_COMPONENTS, _MOST_CELLS = 0.99, 10, 1_000_000
_LEVEL, _NORMAL_QUANTILE = 0.99, 2.3263


@dataclass(frozen=True)
class Domain:
    columns: Indices
    mean: Floats
    scale: Floats
    loadings: Floats  # (components, columns)
    variances: Floats
    limits: Floats  # of T2 and Q

    def standardised(self, x: Floats) -> Floats:
        z = (x if len(self.columns) == x.shape[1] else x[:, self.columns]) - self.mean
        z /= self.scale
        return z

    def distances(self, x: Floats) -> Floats:
        """T2 and Q of each row: (2, rows). A missing value counts as the mean."""
        found, step = np.empty((2, len(x))), max(64, 100_000 // len(self.columns))
        for start in range(0, len(x), step):
            z = self.standardised(x[start : start + step])
            lengths = np.einsum("ij,ij->i", z, z)
            if np.isnan(lengths).any():
                lengths = np.einsum("ij,ij->i", np.nan_to_num(z, copy=False), z)
            squares = (z @ self.loadings.T) ** 2
            outside = np.maximum(lengths * (1 - 1e-10) - squares.sum(axis=1), 0)
            found[:, start : start + step] = squares @ (1 / self.variances), outside
        return found

    def is_outside(self, x: Floats) -> Flags:
        t2, q = self.distances(x)
        return (t2 > self.limits[0]) | (q > self.limits[1])


def learn_domain(x: Floats, columns: Indices, folds: Sequence[Indices]) -> tuple[Domain, Floats]:
    """The domain, and each row's distances while it was held out, which set the limits."""
    rows = np.arange(len(x))
    if len(x) > 2 * _most_rows(columns):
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
    held_out = distances[:, unseen]
    # With few rows the observed quantile is too low; a cube root makes the distances near normal.
    roots = np.cbrt(held_out)
    roots = np.minimum(roots, 3 * np.median(roots, axis=1, keepdims=True))
    fitted = (roots.mean(axis=1) + _NORMAL_QUANTILE * roots.std(axis=1)) ** 3
    observed = np.quantile(held_out, _LEVEL, axis=1, method="lower")
    return replace(whole, limits=np.maximum(fitted, observed).clip(1e-9)), distances


def _most_rows(columns: Indices) -> int:
    return max(250, min(2500, _MOST_CELLS // len(columns)))


def _principal_space(x: Floats, rows: Indices, columns: Indices, components: int | None) -> Domain:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(rows)[: 2 * _most_rows(columns)])
    z = x[rows] if len(columns) == x.shape[1] else x[rows][:, columns]
    mean = z.mean(axis=0)
    if np.isnan(mean).any():
        mean = np.nansum(z, axis=0) / np.isfinite(z).sum(axis=0).clip(1)
        z = np.where(np.isnan(z), mean, z)
    z -= mean
    scale = np.sqrt(np.einsum("ij,ij->j", z, z) / len(z))
    scale[scale <= 1e-12 * np.abs(mean)] = 1.0
    z /= scale
    # Randomised subspace iteration, whose cost grows only with the size of the table.
    basis = z.T @ rng.standard_normal((len(z), min(*z.shape, _MOST_COMPONENTS + 6)))
    for _ in range(2):
        basis = np.linalg.qr(z.T @ (z @ basis))[0]
    scores = z @ basis
    variances, rotation = np.linalg.eigh(scores.T @ scores / len(z))
    variances, loadings = variances[::-1].clip(1e-12), (basis @ rotation[:, ::-1]).T
    if components is None:
        needed = 1 + np.searchsorted(variances.cumsum(), _EXPLAINED * np.vdot(z, z) / len(z))
        components = min(max(2, int(needed)), _MOST_COMPONENTS, max(1, len(z) // 5))
    kept = slice(components)
    return Domain(columns, mean, scale, loadings[kept].copy(), variances[kept], np.zeros(2))
