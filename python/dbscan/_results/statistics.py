"""Making the table of a clustering from the engine's summary."""

from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan import _engine
from dbscan._inputs.groups import Groups
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import DEFAULTS, GLOBE_AXES, SPHERES
from dbscan._results.table import Table, key_array

_PLACES = ("centre", "low", "high", "extent")


def tabulate(problem: Problem, labels: NDArray[np.int64], core: NDArray[np.bool_]) -> Table:
    points, rows, settings, weights, times, groups, names = problem
    if isinstance(points, Coordinates):
        found = _in_callers_units(problem, labels, core)
        on_globe = GLOBE_AXES[: points.values.shape[1]] if settings.metric in SPHERES else ()
        table = Table(
            found["size"],
            found["n_core"],
            found["centre"],
            found["low"],
            found["high"],
            found["extent"],
            names=names or on_globe,
            central_row=found["central_row"],
            radius=found["radius"],
        )
    else:  # There is nothing to average, so every row is put in one place.
        origin = np.broadcast_to(0.0, (rows, 1))
        plain = DEFAULTS._replace(nan=settings.nan, threads=settings.threads)
        placed = problem._replace(data=Coordinates(origin, origin), settings=plain)
        found = _engine.summarise(placed, labels, core)
        no_axes = found["centre"][:, :0]
        table = Table(found["size"], found["n_core"], no_axes, no_axes, no_axes, no_axes)

    first, last = found["first_row"], found["last_row"]
    # A missing time or key is marked by a NaN among weights of 1, which the caller did not give.
    if weights is not None and not (
        np.array_equal(found["weight"], table.size) and np.isnan(weights).any()
    ):
        table.weight = found["weight"]
    if times:
        table.first_time, table.last_time = times.values[first], times.values[last]
    if groups:
        table.group, table.group_names = _keys(groups, first), groups.names
    return table


def _in_callers_units(
    problem: Problem, labels: NDArray[np.int64], core: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    """Distances are those of the points that were clustered, and places are the caller's own."""
    points, settings = problem.coordinates, problem.settings
    found = _engine.summarise(problem, labels, core)
    if settings.scale or (points.shift and settings.period):
        values = points.in_box(settings)
        unscaled = problem._replace(
            data=Coordinates(values, values), settings=settings._replace(scale=())
        )
        places = _engine.summarise(unscaled, labels, core)
        found |= {name: places[name] for name in _PLACES}
    if points.shift:  # Large integers keep their last digits only while they are shifted.
        is_open = np.isinf(settings.period or np.inf)
        for name in ("centre", "low", "high"):
            found[name] += np.where(is_open, np.array(points.shift, np.float64), 0)
    return found


def _keys(groups: Groups, rows: NDArray[np.int64]) -> NDArray[Any]:
    codes, keys = groups.codes[rows], groups.keys
    return codes if keys is None else key_array([keys[code] for code in codes.tolist()])
