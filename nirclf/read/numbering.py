"""Whether whole numbers under an ordinary heading number the rows or samples, or measure them."""

import numpy as np

from nirclf.support.arrays import Floats, Indices

_FEWEST_TO_COUNT = 8  # in fewer rows, 1, 2, 3, ... may well be a measurement
# A sorted measurement has about one tie to two steps of 1, so this many with no tie is no chance.
_FEWEST_UNIT_STEPS = 14
_RISING_SHARE = 0.9  # of the steps; row numbers start again where tables were stacked
_LARGEST_SCALE = 120  # up to here, a table may have one row for each age, degree or percent
_FIRST_YEAR = 1700  # few yearly series start earlier
_LAST_YEAR = 2100  # and few forecasts end later
_REGULAR_SHARE = 0.8  # of samples have the usual number of scans; a few are lost or repeated
_CONSECUTIVE_SHARE = 0.6  # of sample numbers follow the one before, though some have gone
_FEWEST_DISAGREEMENTS = 7  # if chance would give so many, it gives none once in a thousand files
_WITHIN_BATCH_SHARE = 0.2  # of the label's variance; its batch explains the rest


def counts_rows(values: Floats, has_row_heading: bool) -> bool:
    """Whether whole numbers are row numbers, perhaps of a table from which rows were taken."""
    if len(values) < _FEWEST_TO_COUNT or len(np.unique(values)) < len(values):
        return False
    is_unbroken = np.ptp(values) == len(values) - 1
    if is_unbroken and values.min() in (0, 1):
        return True
    if has_row_heading:
        return bool(values.min() >= 0)
    if _are_years(values) or (is_unbroken and values.max() <= _LARGEST_SCALE):
        return False
    steps = np.diff(values)
    return bool(np.mean(steps > 0) >= _RISING_SHARE and np.sum(steps == 1) >= _FEWEST_UNIT_STEPS)


def _are_years(values: Floats) -> bool:
    return bool(values.min() >= _FIRST_YEAR and values.max() <= _LAST_YEAR)


def stand_together(values: Floats | Indices) -> bool:
    """Whether equal values are nearly always adjacent."""
    stretches = 1 + np.count_nonzero(np.diff(values))
    return bool(len(np.unique(values)) >= _REGULAR_SHARE * stretches)


def _come_equally_often(values: Floats | Indices) -> bool:
    counts = np.unique(values, return_counts=True)[1]
    return bool(np.bincount(counts).max() >= _REGULAR_SHARE * len(counts))


def repeat_like_scans(values: Floats | Indices) -> bool:
    """Whether equal values stand together or come equally often, as a measurement's do not."""
    return _come_equally_often(values) or stand_together(values)


def has_one_label_each(codes: Floats | Indices, y: Floats) -> bool:
    """Whether rows with the same code always have the same label."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.array_equal(y, y[first][inverse])


def repeat_enough(codes: Floats | Indices, y: Floats) -> bool:
    """Whether most rows share a code, and so many that their labels would not agree by chance."""
    counts = np.unique(codes, return_counts=True)[1]
    shares = np.unique(y, return_counts=True)[1] / len(y)
    disagreements = (len(y) - len(counts)) * (1 - shares @ shares)
    return bool(2 * np.sum(counts == 1) < len(y) and disagreements >= _FEWEST_DISAGREEMENTS)


def has_like_labels(codes: Indices, y: Floats) -> bool:
    """Whether rows with the same code have nearly the same label, as a batch's tablets do."""
    _, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
    deviations = y - (np.bincount(inverse, y) / counts)[inverse]
    allowed = _WITHIN_BATCH_SHARE * y.var() * (len(y) - len(counts))
    return bool(deviations @ deviations < allowed)


def consecutive_share(values: Floats) -> float:
    """The share of the different values that are one more than another."""
    return float(np.mean(np.diff(np.unique(values)) == 1))


def may_be_measured(values: Floats, y: Floats) -> bool:
    """Whether numbers with one label each could be a year, or a dose or age that decides it."""
    if _are_years(values):
        return True
    levels, first = np.unique(values, return_index=True)
    if not _follow_in_order(y[first]):
        return False
    # Samples are often numbered class by class, so the numbers themselves must tell.
    steps = np.diff(values)
    is_sorted = max(np.sum(steps > 0), np.sum(steps < 0)) >= _RISING_SHARE * np.count_nonzero(steps)
    if stand_together(values) and not is_sorted:
        return False
    is_counted = levels[0] in (0, 1) or _come_equally_often(values)
    return not (is_counted and consecutive_share(values) >= _CONSECUTIVE_SHARE)


def _follow_in_order(labels: Floats) -> bool:
    """Whether a few classes each have one stretch, or amounts only rise or only fall."""
    steps, kinds = np.diff(labels), len(np.unique(labels))
    has_stretches = np.count_nonzero(steps) < kinds <= len(labels) / 2
    return bool(has_stretches or steps.min() >= 0 or steps.max() <= 0)
