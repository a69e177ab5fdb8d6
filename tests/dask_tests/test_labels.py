"""The labels are those of one machine, wherever the splits fall."""

import dask
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dbscan
from dbscan._dask import route, shuffle

from .checking import check, chunked, count_tasks, scattered

BORDERS = ["first", "nearest", "noise"]


@pytest.mark.usefixtures("client")
class TestOnWorkers:
    def test_a_shuffled_spiral_crosses_every_partition(self):
        angles = np.sqrt(np.arange(20, 1220) * 1.8)
        spiral = np.column_stack([angles * np.cos(angles), angles * np.sin(angles)])
        labels = check(np.random.default_rng(0).permutation(spiral), 1, 3, partitions=12)
        assert set(labels) == {0}

    @pytest.mark.parametrize("border", BORDERS)
    def test_clusters_near_percolation(self, border):
        assert check(scattered(), 1.2, 5, border=border, partitions=8).max() > 10

    @pytest.mark.parametrize("border", BORDERS)
    def test_ties_on_every_split(self, border):
        """On a lattice each split passes through points, and each pair is exactly eps apart."""
        lattice = np.indices((36, 36)).reshape(2, -1).T
        check(
            np.random.default_rng(1).permutation(lattice)[:900], 1, 4, border=border, partitions=8
        )

    @pytest.mark.parametrize("early", [0, 1])
    def test_a_border_point_takes_the_cluster_whose_first_row_is_far_away(self, early):
        arm = 1 + np.arange(300) / 4
        left, right = -arm, arm
        ends = [left[-1], right[-1]]
        nearby_first = [left, right] if early else [right, left]
        points = np.concatenate([[ends[early], 0], *nearby_first])
        labels = check(points, 1, 4)
        assert labels[1] == labels[0] == 0
        assert labels.max() == 1

    def test_all_options_together(self):
        points, weights = scattered(), np.random.default_rng(2).uniform(-0.3, 2, 800)
        points[::50, 1], weights[::70] = np.nan, np.inf
        options = {"metric": "manhattan", "period": [28, None], "min_cluster_size": 6}
        with dask.config.set({"dbscan.task-memory": "60kB"}):
            assert check(points, 1.3, 4, weights=weights, nan="noise", **options).max() > 5

    def test_more_rows_than_the_sample(self):
        points = scattered(200_000).astype(np.float32)
        with dask.config.set({"dbscan.part-rows": 20_000}):
            lazy = dbscan.cluster(chunked(points), 1.2, 5)
        assert count_tasks(lazy, "cluster") >= 10
        np.testing.assert_array_equal(lazy.compute(), dbscan.cluster(points, 1.2, 5))


@pytest.mark.parametrize(
    "options", [{"metric": "chebyshev"}, {"metric": "minkowski", "p": 3}, {"period": 9.5}]
)
def test_norms_in_three_dimensions(options):
    with dask.config.set({"dbscan.task-memory": "100kB"}):
        assert check(scattered(1000, 3), 0.65, 3, **options).max() > 10


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("metric", "eps"), [("geo", 600_000), ("haversine", 0.1)])
def test_the_globe_with_its_poles_and_date_line(metric, eps, border):
    rng = np.random.default_rng(3)
    places = np.column_stack([rng.uniform(-90, 90, 1000), rng.uniform(-180, 180, 1000)])
    places[:4] = [(90, 0), (90, 77), (0, 180), (0, -180)]
    points = places if metric == "geo" else np.radians(places)
    assert check(points, eps, 3, metric=metric, border=border).max() > 10


@pytest.mark.parametrize(("eps", "partitions"), [(0.004, 4), (1.0, 1)])
def test_cosine_with_zero_rows_and_extreme_lengths(eps, partitions):
    rng = np.random.default_rng(4)
    points = rng.normal(size=(900, 3)) * 10.0 ** rng.integers(-250, 250, (900, 1))
    points[::100] = 0
    check(points, eps, 3, metric="cosine", partitions=partitions)


def test_a_ring_closes_through_the_period():
    ring = np.append(np.arange(400.0), -1e-20)  # The last wraps to the period itself.
    ring = np.delete(ring, 200) + np.append(np.tile([0, 400, -800], 133), 0)
    assert set(check(ring, 1, 2, period=400)) == {0}


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1000])
def test_extreme_scales(scale):
    assert check(scattered() * scale, 1.2 * scale, 5).max() > 10


def test_eps_near_the_spacing_of_floats():
    points = 2.0**53 - 600 + np.cumsum(np.random.default_rng(5).choice([0, 1, 2, 4], 800))
    assert check(points, 2, 3).max() > 10


def test_large_integers_get_one_shift():
    points = np.random.default_rng(6).integers(0, 300, (800, 2))
    lazy = dbscan.cluster(chunked(points + np.array([2**62, 0])), 12, 4)
    np.testing.assert_array_equal(lazy.compute(), check(points, 12, 4))


@pytest.mark.parametrize("border", BORDERS)
def test_negative_weights_just_beyond_the_ghost_points(border):
    """An outer ghost point looks core to a partition that cannot see them."""
    rng = np.random.default_rng(7)
    points, weights = scattered(1500), rng.choice([1, -20], 1500, p=[0.8, 0.2])
    check(points, 1.2, 1, weights=weights, border=border)


def test_every_row_is_a_cluster():
    np.testing.assert_array_equal(check(scattered(), 1e-4, 1), np.arange(800))


def test_a_shuffle_in_two_stages(monkeypatch):
    monkeypatch.setattr(shuffle, "MAX_DIRECT", 1)
    points = scattered()
    assert count_tasks(dbscan.cluster(chunked(points), 1, 2), "to-partition-relay") > 1
    check(points, 1, 2)


def test_batches_routed_in_pieces(monkeypatch):
    monkeypatch.setattr(route, "PIECE_ROWS", 37)
    monkeypatch.setattr(route, "MIN_ROWS_PER_PARTITION", 1)
    points, weights = scattered(), np.random.default_rng(8).uniform(0, 2, 800)
    points[::3], points[::50] = points[1], np.nan
    check(points, 1.2, 4, weights=weights, nan="noise", min_cluster_size=5)


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    seed=st.integers(0, 2**32),
    columns=st.integers(1, 2),
    on_lattice=st.booleans(),
    min_pts=st.integers(1, 6),
    lightest=st.sampled_from([None, 0, -1]),
    periodic=st.booleans(),
    border=st.sampled_from(BORDERS),
    min_cluster_size=st.sampled_from([1, 4, 9]),
)
def test_any_mix(seed, columns, on_lattice, min_pts, lightest, periodic, **options):
    rng = np.random.default_rng(seed)
    points = scattered(500, columns, seed)
    if on_lattice:
        points = points.round()
    points[rng.choice(500, rng.choice([0, 150]))] = points[0]
    if lightest is not None:
        options["weights"] = rng.integers(lightest * 10, 25, 500) / 10
    if periodic:
        options["period"] = round(500 ** (1 / columns))
    with dask.config.set({"dbscan.task-memory": "30kB"}):
        check(points, 1, min_pts, partitions=2, **options)
