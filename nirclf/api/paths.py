"""The solver and the fold loop on bare arrays, as glmnet offers them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from nirclf.api.arrays import as_columns, as_dataset, as_held_out, as_lambdas
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError, warn
from nirclf.learners.glm.existence import check_separation
from nirclf.learners.glm.lambda_path import FittedLambdas
from nirclf.learners.glm.learner import ELASTIC_NET, UNPENALISED, PenalizedGLM
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.grid import Grid, default_lambdas
from nirclf.learners.links import IDENTITY, LOGISTIC, SOFTMAX
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.prepare.preparation import pretreat
from nirclf.read.positive import is_first_positive
from nirclf.select.curve import Curve
from nirclf.select.validation import Validation
from nirclf.support.arrays import Floats, is_sparse
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec, PreparedFit, prepare_fit
from nirclf.validate.measures import MEASURES, choose_measure
from nirclf.validate.splits import as_splits

_LINK_OF = {link.family: link for link in (IDENTITY, LOGISTIC, SOFTMAX)}


def fit_path(
    x: ArrayLike,
    y: ArrayLike,
    family: str = "binomial",
    l1_ratio: float = 1.0,
    lambdas: ArrayLike | None = None,
    *,
    weights: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Sequence[int] = (),
) -> FittedLambdas:
    """Fit every lambda, largest first, each to a KKT residual of 1e-6 of lambda.

    Several classes are taken in sorted order. Of two, the event is the one that the commands
    would call positive, such as 1, True or High. Without `lambdas` the
    grid is glmnet's. The result has `lambdas`, `intercepts`, `coefficients` and `kkt`.
    `x` may be a SciPy sparse matrix, which stays sparse.
    """
    data, learner = _dataset(x, y, family, weights), _learner(l1_ratio)
    fit = _prepare(data, learner, family, standardize, unpenalized)
    with one_blas_thread():
        problem = learner.standardized(fit.design)
        if lambdas is None:
            lambdas = default_lambdas(problem.lambda_max, len(data) < data.x.shape[1])
        lambdas = as_lambdas(lambdas)
        _check_separation(fit, problem, lambdas)
        return FittedLambdas(problem.fit(lambdas))


def validation_curve(
    x: ArrayLike,
    y: ArrayLike,
    held_out: Sequence[ArrayLike],
    family: str = "binomial",
    l1_ratio: float = 1.0,
    lambdas: ArrayLike | None = None,
    measure: str | None = None,
    jobs: int | None = 1,
    *,
    weights: ArrayLike | None = None,
    standardize: bool = True,
    unpenalized: Sequence[int] = (),
) -> Curve:
    """Score every lambda on each split; `held_out` has each split's validation rows, from 0.

    `measure` defaults to "deviance", or "mse" for the gaussian family. Without `lambdas` the grid
    grows downwards while its end wins. The result has `lambdas`, `train`, `validation`, `se`,
    `kkt`, `lambda_min` and `lambda_1se`.
    """
    data = _dataset(x, y, family, weights)
    fit = _prepare(data, _learner(l1_ratio), family, standardize, unpenalized)
    splits = as_splits([as_held_out(rows, len(data)) for rows in held_out])
    if not np.isfinite(data.x.sum()):
        raise InputError("x holds missing or infinite values.")
    if not splits:
        raise InputError("held_out must hold at least one split.")
    classes = len(data.target.classes)
    allowed = [name for name, one in MEASURES.items() if one.is_for_amounts == (not classes)]
    if measure is not None and measure not in allowed:
        raise InputError(
            f"measure must be one of {', '.join(allowed)} for this family, not {measure!r}."
        )
    runner = Runner.as_scikit_learn_counts(jobs)
    validation = Validation(runner, splits, len(data), choose_measure(measure, classes))
    with one_blas_thread():
        grid = fit.grid() if lambdas is None else Grid.fixed(as_lambdas(lambdas))
        return validation.trace("", fit.source, [(fit.spec, grid)])[0].curve


def _check_separation(fit: PreparedFit, problem: StandardizedProblem, lambdas: Floats) -> None:
    if lambdas[-1] == 0:
        in_full = UNPENALISED.standardized(fit.design) if is_sparse(fit.x) else problem
        check_separation(in_full, fit.preparation.names, scores=None)
    try:
        fit.check_optimum_exists()
    except InputError as refusal:  # as with glmnet, the other coefficients are still of use
        warn([str(refusal)])


def _dataset(x: ArrayLike, y: ArrayLike, family: str, weights: ArrayLike | None) -> Dataset:
    data = as_dataset(x, y, family, weights)
    classes = data.target.classes
    if family == "binomial" and is_first_positive(classes, 1 - data.y.mean(), is_factor=False):
        return replace(data, y=1 - data.y, target=replace(data.target, classes=classes[::-1]))
    return data


def _learner(l1_ratio: float) -> PenalizedGLM:
    if not 0 <= l1_ratio <= 1:
        raise InputError(f"l1_ratio must lie from 0 to 1, not {l1_ratio}.")
    return ELASTIC_NET.with_l1_ratio(l1_ratio)


def _prepare(
    data: Dataset, learner: PenalizedGLM, family: str, standardize: bool, unpenalized: Sequence[int]
) -> PreparedFit:
    free = as_columns(unpenalized, data.x.shape[1])
    spec = ModelSpec(learner, _LINK_OF[family], standardize, free)
    return prepare_fit(pretreat(data, Chain(), impute=False), spec)
