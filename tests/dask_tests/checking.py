"""Running on Dask, and comparing with brute force."""

import dask.array as da
import numpy as np

import dbscan
import reference


def chunked(points, pieces=4, seed=0):
    """Uneven chunks, of which the first is empty."""
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(points) + 1, pieces - 1))
    sizes = tuple(np.diff([0, 0, *cuts, len(points)]).tolist())
    return da.from_array(points, chunks=(sizes, *points.shape[1:]))


def count_tasks(labels, step):
    return sum(key[0].rpartition("-")[0] == f"dbscan-{step}" for key in labels.dask)


def check(points, eps, min_pts, *, partitions=4, **options):
    """Dask must use that many partitions or more, and give the labels of the reference."""
    lazy = dbscan.cluster(chunked(points), eps, min_pts, **options)
    assert count_tasks(lazy, "cluster") >= partitions
    labels = lazy.compute()
    assert labels.dtype == lazy.dtype == np.int64
    np.testing.assert_array_equal(labels, reference.cluster(points, eps, min_pts, **options))
    return labels


def scattered(rows=800, columns=2, seed=0):
    """One point to a unit of volume."""
    return np.random.default_rng(seed).random((rows, columns)) * rows ** (1 / columns)
