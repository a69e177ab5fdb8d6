"""Clustering with no eps: `hdbscan` for labels, and `hierarchy` for a result to explore."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from dbscan import _engine
from dbscan._engine import Progress
from dbscan._inputs.problem import check_search
from dbscan._inputs.selection import Method, check_rule
from dbscan._inputs.settings import Metric, NanRule, Scale, check_count, check_settings
from dbscan._results.fitted import own_copy
from dbscan._results.hierarchy import Hierarchy


def hdbscan(
    points: Any,
    min_cluster_size: int,
    min_pts: int | None = None,
    *,
    method: Method = "eom",
    min_eps: float = 0.0,
    max_cluster_size: int | None = None,
    allow_single_cluster: bool = False,
    metric: Metric | None = None,
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    scale: Scale = None,
    weights: ArrayLike | None = None,
    times: Any = None,
    time_eps: float | timedelta | np.timedelta64 | None = None,
    groups: Any = None,
    nan: NanRule = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.int64]:
    """Cluster points with HDBSCAN, which takes each cluster at its own eps, and return the labels.

    These are the labels of `hierarchy(points, min_pts).select(min_cluster_size)`. Call that for
    probabilities, outlier scores, a table, plots and `predict`.

    Parameters
    ----------
    points
        As for `cluster`, but not a Dask collection.
    min_cluster_size
        The fewest rows, or the least weight, that make a cluster.
    min_pts
        As for `cluster`. The default is `min_cluster_size`. A point counts itself, as it does in
        scikit-learn. The `hdbscan` package does not count it, so add 1 to its `min_samples`.
    method, min_eps, max_cluster_size, allow_single_cluster
        As for `Hierarchy.select`.
    metric, p, period, scale, weights, times, time_eps, groups, nan, threads, progress
        As for `cluster`, but weights cannot be negative.

    Returns
    -------
    ndarray of int64
        One label a row, or -1 for noise. Clusters are numbered in the order of their lowest row.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.hdbscan([0, 0.1, 0.2, 10, 12, 14, 99], min_cluster_size=3)
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    rule = check_rule(
        settings, min_cluster_size, method, min_eps, max_cluster_size, allow_single_cluster
    )
    min_pts = rule.min_cluster_size if min_pts is None else check_count(min_pts, "min_pts")
    problem = check_search(points, settings, weights, times, time_eps, groups)
    return _engine.select(problem, _engine.hierarchy(problem, min_pts, progress), rule)[0]


def hierarchy(
    points: Any,
    min_pts: int,
    *,
    metric: Metric | None = None,
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    scale: Scale = None,
    weights: ArrayLike | None = None,
    times: Any = None,
    time_eps: float | timedelta | np.timedelta64 | None = None,
    groups: Any = None,
    nan: NanRule = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> Hierarchy:
    """Run DBSCAN at every eps at once, to cut at any one of them or to select from with HDBSCAN.

    Parameters
    ----------
    points, min_pts
        As for `cluster`, except that the points cannot be a Dask collection.
    metric, p, period, scale, weights, times, time_eps, groups, nan, threads, progress
        As for `cluster`, but weights cannot be negative.

    Returns
    -------
    Hierarchy
        The core distances and a minimum spanning tree, with its own copy of the points.

    Examples
    --------
    >>> import dbscan
    >>> tree = dbscan.hierarchy([0, 0.1, 0.2, 10, 12, 14, 99], min_pts=2)
    >>> tree.cut(eps=1)
    array([ 0,  0,  0, -1, -1, -1, -1])
    >>> tree.select(min_cluster_size=3).labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    min_pts = check_count(min_pts, "min_pts")
    problem = check_search(points, settings, weights, times, time_eps, groups, keep_keys=True)
    tree = _engine.hierarchy(problem, min_pts, progress)
    return Hierarchy(own_copy(problem), min_pts, tree)
