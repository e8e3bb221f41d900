"""Turn scores for the classes into calibrated log-odds, by discriminant analysis."""

import numpy as np

from nirclf.support.arrays import Floats

_WITHIN_FLOOR = 1e-6  # of its trace, which keeps the within-class covariance invertible
_NO_SPREAD = 1e-30  # stands in for the trace when the scores are constant


def discriminants(scores: Floats, indicators: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """LDA on each model's held-out scores, (models, classes - 1, rows).

    Return what mixes those scores into outputs, and the outputs' intercepts.
    """
    priors = indicators @ weights
    means = scores @ (indicators * weights).T / priors
    residuals = scores - means @ indicators
    within = (residuals * weights) @ residuals.transpose(0, 2, 1)
    floor = _WITHIN_FLOOR * np.trace(within, axis1=1, axis2=2) + _NO_SPREAD
    directions = np.linalg.solve(within + floor[:, None, None] * np.eye(scores.shape[1]), means)
    intercepts = np.log(priors) - (means * directions).sum(axis=1) / 2
    return directions.transpose(0, 2, 1), intercepts


def as_log_odds(slopes: Floats, intercepts: Floats, outputs: int) -> tuple[Floats, Floats]:
    """The difference of two classes' scores, if the model has only one output."""
    if outputs > 1:
        return slopes, intercepts
    return np.diff(slopes, axis=1), np.diff(intercepts, axis=1)
