"""How far the columns repeat one another: exact copies, and collinearity."""

import math
from collections import defaultdict

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.support.arrays import TINY, Floats, Indices
from nirclf.validate.replicates import fingerprints

# The share of the variance whose components are counted.
EXPLAINED = 0.99
# So many rows tell nearly all columns apart cheaply, before all rows are looked at.
_SCREENED_ROWS = 50
# The eigenvalues of a larger matrix would take seconds, so rows are skipped to stay within it.
_LARGEST_GRAM = 1500
# Below this ratio of smallest to largest eigenvalue, an inverse is mostly rounding.
_SINGULAR = 1e-13


def copied_columns(x: Floats, columns: Indices) -> dict[int, int]:
    """Each column that repeats an earlier one, with the first that it repeats."""
    alike = defaultdict(list)
    for j, key in zip(columns.tolist(), fingerprints(x[:_SCREENED_ROWS].T)[columns], strict=True):
        alike[key].append(j)
    suspects = [j for same in alike.values() if len(same) > 1 for j in same]
    if not suspects:
        return {}
    originals: dict[int, int] = {}
    copies = {}
    for j, key in zip(suspects, fingerprints(x[:, suspects].T).tolist(), strict=True):
        if key in originals:
            copies[j] = originals[key]
        else:
            originals[key] = j
    return copies


def measure_collinearity(train: Dataset, columns: Indices) -> tuple[int, dict[str, float]]:
    """The components that explain nearly all the variance, and the VIFs if they are defined."""
    if not len(columns):
        return 0, {}
    is_small = min(len(train), len(columns)) <= _LARGEST_GRAM
    step = 1 if is_small else math.ceil(len(train) / _LARGEST_GRAM)
    z = train.x[::step][:, columns]
    means = np.nansum(z, axis=0) / np.isfinite(z).sum(axis=0).clip(1)
    z = np.nan_to_num(z - means, copy=False)
    z /= np.linalg.norm(z, axis=0) + TINY
    is_tall = len(z) > z.shape[1] + 1
    gram = z.T @ z if is_tall else z @ z.T
    variances = np.linalg.eigvalsh(gram)[::-1]
    components = 1 + int(np.searchsorted(variances.cumsum(), EXPLAINED * variances.sum()))
    if not is_tall or variances[-1] < _SINGULAR * variances[0]:
        return components, {}
    names = (train.columns.names[j] for j in columns)
    return components, dict(zip(names, np.linalg.inv(gram).diagonal().tolist(), strict=True))
