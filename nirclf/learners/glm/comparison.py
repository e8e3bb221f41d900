"""Other solvers for the same objective, to teach and to compare. None is certified."""

import warnings
from dataclasses import dataclass

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm.kernels.state import BINOMIAL, GAUSSIAN
from nirclf.learners.glm.path import LambdaPath, StandardizedProblem
from nirclf.learners.glm.solve import Solution, audit, fitted_means
from nirclf.support.arrays import Floats


@dataclass(frozen=True)
class Trace:
    solver: str
    iterations: int
    converged: bool
    learning_rate: float | None = None
    losses: Floats | None = None  # the objective before each step of gd


def fit_with(
    solver: str,
    posed: StandardizedProblem,
    lambda_: float,
    iterations: int,
    rate: float | None,
    seed: int,
) -> tuple[LambdaPath, Trace]:
    lambdas, losses = np.array([lambda_]), None
    plan = posed.plan(lambdas)
    if solver == "gd":
        penalty = plan.l2[0] * posed.problem.ridge
        rate = rate or _safe_rate(posed, plan.l2[0])
        beta, losses = _gradient_descent(posed, penalty, rate, iterations, plan.aim[0])
        taken = len(losses) - 1
    else:
        beta, taken = _scikit_learn(solver, posed, lambda_, iterations, plan.aim[0], seed)
    violation = audit(posed.problem, posed.family, plan, beta[None], (beta @ posed.problem.z)[None])
    path = posed.unscale(lambdas, Solution(np.arange(beta.shape[1]), beta[None], violation))
    return path, Trace(solver, taken, bool(violation[0] <= plan.limit[0]), rate, losses)


def _gradient_descent(
    posed: StandardizedProblem, penalty: Floats, rate: float, iterations: int, tolerance: float
) -> tuple[Floats, Floats]:
    z, y, weights = posed.problem.z, posed.problem.y, posed.problem.weights
    beta, losses = np.zeros((len(y), len(z))), []
    while True:
        scores = beta @ z
        losses.append(
            weights @ _row_losses(posed.family, scores, y) + (penalty * beta**2).sum() / 2
        )
        if not losses[-1] < 1e6 * (1 + losses[0]):
            raise InputError(f"Gradient descent diverges at --learning-rate {rate:g}; lower it.")
        errors = fitted_means(posed.family, scores) - y
        gradient = (weights * errors) @ z.T + penalty * beta
        if np.abs(gradient).max() <= tolerance or len(losses) > iterations:
            return beta, posed.y_scale**2 * np.array(losses)
        beta -= rate * gradient


def _row_losses(family: int, scores: Floats, y: Floats) -> Floats:
    if family == GAUSSIAN:
        return (scores[0] - y[0]) ** 2 / 2
    total = np.logaddexp(0, scores[0]) if family == BINOMIAL else np.logaddexp.reduce(scores)
    return total - (y * scores).sum(axis=0)


def _safe_rate(posed: StandardizedProblem, ridge: float) -> float:
    """One over the largest curvature that the objective can have."""
    weighted = posed.problem.z * np.sqrt(posed.problem.weights)
    gram = weighted @ weighted.T if len(weighted) < weighted.shape[1] else weighted.T @ weighted
    variance = {GAUSSIAN: 1.0, BINOMIAL: 0.25}.get(posed.family, 0.5)
    return float(1 / (variance * np.linalg.eigvalsh(gram)[-1] + ridge))


def _scikit_learn(
    solver: str,
    posed: StandardizedProblem,
    lambda_: float,
    iterations: int,
    tolerance: float,
    seed: int,
) -> tuple[Floats, int]:
    from sklearn.linear_model import LogisticRegression

    z, y, weights = posed.problem.z, posed.problem.y, posed.problem.weights
    estimator = LogisticRegression(
        C=1 / (len(weights) * lambda_) if lambda_ else np.inf,
        l1_ratio=posed.l1_ratio if lambda_ else 0.0,
        solver=solver,
        tol=tolerance,
        max_iter=iterations,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):  # the KKT residual says it better
        estimator.fit(z[:-1].T, y[0] if len(y) == 1 else y.argmax(axis=0), len(weights) * weights)
    return np.column_stack([estimator.coef_, estimator.intercept_]), int(estimator.n_iter_.max())
