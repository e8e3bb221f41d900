"""The families: all that the solver's Python side knows about a kind of target.

Scores and encoded targets have the shape (outputs, rows).
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm.kernels.state import BINOMIAL, GAUSSIAN, MULTINOMIAL, TINY
from nirclf.learners.links import sigmoid, softmax
from nirclf.support.arrays import Floats


class EncodedTarget(NamedTuple):
    """A target as the solver sees it; `centre + scale * score` is a score on the input's scale."""

    values: Floats
    centre: float = 0.0
    scale: float = 1.0


class Likelihood(NamedTuple):
    """An unpenalised fit's likelihood, and its derivatives for the identified outputs."""

    deviance: float
    null_deviance: float
    aic: float
    dispersion: float
    residuals: Floats  # (outputs, rows)
    curvature: Floats  # (outputs, outputs, rows), weighted


class Family(Protocol):
    """A loss with its link."""

    name: str
    kernel_code: int
    curvature_bound: float  # the most that a row's loss can curve in its scores
    is_least_squares: bool  # the loss sees the rows only through their Gram matrix
    is_shift_invariant: bool  # adding one number to every output changes no prediction

    def encode(self, y: Floats, weights: Floats, classes: int) -> EncodedTarget:
        """Encode numbers, or class codes from 0. The weights sum to 1."""

    def class_indicators(self, y: Floats) -> Floats:
        """An encoded target as 0 or 1 for every class: (classes, rows). Numbers have no class."""

    def mean(self, scores: Floats) -> Floats:
        """The expected encoded target, for scores of shape (..., outputs, rows)."""

    def null_intercepts(self, y: Floats, weights: Floats) -> Floats:
        """Each output's best score when no column is used."""

    def row_losses(self, scores: Floats, y: Floats) -> Floats:
        """Each row's term of the objective."""

    def likelihood(
        self, target: EncodedTarget, scores: Floats, counts: Floats, total: float, parameters: int
    ) -> Likelihood:
        """Assess scores on the input's scale; each row stands for `counts` of `total` cases."""

    def p_values(self, statistics: Floats, residual_df: float) -> Floats:
        """Two-sided p-values for estimates divided by their standard errors."""


class Gaussian:
    """Least squares. As in glmnet, the target is standardised before it is penalised."""

    name = "gaussian"
    kernel_code = GAUSSIAN
    curvature_bound = 1.0
    is_least_squares = True
    is_shift_invariant = False

    def encode(self, y: Floats, weights: Floats, classes: int) -> EncodedTarget:
        """Centre and scale the numbers."""
        # Subtracting a value of its own leaves a constant target exactly zero.
        centre = float(y[0] + weights @ (y - y[0]))
        deviation = math.sqrt(weights @ (y - centre) ** 2)
        scale = 1.0 if deviation == 0 else deviation
        return EncodedTarget((y[None] - centre) / scale, centre, scale)

    def class_indicators(self, y: Floats) -> Floats:
        """No rows, as there are no classes."""
        return y[:0]

    def mean(self, scores: Floats) -> Floats:
        """The scores themselves."""
        return scores

    def null_intercepts(self, y: Floats, weights: Floats) -> Floats:
        """Zero, since the target is centred."""
        return np.zeros(1)

    def row_losses(self, scores: Floats, y: Floats) -> Floats:
        """Half the squared errors."""
        return (scores[0] - y[0]) ** 2 / 2

    def likelihood(
        self, target: EncodedTarget, scores: Floats, counts: Floats, total: float, parameters: int
    ) -> Likelihood:
        """The normal likelihood, whose variance is one more parameter."""
        residuals = target.scale * target.values - (scores - target.centre)
        deviance = float(counts @ residuals[0] ** 2)
        misfit = total * (np.log(2 * np.pi * max(deviance, TINY) / total) + 1)
        return Likelihood(
            deviance=deviance,
            null_deviance=total * target.scale**2,
            aic=float(misfit + 2 * parameters + 2),
            dispersion=deviance / (total - parameters) if total > parameters else np.nan,
            residuals=residuals,
            curvature=counts[None, None],
        )

    def p_values(self, statistics: Floats, residual_df: float) -> Floats:
        """From Student's t, since the variance is estimated."""
        from scipy import special

        return 2 * special.stdtr(residual_df, -abs(statistics))


class _Categorical(ABC):
    """What the families for classes share."""

    is_least_squares = False

    @abstractmethod
    def class_indicators(self, y: Floats) -> Floats:
        """From one row for each output to one for each class."""

    @abstractmethod
    def mean(self, scores: Floats) -> Floats:
        """Each output's probability."""

    def likelihood(
        self, target: EncodedTarget, scores: Floats, counts: Floats, total: float, parameters: int
    ) -> Likelihood:
        """The likelihood of the classes, with the first as the reference."""
        from scipy import special

        observed = self.class_indicators(target.values)

        def deviance_of(probabilities: Floats) -> float:
            return float(-2 * counts @ special.xlogy(observed, probabilities).sum(axis=0))

        fitted = self.class_indicators(self.mean(scores))
        deviance = deviance_of(fitted)
        others = fitted[1:]
        identity = np.eye(len(others))[:, :, None]
        return Likelihood(
            deviance=deviance,
            null_deviance=deviance_of((observed @ counts / total)[:, None]),
            aic=deviance + 2 * parameters,
            dispersion=1.0,
            residuals=observed[1:] - others,
            curvature=counts * others[:, None] * (identity - others[None]),
        )

    def p_values(self, statistics: Floats, residual_df: float) -> Floats:
        """From the normal distribution: Wald's test."""
        from scipy import special

        return 2 * special.ndtr(-abs(statistics))


class Binomial(_Categorical):
    """Two classes, with one output: the log-odds of the second."""

    name = "binomial"
    kernel_code = BINOMIAL
    curvature_bound = 0.25  # p (1 - p) at p = 1/2
    is_shift_invariant = False

    def encode(self, y: Floats, weights: Floats, classes: int) -> EncodedTarget:
        """1 for the second class and 0 for the first."""
        return EncodedTarget(_one_hot(y, classes)[1:])

    def class_indicators(self, y: Floats) -> Floats:
        """Put the first class's row before the second's."""
        return np.vstack([1 - y, y])

    def mean(self, scores: Floats) -> Floats:
        """The probability of the second class."""
        return sigmoid(scores)

    def null_intercepts(self, y: Floats, weights: Floats) -> Floats:
        """The log-odds of the second class among all rows."""
        return np.log((y @ weights) / ((1 - y) @ weights))

    def row_losses(self, scores: Floats, y: Floats) -> Floats:
        """Minus the log-probability of each row's class."""
        return np.logaddexp(0, scores[0]) - y[0] * scores[0]


class Multinomial(_Categorical):
    """Any number of classes, with one output for each."""

    name = "multinomial"
    kernel_code = MULTINOMIAL
    curvature_bound = 0.5  # Böhning's bound on the eigenvalues of diag(p) - p p'
    is_shift_invariant = True

    def encode(self, y: Floats, weights: Floats, classes: int) -> EncodedTarget:
        """One row of 0 and 1 for each class."""
        return EncodedTarget(_one_hot(y, classes))

    def class_indicators(self, y: Floats) -> Floats:
        """The encoded target itself."""
        return y

    def mean(self, scores: Floats) -> Floats:
        """The probability of each class."""
        return softmax(scores)

    def null_intercepts(self, y: Floats, weights: Floats) -> Floats:
        """The logarithm of each class's share."""
        return np.log(y @ weights)

    def row_losses(self, scores: Floats, y: Floats) -> Floats:
        """Minus the log-probability of each row's class."""
        return np.logaddexp.reduce(scores) - (y * scores).sum(axis=0)


def _one_hot(y: Floats, classes: int) -> Floats:
    indicators = (y == np.arange(classes)[:, None]).astype(np.float64)
    if not indicators.any(axis=1).all():
        raise InputError("Every class needs a row among those that a model is fitted on.")
    return indicators


FAMILIES: dict[str, Family] = {
    "gaussian": Gaussian(),
    "binomial": Binomial(),
    "multinomial": Multinomial(),
}
