"""Rows in a form that is cheap to compare: as hashes, or as points in a few dimensions."""

import numpy as np

from nirclf.support.arrays import TINY, Floats, Indices, is_sparse

# With fewer continuous columns, two samples may well agree by chance.
_FEWEST_COLUMNS = 10
# So many evenly spaced rows, or up to twice as many, show whether a column is continuous.
_SAMPLED_ROWS = 60
# A column with this many values is no flag or rating scale.
_CONTINUOUS_VALUES = 12
# In a short table it is enough that this share of the rows differ, if it is more than a flag.
_CONTINUOUS_SHARE = 0.25
_MORE_THAN_A_FLAG = 3

# So many directions keep distances to about a tenth, far finer than the gap between samples.
_SKETCH_COLUMNS = 64
# A direction with less than this share of the widest one's variance is rounding error.
_NEGLIGIBLE_VARIANCE = 1e-12
# Work is done in blocks of about 4 MB, to bound the memory.
BLOCK_CELLS = 500_000
# Folds a float's high bits into its low ones, which are zero in round numbers.
_HASH_SHIFT = np.uint64(29)


def continuous_columns(x: Floats, numeric: Indices) -> Indices:
    """The continuous columns, if many: in a narrow or discrete table equal rows are ordinary."""
    if is_sparse(x):
        return numeric[:0]
    spaced = x[:: max(1, len(x) // _SAMPLED_ROWS)][: 2 * _SAMPLED_ROWS]
    sample = np.sort(spaced[:, numeric], axis=0)
    distinct = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    needed = min(_CONTINUOUS_VALUES, max(_MORE_THAN_A_FLAG, _CONTINUOUS_SHARE * len(sample)))
    columns = numeric[distinct >= needed]
    return columns if len(columns) >= _FEWEST_COLUMNS else columns[:0]


def fingerprints(x: Floats) -> Indices:
    """A hash of each row."""
    keys = np.random.default_rng(0).integers(1, 2**63, x.shape[1], np.uint64) | np.uint64(1)
    if is_sparse(x):
        return (x @ keys.astype(float)).view(np.int64)
    hashes = np.zeros(len(x), np.uint64)
    step = max(1, BLOCK_CELLS // 2 // len(x))
    for start in range(0, x.shape[1], step):
        bits = (x[:, start : start + step] + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
        hashes += ((bits ^ (bits >> _HASH_SHIFT)) * keys[start : start + step]).sum(axis=1)
    return hashes.view(np.int64)


def sketch(x: Floats, rows: Indices, columns: Indices) -> Floats:
    """The standardised rows on their main axes, the widest last.

    Neither the columns' units nor their order changes the result.
    """
    if len(columns) > _SKETCH_COLUMNS:
        points = _project(x, rows, columns)
    else:
        points = _standardise(x, rows, columns)
    axes = np.linalg.eigh(points.T @ points)[1]
    axes *= np.where(points[0] @ axes < 0, -1, 1)  # an axis's sign is otherwise arbitrary
    for part in np.array_split(points, 1 + points.size // BLOCK_CELLS):
        part[:] = part @ axes
    return points


def _standardise(x: Floats, rows: Indices, columns: Indices) -> Floats:
    block = x[:, columns][rows]
    block = np.nan_to_num(block - np.nanmean(block, axis=0), copy=False)
    block /= np.sqrt(np.einsum("ij,ij->j", block, block)) + TINY
    return block


def _project(x: Floats, rows: Indices, columns: Indices) -> Floats:
    """Project on random mixtures of the rows, which unlike random columns have no column order."""
    mixtures = np.random.default_rng(0).standard_normal((len(rows), _SKETCH_COLUMNS))
    points = np.zeros((len(rows), _SKETCH_COLUMNS))
    overlaps = np.zeros((_SKETCH_COLUMNS, _SKETCH_COLUMNS))
    step = max(_SKETCH_COLUMNS, BLOCK_CELLS // len(x))
    for start in range(0, len(columns), step):
        block = _standardise(x, rows, columns[start : start + step])
        directions = block.T @ mixtures
        points += block @ directions
        overlaps += directions.T @ directions
    # Distances are kept only along directions that are perpendicular and of one length.
    variances, axes = np.linalg.eigh(overlaps)
    floor = _NEGLIGIBLE_VARIANCE * variances[-1] + TINY
    return points @ (axes / np.sqrt(np.maximum(variances, floor)))
