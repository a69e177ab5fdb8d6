"""`Clustering.nearest`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import dbscan
import reference
from comparing import blobs, capped_at, instruction_sets, typical_eps


def expected(result, new, allowed=True, **options):
    """Ties go to the smallest coordinates."""
    rows = np.flatnonzero(result.core)
    rows = rows[np.lexsort(result.points[rows].T[::-1])]
    apart = np.where(allowed, reference.in_units_of_eps(new, result.points, **options), np.inf)
    nearest, distances = rows[apart[:, rows].argmin(axis=1)], apart[:, rows].min(axis=1)
    return np.where(distances < np.inf, result.labels[nearest], -1), distances


@pytest.mark.parametrize(
    ("dims", "options"),
    [
        (1, {}),
        (2, {}),
        (3, {"metric": "manhattan", "period": 15}),
        (6, {"metric": "chebyshev"}),
        (5, {"metric": "minkowski", "p": 3}),
        (2, {"metric": "geo"}),
        (3, {"metric": "geo"}),
        (12, {"metric": "cosine"}),
        (24, {}),
    ],
)
def test_near_and_far_points(rng, dims, options):
    points = blobs(rng, 2400 if dims > 20 else 700, dims)
    new = points[:150] + rng.normal(size=(150, dims)) * 10 ** rng.uniform(-3, 9, (150, 1))
    new[:9], new[9] = points[:9], 0
    if options.get("metric") == "geo":
        new[:, 0] = new[:, 0].clip(-90, 90)
    eps = typical_eps(points, 5, **options)
    for instruction_set in instruction_sets():
        with capped_at(instruction_set):
            result = dbscan.fit(points, eps, 5, min_cluster_size=8, threads=3, **options)
            labels, distances = result.nearest(new)
        if instruction_set == instruction_sets()[0]:
            wanted = expected(result, new, **options)
        assert_array_equal(labels, wanted[0])
        assert_allclose(distances, wanted[1], atol=1e-6 if options.get("metric") == "geo" else 0)
    assert len(set(labels)) > 2


@pytest.mark.parametrize("unit", [1, 0.1, 1e-200, 1e200])
def test_ties_go_the_way_of_the_nearest_border_rule(rng, unit):
    points, new = rng.integers(0, 60, (900, 2)) * unit, rng.integers(0, 60, (900, 2)) * unit
    result = dbscan.fit(points, 2 * unit, 5, border="nearest")
    labels, distances = result.nearest(new)
    assert_array_equal(np.where(distances <= result.eps, labels, -1), result.predict(new))
    assert labels.min() == 0


@pytest.mark.parametrize("dims", [2, 30])
@pytest.mark.parametrize("fill", [1e20, 1e200])
def test_from_a_fill_value_all_core_points_tie(rng, dims, fill):
    points = blobs(rng, 3000, dims)
    result = dbscan.fit(points, typical_eps(points, 5), 5)
    new = points[:70].copy()
    new[:, -1] = fill
    labels, distances = result.nearest(new)
    assert set(labels) == {result.labels[np.where(result.core, points[:, 0], np.inf).argmin()]}
    assert set(distances) == {fill}


def test_only_core_points_of_the_same_group_and_time_count(rng):
    points, times, groups = blobs(rng, 600, 2), rng.integers(0, 30, 600), rng.integers(0, 3, 600)
    result = dbscan.fit(points, 1, 4, times=times, time_eps=5, groups=groups, border="noise")
    new, new_times, new_groups = points[:200] * 2, times[:200] + 9, groups[:200] + 1
    allowed = (np.abs(new_times[:, None] - times) <= 5) & (new_groups[:, None] == groups)
    found = result.nearest(new, times=new_times, groups=new_groups)
    np.testing.assert_equal(found, expected(result, new, allowed))
    assert 0.2 < np.mean(found[0] < 0) < 0.8


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_precomputed_distances(rng, form):
    points, new = blobs(rng, 200, 2), blobs(rng, 50, 2)
    apart = reference.in_units_of_eps(points, points)
    result = dbscan.fit(apart, 1, 4, metric="precomputed", min_cluster_size=9)
    found = result.nearest(form(reference.in_units_of_eps(new, points)))
    np.testing.assert_equal(found, expected(dbscan.fit(points, 1, 4, min_cluster_size=9), new))
    with pytest.raises(ValueError, match="negative"):
        result.nearest(form(-apart[:1]))


def test_hdbscan_noise_gets_a_cluster(rng):
    points = blobs(rng, 300, 2)
    result = dbscan.hierarchy(points, 5).select(15)
    np.testing.assert_equal(result.nearest(points), expected(result, points))
    assert result.n_noise > 0


def test_rows_that_have_no_nearest_core_point():
    labels, distances = dbscan.fit([0, 1], 1, 2, nan="noise").nearest([np.nan, 4])
    assert (labels.tolist(), distances.tolist()) == ([-1, 0], [np.inf, 3])
    assert np.ravel(dbscan.fit([0, 1], 1, 3).nearest([0])).tolist() == [-1, np.inf]
    assert np.size(dbscan.fit([0, 1], 1, 2).nearest([])) == 0


def test_distances_are_in_the_units_of_eps():
    assert dbscan.fit([[0, 0]], 1, 1, scale=[1, 10]).nearest([3, 40])[1].tolist() == [5]
    assert dbscan.fit([2**60], 1, 1).nearest([2**60 + 3])[1].tolist() == [3]
