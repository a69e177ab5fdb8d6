"""The right labels for a workload, found without our library, and how far other labels differ."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN
from sklearn.neighbors import radius_neighbors_graph

from measuring import in_fresh_process
from workloads import Workload

# scikit-learn stores every pair of neighbours, at 8 bytes each.
MOST_PAIRS = 3e8
MOST_TREE_DIMS = 16
# Far wider than the rounding of a search, so that no neighbour is missed.
MARGIN = 1e-6


class Answer(NamedTuple):
    labels: np.ndarray
    core: np.ndarray


def answer(workload: Workload, folder: Path) -> Answer:
    """The answer is kept in `folder`, under a hash of the input and of this file."""
    digest = hashlib.sha256(np.ascontiguousarray(workload.points))
    digest.update(repr((workload.points.shape, workload[1:])).encode())
    digest.update(Path(__file__).read_bytes())
    path = folder / f"{digest.hexdigest()[:24]}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, **in_fresh_process(_solve, workload)._asdict())
    with np.load(path) as archive:
        return Answer(**archive)


def misplaced_rows(labels: np.ndarray, right: Answer) -> int:
    """Count rows wrongly called noise or not noise, and core rows in the wrong cluster.

    The numbering of clusters and a border row's choice among them are free.
    """
    wrong_noise = np.count_nonzero((labels < 0) != (right.labels < 0))
    rows = right.core & (labels >= 0)
    if not rows.any():
        return int(wrong_noise)
    overlap = coo_array((np.ones(rows.sum(), int), (right.labels[rows], labels[rows])))
    overlap.sum_duplicates()
    # Two clusters correspond if each is the other's largest overlap.
    best_column, best_row = overlap.argmax(axis=1).ravel(), overlap.argmax(axis=0).ravel()
    mutual = (best_column[overlap.row] == overlap.col) & (best_row[overlap.col] == overlap.row)
    return int(wrong_noise + overlap.data[~mutual].sum())


def _solve(workload: Workload) -> Answer:
    in_float64 = workload._replace(points=workload.points.astype(np.float64))
    points, eps, min_pts, _ = in_float64.as_euclidean()
    if points.shape[1] > MOST_TREE_DIMS:
        return by_brute_force(points, eps, min_pts)
    sample_counts = KDTree(points).query_ball_point(points[::100], eps, return_length=True)
    if sample_counts.mean() * len(points) > MOST_PAIRS:
        return by_nearest_neighbours(points, eps, min_pts)
    return _fit(DBSCAN(eps, min_samples=min_pts, algorithm="kd_tree", n_jobs=-1), points)


def _fit(model: DBSCAN, points: object) -> Answer:
    labels = model.fit_predict(points)
    core = np.zeros(len(labels), bool)
    core[model.core_sample_indices_] = True
    return Answer(labels, core)


def by_brute_force(points: np.ndarray, eps: float, min_pts: int) -> Answer:
    """Matrix products find the pairs; those close to eps are measured again from differences."""
    centred = points - points.mean(axis=0)
    graph = radius_neighbors_graph(centred, eps * (1 + MARGIN), mode="distance", n_jobs=-1).tocoo()
    close = graph.data > eps * (1 - MARGIN)
    graph.data[close] = np.linalg.norm(points[graph.row[close]] - points[graph.col[close]], axis=1)
    return _fit(DBSCAN(eps, min_samples=min_pts, metric="precomputed"), graph.tocsr())


def by_nearest_neighbours(points: np.ndarray, eps: float, min_pts: int) -> Answer:
    """For dense data: each row's nearest `min_pts` settle all but the links between clusters."""
    distances, nearest = KDTree(points).query(points, range(1, min_pts + 1), workers=-1)
    core = distances[:, -1] <= eps
    linked = (distances <= eps) & core[nearest]
    rank = np.cumsum(core) - 1
    rows, columns = np.nonzero(linked & core[:, None])
    fragments = _components(core.sum(), rank[rows], rank[nearest[rows, columns]])

    labels = np.full(len(points), len(points))
    labels[core] = _join_fragments(points[core], fragments, eps)
    # A row that is not core has all its neighbours among its nearest.
    labels[~core] = np.where(linked[~core], labels[nearest[~core]], len(points)).min(axis=1)
    return Answer(np.where(labels < len(points), labels, -1), core)


def _join_fragments(points: np.ndarray, fragments: np.ndarray, eps: float) -> np.ndarray:
    """Two fragments' numbers differ in some bit, so a search across each bit finds any link."""
    for bit in range(int(fragments.max(initial=0)).bit_length()):
        side = (fragments >> bit & 1).astype(bool)
        distances, nearest = KDTree(points[side]).query(
            points[~side], distance_upper_bound=eps * (1 + MARGIN), workers=-1
        )
        found = distances <= eps
        if found.any():
            ends = fragments[~side][found], fragments[side][nearest[found]]
            joined = _components(fragments.max() + 1, *ends)[fragments]
            return _join_fragments(points, joined, eps)
    return fragments


def _components(nodes: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """SciPy numbers components in the order of their lowest node, as DBSCAN does clusters."""
    edges = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(nodes, nodes))
    return connected_components(edges, directed=False)[1]
