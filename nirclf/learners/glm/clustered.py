"""The uncertainty of an unpenalised fit when several rows are one sample."""

import numpy as np

from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples

_ALL_LEVERAGE = 1 - 1e-8  # above this, one sample alone fixes a combination of the coefficients
_NEGLIGIBLE = 1e-8  # of a coefficient's variance; a smaller share is rounding


def sample_scores(columns: Floats, residuals: Floats, samples: Samples) -> Floats:
    """Each sample's part of the likelihood's gradient: (outputs x columns, samples)."""
    return np.vstack([samples.totals(columns * of_output) for of_output in residuals])


def jackknife_variances(
    *,
    z: Floats,
    scores: Floats,
    curvature: Floats,
    covariance: Floats,
    contrasts: Floats,
    samples: Samples,
) -> Floats:
    """Each contrast's variance, from one Newton step on leaving out each sample in turn (CR3).

    It is NaN for a contrast that cannot be estimated without one of the samples.
    """
    # In these coordinates the information is the identity.
    whitening = _root(covariance)
    scores, contrasts = scores.T @ whitening, contrasts @ whitening
    weights = _root(curvature.transpose(2, 0, 1))
    design = np.einsum("nok,onp->nkp", weights, z.T @ whitening.reshape(len(curvature), len(z), -1))
    variances, unsupported = np.zeros((2, len(contrasts)))
    by_sample = np.argsort(samples.of_row, kind="stable")
    for size in np.unique(samples.sizes):  # samples of one size are solved together
        is_chosen = samples.sizes == size
        rows = by_sample[np.repeat(is_chosen, samples.sizes)]
        blocks = design[rows].reshape(is_chosen.sum(), -1, len(whitening))
        steps, lost = _steps_without(blocks, scores[is_chosen])
        variances += ((steps @ contrasts.T) ** 2).sum(axis=0)
        unsupported += ((lost @ contrasts.T) ** 2).sum(axis=0)
    variances[unsupported > _NEGLIGIBLE * (contrasts**2).sum(axis=1)] = np.nan
    return variances


def _steps_without(blocks: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Solve (I - B'B) step = score for each block B; also give the directions with no solution."""
    _, singular_values, directions = np.linalg.svd(blocks, full_matrices=False)
    leverages = singular_values**2
    is_lost = leverages > _ALL_LEVERAGE
    leverages[is_lost] = 0
    along = np.einsum("gkp,gp->gk", directions, scores) * leverages / (1 - leverages)
    return scores + np.einsum("gk,gkp->gp", along, directions), directions[is_lost]


def _root(matrices: Floats) -> Floats:
    """R such that R R' is the matrix, which may be singular."""
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * np.sqrt(values.clip(0))[..., None, :], np.float64)
