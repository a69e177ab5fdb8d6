"""The condensed tree of a selection, and the size of each of its clusters as eps changes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan import _engine
from dbscan._inputs.problem import Problem
from dbscan._inputs.selection import SelectionRule

type Floats = NDArray[np.float64]


class Growth(NamedTuple):
    """How the clusters gain rows as eps rises in steps. It is sorted by cluster, then by step."""

    cluster: NDArray[np.int64]
    step: NDArray[np.int64]
    gain: Floats  # The number or the weight of the rows that join the cluster at that step.


class CondensedTree(NamedTuple):
    """select.hpp describes the members. All but `clusters` have one value a row."""

    clusters: NDArray[np.void]
    labels: NDArray[np.int64]
    last_cluster: NDArray[np.uint32]
    exit_eps: Floats
    weights: Floats | None

    @classmethod
    def of(cls, problem: Problem, tree: _engine.SpanningTree, rule: SelectionRule) -> CondensedTree:
        last_cluster, exit_eps = np.empty(problem.rows, np.uint32), np.empty(problem.rows)
        rows = _engine.SelectionRows(last_cluster=last_cluster, exit_eps=exit_eps)
        labels, clusters = _engine.select(problem, tree, rule, rows)
        return cls(clusters, labels, last_cluster, exit_eps, problem.weights)

    def growth(self, step_of: Callable[[Floats], NDArray[np.int64]]) -> Growth:
        """`step_of` maps each eps to a step below 2**24. A cluster's children are not counted."""
        keys = step_of(self.exit_eps) | (self.last_cluster.astype(np.int64) << 24)
        if self.weights is None:
            keys, counts = np.unique(keys, return_counts=True)
            gains = counts.astype(np.float64)
        else:
            keys, places = np.unique(keys, return_inverse=True)
            gains = np.bincount(places, self.weights).astype(np.float64)
        kept = keys >> 24 != _engine.NO_CLUSTER
        return Growth(keys[kept] >> 24, keys[kept] % 2**24, gains[kept])
