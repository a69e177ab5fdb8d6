"""What the steps around a clustering cost, beside `fit` itself and beside Shapely."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import dbscan
import synthetic
from settings import Settings
from tables import milliseconds, print_table

MIN_PTS = 5


def suite(settings: Settings) -> None:
    rows, rng = settings.rows(10_000_000), np.random.default_rng(0)
    small_clusters = synthetic.uniform(rows // 20, 2, 80).repeat(20, axis=0)
    small_clusters += rng.normal(0, 0.001, small_clusters.shape)
    cases = {
        "blobs": (synthetic.blobs(rows, 2) * 0.8, 80 / np.sqrt(rows)),
        "small-clusters": (small_clusters[rng.permutation(len(small_clusters))], 0.003),
    }
    for name, (points, eps) in settings.choose(cases).items():
        print_table((name, "ms"), _steps(points, eps))


def _steps(points: np.ndarray, eps: float) -> Iterator[tuple[str, str]]:
    """Each step runs once, since the first call of some builds what later ones reuse."""
    import geopandas  # noqa: F401 (so that its import is not timed)

    dbscan.fit(points, eps, MIN_PTS)  # The first use of fresh memory is slow on a virtual machine.
    result, spent = _once(lambda: dbscan.fit(points, eps, MIN_PTS))
    yield f"fit: {result.n_clusters:,} clusters", spent
    raised = np.column_stack([points, np.random.default_rng(1).random(len(points))])
    new, spread = points + eps, points.std()
    for name, call in {
        "table, printed": lambda: repr(result.table()),
        "nearest: the index": lambda: result.nearest(new[:1]),
        "nearest: as many new points": lambda: result.nearest(new),
        'fit with scale="std"': lambda: dbscan.fit(points, eps / spread, MIN_PTS, scale="std"),
        "fit under geo": lambda: dbscan.fit(points, eps * 1e5, MIN_PTS, metric="geo"),
        "fit under geo, with heights": lambda: dbscan.fit(raised, eps * 1e5, MIN_PTS, metric="geo"),
        "outlines": result.outlines,
        "Shapely's hulls": lambda: _hulls(points, result.labels),
    }.items():
        yield name, _once(call)[1]


def _hulls(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """By way of lines, which Shapely makes far faster than sets of points."""
    import shapely

    rows = np.flatnonzero(labels >= 0)
    rows = np.append(
        rows, rows[np.bincount(labels[rows])[labels[rows]] == 1]
    )  # A line has two ends.
    rows = rows[np.argsort(labels[rows])]
    return shapely.convex_hull(shapely.linestrings(points[rows], indices=labels[rows]))


def _once(call: Callable[[], Any]) -> tuple[Any, str]:
    start = time.perf_counter()
    result = call()
    return result, milliseconds(time.perf_counter() - start)
