"""Choose a point of the path on the validation splits, and refit on all the training rows."""

from dataclasses import dataclass

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import FittedPath
from nirclf.model.member import Member
from nirclf.parallel.threads import Shared
from nirclf.select.curve import Curve
from nirclf.select.stability import Stability, keep_support, stability
from nirclf.select.validation import Validation
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.folds import PreparedFit

_STANDARD_ERRORS = {"min": 0.0, "1se": 1.0}  # how far from the best each rule may go


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A validation curve, and the model that each rule picks from it."""

    curve: Curve
    path: FittedPath  # of all the training rows, along the curve's grid
    nonzero: Indices
    rule: str
    indices: dict[str, int]  # by rule
    members: dict[str, Member]
    stability: Stability | None

    @property
    def index(self) -> int:
        """The chosen model's place on the curve."""
        return self.indices[self.rule]

    @property
    def member(self) -> Member:
        """The chosen model."""
        return self.members[self.rule]

    @property
    def other_rule(self) -> str:
        """The rule that was not followed."""
        return next(rule for rule in self.indices if rule != self.rule)

    @property
    def kkt(self) -> float:
        """The worst residual of every fit behind the choice."""
        return float(np.max([self.curve.kkt, self.path.kkt]))


def select_model(
    validation: Validation,
    source: Shared,
    fit: PreparedFit,
    *,
    values: Floats | None = None,
    rule: str = "min",
    max_features: int | None = None,
    with_stability: bool = False,
) -> Selection:
    """Tune the learner's parameter over `values`, or over its own grid."""
    grid = fit.grid() if values is None else Grid.fixed(values)
    keep = keep_support if with_stability else None
    label = f"Validating {fit.spec.learner.name}"
    (traced,) = validation.trace(label, source, [(fit.spec, grid)], keep)
    curve = traced.curve
    path = fit.fit_path(curve.grid, is_final=True)
    nonzero = path.support().sum(axis=1)
    allowed = nonzero <= (max_features or np.inf)
    if not allowed.any():
        raise InputError(
            f"No lambda of the grid keeps as few as {max_features} columns; the fewest is "
            f"{nonzero.min()}."
        )
    indices = {name: curve.best(allowed, errors) for name, errors in _STANDARD_ERRORS.items()}
    return Selection(
        curve=curve,
        path=path,
        nonzero=nonzero,
        rule=rule,
        indices=indices,
        members={name: Member.of(fit, path, at, curve.grid[at]) for name, at in indices.items()},
        stability=stability(*traced.kept_at(indices[rule]), fit) if with_stability else None,
    )
