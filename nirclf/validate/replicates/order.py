"""Runs of adjacent rows that are scans of one sample.

A step leads from one row to the next. Its rank is the share of the rows around it that are nearer,
and is about uniform among independent rows. Comparing only with nearby rows of the same class
keeps it so in a file that is sorted, or whose instrument drifts slowly.
"""

import numpy as np

from nirclf.support.arrays import TINY, Flags, Floats, Indices
from nirclf.validate.replicates.cutting import LONGEST_RUN, join_by_length, join_by_likeness
from nirclf.validate.replicates.groups import without_large_groups

# A step is compared with the rows up to this far before and after it.
_WINDOW = 32
# Fewer runs than this are the data's own structure, such as its classes.
_FEWEST_RUNS = 6
# Periods are sought well beyond the longest run, lest half a batch pass for one.
_LONGEST_PERIOD = 3 * LONGEST_RUN
# So many rows show whether a file has runs, so a tall one without them costs no more.
_PROBED_ROWS = 2000
# So many main axes count about equally, lest scatter or drift along one decide the distance.
_LEVELLED_AXES = 8
# Standard errors that a pattern must reach: chance gives it about once in 10,000 files.
_SIGNIFICANT = 4.0
# Fewer are enough for a period that divides the rows evenly, if many steps are close as well.
_SUPPORTING = 3.0
# The variance of a uniform rank.
_RANK_VARIANCE = 1 / 12
# Where runs have one length, their ends must rank this much higher than the steps inside them.
_END_CONTRAST = 0.15
# Runs of varying length need more close steps than mere likeness of neighbours gives. Each pair is
# a rank and the share of steps that must lie below it: short runs meet the first, long the second.
_CLOSE_SHARES = ((0.05, 0.33), (0.15, 0.5))
# Steps are joined up to the rank where those inside runs no longer outnumber the ends.
_JOINING_ODDS = 2.0
# Where labels mark most ends, a stretch of one label this far down the sizes is one sample.
_ONE_SAMPLE_QUANTILE = 0.25
# Under drift, rows two apart are farther than adjacent ones; a sample's scans are all alike.
_MOST_DRIFTING = 0.62


def runs_of_scans(points: Floats, labels: Floats, are_classes: bool) -> Indices | None:
    """A group for each row of a sketch, or None if its order shows no runs. Labels may be NaN."""
    if len(points) < 2 * _FEWEST_RUNS:
        return None
    if len(points) > _PROBED_ROWS:
        probed = slice(_PROBED_ROWS)
        if runs_of_scans(points[probed], labels[probed], are_classes) is None:
            return None
    can_join = ~(np.abs(np.diff(labels)) > 0)  # true of unknown labels too
    if can_join.sum() < _FEWEST_RUNS:
        return None
    points = level_axes(points)
    pair_ranks = _pair_ranks(points, labels if are_classes else np.zeros(len(labels)))
    joined = _join_steps(points, pair_ranks, can_join)
    if joined is None or not _are_plausible(joined):
        return None
    return without_large_groups(_number_runs(joined), LONGEST_RUN)


def level_axes(points: Floats) -> Floats:
    """The sketch with its widest axes shrunk to about one width."""
    variances = np.einsum("ij,ij->j", points, points)
    return points / np.sqrt(variances + np.sort(variances)[-_LEVELLED_AXES] + TINY)


def _distances(points: Floats, lag: int) -> Floats:
    """The squared distance from each row to the one so much later."""
    differences = points[lag:] - points[:-lag]
    return np.einsum("ij,ij->i", differences, differences)


def _pair_ranks(points: Floats, classes: Floats) -> Floats:
    """The rank of each row's distance to the rows 1, 2, 3, ... before it: (rows, window).

    It is the mean of the ranks in the two rows' windows; NaN where there is no pair of one class.
    """
    around = np.full((len(points), 2 * _WINDOW), np.nan)  # the earlier rows, and then the later
    lags = range(1, min(_WINDOW + 1, len(points)))
    for lag in lags:
        distances = _distances(points, lag)
        distances[np.abs(classes[lag:] - classes[:-lag]) > 0] = np.nan
        around[lag:, lag - 1] = around[:-lag, _WINDOW + lag - 1] = distances
    is_known = ~np.isnan(around)
    places = around.argsort(axis=1, kind="stable").argsort(axis=1) + 0.5
    ranks = np.where(is_known, places / is_known.sum(axis=1, keepdims=True).clip(1), np.nan)
    for lag in lags:
        ranks[lag:, lag - 1] += ranks[:-lag, _WINDOW + lag - 1]
    return ranks[:, :_WINDOW] / 2


def _join_steps(points: Floats, pair_ranks: Floats, can_join: Flags) -> Flags | None:
    """Whether each step lies inside a run; None if there are no runs, of one length or many."""
    ranks = np.nan_to_num(pair_ranks[1:, 0])
    if length := _usual_length(ranks, can_join):
        return join_by_length(ranks, can_join, length) if length <= LONGEST_RUN else None
    if not _are_many_close(ranks[can_join]):
        return None
    close = _join_close_steps(ranks, can_join)
    labels_mark_most_ends = np.sum(~can_join) >= np.sum(can_join & ~close)
    if labels_mark_most_ends:
        return join_by_likeness(pair_ranks, can_join) | _in_short_stretches(can_join)
    if _is_drift(points, close) or not _are_plausible(close):
        return None
    return join_by_likeness(pair_ranks, can_join)


def _number_runs(joined: Flags) -> Indices:
    return np.concatenate([[0], np.cumsum(~joined)])


def _are_plausible(joined: Flags) -> bool:
    """Whether there are many short runs, which hold most of the rows."""
    sizes = np.bincount(_number_runs(joined))
    short = sizes[(sizes > 1) & (sizes <= LONGEST_RUN)]
    return len(short) >= _FEWEST_RUNS and bool(short.sum() >= sizes.sum() / 2)


def _usual_length(ranks: Floats, can_join: Flags) -> int | None:
    """The period at which long steps recur, counted from each change of label, if there is one."""
    numbers = np.arange(1, len(ranks) + 1)
    places = (numbers - np.maximum.accumulate(np.where(can_join, 0, numbers)))[can_join]
    ranks = ranks[can_join]
    stretches, order_matters = np.bincount(_number_runs(can_join)), _are_many_close(ranks)
    variance = max(_RANK_VARIANCE, ranks.var())
    scores = {}
    for length in range(2, min(_LONGEST_PERIOD, places.max()) + 1):
        ends, inside = ranks[places % length == 0], ranks[places % length > 0]
        if len(ends) < _FEWEST_RUNS or not len(inside):
            continue
        contrast = ends.mean() - inside.mean()
        score = contrast / np.sqrt(variance * (1 / len(ends) + 1 / len(inside)))
        is_expected = order_matters and not (stretches % length).any()
        if contrast > _END_CONTRAST and score > (_SUPPORTING if is_expected else _SIGNIFICANT):
            scores[length] = score
    return max(scores, key=scores.__getitem__, default=None)


def _are_many_close(ranks: Floats) -> bool:
    """Whether far more of these steps are close than chance would make so."""
    for rank, share in _CLOSE_SHARES:
        by_chance = rank + _SIGNIFICANT * np.sqrt(rank * (1 - rank) / len(ranks))
        if np.mean(ranks < rank) >= max(share, by_chance):
            return True
    return False


def _in_short_stretches(can_join: Flags) -> Flags:
    """The steps inside stretches of one label that are too short to hold two typical samples."""
    stretches = _number_runs(can_join)
    sizes = np.bincount(stretches)
    return can_join & (sizes[stretches[1:]] < 2 * np.quantile(sizes, _ONE_SAMPLE_QUANTILE))


def _join_close_steps(ranks: Floats, can_join: Flags) -> Flags:
    """Join the steps up to the rank that best parts the insides of runs from their ends."""
    ordered = np.sort(ranks[can_join])
    ends = 2 * np.sum(ordered > 0.5)  # their ranks are uniform, and hardly any other is so high
    surplus = np.arange(len(ordered)) - _JOINING_ODDS * ends * ordered
    return can_join & (ranks <= ordered[surplus.argmax()])


def _is_drift(points: Floats, joined: Flags) -> bool:
    """Whether, inside the runs, rows grow less alike with the distance between them."""
    steps, strides = _distances(points, 1), _distances(points, 2)
    inside = joined[:-1] & joined[1:]
    farthest = (strides > np.maximum(steps[:-1], steps[1:]))[inside]
    # Of three scans of a sample, the outer two are the farthest pair one time in three.
    by_chance = len(farthest) / 3 + _SIGNIFICANT * np.sqrt(len(farthest) * 2 / 9)
    return bool(farthest.sum() > max(by_chance, _MOST_DRIFTING * len(farthest)))
