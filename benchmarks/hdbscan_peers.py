"""The fastest exact HDBSCAN libraries. Each function runs in their own environment."""

import os

import numpy as np

from measuring import Measurement, measure
from workloads import Workload

ENVIRONMENT = "hdbscan-peers"
INSTALLS = ["quitefastmst==0.9.2 fast_hdbscan==0.3.4 fast_plscan==0.2.1"]
MIN_CLUSTER_SIZE = 25


def quitefastmst_and_fast_hdbscan(workload: Workload) -> np.ndarray:
    """The first has the fastest spanning tree, and the second selects from any such tree."""
    from fast_hdbscan.hdbscan import clusters_from_spanning_tree
    from quitefastmst import mst_euclid

    weights, edges, *_ = mst_euclid(workload.as_euclidean().points, M=workload.min_pts - 1)
    tree = np.column_stack([edges, weights]).astype(np.float64)
    return clusters_from_spanning_tree(tree, min_cluster_size=MIN_CLUSTER_SIZE)[0]


def fast_plscan(workload: Workload) -> np.ndarray:
    """It builds the same hierarchy, but selects from it by another rule."""
    from fast_plscan import PLSCAN

    model = PLSCAN(min_samples=workload.min_pts - 1, num_threads=len(os.sched_getaffinity(0)))
    return model.fit_predict(workload.as_euclidean().points)


PEERS = {"quitefastmst": quitefastmst_and_fast_hdbscan, "fast_plscan": fast_plscan}


def time_peer(name: str, workload: Workload, budget: float, cap: float) -> Measurement:
    PEERS[name](workload.head(2_000))  # Numba compiles here, which is not measured.
    return measure(lambda: PEERS[name](workload), budget, cap)


def exact_tree(points: np.ndarray, min_pts: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each edge of a minimum spanning tree, and the furthest neighbour of each row."""
    from quitefastmst import mst_euclid

    _, edges, _, neighbours = mst_euclid(points, M=min_pts - 1)
    return edges, neighbours[:, -1]
