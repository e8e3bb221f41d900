"""Partial least squares, the chemometrician's usual model and the baseline of a search."""

from collections.abc import Mapping

import numpy as np

from nirclf.learners.classes import LinearLearner, closed_form_path
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Design
from nirclf.support.arrays import Floats

_MOST_COMPONENTS = 20  # the usual limit in chemometric software; later ones fit noise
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
            **dict.fromkeys(("lambda_", "lambda_grid"), "is tuned by its components"),
            "solver": "is solved in closed form",
            "relax": "keeps every column; use l1 or enet",
            "unpenalized": "treats every column alike",
        }

    def refusal(self, predicts_amount: bool) -> str | None:
        """PLS-DA serves as a baseline, but its scores are no probabilities to act on."""
        return (
            None if predicts_amount else "gives no calibrated probabilities; for classes, use lda"
        )

    def grid(self, design: Design) -> Grid:
        """From one component to as many as the rows and columns allow."""
        weights = design.weights
        rows = len(design.rows) if weights is None else np.count_nonzero(weights[design.rows])
        most = max(1, min(_MOST_COMPONENTS, design.x.shape[1], rows - 2))
        return Grid.fixed(np.arange(1.0, most + 1))

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Dayal and MacGregor's kernel algorithm, which gives every size of model in one go."""
        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        means, sizes = y @ weights, values.astype(np.int64)
        covariance = ((y - means[:, None]) * weights) @ z.T
        exhausted = _EXHAUSTED * np.abs(covariance).max()
        rotations, loadings = np.zeros((2, sizes.max(), len(z)))
        effects = np.zeros((sizes.max(), len(y)))
        for k in range(sizes.max()):
            if np.abs(covariance).max() <= exhausted:
                break
            direction = np.linalg.eigh(covariance @ covariance.T)[1][:, -1] @ covariance
            rotations[k] = direction - (loadings[:k] @ direction) @ rotations[:k]
            scores = rotations[k] @ z
            variance = weights @ scores**2
            loadings[k] = z @ (weights * scores) / variance
            effects[k] = covariance @ rotations[k] / variance
            covariance -= variance * np.outer(effects[k], loadings[k])
        slopes = np.cumsum(effects[:, :, None] * rotations[:, None], axis=0)[sizes - 1]
        path = closed_form_path(problem, values, slopes, np.tile(means, (len(sizes), 1)))
        if len(y) > 1:  # unlike softmax's, these intercepts have a fixed level: scores sum to 1
            path.intercepts[:] += 1 / len(y)
        return path


PLS = PartialLeastSquares()
