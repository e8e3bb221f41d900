"""Where to cut a file into runs, once its order is known to have them.

Each function returns, for each step from one row to the next, whether it lies inside a run.
"""

from collections.abc import Callable

import numpy as np

from nirclf.support.arrays import Flags, Floats

# A longer run is a batch or a spell of drift.
LONGEST_RUN = 24
# What a run of another length than the usual must gain in rank, over the ends that it moves.
_ODD_LENGTH_COST = 1.5
# Pairs that rank below this on average are one sample; strangers average a little over a half.
_FELLOW_RANK = 0.3


def join_by_length(step_ranks: Floats, can_join: Flags, length: int) -> Flags:
    """Cut at long steps that leave runs of this length, allowing for a lost or an extra scan."""
    gains = np.append(step_ranks - step_ranks[can_join].mean(), 0)
    costs = np.full(2 * length, _ODD_LENGTH_COST)
    costs[length - 1] = 0
    return _best_runs(can_join, lambda last: gains[last] - costs)


def join_by_likeness(pair_ranks: Floats, can_join: Flags) -> Flags:
    """Cut into runs of any length, whose rows are all close to each other.

    `pair_ranks[row, k]` ranks the distance from a row to the one k + 1 before it.
    """
    # What each row gains in a run that starts 0, 1, 2, ... rows before it.
    worth = np.zeros((len(pair_ranks), LONGEST_RUN))
    worth[:, 1:] = np.nan_to_num(_FELLOW_RANK - pair_ranks[:, : LONGEST_RUN - 1]).cumsum(axis=1)
    for earlier in range(1, LONGEST_RUN):
        worth[1:, earlier] += worth[:-1, earlier - 1]  # and the rows before it in that run
    return _best_runs(can_join, lambda last: worth[last])


def _best_runs(can_join: Flags, worth_by_length: Callable[[int], Floats]) -> Flags:
    """The runs of most worth in all, given that of a run of 1, 2, 3, ... rows to a last row."""
    rows = len(can_join) + 1
    best, start_of = np.zeros(rows + 1), np.zeros(rows + 1, np.int64)
    earliest = 0
    for last in range(rows):
        if last and not can_join[last - 1]:
            earliest = last
        worth = worth_by_length(last)[: last + 1 - earliest]
        totals = worth + best[last + 1 - len(worth) : last + 1][::-1]
        choice = totals.argmax()
        best[last + 1], start_of[last + 1] = totals[choice], last - choice
    joined, start = can_join.copy(), start_of[rows]
    while start:
        joined[start - 1] = False
        start = start_of[start]
    return joined
