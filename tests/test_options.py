"""What each option means, at its edges."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import dbscan
import reference
from comparing import assert_exact, assert_mixed, blobs, typical_eps

HALF_THE_GLOBE = math.pi * reference.EARTH_RADIUS


def labels(points, eps, min_pts, **options):
    return assert_exact(points, eps, min_pts, **options).labels.tolist()


@pytest.mark.parametrize(
    ("metric", "p"),
    [
        ("manhattan", None),
        ("chebyshev", None),
        ("minkowski", 3),
        ("cosine", None),
        ("haversine", None),
    ],
)
def test_metrics_match_scikit_learn(rng, metric, p):
    sklearn = pytest.importorskip("sklearn.cluster")
    points = blobs(rng, 800, 2 if metric == "haversine" else 4) / 10
    options = {"metric": metric} | ({"p": p} if p else {})
    eps, weights = typical_eps(points, 5, **options) * 1.001, rng.integers(3, size=800)
    result = assert_exact(points, eps, 5, weights=weights, **options)
    theirs = sklearn.DBSCAN(eps, min_samples=5, **options).fit(points, sample_weight=weights)
    assert_array_equal(result.labels, theirs.labels_)
    assert_mixed(result)


def test_minkowski_tie_on_integers():
    assert labels([(0, 0, 0), (3, 4, 5)], 6, 2, metric="minkowski", p=3) == [0, 0]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_large_power_does_not_overflow(scale):
    points = np.array([(0, 0), (9, 9), (20, 9)]) * scale
    assert dbscan.cluster(points, 10 * scale, 2, metric="minkowski", p=5000).tolist() == [0, 0, -1]


@pytest.mark.parametrize("dims", [2, 5, 40])
def test_cosine_of_zero_and_opposite_rows(dims):
    points = np.pad([(0, 0), (0, 0), (1, 0), (-1, 0)], [(0, 0), (0, dims - 2)])
    assert labels(points, 0.99, 1, metric="cosine") == [0, 1, 2, 3]
    assert labels(points, 1, 4, metric="cosine") == [0, 0, 0, 0]
    assert labels(points[2:], 1.99, 2, metric="cosine") == [-1, -1]
    assert labels(points[2:], 2, 2, metric="cosine") == [0, 0]


def test_one_place_under_two_names():
    points = [(90, 0), (90, 77), (-90, 5), (-90, -120), (10, 180), (10, -180)]
    assert labels(points, 1e-12, 2, metric="geo") == [0, 0, 1, 1, 2, 2]
    assert labels([(10, 350), (10, -10)], 0.001, 2, metric="geo") == [0, 0]


@pytest.mark.parametrize("metres", [0.01, 1, 1e3, 1e6, 0.99 * HALF_THE_GLOBE])
def test_geo_from_centimetres_to_half_the_globe(metres):
    points = [(-89.5, 33), (-89.5 + math.degrees(metres / reference.EARTH_RADIUS), 33)]
    assert labels(points, metres * 1.0001, 2, metric="geo") == [0, 0]
    assert labels(points, metres * 0.9999, 2, metric="geo") == [-1, -1]


@pytest.mark.parametrize("eps", [HALF_THE_GLOBE, 2 * HALF_THE_GLOBE, 1e300])
def test_half_the_globe_reaches_the_antipode(eps):
    assert labels([(12, 34), (-12, -146)], eps, 2, metric="geo") == [0, 0]


def test_period_with_an_open_axis():
    points = [(0, 0), (9.9, 0), (0, 9.9), (-20.1, 0)]
    assert labels(points, 0.5, 2, period=[10, None]) == [0, 0, -1, 0]


@pytest.mark.parametrize("eps", [0.5, 0.6, 7])
def test_a_neighbour_counts_once_however_small_the_box(eps):
    assert labels([0, 0.5, -1e-20], eps, 4, period=1) == [-1] * 3


def test_weights_are_summed_exactly():
    assert labels([0] * 10, 1, 1, weights=[0.1] * 10) == [0] * 10  # Added in turn, they fall short.
    assert labels([0] * 3, 1, 1, weights=[1e100, 1, -1e100]) == [0] * 3


def test_a_negative_weight_undoes_a_full_count():
    assert labels([0] * 200 + [1], 1, 3, weights=[1] * 200 + [-198]) == [-1] * 201


def test_a_weightless_row_can_be_core():
    assert assert_exact([0, 1, 2], 1, 2, weights=[1, 0, 1]).core.tolist() == [False, True, False]


def test_many_small_groups(rng):
    groups = rng.permutation(np.repeat(np.arange(30_000), 3))
    result = dbscan.fit(rng.random((len(groups), 2)), 2, 3, groups=groups)
    assert result.sizes.tolist() == [3] * 30_000
    assert len(set(zip(groups.tolist(), result.labels.tolist(), strict=True))) == 30_000


@pytest.mark.parametrize("dims", [2, 5])
def test_nearest_borders_do_not_depend_on_row_order(rng, dims):
    points = np.pad(rng.integers(30, size=(900, 2)), [(0, 0), (dims - 2, 0)])
    result = assert_exact(points, 1, 5, border="nearest")
    assert_mixed(result)
    for _ in range(3):
        order = rng.permutation(len(points))
        shuffled = dbscan.cluster(points[order], 1, 5, border="nearest")
        pairs = set(zip(result.labels[order], shuffled, strict=True))
        assert len(pairs) == len(set(shuffled)) == result.n_clusters + 1


def test_the_border_of_a_dropped_cluster_joins_no_other():
    points = [0, 1, 2, 4, 14, 23, 25, 26, 27, 28, 29]
    result = assert_exact(points, 10, 4, min_cluster_size=6)
    assert result.labels.tolist() == result.predict(points).tolist() == [-1] * 5 + [0] * 6


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dims", [2, 5, 40])
def test_rows_that_are_all_missing(bad, dims):
    assert labels(np.full((100, dims), bad), 1, 1, nan="noise") == [-1] * 100


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.coo_matrix])
def test_sparse_layouts(rng, layout, kind):
    points = blobs(rng, 200, 2)
    apart = cdist(points, points)
    graph = kind(apart * (apart < 1)).asformat(layout)
    expected = reference.cluster(points, 0.5, 4)
    assert_array_equal(dbscan.cluster(graph, 0.5, 4, metric="precomputed"), expected)


def test_a_stored_zero_is_a_neighbour_and_a_stored_diagonal_counts_as_given():
    graph = sparse.coo_array(([0, 0, 9], ([0, 1, 2], [1, 0, 2])), shape=(4, 4))
    assert labels(graph, 1, 1, metric="precomputed") == [0, 0, -1, 1]


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i8", "u1", "O"])
def test_dense_distances_of_any_type(dtype):
    apart = np.array([[0, 1, 9], [1, 0, 9], [9, 9, 0]], dtype=dtype).T
    assert labels(apart, 1, 2, metric="precomputed") == [0, 0, -1]


def test_distances_of_a_missing_point():
    points = np.array([[0], [np.nan], [1], [9]])
    apart = cdist(points, points)
    result = dbscan.fit(apart, 1, 2, metric="precomputed", nan="noise")
    assert result.labels.tolist() == result.predict(apart).tolist() == [0, -1, 0, -1]
    assert result.predict([0, 0, 0, np.nan]).tolist() == [-1]
