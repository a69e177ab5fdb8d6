"""HDBSCAN's right labels for a workload, found without our library.

A peer finds the edges of the spanning tree in float64. They are weighed again here, and the
clusters are selected in plain Python, with all edges of one weight taken together.
"""

import hashlib
import math
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from hdbscan_peers import MIN_CLUSTER_SIZE, exact_tree
from measuring import in_fresh_process
from workloads import EARTH_RADIUS, Workload


@dataclass(eq=False)
class Cluster:
    """A cluster as it grows with eps. It has the rows of its children, and then its own."""

    size: int = 0
    levels: float = 0.0  # The sum over its rows of the level at which they leave it.
    rows: list[int] = field(default_factory=list)
    children: list[Cluster] = field(default_factory=list)
    best: float = 0.0  # The most stability that a selection from it and its descendants has.
    wins: bool = False

    def finish(self, birth_level: float) -> None:
        stability = self.levels - self.size * birth_level
        below = math.fsum(child.best for child in self.children)
        self.best, self.wins = max(stability, below), stability >= below


def answer(workload: Workload, peers_python: Path, folder: Path) -> np.ndarray:
    """The labels are kept in `folder`, under a hash of the input and of this file."""
    digest = hashlib.sha256(np.ascontiguousarray(workload.points))
    digest.update(repr((workload.points.shape, workload[1:], MIN_CLUSTER_SIZE)).encode())
    digest.update(Path(__file__).read_bytes())
    path = folder / f"{digest.hexdigest()[:24]}.npy"
    if not path.exists():
        points = workload._replace(points=workload.points.astype(np.float64)).as_euclidean().points
        edges, furthest = in_fresh_process(
            exact_tree, points, workload.min_pts, python=peers_python
        )
        core = _distances(points, slice(None), furthest)
        weights = np.maximum(_distances(points, *edges.T), core[edges].max(axis=1))
        if workload.metric == "cosine":
            weights = weights**2 / 2
        elif workload.metric == "geo":
            weights = 2 * EARTH_RADIUS * np.arcsin(weights / 2)
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, _label(_condense(edges, weights), len(points)))
    return np.load(path)


def _distances(points: np.ndarray, rows: np.ndarray | slice, others: np.ndarray) -> np.ndarray:
    return np.sqrt(sum((column[rows] - column[others]) ** 2 for column in points.T))


def _condense(edges: np.ndarray, weights: np.ndarray) -> Cluster:
    """Join the parts from the lightest edges up, and return the root. A small part is a list."""
    order = np.argsort(weights)
    sets = DisjointSet(range(len(edges) + 1))
    parts: dict[int, list[int] | Cluster] = {row: [row] for row in sets}
    ordered = zip(weights[order].tolist(), edges[order].tolist(), strict=True)
    for weight, tied in groupby(ordered, itemgetter(0)):
        pairs = [(sets[a], sets[b]) for _, (a, b) in tied]
        for pair in pairs:
            sets.merge(*pair)
        joined: dict[int, list] = {}
        for old in {row for pair in pairs for row in pair}:
            joined.setdefault(sets[old], []).append(parts.pop(old))
        for new, pieces in joined.items():
            parts[new] = _join(pieces, 1 / weight if weight else math.inf)
    (root,) = parts.values()
    return root


def _join(parts: list, level: float) -> list[int] | Cluster:
    large = [part for part in parts if isinstance(part, Cluster)]
    rows = [row for part in parts if isinstance(part, list) for row in part]
    if not large and len(rows) < MIN_CLUSTER_SIZE:
        return rows
    cluster = large[0] if len(large) == 1 else Cluster(children=large)
    joining = len(rows)
    if len(large) > 1:
        for child in large:
            child.finish(level)
            joining += child.size
    cluster.size += joining
    cluster.levels += joining * level
    cluster.rows += rows
    return cluster


def _label(root: Cluster, rows: int) -> np.ndarray:
    labels = np.full(rows, -1)
    waiting = [(child, -1) for child in root.children]
    count = 0
    while waiting:
        cluster, label = waiting.pop()
        if label < 0 and cluster.wins:
            label, count = count, count + 1
        labels[cluster.rows] = label
        waiting += [(child, label) for child in cluster.children]
    return labels
