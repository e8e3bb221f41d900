"""Partial least squares, the chemometrician's usual model and the baseline of a search."""

from collections.abc import Mapping

import numpy as np

from nirclf.learners.classes import LinearLearner, closed_form_path
from nirclf.learners.discriminant import as_log_odds, discriminants
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.grid import Grid
from nirclf.learners.links import INDICATOR
from nirclf.learners.protocols import Design, FittedPath
from nirclf.learners.spectral import times
from nirclf.support.arrays import Floats, Indices

_MOST_COMPONENTS = 20  # the usual limit in chemometric software; later ones fit noise
_INNER_FOLDS = 4  # their models are a little worse than the whole one, which errs towards caution
_EXHAUSTED = 1e-12  # of the first covariance with the target; what is left below it is rounding


class PartialLeastSquares(LinearLearner):
    """PLS on an amount, or on class indicators (PLS-DA)."""

    name = "pls"
    title = "PLS"
    parameter = "components"
    method = "A pls model is fitted by partial least squares."

    @property
    def refused_options(self) -> Mapping[str, str]:
        """Those that belong to a penalty."""
        return {
            **dict.fromkeys(("lambda_", "c", "lambda_grid"), "is tuned by its components"),
            "solver": "is solved in closed form",
            "relax": "keeps every column; use l1 or enet",
            "unpenalized": "treats every column alike",
        }

    def grid(self, design: Design) -> Grid:
        """From one component to as many as the rows and columns allow."""
        weights = design.weights
        rows = len(design.rows) if weights is None else np.count_nonzero(weights[design.rows])
        most = max(1, min(_MOST_COMPONENTS, design.x.shape[1], rows - 2))
        return Grid.fixed(np.arange(1.0, most + 1))

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> FittedPath:
        """With the indicator link, plain PLS-DA; with any other of classes, probabilities."""
        if design.link != INDICATOR:
            return super().fit_path(design, values, is_final)
        return _PLAIN.fit_path(design, values, is_final)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """For classes, LDA on cross-validated scores, as fitted ones would part them too well."""
        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        indicators, sizes = problem.family.class_indicators(y), values.astype(np.int64)
        if not len(indicators):
            return _PLAIN.solve(problem, values, is_final)
        scores = np.zeros((len(sizes), *indicators.shape))
        # Each class is cut into stretches, which keeps adjacent repeat scans together.
        places = (indicators * (indicators.cumsum(axis=1) - 1)).sum(axis=0)
        folds = _INNER_FOLDS * places // (indicators.sum(axis=1) @ indicators)
        for is_held in folds == np.unique(folds)[:, None]:
            if not is_held.all():
                own = np.where(is_held, 0, weights) / weights[~is_held].sum()
                centred = z - (z @ own)[:, None]
                slopes = _slopes(centred, indicators, own, sizes)
                scores[:, :, is_held] = times(slopes, centred[:, is_held])
        mixtures, intercepts = discriminants(scores[:, 1:], indicators, weights)
        slopes = mixtures @ _slopes(z, indicators, weights, sizes)[:, 1:]
        return closed_form_path(problem, values, *as_log_odds(slopes, intercepts, len(y)))


class _Plain(LinearLearner):
    """PLS whose scores estimate the target itself."""

    name = title = "plain PLS"

    def grid(self, design: Design) -> Grid:
        return PLS.grid(design)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        slopes = _slopes(z, y, weights, values.astype(np.int64))
        path = closed_form_path(problem, values, slopes, np.tile(y @ weights, (len(values), 1)))
        if len(y) > 1:  # unlike softmax's, these intercepts have a fixed level: scores sum to 1
            path.intercepts[:] += 1 / len(y)
        return path


def _slopes(z: Floats, y: Floats, weights: Floats, sizes: Indices) -> Floats:
    """Dayal and MacGregor's kernel algorithm, which gives every size of model in one go."""
    covariance = ((y - (y @ weights)[:, None]) * weights) @ z.T
    exhausted = _EXHAUSTED * np.abs(covariance).max()
    rotations, loadings = np.zeros((2, sizes.max(), len(z)))
    effects = np.zeros((sizes.max(), len(y)))
    for k in range(sizes.max()):
        if np.abs(covariance).max() <= exhausted:
            break
        direction = covariance[0]
        if len(y) > 2:  # two indicators are each other's negative, once centred
            direction = np.linalg.eigh(covariance @ covariance.T)[1][:, -1] @ covariance
        rotations[k] = direction - (loadings[:k] @ direction) @ rotations[:k]
        scores = rotations[k] @ z
        variance = weights @ scores**2
        loadings[k] = z @ (weights * scores) / variance
        effects[k] = covariance @ rotations[k] / variance
        covariance -= variance * effects[k, :, None] * loadings[k]
    return np.cumsum(effects[:, :, None] * rotations[:, None], axis=0)[sizes - 1]


_PLAIN = _Plain()
PLS = PartialLeastSquares()
