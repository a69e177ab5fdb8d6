"""DBSCAN on Dask collections, with the labels that one machine would give."""

from typing import Any

import dask.array as da

from dbscan._dask.plan import plan
from dbscan._dask.steps import lazy_labels


def cluster(points: Any, eps: Any, min_pts: Any, **options: Any) -> Any:
    """Read the data once now, to check it and to plan. The labels that come back are lazy."""
    planned = plan(points, eps, min_pts, **options)
    if planned.survey.usable_rows == 0:
        sizes = tuple(planned.survey.sizes)
        return da.full(sum(sizes), -1, dtype="int64", chunks=(sizes,))
    return lazy_labels(planned)
