"""The only caller of the compiled module. Each function takes a checked `Problem`."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from dbscan import _core
from dbscan._extras import require
from dbscan._inputs.distances import Graph
from dbscan._inputs.errors import InputError, InputTypeError, show
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings
from dbscan._inputs.values import check_values

if TYPE_CHECKING:
    from numpy.typing import NDArray

Progress: TypeAlias = bool | Callable[[float], object] | None
_Result = TypeVar("_Result")


def instruction_set() -> str:
    """Name the vector instructions that the engine uses on this CPU.

    Returns
    -------
    str
        "avx512", "avx2", "sse2" or "neon". The environment variable DBSCAN_SIMD caps it.

    Examples
    --------
    >>> instruction_set() in ("avx512", "avx2", "sse2", "neon")
    True
    """
    return _core.instruction_set()


def cluster(
    problem: Problem,
    eps: float,
    min_pts: int,
    core: NDArray[np.bool_] | None = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return the labels, and fill `core` if it is given."""
    data = problem.data
    if isinstance(data, Graph):
        return _call(_core.cluster_graph, problem, progress, *data, eps, min_pts, core)
    if isinstance(data, np.ndarray):
        return _call(_core.cluster_matrix, problem, progress, data, eps, min_pts, core)
    return _call(_core.cluster, problem, progress, problem.coordinates.values, eps, min_pts, core)


def k_distances(problem: Problem, min_pts: int, progress: Progress = None) -> NDArray[np.float64]:
    return _call(_core.k_distances, problem, progress, problem.coordinates.values, min_pts)


def sweep(
    problem: Problem, eps_values: list[float], min_pts: int, progress: Progress = None
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return the numbers of clusters, core points and noise points at each eps."""
    return _call(_core.sweep, problem, progress, problem.coordinates.values, eps_values, min_pts)


class Predictor:
    """An index of the core points of a clustering, which labels new points."""

    def __init__(
        self,
        fitted: Problem,
        eps: float,
        min_pts: int,
        labels: NDArray[np.int64],
        core: NDArray[np.bool_],
    ) -> None:
        points = fitted.coordinates.values
        self._index = _call(_core.Predictor, fitted, None, points, eps, min_pts, labels, core)

    def predict(self, new: Problem) -> NDArray[np.int64]:
        """The times and groups of `new` must be in the same terms as the fitted ones."""
        return _call(self._index.predict, new, None, new.coordinates.values)


def _call(
    function: Callable[..., _Result], problem: Problem, progress: Progress, *arguments: Any
) -> _Result:
    """Call the engine with the problem's options last, and give its refusals their fields."""
    if progress is not None and progress is not False and not callable(progress):
        return _call_with_bar(function, problem, progress, *arguments)
    try:
        return function(*arguments, _options(problem, progress if callable(progress) else None))
    except ValueError:
        try:
            check_values(problem)
        except InputError as error:
            raise error from None
        raise


def _call_with_bar(
    function: Callable[..., _Result], problem: Problem, shown: object, *arguments: Any
) -> _Result:
    if not isinstance(shown, bool | np.bool_):
        reason = f"must be True, False or a function of the fraction done, not {show(shown)}"
        raise InputTypeError("progress", reason)
    if not shown:
        return _call(function, problem, None, *arguments)
    tqdm = require("tqdm.auto", "progress=True").tqdm
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1000, desc="Clustering", bar_format=layout) as bar:
        return _call(
            function, problem, lambda done: bar.update(round(done * bar.total) - bar.n), *arguments
        )


def _options(problem: Problem, progress: Callable[[float], object] | None) -> _core.Options:
    _, _, settings, weights, times, groups = problem
    if weights is times is groups is progress is None:
        return _shared_options(settings)
    options = _new_options(settings)
    options.progress = progress
    if weights is not None:
        options.weights = weights
    if times is not None:
        options.times, options.time_eps = times.for_engine()
    if groups is not None:
        options.groups = groups.codes
    return options


def _new_options(settings: Settings) -> _core.Options:
    options = _core.Options()
    if settings.metric != "precomputed":
        options.metric = settings.metric
    options.p = settings.p
    options.period = list(settings.period)
    options.border = settings.border
    options.min_cluster_size = settings.min_cluster_size
    options.nan = settings.nan
    options.threads = settings.threads
    return options


# The engine only reads its options, and making them would be much of the cost of a tiny call.
_shared_options = lru_cache(maxsize=16)(_new_options)
