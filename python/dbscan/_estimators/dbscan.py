"""The scikit-learn estimator."""

from __future__ import annotations

import contextlib
import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dbscan import _engine
from dbscan._extras import require
from dbscan._functions.cluster import fit
from dbscan._inputs.problem import check_problem
from dbscan._results.stored import check_format

require("sklearn", "dbscan.DBSCAN")

import sklearn.cluster  # noqa: E402
from joblib import effective_n_jobs  # noqa: E402
from scipy import sparse  # noqa: E402
from sklearn.neighbors import NearestNeighbors  # noqa: E402
from sklearn.utils import validation  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Solution = tuple[NDArray[np.int64], NDArray[np.bool_]]

_FORMAT_VERSION = 1
_SEARCH_PARAMETERS = ("algorithm", "leaf_size", "metric", "n_jobs", "p")

# scikit-learn's names for the metrics that the engine has.
_ENGINE_METRICS = {
    "chebyshev": "chebyshev",
    "cityblock": "manhattan",
    "cosine": "cosine",
    "euclidean": "euclidean",
    "haversine": "haversine",
    "l1": "manhattan",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "minkowski": "minkowski",
}


class DBSCAN(sklearn.cluster.DBSCAN):  # type: ignore[misc]
    """A drop-in for `sklearn.cluster.DBSCAN`, with `predict`.

    >>> DBSCAN(eps=1.5, min_samples=3).fit([[0, 0], [0, 1], [1, 0], [9, 9]]).labels_
    array([ 0,  0,  0, -1])

    Parameters
    ----------
    eps : float, default=0.5
        Two samples are neighbours if they are at most this far apart.
    min_samples : int, default=5
        A sample is core if it has this many neighbours, or this much weight, itself included.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's. Euclidean, Manhattan, Chebyshev, Minkowski, cosine and haversine on
        dense input, and "precomputed", are fast. The rest use scikit-learn's neighbour search.
    metric_params : dict, default=None
        Further arguments for the metric.
    algorithm : {"auto", "ball_tree", "kd_tree", "brute"}, default="auto"
        For scikit-learn's neighbour search, when that is used.
    leaf_size : int, default=30
        For scikit-learn's neighbour search, when that is used.
    p : float, default=None
        The power of "minkowski".
    n_jobs : int, default=None
        The most threads to use. None means every CPU available, capped by OMP_NUM_THREADS.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster, or -1 for noise.
    core_sample_indices_ : ndarray of shape (n_core_samples,)
        The rows of the core samples.
    components_ : ndarray or sparse matrix of shape (n_core_samples, n_features)
        A copy of the core samples.
    n_features_in_ : int
        The number of columns fitted.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all were strings.
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:  # noqa: ARG002
        """Cluster the rows of `X`, which holds features or precomputed distances."""
        self._validate_params()
        X = self._check_samples(X, reset=True)
        if sample_weight is not None:
            sample_weight = validation._check_sample_weight(sample_weight, X)

        # What `predict` needs, apart from the parameters, which may be set again before it runs.
        search = {name: getattr(self, name) for name in _SEARCH_PARAMETERS}
        search["radius"] = float(self.eps)
        search["metric_params"] = copy.copy(self.metric_params)
        self._model: dict[str, Any] = {"version": _FORMAT_VERSION, "search": search}
        self._indexes: dict[str, Any] = {}

        labels, core = self._solve(X, sample_weight)
        rows = np.flatnonzero(core)
        self.labels_ = labels
        self.core_sample_indices_ = rows
        if rows.size == 0:
            self.components_ = np.empty((0, X.shape[1]))
        else:
            self.components_ = X[rows] if sparse.issparse(X) else _take_rows(X, rows)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """For each row, the lowest-numbered cluster with a core sample within eps, or -1.

        With `metric="precomputed"`, a row holds distances to the fitted samples.
        """
        validation.check_is_fitted(self, "labels_")
        X = self._check_samples(X, reset=False)
        if "distances" in self._model:
            labels: NDArray[np.int64] = self._model["distances"].predict(X)
            return labels
        self._check_finite(X)
        if self.core_sample_indices_.size == 0:
            return np.full(X.shape[0], -1, dtype=np.int64)
        if sparse.issparse(X) and not sparse.issparse(self.components_):
            X = X.toarray()
        if "engine" in self._model:
            with contextlib.suppress(TypeError, ValueError):
                return self._predict_in_engine(X)
        return self._predict_by_search(X)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_indexes" in state:
            state["_indexes"] = {}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            check_format("DBSCAN", state["_model"]["version"], _FORMAT_VERSION)
        super().__setstate__(state)

    def _check_samples(self, X: Any, *, reset: bool) -> Any:
        """The engine finds NaN and infinity as it reads, which saves a pass over the data."""
        return validation.validate_data(
            self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
        )

    def _check_finite(self, X: Any) -> None:
        validation.assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)

    def _solve(self, X: Any, weights: Any) -> Solution:
        search = NearestNeighbors(**self._model["search"])
        threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        min_pts = min(int(self.min_samples), np.iinfo(np.int64).max)
        shared = {"weights": weights, "threads": threads}
        if self.metric == "precomputed":
            search.fit([[0.0]])  # It refuses the algorithms that do not suit the metric.
            result = fit(X, search.radius, min_pts, metric="precomputed", **shared)
            self._model["distances"] = result
            return result.labels.copy(), result.core

        # The engine is stricter, as about latitudes. What it refuses, scikit-learn gets to judge.
        with contextlib.suppress(TypeError, ValueError):
            if (options := _engine_options(search, X)) is not None:
                solution = _cluster(X, search.radius, min_pts, **options, **shared)
                self._model["engine"] = {**options, "threads": threads}
                return solution
        self._check_finite(X)
        return _cluster(_neighbour_graph(search, X), 1.0, min_pts, metric="precomputed", **shared)

    def _predict_in_engine(self, X: Any) -> NDArray[np.int64]:
        if "engine" not in self._indexes:
            # Alone, the core samples form the same clusters in the same order.
            eps = self._model["search"]["radius"]
            self._indexes["engine"] = fit(self.components_, eps, 1, **self._model["engine"])
        labels: NDArray[np.int64] = self._indexes["engine"].predict(X)
        return labels

    def _predict_by_search(self, X: Any) -> NDArray[np.int64]:
        if "search" not in self._indexes:
            search = NearestNeighbors(**self._model["search"]).fit(self.components_)
            self._indexes["search"] = search
        reached = self._indexes["search"].radius_neighbors(X, return_distance=False)
        labels = self.labels_[self.core_sample_indices_]
        return np.array([labels[rows].min() if rows.size else -1 for rows in reached], np.int64)


def _engine_options(search: Any, X: Any) -> dict[str, Any] | None:
    """The options under which the engine measures as `search` would, if there are any."""
    if sparse.issparse(X) or not isinstance(search.metric, str):
        return None
    allowed = {"p"} if search.metric == "minkowski" else set()
    if search.metric not in _ENGINE_METRICS or set(search.metric_params or ()) - allowed:
        return None
    if search.metric == "euclidean" and search.p is None:  # It suits every algorithm.
        return {"metric": "euclidean", "p": None}
    search.fit(X[:1])  # It checks the parameters against each other, and settles p.
    return {
        "metric": _ENGINE_METRICS[search.effective_metric_],
        "p": search.effective_metric_params_.get("p"),
    }


def _neighbour_graph(search: Any, X: Any) -> Any:
    """A graph with neighbours at a distance of 1."""
    graph = search.fit(X).radius_neighbors_graph(X, mode="connectivity")
    # Some measures put a row far from itself, and a missing diagonal would count as 0.
    estranged = graph.diagonal() == 0
    return graph + sparse.diags(2.0 * estranged) if estranged.any() else graph


def _cluster(X: Any, eps: float, min_pts: int, **options: Any) -> Solution:
    core = np.empty(X.shape[0], dtype=bool)
    return _engine.cluster(check_problem(X, eps, **options), eps, min_pts, core), core


def _take_rows(X: NDArray[Any], rows: NDArray[np.intp]) -> NDArray[Any]:
    """`take` is several times faster than indexing, but first copies all of a strided array."""
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
