"""Find repeat scans: exact copies, and clearly separated clusters of near-copies."""

import numpy as np

from nirclf.support.arrays import Floats, Indices

_FEWEST_COLUMNS, _FEWEST_CLUSTERS = 10, 6
_PROBES, _LARGEST_CLUSTER, _SKETCH = 300, 16, 64
_GAP, _COMMON_SHARE, _FALSE_ALARMS = 2.5, 0.4, 0.01
_SCATTER_COMPONENTS = 2
_BLOCK_CELLS, _PROBED_PAIRS = 500_000, 20_000_000


def continuous_columns(x: Floats, numeric: Indices) -> Indices:
    """None unless there are many: in a narrow or discrete table equal rows are ordinary."""
    sample = np.sort(x[:: max(1, len(x) // 60)][:120][:, numeric], axis=0)
    distinct = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    columns = numeric[distinct >= min(12, max(3, len(sample) / 4))]
    return columns if len(columns) >= _FEWEST_COLUMNS else columns[:0]


def fingerprints(x: Floats) -> Indices:
    """A hash of each row."""
    keys = np.random.default_rng(0).integers(1, 2**63, x.shape[1], np.uint64) | np.uint64(1)
    hashes = np.zeros(len(x), np.uint64)
    step = max(1, _BLOCK_CELLS // 2 // len(x))
    for start in range(0, x.shape[1], step):
        bits = (x[:, start : start + step] + 0.0).view(np.uint64)
        hashes += ((bits ^ (bits >> np.uint64(29))) * keys[start : start + step]).sum(axis=1)
    return hashes.view(np.int64)


def find_replicates(x: Floats, numeric: Indices, classes: int) -> Indices | None:
    """A group for each row, or None if every row stands alone."""
    columns = continuous_columns(x, numeric)
    if not len(columns):
        return None
    _, first, copy_of = np.unique(fingerprints(x), return_index=True, return_inverse=True)
    groups = copy_of
    if len(first) >= 2 * _FEWEST_CLUSTERS:
        points = _sketch(x, first, columns)
        # Repacking a sample moves it along the main components, so look without them too.
        for view in (points, points[:, :-_SCATTER_COMPONENTS]):
            radius = _copy_radius(view)
            clusters = _link(view, radius) if radius else np.arange(0)
            # A few large clusters are the data's own structure, such as its classes.
            if len(np.unique(clusters)) >= max(_FEWEST_CLUSTERS, 2 * classes):
                alone = np.bincount(clusters)[clusters] > 4 * _LARGEST_CLUSTER
                clusters = np.where(alone, len(first) + np.arange(len(first)), clusters)
                groups = merge_groups(groups, clusters[copy_of])
    return groups if groups.max() + 1 < len(x) else None


def merge_groups(groups: Indices, others: Indices) -> Indices:
    """Rows that are together in either grouping."""
    while True:
        lowest = np.full(others.max() + 1, len(groups))
        np.minimum.at(lowest, others, groups)
        renamed = np.arange(groups.max() + 1)
        np.minimum.at(renamed, groups, lowest[others])
        if np.array_equal(renamed[groups], groups):
            break
        groups = renamed[groups]
    return np.unique(groups, return_inverse=True)[1]


def _sketch(x: Floats, rows: Indices, columns: Indices) -> Floats:
    """The standardised rows, in few columns that keep their distances; the widest comes last."""
    rng = np.random.default_rng(0)
    points = np.zeros((len(rows), min(len(columns), _SKETCH)))
    is_wide = len(columns) > _SKETCH
    step = max(_SKETCH if is_wide else 1, _BLOCK_CELLS // len(x))
    for start in range(0, len(columns), step):
        block = x[:, columns[start : start + step]][rows]
        block = np.nan_to_num(block - np.nanmean(block, axis=0), copy=False)
        block /= np.sqrt(np.einsum("ij,ij->j", block, block)) + 1e-300
        if is_wide:
            points += block @ rng.standard_normal((block.shape[1], _SKETCH))
        else:
            points[:, start : start + step] = block
    axes = np.linalg.eigh(points.T @ points)[1]
    for part in np.array_split(points, 1 + points.size // _BLOCK_CELLS):
        part[:] = part @ axes
    return points


def _squared_distances(some: Floats, others: Floats) -> Floats:
    squares = (-2 * some) @ others.T
    squares += np.einsum("ij,ij->i", others, others)
    squares += np.einsum("ij,ij->i", some, some)[:, None]
    return squares


def _copy_radius(points: Floats) -> float:
    """A distance that parts a row's copies from all other rows; 0 if there is no such gap."""
    probes = np.random.default_rng(0).permutation(len(points))[
        : max(40, min(_PROBES, _PROBED_PAIRS // len(points)))
    ]
    most = min(3 * _LARGEST_CLUSTER, len(points) // 4)
    parts = min(len(probes), 1 + len(probes) * len(points) // _BLOCK_CELLS)
    nearest = np.concatenate([
        np.sort(np.partition(_squared_distances(points[part], points), most + 1)[:, : most + 2])
        for part in np.array_split(probes, parts)
    ])  # fmt: skip
    nearest = np.sqrt(np.maximum(nearest[:, 1:], 1e-12 * nearest[:, -1:].mean()))
    gaps = nearest[:, 1:] / nearest[:, :-1]
    gaps[:, _LARGEST_CLUSTER:] **= 0.5  # a large cluster must stand out more
    at = np.arange(len(probes)), gaps.argmax(axis=1)
    gap, inner, outer = gaps[at], nearest[at], nearest[:, 1:][at]
    # A gap must be either the rule or too wide for chance. In d dimensions, the second neighbour
    # is g times as far as the first with a chance of g^-d, and the median gives d.
    clustered = gap > _GAP
    if clustered.sum() < _COMMON_SHARE * len(probes) + 5:
        by_chance = np.median(gaps[:, 0]) ** np.log2(len(probes) / _FALSE_ALARMS)
        clustered &= (gap > by_chance) & (_GAP * inner < np.median(nearest[:, 0]))
    if not clustered.any():
        return 0.0
    inner, outer = inner[clustered], outer[clustered]
    # As wide as the gaps allow: joining two samples costs little, while parting one leaks.
    candidates = 0.8 * outer
    parted = ((inner < candidates[:, None]) & (candidates[:, None] < outer)).sum(axis=1)
    return float(min(candidates[parted >= 0.93 * parted.max()].max(), 2 * np.quantile(inner, 0.95)))


def _link(points: Floats, radius: float) -> Indices:
    """Join rows that lie within the radius, looking only at those as close along one axis."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    along = points[:, -1]
    order = np.argsort(along)
    points, reach = points[order], np.searchsorted(along[order], along[order] + radius, "right")
    step, pairs = max(16, min(256, _BLOCK_CELLS // len(points))), []
    for start in range(0, len(points), step):
        block = points[start : start + step]
        close = _squared_distances(block, points[start : reach[start + len(block) - 1]]) < radius**2
        close &= close.sum(axis=1, keepdims=True) <= 4 * _LARGEST_CLUSTER
        pairs.append(order[start + np.argwhere(close)])
    edges = np.concatenate(pairs).T
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), (len(points), len(points)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
