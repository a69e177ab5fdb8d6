"""Checks labels of sparse rows and bits by brute force, from a sample of the rows."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from workloads import Workload

SAMPLE = 200
LARGEST_CHECKED_CLUSTER = 300


def distances_to(rows: Any, metric: str) -> Any:
    """A function from a row's number to its distances from all of `rows`."""
    if not sparse.issparse(rows):
        words = np.ascontiguousarray(rows).view(np.uint64)
        sizes = np.bitwise_count(words).sum(axis=1)

        def between_bits(row: int) -> np.ndarray:
            used = np.flatnonzero(words[row])
            shared = np.bitwise_count(words[:, used] & words[row, used]).sum(axis=1)
            differing = sizes + sizes[row] - 2 * shared
            among = 8 * rows.shape[1] if metric == "hamming" else np.maximum(differing + shared, 1)
            return differing / among

        return between_bits

    rows = sparse.csr_array(rows != 0 if metric == "jaccard" else rows, dtype=np.float64)
    columns, count = rows.tocsc(), rows.shape[0]
    sizes = (rows * rows if metric == "cosine" else abs(rows)).sum(axis=1)

    def between_sparse_rows(row: int) -> np.ndarray:
        """No value is negative."""
        span = slice(*rows.indptr[row : row + 2])
        others = columns[:, rows.indices[span]]
        own = rows.data[span].repeat(np.diff(others.indptr))
        terms = own * others.data if metric == "cosine" else np.minimum(own, others.data)
        shared = np.bincount(others.indices, terms, count)
        if metric == "cosine":
            return 1 - shared / np.sqrt(np.maximum(sizes * sizes[row], 1e-300))
        differing = sizes + sizes[row] - 2 * shared
        return differing / np.maximum(differing + shared, 1) if metric == "jaccard" else differing

    return between_sparse_rows


def faults(workload: Workload, labels: np.ndarray, core: np.ndarray) -> int:
    """Count the sampled rows that break DBSCAN's definition, and their clusters that fall apart."""
    points, eps, min_pts, metric = workload
    distances = distances_to(points, metric)
    sample = np.random.default_rng(0).choice(len(labels), min(SAMPLE, len(labels)), replace=False)
    found = 0
    for row in sample:
        near = distances(row) <= eps
        near[row] = True
        touched = np.unique(labels[near & core])
        right = core[row] == (np.count_nonzero(near) >= min_pts)
        right &= labels[row] == (touched[0] if touched.size else -1)
        found += not right or (core[row] and touched.size > 1)
    for label in np.unique(labels[sample][core[sample]])[: SAMPLE // 4]:
        members = np.flatnonzero(core & (labels == label))
        if len(members) <= LARGEST_CHECKED_CLUSTER:
            inside = distances_to(points[members], metric)
            graph = np.array([inside(row) <= eps for row in range(len(members))])
            found += connected_components(sparse.csr_array(graph))[0] > 1
    return int(found)
