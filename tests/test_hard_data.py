"""Data that defeats a filter, so that the engine must change its route or its way of searching."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dbscan
import reference
from comparing import assert_exact, blobs, typical_eps


@pytest.mark.parametrize("dims", [4, 40])
def test_masses_of_repeats_a_rounding_beyond_eps(rng, dims):
    points = np.zeros((1500, dims))
    points[:, :2] = rng.integers(2, size=(1500, 2))
    assert assert_exact(points, np.nextafter(1, 0), 5).n_clusters == 4
    assert assert_exact(points, 1, 5).n_clusters == 1


def test_a_million_such_repeats_finish(rng):
    corner = rng.integers(2, size=(1_000_000, 4), dtype=np.uint8)
    labels = dbscan.cluster(corner, np.nextafter(1, 0), 5)
    code = corner @ [1, 2, 4, 8]
    _, first_rows = np.unique(code, return_index=True)
    assert_array_equal(labels, np.argsort(np.argsort(first_rows))[code])


def test_progress_never_falls_when_the_route_changes(rng):
    points = np.zeros((30_000, 64))
    points[:, :3] = rng.integers(2, size=(30_000, 3))
    seen = []
    assert dbscan.cluster(points, np.nextafter(1, 0), 5, progress=seen.append).max() == 7
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_a_fill_value_in_one_column(rng):
    points = blobs(rng, 2000, 5)
    eps = typical_eps(points, 5)
    points[rng.random(2000) < 0.015, 2] = 1e20
    assert_exact(points, eps, 5)


@pytest.mark.parametrize(("unit", "steps"), [(1e-200, [0.5, 1.5]), (1e200, [0.5, 1.5, 30])])
@pytest.mark.parametrize("min_pts", [1, 2])
def test_sweep_at_an_eps_far_from_the_size_of_most_rows(unit, steps, min_pts):
    points = np.concatenate([np.arange(1, 41), np.arange(1, 21) * unit])
    values = [*np.multiply(steps, unit), 1.5]
    found = dbscan.sweep(points, values, min_pts)
    runs = [reference.fit(points, eps, min_pts) for eps in values]
    assert found.n_clusters.tolist() == [run.labels.max() + 1 for run in runs]
    assert found.n_core.tolist() == [run.core.sum() for run in runs]
    assert found.n_noise.tolist() == [(run.labels < 0).sum() for run in runs]


def test_k_distances_beside_a_mass_of_wide_repeats(rng):
    points = rng.normal(size=(1200, 64))
    points[::2] = 0
    reach = dbscan.k_distances(points, 5)
    assert not reach[::2].any()
    for eps in np.sort(reach)[[700, 900, 1100]]:
        assert_array_equal(reach <= eps, reference.fit(points, eps, 5).core)


def test_k_distances_across_a_weightless_region(rng):
    points = rng.random((1500, 2))
    weights = (points[:, 0] > 0.7) * 1.0
    reach = dbscan.k_distances(points, 5, weights=weights)
    for eps in np.sort(reach)[[200, 700, 1400]]:
        assert_array_equal(reach <= eps, reference.fit(points, eps, 5, weights=weights).core)


@pytest.mark.parametrize("dims", [2, 6, 48])
def test_predicting_the_nearest_of_two_large_clusters(rng, dims):
    points = rng.normal(0, 0.02 / np.sqrt(dims), (1400, dims))
    points[700:, 0] += 1.5
    new = rng.normal(0, 0.02, (200, dims)) / np.sqrt(dims)
    new[:, 0] += 0.75
    result = dbscan.fit(points, 1, 5, border="nearest")
    nearest = np.linalg.norm(new[:, None] - points, axis=2).argmin(axis=1)
    assert set(result.labels[nearest]) == {0, 1}
    assert_array_equal(result.predict(new), result.labels[nearest])


@pytest.mark.parametrize("dims", [1, 2, 5])
def test_a_tiny_difference_is_no_coincidence(dims):
    result = dbscan.fit(np.zeros((3, dims)), 1, 3, border="noise")
    assert result.predict([[1e-200] * dims, [0] * dims]).tolist() == [-1, 0]


def test_sweep_where_points_have_too_many_neighbours_to_list(rng):
    points = blobs(rng, 2500, 2)
    values = typical_eps(points, 60) * np.geomspace(0.3, 3, 9)
    found = dbscan.sweep(points, values, 60)
    runs = [reference.fit(points, eps, 60) for eps in values]
    assert found.n_clusters.tolist() == [run.labels.max() + 1 for run in runs]
    assert found.n_core.tolist() == [run.core.sum() for run in runs]
    assert found.n_noise.tolist() == [(run.labels < 0).sum() for run in runs]


def test_a_cosine_sweep_beside_a_component_too_small_to_square(rng):
    points = rng.dirichlet([0.3] * 4, 300)
    points[0, 0] = 1e-120
    values = [0.005, 0.01, 0.02]
    found = dbscan.sweep(points, values, 5, metric="cosine")
    runs = [reference.fit(points, eps, 5, metric="cosine") for eps in values]
    assert found.n_core.tolist() == [run.core.sum() for run in runs]
