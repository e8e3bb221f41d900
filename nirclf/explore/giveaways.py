"""Find columns that give the label away, as one derived from it would."""

import math

import numpy as np

from nirclf.data.axis import names_channel
from nirclf.data.columns import MISSING_LEVEL
from nirclf.data.dataset import Dataset
from nirclf.support.arrays import TINY, Flags, Floats, Indices

# Nothing is reported unless the odds against any column parting the classes by luck are this long.
_ODDS_AGAINST_CHANCE = 1000
# So many rows rule out nearly every column cheaply, before all rows are looked at.
_SCREENED_ROWS = 100
# An ID has one class to each level too, so a text column must repeat its levels this often.
_FEWEST_REPEATS = 20

# No measurement explains so much of the variance; a conversion of units does.
_PERFECT_FIT = 0.9999
# Of the steps between neighbours in the amount; even a very good predictor gets half of them wrong.
_IN_ORDER = 0.9
# The share of the variance that rounding leaves of a total and its parts.
_EXACT_SUM = 1e-6
# A wider table is not searched for a total, since that costs the cube of its width.
_MOST_PARTS = 200
# Among fewer rows, some column may fit that well by chance.
_FEWEST_ROWS = 10
# So many rows fix a correlation closely enough.
_CORRELATED_ROWS = 1000


def giveaway_columns(train: Dataset, numeric: Indices) -> list[int]:
    """The text columns, and those of the `numeric` ones, that alone fix every row's label."""
    if not train.target.classes:
        return _copies_of_amount(train, _ordinary(train, numeric))
    counts = np.bincount(train.codes)
    if _chance_would_do(counts, train.x.shape[1]):
        return []
    texts = [j for j in train.columns.levels if _levels_fix_class(train, j, len(counts))]
    return _numbers_fixing_class(train, numeric, len(counts)) + texts


def recodings(train: Dataset) -> dict[int, str]:
    """The ordinary columns that are the class under other names, or whose gaps are; and which."""
    if not train.target.classes:
        return {}
    suspects = np.arange(train.x.shape[1])
    if train.is_spectral:
        suspects = np.setdiff1d(suspects, train.columns.channels)
    rows = np.arange(0, len(train), max(1, len(train) // _SCREENED_ROWS))
    values, codes = _with_gaps_as_nan(train, rows, suspects), train.codes[rows]
    gaps = np.isnan(values)
    may_recode = _is_fixed_by_class(values, codes)
    may_recode |= gaps.any(axis=0) & _is_fixed_by_class(1.0 * gaps, codes)
    ordinary = [j for j in suspects[may_recode].tolist() if not _is_channel(train, j)]
    return {j: how for j in ordinary if (how := _how_recoded(train, j))}


def _with_gaps_as_nan(train: Dataset, rows: Indices, columns: Indices) -> Floats:
    values = train.x[np.ix_(rows, columns)]
    for j, levels in train.columns.levels.items():
        if MISSING_LEVEL in levels:
            values[(values == levels.index(MISSING_LEVEL)) & (columns == j)] = np.nan
    return values


def _is_fixed_by_class(x: Floats, codes: Indices) -> Flags:
    """Which columns have at most one value in each class, gaps aside."""
    by_class = (x[codes == k] for k in np.unique(codes))
    return ~np.any([np.fmin.reduce(rows) < np.fmax.reduce(rows) for rows in by_class], axis=0)


def _how_recoded(train: Dataset, column: int) -> str | None:
    values = _with_gaps_as_nan(train, np.arange(len(train)), np.array([column]))
    gaps, width = np.isnan(values), train.x.shape[1]
    is_known = ~gaps[:, 0]
    if gaps.any() and is_known.any() and _is_fixed_by_class(1.0 * gaps, train.codes)[0]:
        marks_a_class = any(np.ptp(train.codes[side]) == 0 for side in (is_known, ~is_known))
        is_chance = _chance_would_do(np.bincount(is_known), width)
        return "its gaps repeat the label" if marks_a_class and not is_chance else None
    counts = np.unique(values[is_known], return_counts=True)[1]
    is_one_to_one = len(counts) == len(train.target.classes)
    if is_one_to_one and _is_fixed_by_class(values, train.codes)[0]:
        return None if _chance_would_do(counts, width) else "repeats the label"
    return None


def _chance_would_do(counts: Indices, columns: int) -> bool:
    """Whether the rows are so few that some column might sort them by class by luck."""
    log_orderings = math.lgamma(counts.sum() + 1) - sum(math.lgamma(size + 1) for size in counts)
    log_sorted_orderings = math.lgamma(len(counts) + 1)
    return log_orderings - log_sorted_orderings < math.log(_ODDS_AGAINST_CHANCE * columns)


def _numbers_fixing_class(train: Dataset, numeric: Indices, classes: int) -> list[int]:
    every_row, suspects = np.arange(len(train)), numeric
    for rows in (every_row[:: max(1, len(train) // _SCREENED_ROWS)], every_row):
        suspects = suspects[_separating(train.x[np.ix_(rows, suspects)], train.codes[rows])]
    # A channel of a spectrum may honestly part the classes, unless it just repeats them.
    return [
        j
        for j in suspects.tolist()
        if not _is_channel(train, j) or len(np.unique(train.x[:, j])) == classes
    ]


def _separating(x: Floats, codes: Indices) -> Indices:
    """The columns in which no two classes overlap."""
    by_class = [x[codes == k] for k in np.unique(codes)]
    lows = np.sort([np.fmin.reduce(rows) for rows in by_class], axis=0)
    highs = np.sort([np.fmax.reduce(rows) for rows in by_class], axis=0)
    return np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0))


def _is_channel(train: Dataset, column: int) -> bool:
    if names_channel(train.columns.names[column]):
        return True
    return train.is_spectral and column in train.columns.channels


def _levels_fix_class(train: Dataset, column: int, classes: int) -> bool:
    codes = train.x[:, column].astype(np.int64)
    levels = np.count_nonzero(np.bincount(codes))
    level_class_pairs = np.count_nonzero(np.bincount(codes * classes + train.codes))
    return bool(level_class_pairs == levels and len(train) - levels >= _FEWEST_REPEATS)


def _copies_of_amount(train: Dataset, numeric: Indices) -> list[int]:
    """The columns that put the rows in the amount's own order, as its logarithm would."""
    x, y = _sample(train, numeric)
    if len(y) < _FEWEST_ROWS:
        return []
    gaps = np.isnan(x)
    order = np.argsort(y, kind="stable")
    steps = np.sign(np.diff(x[order], axis=0)[np.diff(y[order]) > 0])
    compared = np.isfinite(steps).sum(axis=0)
    is_monotone = np.abs(np.nansum(steps, axis=0)) >= _IN_ORDER * compared
    # Rounding breaks the order of close values, but not a straight line.
    x = np.where(gaps, 0, x - np.nansum(x, axis=0) / (~gaps).sum(axis=0).clip(1))
    y = y - y.mean()
    is_linear = (y @ x) ** 2 > _PERFECT_FIT * (y**2 @ ~gaps) * (x * x).sum(axis=0)
    return numeric[is_linear | (is_monotone & (compared >= _FEWEST_ROWS))].tolist()


def parts_of_amount(train: Dataset, numeric: Indices) -> list[int]:
    """The ordinary columns of which the amount is an exact weighted sum, as a total is."""
    ordinary = _ordinary(train, numeric)
    if train.target.classes or not 1 < len(ordinary) <= _MOST_PARTS:
        return []
    x, y = _sample(train, ordinary)
    complete = ~np.isnan(x).any(axis=1)
    x, y = x[complete], y[complete]
    if len(y) < 2 * len(ordinary) + _FEWEST_ROWS:
        return []
    x, y = x - x.mean(axis=0), y - y.mean()
    x /= np.linalg.norm(x, axis=0) + TINY
    weights = np.linalg.lstsq(x, y)[0]
    if np.sum((y - x @ weights) ** 2) >= _EXACT_SUM * (y @ y):
        return []
    return ordinary[weights**2 > _EXACT_SUM * (y @ y)].tolist()


def _ordinary(train: Dataset, numeric: Indices) -> Indices:
    """A channel may honestly follow an amount, so only the other columns are suspects."""
    return np.setdiff1d(numeric, train.columns.channels) if train.has_channels else numeric


def _sample(train: Dataset, columns: Indices) -> tuple[Floats, Floats]:
    rows = slice(None, None, max(1, len(train) // _CORRELATED_ROWS))
    return train.x[rows][:, columns], train.y[rows]
