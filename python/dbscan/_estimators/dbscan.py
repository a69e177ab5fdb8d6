"""scikit-learn's DBSCAN estimator."""

import copy
from typing import Any, Literal, Self

import numpy as np
import sklearn.cluster
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import validation
lazy from numpy.typing import ArrayLike, NDArray

from dbscan import _engine
from dbscan._estimators.blocks import cluster_in_blocks, neighbour_blocks
from dbscan._estimators.samples import Samples, in_scikit_learns_terms, read_samples, unmasked
from dbscan._functions.cluster import fit
from dbscan._inputs.bits import Bits
from dbscan._inputs.errors import InputValueError
from dbscan._inputs.names import check_indexes
from dbscan._inputs.problem import check_problem
from dbscan._inputs.settings import SHARES, SPARSE_METRICS, Scale, Settings, check_settings
from dbscan._results.fitted import Fitted
from dbscan._results.predict import Predictor
from dbscan._results.stored import check_format

type Solution = tuple[NDArray[np.int64], NDArray[np.bool_]]

type Algorithm = Literal["auto", "ball_tree", "kd_tree", "brute"]

_FORMAT_VERSION = 2
_SEARCH_PARAMETERS = ("algorithm", "leaf_size", "metric", "n_jobs", "p")

# scikit-learn's names for the metrics that the engine has.
ENGINE_METRICS = {
    "chebyshev": "chebyshev",
    "cityblock": "manhattan",
    "cosine": "cosine",
    "euclidean": "euclidean",
    "hamming": "hamming",
    "haversine": "haversine",
    "jaccard": "jaccard",
    "l1": "manhattan",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "minkowski": "minkowski",
}


class DBSCAN(sklearn.cluster.DBSCAN):  # type: ignore[misc]
    """A drop-in for `sklearn.cluster.DBSCAN`, with `predict`.

    Parameters
    ----------
    eps : float, default=0.5
        Two samples are neighbours if they are at most this far apart.
    min_samples : int, default=5
        A sample is core if it has this many neighbours, or this much weight, itself included.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's. Those of `dbscan.cluster` are fast, on sparse input and `Bits` too.
        The rest use scikit-learn's neighbour search, on one block of rows at a time.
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
    scale : "std", float or array-like of shape (n_features,), default=None
        What to divide the features by before measuring, as in `dbscan.cluster`. It goes with the
        fast metrics, and `components_` stays in the units of `X`.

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

    Examples
    --------
    >>> from dbscan import DBSCAN
    >>> DBSCAN(eps=1.5, min_samples=3).fit_predict([[0, 0], [0, 1], [1, 0], [9, 9]])
    array([ 0,  0,  0, -1])
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
        scale: Scale = None,
    ) -> None:
        super().__init__(
            eps,
            min_samples=min_samples,
            metric=metric,
            metric_params=metric_params,
            algorithm=algorithm,
            leaf_size=leaf_size,
            p=p,
            n_jobs=n_jobs,
        )
        self.scale = scale

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:  # noqa: ARG002
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array-like, sparse matrix or Bits
            One sample a row, or with `metric="precomputed"` a square matrix of distances.
        y : None
            It is ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each sample counts towards `min_samples`.

        Returns
        -------
        DBSCAN
            This estimator, fitted.

        Examples
        --------
        >>> from dbscan import DBSCAN
        >>> DBSCAN(eps=1, min_samples=3).fit([[0], [9]], sample_weight=[3, 1]).labels_
        array([ 0, -1])
        """
        self._validate_params()
        with in_scikit_learns_terms():
            samples = read_samples(self, X, self.metric, reset=True)
            if sample_weight is not None:
                check_indexes({"X": X, "sample_weight": sample_weight})
                sample_weight = unmasked(sample_weight, "sample_weight")
                sample_weight = validation._check_sample_weight(sample_weight, samples.X)

            # What `predict` needs, since the parameters may be set again before it runs.
            search = {name: getattr(self, name) for name in _SEARCH_PARAMETERS}
            search["radius"] = float(self.eps)
            search["metric_params"] = copy.copy(self.metric_params)
            self._model: dict[str, Any] = {"version": _FORMAT_VERSION, "search": search}
            self._indexes: dict[str, Any] = {}
            labels, core = self._solve(samples, sample_weight)

        X = samples.X
        rows = np.flatnonzero(core)
        self.labels_ = labels
        self.core_sample_indices_ = rows
        if rows.size == 0:
            self.components_ = np.empty((0, X.shape[1]))
        else:
            self.components_ = _take_rows(X, rows) if isinstance(X, np.ndarray) else X[rows]
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Give each row the lowest-numbered cluster with a core sample within eps, or -1.

        The clusters do not change. The first call builds an index, and later calls reuse it.

        Parameters
        ----------
        X : array-like, sparse matrix or Bits
            One sample a row, or with `metric="precomputed"` its distances to the fitted samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            One label a row.

        Examples
        --------
        >>> from dbscan import DBSCAN
        >>> DBSCAN(eps=1, min_samples=2).fit([[0], [1], [2]]).predict([[2.5], [9]])
        array([ 0, -1])
        """
        validation.check_is_fitted(self, "labels_")
        with in_scikit_learns_terms():
            metric = self._model["search"]["metric"]
            X, exact = read_samples(self, X, metric, reset=False)
            is_dense = isinstance(X, np.ndarray)
            if not (is_dense or self.core_sample_indices_.size or "clustering" in self._model):
                if sparse.issparse(X):
                    self._check_finite(X)
                return np.full(X.shape[0], -1, dtype=np.int64)
            if (
                sparse.issparse(X)
                and metric != "precomputed"
                and not sparse.issparse(self.components_)
            ):
                X = exact = X.toarray()
            if "clustering" in self._model:
                labels: NDArray[np.int64] = self._model["clustering"].predict(exact)
                return labels
            if "engine" in self._model:
                return self._predictor().predict(exact)
        return self._predict_by_search(X)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_indexes" in state:
            state["_indexes"] = {}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if model := state.get("_model"):
            check_format("DBSCAN", model["version"], _FORMAT_VERSION)
            if "distances" in model:  # Version 1 kept a clustering only of precomputed distances.
                model["clustering"] = model.pop("distances")
            model["version"] = _FORMAT_VERSION
        super().__setstate__({"scale": None} | state)

    def _solve(self, samples: Samples, weights: Any) -> Solution:
        X, exact = samples
        search = NearestNeighbors(**self._model["search"])
        threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        min_pts = min(int(self.min_samples), np.iinfo(np.int64).max)
        options = _engine_options(search, X)
        if options is None:
            if self.scale is not None:
                reason = "needs dense input and one of the fast metrics"
                raise InputValueError("scale", reason, "put a scaler before DBSCAN in a pipeline")
            self._check_finite(X)
            self._model["search"]["metric_params"] = _with_spreads(search, X)
            search = NearestNeighbors(**self._model["search"]).fit(X)
            weights = None if weights is None else np.asarray(weights, np.float64)
            return cluster_in_blocks(search, X, min_pts, weights)

        options["threads"] = threads
        # In these cases `components_` is not enough to predict with.
        if self.metric == "precomputed" or exact is not X or self.scale is not None:
            result = fit(
                exact, search.radius, min_pts, scale=self.scale, weights=weights, **options
            )
            self._model["clustering"] = result
            return result.labels.copy(), result.core
        self._model["engine"] = options
        return _cluster(X, search.radius, min_pts, check_settings(**options), weights)

    def _check_finite(self, X: Any) -> None:
        validation.assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)

    def _predictor(self) -> Predictor:
        if "engine" not in self._indexes:
            eps, labels = self._model["search"]["radius"], self.labels_[self.core_sample_indices_]
            cores = check_problem(self.components_, eps, check_settings(**self._model["engine"]))
            fitted = Fitted(cores, eps, 1, labels, np.ones(len(labels), bool))
            self._indexes["engine"] = Predictor(fitted)
        predictor: Predictor = self._indexes["engine"]
        return predictor

    def _predict_by_search(self, X: Any) -> NDArray[np.int64]:
        self._check_finite(X)
        if self.core_sample_indices_.size == 0:
            return np.full(X.shape[0], -1, dtype=np.int64)
        if "search" not in self._indexes:
            search = NearestNeighbors(**self._model["search"]).fit(self.components_)
            self._indexes["search"] = search
        clusters = self.labels_[self.core_sample_indices_]
        labels = np.full(X.shape[0], len(clusters), dtype=np.int64)
        for rows, cores, _ in neighbour_blocks(self._indexes["search"], X):
            np.minimum.at(labels, rows, clusters[cores])
        labels[labels == len(clusters)] = -1
        return labels


def _engine_options(search: Any, X: Any) -> dict[str, Any] | None:
    """The options under which the engine measures as `search` would, if there are any."""
    if search.metric == "precomputed":
        search.fit([[0.0]])  # It refuses the algorithms that do not suit the metric.
        return {"metric": "precomputed"}
    if isinstance(X, Bits):  # Only the engine reads these, so it refuses what does not suit them.
        if search.metric_params:
            raise ValueError("metric_params needs an array or a sparse matrix, not Bits")
        return {"metric": search.metric}
    if not isinstance(search.metric, str) or (search.metric in SHARES and search.radius >= 1):
        return None
    allowed = {"p"} if search.metric == "minkowski" else set()
    if search.metric not in ENGINE_METRICS or set(search.metric_params or ()) - allowed:
        return None
    if search.metric == "euclidean" and search.p is None:  # It suits every algorithm.
        return {"metric": "euclidean", "p": None}
    # It checks the parameters against each other, and settles p.
    search.fit([[False]] if search.metric in SHARES else X[:1])
    p = search.effective_metric_params_.get("p")
    metric = ENGINE_METRICS[search.effective_metric_]
    if (p is not None and p < 1) or (sparse.issparse(X) and metric not in SPARSE_METRICS):
        return None
    return {"metric": metric, "p": p}


def _with_spreads(search: Any, X: Any) -> dict[str, Any] | None:
    """Two metrics take the spread of all rows by default, which no block of them would show."""
    given: dict[str, Any] | None = search.metric_params
    if not given and isinstance(X, np.ndarray):
        if search.metric == "seuclidean":
            return {"V": X.var(axis=0, ddof=1)}
        if search.metric == "mahalanobis":
            return {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
    return given


def _cluster(X: Any, eps: float, min_pts: int, settings: Settings, weights: Any) -> Solution:
    core = np.empty(X.shape[0], dtype=bool)
    problem = check_problem(X, settings.check_eps(eps), settings, weights)
    return _engine.cluster(problem, eps, min_pts, core), core


def _take_rows(X: NDArray[Any], rows: NDArray[np.intp]) -> NDArray[Any]:
    """`take` is several times faster than indexing, but first copies all of a strided array."""
    taken: NDArray[Any] = X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
    return taken
