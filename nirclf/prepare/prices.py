"""What must be measured to have each prepared column."""

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.protocols import Prices
from nirclf.prepare.preparation import Preparation
from nirclf.prepare.steps.filters import LEAST_GAP, Filters
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count


def price_columns(preparation: Preparation, unpenalized: Indices | None, budget: int) -> Prices:
    """The prices, unless the budget is too small to buy any model."""
    for treatment in preparation.treatments:
        if treatment.windows is None:
            raise InputError(
                f"--pretreat {treatment.rule.name} is worked out from the whole spectrum, so no "
                "model that follows it can do with a few channels. Leave it out: a subset of raw "
                "channels can correct for scatter by itself."
            )
    measured = preparation.from_readings()
    sources = preparation.sources
    costs, units, places = np.ones(len(sources)), sources.copy(), np.full(len(sources), np.nan)
    least_gap = 0.0
    if measured.windows:
        firsts, lasts = measured.windows
        treated = slice(len(firsts))
        costs[treated], units[treated] = lasts - firsts + 1, -1 - np.arange(len(firsts))
        first = preparation.treatments[0]
        if isinstance(first.step, Filters) and first.learnt is not None:
            is_covered = first.step.is_covered(first.learnt)
            costs[treated][~(is_covered[firsts] & is_covered[lasts])] = np.inf
            places[treated], least_gap = first.learnt[0, firsts], LEAST_GAP * first.step.width
    spent = 0 if unpenalized is None else len(measured.needs(unpenalized))
    _check_budget(budget, spent, costs.min(initial=np.inf), preparation)
    return Prices(costs=costs, units=units, spent=spent, places=places, least_gap=least_gap)


def _check_budget(budget: int, spent: int, cheapest: float, preparation: Preparation) -> None:
    if spent > budget:
        raise InputError(
            f"--max-features {budget} is too few: --unpenalized needs {count(spent, 'column')}."
        )
    if np.isinf(cheapest):
        raise InputError("--bandwidth is too wide: no such filter lies within the spectrum.")
    if cheapest > budget:
        raise InputError(
            f"--max-features {budget} is too few: after {preparation.chain}, each value is worked "
            f"out from {count(int(cheapest), 'channel')}, and all of those must be measured."
        )
