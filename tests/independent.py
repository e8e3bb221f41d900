"""The objective's optimality conditions in plain NumPy, sharing no code with the solver."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator


def _centre(x, w):
    mean = w @ x
    mean += w @ (x - mean)
    centred = (x - mean) * (np.ptp(x[w > 0], axis=0) > 0)
    return mean, centred, np.sqrt(w @ centred**2)


def _centre_implicitly(x, w):
    mean = w @ x
    means = aslinearoperator(np.ones((len(w), 1))) @ aslinearoperator(mean[None])
    return mean, aslinearoperator(x) - means, np.sqrt(w @ x.power(2) - mean**2)


def kkt_residuals(
    x,
    y,
    family,
    l1_ratio,
    lambdas,
    intercepts,
    coefficients,
    weights=None,
    standardize=True,
    unpenalized=(),
):
    """The worst violation at each lambda, on the standardised scale."""
    rows, width = x.shape
    w = np.full(rows, 1 / rows) if weights is None else weights / weights.sum()
    mean, centred, sd = (_centre_implicitly if sparse.issparse(x) else _centre)(x, w)
    sd = np.where(sd > 0, sd, 1.0) if standardize else np.ones(width)
    factors = np.ones(width)
    factors[list(unpenalized)] = 0
    factors *= width / factors.sum()
    y_sd = np.sqrt(w @ (y - w @ y) ** 2) if family == "gaussian" else 1.0

    worst = []
    for lambda_, intercept, beta in zip(lambdas, intercepts, coefficients, strict=True):
        beta = np.atleast_2d(beta)
        at_mean = (intercept + beta @ mean.astype(np.longdouble)).astype(float)
        scores = at_mean[:, None] + (centred @ beta.T).T
        if family == "gaussian":
            errors = scores - y
        elif family == "binomial":
            errors = np.exp(-np.logaddexp(0, -scores)) - y
        else:
            errors = np.exp(scores - np.logaddexp.reduce(scores)) - (y == np.unique(y)[:, None])
        slope = (centred.T @ (w * errors).T).T / sd + lambda_ * (
            1 - l1_ratio
        ) / y_sd * factors * beta * sd
        l1 = lambda_ * l1_ratio * factors
        excess = np.where(beta == 0, np.abs(slope) - l1, np.abs(slope + l1 * np.sign(beta)))
        worst.append(max(excess.max(), np.abs(errors @ w).max()))
    return np.array(worst)


def path_residuals(x, y, path, family="binomial", l1_ratio=1.0, **options):
    return kkt_residuals(
        x, y, family, l1_ratio, path.lambdas, path.intercepts, path.coefficients, **options
    )


def assert_certified(x, y, path, family="binomial", l1_ratio=1.0, **options):
    unit = max(1, np.std(y)) if family == "gaussian" else 1  # the floors are for a standardised y
    limit = np.where(path.lambdas > 0, np.maximum(1e-6 * path.lambdas, 1e-12 * unit), 1e-9 * unit)
    residuals = path_residuals(x, y, path, family, l1_ratio, **options)
    assert (residuals <= limit).all(), (residuals / limit).max()
