"""Join the clusters of different parts through the core points that they share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dbscan import _engine
from dbscan._dask.arrays import Labels, look_up
from dbscan._inputs.distances import Graph
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import check_settings


class Members(NamedTuple):
    """Core rows in order, and the name of each one's cluster in a part."""

    rows: Labels
    names: Labels


class Rim(NamedTuple):
    hosts: Members  # The part owns them, and others see them.
    guests: Members  # Others own them.


class Roots(NamedTuple):
    """The names, in order, that are not the lowest of their whole cluster, and those that are."""

    names: Labels
    roots: Labels

    def of(self, names: Labels) -> Labels:
        places, found = look_up(self.names, names)
        roots = names.copy()
        roots[found] = self.roots[places]
        return roots


def link(rim: Rim, neighbours: Sequence[Rim]) -> Labels:
    """The distinct pairs of names that a part and the owners of its guests give to one cluster."""
    pairs = [np.empty((0, 2), np.int64)]
    for neighbour in neighbours:
        places, found = look_up(neighbour.hosts.rows, rim.guests.rows)
        pairs.append(np.column_stack([rim.guests.names[found], neighbour.hosts.names[places]]))
    return _distinct(np.concatenate(pairs))


def merge(links: Sequence[Labels]) -> Roots:
    """Connected components are DBSCAN's clusters when every node is core."""
    pairs = np.concatenate(links)
    names, nodes = np.unique(pairs.ravel(), return_inverse=True)
    edges = nodes.reshape(-1, 2)
    sources, targets = _distinct(np.concatenate([edges, edges[:, ::-1]])).T.copy()
    starts = np.searchsorted(sources, np.arange(len(names) + 1))
    settings = check_settings(metric="precomputed", threads=1)
    distances = np.zeros(len(targets), np.float32)
    graph = Problem(Graph(starts, targets, distances), len(names), settings)
    components = _engine.cluster(graph, 1.0, 1)
    roots = names[np.unique(components, return_index=True)[1]][components]
    return Roots(names[names != roots], roots[names != roots])


def _distinct(pairs: Labels) -> Labels:
    """In order. This is several times faster than `np.unique` with an axis."""
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    is_new = np.ones(len(pairs), bool)
    is_new[1:] = (pairs[1:] != pairs[:-1]).any(axis=1)
    return pairs[is_new]
