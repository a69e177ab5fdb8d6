"""The filters for wide rows under norms other than the Euclidean one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dbscan
import reference
from comparing import (
    a_hair_off,
    assert_close_calls_go_both_ways,
    assert_exact,
    assert_gives,
    assert_mixed,
    blobs,
    typical_eps,
)

ANCHORS = {
    "within the window of the bytes": lambda rng, shape: rng.random(shape),
    "mostly clamped": lambda rng, shape: rng.standard_cauchy(shape) * 5,
    "one-sided": lambda rng, shape: rng.exponential(size=shape) + 1e6,
}


@pytest.mark.parametrize("dims", [16, 21, 150])
@pytest.mark.parametrize("kind", ANCHORS)
@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
def test_sifted_pairs_a_rounding_away_from_eps(rng, metric, kind, dims):
    anchors = ANCHORS[kind](rng, (250, dims))
    steps = rng.normal(size=anchors.shape)
    steps /= np.linalg.norm(steps, ord=reference.POWERS[metric], axis=1, keepdims=True)
    eps = 0.11 * dims if metric == "manhattan" else 0.31
    points = np.vstack([anchors, anchors + eps * steps * a_hair_off(rng, len(anchors))])
    assert_close_calls_go_both_ways(assert_exact(rng.permutation(points), eps, 2, metric=metric))


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
@pytest.mark.parametrize("border", ["first", "nearest"])
def test_sifting_with_options_and_new_points(rng, metric, border):
    points = blobs(rng, 1200, 40)
    options = {"metric": metric, "border": border, "groups": rng.integers(2, size=1200)}
    eps = typical_eps(points, 10, metric)
    result = assert_exact(points, eps, 5, weights=rng.uniform(0.5, 1.5, 1200), **options)
    assert_mixed(result)
    assert_array_equal(result.predict(points, groups=options["groups"]), result.labels)


@pytest.mark.parametrize("dims", [3, 17, 128, 300])
@pytest.mark.parametrize("p", [1.01, 1.5, 3, 5.5, 60, 1000, 2000])
@pytest.mark.parametrize(("scale", "period"), [(1, None), (1, 7), (1e-250, None), (1e280, None)])
def test_minkowski_pairs_on_both_sides_of_the_screen(rng, dims, p, scale, period):
    anchors = rng.normal(size=(60, dims)) * 3
    steps = rng.normal(size=anchors.shape) * 10 ** rng.uniform(-3, 0, anchors.shape)
    steps[::3, 2:] = 0
    steps[1::3] = np.sign(steps[1::3])
    steps /= np.abs(steps).max(axis=1, keepdims=True)
    steps /= np.linalg.norm(steps, ord=p, axis=1, keepdims=True)
    excess = rng.choice([-1, 1], 60) * 10 ** rng.uniform(-9, -2, 60)
    points = np.vstack([anchors, anchors + steps * (1 + excess[:, None]) / 1000]) * scale
    expected = reference.Result(
        np.tile(np.where(excess < 0, np.cumsum(excess < 0) - 1, -1), 2), np.tile(excess < 0, 2)
    )
    assert_gives(expected, points, scale / 1000, 2, metric="minkowski", p=p, period=period)


@pytest.mark.parametrize("p", [1.5, 3])
def test_minkowski_on_wide_sparse_rows(rng, p):
    """No plain norm tells these pairs apart, so the screen meets nearly all of them."""
    points = rng.random((300, 200)) * (rng.random((300, 200)) < 0.05)
    apart = reference.distances(points, points, 0.5, "minkowski", p)[0] ** (1 / p)
    options = {"metric": "minkowski", "p": p}
    assert_allclose(dbscan.k_distances(points, 4, **options), np.sort(apart)[:, 3], rtol=1e-13)
    values = np.quantile(apart, [0.01, 0.02, 0.05]) * 1.0001
    fits = [assert_exact(points, eps, 4, border="nearest", **options) for eps in values]
    swept = dbscan.sweep(points, values, 4, **options)
    assert_array_equal(swept.n_clusters, [fit.n_clusters for fit in fits])
    assert_array_equal(swept.n_noise, [(fit.labels < 0).sum() for fit in fits])
