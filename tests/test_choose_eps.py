import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import haversine_distances

import dbscan
import reference

NORMS = [
    {},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski", "p": 3},
]
SPACES = [
    *((dims, norm) for dims in (1, 2, 3, 7, 20) for norm in NORMS),
    *((200, norm) for norm in NORMS[:3]),
    (3, {"metric": "minkowski", "p": 1.5}),
    *((dims, {**norm, "period": 5}) for dims in (1, 3, 20) for norm in NORMS),
    (3, {"period": [4, None, 7.5]}),
    *((dims, {"metric": "cosine"}) for dims in (1, 2, 7, 20, 200)),
    (2, {"metric": "geo"}),
    (2, {"metric": "haversine"}),
]


def in_every_space(test):
    names = [f"{dims}d-{'-'.join(map(str, options.values()))}" for dims, options in SPACES]
    test = pytest.mark.parametrize(("dims", "options"), SPACES, ids=names)(test)
    return pytest.mark.parametrize("kind", ["plain", "tied", "weighted"])(test)


def make(dims, options, kind):
    """Blobs with repeats. "tied" lies on a lattice; "weighted" has missing rows too."""
    rng = np.random.default_rng([dims, len(kind)])
    points = rng.normal(0, 3, (4, dims))[rng.integers(0, 4, 150)] + rng.normal(0, 1, (150, dims))
    points[:25] = points[rng.integers(25, 29, 25)]
    if kind == "tied":
        points = points.round().astype(np.float32)
    if options.get("metric") in ("geo", "haversine"):
        points = points.clip(-9, 9) * (np.array([10, 20]) if options["metric"] == "geo" else 0.17)
    if kind == "weighted":
        weights = rng.choice([0, 0.1, 0.3, 1, 2.5, 6], 150)
        points[40, 0], points[41, -1], weights[42] = np.nan, np.inf, np.nan
        options = {**options, "weights": weights, "nan": "noise"}
    return points, options


def telling_eps(distances, count, options):
    """Some of the k-distances themselves, and the float just below each."""
    values = np.unique(distances[(distances > 1e-100) & np.isfinite(distances)])
    values = values[:: len(values) // count + 1]
    return [
        *values,
        *np.nextafter(values, 0),
        1e-3,
        np.pi if options.get("metric") == "haversine" else 1e8,
    ]


def assert_core_masks(points, min_pts, options, fit, count):
    distances = dbscan.k_distances(points, min_pts, **options)
    for eps in telling_eps(distances, count, options):
        assert_array_equal(distances <= eps, fit(points, eps, min_pts, **options).core, str(eps))


def assert_sweep(points, min_pts, options, fit, count):
    values = telling_eps(dbscan.k_distances(points, min_pts, **options), count, options)
    found = dbscan.sweep(points, values, min_pts, **options)
    runs = [fit(points, eps, min_pts, **options) for eps in values]
    assert_array_equal(found.eps, values)
    assert_array_equal(found.n_clusters, [run.labels.max() + 1 for run in runs])
    assert_array_equal(found.n_core, [run.core.sum() for run in runs])
    assert_array_equal(found.n_noise, [np.sum(run.labels == -1) for run in runs])


def oracle(options):
    """NumPy's powers and sines may differ from the engine's in the last bit, which we probe."""
    inexact = options.get("metric") in ("minkowski", "geo", "haversine")
    return dbscan.fit if inexact else reference.fit


@in_every_space
def test_k_distances_give_the_core_mask(dims, options, kind):
    points, options = make(dims, options, kind)
    assert_core_masks(points, 5, options, oracle(options), 3)
    assert_core_masks(points, 70, options, dbscan.fit, 10)


@in_every_space
def test_sweep_equals_separate_runs(dims, options, kind):
    points, options = make(dims, options, kind)
    assert_sweep(points, 5, options, oracle(options), 3)
    assert_sweep(points, 2, options, dbscan.fit, 10)


@pytest.mark.parametrize("p", [1.5, 3])
def test_minkowski_k_distances_match_the_formula(p):
    points = np.random.default_rng(0).normal(size=(100, 4))
    apart = np.linalg.norm(points[:, None] - points, ord=p, axis=2)
    found = dbscan.k_distances(points, 6, metric="minkowski", p=p)
    assert_allclose(found, np.sort(apart)[:, 5], rtol=1e-13)


def test_spherical_k_distances_match_the_formula():
    points = np.random.default_rng(0).uniform([-90, -180], [90, 180], (100, 2))
    angles = np.sort(haversine_distances(np.radians(points)))[:, 5]
    assert_allclose(dbscan.k_distances(np.radians(points), 6, metric="haversine"), angles)
    assert_allclose(dbscan.k_distances(points, 6, metric="geo"), angles * reference.EARTH_RADIUS)


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize(
    ("rows", "dims", "options"),
    [
        (30_000, 2, {}),
        (20_000, 3, {"period": 9}),
        (5000, 12, {"metric": "manhattan"}),
        (2000, 96, {}),
        (2000, 96, {"metric": "cosine"}),
    ],
)
def test_many_leaves_and_threads(rows, dims, options, threads):
    rng = np.random.default_rng(dims)
    points = rng.normal(0, 4, (20, dims))[rng.integers(0, 20, rows)] + rng.normal(size=(rows, dims))
    options = {**options, "threads": threads}
    assert_core_masks(points, 8, options, dbscan.fit, 3)
    assert_sweep(points, 8, options, dbscan.fit, 4)


@pytest.mark.parametrize("scale", [2.0**-900, 1, 2.0**900])
def test_k_distances_by_hand(scale):
    points = np.array([0, 1, 3, 3, 10]) * scale
    assert_array_equal(dbscan.k_distances(points, 1), 0)
    assert_array_equal(dbscan.k_distances(points, 2), np.array([1, 1, 0, 0, 7]) * scale)
    assert_array_equal(dbscan.k_distances(points, 5), np.array([10, 9, 7, 7, 10]) * scale)
    assert_array_equal(dbscan.k_distances(points, 6), math.inf)
    assert_array_equal(dbscan.k_distances(points, 2**62), math.inf)


def test_large_integers_are_exact_or_refused():
    assert_array_equal(dbscan.k_distances(2**60 + np.array([0, 1, 4]), 2), [1, 1, 3])
    wide = np.array([0, 5, 2**62, 2**62 + 1])
    with pytest.raises(ValueError, match="too wide a range"):
        dbscan.k_distances(wide, 2)
    with pytest.raises(ValueError, match="too wide a range"):
        dbscan.sweep(wide, [2], 2)


def test_empty_input():
    assert dbscan.k_distances(np.empty((0, 2)), 3).shape == (0,)
    assert_array_equal(dbscan.sweep(np.empty((0, 2)), [1, 2], 3).n_clusters, [0, 0])
    assert dbscan.sweep([0, 1], [], 1).n_noise.shape == (0,)


def test_sweep_keeps_order_and_repeats_and_pickles():
    found = pickle.loads(pickle.dumps(dbscan.sweep([0, 1, 3, 4], iter([2, 0.5, 1, 2]), 2)))
    assert_array_equal(found.n_clusters, [1, 0, 2, 1])
    header, first, *_ = repr(found).splitlines()
    assert header.split() == ["eps", "n_clusters", "n_core", "n_noise", "largest_share"]
    assert first.split()[:4] == ["2", "1", "4", "0"]
    with pytest.raises(ValueError, match="format 99"):
        found.__setstate__({"version": 99})


def test_progress_reaches_one():
    first, second = [], []
    dbscan.k_distances([0, 1, 2], 2, progress=first.append)
    dbscan.sweep([0, 1, 2], [1], 2, progress=second.append)
    assert first[-1] == second[-1] == 1


@pytest.mark.parametrize(
    "search",
    [
        dbscan.k_distances,
        dbscan.suggest_eps,
        lambda points, min_pts, **options: dbscan.sweep(points, [1], min_pts, **options),
    ],
)
@pytest.mark.parametrize(
    ("points", "min_pts", "options", "message"),
    [
        ([0, 1], 0, {}, "min_pts"),
        ([0, np.nan], 1, {}, "row 1"),
        ([0, 1], 1, {"weights": [1, -2]}, r"negative value -2\.0 in row 1"),
        (np.zeros((2, 3)), 1, {"metric": "precomputed"}, "square matrix"),
        ([[120, 0]], 1, {"metric": "geo"}, "latitude"),
    ],
)
def test_bad_input_is_named(search, points, min_pts, options, message):
    with pytest.raises(ValueError, match=message):
        search(points, min_pts, **options)


@pytest.mark.parametrize("values", [0.5, "1", None, [1, 0], [np.inf], [np.nan], [[1, 2]], ["1"]])
def test_bad_eps_values_are_named(values):
    with pytest.raises((TypeError, ValueError), match="eps_values"):
        dbscan.sweep([0, 1], values, 1)
