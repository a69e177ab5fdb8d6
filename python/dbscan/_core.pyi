"""The compiled engine. It reads arrays in place, and raises ValueError for bad values in them.

`points` is 2-D, in native byte order, with any strides. Its type is float16, float32, float64 or
an integer type; 64-bit integers must be within 2**53 of zero.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

def cluster(
    points: NDArray[Any], eps: float, min_pts: int, core: NDArray[np.bool_] | None, options: Options
) -> NDArray[np.int64]:
    """Return the labels, and fill `core` if it is given."""

def cluster_matrix(
    distances: NDArray[Any],
    eps: float,
    min_pts: int,
    core: NDArray[np.bool_] | None,
    options: Options,
) -> NDArray[np.int64]:
    """The same for a square float32 or float64 matrix of distances."""

def cluster_graph(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    distances: NDArray[Any],
    eps: float,
    min_pts: int,
    core: NDArray[np.bool_] | None,
    options: Options,
) -> NDArray[np.int64]:
    """The same for contiguous CSR arrays: both int32 or both int64, and float32 or float64."""

def k_distances(points: NDArray[Any], min_pts: int, options: Options) -> NDArray[np.float64]: ...
def sweep(
    points: NDArray[Any], eps_values: list[float], min_pts: int, options: Options
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return the numbers of clusters, core points and noise points at each eps."""

def instruction_set() -> str: ...
