"""The fast filters, where their error bounds are weakest."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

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
    unit,
)


def low_rank(rng, rows, dims):
    return rng.normal(size=(rows, 2)) @ rng.normal(size=(2, dims)) * 10


def with_outliers(rng, rows, dims):
    points = rng.normal(size=(rows, dims))
    points[:4] *= [[1e4], [1e7], [1e12], [1e30]]
    return points


ANCHORS = {
    "isotropic": lambda rng, *shape: rng.normal(size=shape),
    "common offset": lambda rng, *shape: rng.normal(size=shape) + 1e7,
    "wide beside eps": lambda rng, *shape: rng.normal(size=shape) * 3e3,
    "vast beside eps": lambda rng, *shape: rng.normal(size=shape) * 1e9,
    "column scales": lambda rng, *shape: rng.normal(size=shape) * np.logspace(-6, 5, shape[1]),
    "huge outliers": with_outliers,
    "rank-deficient": low_rank,
}


@pytest.mark.parametrize("dims", [4, 16, 33, 64, 200, 768])
@pytest.mark.parametrize("kind", ANCHORS)
def test_pairs_a_rounding_away_from_eps(rng, kind, dims):
    pairs = 200 if dims < 200 else 100
    anchors = ANCHORS[kind](rng, pairs, dims)
    steps = rng.normal(size=anchors.shape)
    steps[::2] = np.roll(anchors, 1, axis=0)[::2] - anchors[::2]  # Along the principal directions.
    points = np.vstack([anchors, anchors + 0.3 * unit(steps) * a_hair_off(rng, pairs)])
    assert_close_calls_go_both_ways(assert_exact(rng.permutation(points), 0.3, 2))


@pytest.mark.parametrize("dims", [8, 33, 200, 768])
@pytest.mark.parametrize("eps", [1e-12, 1e-5, 0.01])
def test_cosine_pairs_a_rounding_away_from_eps(rng, dims, eps):
    anchors = unit(rng.normal(size=(120, dims)))
    across = rng.normal(size=anchors.shape)
    across = unit(across - anchors * (across * anchors).sum(axis=1, keepdims=True))
    angles = 2 * np.arcsin(np.sqrt(eps / 2)) * a_hair_off(rng, len(anchors))
    points = np.vstack([anchors, anchors * np.cos(angles) + across * np.sin(angles)])
    points *= 10 ** rng.uniform(-200, 200, (len(points), 1))
    assert_close_calls_go_both_ways(assert_exact(points, eps, 2, metric="cosine"))


@pytest.mark.parametrize("dims", [5, 16, 33, 64, 200, 768])
def test_thousands_of_rows_with_many_ties(rng, dims):
    """Small integers make a matrix product exact, so the reference can take more rows."""
    points = np.round(blobs(rng, 4000, dims) * 3)
    lengths = (points**2).sum(axis=1)
    apart = np.sqrt(lengths[:, None] + lengths - 2 * (points @ points.T))
    eps = typical_eps(points, 8)
    expected = reference.fit(apart, eps, 8, metric="precomputed")
    assert_mixed(assert_gives(expected, points.astype(np.float16), eps, 8))


@pytest.mark.parametrize("dims", [64, 768])
def test_isotropic_vectors_with_near_duplicates(rng, dims):
    points = rng.normal(size=(6000, dims)).astype(np.float32)
    points[5000:] = points[:1000] + rng.normal(0, 0.05, (1000, dims))
    labels = np.concatenate([np.arange(1000), np.full(4000, -1), np.arange(1000)])
    expected = reference.Result(labels, labels >= 0)
    assert_gives(expected, points, 0.1, 2, metric="cosine", thread_counts=[3])


@pytest.mark.parametrize("dims", [33, 200])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_eps_in_the_thick_of_all_distances(rng, dims, metric):
    points = rng.normal(size=(400, dims)).astype(np.float16)
    for min_pts in (3, 200):
        assert_exact(points, typical_eps(points, min_pts, metric), min_pts, metric=metric)


@pytest.mark.parametrize(("dims", "eps"), [(15, 0.8), (30, 3.0), (70, 6.0), (200, 4.0)])
def test_sketched_pairs_a_rounding_away_from_eps(rng, dims, eps):
    """There are rows enough for sketches, and eps is long enough for int8 ones."""
    anchors = rng.normal(size=(600, dims))
    anchors[:6] *= 5  # These are clamped.
    steps = eps * unit(rng.normal(size=anchors.shape)) * a_hair_off(rng, len(anchors))
    points = rng.permutation(np.vstack([anchors, anchors + steps]))
    assert_close_calls_go_both_ways(assert_exact(points, eps, 2))


@pytest.mark.parametrize("dims", [16, 64])
def test_k_distances_of_sketched_rows(rng, dims):
    points = rng.integers(200, size=(1500, dims)).astype(float)
    lengths = (points**2).sum(axis=1)
    apart = np.sqrt(lengths[:, None] + lengths - 2 * (points @ points.T))
    assert_array_equal(dbscan.k_distances(points, 7), np.sort(apart)[:, 6])
