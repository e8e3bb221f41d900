"""What stands in for a gap, and which gaps get a term, as a split's training rows decide."""

import numpy as np

from nirclf.data.columns import MISSING_LEVEL
from nirclf.data.dataset import Dataset
from nirclf.support.arrays import Floats, Indices

FEWEST_GAPS = 10  # a term for fewer would only learn those rows' labels


def learn_fill(data: Dataset, rows: Indices, columns: Indices) -> Floats:
    """For each of these columns its median, or its commonest level; 0 for any other."""
    fill = np.zeros(data.x.shape[1])
    is_text = np.isin(columns, list(data.columns.levels))
    numeric = columns[~is_text]
    fill[numeric] = _medians(data.x[np.ix_(rows, numeric)])
    for j in columns[is_text]:
        fill[j] = np.bincount(data.x[rows, j].astype(np.int64)).argmax()
    return fill


def _medians(x: Floats) -> Floats:
    """The median of each column's known values; 0 if it has none."""
    ordered = np.sort(x, axis=0)  # missing values go last
    known, columns = np.isfinite(ordered).sum(axis=0), np.arange(ordered.shape[1])
    return np.nan_to_num((ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2)


def learn_gap_terms(data: Dataset, rows: Indices) -> tuple[int, ...]:
    """The ordinary numeric columns that get a term for "was missing".

    Columns that are missing in the same rows share one, since copies of a term have no unique fit.
    """
    patterns = {
        (data.x[rows, j] == levels.index(MISSING_LEVEL)).tobytes()
        for j, levels in data.columns.levels.items()
        if MISSING_LEVEL in levels
    }
    terms = []
    for j in data.columns_with_gaps.tolist():
        if j in data.columns.sure_channels:
            continue
        is_gap = np.isnan(data.x[rows, j])
        if FEWEST_GAPS <= is_gap.sum() < len(rows) and is_gap.tobytes() not in patterns:
            patterns.add(is_gap.tobytes())
            terms.append(j)
    return tuple(terms)
