"""The same clustering through each interface, from a hundred points to ten million."""

import io
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import dbscan
import synthetic
from cpp_programs import build_program
from measuring import in_fresh_process, measure
from settings import Settings
from tables import milliseconds, print_table, ratio

MIN_PTS = 10
MIN_CLUSTER_SIZE = 25  # As in cpp/time_cluster.cpp.


def suite(settings: Settings) -> None:
    sizes = (100, 2_000) if settings.quick else (100, 10_000, 1_000_000, 10_000_000)
    program = build_program("time_cluster", settings) if settings.cpp else None
    columns = [in_fresh_process(_time_interfaces, rows, settings.budget, program) for rows in sizes]
    print_table(
        ["Milliseconds (over `cluster`)", *(f"{rows:,} points" for rows in sizes)],
        ([name, *(_cell(column, name) for column in columns)] for name in columns[0]),
    )


def _cell(seconds: dict[str, float], name: str) -> str:
    return f"{milliseconds(seconds[name])} ({ratio(seconds[name], seconds['cluster'])})"


def _time_interfaces(rows: int, budget: float, program: Path | None) -> dict[str, float]:
    points, eps = synthetic.blobs(rows, 2), 100 / rows**0.5
    new_points = points + eps / 2
    result = dbscan.fit(points, eps, MIN_PTS)
    estimator = dbscan.DBSCAN(eps, min_samples=MIN_PTS)
    tree = dbscan.hierarchy(points, MIN_PTS)
    hdbscan_estimator = dbscan.HDBSCAN(MIN_CLUSTER_SIZE, MIN_PTS)
    calls: dict[str, Callable[[], object]] = {
        "cluster": lambda: dbscan.cluster(points, eps, MIN_PTS),
        "fit": lambda: dbscan.fit(points, eps, MIN_PTS),
        "DBSCAN.fit": lambda: estimator.fit(points),
        "fit, then the first predict": lambda: dbscan.fit(points, eps, MIN_PTS).predict(points[:1]),
        "predict, one point": lambda: result.predict(new_points[:1]),
        "predict, as many points": lambda: result.predict(new_points),
        "table": result.table,
        "plot, saved as PNG": lambda: _plot(result),
        "nearest, as many points": lambda: result.nearest(new_points),
        "hdbscan": lambda: dbscan.hdbscan(points, MIN_CLUSTER_SIZE, MIN_PTS),
        "HDBSCAN.fit": lambda: hdbscan_estimator.fit(points),
        "Hierarchy.cut": lambda: tree.cut(eps),
        "Hierarchy.select": lambda: tree.select(MIN_CLUSTER_SIZE),
        "k_distances": lambda: dbscan.k_distances(points, MIN_PTS),
        "suggest_eps": lambda: dbscan.suggest_eps(points, MIN_PTS),
    }
    result.predict(points[:1])  # This and the next build their indexes.
    result.nearest(points[:1])
    _plot(dbscan.fit(points[:100], eps, MIN_PTS))  # Loads the fonts.
    seconds = {name: measure(call, budget / 2).seconds for name, call in calls.items()}
    if program:
        seconds["C++ cluster"] = _time_cpp(program, points, eps, budget / 2, result.n_clusters)
        selected = tree.select(MIN_CLUSTER_SIZE).n_clusters
        seconds["C++ hdbscan"] = _time_cpp(program, points, "hdbscan", budget / 2, selected)
    return seconds


def _plot(result: dbscan.Clustering) -> None:
    picture = Figure()
    result.plot(ax=picture.subplots())
    picture.savefig(io.BytesIO(), format="png")


def _time_cpp(
    program: Path, points: np.ndarray, eps: float | str, budget: float, clusters: int
) -> float:
    with tempfile.NamedTemporaryFile() as file:
        points.tofile(file.name)
        arguments = map(str, (points.shape[1], eps, MIN_PTS, budget))
        seconds, found = subprocess.check_output([program, file.name, *arguments]).split()
    if int(found) != clusters:
        raise SystemExit(f"C++ found {int(found)} clusters and Python {clusters}")
    return float(seconds)
