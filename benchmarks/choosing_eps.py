"""`k_distances` beside other nearest-neighbour searches, and `sweep` beside separate runs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import dbscan
import synthetic
from measuring import measure_apart
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload

HEADER = ("Call", "Workload", "Rows", "Our ms", "Beside", "Its ms", "Speed-up", "Values")


class Contest(NamedTuple):
    ours: Callable[[Workload], np.ndarray]
    rival_name: str
    rival: Callable[[Workload], np.ndarray]
    tolerance: float


def k_distances(workload: Workload) -> np.ndarray:
    return dbscan.k_distances(workload.points, workload.min_pts, metric=workload.metric)


def _by_scipy(workload: Workload) -> np.ndarray:
    tree = cKDTree(workload.points)
    return tree.query(workload.points, [workload.min_pts], workers=-1)[0][:, 0]


def _by_scikit_learn(workload: Workload) -> np.ndarray:
    """Cosine distances, by way of its faster Euclidean search."""
    points = workload.as_euclidean().points
    search = NearestNeighbors(n_neighbors=workload.min_pts, n_jobs=-1).fit(points)
    return search.kneighbors(points)[0][:, -1] ** 2 / 2


def _eps_values(workload: Workload) -> np.ndarray:
    return np.geomspace(workload.eps / 2, workload.eps * 2, 50)


def sweep(workload: Workload) -> np.ndarray:
    found = dbscan.sweep(workload.points, _eps_values(workload), workload.min_pts)
    return np.column_stack([found.n_clusters, found.n_noise])


def _by_separate_runs(workload: Workload) -> np.ndarray:
    runs = (dbscan.cluster(workload.points, eps, workload.min_pts) for eps in _eps_values(workload))
    return np.array([(labels.max() + 1, np.count_nonzero(labels < 0)) for labels in runs])


def _contests(settings: Settings) -> Iterator[tuple[str, Workload, Contest]]:
    for dims, rows, eps in ((2, 1_000_000, 0.1), (3, 1_000_000, 0.4), (8, 100_000, 2.5)):
        name = f"blobs-{dims}d"
        workload = Workload(synthetic.blobs(settings.rows(rows), dims), eps, 10)
        yield name, workload, Contest(k_distances, "cKDTree", _by_scipy, 1e-12)
        yield name, workload, Contest(sweep, "50 runs", _by_separate_runs, 0)
    workload = Workload(synthetic.embeddings(settings.rows(20_000), 384), 0.1, 5, "cosine")
    yield "embed-384d", workload, Contest(k_distances, "scikit-learn", _by_scikit_learn, 1e-4)


def suite(settings: Settings) -> None:
    wrong = []

    def rows() -> Iterator[list[str]]:
        for name, workload, contest in _contests(settings):
            ours = measure_apart(partial(contest.ours, workload), settings.budget)
            rival = measure_apart(partial(contest.rival, workload), settings.budget)
            agree = np.allclose(ours.result, rival.result, rtol=contest.tolerance, atol=0)
            if not agree:
                wrong.append(f"{contest.ours.__name__} on {name}")
            yield [
                *(contest.ours.__name__, name, f"{len(workload.points):,}"),
                *(milliseconds(ours.seconds), contest.rival_name, milliseconds(rival.seconds)),
                ratio(rival.seconds, ours.seconds),
                "agree" if agree else "**differ**",
            ]

    print_table(HEADER, rows())
    if wrong:
        raise SystemExit(f"The values differ for {', '.join(wrong)}")
