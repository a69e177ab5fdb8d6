"""scikit-learn's `dbscan` function."""

from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from dbscan._estimators.dbscan import DBSCAN, Algorithm


def dbscan(
    X: Any,
    eps: float = 0.5,
    *,
    min_samples: int = 5,
    metric: Any = "minkowski",
    metric_params: dict[str, Any] | None = None,
    algorithm: Algorithm = "auto",
    leaf_size: int = 30,
    p: float | None = 2,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """A drop-in for the function `sklearn.cluster.dbscan`.

    Parameters
    ----------
    X, sample_weight
        As for `DBSCAN.fit`.
    eps, min_samples, metric, metric_params, algorithm, leaf_size, p, n_jobs
        As for `DBSCAN`.

    Returns
    -------
    core_samples : ndarray of shape (n_core_samples,)
        The rows of the core samples.
    labels : ndarray of shape (n_samples,)
        Each sample's cluster, or -1 for noise.

    Examples
    --------
    >>> from dbscan import dbscan
    >>> dbscan([[0], [1], [2], [9]], eps=1, min_samples=3)
    (array([1]), array([ 0,  0,  0, -1]))
    """
    model = DBSCAN(
        eps,
        min_samples=min_samples,
        metric=metric,
        metric_params=metric_params,
        algorithm=algorithm,
        leaf_size=leaf_size,
        p=p,
        n_jobs=n_jobs,
    ).fit(X, sample_weight=sample_weight)
    return model.core_sample_indices_, model.labels_
