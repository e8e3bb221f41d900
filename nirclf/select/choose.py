"""Choose lambda on the validation splits, and refit on all the training rows."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.glm.path import LambdaPath
from nirclf.learners.grid import Ladder, automatic_ladder
from nirclf.learners.links import respond
from nirclf.learners.projection import lda_lambdas, pls_lambdas
from nirclf.model.model import Member
from nirclf.parallel.threads import Shared
from nirclf.select.curve import Curve, Validation
from nirclf.select.stability import Stability, keep_support, stability
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.folds import REFIT_AIM, Fold, PathRequest, PreparedFit, crossfit


@dataclass(frozen=True)
class Selection:
    curve: Curve
    path: LambdaPath  # of all the training rows, at the curve's lambdas
    nonzero: Indices
    rule: str
    indices: dict[str, int]  # by rule
    members: dict[str, Member]
    stability: Stability | None = None

    @property
    def index(self) -> int:
        return self.indices[self.rule]

    @property
    def member(self) -> Member:
        return self.members[self.rule]

    @property
    def kkt(self) -> float:
        return float(np.max([self.curve.kkt, self.path.kkt]))


def ladder_for(posed: PreparedFit) -> Ladder:
    if own_grid := {"lda": lda_lambdas, "pls": pls_lambdas}.get(posed.recipe.penalty):
        # These grids depend on the columns alone.
        return Ladder.fixed(own_grid(replace(posed.task, link="identity").problem()))
    rows, columns = len(posed.rows), posed.design.shape[1]
    return automatic_ladder(posed.task.lambda_max(), rows < columns, posed.recipe.l1_ratio)


def select_lambda(
    validation: Validation,
    source: Shared,
    posed: PreparedFit,
    lambdas: Floats | None = None,
    rule: str = "min",
    max_features: int | None = None,
    with_stability: bool = False,
) -> Selection:
    ladder = ladder_for(posed) if lambdas is None else Ladder.fixed(lambdas)
    label, keep = f"Validating {posed.recipe.penalty}", keep_support if with_stability else None
    (traced,) = validation.trace(label, source, [(posed.recipe, ladder)], keep)
    curve = traced.curve
    path = posed.fit(curve.lambdas, REFIT_AIM)
    nonzero = path.support().sum(axis=1)
    allowed = nonzero <= (max_features or np.inf)
    if not allowed.any():
        raise InputError(
            f"No lambda of the grid keeps as few as {max_features} columns; the fewest is "
            f"{nonzero.min()}."
        )
    indices = {"min": curve.best(allowed), "1se": curve.best(allowed, 1)}
    members = {name: posed.member(path, index) for name, index in indices.items()}
    stable = None
    if with_stability:
        has_bands = posed.source.data.has_channels and "pca" not in str(posed.source.chain)
        stable = stability(*traced.kept_at(indices[rule]), posed.preparation, has_bands)
    return Selection(curve, path, nonzero, rule, indices, members, stable)


def keep_responses(fold: Fold) -> Floats:
    return respond(fold.posed.recipe.link, fold.held_out_scores())


def held_out_responses(validation: Validation, source: Shared, trial: PathRequest) -> Floats:
    """At the trial's one lambda, for each split's held-out rows in turn: (classes, rows)."""
    (by_split,) = crossfit(
        validation.runner,
        "Predicting held-out rows",
        source,
        [trial],
        validation.splits,
        keep_responses,
    )
    return np.concatenate(by_split, axis=-1)[0]
