"""Plain Euclidean clustering, on every route through the engine."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dbscan
import reference
from comparing import assert_exact, assert_gives, assert_mixed, blobs, typical_eps

SHAPES = {
    "far outliers": lambda rng, x: np.vstack([x, 10.0 ** rng.integers(6, 300, (5, x.shape[1]))]),
    "heavy tails": lambda rng, x: rng.standard_cauchy(x.shape) ** 3,
    "repeats": lambda rng, x: x[rng.zipf(1.3, len(x)) % len(x)],
    "lattice": lambda _, x: np.round(x * 2),
    "sorted": lambda _, x: x[np.argsort(x[:, 0])],
    "one live axis": lambda _, x: x * (np.arange(x.shape[1]) == 1),
    "far from the origin": lambda _, x: x + 1e12,
}


@pytest.mark.parametrize(
    ("dims", "rows"),
    {
        1: 2000,
        2: 2500,
        3: 2000,
        4: 1500,
        5: 1500,
        8: 1200,
        16: 1000,
        33: 800,
        64: 700,
        200: 500,
        768: 300,
    }.items(),
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_blobs(rng, dims, rows, dtype):
    points = blobs(rng, rows, dims).astype(dtype)
    assert_mixed(assert_exact(points, typical_eps(points, 6), 6))


@pytest.mark.parametrize("dims", [1, 2, 3, 5, 16, 33])
def test_sizes_around_a_leaf(rng, dims):
    for rows in (1, 2, 3, 7, 8, 9, 31, 33, 63, 64, 65, 127, 128, 129, 257):
        points = blobs(rng, rows, dims)
        assert_exact(points, typical_eps(points, 3), 3)


@pytest.mark.parametrize("dims", [2, 3, 5, 33])
@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shapes(rng, shape, dims):
    points = SHAPES[shape](rng, blobs(rng, 600, dims))
    assert_exact(points, typical_eps(points, 5), 5)


@pytest.mark.parametrize("dims", [2, 5, 33])
def test_eps_and_min_pts_from_tiny_to_huge(rng, dims):
    points = blobs(rng, 400, dims)
    for eps, min_pts in itertools.product([5e-324, 0.4, 3, 30, 1e308], [1, 2, 70, 400, 2**40]):
        assert_exact(points, eps, min_pts)


@pytest.mark.parametrize("dims", [2, 5, 33])
@pytest.mark.parametrize("exponent", [-1000, -540, -140, 140, 540, 1000])
def test_scale_changes_nothing(rng, dims, exponent):
    points = blobs(rng, 300, dims)
    eps = typical_eps(points, 4)
    expected = reference.fit(points, eps, 4)
    assert_gives(expected, np.ldexp(points, exponent), np.ldexp(eps, exponent), 4)


@pytest.mark.parametrize("dims", [1, 2, 5, 33])
def test_both_ends_of_float64_at_once(dims):
    line = [-1.7e308, -1.7e308, 0, 5e-324, 1.5e-323, 1, 1.7e308]
    points = np.pad(np.array(line)[:, None], [(0, 0), (dims - 1, 0)])
    assert assert_exact(points, 5e-324, 2).labels.tolist() == [0, 0, 1, 1, -1, -1, -1]
    assert assert_exact(points, 1.7e308, 6).core.tolist() == [True] * 6 + [False]


@pytest.mark.parametrize("dims", [1, 3, 5])
def test_coordinates_that_make_a_deep_tree(dims):
    assert_exact(np.tile(2.0 ** np.arange(1000)[:, None], dims), 100, 3)


@pytest.mark.parametrize(
    ("dims", "rows"),
    [(1, 12_000), (2, 40_000), (3, 30_000), (4, 20_000), (8, 15_000), (16, 10_000)],
)
def test_large_input_matches_scikit_learn(rng, dims, rows):
    sklearn = pytest.importorskip("sklearn.cluster")
    points = blobs(rng, rows, dims)
    eps = typical_eps(points, 10) * 1.001
    theirs = sklearn.DBSCAN(eps, min_samples=10, algorithm="kd_tree").fit(points)
    expected = reference.Result(theirs.labels_, np.isin(range(rows), theirs.core_sample_indices_))
    assert_mixed(assert_gives(expected, points, eps, 10, thread_counts=[1, 2, 5, 64]))
    assert_array_equal(dbscan.cluster(points, eps, 10), theirs.labels_)
