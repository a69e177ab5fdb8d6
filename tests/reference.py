"""The whole contract by brute force, short enough to check by eye."""

import math
from typing import NamedTuple

import numpy as np

EARTH_RADIUS = 6_371_008.8
POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}


class Result(NamedTuple):
    labels: np.ndarray
    core: np.ndarray


def table(points):
    points = np.array(points, dtype=np.float64)
    return points[:, None] if points.ndim == 1 else points


def gaps(a, b, period=None):
    """Yield each axis's absolute differences, from every row of `a` to every row of `b`."""
    lengths = np.broadcast_to(np.array(period, dtype=object), a.shape[1])
    for x, y, length in zip(a.T, b.T, lengths, strict=True):
        if length is None or length == math.inf:
            yield np.abs(x[:, None] - y)
        else:
            gap = np.abs((x % length % length)[:, None] - y % length % length)
            yield np.minimum(gap, length - gap)


def squares(a, b):
    return sum(gap * gap for gap in gaps(a, b))


def directions(points):
    _, exponents = np.frexp(np.abs(points).max(axis=1, keepdims=True))
    points = np.ldexp(points, -exponents)
    lengths = np.sqrt(sum(column * column for column in points.T))[:, None]
    return points / np.where(lengths == 0, 1, lengths)


def on_sphere(points, half_turn):
    """Unit vectors, then any height. Libraries round sines differently, so tests avoid ties."""
    latitude, longitude = points.T[:2] * (math.pi / half_turn)
    longitude[points[:, 1] == -half_turn] *= -1
    ring = np.where(np.abs(points[:, 0]) == half_turn / 2, 0, np.cos(latitude))
    vectors = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return np.column_stack([*vectors, points[:, 2:] / EARTH_RADIUS])


def distances(a, b, eps, metric="euclidean", p=2, period=None):
    """Return a matrix that ranks the pairs by distance, and the greatest value within eps."""
    if metric == "cosine":
        apart = squares(directions(a), directions(b)) / 2
        apart[~a.any(axis=1)[:, None] | ~b.any(axis=1)] = 1
        return apart, eps if eps < 2 else math.inf
    if metric == "hamming":
        return (a[:, None] != b).sum(axis=2) / a.shape[1], eps
    if metric == "jaccard":
        a, b = a[:, None] != 0, b != 0
        return (a ^ b).sum(axis=2) / np.maximum((a | b).sum(axis=2), 1), eps
    if metric in ("geo", "haversine"):
        half_turn, angle = (180, eps / EARTH_RADIUS) if metric == "geo" else (math.pi, eps)
        chords = np.sqrt(squares(on_sphere(a, half_turn), on_sphere(b, half_turn)))
        return chords, 2 * math.sin(angle / 2) if angle < math.pi else 2 + 1e-14 + angle - math.pi
    p = POWERS.get(metric, p)
    eps, exponent = math.frexp(eps)  # A power of two changes no rounding, and averts overflow.
    total = np.zeros((len(a), len(b)))
    with np.errstate(over="ignore"):
        for gap in gaps(a, b, period):
            scaled = np.ldexp(gap, -exponent)
            total = np.maximum(total, scaled) if p == math.inf else total + scaled**p
    if p == 2:
        return np.sqrt(total), eps
    return total, eps if p == math.inf else eps**p


def in_units_of_eps(a, b, metric="euclidean", p=2, period=None):
    """The distance from every row of `a` to every row of `b`, right to within rounding."""
    apart, _ = distances(table(a), table(b), 0.5, metric, p, period)  # This eps scales nothing.
    if metric in ("geo", "haversine"):
        angles = 2 * np.arcsin(np.minimum(apart / 2, 1)) + np.maximum(apart - 2, 0)
        return angles * (EARTH_RADIUS if metric == "geo" else 1)
    return apart ** (1 / p) if metric == "minkowski" and p not in (2, math.inf) else apart


def matrix(given):
    """Dense distances. A missing entry of a sparse graph is far, or 0 on the diagonal."""
    if not hasattr(given, "tocoo"):
        return np.array(given, dtype=np.float64)
    entries = given.tocoo()
    dense = np.full(given.shape, np.inf)
    np.fill_diagonal(dense, 0)
    dense[entries.row, entries.col] = entries.data
    return dense


def expand(near, core):
    """Breadth-first, in row order."""
    labels = np.full(len(core), -1, dtype=np.int64)
    count = 0
    for seed in np.flatnonzero(core):
        if labels[seed] == -1:
            labels[seed] = count
            queue = [seed]
            for row in queue:
                reached = np.flatnonzero(near[row] & (labels == -1))
                labels[reached] = count
                queue.extend(reached[core[reached]])
            count += 1
    return labels


def drop_small(labels, counted, min_cluster_size):
    kept = np.bincount(labels[counted & (labels >= 0)]) >= min_cluster_size
    return np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[labels]


def fit(
    points,
    eps,
    min_pts,
    *,
    metric="euclidean",
    p=2,
    period=None,
    weights=None,
    times=None,
    time_eps=None,
    groups=None,
    border="first",
    min_cluster_size=1,
    nan="raise",
    guests=0,
):
    """Cluster. The last `guests` rows are new points to predict: never core, never counted."""
    n = np.shape(points)[0]
    hosts = np.arange(n) < n - guests
    valid = np.ones(n, dtype=bool)
    if metric == "precomputed":
        apart, reach = matrix(points), eps
    else:
        points = table(points)
        valid = np.isfinite(points).all(axis=1)
        points[~valid] = 0
        points = table(points != 0) if metric == "jaccard" else points
        apart, reach = distances(points, points, eps, metric, p, period)
        # A new zero row is taken for the fitted one, unless it can join a cluster at distance 1.
        zero = ~points.any(axis=1) & (border == "noise" or eps < 1)
        apart[np.ix_(zero, zero & ~hosts)] = 0
        np.fill_diagonal(apart, 0)
    near = apart <= reach
    if times is not None:
        times = np.asarray(times)
        valid &= np.isfinite(times)
        exact = times.astype(object) if times.dtype.kind in "iu" else times
        with np.errstate(invalid="ignore"):
            near &= np.abs(exact[:, None] - exact) <= time_eps
    if groups is not None:
        near &= np.asarray(groups)[:, None] == np.asarray(groups)
    if weights is not None:
        weights = np.asarray(weights, dtype=np.float64)
        valid &= np.isfinite(weights)
    assert nan == "noise" or valid.all()
    near &= valid[:, None] & valid

    counted = near & hosts
    mass = counted.sum(axis=1) if weights is None else [math.fsum(weights[r]) for r in counted]
    core = (np.array(mass) >= min_pts) & hosts
    labels = expand(near, core)

    def rank(source, row):
        if metric == "precomputed":
            return apart[source, row], labels[source]
        return (
            apart[source, row],
            *points[source],
            0 if times is None else times[source],
            labels[source],
        )

    for row in np.flatnonzero(~core & (labels >= 0)):
        sources = np.flatnonzero(near[:, row] & core)
        if border == "nearest":
            labels[row] = labels[min(sources, key=lambda source, row=row: rank(source, row))]
        elif border == "noise":
            twins = [] if hosts[row] else sources[apart[sources, row] == 0]
            twins = [twin for twin in twins if times is None or times[twin] == times[row]]
            labels[row] = min(labels[twins], default=-1)

    labels = drop_small(labels, hosts, min_cluster_size)
    return Result(labels, core & (labels >= 0))


def cluster(points, eps, min_pts, **options):
    return fit(points, eps, min_pts, **options).labels
