"""What is taken for a table of distances, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.neighbors import kneighbors_graph

import dbscan
import reference
from comparing import blobs

POINTS = np.array([[1, 0], [1, 0.1], [0.1, 1], [0, 1], [1, 1]])
APART = cdist(POINTS, POINTS)
LABELS = [0, 0, 1, 1, -1]
UPPER = np.triu(np.ones((5, 5), bool))


def by_function(distances, eps, **options):
    return dbscan.cluster(distances, eps, 2, metric="precomputed", **options).tolist()


def by_estimator(distances, eps):
    return dbscan.DBSCAN(eps, min_samples=2, metric="precomputed").fit_predict(distances).tolist()


both_ways = pytest.mark.parametrize("labels_of", [by_function, by_estimator])


@both_ways
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize(
    "similarities",
    [
        cosine_similarity(POINTS),
        cosine_similarity(np.vstack([[0, 0], POINTS, POINTS * 3]).astype("f4")),
        rbf_kernel(POINTS),
        100 - APART,
        (APART < 0.5) * 0.5 + np.eye(5),
        np.array([[1, 0.9], [0.9, 1]]),
        APART + np.diag([np.inf] * 5),
    ],
)
def test_similarities_are_refused(labels_of, form, similarities):
    with pytest.raises(ValueError, match=r"largest on its diagonal.*1 minus a similarity"):
        labels_of(form(similarities), 0.5)


@both_ways
@pytest.mark.parametrize(
    "half",
    [
        np.triu(APART),
        np.tril(APART),
        np.asfortranarray(np.triu(APART)),
        np.where(UPPER, APART, np.inf),
        np.where(UPPER, APART, np.nan),
        sparse.triu(sparse.coo_array(APART)),
        sparse.tril(sparse.coo_array(APART), format="csr"),
    ],
)
def test_one_triangle_is_refused(labels_of, half):
    with pytest.raises(ValueError, match="only one side of its diagonal"):
        labels_of(half, 0.5)


@both_ways
def test_a_pair_that_is_stored_twice_is_refused(labels_of):
    graph = sparse.coo_array(([0.4] * 4, ([0, 1, 0, 1], [1, 0, 1, 0])))
    with pytest.raises(ValueError, match="twice"):
        labels_of(graph, 0.5)


def test_none_is_missing_beside_infinity():
    rows = [[0, 0, np.inf, None], [0, 0, np.inf, None], [np.inf, np.inf, 0, None], [None] * 4]
    assert by_function(rows, 1, nan="noise") == [0, 0, -1, -1]


def test_a_graph_of_nearest_neighbours_is_no_triangle():
    graph = kneighbors_graph([[0], [0], [5]], 1, mode="distance")
    assert by_function(graph, 1) == [0, 0, -1]


@both_ways
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.ndarray.tolist, sparse.csr_array])
def test_infinity_marks_far_pairs(labels_of, form):
    assert labels_of(form(np.where(APART < 0.5, APART, np.inf)), 1e30) == LABELS


def test_infinity_is_not_a_missing_value():
    far = np.where(APART < 0.5, APART, np.inf)
    for nan in ("raise", "noise"):
        result = dbscan.fit(far, 0.5, 2, metric="precomputed", nan=nan)
        assert result.labels.tolist() == result.predict(far).tolist() == LABELS


@pytest.mark.parametrize("border", ["first", "nearest", "noise"])
def test_rounding_below_zero_is_zero(rng, border):
    distances = 1 - cosine_similarity(np.repeat(rng.normal(size=(40, 64)), 2, axis=0).astype("f4"))
    assert distances.min() < 0
    result = dbscan.fit(distances, 0.01, 2, metric="precomputed", border=border)
    assert result.labels.tolist() == by_estimator(distances, 0.01) == [n // 2 for n in range(80)]
    assert_array_equal(result.predict(distances - 1e-6), result.labels)


@pytest.mark.parametrize("value", [-1e-3, -np.inf])
def test_negative_distances_are_refused(value):
    distances = APART.copy()
    distances[3, 1] = value
    with pytest.raises(ValueError, match="negative distance in row 3, column 1"):
        by_function(distances, 0.5, nan="noise")


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_a_rows_answer_does_not_depend_on_its_batch(index):
    graph = sparse.csr_matrix(([1.0, 1.0], [1, 0], [0, 1, 2, 2]), shape=(3, 3))
    graph.indices, graph.indptr = graph.indices.astype(index), graph.indptr.astype(index)
    estimator = dbscan.DBSCAN(1, min_samples=1, metric="precomputed").fit(graph)
    for model in (dbscan.fit(graph, 1, 1, metric="precomputed"), estimator):
        alone = [model.predict(graph[[row]]).item() for row in range(3)]
        assert model.predict(graph).tolist() == alone == [0, 0, -1]


@pytest.mark.parametrize("border", ["first", "nearest", "noise"])
def test_predicting_from_distances_matches_points(rng, border):
    points = blobs(rng, 1500, 2)
    old, new = slice(700), slice(600, None)
    times, groups = rng.integers(4, size=1500), rng.integers(2, size=1500)
    options = {"times": times[old], "time_eps": 2, "groups": groups[old], "border": border}
    options["min_cluster_size"] = 8
    rows = {"times": times[new], "groups": groups[new]}
    result = dbscan.fit(cdist(points[old], points[old]), 0.3, 4, metric="precomputed", **options)
    expected = dbscan.fit(points[old], 0.3, 4, **options).predict(points[new], **rows)
    assert len(set(expected)) > 1
    assert_array_equal(result.predict(cdist(points[new], points[old]), **rows), expected)


@both_ways
def test_labelled_rows_and_columns_must_be_in_one_order(labels_of):
    table = pd.DataFrame(APART, index=list("abcde"), columns=list("abcde"))
    assert labels_of(table, 0.5) == LABELS
    with pytest.raises(ValueError, match="different orders"):
        labels_of(table.iloc[::-1], 0.5)


def test_new_distances_must_have_the_fitted_order():
    table = pd.DataFrame(APART, index=list("abcde"), columns=list("abcde"))
    result = dbscan.fit(table, 0.5, 2, metric="precomputed")
    assert result.predict(table.iloc[::-1]).tolist() == LABELS[::-1]
    with pytest.raises(ValueError, match="fitted order"):
        result.predict(table.iloc[:, ::-1])


def stored(apart, kept):
    return sparse.csr_array((apart[kept], np.nonzero(kept)), shape=apart.shape)


@pytest.mark.parametrize("border", ["first", "nearest", "noise"])
@pytest.mark.parametrize("one_way_edges", [0, 1, 4, 300])
def test_a_few_edges_that_run_one_way_keep_their_direction(one_way_edges, border):
    """Among them is a hub, whose row is far longer than those that list it."""
    rng = np.random.default_rng(one_way_edges)
    points = blobs(rng, 700, 2)
    apart = cdist(points, points).round(2)
    listed = np.abs(points[:, 0] - points[5, 0]).argsort()[1:150]
    apart[5, listed] = apart[listed, 5] = 0.1
    apart[rng.integers(700, size=one_way_edges), rng.integers(700, size=one_way_edges)] = 0.05
    for distances in (apart, stored(apart, apart <= 0.15)):
        expected = reference.cluster(distances, 0.15, 4, metric="precomputed", border=border)
        assert expected.max() > 2
        found = dbscan.cluster(distances, 0.15, 4, metric="precomputed", border=border)
        assert_array_equal(found, expected)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, lambda a: stored(a, a < 2)])
def test_the_hierarchy_of_distances_agrees_with_clustering(form):
    rng = np.random.default_rng(0)
    points = blobs(rng, 300, 3).round(1)
    distances = form(cdist(points, points))
    for options in ({}, {"weights": rng.choice([0, 0.1, 0.9, 2], 300)}):
        options["metric"] = "precomputed"
        tree = dbscan.hierarchy(distances, 5, **options)
        assert_array_equal(dbscan.k_distances(distances, 5, **options), tree.core_distances)
        levels = rng.choice(tree.core_distances[np.isfinite(tree.core_distances)], 8)
        counts = dbscan.sweep(distances, levels, 5, **options).n_clusters
        for eps, count in zip(levels, counts, strict=True):
            expected = dbscan.cluster(distances, eps, 5, border="noise", **options)
            assert_array_equal(tree.cut(eps), expected)
            assert count == expected.max() + 1


def test_hdbscan_of_distances_is_that_of_the_points():
    points = blobs(np.random.default_rng(1), 400, 2).round(2)
    apart = cdist(points, points, "cityblock")
    result = dbscan.hierarchy(apart, 6, metric="precomputed").select(12)
    assert result.n_clusters > 2
    assert_array_equal(result.labels, dbscan.hdbscan(points, 12, 6, metric="manhattan"))
    assert_array_equal(result.predict(apart), result.labels)


def test_a_pair_takes_its_smaller_entry_in_the_hierarchy():
    graph = kneighbors_graph([[0], [1], [3], [7], [15]], 1, mode="distance")
    tree = dbscan.hierarchy(graph, 2, metric="precomputed")
    assert tree.core_distances.tolist() == [1, 1, 2, 4, 8]
    assert tree.cut(4).tolist() == [0, 0, 0, 0, -1]


def test_the_hierarchy_refuses_what_is_no_distance():
    with pytest.raises(ValueError, match="negative distance in row 0, column 4"):
        dbscan.hierarchy(np.where(APART == 1, -1, APART), 2, metric="precomputed")
    with pytest.raises(ValueError, match="similarities"):
        dbscan.k_distances(rbf_kernel(POINTS), 2, metric="precomputed")


def test_the_suggested_eps_is_that_of_the_points():
    points = blobs(np.random.default_rng(2), 200, 2)
    found = dbscan.suggest_eps(cdist(points, points, "cityblock"), 5, metric="precomputed")
    assert found == dbscan.suggest_eps(points, 5, metric="manhattan")
