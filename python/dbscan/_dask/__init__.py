"""DBSCAN on Dask collections, with the labels that one machine would give.

A *chunk* is a run of rows as Dask holds them: a chunk of an array, or a partition of a DataFrame.
A *partition* here is a box in space. It *owns* the points inside it, and gets copies of the points
just outside, its *ghost points*. `plan` reads the chunks once and chooses the partitions, and
`tasks` builds the graph that shuffles the rows to them, clusters each, and merges the results.
"""

from typing import Any

import dask.array as da

from dbscan._dask.plan import plan
from dbscan._dask.tasks import lazy_labels
from dbscan._inputs.arrays import is_sparse
from dbscan._inputs.errors import InputValueError
from dbscan._inputs.settings import SHARES, Settings

_UNSUPPORTED = "is not supported when points is a Dask collection"
_COMPUTE = "call points.compute() first"
_WITHOUT_TIMES = f"add time as a scaled column, or {_COMPUTE}"
_WAYS_OUT = {
    "times": _WITHOUT_TIMES,
    "time_eps": _WITHOUT_TIMES,
    "groups": f"cluster each group with groupby, or {_COMPUTE}",
    "threads": "each task has one thread, so set the workers and their threads in Dask",
    "progress": "watch Dask's dashboard, or use distributed.progress",
}


def refuse_options(**options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputValueError(name, _UNSUPPORTED, _WAYS_OUT[name])


def cluster(points: Any, eps: float, min_pts: int, settings: Settings, weights: Any) -> da.Array:
    """Read the data once now, to check it and to plan. The labels that come back are lazy."""
    if settings.metric == "precomputed":
        way_out = f"pass coordinates, or {_COMPUTE}"
        raise InputValueError("metric", f"'precomputed' {_UNSUPPORTED}", way_out)
    if settings.metric in SHARES:
        raise InputValueError("metric", f"{settings.metric!r} {_UNSUPPORTED}", _COMPUTE)
    if is_sparse(getattr(points, "_meta", None)):
        raise InputValueError("points", "has sparse chunks, and Dask needs dense ones", _COMPUTE)
    if settings.standardise:
        way_out = "pass the lengths that points.std(axis=0).compute() gives"
        raise InputValueError("scale", f"'std' {_UNSUPPORTED}", way_out)
    return lazy_labels(plan(points, eps, min_pts, settings, weights))
