"""The two ways to cluster: `cluster` for labels, and `fit` for a result to explore."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan import _engine
from dbscan._extras import require
from dbscan._inputs.arrays import column_names, is_dask
from dbscan._inputs.points import is_ready
from dbscan._inputs.problem import check_problem
from dbscan._inputs.settings import (
    Border,
    Metric,
    NanRule,
    Scale,
    check_count,
    check_eps,
    check_settings,
)
from dbscan._results.clustering import Clustering
from dbscan._results.fitted import Fitted

if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import timedelta

    from numpy.typing import ArrayLike, NDArray

    from dbscan._engine import Progress


def cluster(
    points: Any,
    eps: float,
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
    border: Border = "first",
    min_cluster_size: int = 1,
    nan: NanRule = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.int64]:
    """Cluster points with DBSCAN, and return one label a row: 0, 1, 2, ... or -1 for noise.

    Parameters
    ----------
    points
        One point a row: an array, list, table, column of vectors or CPU tensor, or a GeoSeries or
        GeoDataFrame of points, a SciPy sparse matrix, or `Bits`. A 1-D array of numbers is points
        on a line. A Dask array or DataFrame gives a Dask array of labels.
    eps
        Two points are neighbours if they are at most this far apart.
    min_pts
        A point is core if it has at least this many neighbours, itself included.
    metric
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "geo" (latitude and longitude
        in degrees, eps in metres), "haversine" (all in radians), "jaccard" or "hamming" (eps is a
        share of the columns), or "precomputed" (`points` is a square matrix or a SciPy sparse graph
        of distances). The default is "euclidean", but geometry in degrees must have its metric
        stated.
    p
        The power of "minkowski", from 1 to infinity. The default is 2.
    period
        The length of a periodic box: one for all axes, or one each with None for an open axis.
    scale
        What to divide the axes by before measuring: a length for each, or "std" for their standard
        deviations. `eps` is in the divided units, and results stay in those of `points`.
    weights
        One a row. A point is core if its neighbours' weights sum to at least `min_pts`.
    times, time_eps
        Neighbours must also be at most `time_eps` apart in time. Give numbers for both, or dates
        and a timedelta.
    groups
        One key a row. Only rows with equal keys can be neighbours.
    border
        A border point joins the lowest-numbered cluster that it touches ("first"), that of its
        nearest core point ("nearest"), or none ("noise").
    min_cluster_size
        Clusters with fewer rows, borders included, become noise.
    nan
        A row with a NaN, an infinity or a missing value is refused ("raise"), or is labelled -1
        and ignored ("noise").
    threads
        The most threads to use. The default is every CPU available, capped by OMP_NUM_THREADS.
    progress
        True for a bar, or a function that takes the fraction done.

    Returns
    -------
    ndarray of int64
        One label a row. Clusters are numbered in the order of their lowest core row.

    See Also
    --------
    fit : The same, with core points, sizes, a table, a plot and `predict`.
    suggest_eps : A value for `eps`.

    Examples
    --------
    >>> cluster([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3)
    array([ 0,  0,  0, -1])
    """
    # An option that is its default needs no check, and the rest of a tiny call takes less time.
    if (
        p is period is scale is weights is times is time_eps is groups is threads is None
        and progress is False
        and type(min_cluster_size) is int
        and (metric is None or (type(metric) is str and metric == "euclidean"))
        and (border, min_cluster_size, nan) == ("first", 1, "raise")
        and is_ready(points)
    ):
        return _engine.cluster_ready(points, check_eps(eps), check_count(min_pts, "min_pts"))

    settings = check_settings(metric, p, period, border, min_cluster_size, nan, threads, scale)
    eps, min_pts = settings.check_eps(eps), check_count(min_pts, "min_pts")
    if is_dask(points):
        on_dask = require("dbscan._dask", "clustering a Dask collection")
        on_dask.refuse_options(
            times=times, time_eps=time_eps, groups=groups, threads=threads, progress=progress
        )
        lazy_labels: NDArray[np.int64] = on_dask.cluster(points, eps, min_pts, settings, weights)
        return lazy_labels
    problem = check_problem(points, eps, settings, weights, times, time_eps, groups)
    return _engine.cluster(problem, eps, min_pts, None, progress)


def fit(
    points: Any,
    eps: float,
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
    border: Border = "first",
    min_cluster_size: int = 1,
    nan: NanRule = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Cluster points with DBSCAN, and return a `Clustering` to explore, plot and predict with.

    Parameters
    ----------
    points, eps, min_pts
        As for `cluster`, but not Dask collections.
    metric, p, period, scale, weights, times, time_eps, groups, border, min_cluster_size, nan
        As for `cluster`.
    threads, progress
        As for `cluster`.

    Returns
    -------
    Clustering
        The labels and core points, with its own copy of the points.

    Examples
    --------
    >>> fit([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3).sizes
    array([3])
    """
    settings = check_settings(metric, p, period, border, min_cluster_size, nan, threads, scale)
    eps, min_pts = settings.check_eps(eps), check_count(min_pts, "min_pts")
    problem = check_problem(points, eps, settings, weights, times, time_eps, groups, keep_keys=True)
    names = column_names(points) if settings.metric == "precomputed" else ()
    return Clustering(Fitted.solve(problem, eps, min_pts, names, progress))
