"""Handing a checked problem to the engine."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dbscan import _core
from dbscan._progress import Progress, reporting
from dbscan._validate.distances import Graph
from dbscan._validate.problem import Problem

if TYPE_CHECKING:
    from numpy.typing import NDArray


def run(
    problem: Problem,
    eps: float,
    min_pts: int,
    core: NDArray[np.bool_] | None = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return the labels, and fill `core` if it is given."""
    options = problem.engine_options()
    with reporting(progress) as options.progress:
        if isinstance(problem.data, Graph):
            return _core.cluster_graph(*problem.data, eps, min_pts, options, core)
        if isinstance(problem.data, np.ndarray):
            return _core.cluster_matrix(problem.data, eps, min_pts, options, core)
        return _core.cluster(problem.coordinates.values, eps, min_pts, options, core)
