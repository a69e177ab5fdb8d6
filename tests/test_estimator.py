import inspect
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors, radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import dbscan
from dbscan import DBSCAN

X = make_blobs(200, 3, centers=4, random_state=1)[0]
NEW = X + np.random.default_rng(0).normal(0, 0.5, X.shape)
BITS = np.random.default_rng(0).random((80, 9)) < 0.5
ANGLES = X[:, :2] / 10

FAST = [
    (X, {"eps": 1}),
    (X, {"eps": 1, "metric": "l2", "algorithm": "ball_tree", "leaf_size": 3, "n_jobs": -1}),
    (X, {"eps": 1, "p": 1, "n_jobs": 2}),
    (X, {"eps": 1.4, "metric": "cityblock"}),
    (X, {"eps": 0.8, "metric": "chebyshev"}),
    (X, {"eps": 0.9, "metric": "minkowski", "p": 3}),
    (X, {"eps": 1.4, "metric": "minkowski", "metric_params": {"p": 1}}),
    (X, {"eps": 0.8, "metric": "minkowski", "metric_params": {"p": np.inf}}),
    (X, {"eps": 0.002, "metric": "cosine"}),
    (np.vstack([X, np.zeros((9, 3))]), {"eps": 0.002, "metric": "cosine"}),
    (ANGLES, {"eps": 0.05, "metric": "haversine"}),
    (np.asfortranarray(X, np.float32), {"eps": 1}),
    (X.astype(int), {"eps": 1.1}),
    (BITS, {"eps": 1.1, "min_samples": 3}),
    (sparse.csr_array(X), {"eps": 1}),
    (sparse.coo_matrix(X), {"eps": 0.002, "metric": "cosine"}),
    (sparse.csr_array(X), {"eps": 1.4, "metric": "minkowski", "p": 1}),
    (sparse.csr_array(X), {"eps": 1e-9}),
    (BITS, {"eps": 0.3, "metric": "jaccard"}),
    (X.astype(int), {"eps": 0.4, "metric": "hamming", "min_samples": 12}),
    (X, {"eps": 1e-9}),
    (X, {"min_samples": 10**30}),
    (cdist(X, X), {"eps": 1, "metric": "precomputed"}),
    (
        radius_neighbors_graph(X, 1.5, mode="distance", include_self=True),
        {"eps": 1, "metric": "precomputed"},
    ),
]
SEARCHED = [
    (X, {"eps": 0.3, "metric": "canberra"}),
    (X, {"eps": 1, "metric": "sqeuclidean"}),
    (X, {"eps": 1, "metric": "seuclidean", "metric_params": {"V": np.array([1.0, 2, 3])}}),
    (X, {"eps": 1, "metric": "minkowski", "p": 2, "metric_params": {"w": np.array([1.0, 2, 3])}}),
    (X[:60], {"eps": 2, "metric": lambda a, b: np.abs(a - b).sum()}),
    (BITS, {"eps": 1, "metric": "jaccard"}),
    (X, {"eps": 0.6, "metric": "mahalanobis", "algorithm": "brute"}),
    (BITS, {"eps": 0.5, "metric": "russellrao", "algorithm": "brute", "min_samples": 2}),
    (
        sparse.csr_array(X[:12]),
        {"eps": 4, "min_samples": 2, "metric": lambda a, b: abs(a - b).sum()},
    ),
]


def assert_same_as_scikit_learn(data, parameters, weighted):
    weights = np.random.default_rng(0).integers(-1, 4, data.shape[0]) if weighted else None
    theirs = sklearn.cluster.DBSCAN(**parameters).fit(data, sample_weight=weights)
    ours = DBSCAN(**parameters).fit(data, sample_weight=weights)
    assert {name for name in vars(ours) if name[0] != "_"} == {*vars(theirs), "scale"}
    assert ours.labels_.flags.writeable
    for name in ("labels_", "core_sample_indices_", "components_"):
        found, wanted = getattr(ours, name), getattr(theirs, name)
        assert type(found) is type(wanted)
        if sparse.issparse(wanted):
            found, wanted = found.toarray(), wanted.toarray()
        assert_array_equal(found, wanted, strict=True)
    return ours


@parametrize_with_checks([DBSCAN()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_scikit_learns_own_tests_pass_with_ours_swapped_in(tmp_path):
    script = """
import sys, pytest, sklearn.cluster, dbscan
sklearn.cluster.DBSCAN = sklearn.cluster._dbscan.DBSCAN = dbscan.DBSCAN
sklearn.cluster.dbscan = dbscan.dbscan
del sklearn.cluster._dbscan.dbscan_inner  # Their own fit now fails.
sys.exit(pytest.main(["-q", "-pno:cacheprovider", "--pyargs", "sklearn.cluster.tests.test_dbscan"]))
"""
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("data", "parameters"), FAST)
def test_engine_metrics_match_without_a_neighbour_search(data, parameters, weighted, monkeypatch):
    monkeypatch.setattr("dbscan._estimators.dbscan.cluster_in_blocks", None)
    model = assert_same_as_scikit_learn(data, parameters, weighted)
    monkeypatch.setattr(NearestNeighbors, "radius_neighbors", None)
    assert_array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("data", "parameters"), SEARCHED)
def test_other_metrics_match(data, parameters, weighted):
    assert_same_as_scikit_learn(data, parameters, weighted)


def uphill(a, b):
    """A measure that is not symmetric."""
    return np.abs(a - b).sum() + max(b[0] - a[0], 0)


@pytest.mark.parametrize(("metric", "rows"), [("sqeuclidean", 200), (uphill, 70)])
def test_blocks_of_rows_give_the_labels_of_the_whole_matrix(metric, rows, monkeypatch):
    monkeypatch.setattr("dbscan._estimators.blocks._PAIRS_IN_BLOCK", 1)
    monkeypatch.setattr("dbscan._estimators.blocks._FEWEST_ROWS_IN_BLOCK", 9)
    data, eps = X[:rows], 1 if rows == 200 else 2.2
    weights = np.random.default_rng(0).choice([0.1, 0.7, 1.2], rows)
    model = DBSCAN(eps, min_samples=3, metric=metric, algorithm="brute")
    labels = model.fit_predict(data, sample_weight=weights)
    apart = cdist(data, data, metric)
    assert_array_equal(labels, dbscan.cluster(apart, eps, 3, metric="precomputed", weights=weights))
    assert labels.max() > 2
    assert_array_equal(model.predict(data)[model.core_sample_indices_] >= 0, True)


def test_bits_are_samples():
    bits = dbscan.Bits(np.packbits(BITS, axis=1), 9)
    model = DBSCAN(0.3, metric="jaccard").fit(bits)
    assert_array_equal(model.labels_, DBSCAN(0.3, metric="jaccard").fit_predict(BITS))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(bits), model.labels_)


@pytest.mark.parametrize(
    ("data", "parameters"),
    [
        (X, {"eps": 0}),
        (X, {"min_samples": 2.0}),
        (X, {"metric": "geo"}),
        (X, {"metric": "cosine", "algorithm": "kd_tree"}),
        (X, {"metric": "haversine"}),
        (X, {"metric": "minkowski", "p": 0.5, "algorithm": "ball_tree"}),
        (X, {"metric": "precomputed"}),
        (X, {"p": 0}),
        (X, {"n_jobs": 0}),
        (X[:, 0], {}),
        (X[:0], {}),
        (X * 1j, {}),
        (X * [1, 1, np.nan], {}),
        (X * [1, 1, np.nan], {"metric": "nan_euclidean"}),
        (np.abs(X) * [1, 1, np.inf], {"metric": "cosine"}),
        (-np.ones((3, 3)), {"metric": "precomputed"}),
        (np.ones((3, 3)), {"metric": "precomputed", "algorithm": "kd_tree"}),
        (sparse.csr_array(X), {"metric": "chebyshev"}),
    ],
)
def test_refuses_what_scikit_learn_does(data, parameters):
    with pytest.raises((TypeError, ValueError)) as theirs:
        sklearn.cluster.DBSCAN(**parameters).fit(data)
    with pytest.raises(theirs.type):
        DBSCAN(**parameters).fit(data)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "precomputed"])
def test_predict_survives_pickling_and_later_changes(metric, form):
    fitted, new = (cdist(X, X), cdist(NEW, X)) if metric == "precomputed" else (X.copy(), NEW)
    model = DBSCAN(1, metric=metric).fit(fitted)
    reached = cdist(NEW, X[model.core_sample_indices_]) <= 1
    wanted = [min(model.labels_[model.core_sample_indices_][row], default=-1) for row in reached]
    assert len(set(wanted)) > 3

    fitted[:] = 0
    model.set_params(eps=99, metric="cosine")
    assert_array_equal(model.predict(form(new)), wanted)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(form(new)), wanted)


def test_predict_follows_the_latest_fit():
    with pytest.raises(NotFittedError):
        DBSCAN().predict(X)
    model = DBSCAN(1, min_samples=3)
    assert_array_equal(model.fit([[0], [1], [2]]).predict([[0], [2], [2.9]]), [0, 0, -1])
    assert_array_equal(model.fit([[2], [3], [4]]).predict([[0], [2], [2.9]]), [-1, 0, 0])


def test_a_subclass_can_have_parameters_of_its_own():
    class Named(DBSCAN):
        def __init__(self, eps=1, name=""):
            super().__init__(eps)
            self.name = name

    assert_array_equal(Named(name="mine").fit_predict(X), dbscan.cluster(X, 1, 5))


@pytest.mark.parametrize("parameters", [{}, {"p": 1}, {"metric": "canberra", "eps": 0.3}])
def test_the_function_is_scikit_learns(parameters):
    for name, theirs in inspect.signature(sklearn.cluster.dbscan).parameters.items():
        ours = inspect.signature(dbscan.dbscan).parameters[name]
        assert (ours.kind, ours.default) == (theirs.kind, theirs.default)
    arguments = {"sample_weight": np.arange(len(X)) % 3} | parameters
    found, wanted = dbscan.dbscan(X, **arguments), sklearn.cluster.dbscan(X, **arguments)
    for ours, theirs in zip(found, wanted, strict=True):
        assert_array_equal(ours, theirs, strict=True)


def test_the_engines_refusals_are_in_scikit_learns_terms():
    with pytest.raises(ValueError, match=r"^X has NaN in row 1, column 0; .* imputer$"):
        DBSCAN().fit([[0], [np.nan]])
    with pytest.raises(ValueError, match="X spans too wide a range"):
        DBSCAN(2).fit(np.array([[0], [1], [2**62], [2**62 + 1]]))


def test_masked_values_are_not_read():
    masked = np.ma.masked_greater(X, 0)
    with pytest.raises(ValueError, match="NaN"):
        DBSCAN().fit(masked)
    with pytest.raises(ValueError, match="NaN"):
        DBSCAN().fit(X, sample_weight=masked[:, 1])


@pytest.mark.filterwarnings("ignore:Mind that for 0 < p < 1")
def test_a_power_below_one_goes_to_scikit_learn():
    assert_same_as_scikit_learn(X, {"eps": 3, "metric": "minkowski", "p": 0.5}, weighted=False)


def test_text_in_a_pipeline():
    texts = ["red apple pie", "apple pie red", "blue sea", "the blue sea", "tax form"]
    model = clone(make_pipeline(TfidfVectorizer(), DBSCAN(0.3, min_samples=2, metric="cosine")))
    assert_array_equal(model.fit_predict(texts), [0, 0, 1, 1, -1])
    assert_array_equal(model.predict(["sea blue", "form"]), [1, -1])


def test_data_frames_in_a_pipeline():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = make_pipeline(StandardScaler(), DBSCAN(0.3)).set_output(transform="pandas").fit(frame)
    assert list(model[-1].feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.predict(frame), dbscan.cluster(model[0].transform(frame), 0.3, 5))


def test_importing_dbscan_loads_no_extras():
    script = """
import sys, dbscan
dbscan.suggest_eps([0, 1, 2], 2), dbscan.sweep([0, 1], [1], 1)
assert not {"sklearn", "matplotlib", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
