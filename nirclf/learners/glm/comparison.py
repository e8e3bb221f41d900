"""Other solvers for the same objective, to teach and to compare. None is certified."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.glm.solve import Plan, Solution, audit
from nirclf.support.arrays import Floats

_DIVERGED = 1e6  # times the first loss: past any passing rise, and well short of overflow


@dataclass(frozen=True)
class Trace:
    """How a solver fared."""

    solver: str
    iterations: int
    converged: bool
    learning_rate: float | None = None
    losses: Floats | None = None  # the objective before each step of gd


class _Request(NamedTuple):
    plan: Plan  # of one lambda
    iterations: int
    rate: float | None
    seed: int


class _Outcome(NamedTuple):
    beta: Floats  # (outputs, columns) on the standardised scale, the intercept last
    iterations: int
    rate: float | None = None
    losses: Floats | None = None


def fit_with(
    solver: str,
    problem: StandardizedProblem,
    lambda_: float,
    iterations: int,
    rate: float | None,
    seed: int,
) -> tuple[LambdaPath, Trace]:
    """Fit one lambda with one of `SOLVERS`, and measure how near it came to the optimum."""
    lambdas = np.array([lambda_])
    plan = problem.plan(lambdas)
    outcome = SOLVERS[solver](problem, _Request(plan, iterations, rate, seed))
    beta = outcome.beta[None]
    scores = (outcome.beta @ problem.problem.z)[None]
    violations = audit(problem.problem, problem.family, plan, beta, scores)
    path = problem.unscale(lambdas, Solution(np.arange(beta.shape[-1]), beta, violations))
    return path, Trace(
        solver=solver,
        iterations=outcome.iterations,
        converged=bool(violations[0] <= plan.limit[0]),
        learning_rate=outcome.rate,
        losses=outcome.losses,
    )


def _gradient_descent(standardized: StandardizedProblem, request: _Request) -> _Outcome:
    """Steps of one fixed rate from zero, for a ridge penalty or none."""
    family, plan = standardized.family, request.plan
    z, y, weights = standardized.problem.z, standardized.problem.y, standardized.problem.weights
    penalty = plan.l2[0] * standardized.problem.ridge
    rate = _safe_rate(standardized, plan.l2[0]) if request.rate is None else request.rate
    beta = np.zeros((len(y), len(z)))
    losses = []
    while True:
        scores = beta @ z
        losses.append(weights @ family.row_losses(scores, y) + (penalty * beta**2).sum() / 2)
        if not losses[-1] < _DIVERGED * (1 + losses[0]):
            raise InputError(f"Gradient descent diverges at --learning-rate {rate:g}; lower it.")
        gradient = (weights * (family.mean(scores) - y)) @ z.T + penalty * beta
        steps = len(losses) - 1
        if np.abs(gradient).max() <= plan.aim[0] or steps >= request.iterations:
            return _Outcome(beta, steps, rate, standardized.target.scale**2 * np.array(losses))
        beta -= rate * gradient


def _safe_rate(standardized: StandardizedProblem, ridge: float) -> float:
    """One over the largest curvature that the objective can have."""
    weighted = standardized.problem.z * np.sqrt(standardized.problem.weights)
    gram = weighted @ weighted.T if len(weighted) < weighted.shape[1] else weighted.T @ weighted
    return float(1 / (standardized.family.curvature_bound * np.linalg.eigvalsh(gram)[-1] + ridge))


def _scikit_learn(solver: str, standardized: StandardizedProblem, request: _Request) -> _Outcome:
    """One of `LogisticRegression`'s solvers, for classes only."""
    from sklearn.linear_model import LogisticRegression

    z, y, weights = standardized.problem.z, standardized.problem.y, standardized.problem.weights
    lambda_ = request.plan.lambdas[0]
    estimator = LogisticRegression(
        C=1 / (len(weights) * lambda_) if lambda_ else np.inf,
        l1_ratio=standardized.l1_ratio if lambda_ else 0.0,
        solver=solver,
        tol=request.plan.aim[0],
        max_iter=request.iterations,
        random_state=request.seed,
    )
    labels = standardized.family.class_indicators(y).argmax(axis=0)
    with warnings.catch_warnings(action="ignore"):  # the KKT residual says it better
        estimator.fit(z[:-1].T, labels, len(weights) * weights)
    beta = np.column_stack([estimator.coef_, estimator.intercept_])
    return _Outcome(beta, int(estimator.n_iter_.max()))


SOLVERS: dict[str, Callable[[StandardizedProblem, _Request], _Outcome]] = {
    "gd": _gradient_descent,
    "lbfgs": partial(_scikit_learn, "lbfgs"),
    "saga": partial(_scikit_learn, "saga"),
}
