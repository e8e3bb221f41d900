"""Certified lambda paths, with glmnet's objective and scale."""

import math
from functools import cached_property

import numpy as np

from nirclf.errors import CertificationError, InputError
from nirclf.learners.glm.families import Family
from nirclf.learners.glm.kernels.state import Problem
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.solve import KKT_TOLERANCE, Plan, Solution, solve
from nirclf.support.arrays import Floats, Indices, is_sparse

__all__ = ["KKT_TOLERANCE", "StandardizedProblem", "weighted_rows"]

_MIN_L1_RATIO = 1e-3  # ridge has no lambda that empties the model, so glmnet starts from this one's
_NO_GRADIENT = 1e-9  # of the longest column: what an unpenalised fit's own tolerance can leave
_RESIDUAL_FLOOR = 1e-12  # on the target's scale: a share of a tiny lambda is out of reach
_STANDARDIZED_FLOOR = 1e-14  # rounding in a gradient allows no less, whatever the target's scale
_UNPENALISED_SLACK = 1e3  # with no penalty to steady it, a fit may end this far above the floor
_AIM_MARGIN = 0.9  # leaves room for the rounding of going back to the input's scale
_MIN_AIM = 1e-15  # a few roundings of a number near 1
_WIDEST_STEP = 0.5  # from one lambda to the next; further, and the warm start is a poor one
_STEPPING_STONE_SLACK = 1e4  # a fit that only starts the next needs 1% of lambda, no more
_CANCELLATION = 1e4  # terms this much larger than the target cost the intercept four digits


class StandardizedProblem:
    """Some rows of a table, standardised and ready to be fitted at any lambdas.

    `y` holds numbers, or class codes from 0; `classes` is their count. `y` and `weights` have a
    value for every row of `x`. The attribute `rows` leaves out those of weight 0.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        family: Family,
        l1_ratio: float,
        *,
        rows: Indices | None = None,
        classes: int = 2,
        weights: Floats | None = None,
        unpenalized: Indices | None = None,
        scale: bool = True,
    ) -> None:
        from nirclf.learners.glm.kernels.standardize import (  # loads numba
            standardize,
            standardize_sparse,
        )

        self.x = x
        self.family = family
        self.l1_ratio = l1_ratio
        rows = np.arange(x.shape[0]) if rows is None else rows.astype(np.int64)
        self.rows, weights = weighted_rows(rows, weights)

        z, moments = (standardize_sparse if is_sparse(x) else standardize)(
            x, self.rows, weights, scale
        )
        if not np.isfinite(moments).all():
            raise InputError("The features hold missing, infinite or extremely large values.")
        self.centres, self.scales, norms = moments
        self.penalty_factors = _penalty_factors(x.shape[1], unpenalized)
        self.target = family.encode(y[self.rows], weights, classes)
        self.problem = Problem(
            z=z,
            y=self.target.values,
            weights=weights,
            lasso=l1_ratio * self.penalty_factors,
            ridge=(1 - l1_ratio) * self.penalty_factors,
            norms=norms,
        )

    @cached_property
    def _null_model(self) -> Floats:
        """The fit that uses no penalised column."""
        _, y, weights, lasso, ridge, norms = self.problem
        start = np.zeros((len(y), len(norms)))
        start[:, -1] = self.family.null_intercepts(y, weights)
        free = np.flatnonzero(self.penalty_factors == 0)
        if len(free) > 1:
            reduced = Problem(
                self.problem.dense_columns(free), y, weights, lasso[free], ridge[free], norms[free]
            )
            fit = solve(reduced, self.family, self.plan(np.zeros(1)), start[:, free])
            start[:, free[fit.columns]] = fit.beta[0]
        return start

    @cached_property
    def lambda_max(self) -> float:
        """The smallest lambda that keeps no penalised column; for ridge, glmnet's stand-in."""
        problem = self.problem
        free = self.penalty_factors == 0
        means = self.family.mean(
            self._null_model[:, free] @ problem.dense_columns(np.flatnonzero(free))
        )
        gradient = problem.products((means - problem.y) * problem.weights)
        steepest = float(np.abs(gradient[:, ~free]).max(initial=0.0))
        if free.sum() > 1 and steepest < _NO_GRADIENT * problem.norms.max():
            return 0.0  # the unpenalised columns leave nothing to explain
        l1_weight = max(1.0, self.penalty_factors.max()) * max(self.l1_ratio, _MIN_L1_RATIO)
        return self.target.scale * steepest / l1_weight

    def plan(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> Plan:
        """These lambdas and their tolerances, on the standardised scale."""
        scaled = lambdas / self.target.scale
        floor = max(_RESIDUAL_FLOOR / max(1.0, self.target.scale), _STANDARDIZED_FLOOR)
        limits = np.maximum(KKT_TOLERANCE * scaled, floor)
        # A share of a very large lambda would leave the intercept loose.
        aims = _AIM_MARGIN * aim * np.minimum(scaled, 1.0)
        return Plan(
            lambdas=scaled,
            l1=scaled,
            l2=scaled,
            aim=np.where(lambdas > 0, aims, floor).clip(_MIN_AIM),
            limit=np.where(lambdas > 0, limits, _UNPENALISED_SLACK * floor),
        )

    def fit(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> LambdaPath:
        """Fit these lambdas, which descend; `aim` may ask for more than the certified accuracy."""
        stones = self._stepping_stones(lambdas)
        if not len(stones) and (lambdas[1:] < lambdas[:-1]).all():
            return self.unscale(lambdas, self._solve(lambdas, self.plan(lambdas, aim)))
        visited = np.unique(np.concatenate([lambdas, stones]))[::-1]
        plan = self.plan(visited, aim)
        passing = ~np.isin(visited, lambdas)
        plan.aim[passing] = plan.limit[passing] = _STEPPING_STONE_SLACK * plan.limit[passing]
        asked = np.searchsorted(-visited, -lambdas)
        return self.unscale(lambdas, self._solve(visited, plan).take(asked))

    def _solve(self, lambdas: Floats, plan: Plan) -> Solution:
        """Carry out the plan for these lambdas, and refuse any fit that is not certified."""
        solution = solve(self.problem, self.family, plan, self._null_model)
        certified = solution.violations <= plan.limit
        if not certified.all():
            raise CertificationError(
                f"The fit at lambda {lambdas[certified.argmin()]:.6g} did not reach a KKT residual "
                f"of {KKT_TOLERANCE:g} of lambda. Try a larger lambda."
            )
        return solution

    def _stepping_stones(self, lambdas: Floats) -> Floats:
        """Lambdas to pass through roughly, so that no active set is sought from far away."""
        if self.l1_ratio == 0:
            return np.empty(0)
        top = self.lambda_max
        stops = np.concatenate([[top], lambdas[(lambdas > 0) & (lambdas < top)]])
        gaps = np.flatnonzero(stops[1:] < _WIDEST_STEP * stops[:-1])
        stones = [np.empty(0)]
        for high, low in zip(stops[gaps], stops[gaps + 1], strict=True):
            halvings = int(math.log2(high) - math.log2(low))
            stones.append(np.geomspace(high, low, halvings + 2)[1:-1])
        return np.concatenate(stones)

    def unscale(self, lambdas: Floats, solution: Solution) -> LambdaPath:
        """Express a solution of the standardised problem on the scale of the input."""
        y_scale = self.target.scale
        columns = solution.columns[:-1]
        slopes = solution.beta[:, :, :-1] * (y_scale / self.scales[columns])
        intercepts = self.target.centre + y_scale * solution.beta[:, :, -1]
        flat = slopes.reshape(intercepts.size, len(columns))
        centres = self.centres[columns]
        # Near-duplicate columns can have huge coefficients that cancel, in the intercept too.
        if np.abs(flat[-1]) @ np.abs(centres) > _CANCELLATION * y_scale:
            centres = centres.astype(np.longdouble)
        intercepts -= (flat @ centres).reshape(intercepts.shape)
        if self.family.is_shift_invariant:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        return LambdaPath(
            lambdas=lambdas,
            kkt=y_scale * solution.violations / np.where(lambdas > 0, lambdas, 1.0),
            intercepts=intercepts,
            slopes=slopes,
            columns=columns,
            width=self.x.shape[1],
            # A least-squares solution's scores are those of the standardised target.
            training_scores=None if self.family.is_least_squares else solution.scores,
            training_mse=None if solution.mse is None else y_scale**2 * solution.mse,
        )


def weighted_rows(rows: Indices, weights: Floats | None) -> tuple[Indices, Floats]:
    """The rows that have a weight, and their weights scaled to a sum of 1."""
    if weights is None:
        return rows, np.full(len(rows), 1 / len(rows))
    rows = rows[weights[rows] > 0]
    if not len(rows):
        raise InputError("Every training row of a split has a weight of 0.")
    return rows, weights[rows] / weights[rows].sum()


def _penalty_factors(width: int, unpenalized: Indices | None) -> Floats:
    """One for each column and then the intercept. As in glmnet, they sum to the width."""
    factors = np.ones(width + 1)
    factors[-1] = 0
    if unpenalized is not None:
        factors[unpenalized] = 0
        factors *= width / max(1.0, factors.sum())
    return factors
