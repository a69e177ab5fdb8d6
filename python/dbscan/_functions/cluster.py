"""The two ways to cluster: `cluster` for labels, and `fit` for a result to explore."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from dbscan import _engine
from dbscan._engine import Progress
from dbscan._extras import require
from dbscan._inputs.arrays import is_dask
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

    A point is core if at least `min_pts` points lie within `eps` of it. A cluster is a connected
    set of core points, with the border points next to them. For more than the labels, use `fit`.
    For help in choosing `eps`, use `suggest_eps`.

    Parameters
    ----------
    points
        One point a row: an array, a list, a table, a column of vectors, a CPU tensor, a GeoSeries
        or GeoDataFrame of points, a SciPy sparse matrix, or `Bits`. A 1-D array of numbers is
        points on a line. A Dask array or DataFrame gives a Dask array of labels.
    eps
        Two points are neighbours if they are at most this far apart.
    min_pts
        A point is core if it has at least this many neighbours, itself included.
    metric
        How distance is measured. The default is "euclidean", except that geometry in degrees must
        have its metric stated.

        - "euclidean", "manhattan", "chebyshev" or "minkowski": for coordinates.
        - "cosine": `eps` is 1 minus the least cosine similarity.
        - "geo": latitude and longitude are in degrees, and `eps` is in metres.
        - "haversine": latitude, longitude and `eps` are in radians.
        - "jaccard" or "hamming": `eps` is a share of the bits or columns, below 1.
        - "precomputed": `points` is a square matrix or a SciPy sparse graph of distances.
    p
        The power of "minkowski", from 1 to infinity. The default is 2. Other metrics refuse it.
    period
        The length of a periodic box: one for all axes, or one for each with None for an open axis.
        Points outside the box are wrapped into it. It needs one of the metrics for coordinates.
    scale
        What to divide the axes by before measuring: a length for each, or "std" for their standard
        deviations. `eps` is in the divided units, and results stay in those of `points`.
    weights
        One number a row. A point is then core if its neighbours' weights sum to at least `min_pts`.
        They may be fractional, zero or negative. The sum is exact, as `math.fsum` gives it.
    times
        One number, date or duration a row. It goes with `time_eps`.
    time_eps
        Neighbours must also be at most this far apart in time. Give a number if `times` holds
        numbers, and otherwise a timedelta.
    groups
        One hashable key a row, or a table with several columns of keys. Only rows with equal keys
        can be neighbours. Clusters are numbered across all the groups.
    border
        Which cluster a border point joins.

        - "first": the lowest-numbered one that it touches, as in scikit-learn.
        - "nearest": that of its nearest core point, whatever the order of the rows.
        - "noise": none. This variant is known as DBSCAN*.
    min_cluster_size
        Clusters with fewer rows, borders included, become noise. Their rows are then not core, and
        join no other cluster. The remaining clusters are renumbered in order.
    nan
        What to do with a row that has a NaN, an infinity or a missing value in its coordinates,
        weight or time, or that has a missing key.

        - "raise": raise a ValueError that names the first such row.
        - "noise": label the row -1, and cluster the rest without it.
    threads
        The most threads to use. The default is every CPU available, capped by OMP_NUM_THREADS.
    progress
        True for a bar (the `progress` extra), or a function that takes the fraction done. If that
        function raises an exception, the call ends with it.

    Returns
    -------
    ndarray of int64
        One label a row. Clusters are numbered from 0, in the order of their lowest core row.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.cluster([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3)
    array([ 0,  0,  0, -1])

    Places that are within 500 metres of each other:

    >>> places = [[48.8584, 2.2945], [48.8606, 2.2978], [51.5007, -0.1246]]
    >>> dbscan.cluster(places, eps=500, min_pts=2, metric="geo")
    array([ 0,  0, -1])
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
    points
        As for `cluster`, but not a Dask collection.
    eps, min_pts
        As for `cluster`.
    metric, p, period, scale, weights, times, time_eps, groups
        As for `cluster`.
    border, min_cluster_size, nan, threads, progress
        As for `cluster`.

    Returns
    -------
    Clustering
        The labels and the core points. It has its own copy of the points, so later changes to your
        array do not affect it.

    Examples
    --------
    >>> import dbscan
    >>> result = dbscan.fit([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1, min_pts=3)
    >>> result.labels
    array([ 0,  0,  0, -1])
    >>> result.kind.tolist()
    ['core', 'border', 'border', 'noise']
    >>> result.predict([[0.5, 0.5], [3, 3]])
    array([ 0, -1])
    """
    settings = check_settings(metric, p, period, border, min_cluster_size, nan, threads, scale)
    eps, min_pts = settings.check_eps(eps), check_count(min_pts, "min_pts")
    problem = check_problem(points, eps, settings, weights, times, time_eps, groups, keep_keys=True)
    return Clustering(Fitted.solve(problem, eps, min_pts, progress))
