"""The forms of one learner that are tuned against each other, each with its grid."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nirclf.learners.glm.relaxed import GAMMAS, Relaxed
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Learner
from nirclf.learners.subset.capped import Capped
from nirclf.learners.subset.learner import MOST_TERMS, BestSubset
from nirclf.support.arrays import Floats
from nirclf.validate.folds import PreparedFit

_FEWEST_HALVED = 6  # terms; a set as small as that is left to the refit's penalty to thin
_FIRST_STRETCH = 16  # lambdas; most budgets are spent within a few such, far from the dear end


class Plan(NamedTuple):
    """A model on all the training rows, and the values to validate it at."""

    fit: PreparedFit
    grid: Grid

    @classmethod
    def of(cls, fit: PreparedFit, values: Floats | None = None) -> "Plan":
        """At these values, or along the learner's own grid."""
        return cls(fit, fit.grid() if values is None else Grid.fixed(values))


def with_learner(fit: PreparedFit, learner: Learner) -> PreparedFit:
    """The same problem for another learner."""
    return fit.for_spec(replace(fit.spec, learner=learner))


def relaxed_plans(fit: PreparedFit, values: Floats | None) -> list[Plan]:
    """One for each gamma, on one grid."""
    grid = Plan.of(fit, values).grid
    return [Plan(with_learner(fit, Relaxed(fit.spec.learner, gamma)), grid) for gamma in GAMMAS]


def subset_plans(fit: PreparedFit, budget: int, values: Floats | None) -> list[Plan]:
    """The ways to spend a budget of columns: on all that it buys, on fewer, or as a penalty would.

    A large subset can fit noise, and where the signal is faint a lasso's caution does better.
    """
    learner = fit.spec.learner
    whole = with_learner(fit, BestSubset(learner, budget))
    assert whole.design.prices is not None
    spent, price = whole.design.prices.spent, int(whole.design.prices.costs.min())
    fits, terms = [whole], min((budget - spent) // price, MOST_TERMS) // 2
    while terms >= _FEWEST_HALVED:
        fits.append(with_learner(whole, BestSubset(learner, spent + terms * price)))
        terms //= 2
    plans = [Plan.of(one, values) for one in fits]
    if learner.is_sparse and not fit.preparation.bandwidth:
        affordable = _affordable(fit, Plan.of(fit, values).grid.values, budget)
        capped = with_learner(whole, Capped(learner, budget))
        plans += [Plan.of(capped, affordable)] if len(affordable) else []
    return plans


def _affordable(fit: PreparedFit, values: Floats, budget: int) -> Floats:
    """The lambdas whose models keep within the budget."""
    stop = _FIRST_STRETCH
    while True:
        path = fit.fit_path(values[:stop], is_final=True)
        reads = np.array([len(fit.preparation.needs(path.columns[own])) for own in path.support()])
        if stop >= len(values) or reads[-1] > budget:
            return values[:stop][reads <= budget]
        stop *= 2
