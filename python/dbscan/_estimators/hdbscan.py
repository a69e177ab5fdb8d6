"""scikit-learn's HDBSCAN estimator."""

from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.cluster import HDBSCAN as ScikitLearnHDBSCAN  # noqa: N811
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils import gen_batches, validation
lazy from numpy.typing import NDArray

from dbscan._estimators.dbscan import ENGINE_METRICS
from dbscan._estimators.other_metrics import NearestRows, hierarchy_by_scikit_learn
from dbscan._estimators.samples import in_scikit_learns_terms, read_samples
from dbscan._functions.hierarchy import hierarchy
from dbscan._inputs.bits import Bits
from dbscan._inputs.settings import SPARSE_METRICS
from dbscan._results.stored import check_format

_FORMAT_VERSION = 1
_INFINITE, _MISSING = -2, -3  # scikit-learn's labels for rows that hold an infinity or a NaN.
_TREES = {"kd_tree": KDTree, "ball_tree": BallTree}


class HDBSCAN(ScikitLearnHDBSCAN):  # type: ignore[misc]
    """A drop-in for `sklearn.cluster.HDBSCAN`, with `predict`. The order of the rows never matters.

    Parameters
    ----------
    min_cluster_size : int, default=5
        The fewest samples that make a cluster.
    min_samples : int, default=None
        A sample is core if it has this many neighbours, itself included. None means
        `min_cluster_size`.
    cluster_selection_epsilon : float, default=0.0
        Clusters that part only below this distance stay together.
    max_cluster_size : int, default=None
        "eom" passes over larger clusters.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's. Those of `dbscan.hdbscan` are fast. For the rest, scikit-learn builds
        the spanning tree.
    metric_params : dict, default=None
        Further arguments for the metric, such as `p` for "minkowski".
    alpha : float, default=1.0
        Distances are divided by this. With any other value, scikit-learn builds the spanning tree.
    algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        For scikit-learn's spanning tree, when that is used.
    leaf_size : int, default=40
        For scikit-learn's spanning tree, when that is used.
    n_jobs : int, default=None
        The most threads to use. None means every CPU available, capped by OMP_NUM_THREADS.
    cluster_selection_method : {"eom", "leaf"}, default="eom"
        Whether to take the clusters that last longest, or those that never split.
    allow_single_cluster : bool, default=False
        Whether all the samples may give just one cluster.
    store_centers : {"centroid", "medoid", "both"}, default=None
        Which centres to compute.
    copy : bool, default=True
        It has no effect, since `X` is never modified.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster, -1 for noise, -2 if it holds an infinity and -3 if it holds a NaN.
    probabilities_ : ndarray of shape (n_samples,)
        From 0 for noise to 1 for a sample that stays in its cluster to the end. NaN goes with -3.
    outlier_scores_ : ndarray of shape (n_samples,)
        GLOSH, from 0 at a peak of density to 1 far from any.
    centroids_, medoids_ : ndarray of shape (n_clusters, n_features)
        If `store_centers` asks for them. The samples are weighted by their probabilities.
    n_features_in_ : int
        The number of columns fitted.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all were strings.

    Examples
    --------
    >>> from dbscan import HDBSCAN
    >>> HDBSCAN(min_cluster_size=3).fit_predict([[0], [0.1], [0.2], [10], [12], [14], [99]])
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: Literal["auto", "brute", "kd_tree", "ball_tree"] = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: Literal["eom", "leaf"] = "eom",
        allow_single_cluster: bool = False,
        store_centers: Literal["centroid", "medoid", "both"] | None = None,
        copy: bool = True,
    ) -> None:
        super().__init__(
            min_cluster_size=min_cluster_size,
            min_samples=min_samples,
            cluster_selection_epsilon=cluster_selection_epsilon,
            max_cluster_size=max_cluster_size,
            metric=metric,
            metric_params=metric_params,
            alpha=alpha,
            algorithm=algorithm,
            leaf_size=leaf_size,
            n_jobs=n_jobs,
            cluster_selection_method=cluster_selection_method,
            allow_single_cluster=allow_single_cluster,
            store_centers=store_centers,
            copy=copy,
        )

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: ARG002
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array-like or sparse matrix
            One sample a row, or with `metric="precomputed"` a square matrix of distances.
        y : None
            It is ignored.

        Returns
        -------
        HDBSCAN
            This estimator, fitted.

        Examples
        --------
        >>> from dbscan import HDBSCAN
        >>> model = HDBSCAN(min_cluster_size=3).fit([[0], [1], [2], [20], [22], [24]])
        >>> model.labels_
        array([0, 0, 0, 1, 1, 1])
        """
        self._validate_params()
        min_pts = self.min_samples or self.min_cluster_size
        search = None
        with in_scikit_learns_terms():
            X, exact = read_samples(self, X, self.metric, reset=True)
            if options := self._engine_options(X, min_pts):
                threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
                tree = hierarchy(exact, min_pts, nan="noise", threads=threads, **options)
            else:
                rows = np.flatnonzero(_faults(X, self.metric) == 0)
                tree = hierarchy_by_scikit_learn(X, rows, self.get_params())
                search = None if self.metric == "precomputed" else NearestRows.of(X, rows, self)
            result = tree.select(
                self.min_cluster_size,
                self.cluster_selection_method,
                self.cluster_selection_epsilon,
                self.max_cluster_size,
                self.allow_single_cluster,
            )
        self._model: dict[str, Any] = {
            "version": _FORMAT_VERSION,
            "metric": self.metric,
            "hierarchy": tree,
            "clustering": result,
            "search": search and search._asdict(),
        }
        self.labels_ = _with_faults(result.labels, X, self.metric)
        self.probabilities_ = np.where(self.labels_ == _MISSING, np.nan, result.probabilities)
        self.outlier_scores_ = result.outlier_scores.copy()
        if self.store_centers:
            self._store_centers(X)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Give each row the label of the nearest fitted sample, if it is near enough, or else -1.

        It must be nearer than the distance at which that sample's cluster parted from the others.

        Parameters
        ----------
        X : array-like or sparse matrix
            One sample a row, or with `metric="precomputed"` its distances to the fitted samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            One label a row. As in `labels_`, -2 marks an infinity and -3 a NaN.

        Examples
        --------
        >>> from dbscan import HDBSCAN
        >>> model = HDBSCAN(min_cluster_size=3).fit([[0], [1], [2], [20], [22], [24]])
        >>> model.predict([[21], [99]])
        array([ 1, -1])
        """
        validation.check_is_fitted(self, "labels_")
        metric, search = self._model["metric"], self._model["search"]
        with in_scikit_learns_terms():
            X, exact = read_samples(self, X, metric, reset=False)
            if search:
                exact = NearestRows(**search).graph(X, np.flatnonzero(_faults(X, metric) == 0))
            return _with_faults(self._model["clustering"].predict(exact), X, metric)

    def dbscan_clustering(
        self, cut_distance: float, min_cluster_size: int = 5
    ) -> NDArray[np.int64]:
        """Give DBSCAN's labels at one distance, with no border points, from the fitted hierarchy.

        Parameters
        ----------
        cut_distance : float
            Samples are neighbours if they are less than this far apart.
        min_cluster_size : int, default=5
            Clusters with fewer samples become noise.

        Returns
        -------
        ndarray of shape (n_samples,)
            One label for each fitted sample.

        Examples
        --------
        >>> from dbscan import HDBSCAN
        >>> model = HDBSCAN(min_cluster_size=3).fit([[0], [1], [2], [20], [22], [24]])
        >>> model.dbscan_clustering(3, min_cluster_size=3)
        array([ 0,  0,  0, -1, -1, -1])
        """
        validation.check_is_fitted(self, "labels_")
        labels = self._model["hierarchy"].cut(np.nextafter(float(cut_distance), 0))
        kept = np.bincount(labels + 1)[1:] >= min_cluster_size
        numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return np.where(self.labels_ < -1, self.labels_, numbers[labels])

    @property
    def _single_linkage_tree_(self) -> NDArray[np.void]:
        """The linkage matrix, in the form in which scikit-learn's own helpers read it."""
        names = ["left_node", "right_node", "value", "cluster_size"]
        dtype = list(zip(names, [np.intp, np.intp, np.float64, np.intp], strict=True))
        return np.rec.fromarrays(self._model["hierarchy"].linkage().T, dtype=dtype).view(np.ndarray)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if model := state.get("_model"):
            check_format("HDBSCAN", model["version"], _FORMAT_VERSION)
        super().__setstate__(state)

    def _engine_options(self, X: Any, min_pts: int) -> dict[str, Any] | None:
        """How the engine is to measure, if it can. All that scikit-learn refuses is left to it."""
        if isinstance(X, Bits):  # Only the engine reads these.
            for name, default in [("alpha", 1), ("metric_params", None), ("store_centers", None)]:
                if (getattr(self, name) or None) != default:
                    raise ValueError(f"{name} needs an array or a sparse matrix, not Bits")
            return {"metric": self.metric}
        if self.alpha != 1 or X.shape[0] < max(min_pts, 2):
            return None
        if (tree := _TREES.get(self.algorithm)) and (
            sparse.issparse(X) or self.metric not in tree.valid_metrics
        ):
            return None
        if self.metric == "precomputed":
            fits = not (sparse.issparse(X) or self.store_centers) and _is_symmetric(X)
            return {"metric": "precomputed"} if fits else None
        if self.metric == "haversine" and np.pi / 2 < abs(X[:, [0]]).max() <= np.pi:
            return None  # scikit-learn takes radians past a pole. The engine refuses degrees.
        metric = ENGINE_METRICS.get(self.metric)
        parameters = dict(self.metric_params or {})
        p = parameters.pop("p", 2) if metric == "minkowski" else None
        if parameters or (p is not None and p < 1):
            return None
        if metric is None or (sparse.issparse(X) and metric not in SPARSE_METRICS):
            return None
        return {"metric": metric, "p": p}

    def _store_centers(self, X: Any) -> None:
        result = self._model["clustering"]
        centroids, medoids = np.empty((2, result.n_clusters, X.shape[1]))
        for label in range(result.n_clusters):
            rows = result.rows_of(label)
            members, weights = X[rows], result.probabilities[rows]
            centroids[label] = members.T @ weights / weights.sum()
            if self.store_centers != "centroid":
                chunks = pairwise_distances_chunked(
                    members, metric=self.metric, working_memory=32, **self.metric_params or {}
                )
                medoid = members[[np.concatenate([chunk @ weights for chunk in chunks]).argmin()]]
                medoids[label] = medoid.toarray()[0] if sparse.issparse(medoid) else medoid[0]
        if self.store_centers != "medoid":
            self.centroids_ = centroids
        if self.store_centers != "centroid":
            self.medoids_ = medoids


def _faults(X: Any, metric: Any) -> NDArray[np.int64]:
    """For each row, its label if it holds a NaN or an infinity, and otherwise 0."""
    if metric == "precomputed" or isinstance(X, Bits) or X.dtype.kind != "f":
        return np.zeros(X.shape[0], np.int64)
    with np.errstate(invalid="ignore"):
        sums = X @ np.full(X.shape[1], 0.5 / X.shape[1], X.dtype)  # No finite row overflows.
    return np.select([np.isnan(sums), np.isinf(sums)], [_MISSING, _INFINITE], 0)


def _with_faults(labels: NDArray[np.int64], X: Any, metric: Any) -> NDArray[np.int64]:
    faults = _faults(X, metric)
    return np.where(faults < 0, faults, labels)


def _is_symmetric(X: NDArray[Any]) -> bool:
    """To scikit-learn's tolerance. A matrix with a NaN is not."""
    blocks = list(gen_batches(len(X), 256))
    return X.shape[0] == X.shape[1] and all(
        np.array_equal(X[a, b], X[b, a].T) or np.allclose(X[a, b], X[b, a].T, 1e-7, 1e-9)
        for place, a in enumerate(blocks)
        for b in blocks[place:]
    )
