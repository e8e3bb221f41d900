"""Which levels of a text column get a term, as a split's training rows decide."""

from typing import NamedTuple

import numpy as np

from nirclf.data.columns import MISSING_LEVEL
from nirclf.prepare.gaps import FEWEST_GAPS
from nirclf.support.arrays import Floats

POOLED_LEVEL = "(other)"  # numbered after a column's own levels
_FEWEST_ROWS = 5  # a term for fewer rows would only learn their labels
_RARE_SHARE = 0.05  # in a short table, a level of a few rows may still be a usual one
# Where rare levels are the rule, a pool would lose the column. The penalty then guards their terms.
_MOST_POOLED = 0.5
_ROWS_OF_A_PATTERN = 2


class LevelTerms(NamedTuple):
    """How one text column is encoded."""

    kept: tuple[int, ...]  # the levels that have a term
    counted_as: tuple[int, ...]  # for each level, and last for a new one, the level it counts as


def learn_terms(levels: tuple[str, ...], counts: Floats, has_reference: bool) -> LevelTerms:
    """Pool the rare levels, given the training rows of each. Of two, the first needs no term."""
    counted_as = np.r_[np.arange(len(levels)), -1]
    counts = np.r_[counts, 0.0]
    is_rare = counts < min(_FEWEST_ROWS, _RARE_SHARE * counts.sum())
    if counts[is_rare].sum() > _MOST_POOLED * counts.sum() and not has_reference:
        is_rare &= counts < _ROWS_OF_A_PATTERN
    gap = levels.index(MISSING_LEVEL) if MISSING_LEVEL in levels else None
    if gap is not None:
        is_rare[gap] = False
    if np.count_nonzero(counts[is_rare]) > 1:
        counted_as[is_rare] = len(levels)
    if gap is not None and counts[gap] < FEWEST_GAPS:
        counted_as[gap] = counted_as[counts.argmax()]
    present = np.unique(counted_as[counts > 0]).tolist()
    kept = present[1:] if has_reference or len(present) == 2 else present
    return LevelTerms(tuple(kept), tuple(counted_as.tolist()))
