"""Selection from the hierarchy, against brute force and on data that is full of ties."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import dbscan
import reference
import reference_hdbscan


def blobs(rng, rows, dims=2):
    member = rng.integers(0, 5, rows)
    widths = rng.uniform(0.3, 2, 5)[member, None]
    return rng.uniform(0, 25, (5, dims))[member] + widths * rng.normal(size=(rows, dims))


DATA = {
    "continuous": lambda rng: blobs(rng, 50),
    "rounded": lambda rng: blobs(rng, 70).round(),
    "lattice": lambda rng: rng.permutation(np.argwhere(rng.random((12, 12)) < 0.45)),
    "line": lambda rng: rng.permutation(rng.integers(0, 5, 60).cumsum())[:, None],
    "repeats": lambda rng: rng.permutation(blobs(rng, 14).repeat(rng.integers(1, 10, 14), axis=0)),
}


def random_rule(rng):
    return {
        "method": str(rng.choice(["eom", "eom", "leaf"])),
        "min_eps": float(rng.choice([0, 0, 0, 1, 2, 2.5, 3])),
        "max_cluster_size": [None, None, 10, 25][rng.integers(4)],
        "allow_single_cluster": bool(rng.integers(2)),
    }


def random_options(rng, kind, rows):
    return {
        "plain": {},
        "whole weights": {"weights": rng.integers(0, 5, rows)},
        "fractions": {"weights": rng.choice([0.1, 0.3, 0.7, 1.5, 7.1], rows)},
        "groups": {"groups": rng.choice([5, -2, 9], rows, p=[0.6, 0.35, 0.05])},
        "times": {"times": rng.choice([0, 1, 2, 9, 20], rows), "time_eps": 1},
    }[kind]


def outcome(result):
    return result.labels, result.probabilities, result.outlier_scores


def same_partition(one, other):
    return np.array_equal(one < 0, other < 0) and adjusted_rand_score(one, other) == 1


@pytest.mark.parametrize("kind", ["plain", "whole weights", "fractions", "groups", "times"])
@pytest.mark.parametrize("data", DATA)
def test_equals_brute_force_in_any_order_of_rows(data, kind):
    for seed in range(4):
        rng = np.random.default_rng([seed, len(data), len(kind)])
        points = DATA[data](rng)
        options, rule = random_options(rng, kind, len(points)), random_rule(rng)
        size, min_pts = int(rng.integers(1, 9)), int(rng.integers(1, 6))
        apart = reference.in_units_of_eps(points, points)
        if kind == "times":
            apart[np.abs(options["times"][:, None] - options["times"]) > 1] = np.inf
        by_row = {name: values for name, values in options.items() if name != "time_eps"}
        expected = reference_hdbscan.hdbscan(
            apart, size, min_pts, **rule, weights=by_row.get("weights"), groups=by_row.get("groups")
        )

        result = dbscan.hierarchy(points, min_pts, **options).select(size, **rule)
        assert_array_equal(outcome(result), expected)
        assert_array_equal(dbscan.hdbscan(points, size, min_pts, **rule, **options), result.labels)
        keys = {name: options[name] for name in ("times", "groups") if name in options}
        assert_array_equal(result.predict(points, **keys), result.labels)

        order = rng.permutation(len(points))
        options |= {name: values[order] for name, values in by_row.items()}
        shuffled = dbscan.hierarchy(points[order], min_pts, **options).select(size, **rule)
        assert same_partition(shuffled.labels, result.labels[order])
        assert_array_equal(outcome(shuffled)[1:], np.array(outcome(result))[1:, order])


def test_large_input_depends_on_neither_order_nor_threads():
    rng = np.random.default_rng(0)
    points, order = blobs(rng, 70_000).round(2), rng.permutation(70_000)
    result = dbscan.hierarchy(points, 4, threads=1).select(8)
    shuffled = dbscan.hierarchy(points[order], 4, threads=3).select(8)
    assert result.n_clusters > 100
    assert same_partition(shuffled.labels, result.labels[order])
    assert_array_equal(outcome(shuffled)[1:], np.array(outcome(result))[1:, order])


@pytest.mark.parametrize("seed", range(6))
def test_equals_scikit_learn_where_no_edges_tie(seed):
    rng = np.random.default_rng(seed)
    points, rule = blobs(rng, 300), random_rule(rng)
    rule |= {"min_eps": 0.0, "max_cluster_size": 60 if seed % 2 else None}
    theirs = HDBSCAN(
        6,
        1,
        max_cluster_size=rule["max_cluster_size"],
        cluster_selection_method=rule["method"],
        allow_single_cluster=rule["allow_single_cluster"],
        copy=True,
    ).fit(points)
    result = dbscan.hierarchy(points, 1).select(6, **rule)
    assert same_partition(result.labels, theirs.labels_)
    assert result.probabilities == pytest.approx(theirs.probabilities_)


@pytest.mark.parametrize("data", DATA)
def test_whole_weights_are_repeated_rows(data):
    rng = np.random.default_rng(1)
    points = DATA[data](rng)
    weights = rng.choice([1, 1, 2, 3, 9], len(points))
    weighted = dbscan.hierarchy(points, 4, weights=weights).select(7)
    repeated = dbscan.hierarchy(points.repeat(weights, axis=0), 4).select(7)
    assert_array_equal(np.repeat(outcome(weighted), weights, axis=1), outcome(repeated))


def test_each_group_is_clustered_as_if_alone():
    rng = np.random.default_rng(2)
    points, groups = blobs(rng, 600), rng.choice(["a", "b", "c"], 600)
    together = dbscan.hierarchy(points, 5, groups=groups).select(10)
    for group in "abc":
        rows = groups == group
        alone = dbscan.hierarchy(points[rows], 5).select(10)
        assert same_partition(together.labels[rows], alone.labels)
        assert_array_equal(together.outlier_scores[rows], alone.outlier_scores)


def test_parts_that_never_join_are_clusters():
    labels = dbscan.hdbscan([0, 1, 2] * 2, 3, 2, times=[0, 0, 0, 9, 9, 9], time_eps=1)
    assert labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_row_with_no_weight_does_not_hide_its_twin():
    points, weights = [0, 0, 1, 2, 10, 11, 12], [np.nan, 1, 1, 1, 1, 1, 1]
    result = dbscan.hierarchy(points, 2, weights=weights, nan="noise").select(3)
    assert result.labels.tolist() == [-1, 0, 0, 0, 1, 1, 1]
    assert result.predict([0, 0.1]).tolist() == [0, 0]


def test_a_tree_as_deep_as_it_is_long():
    starts = np.cumsum(np.arange(2.0, 50_002))
    labels = dbscan.hdbscan(np.column_stack([starts, starts + 0.25]).ravel(), 2, method="leaf")
    assert_array_equal(labels, np.arange(50_000).repeat(2))


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**1000])
def test_no_score_is_nan_at_extreme_scales(scale):
    result = dbscan.hierarchy(np.array([0, 0, 0, 1, 9, 10, 11, 40]) * scale, 2).select(3)
    assert result.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, -1]
    assert result.outlier_scores.tolist() == [0, 0, 0, 1, 0, 0, 0, 1]


@pytest.mark.parametrize("points", [[], [1], [1, 2], [1, 1, 1, 1], [np.nan] * 4])
def test_too_little_to_split_is_noise(points):
    result = dbscan.hierarchy(points, 3, nan="noise").select(3)
    assert result.labels.tolist() == [-1] * len(points)
    assert result.predict([1]).tolist() == [-1]
    assert len(result.table()) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"min_cluster_size": 0}, "min_cluster_size must be a whole number"),
        ({"min_pts": 1.5}, "min_pts must be a whole number"),
        ({"method": "best"}, "method must be one of 'eom', 'leaf'"),
        ({"min_eps": -1}, "min_eps must be finite and not negative"),
        ({"max_cluster_size": 0}, "max_cluster_size must be a whole number"),
        ({"allow_single_cluster": "no"}, "allow_single_cluster must be True or False"),
        ({"weights": [1, -1, 1]}, "weights has the negative value"),
        ({"points": [0, np.nan, 1]}, "points has .* in row 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dbscan.hdbscan(**{"points": [0, 1, 2], "min_cluster_size": 2} | arguments)


@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
@pytest.mark.parametrize(("size", "labels"), [(2, [0, 0, 1, 1]), (3, [-1] * 4)])
def test_predicting_when_rows_have_no_flag_in_common(metric, size, labels):
    flags = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], bool)
    result = dbscan.hierarchy(flags, 2, metric=metric).select(size)
    assert result.predict(flags).tolist() == result.nearest(flags)[0].tolist() == labels


def test_negative_distances_are_refused_when_clusters_never_join():
    apart = np.where(np.arange(4)[:, None] // 2 == np.arange(4) // 2, 1 - np.eye(4), np.inf)
    result = dbscan.hierarchy(apart, 2, metric="precomputed").select(2)
    assert result.predict(apart).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="negative distance"):
        result.predict([-1, 1, 9, 9])
