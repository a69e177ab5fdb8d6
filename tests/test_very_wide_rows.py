"""Rows of thousands of columns, which float32 sums in blocks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import dbscan
import reference
from comparing import assert_gives, capped_at, instruction_sets

SCIPY_NAMES = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}
SHAPES = [(metric, 150, dims) for metric in SCIPY_NAMES for dims in (700, 2100)]


@pytest.mark.parametrize(("metric", "rows", "dims"), [*SHAPES, ("euclidean", 40, 70_000)])
def test_eps_in_the_thick_of_all_distances(rng, metric, rows, dims):
    points = rng.standard_normal((rows, dims), dtype=np.float32)
    apart = cdist(points, points, SCIPY_NAMES[metric])
    fourth = np.sort(apart)[:, 3]
    eps = np.sort(fourth)[rows // 3] * (1 + 1e-10)
    expected = reference.fit(apart, eps, 4, metric="precomputed")
    assert 0 < expected.core.sum() < (expected.labels >= 0).sum()
    result = assert_gives(expected, points, eps, 4, metric=metric, thread_counts=[3])
    assert_array_equal(result.predict(points[:20]), result.labels[:20])
    assert_allclose(dbscan.k_distances(points, 4, metric=metric), fourth, rtol=1e-11)


@pytest.mark.parametrize("k", [5, 100])
def test_k_distances_of_one_hot_rows(rng, k):
    points = np.hstack([np.eye(12)[rng.integers(12, size=1100)] for _ in range(5)])
    expected = np.sort(cdist(points, points))[:, k - 1]
    for instruction_set in instruction_sets():
        with capped_at(instruction_set):
            assert_array_equal(dbscan.k_distances(points, k), expected)
