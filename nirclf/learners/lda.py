"""Shrinkage discriminant analysis, in closed form for a whole grid."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nirclf.learners.classes import LinearLearner, closed_form_path
from nirclf.learners.discriminant import as_log_odds, discriminants
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.grid import Grid
from nirclf.learners.links import IDENTITY
from nirclf.learners.protocols import Design
from nirclf.learners.spectral import SHRINKAGES, Components, times
from nirclf.support.arrays import ROUNDING, Floats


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
        return Grid.fixed((np.einsum("ji,ji,i->", z, z, problem.weights) or 1.0) * SHRINKAGES)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Every shrinkage from one eigendecomposition."""
        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        indicators = problem.family.class_indicators(y)
        targets = (indicators - (indicators @ weights)[:, None])[1:]
        components = Components(z, weights)
        patterns, shrinkage = components.patterns, components.shrinkage(values)
        loads = shrinkage[:, None] * components.loads(targets)

        fitted = times(loads, patterns.T / components.root_weights)
        slack = (1 - weights - shrinkage @ (patterns**2).T).clip(ROUNDING)[:, None]
        left_out = targets / (1 - weights).clip(ROUNDING) - (targets - fitted) / slack
        mixtures, intercepts = discriminants(left_out, indicators, weights)
        loads, intercepts = as_log_odds(mixtures @ loads, intercepts, len(y))
        return closed_form_path(problem, values, components.slopes(loads), intercepts)


LDA = ShrinkageLDA()
