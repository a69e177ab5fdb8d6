"""The result of `hierarchy`."""

from __future__ import annotations  # So that `inspect.signature` does not import Matplotlib.

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from numpy.typing import NDArray

from dbscan import _engine
from dbscan._engine import PrecomputedState, SelectionRows, SpanningTree
from dbscan._inputs.errors import count_of
from dbscan._inputs.problem import Problem
from dbscan._inputs.selection import Method, SelectionRule, check_rule
from dbscan._results.clustering import Clustering
from dbscan._results.condensed import CondensedTree
from dbscan._results.fitted import Fitted, Selection, problem_from_state, problem_state, read_only
from dbscan._results.stored import check_format
lazy from dbscan._plots.condensed_tree import plot_condensed_tree

_FORMAT_VERSION = 1


class Hierarchy:
    """The result of `dbscan.hierarchy`: DBSCAN at every eps.

    Its methods measure no distances, so each takes a small share of the time of building it. Its
    arrays are read-only, and it can be pickled.

    Examples
    --------
    >>> import dbscan
    >>> tree = dbscan.hierarchy([0, 1, 2, 4, 20, 22, 24, 70], min_pts=2)
    >>> tree.core_distances
    array([ 1.,  1.,  1.,  2.,  2.,  2.,  2., 46.])
    >>> tree.select(min_cluster_size=3).labels
    array([ 0,  0,  0,  0,  1,  1,  1, -1])
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def __init__(self, problem: Problem, min_pts: int, tree: SpanningTree) -> None:
        self._problem, self._min_pts = problem, min_pts
        self._tree = SpanningTree(*map(read_only, tree))

    @property
    def core_distances(self) -> NDArray[np.float64]:
        """For each row, the smallest eps at which it is core, as `k_distances` gives it."""
        return self._tree.core_distances

    @property
    def min_pts(self) -> int:
        """The min_pts that it was built with."""
        return self._min_pts

    @property
    def metric(self) -> str:
        """The metric that it was built with."""
        return self._problem.settings.metric

    def cut(self, eps: float) -> NDArray[np.int64]:
        """Give the labels at one eps: those of `cluster(points, eps, min_pts, border="noise")`.

        Parameters
        ----------
        eps
            As for `cluster`.

        Returns
        -------
        ndarray of int64
            One label a row. Only core points are in clusters.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.hierarchy([0, 1, 3, 4], min_pts=2).cut(1)
        array([0, 0, 1, 1])
        """
        return _engine.cut(self._problem, self._tree, self._problem.settings.check_eps(eps))

    def select(
        self,
        min_cluster_size: int,
        method: Method = "eom",
        min_eps: float = 0.0,
        max_cluster_size: int | None = None,
        allow_single_cluster: bool = False,
    ) -> Clustering:
        """Choose clusters as HDBSCAN does, each at its own eps.

        Parameters
        ----------
        min_cluster_size
            The fewest rows, or the least weight, that make a cluster.
        method
            Which clusters to take.

            - "eom" (excess of mass): those that last longest as eps falls.
            - "leaf": those that never split. They are smaller, and more alike in size.
        min_eps
            Clusters that part only below this eps stay together. It is scikit-learn's
            `cluster_selection_epsilon`.
        max_cluster_size
            "eom" takes the parts of a larger cluster in its place, unless `min_eps` keeps them
            together. "leaf" ignores it.
        allow_single_cluster
            Whether all the points, or all of a group, may give just one cluster. Such a cluster
            has only the rows that stay until it ends, or until `min_eps` if that is set.

        Returns
        -------
        Clustering
            It has `probabilities` and `outlier_scores` too. Every row of a cluster is core, and its
            `eps` is NaN.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.hierarchy([0, 1, 2, 4, 20, 22, 24], min_pts=2).select(3).probabilities
        array([1. , 1. , 1. , 0.5, 1. , 1. , 1. ])
        """
        problem = self._problem
        given = min_cluster_size, method, min_eps, max_cluster_size, allow_single_cluster
        rule = check_rule(problem.settings, *given)
        probabilities, scores = np.empty(problem.rows), np.empty(problem.rows)
        rows = SelectionRows(probabilities, scores)
        labels, clusters = _engine.select(problem, self._tree, rule, rows)
        selected = clusters[clusters["selected"]]
        selected = selected[np.argsort(selected["label"])]
        arrays = map(read_only, (probabilities, scores, _largest_eps(selected, rule)))
        fitted = Fitted(
            problem,
            min(_typical_eps(selected), problem.settings.largest_eps),
            self.min_pts,
            read_only(labels),
            read_only(labels >= 0),
            self._every_row_a_cluster() if self.metric == "precomputed" else None,
            Selection(rule.min_cluster_size, *arrays),
        )
        return Clustering(fitted)

    def spanning_tree(self) -> NDArray[np.void]:
        """Give the edges of a minimum spanning tree, or of a forest if some rows never join.

        Returns
        -------
        structured ndarray
            The fields are the rows `a` and `b`, and the `weight`: the smallest eps at which both
            are core and they are neighbours. The edges are sorted by weight.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.hierarchy([0, 1, 5], min_pts=2).spanning_tree().tolist()
        [(0, 1, 1.0), (1, 2, 4.0)]
        """
        return self._tree.edges

    def linkage(self) -> NDArray[np.float64]:
        """Give the hierarchy as a linkage matrix, for `scipy.cluster.hierarchy`.

        Returns
        -------
        ndarray of shape (rows - 1, 4)
            Each merge's two nodes, its eps and its number of rows. Parts that never join, such as
            groups, are merged last, at infinity.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.hierarchy([0, 1, 5], min_pts=2).linkage()
        array([[0., 1., 1., 2.],
               [2., 3., 4., 3.]])
        """
        return _engine.linkage(self._tree)

    def plot(
        self,
        min_cluster_size: int | None = None,
        method: Method = "eom",
        min_eps: float = 0.0,
        max_cluster_size: int | None = None,
        allow_single_cluster: bool = False,
        *,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the condensed tree, with what `select` takes from it in colour (the `plot` extra).

        A cluster's width at each eps is its size there, so a level line shows what `cut` gives.

        Parameters
        ----------
        min_cluster_size, method, min_eps, max_cluster_size, allow_single_cluster
            As for `select`. The default size is `min_pts`, and at least 2.
        ax
            The Matplotlib axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.hierarchy([0, 1, 2, 4, 20, 22, 24], min_pts=2).plot(3).get_title()
        '2 clusters selected, 0 noise'
        """
        problem = self._problem
        size = max(self.min_pts, 2) if min_cluster_size is None else min_cluster_size
        rule = check_rule(
            problem.settings, size, method, min_eps, max_cluster_size, allow_single_cluster
        )
        tree = CondensedTree.of(problem, self._tree, rule)
        return plot_condensed_tree(tree, problem.settings.unit_of_eps, ax)

    def __repr__(self) -> str:
        metric = "" if self.metric == "euclidean" else f", metric={self.metric!r}"
        points = count_of(self._problem.rows, "point")
        title = f"Hierarchy of {points} (min_pts={self.min_pts}{metric})"
        weights = self._tree.edges["weight"]
        if weights.size == 0:
            return title
        low, middle, high = weights[[0, len(weights) // 2, -1]]
        return f"{title}\n  points join at eps from {low:.4g} to {high:.4g}, half by {middle:.4g}"

    def __getstate__(self) -> dict[str, Any]:
        """Every later release must read this. A change of name or meaning needs a new version."""
        own = {"version": _FORMAT_VERSION, "min_pts": self.min_pts, **self._tree._asdict()}
        return own | problem_state(self._problem)

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format("Hierarchy", state["version"], _FORMAT_VERSION)
        self._tree = SpanningTree(read_only(state["core_distances"]), read_only(state["edges"]))
        self._problem = problem_from_state(state, len(self.core_distances))
        self._min_pts = state["min_pts"]

    def _every_row_a_cluster(self) -> PrecomputedState:
        """With this state, predicting from distances finds the nearest fitted row."""
        return PrecomputedState(np.arange(self._problem.rows), np.isinf(self.core_distances))


def _largest_eps(selected: NDArray[np.void], rule: SelectionRule) -> NDArray[np.float64]:
    """The largest eps at which each selected cluster holds its rows and no others."""
    is_root = selected["parent"] == _engine.NO_CLUSTER
    until = rule.min_eps or selected["end_eps"]
    births = selected["birth_eps"]
    just_below = np.nextafter(births, 0)
    return np.where(is_root, until, just_below)


def _typical_eps(selected: NDArray[np.void]) -> float:
    """A length on the scale of the clusters, for where a `Clustering` needs one."""
    lengths = np.where(selected["end_eps"] > 0, selected["end_eps"], selected["birth_eps"])
    lengths = np.sort(lengths[np.isfinite(lengths)])
    return float(lengths[len(lengths) // 2]) if lengths.size else 1.0
