"""The validation error against the number of channels that a model may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nirclf.learners.grid import Grid
from nirclf.learners.subset.learner import MOST_TERMS, BestSubset
from nirclf.parallel.threads import Shared
from nirclf.select.curve import Tuned
from nirclf.select.fold_scores import FoldScore, score_fold
from nirclf.select.validation import Traced, Validation
from nirclf.select.variants import Plan, with_learner
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.folds import Fold, PreparedFit
from nirclf.validate.measures import MEASURES, MSE


@dataclass(frozen=True, eq=False)
class Outcome(Tuned):
    """How one way of choosing columns did, at the best value of its refit's parameter."""

    count: int
    columns: Indices  # the input columns that it chooses on all the training rows
    error: float  # the error rate, or the RMSE


@dataclass(frozen=True)
class ChannelCounts:
    """One learner on ever more channels, and on all of them."""

    penalty: str
    subsets: list[Outcome]
    whole: Outcome
    by_half: Sequence[Indices] = ()  # the `fewest` columns, as each half of the samples chooses
    idle: Sequence[int] = ()  # those of them that the refit gives no weight

    @property
    def best(self) -> Outcome:
        """The subset with the least loss."""
        return min(self.subsets, key=lambda one: one.curve.loss.min())

    @property
    def fewest(self) -> Outcome:
        """The smallest subset within a standard error of the best."""
        bound = self.best.curve.bound(1)
        return next(one for one in self.subsets if one.curve.first_within(bound) is not None)

    @property
    def has_signal(self) -> bool:
        """Whether the best subset is clearly better than its own simplest model."""
        return self.best.curve.best(standard_errors=1) > 0


def subset_outcomes(
    validation: Validation, source: Shared, fit: PreparedFit, most: int
) -> list[Outcome]:
    """An outcome for each number of channels, up to `most`, that buys one more term."""
    learner = fit.spec.learner
    largest = with_learner(fit, BestSubset(learner, most))
    assert largest.design.prices is not None
    spent, price = largest.design.prices.spent, int(largest.design.prices.costs.min())
    stop = min(most, len(fit.preparation.columns.names))
    counts = range(spent + price, stop + 1, price)[:MOST_TERMS] or [most]
    plans = [Plan.of(with_learner(largest, BestSubset(learner, count))) for count in counts]
    outcomes = trace_outcomes(validation, source, plans)
    # Wide filters fill the spectrum, after which a larger budget buys nothing.
    return list({len(one.columns): one for one in reversed(outcomes)}.values())[::-1]


def trace_outcomes(validation: Validation, source: Shared, plans: Sequence[Plan]) -> list[Outcome]:
    """Validate each plan, keeping its error."""
    requests = [(fit.spec, grid) for fit, grid in plans]
    keep = partial(_keep, plans[0].fit.design.classes > 0)
    traces = validation.trace("Choosing channels", source, requests, keep)
    return [_outcome(plan.fit, traced) for plan, traced in zip(plans, traces, strict=True)]


def choices_by_split(
    validation: Validation, source: Shared, fit: PreparedFit, outcome: Outcome
) -> list[Indices]:
    """The columns that each split's training rows choose, within that outcome's budget."""
    request = _within_budget_of(outcome, fit).spec, Grid.fixed(outcome.curve.grid[:1])
    (traced,) = validation.trace("Checking the choice", source, [request], _chosen_in)
    return list(traced.kept_at(0)[1])


def _chosen_in(fold: Fold) -> Indices:
    return _chosen(fold.fit)


def idle_columns(fit: PreparedFit, outcome: Outcome) -> list[int]:
    """Those of an outcome's columns that its refit on all the training rows gives no weight."""
    best = outcome.curve.grid[[outcome.curve.best()]]
    kept = _within_budget_of(outcome, fit).fit_path(best).predictor(0).columns
    return np.setdiff1d(outcome.columns, fit.preparation.from_readings().needs(kept)).tolist()


def _within_budget_of(outcome: Outcome, fit: PreparedFit) -> PreparedFit:
    return with_learner(fit, BestSubset(fit.spec.learner, outcome.count))


def _keep(has_classes: bool, fold: Fold) -> FoldScore:
    return score_fold(MEASURES["class"] if has_classes else MSE, None, fold)


def _chosen(fit: PreparedFit) -> Indices:
    learner = fit.spec.learner
    if not isinstance(learner, BestSubset):
        return np.arange(len(fit.preparation.columns.names))
    return fit.preparation.from_readings().needs(learner.chosen_columns(fit.design))


def _outcome(fit: PreparedFit, traced: Traced) -> Outcome:
    index, kept = traced.kept_at(traced.curve.best())
    errors: Floats = np.array([score.validation[index] for score in kept])
    error = float(np.average(np.nan_to_num(errors), weights=[score.weight for score in kept]))
    columns = _chosen(fit)
    return Outcome(
        count=fit.spec.learner.max_features or len(columns),
        columns=columns,
        curve=traced.curve,
        error=error if fit.design.classes else error**0.5,
    )
