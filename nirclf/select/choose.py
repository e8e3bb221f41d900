"""Choose a point of the path on the validation splits, and refit on all the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nirclf.learners.protocols import FittedPath, Learner
from nirclf.model.member import Member
from nirclf.parallel.threads import Shared
from nirclf.select.curve import Curve
from nirclf.select.stability import Stability, keep_support, stability
from nirclf.select.validation import Validation
from nirclf.select.variants import Plan
from nirclf.support.arrays import Indices
from nirclf.validate.folds import ModelSpec

_STANDARD_ERRORS = {"min": 0.0, "1se": 1.0}  # how far from the best each rule may go


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A validation curve, and the model that each rule picks from it."""

    spec: ModelSpec  # of the chosen form
    curve: Curve
    path: FittedPath  # of all the training rows, along the curve's grid
    nonzero: Indices
    rule: str
    indices: dict[str, int]  # by rule
    members: dict[str, Member]
    stability: Stability | None
    forms: list[tuple[Learner, Curve]]  # all that were tried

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
        return float(np.max([*(curve.kkt.max() for _, curve in self.forms), self.path.kkt.max()]))


def select_model(
    validation: Validation,
    source: Shared,
    plans: Sequence[Plan],
    *,
    rule: str = "min",
    with_stability: bool = False,
) -> Selection:
    """Tune the learner's parameter, and choose among its forms if there are several."""
    keep = keep_support if with_stability else None
    label = f"Validating {plans[0].fit.spec.learner.name}"
    traces = validation.trace(label, source, [(fit.spec, grid) for fit, grid in plans], keep)
    curves = [traced.curve for traced in traces]
    picks = {name: _pick(plans, curves, errors) for name, errors in _STANDARD_ERRORS.items()}
    paths = {k: plans[k].fit.fit_path(curves[k].grid, is_final=True) for k in dict(picks.values())}
    chosen, index = picks[rule]
    fit = plans[chosen].fit
    return Selection(
        spec=fit.spec,
        curve=curves[chosen],
        path=paths[chosen],
        nonzero=paths[chosen].support().sum(axis=1),
        rule=rule,
        indices={name: at for name, (_, at) in picks.items()},
        members={
            name: Member.of(plans[k].fit, paths[k], at, curves[k].grid[at])
            for name, (k, at) in picks.items()
        },
        stability=stability(*traces[chosen].kept_at(index), fit) if with_stability else None,
        forms=[(plan.fit.spec.learner, curve) for plan, curve in zip(plans, curves, strict=True)],
    )


def _pick(plans: Sequence[Plan], curves: list[Curve], standard_errors: float) -> tuple[int, int]:
    """Which plan a rule picks, and where on its curve.

    Forms that share a grid compete for the simplest point on it, as glmnet's gammas do.
    """
    best = min(range(len(curves)), key=lambda k: (curves[k].loss.min(), curves[k].best()))
    bound = curves[best].bound(standard_errors)
    peers = [k for k, plan in enumerate(plans) if plan.grid is plans[best].grid]
    places = {k: at for k in peers if (at := curves[k].first_within(bound)) is not None}
    return min(places.items(), key=lambda pick: pick[1])
