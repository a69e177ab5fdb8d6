import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import dbscan
import reference_hdbscan
from dbscan import HDBSCAN

X = make_blobs(120, 3, centers=4, random_state=1)[0]


@parametrize_with_checks([HDBSCAN()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_scikit_learns_own_tests_pass_with_ours_swapped_in(tmp_path):
    """Those left out expect `copy=False` to overwrite the input."""
    script = """
import sys, pytest, sklearn.cluster, dbscan
sklearn.cluster.HDBSCAN = dbscan.HDBSCAN
tests = ["--pyargs", "sklearn.cluster.tests.test_hdbscan", "-k", "not (precomputed_copy and False)"]
sys.exit(pytest.main(["-q", "-pno:cacheprovider", *tests]))
"""
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize(
    ("data", "parameters"),
    [
        (X, {}),
        (X, {"metric": "l1", "algorithm": "kd_tree", "n_jobs": 2}),
        (X, {"metric": "minkowski", "metric_params": {"p": 3}}),
        (X, {"metric": "cosine", "cluster_selection_method": "leaf"}),
        (X[:, :2] / 10, {"metric": "haversine"}),
        (sparse.csr_array(X), {"max_cluster_size": 20}),
        (cdist(X, X), {"metric": "precomputed"}),
    ],
)
def test_the_engine_matches_where_no_edges_tie(data, parameters, monkeypatch):
    theirs = sklearn.cluster.HDBSCAN(6, 1, copy=True, **parameters).fit(data)
    monkeypatch.setattr(sklearn.cluster.HDBSCAN, "fit", None)
    ours = HDBSCAN(6, 1, **parameters).fit(data)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert_allclose(ours.probabilities_, theirs.probabilities_)
    assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(data), ours.labels_)


@pytest.mark.parametrize("metric", ["canberra", lambda a, b: np.abs(a - b).sum()])
def test_other_metrics_also_remove_tied_edges_together(metric):
    points = X[:60].round()
    expected = reference_hdbscan.hdbscan(cdist(points, points, metric), 4, 3)
    data = np.vstack([[np.nan, 0, 0], points, [0, np.inf, 0]])
    model = HDBSCAN(4, 3, metric=metric).fit(data)
    assert model.labels_.tolist() == [-3, *expected.labels, -2]
    assert_allclose(model.outlier_scores_[1:-1], expected.outlier_scores, atol=1e-12)
    assert_array_equal(model.predict(data), model.labels_)


def test_alpha_and_far_points():
    model = pickle.loads(pickle.dumps(HDBSCAN(alpha=2.0).fit(X)))
    assert_array_equal(model.predict(X), model.labels_)
    assert model.predict([[99, 99, 99], [np.nan, 0, 0]]).tolist() == [-1, -3]


def test_degrees_are_refused():
    with pytest.raises(ValueError, match="radians"):
        HDBSCAN(metric="haversine").fit(X[:, :2] + 50)


def test_centres_match():
    theirs = sklearn.cluster.HDBSCAN(6, 1, store_centers="both", copy=True).fit(X)
    ours = HDBSCAN(6, 1, store_centers="both").fit(X)
    for name in ("centroids_", "medoids_"):
        assert_allclose(np.sort(getattr(ours, name), 0), np.sort(getattr(theirs, name), 0))


def test_a_cut_drops_small_clusters():
    expected = dbscan.cluster(X, 0.9, 3, border="noise", min_cluster_size=8)
    assert_array_equal(HDBSCAN(3).fit(X).dbscan_clustering(0.9, 8), expected)
