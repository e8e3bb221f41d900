"""Certified lambda paths, with glmnet's objective and scale."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nirclf.errors import CertificationError, InputError
from nirclf.learners.glm.kernels.standardize import standardize
from nirclf.learners.glm.kernels.state import BINOMIAL, GAUSSIAN, MULTINOMIAL, Problem
from nirclf.learners.glm.solve import Plan, Solution, fitted_means, solve
from nirclf.support.arrays import Flags, Floats, Indices

KKT_TOLERANCE = 1e-6
_FAMILIES = {"gaussian": GAUSSIAN, "binomial": BINOMIAL, "multinomial": MULTINOMIAL}


@dataclass(frozen=True)
class LambdaPath:
    """Fits at a sequence of lambdas, largest first, on the scale of the input."""

    lambdas: Floats
    kkt: Floats  # the KKT residual as a share of lambda; at lambda 0, the residual itself
    offsets: Floats  # (lambdas, outputs)
    slopes: Floats  # (lambdas, outputs, len(columns))
    columns: Indices  # those that any lambda uses
    width: int
    # The fitted rows' scores and mean squared error, if already known.
    fitted: Floats | None = None
    mse: Floats | None = None

    @property
    def intercepts(self) -> Floats:
        return self.offsets[:, 0] if self.offsets.shape[1] == 1 else self.offsets

    @cached_property
    def coefficients(self) -> Floats:
        dense = self.dense()
        return dense[:, 0] if dense.shape[1] == 1 else dense

    def dense(self) -> Floats:
        """The coefficients of every column: (lambdas, outputs, width)."""
        if len(self.columns) == self.width:
            return self.slopes
        dense = np.zeros((*self.offsets.shape, self.width))
        dense[:, :, self.columns] = self.slopes
        return dense

    def support(self) -> Flags:
        """Which of `columns` each lambda keeps."""
        return np.logical_or.reduce(self.slopes != 0, axis=1)

    def narrow(self, x: Floats) -> Floats:
        return x if len(self.columns) == self.width else x[:, self.columns]

    def scores(self, narrowed: Floats, part: slice = slice(None)) -> Floats:
        """The linear predictors at these lambdas: (lambdas, outputs, rows)."""
        offsets = self.offsets[part]
        scores = self.slopes[part].reshape(offsets.size, len(self.columns)) @ narrowed.T
        scores += offsets.reshape(-1, 1)
        return scores.reshape(*offsets.shape, len(narrowed))


class StandardizedProblem:
    """Some rows of a table, standardised and ready to be fitted at any lambdas.

    `y` holds numbers, or class codes from 0; `classes` is their count.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        family: str,
        l1_ratio: float,
        *,
        rows: Indices | None = None,
        classes: int = 2,
        weights: Floats | None = None,
        unpenalized: Indices | None = None,
        scale: bool = True,
    ) -> None:
        rows = np.arange(len(x)) if rows is None else rows.astype(np.int64)
        if weights is None:
            weights = np.full(len(rows), 1 / len(rows))
        else:
            rows = rows[weights[rows] > 0]
            if not len(rows):
                raise InputError("Every training row of a split has a weight of 0.")
            weights = weights[rows] / weights[rows].sum()
        self.family, self.l1_ratio = _FAMILIES[family], l1_ratio

        width = x.shape[1]
        z, moments = standardize(x, rows, weights, scale)
        if not np.isfinite(moments).all():
            raise InputError("The features hold missing, infinite or extremely large values.")
        self.centres, self.scales, norms = moments

        shares = np.ones(width + 1)
        shares[-1] = 0
        if unpenalized is not None:
            shares[unpenalized] = 0
            shares *= width / max(1.0, shares.sum())
        self.shares = shares

        targets = self._encode_target(y[rows], weights, classes)
        self.problem = Problem(
            z, targets, weights, l1_ratio * shares, (1 - l1_ratio) * shares, norms
        )

    def _encode_target(self, y: Floats, weights: Floats, classes: int) -> Floats:
        self.y_centre, self.y_scale = 0.0, 1.0
        if self.family == GAUSSIAN:
            self.y_centre = float(y[0] + weights @ (y - y[0]))
            self.y_scale = math.sqrt(weights @ (y - self.y_centre) ** 2) or 1.0
            return (y[None] - self.y_centre) / self.y_scale
        targets = (y == np.arange(classes)[:, None]).astype(np.float64)
        if not targets.any(axis=1).all():
            raise InputError("Every class needs a row among those that a model is fitted on.")
        return targets[1:] if self.family == BINOMIAL else targets

    @cached_property
    def _null_model(self) -> Floats:
        """The fit that uses no penalised column."""
        problem = self.problem
        start = np.zeros((len(problem.y), len(problem.z)))
        means = problem.y @ problem.weights
        if self.family != GAUSSIAN:
            rest = (1 - problem.y) @ problem.weights if self.family == BINOMIAL else 1.0
            start[:, -1] = np.log(means / rest)
        free = np.flatnonzero(self.shares == 0)
        if len(free) > 1:
            z, y, weights, lasso, ridge, norms = problem
            reduced = Problem(z[free], y, weights, lasso[free], ridge[free], norms[free])
            fit = solve(reduced, self.family, self.plan(np.zeros(1)), start[:, free])
            start[:, free[fit.columns]] = fit.beta[0]
        return start

    @cached_property
    def lambda_max(self) -> float:
        """The smallest lambda that keeps no penalised column; for ridge, glmnet's stand-in."""
        problem, free = self.problem, self.shares == 0
        means = fitted_means(self.family, self._null_model[:, free] @ problem.z[free])
        gradient = ((means - problem.y) * problem.weights) @ problem.z.T
        steepest = float(np.abs(gradient[:, ~free]).max(initial=0.0))
        if free.sum() > 1 and steepest < 1e-9 * problem.norms.max():
            return 0.0  # the unpenalised columns leave nothing to explain
        return self.y_scale * steepest / (max(1.0, self.shares.max()) * max(self.l1_ratio, 1e-3))

    def plan(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> Plan:
        scaled = lambdas / self.y_scale
        floor = max(1e-12 / max(1.0, self.y_scale), 1e-14)
        limit = np.where(lambdas > 0, np.maximum(KKT_TOLERANCE * scaled, floor), 1e3 * floor)
        # A share of a very large lambda would leave the intercept loose.
        target = np.where(lambdas > 0, 0.9 * aim * np.minimum(scaled, 1.0), floor).clip(1e-15)
        return Plan(scaled, scaled, scaled, target, limit)

    def fit(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> LambdaPath:
        """Fit these lambdas, which descend; `aim` may ask for more than the certified accuracy."""
        stones = self._stepping_stones(lambdas)
        is_plain = not len(stones) and (lambdas[1:] < lambdas[:-1]).all()
        visited = lambdas if is_plain else np.unique(np.concatenate([lambdas, stones]))[::-1]
        plan = self.plan(visited, aim)
        if len(stones):
            passing = ~np.isin(visited, lambdas)
            plan.aim[passing] = plan.limit[passing] = 1e4 * plan.limit[passing]
        solution = solve(self.problem, self.family, plan, self._null_model)
        certified = solution.violations <= plan.limit
        if not certified.all():
            raise CertificationError(
                f"The fit at lambda {visited[certified.argmin()]:.6g} did not reach a KKT residual "
                f"of {KKT_TOLERANCE:g} of lambda. Try a larger lambda."
            )
        if not is_plain:
            asked = np.searchsorted(-visited, -lambdas)
            parts = (None if part is None else part[asked] for part in solution[1:])
            solution = Solution._make([solution.columns, *parts])
        return self.unscale(lambdas, solution)

    def _stepping_stones(self, lambdas: Floats) -> Floats:
        """Lambdas to pass through roughly, so that no active set is sought from far away."""
        if self.l1_ratio == 0:
            return np.empty(0)
        top = self.lambda_max
        stops = np.concatenate([[top], lambdas[(lambdas > 0) & (lambdas < top)]])
        gaps = np.flatnonzero(stops[1:] < 0.5 * stops[:-1])
        stones = [
            np.geomspace(high, low, 2 + int(math.log2(high) - math.log2(low)))[1:-1]
            for high, low in zip(stops[gaps], stops[gaps + 1], strict=True)
        ]
        return np.concatenate([np.empty(0), *stones])

    def unscale(self, lambdas: Floats, solution: Solution) -> LambdaPath:
        columns = solution.columns[:-1]
        slopes = solution.beta[:, :, :-1] * (self.y_scale / self.scales[columns])
        offsets = self.y_centre + self.y_scale * solution.beta[:, :, -1]
        flat, centres = slopes.reshape(offsets.size, len(columns)), self.centres[columns]
        # Near-duplicate columns can have huge coefficients that cancel, in the intercept too.
        if np.abs(flat[-1]) @ np.abs(centres) > 1e4 * self.y_scale:
            centres = centres.astype(np.longdouble)
        offsets -= (flat @ centres).reshape(offsets.shape)
        if self.family == MULTINOMIAL:
            offsets -= offsets.mean(axis=1, keepdims=True)
        kkt = self.y_scale * solution.violations / np.where(lambdas > 0, lambdas, 1.0)
        fitted = solution.scores if self.family != GAUSSIAN else None
        mse = None if solution.mse is None else self.y_scale**2 * solution.mse
        return LambdaPath(lambdas, kkt, offsets, slopes, columns, len(self.shares) - 1, fitted, mse)
