"""The compiled engine. It reads arrays in place, and raises RefusalError for bad values in them.

`points` is 2-D, in native byte order, with any strides. Its type is float16, float32, float64 or
an integer type; 64-bit integers must be within 2**53 of zero. Where `points` is an `object`, it may
also be `_inputs.features.Features`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

class RefusalError(ValueError): ...

class BadDistancesError(ValueError):
    """Its arguments are the name of the fault, the row and the column."""

class Options:
    """The C++ options. The arrays are contiguous, with one value a row."""

    metric: str
    p: float
    period: list[float]  # Infinity leaves an axis open.
    weights: NDArray[np.float64] | None
    times: NDArray[np.float64] | NDArray[np.int64] | None
    time_eps: float | int  # An int below 2**64 if the times are integers.
    groups: NDArray[np.int64] | None
    border: str
    min_cluster_size: int
    nan: str
    threads: int  # 0 is the default count.
    progress: Callable[[float], object] | None
    def __init__(self) -> None: ...

class Predictor:
    def __init__(
        self,
        points: NDArray[Any],
        eps: float,
        min_pts: int,
        labels: NDArray[np.int64],
        core: NDArray[np.bool_],
        options: Options,
    ) -> None: ...
    def predict(self, points: NDArray[Any], options: Options) -> NDArray[np.int64]: ...

class NearestCore:
    def __init__(
        self,
        points: NDArray[Any],
        labels: NDArray[np.int64],
        core: NDArray[np.bool_],
        options: Options,
    ) -> None: ...
    def nearest(
        self, points: NDArray[Any], options: Options
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
        """Return the label, the distance and the row of each point's nearest core point."""

class FeaturePredictor:
    def __init__(
        self,
        points: object,
        eps: float,
        min_pts: int,
        labels: NDArray[np.int64],
        core: NDArray[np.bool_],
        options: Options,
    ) -> None: ...
    def predict(self, points: object, options: Options) -> NDArray[np.int64]: ...
    def nearest(
        self, points: object, options: Options
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]: ...

def summarise(
    points: NDArray[Any], labels: NDArray[np.int64], core: NDArray[np.bool_], options: Options
) -> dict[str, NDArray[Any]]:
    """Return the members of the C++ `Summary` by name, with a row for each cluster."""

def cluster(
    points: object, eps: float, min_pts: int, core: NDArray[np.bool_] | None, options: Options
) -> NDArray[np.int64]:
    """Return the labels, and fill `core` if it is given."""

def cluster_precomputed(
    distances: object, eps: float, min_pts: int, core: NDArray[np.bool_] | None, options: Options
) -> NDArray[np.int64]:
    """The same for a float32 or float64 matrix of distances, or a tuple of CSR arrays.

    Those are the row pointers and columns, both int32 or both int64, and then the distances.
    """

def fit_precomputed(
    distances: object, eps: float, min_pts: int, options: Options
) -> tuple[NDArray[np.int64], NDArray[np.uint8], NDArray[np.int64], NDArray[np.uint8]]:
    """Return the labels, the core flags, and the last two arguments of `PrecomputedModel`."""

class PrecomputedModel:
    def __init__(
        self,
        eps: float,
        labels: NDArray[np.int64],
        core_clusters: NDArray[np.int64],
        missing: NDArray[np.bool_],
    ) -> None: ...
    def predict(
        self, fitted: Options, distances: object, options: Options
    ) -> NDArray[np.int64]: ...

def k_distances(points: object, min_pts: int, options: Options) -> NDArray[np.float64]: ...
def sweep(
    points: object, eps_values: list[float], min_pts: int, options: Options
) -> tuple[NDArray[np.int64], ...]:
    """Count the clusters, core points, noise and the largest cluster's core points at each eps."""

def hierarchy(
    points: object, min_pts: int, options: Options
) -> tuple[NDArray[np.float64], NDArray[np.void]]:
    """Return the core distances and the edges, whose fields are a, b and weight."""

def cut(
    core_distances: NDArray[np.float64], edges: NDArray[np.void], eps: float, options: Options
) -> NDArray[np.int64]: ...
def linkage(core_distances: NDArray[np.float64], edges: NDArray[np.void]) -> NDArray[np.void]: ...
def select(
    core_distances: NDArray[np.float64],
    edges: NDArray[np.void],
    min_cluster_size: int,
    leaf: bool,
    min_eps: float,
    max_cluster_size: float,
    allow_single_cluster: bool,
    probabilities: NDArray[np.float64] | None,
    outlier_scores: NDArray[np.float64] | None,
    last_cluster: NDArray[np.uint32] | None,
    exit_eps: NDArray[np.float64] | None,
    options: Options,
) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Return the labels and the condensed tree, and fill each of the four arrays that is given."""

def k_distances_precomputed(
    distances: object, min_pts: int, options: Options
) -> NDArray[np.float64]: ...
def sweep_precomputed(
    distances: object, eps_values: list[float], min_pts: int, options: Options
) -> tuple[NDArray[np.int64], ...]: ...
def hierarchy_precomputed(
    distances: object, min_pts: int, options: Options
) -> tuple[NDArray[np.float64], NDArray[np.void]]: ...
def instruction_set() -> str: ...
