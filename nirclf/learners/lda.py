"""Shrinkage discriminant analysis, in closed form for a whole grid."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nirclf.learners.classes import LinearLearner, closed_form_path
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.grid import Grid
from nirclf.learners.links import IDENTITY
from nirclf.learners.protocols import Design
from nirclf.support.arrays import Floats

# As shares of the columns' total variance: from all of it to rounding's level, four to a decade.
_SHRINKAGES = np.geomspace(1, 1e-8, 33)
_NULL_VARIANCE = 1e-13  # a component below this share of the first is rounding error
_WITHIN_FLOOR = 1e-6  # of its trace, which keeps the within-class covariance invertible


class ShrinkageLDA(LinearLearner):
    """Ridge on the class indicators, then LDA on its scores: Hastie's optimal scoring.

    The LDA sees leave-one-out scores, since fitted ones part the classes too well and would make
    every probability 0 or 1.
    """

    name = "lda"
    title = "Shrinkage LDA"
    method = "An lda model has the same form, but is fitted as shrinkage discriminant analysis."

    @property
    def refused_options(self) -> Mapping[str, str]:
        """Those that belong to the likelihood's solver."""
        return {
            "c": "has no penalty on scikit-learn's scale; use --lambda",
            "solver": "is solved in closed form",
            "relax": "keeps every column; use l1 or enet",
            "unpenalized": "shrinks every column alike",
        }

    def refusal(self, predicts_amount: bool) -> str | None:
        """It needs classes."""
        return "is for classes; for an amount, use l2" if predicts_amount else None

    def grid(self, design: Design) -> Grid:
        """Shrinkages in proportion to the columns' variance, whatever the classes."""
        problem = self.standardized(replace(design, link=IDENTITY)).problem
        z = problem.z[:-1]
        return Grid.fixed((np.einsum("ji,ji,i->", z, z, problem.weights) or 1.0) * _SHRINKAGES)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Every shrinkage from one eigendecomposition."""
        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        is_binary = len(y) == 1
        indicators = problem.family.class_indicators(y)
        priors, root_weights = indicators @ weights, np.sqrt(weights)
        targets, z = (indicators - priors[:, None])[1:], z * root_weights

        is_wide = len(z) > len(weights)
        variances, vectors = np.linalg.eigh(z.T @ z if is_wide else z @ z.T)
        kept = variances > _NULL_VARIANCE * max(variances[-1], 1e-300)
        variances, vectors = variances[kept], vectors[:, kept]
        patterns = vectors if is_wide else z.T @ (vectors / np.sqrt(variances))  # rows, components
        shrinkage = variances / (variances + values[:, None])
        loads = shrinkage[:, None] * ((targets * root_weights) @ patterns)

        fitted = _times(loads, patterns.T / root_weights)
        slack = (1 - weights - shrinkage @ (patterns**2).T).clip(1e-12)[:, None]
        left_out = targets / (1 - weights).clip(1e-12) - (targets - fitted) / slack
        directions, intercepts = _discriminants(left_out, indicators, weights)
        loads = directions.transpose(0, 2, 1) @ loads
        if is_binary:
            loads, intercepts = np.diff(loads, axis=1), np.diff(intercepts, axis=1)
        if is_wide:
            slopes = _times(_times(loads / variances, vectors.T), z.T)
        else:
            slopes = _times(loads / np.sqrt(variances), vectors.T)
        return closed_form_path(problem, values, slopes, intercepts)


def _discriminants(scores: Floats, indicators: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """LDA on each model's scores, (models, classes - 1, rows): its directions and intercepts."""
    priors = indicators @ weights
    means = scores @ (indicators * weights).T / priors
    residuals = scores - means @ indicators
    within = (residuals * weights) @ residuals.transpose(0, 2, 1)
    floor = _WITHIN_FLOOR * np.trace(within, axis1=1, axis2=2) + 1e-30
    directions = np.linalg.solve(within + floor[:, None, None] * np.eye(scores.shape[1]), means)
    return directions, np.log(priors) - (means * directions).sum(axis=1) / 2


def _times(stack: Floats, matrix: Floats) -> Floats:
    """As one product rather than one for each model."""
    flat = stack.reshape(stack.shape[0] * stack.shape[1], -1) @ matrix
    return flat.reshape(*stack.shape[:2], -1)
