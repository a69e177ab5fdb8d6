"""The result of `fit`."""

import copy
import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dbscan
import reference

LINE = [0, 10, 11, 12, 1, 2, 50, 13]


def test_attributes():
    result = dbscan.fit(LINE, 1, 3)
    assert result.labels.tolist() == [1, 0, 0, 0, 1, 1, -1, 0]
    assert " ".join(result.kind) == "border border core core core border noise border"
    assert (result.n_clusters, result.n_noise, result.sizes.tolist()) == (2, 1, [4, 3])
    assert (result.eps, result.min_pts, result.metric) == (1, 3, "euclidean")
    assert result.rows_of(1).tolist() == [0, 4, 5]
    assert result.points_of(-1).tolist() == [[50]]
    with pytest.raises(ValueError, match="to 1, not 2"):
        result.rows_of(2)


@pytest.mark.parametrize("count", [127, 128, 129, 40_000])
def test_rows_of_many_clusters(count):
    result = dbscan.fit(np.arange(count), 0.5, 1)
    assert result.rows_of(count - 1).tolist() == [count - 1]


def test_arrays_are_read_only():
    fitted = dbscan.fit(LINE, 1, 3)
    for result in (fitted, copy.deepcopy(fitted)):
        arrays = result.labels, result.core, result.kind, result.sizes, result.points
        assert not any(array.flags.writeable for array in (*arrays, result.rows_of(0)))


def test_no_points():
    result = dbscan.fit(np.empty((0, 2)), 1, 3)
    assert (result.n_clusters, result.n_noise, len(result.table())) == (0, 0, 0)
    assert result.predict([[0, 0]]).tolist() == [-1]
    assert "try" not in repr(result)


def test_repr():
    assert "1 cluster of 1 point\n" in repr(dbscan.fit([0], 1, 1))
    assert repr(dbscan.fit(LINE, 1, 3)).splitlines() == [
        "Clustering of 8 points (eps=1, min_pts=3)",
        "  2 clusters of 4 + 3 points",
        "  3 core, 4 border, 1 noise",
    ]
    assert "Everything is noise: try a larger eps" in repr(dbscan.fit(LINE, 0.1, 3))
    assert "try a smaller eps" in repr(dbscan.fit(LINE, 100, 3))
    assert "1,000 clusters of 1 to 1 point" in repr(dbscan.fit(range(1000), 0.1, 1))


def test_precomputed_has_sizes_but_no_points():
    result = dbscan.fit(np.zeros((3, 3)), 1, 2, metric="precomputed")
    assert list(result.table().to_dict()) == ["cluster", "size", "n_core"]
    for use in (lambda: result.points_of(0), result.plot):
        with pytest.raises(ValueError, match="precomputed"):
            use()


def test_later_changes_to_the_input_change_nothing():
    points, weights, times, groups = (
        np.array(LINE, float),
        np.ones(8),
        np.zeros(8),
        np.zeros(8, int),
    )
    result = dbscan.fit(
        points, 1, 3, weights=weights, times=times, time_eps=1, groups=groups, min_cluster_size=2
    )
    for array in (points, weights, times, groups):
        array[:] = -99
    assert_array_equal(result.predict(LINE, times=[0] * 8, groups=[0] * 8), result.labels)


def test_predicting_one_point_or_none():
    result = dbscan.fit([(0, 0), (0, 1)], 1, 2)
    assert result.predict([0, 2]).tolist() == [0]
    assert result.predict([]).tolist() == []


def test_predicting_beside_integers_that_float64_happens_to_hold():
    assert dbscan.fit([2**60], 1, 1).predict([2**60 + 1, 2**60 + 2]).tolist() == [0, -1]
    with pytest.raises(ValueError, match="too wide a range"):
        dbscan.fit([0, 2**60], 1, 1).predict([2**60 + 2])


def test_predicting_beside_shifted_integers():
    result = dbscan.fit(np.array([257, 258]) + 2**60, 1, 2)
    assert result.predict(np.array([255, 256, 259, 260]) + 2**60).tolist() == [-1, 0, 0, -1]
    assert result.predict([2.0**60 + 256, 2.0**60, 0.0]).tolist() == [0, -1, -1]
    assert result.predict(np.int8([0, 1])).tolist() == [-1, -1]


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize(
    ("fitted", "time_eps", "new"),
    [
        (np.array([10], "M8[s]"), np.timedelta64(1500, "ms"), np.array([11_500, 11_501], "M8[ms]")),
        (np.array([10**10], "M8[ns]"), np.timedelta64(1, "s"), np.array([11, 12], "M8[s]")),
        ([10], 1.5, [11.5, 11.6]),
        ([10.5], 1, [11, 12]),
        (np.uint64([10]), 1, [11, 12]),
    ],
)
def test_predicting_times_of_another_type(metric, fitted, time_eps, new):
    result = dbscan.fit([[0]], 1, 1, metric=metric, times=fitted, time_eps=time_eps)
    assert result.predict([[0], [0]], times=new).tolist() == [0, -1]


def test_one_point_takes_a_bare_time_and_key():
    times = pd.to_datetime(["2024-05-01", "2024-05-02"])
    result = dbscan.fit(
        np.zeros((2, 2)), 1, 2, times=times, time_eps=times[1] - times[0], groups=["a"] * 2
    )
    assert result.predict([0, 0], times=times[0], groups="a").tolist() == [0]
    assert result.predict([0, 0], times=times[0], groups="b").tolist() == [-1]


def test_an_unknown_group_is_noise():
    result = dbscan.fit([0, 0], 1, 1, groups=[7, 0])
    assert result.predict([0] * 4, groups=[0, 7.0, 8, "7"]).tolist() == [1, 0, -1, -1]


def test_periodic_points_are_plotted_inside_their_box():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    points = [(1, 500), (1001, 500), (-995, 501), (np.inf, 0)]
    ax = dbscan.fit(points, 1, 2, period=[10, None], nan="noise").plot(figure.add_subplot())
    assert ax.dataLim.extents.tolist() == [1, 500, 5, 501]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"points": [[0, 0, 0]]}, "3 columns, but the fitted points have 2"),
        ({}, {"points": [[0, 0], [np.nan, 0]]}, "row 1"),
        ({}, {"times": [0]}, "fitted without times"),
        ({}, {"groups": [0]}, "fitted without groups"),
        ({"groups": [0, 0]}, {}, "predict needs groups"),
        ({"times": [0, 0], "time_eps": 1}, {}, "predict needs times"),
        ({"times": [0, 2**60 + 1], "time_eps": 1}, {"times": [0.5]}, "cannot be compared exactly"),
        ({"metric": "precomputed"}, {"points": [[0, 0, 0]]}, "distances to the 2 fitted rows"),
        ({"metric": "precomputed"}, {"points": [[0, -1]]}, "negative distance in row 0"),
        ({"metric": "precomputed"}, {"points": [[0, np.nan]]}, "row 0"),
    ],
)
def test_predict_refuses(options, arguments, message):
    result = dbscan.fit(np.zeros((2, 2)), 1, 1, **options)
    with pytest.raises(ValueError, match=message):
        result.predict(**{"points": [[0, 0]]} | arguments)


DAYS = [
    [dt.date(2024, 5, 1), dt.date(2024, 5, 2)],
    np.array(["2024-05-01", "2024-05-02"], "datetime64[D]"),
    np.array(["2024-05-01", "2024-05-02"], "datetime64[ns]"),
    [pd.Timestamp("2024-05-01"), pd.Timestamp("2024-05-02")],
]


@pytest.mark.parametrize("fitted", DAYS)
@pytest.mark.parametrize("asked", DAYS)
def test_a_date_is_the_same_key_in_every_type(fitted, asked):
    result = dbscan.fit([0, 0], 1, 1, groups=fitted)
    assert result.predict([0, 0], groups=asked[::-1]).tolist() == [1, 0]


def test_a_new_zero_row_is_no_nearer_to_a_fitted_one_than_to_other_rows():
    """Under the cosine both are at 1, so the smaller coordinates win the tie."""
    points, times = [(0, 0), (-1, 0), (0, 0)], [0, 4, 2]
    options = {"metric": "cosine", "border": "nearest", "time_eps": 2}
    result = dbscan.fit(points[:2], 1, 1, times=times[:2], **options)
    expected = reference.cluster(points, 1, 1, times=times, guests=1, **options)
    assert [*result.labels, *result.predict(points[2:], times=times[2:])] == [0, 1, 1]
    assert expected.tolist() == [0, 1, 1]
