"""HDBSCAN by brute force, from the top down, on the whole matrix and in exact fractions."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Result(NamedTuple):
    labels: np.ndarray
    probabilities: np.ndarray
    outlier_scores: np.ndarray


@dataclass(eq=False)
class Cluster:
    rows: np.ndarray
    birth: float
    parent: Cluster | None = None
    end: float = math.inf
    children: list = field(default_factory=list)

    def peak(self):
        return min([self.end, *(child.peak() for child in self.children)])


def mutual_reachability(apart, min_pts, weights):
    """The diagonal holds the core distances."""
    core = [
        min((eps for eps in set(row) if math.fsum(weights[row <= eps]) >= min_pts), default=np.inf)
        for row in apart
    ]
    return np.maximum(apart, np.maximum.outer(core, core))


def joining_eps(pairs):
    """For each pair, the smallest eps at which some path joins them, by Floyd and Warshall."""
    for row in range(len(pairs)):
        pairs = np.minimum(pairs, np.maximum.outer(pairs[row], pairs[row]))
    return pairs


def level(eps):
    return 0 if eps == math.inf else math.inf if eps == 0 else 1 / Fraction(eps)


def condense(cluster, pairs, is_large, exits, last):
    """Remove all edges of each weight in turn. A row that loses its own edge is in no part."""
    rows = cluster.rows
    within = pairs[np.ix_(rows, rows)]
    for eps in sorted({*within[within < cluster.birth], *[math.inf] * (not cluster.parent)})[::-1]:
        exits[rows], last[rows], cluster.end = eps, cluster, eps
        rows = rows[pairs[rows, rows] < eps]
        part_of = np.where(pairs[np.ix_(rows, rows)] < eps, rows, np.inf).min(1, initial=np.inf)
        parts = [part for first in set(part_of) if is_large(part := rows[part_of == first])]
        if len(parts) != 1:
            cluster.children = [Cluster(part, eps, cluster) for part in parts]
            break
        rows = parts[0]
    for child in cluster.children:
        condense(child, pairs, is_large, exits, last)


def choose(cluster, exits, weights, method, max_size, allow_root):
    """The best clusters at or below this one, and their stability."""
    below = [choose(c, exits, weights, method, max_size, allow_root) for c in cluster.children]
    best = sum(stability for _, stability in below)
    stability = sum(
        Fraction(weights[row]) * (level(max(exits[row], cluster.end)) - level(cluster.birth))
        for row in cluster.rows
        if weights[row]
    )
    wins = stability >= best and math.fsum(weights[cluster.rows]) <= max_size
    if (not below if method == "leaf" else wins) and (cluster.parent or allow_root):
        return [cluster], stability
    return [one for chosen, _ in below for one in chosen], best


def give_way(cluster, min_eps, allow_root):
    if cluster.birth < min_eps:
        while cluster.birth <= min_eps and (cluster.parent.parent or allow_root):
            cluster = cluster.parent
    return cluster


def hdbscan(
    apart,
    min_cluster_size,
    min_pts,
    *,
    method="eom",
    min_eps=0,
    max_cluster_size=None,
    allow_single_cluster=False,
    weights=None,
    groups=None,
):
    """`apart` is the matrix of distances, with infinity for pairs that cannot be neighbours."""
    n = len(apart)
    weights = np.ones(n) if weights is None else np.asarray(weights, np.float64)
    groups = np.zeros(n) if groups is None else np.asarray(groups)
    pairs = mutual_reachability(
        np.where(groups[:, None] == groups, apart, np.inf), min_pts, weights
    )
    pairs = joining_eps(pairs)

    def is_large(rows):
        return math.fsum(weights[rows]) >= min_cluster_size

    exits, last = np.full(n, np.inf), np.full(n, None)
    owner, probabilities = np.full(n, -1), np.zeros(n)
    for group in set(groups):
        root = Cluster(np.flatnonzero((groups == group) & np.isfinite(pairs.diagonal())), math.inf)
        if not is_large(root.rows):
            continue
        condense(root, pairs, is_large, exits, last)
        limit = max_cluster_size or math.inf
        chosen, _ = choose(root, exits, weights, method, limit, allow_single_cluster)
        chosen = [give_way(cluster, min_eps, allow_single_cluster) for cluster in chosen]
        for cluster in sorted(chosen, key=lambda cluster: cluster.birth):
            if root in chosen and cluster is not root:
                continue
            rows = cluster.rows[np.isfinite(exits[cluster.rows])]
            if cluster is root:
                rows = rows[exits[rows] <= (min_eps or root.end)]
            owner[rows] = rows.min(initial=n)
            probabilities[rows] = [share(eps, cluster.end) for eps in exits[rows]]
    labels = np.where(owner >= 0, np.searchsorted(np.unique(owner[owner >= 0]), owner), -1)
    scores = [
        1 - share(eps, cluster.peak()) if eps < math.inf else 1
        for eps, cluster in zip(exits, last, strict=True)
    ]
    return Result(labels, probabilities, np.array(scores))


def share(eps, peak):
    return 1 if eps <= peak else peak / eps
