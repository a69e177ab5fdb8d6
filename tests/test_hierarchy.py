"""`Hierarchy`, and the `Clustering` that it selects."""

import pickle

import dask.array
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster, is_valid_linkage, single
from scipy.spatial.distance import squareform

import dbscan
import reference
import reference_hdbscan

RNG = np.random.default_rng(0)
POINTS = (RNG.normal(size=(240, 2)) + RNG.choice([10, 17, 24], (240, 2))).round(1)
TWO_CLUSTERS = [0, 1, 2, 4, 20, 22, 24, 70]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "manhattan", "period": 21},
        {"metric": "chebyshev", "weights": RNG.choice([0, 0.1, 1, 9], 240)},
        {"metric": "minkowski", "p": 3, "scale": "std"},
        {"metric": "cosine"},
        {"metric": "geo"},
        {"groups": RNG.integers(0, 3, 240)},
        {"times": RNG.integers(0, 40, 240), "time_eps": 2},
    ],
)
def test_a_cut_is_dbscan_even_at_ties(options):
    tree = dbscan.hierarchy(POINTS, 4, **options)
    weights = np.unique(tree.spanning_tree()["weight"])
    for weight in weights[weights > 0][:: len(weights) // 8 + 1]:
        for eps in (weight, np.nextafter(weight, 0)):
            expected = dbscan.cluster(POINTS, eps, 4, border="noise", **options)
            assert_array_equal(tree.cut(eps), expected)
    assert_array_equal(tree.core_distances, dbscan.k_distances(POINTS, 4, **options))


def test_linkage_is_single_linkage_on_mutual_reachability():
    apart = reference.in_units_of_eps(POINTS, POINTS)
    pairs = reference_hdbscan.mutual_reachability(apart, 4, np.ones(240))
    expected = single(squareform(pairs, checks=False))
    found = dbscan.hierarchy(POINTS, 4).linkage()
    assert is_valid_linkage(found)
    assert_array_equal(found[:, 2], expected[:, 2])
    one, other = (fcluster(matrix, 0.8, "distance") for matrix in (found, expected))
    assert_array_equal(one[:, None] == one, other[:, None] == other)


def test_linkage_joins_the_rest_at_infinity():
    tree = dbscan.hierarchy([0, 1, np.nan, 5, 7], 2, groups=[0, 0, 0, 1, 1], nan="noise")
    expected = [[0, 1, 1, 2], [3, 4, 2, 2], [2, 5, np.inf, 3], [6, 7, np.inf, 5]]
    assert tree.linkage().tolist() == expected
    assert dbscan.hierarchy([], 2).linkage().shape == (0, 4)


def test_predict_reaches_as_far_as_the_birth_of_the_cluster():
    result = dbscan.hierarchy(TWO_CLUSTERS, 2).select(3)
    assert result.predict([-16, -15.9, 11, 13, 39.9, 40, 69]).tolist() == [-1, 0, 0, 1, 1, -1, -1]
    assert [values.tolist() for values in result.nearest([70])] == [[1], [46]]


def test_predict_tells_apart_rows_in_one_place():
    points, times = [0, 0, 0.1, 0.2, 9, 9.1, 9.2], [0, 2, 4, 4, 0, 0, 0]
    result = dbscan.hierarchy(points, 3, times=times, time_eps=2).select(3)
    assert result.labels[0] != result.labels[1]
    assert_array_equal(result.predict(points, times=times), result.labels)


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array])
def test_precomputed_distances_give_the_same(convert):
    new = POINTS + np.random.default_rng(1).normal(0, 1, POINTS.shape)
    expected = dbscan.hierarchy(POINTS, 4).select(9)
    apart = reference.in_units_of_eps(POINTS, POINTS)
    result = dbscan.hierarchy(apart, 4, metric="precomputed").select(9)
    assert_array_equal(result.outlier_scores, expected.outlier_scores)
    assert_array_equal(result.predict(apart), expected.labels)
    to_new = convert(reference.in_units_of_eps(new, POINTS))
    assert_array_equal(pickle.loads(pickle.dumps(result)).predict(to_new), expected.predict(new))


def test_the_selection_is_a_whole_clustering():
    frame = pd.DataFrame(POINTS, columns=["east", "north"])
    result = dbscan.hierarchy(frame, 5).select(12)
    assert type(result) is dbscan.Clustering
    assert result.n_clusters == len(result.outlines()) == 9
    assert_array_equal(result.table().size, result.sizes)
    assert_array_equal(result.core, result.labels >= 0)
    assert result.plot(Figure().subplots()).get_xlabel() == "east"
    assert "(min_cluster_size=12, min_pts=5)\n  9 clusters" in repr(result)
    with pytest.raises(ValueError, match="north"):
        result.predict(frame[["north", "east"]])
    assert not hasattr(dbscan.fit(POINTS, 1, 5), "probabilities")


def test_pickles_are_whole_and_keep_no_view_of_the_input():
    points, groups = POINTS.copy(), np.tile(["a", "b"], 120)
    tree = dbscan.hierarchy(points, 3, groups=groups, weights=np.tile([1, 2, 3], 80))
    result = tree.select(9)
    points[:] = 0
    for copy in (pickle.loads(pickle.dumps(tree)).select(9), pickle.loads(pickle.dumps(result))):
        assert repr(copy) == repr(result)
        assert_array_equal(copy.outlier_scores, result.outlier_scores)
        assert_array_equal(copy.predict(POINTS, groups=groups), result.labels)
        assert not copy.probabilities.flags.writeable
    assert b"dbscan._" not in pickle.dumps((tree, result))


def test_a_later_or_damaged_pickle_is_refused():
    state = dbscan.hierarchy(TWO_CLUSTERS, 2).__getstate__()
    tree = object.__new__(dbscan.Hierarchy)
    with pytest.raises(ValueError, match="Hierarchy was stored in format 2"):
        tree.__setstate__(state | {"version": 2})
    edges = state["edges"].copy()
    edges["b"][3] = 8
    tree.__setstate__(state | {"edges": edges})
    with pytest.raises(ValueError, match="edge 3 of the hierarchy joins rows that it does not"):
        tree.select(2)


def test_the_plot_shows_each_cluster_from_its_birth_to_its_end():
    ax = dbscan.hierarchy(TWO_CLUSTERS, 2).plot(3, ax=Figure().subplots())
    root, *clusters = (path.get_extents() for path in ax.collections[0].get_paths())
    assert (root.x0, root.x1, root.y0) == (0, 8, 16)
    assert sorted((box.width, box.y0, box.y1) for box in clusters) == [(3, 2, 16), (4, 1, 16)]
    assert sorted(text.get_text() for text in ax.texts) == ["0", "1"]


@pytest.mark.parametrize("points", [[], [1], [1] * 9, [1] * 4 + [2] * 4])
def test_plots_of_little(points):
    ax = dbscan.hierarchy(points, 3).plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.get_title().startswith(f"{2 * (2 in points)} clusters selected")


@pytest.mark.parametrize("function", [dbscan.hierarchy, dbscan.hdbscan])
def test_progress_and_dask(function):
    reports = []
    function(POINTS, 5, progress=reports.append)
    assert reports[-1] == 1
    with pytest.raises(ZeroDivisionError):
        function(POINTS, 5, progress=lambda done: done / 0)
    with pytest.raises(TypeError, match="is a Dask collection"):
        function(dask.array.from_array(POINTS), 5)
