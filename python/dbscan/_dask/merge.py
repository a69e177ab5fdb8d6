"""Merge the clusters of different partitions through the core points that they share.

Between partitions, a local cluster is known by its representative: the lowest core row that its
partition sees of it. The root of a merged cluster is its lowest representative, which is also its
lowest core row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dbscan import _engine
from dbscan._dask.arrays import Ids, look_up
from dbscan._inputs.distances import Graph
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import check_settings


class CorePoints(NamedTuple):
    rows: Ids  # In ascending order.
    representatives: Ids  # Of the local cluster of each row.


class Boundary(NamedTuple):
    """The core points that a partition shares with others."""

    owned: CorePoints
    ghosts: CorePoints


class Roots(NamedTuple):
    """The root for each representative that is not a root itself."""

    representatives: Ids  # In ascending order.
    roots: Ids

    def of(self, representatives: Ids) -> Ids:
        positions, found = look_up(self.representatives, representatives)
        roots = representatives.copy()
        roots[found] = self.roots[positions]
        return roots


def link(boundary: Boundary, neighbours: Sequence[Boundary]) -> Ids:
    """Pair the representative that each ghost point has here with the one that its owner gives."""
    ghosts, pairs = boundary.ghosts, [np.empty((0, 2), np.int64)]
    for owned, _ in neighbours:
        positions, found = look_up(owned.rows, ghosts.rows)
        here, there = ghosts.representatives[found], owned.representatives[positions]
        pairs.append(np.column_stack([here, there]))
    return _distinct(np.concatenate(pairs))


def merge(links: Sequence[Ids]) -> Roots:
    """Find the connected components of the links. They are DBSCAN's clusters at a min_pts of 1."""
    representatives, nodes = np.unique(np.concatenate(links).ravel(), return_inverse=True)
    edges = nodes.reshape(-1, 2)
    sources, targets = _distinct(np.concatenate([edges, edges[:, ::-1]])).T.copy()
    starts = np.searchsorted(sources, np.arange(len(representatives) + 1))
    graph = Graph(starts, targets, np.zeros(len(targets), np.float32))
    settings = check_settings(metric="precomputed", threads=1)
    components = _engine.cluster(Problem(graph, len(representatives), settings), 1.0, 1)
    roots = representatives[np.unique(components, return_index=True)[1]][components]
    merged = representatives != roots
    return Roots(representatives[merged], roots[merged])


def _distinct(pairs: Ids) -> Ids:
    """The distinct pairs in order. This is several times faster than `np.unique` with an axis."""
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    is_new = np.ones(len(pairs), bool)
    is_new[1:] = (pairs[1:] != pairs[:-1]).any(axis=1)
    return pairs[is_new]
