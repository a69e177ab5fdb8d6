"""The table of clusters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dbscan
import reference
from comparing import assert_exact, blobs, typical_eps


def test_table(rng):
    result = assert_exact(blobs(rng, 500, 3), 0.8, 5)
    table = result.table()
    assert len(table) == result.n_clusters > 1
    for label in range(len(table)):
        points = result.points[result.labels == label]
        assert_array_equal(result.points_of(label), points)
        assert table.size[label] == len(points)
        assert table.n_core[label] == result.core[result.labels == label].sum()
        assert_allclose(table.centre[label], points.mean(axis=0))
        assert_array_equal(table.low[label], points.min(axis=0))
        assert_array_equal(table.extent[label], np.ptp(points, axis=0))
    assert_array_equal(pd.DataFrame(table.to_dict())["high_2"], table.high[:, 2])


def test_table_of_many_rows_with_one_cluster_across_a_wall(rng):
    blobs = rng.uniform(-1, 1, (3, 15_000, 2)) + np.array([[[5, 5]], [[0, 9]], [[12, 3]]])
    points = np.vstack([blobs.reshape(-1, 2) % 20, [[np.inf, -np.inf], [np.nan, 0]]])
    table = dbscan.fit(points, 0.5, 5, period=20, nan="noise").table()
    assert table.centre == pytest.approx(blobs.mean(axis=1) % 20)
    assert table.low == pytest.approx(blobs.min(axis=1) % 20)
    assert table.high == pytest.approx(blobs.max(axis=1) % 20)
    assert table.extent == pytest.approx(np.ptp(blobs, axis=1))


def test_table_across_a_periodic_wall():
    points = [(9.5, 0), (-0.25, 0), (20.375, 0), (4, 30), (5, 30)]
    table = dbscan.fit(points, 1, 2, period=[10, None]).table()
    assert_allclose(table.centre, [(9.875, 0), (4.5, 30)])
    assert_allclose(table.low, [(9.5, 0), (4, 30)])
    assert_allclose(table.high, [(0.375, 0), (5, 30)])
    assert_allclose(table.extent, [(0.875, 0), (1, 0)])


@pytest.mark.parametrize(
    ("metric", "unit", "eps"), [("geo", 1, 500e3), ("haversine", np.pi / 180, 0.08)]
)
def test_table_across_the_date_line_and_the_pole(metric, unit, eps):
    points = np.array([(0, 179), (0, -177), (89, 0), (89, 120), (89, -120)])
    table = dbscan.fit(points * unit, eps, 2, metric=metric).table()
    assert_allclose(table.centre[0] / unit, (0, -179))
    assert_allclose(np.array([table.low[0], table.high[0]]) / unit, [(0, 179), (0, -177)])
    assert_allclose(table.extent[0] / unit, (0, 4))
    assert_allclose(table.centre[1, 0] / unit, 90)


def test_table_of_directions():
    table = dbscan.fit([(1e300, 0), (0, 1e-300)], 1, 2, metric="cosine").table()
    assert_allclose(table.centre, [(0.5**0.5, 0.5**0.5)])


def test_table_at_the_limits_of_a_type():
    assert dbscan.fit([1.7e308] * 3, 1, 2).table().centre.item() == 1.7e308
    assert dbscan.fit(np.int8([-128, 127]), 300, 2).table().extent.item() == 255
    assert dbscan.fit(np.array([1, 4]) + 2**60, 3, 2).table().extent.item() == 3


@pytest.mark.parametrize("period", [None, [8, None]])
def test_table_of_large_integers_beside_fractions(period):
    points = pd.DataFrame({"t": 2**60 + np.array([1, 3]), "x": 0.5})
    table = dbscan.fit(points, 2, 2, period=period).table()
    assert table.extent.tolist() == [[2, 0]]
    assert table.centre.tolist() == [[2 if period else 2.0**60, 0.5]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "minkowski", "p": 3},
        {"metric": "manhattan", "period": 7},
        {"metric": "cosine"},
        {"metric": "geo"},
    ],
)
def test_the_central_row_and_the_radius(rng, options):
    points = blobs(rng, 300, 3)
    result = dbscan.fit(points, typical_eps(points, 5, **options), 5, **options)
    table = result.table()
    apart = reference.in_units_of_eps(table.centre, points, **options)
    own = np.ma.array(apart, mask=result.labels != np.arange(len(table))[:, None])
    assert len(table) > 1
    assert_array_equal(table.central_row, own.argmin(axis=1))
    assert_allclose(table.radius, own.max(axis=1))


def test_the_widest_gap_round_a_circle(rng):
    angles = rng.uniform(0, 10, (40, 7))
    table = dbscan.fit(angles.ravel(), 5, 1, period=10, groups=np.arange(280) // 7).table()
    ahead = (angles[:, None] - angles[:, :, None]) % 10  # From each value, up to each other.
    starts = np.arange(40), ahead.max(axis=2).argmin(axis=1)
    assert_array_equal(table.low[:, 0], angles[starts])
    assert_allclose(table.extent[:, 0], ahead[starts].max(axis=1))
    assert_allclose(table.centre[:, 0], (angles[starts] + ahead[starts].mean(axis=1)) % 10)


def test_no_bit_depends_on_the_threads(rng):
    sizes = [60_000, 20_000, 5000, 3]
    points = rng.random((sum(sizes), 2)) + np.repeat([0, 3, 6, 9], sizes)[:, None]
    points, weights = rng.permutation(points), rng.uniform(1, 2, len(points))
    one, *others = (
        dbscan.fit(points, 1, 2, weights=weights, threads=threads).table() for threads in (1, 2, 5)
    )
    assert sorted(one.size) == sorted(sizes)
    assert one.weight.sum() == pytest.approx(weights.sum())
    for other in others:
        np.testing.assert_equal(other.to_dict(), one.to_dict())


def test_a_scale_leaves_places_in_the_units_of_the_points():
    table = dbscan.fit([[0.1, 0], [0.7, 80]], 11, 1, scale=[0.1, 10]).table()
    assert (table.low.tolist(), table.high.tolist()) == ([[0.1, 0]], [[0.7, 80]])
    assert_allclose(table.radius, 5)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_weights_groups_and_times(metric):
    keys = pd.DataFrame({"site": list("bbaa"), "van": [7, 7, 8, 8]})
    times = pd.to_datetime([f"2024-05-0{day} 09:00+09:00" for day in (2, 1, 3, 4)])
    options = {"weights": [1, 2.5, 4, 8], "times": times, "time_eps": pd.Timedelta(days=1)}
    result = dbscan.fit(np.zeros((4, 4)), 1, 2, metric=metric, groups=keys, **options)
    table = pickle.loads(pickle.dumps(result.table()))
    frame = pd.DataFrame(table.to_dict())
    assert table.group.tolist() == [("b", 7), ("a", 8)]
    assert frame[["weight", "group_site", "group_van"]].to_numpy().tolist() == [
        [3.5, "b", 7],
        [12, "a", 8],
    ]
    assert frame["first_time"].astype(str).tolist() == ["2024-05-01", "2024-05-03"]
    assert frame["last_time"].astype(str).tolist() == ["2024-05-02", "2024-05-04"]


def test_it_prints_largest_first_under_the_names_of_the_columns():
    table = dbscan.fit(pd.DataFrame({"km": [0, 1, 10, 11, 12]}), 1, 2).table()
    assert repr(table).splitlines() == [
        "cluster  size  n_core  central_row  radius  centre_km  extent_km",
        "      1     3       3            3       1      11.00          2",
        "      0     2       2            0     0.5       0.50          1",
    ]
    assert repr(dbscan.fit(range(1000), 0.1, 1).table()).endswith("... and 980 more")
    assert "low_longitude" in dbscan.fit([[0, 0]], 1, 1, metric="geo").table().to_dict()
    twins = pd.DataFrame([[0, 1]], columns=["x", "x"])
    assert dbscan.fit(twins, 1, 1).table().names == ("0", "1")


def test_a_lone_column_keeps_its_name_and_boolean_keys_their_type():
    frame = pd.DataFrame({"km": [0, 0], "paid": [True, False]})
    result = dbscan.fit(frame["km"], 1, 1, groups=frame["paid"])
    assert result.table().names == ("km",)
    assert list(map(str, result.table().group)) == ["True", "False"]
    assert result.predict([0, 0], groups=np.array([False, True])).tolist() == [1, 0]


def test_text_stays_text_in_a_notebook():
    page = dbscan.fit(pd.DataFrame({"a<b": [0]}), 1, 1, groups=["<i>&"]).table()._repr_html_()
    assert "<th>centre_a&lt;b</th>" in page
    assert "<td>&lt;i&gt;&amp;</td>" in page


def test_wide_rows_are_compact():
    table = dbscan.fit(np.ones((2, 384)), 1, 1).table()
    assert max(map(len, repr(table).splitlines())) < 80
    assert " ".join(table.to_dict(compact=True)) == "cluster size n_core central_row radius"
    assert len(table.to_dict()) == 5 + 4 * 384
