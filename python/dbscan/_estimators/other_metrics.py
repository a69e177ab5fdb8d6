"""HDBSCAN where only scikit-learn can measure: it builds the tree, and the engine selects."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.cluster import HDBSCAN
from sklearn.neighbors import NearestNeighbors
lazy from numpy.typing import NDArray

from dbscan._engine import SpanningTree
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import check_settings
from dbscan._results.hierarchy import Hierarchy

_EDGE = np.dtype([("a", np.uint32), ("b", np.uint32), ("weight", np.float64)])


def hierarchy_by_scikit_learn(
    X: Any, rows: NDArray[np.intp], parameters: dict[str, Any]
) -> Hierarchy:
    """The hierarchy of the given rows of `X`, as if of precomputed distances.

    Its core distances are unknown and count as 0, which changes no selection.
    """
    precomputed = parameters["metric"] == "precomputed"
    unused: dict[str, Any] = {"copy": True, "cluster_selection_epsilon": 0.0}
    unused |= {} if precomputed else {"store_centers": None}  # It refuses the two together.
    model = HDBSCAN(**parameters | unused).fit(X if len(rows) == X.shape[0] else X[rows])
    merges = model._single_linkage_tree_

    # A merge becomes an edge between any row of its left node and any row of its right one.
    row_of = rows.tolist()
    for left in merges["left_node"].tolist():
        row_of.append(row_of[left])
    edges = np.empty(len(merges), _EDGE)
    edges["a"], edges["b"] = np.array(row_of)[[merges["left_node"], merges["right_node"]]]
    edges["weight"] = merges["value"].clip(0)
    core_distances = np.full(X.shape[0], np.inf)
    core_distances[rows] = 0
    problem = Problem(None, X.shape[0], check_settings("precomputed"))
    min_pts = parameters["min_samples"] or parameters["min_cluster_size"]
    return Hierarchy(problem, min_pts, SpanningTree(core_distances, edges))


class NearestRows(NamedTuple):
    """scikit-learn's search for the nearest of the fitted rows."""

    search: Any
    rows: NDArray[np.intp]  # Those of the fitted rows that it holds.
    fitted_rows: int
    alpha: float

    @classmethod
    def of(cls, X: Any, rows: NDArray[np.intp], estimator: Any) -> NearestRows:
        parameters = dict(estimator.metric_params or {})
        search = NearestNeighbors(
            n_neighbors=1,
            metric=estimator.metric,
            p=parameters.pop("p", 2),
            metric_params=parameters,
            n_jobs=estimator.n_jobs,
        )
        return cls(search.fit(X[rows]), rows, X.shape[0], estimator.alpha)

    def graph(self, X: Any, rows: NDArray[np.intp]) -> Any:
        """Precomputed distances, in which each of the given rows of `X` has only its nearest."""
        shape = X.shape[0], self.fitted_rows
        if rows.size == 0:
            return sparse.csr_array(shape)
        distances, nearest = self.search.kneighbors(X[rows])
        entries = distances[:, 0] / self.alpha, (rows, self.rows[nearest[:, 0]])
        return sparse.csr_array(entries, shape=shape)
