import math

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import dbscan

SHAPES = {
    "moons": make_moons(1000, noise=0.06, random_state=0),
    "rings": make_circles(1000, noise=0.04, factor=0.5, random_state=0),
    "unequal": make_blobs(
        900, centers=[[0, 0], [9, 0], [0, 12]], cluster_std=[0.3, 0.8, 1.4], random_state=0
    ),
    "wide": make_blobs(600, 30, centers=5, random_state=0),
}
MOONS, MOON_LABELS = SHAPES["moons"]


def score(points, truth, min_pts=5, **options):
    eps = dbscan.suggest_eps(points, min_pts, **options)
    assert type(eps) is float
    return adjusted_rand_score(truth, dbscan.cluster(points, eps, min_pts, **options))


@pytest.mark.parametrize("noise", [0, 200])
@pytest.mark.parametrize("shape", SHAPES)
def test_close_to_the_best_eps(shape, noise):
    points, truth = SHAPES[shape]
    size = noise, points.shape[1]
    strays = np.random.default_rng(0).uniform(1.5 * points.min(0), 1.5 * points.max(0), size)
    points, truth = np.vstack([points, strays]), np.append(truth, [-1] * noise)
    tried = (dbscan.cluster(points, eps, 10) for eps in np.geomspace(0.02, 20, 50))
    assert score(points, truth, 10) > max(adjusted_rand_score(truth, one) for one in tried) - 0.1


@pytest.mark.parametrize("scale", [2.0**-800, 2.0**800])
def test_follows_the_scale(scale):
    assert dbscan.suggest_eps(MOONS * scale, 5) / scale == dbscan.suggest_eps(MOONS, 5)


def test_far_outliers_and_missing_rows_do_not_matter():
    points = np.vstack([MOONS, [[1e9, 0], [0, -1e12], [np.nan, 0]]])
    assert score(points, np.append(MOON_LABELS, [-1] * 3), nan="noise") > 0.95


@pytest.mark.parametrize("copies", [2, 3, 5, 12, 60])
def test_repeated_points(copies):
    assert score(MOONS.repeat(copies, axis=0), MOON_LABELS.repeat(copies)) > 0.9


@pytest.mark.parametrize("min_pts", [1, 2])
def test_least_min_pts(min_pts):
    assert score(MOONS, MOON_LABELS, min_pts) > 0.9


@pytest.mark.parametrize("most", [3, 30])
def test_weights_act_as_repeats(most):
    weights = np.random.default_rng(0).integers(0, most, len(MOONS))
    repeated = dbscan.suggest_eps(MOONS.repeat(weights, axis=0), 8)
    assert dbscan.suggest_eps(MOONS, 8, weights=weights) == pytest.approx(repeated, rel=0.1)


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (MOONS, {"metric": "manhattan"}),
        (MOONS, {"metric": "chebyshev"}),
        (MOONS, {"metric": "minkowski", "p": 3}),
        (MOONS / 100, {"metric": "geo"}),
        (MOONS / 100, {"metric": "haversine"}),
        (np.insert(MOONS, 2, 10, axis=1), {"metric": "cosine"}),
        (MOONS % 4, {"period": 4}),
    ],
)
@pytest.mark.parametrize("copies", [1, 6])
def test_every_metric(points, options, copies):
    assert score(points.repeat(copies, axis=0), MOON_LABELS.repeat(copies), **options) > 0.9


def test_small_tight_clusters_that_are_far_apart():
    centres = 3 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    points, truth = make_blobs(
        210, centers=centres, cluster_std=[0.05, *[0.35] * 6], random_state=0
    )
    assert score(points, truth) == score(points, truth, 10) == 1


def test_classes_that_touch_are_not_one_cluster():
    assert score(*load_digits(return_X_y=True)) > 0.5


@pytest.mark.parametrize("dims", [2, 8])
def test_one_blob_stays_whole(dims):
    points = np.random.default_rng(0).normal(size=(2000, dims))
    assert dbscan.fit(points, dbscan.suggest_eps(points, 5), 5).sizes.max() > 1800


@pytest.mark.parametrize("kept_apart_by", ["groups", "times"])
def test_sets_that_overlap_in_space(kept_apart_by):
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 10, (40, 1, 2)) + np.array([[0, 0], [5, 0]])
    points = centres.reshape(-1, 2).repeat(15, axis=0) + rng.normal(0, 0.3, (1200, 2))
    options = {kept_apart_by: np.arange(40).repeat(30)}
    options |= {"time_eps": 0.5} if kept_apart_by == "times" else {}
    assert score(points, np.arange(80).repeat(15), **options) == 1
    eps = dbscan.suggest_eps(points, 5, **options)
    assert dbscan.sweep(points, [eps], 5, **options).n_clusters == [80]


def test_the_order_of_the_rows_does_not_matter():
    rounded = MOONS.round(1)
    assert dbscan.suggest_eps(rounded, 5) == dbscan.suggest_eps(rounded[::-1], 5)
    assert score(rounded, MOON_LABELS) > 0.9


@pytest.mark.parametrize("unit", [1e3, 1e200])
def test_very_unequal_weights(unit):
    weights = unit * np.random.default_rng(0).lognormal(0, 1.5, len(MOONS))
    assert score(MOONS, MOON_LABELS, weights=weights) > 0.9


def test_heavy_places_stay_apart():
    assert score(np.repeat([0, 7], 20_000), np.repeat([0, 1], 20_000)) == 1


def test_lattices_hold_together():
    square = np.argwhere(np.ones((12, 12)))
    assert score(np.vstack([square, square + 20]), np.repeat([0, 1], 144)) > 0.9


@pytest.mark.parametrize("points", [[3], [3] * 50, [0, 1], [0, 5e-324], [-8e307, 8e307]])
def test_always_positive_and_finite(points):
    assert 0 < dbscan.suggest_eps(points, min(len(points), 2)) < math.inf


@pytest.mark.parametrize(
    ("points", "options"),
    [([], {}), ([0, 1], {}), ([0, 1, np.nan], {"nan": "noise"}), ([0, 1, 2], {"weights": [0] * 3})],
)
def test_too_few_points_for_any_cluster(points, options):
    with pytest.raises(ValueError, match=r"min_pts of 3.*no eps gives a cluster"):
        dbscan.suggest_eps(points, 3, **options)
