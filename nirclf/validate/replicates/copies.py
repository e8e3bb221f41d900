"""Near-copies: small clusters of rows with a clear gap around them."""

from collections.abc import Iterator

import numpy as np

from nirclf.support.arrays import ROUNDING, Floats, Indices
from nirclf.validate.replicates.groups import merge_groups, without_large_groups
from nirclf.validate.replicates.sketch import BLOCK_CELLS

# Fewer clusters than this are the data's own structure, such as its classes.
_FEWEST_CLUSTERS = 6
# A sample is seldom scanned more often.
_USUAL_SCANS = 16
# How far down a row's neighbours the gap is sought.
_MOST_NEIGHBOURS = 3 * _USUAL_SCANS
# A larger cluster is a dense region, not one sample.
_LARGEST_CLUSTER = 4 * _USUAL_SCANS
# Repacking a sample changes its offset and slope, which are the two widest components.
_SCATTER_COMPONENTS = 2

# Other samples must be this many times as far as a row's own scans.
_GAP = 2.5
# Gaps are the rule if this share of the probed rows have one,
_COMMON_SHARE = 0.4
# and so many rows more, since a small table reaches the share by chance.
_COMMON_MARGIN = 5
# Where gaps are not the rule, the accepted chance of finding one among independent rows.
_FALSE_ALARMS = 0.01
# A radius is tried this far out to the next sample: inside the gap, and near its far side.
_RADIUS_IN_GAP = 0.8
# A radius that suits nearly as many rows as the best one does is as good.
_NEARLY_BEST = 0.93
# The radius stays within twice this quantile of the clusters' sizes, which ignores freak ones.
_WIDE_CLUSTER_QUANTILE = 0.95

# Enough probed rows to estimate a share to a few percent.
_MOST_PROBES = 300
# A tall table is probed at fewer rows, to bound the time,
_PROBED_PAIRS = 20_000_000
# but never so few that a share means nothing.
_FEWEST_PROBES = 40
# Linking fewer rows at a time would spend the time in Python.
_LINKED_ROWS = 64
_SPLITTING_AXES = 12  # the widest; the others would part few rows


def near_copies(points: Floats, classes: int) -> Indices:
    """A group for each row of a sketch whose rows all differ."""
    groups = np.arange(len(points))
    if len(points) < 2 * _FEWEST_CLUSTERS:
        return groups
    # Repacking a sample moves it along the main components, so look without them too.
    for view in (points, points[:, :-_SCATTER_COMPONENTS]):
        clusters = _clusters(view, classes)
        if clusters is not None:
            groups = merge_groups(groups, clusters)
    return groups


def _clusters(points: Floats, classes: int) -> Indices | None:
    """A cluster for each point, or None if the points do not fall into many small ones."""
    radius = _copy_radius(points)
    if not radius:
        return None
    clusters = _link(points, radius)
    if len(np.unique(clusters)) < max(_FEWEST_CLUSTERS, 2 * classes):
        return None
    return without_large_groups(clusters, _LARGEST_CLUSTER)


def _squared_distances(some: Floats, others: Floats) -> Floats:
    squares = (-2 * some) @ others.T
    squares += np.einsum("ij,ij->i", others, others)
    squares += np.einsum("ij,ij->i", some, some)[:, None]
    return squares


def _neighbour_distances(points: Floats) -> Floats:
    """For a sample of the points, the distances to their nearest others, in rising order."""
    wanted = max(_FEWEST_PROBES, min(_MOST_PROBES, _PROBED_PAIRS // len(points)))
    probes = np.random.default_rng(0).permutation(len(points))[:wanted]
    # The last neighbour that is kept; a point is its own neighbour number 0.
    last = 1 + min(_MOST_NEIGHBOURS, len(points) // 4)
    parts = min(len(probes), 1 + len(probes) * len(points) // BLOCK_CELLS)
    blocks = [
        np.sort(np.partition(_squared_distances(points[part], points), last)[:, : last + 1])
        for part in np.array_split(probes, parts)
    ]
    squares = np.concatenate(blocks)
    return np.sqrt(np.maximum(squares[:, 1:], ROUNDING * squares[:, -1:].mean()))


def _copy_radius(points: Floats) -> float:
    """A distance that parts a row's copies from all other rows; 0 if there is no such gap."""
    nearest = _neighbour_distances(points)
    probes = len(nearest)
    gaps = nearest[:, 1:] / nearest[:, :-1]
    gaps[:, _USUAL_SCANS:] **= 0.5  # a large cluster must stand out more
    widest = np.arange(probes), gaps.argmax(axis=1)
    gap, inner, outer = gaps[widest], nearest[widest], nearest[:, 1:][widest]
    # A gap must be either the rule or too wide for chance. In d dimensions, the second neighbour
    # is g times as far as the first with a chance of g^-d, and the median gives d.
    clustered = gap > _GAP
    if clustered.sum() < _COMMON_SHARE * probes + _COMMON_MARGIN:
        by_chance = np.median(gaps[:, 0]) ** np.log2(probes / _FALSE_ALARMS)
        clustered &= (gap > by_chance) & (_GAP * inner < np.median(nearest[:, 0]))
    if not clustered.any():
        return 0.0
    return _radius_within(inner[clustered], outer[clustered])


def _radius_within(inner: Floats, outer: Floats) -> float:
    """As wide as these gaps allow: joining two samples costs little, while parting one leaks."""
    candidates = _RADIUS_IN_GAP * outer
    suited = ((inner < candidates[:, None]) & (candidates[:, None] < outer)).sum(axis=1)
    widest = candidates[suited >= _NEARLY_BEST * suited.max()].max()
    return float(min(widest, 2 * np.quantile(inner, _WIDE_CLUSTER_QUANTILE)))


def _link(points: Floats, radius: float) -> Indices:
    """Join rows that lie within the radius, comparing each block of neighbours with few others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = []
    for rows, others in _neighbourhoods(
        points, np.arange(len(points)), np.arange(len(points)), radius
    ):
        close = _squared_distances(points[rows], points[others]) < radius**2
        close &= close.sum(axis=1, keepdims=True) <= _LARGEST_CLUSTER
        firsts, seconds = np.nonzero(close)
        pairs.append(np.c_[rows[firsts], others[seconds]])
    edges = np.concatenate(pairs).T
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), (len(points), len(points)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _neighbourhoods(
    points: Floats, rows: Indices, others: Indices, radius: float
) -> Iterator[tuple[Indices, Indices]]:
    """Halve the rows as a k-d tree does. Yield each small block with the others in its reach."""
    if len(rows) <= _LINKED_ROWS:
        yield rows, others
        return
    widest = points[rows[:: len(rows) // _LINKED_ROWS], -_SPLITTING_AXES:]
    axis = int(widest.var(axis=0).argmax()) - widest.shape[1]
    along = points[others, axis]
    for half in np.array_split(rows[np.argsort(points[rows, axis])], 2):
        low, high = points[half[[0, -1]], axis]
        in_reach = others[(low - radius <= along) & (along <= high + radius)]
        yield from _neighbourhoods(points, half, in_reach, radius)
