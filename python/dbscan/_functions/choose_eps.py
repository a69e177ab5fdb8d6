"""What every eps would give: `k_distances` and `sweep`."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from dbscan import _engine
from dbscan._engine import Progress
from dbscan._inputs.errors import InputTypeError, show
from dbscan._inputs.problem import check_search
from dbscan._inputs.settings import Metric, NanRule, Scale, Settings, check_count, check_settings
from dbscan._results.sweep import Sweep


def k_distances(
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
) -> NDArray[np.float64]:
    """Give each row's core distance: the smallest eps at which it is a core point.

    Without weights, this is the distance to its `min_pts`-th nearest point, itself included. At any
    eps, `k_distances(points, min_pts) <= eps` is exactly the mask of the core points.

    Parameters
    ----------
    points
        As for `cluster`, but not a Dask collection.
    min_pts
        As for `cluster`.
    weights
        As for `cluster`, but not negative, since a larger eps could then undo a core point.
    metric, p, period, scale, times, time_eps, groups, nan, threads, progress
        As for `cluster`.

    Returns
    -------
    ndarray of float64
        One distance a row, in the units of eps. It is 0 for a row with enough exact repeats, and
        infinity for a row that is core at no eps.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.k_distances([0, 1, 3, 3], min_pts=2)
    array([1., 1., 0., 0.])
    """
    min_pts = check_count(min_pts, "min_pts")
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    problem = check_search(points, settings, weights, times, time_eps, groups)
    distances = _engine.k_distances(problem, min_pts, progress)
    problem.check_rounding(distances)
    return distances


def sweep(
    points: Any,
    eps_values: Iterable[float],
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
) -> Sweep:
    """Count the clusters, the core points and the noise at each of many values of eps.

    The counts are exactly those of `fit`. For many values, it takes less time than a run for each.

    Parameters
    ----------
    points, min_pts
        As for `k_distances`.
    eps_values
        The values to try, in any order.
    metric, p, period, scale, weights, times, time_eps, groups, nan, threads, progress
        As for `k_distances`.

    Returns
    -------
    Sweep
        The counts, which print as a table and can be plotted.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.sweep([0, 1, 3, 4], [0.5, 1, 2], min_pts=2).n_clusters
    array([0, 2, 1])
    """
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    values, min_pts = _check_eps_values(eps_values, settings), check_count(min_pts, "min_pts")
    problem = check_search(points, settings, weights, times, time_eps, groups)
    problem.check_rounding(min(values, default=np.inf))
    n_clusters, n_core, n_noise, n_largest = _engine.sweep(problem, values, min_pts, progress)
    share = n_largest / max(problem.rows, 1)
    unit = problem.settings.unit_of_eps
    return Sweep(np.array(values, dtype=np.float64), n_clusters, n_core, n_noise, share, unit)


def _check_eps_values(given: Any, settings: Settings) -> list[float]:
    if not np.iterable(given) or isinstance(given, str | bytes):
        raise InputTypeError(
            "eps_values", f"must be a list or an array of numbers, not {show(given)}"
        )
    return [settings.check_eps(eps, f"eps_values[{place}]") for place, eps in enumerate(given)]
