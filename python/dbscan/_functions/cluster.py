"""The two ways to cluster: `cluster` for labels, and `fit` for a result to explore."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan import _engine
from dbscan._extras import require
from dbscan._inputs.arrays import is_dask
from dbscan._inputs.problem import check_problem
from dbscan._inputs.settings import check_count, check_eps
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
    metric: str = "euclidean",
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    weights: ArrayLike | None = None,
    times: Any = None,
    time_eps: float | timedelta | np.timedelta64 | None = None,
    groups: Any = None,
    border: str = "first",
    min_cluster_size: int = 1,
    nan: str = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.int64]:
    """Cluster points with DBSCAN, and return one label a row: 0, 1, 2, ... or -1 for noise.

    >>> cluster([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3)
    array([ 0,  0,  0, -1])

    Parameters
    ----------
    points
        One point a row: an array, list, DataFrame or CPU tensor. A 1-D array is points on a line.
        A Dask array or DataFrame gives a Dask array of labels.
    eps
        Two points are neighbours if they are at most this far apart.
    min_pts
        A point is core if it has at least this many neighbours, itself included.
    metric
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "geo" (latitude and longitude
        in degrees, eps in metres), "haversine" (all in radians), or "precomputed" (`points` is a
        square matrix or a SciPy sparse graph of distances).
    p
        The power of "minkowski", from 1 to infinity. The default is 2.
    period
        The length of a periodic box: one for all axes, or one each with None for an open axis.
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

    See Also
    --------
    fit : The same, with core points, sizes, a table, a plot and `predict`.
    suggest_eps : A value for `eps`.
    """
    options = _options_among(locals())
    if is_dask(points):
        on_dask = require("dbscan._dask", "clustering a Dask collection")
        lazy_labels: NDArray[np.int64] = on_dask.cluster(
            points, eps, min_pts, progress=progress, **options
        )
        return lazy_labels
    eps, min_pts = check_eps(eps), check_count(min_pts, "min_pts")
    return _engine.cluster(check_problem(points, eps, **options), eps, min_pts, progress=progress)


def fit(
    points: Any,
    eps: float,
    min_pts: int,
    *,
    metric: str = "euclidean",
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    weights: ArrayLike | None = None,
    times: Any = None,
    time_eps: float | timedelta | np.timedelta64 | None = None,
    groups: Any = None,
    border: str = "first",
    min_cluster_size: int = 1,
    nan: str = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Cluster points with DBSCAN, and return a `Clustering` to explore, plot and predict with.

    The arguments are those of `cluster`. The result keeps its own copy of the points.

    >>> fit([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3).sizes
    array([3])
    """
    options = _options_among(locals())
    eps, min_pts = check_eps(eps), check_count(min_pts, "min_pts")
    problem = check_problem(points, eps, **options)
    return Clustering(Fitted.solve(problem, eps, min_pts, progress))


def _options_among(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in _OPTION_NAMES}


_OPTION_NAMES = [name for name in fit.__kwdefaults__ or () if name != "progress"]
