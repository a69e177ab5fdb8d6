"""The only caller of the compiled module. Each function takes a checked `Problem`."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
lazy from numpy.typing import NDArray

from dbscan import _core
from dbscan._extras import require
from dbscan._inputs.distances import Graph, bad_distances
from dbscan._inputs.errors import InputError, InputTypeError, InputValueError, show
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.selection import SelectionRule
from dbscan._inputs.settings import DEFAULTS, Settings
from dbscan._inputs.sparse import malformed_matrix
from dbscan._inputs.values import check_values

type Progress = bool | Callable[[float], object] | None

NO_CLUSTER = 2**32 - 1  # Stands for a cluster of the condensed tree where there is none.


class PrecomputedState(NamedTuple):
    """What predicting needs to know of the fitted distances. precomputed.hpp describes both."""

    core_clusters: NDArray[np.int64]
    missing: NDArray[np.bool_]


class SpanningTree(NamedTuple):
    """The engine's hierarchy. hierarchy.hpp describes both members."""

    core_distances: NDArray[np.float64]
    edges: NDArray[np.void]  # The fields are a, b and weight.


class SelectionRows(NamedTuple):
    """The arrays that `select` is to fill, with one value a row. select.hpp describes them."""

    probabilities: NDArray[np.float64] | None = None
    outlier_scores: NDArray[np.float64] | None = None
    last_cluster: NDArray[np.uint32] | None = None
    exit_eps: NDArray[np.float64] | None = None


def instruction_set() -> str:
    """Name the vector instructions that the engine uses on this CPU.

    Returns
    -------
    str
        "avx512", "avx2", "sse2" or "neon". The environment variable DBSCAN_SIMD caps it.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.instruction_set() in ("avx512", "avx2", "sse2", "neon")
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
    function = _core.cluster_precomputed if _is_precomputed(problem) else _core.cluster
    return _call(function, problem, progress, _rows(problem), eps, min_pts, core)


def cluster_ready(points: NDArray[Any], eps: float, min_pts: int) -> NDArray[np.int64]:
    """`cluster` with the default settings, for an array that passes `is_ready`.

    Its `Problem` would take longer to make than a tiny call does, so only a refusal gets one.
    """
    try:
        return _core.cluster(points, eps, min_pts, None, _DEFAULT_OPTIONS)
    except _core.RefusalError as refusal:
        raise _explain(
            refusal, Problem(Coordinates(points, points), len(points), DEFAULTS)
        ) from None


def fit_precomputed(
    problem: Problem, eps: float, min_pts: int, progress: Progress = None
) -> tuple[NDArray[np.int64], NDArray[np.bool_], PrecomputedState]:
    """Return the labels, the mask of core points, and what predicting needs."""
    labels, core, core_clusters, missing = _call(
        _core.fit_precomputed, problem, progress, problem.data, eps, min_pts
    )
    return labels, core.view(bool), PrecomputedState(core_clusters, missing.view(bool))


def k_distances(problem: Problem, min_pts: int, progress: Progress = None) -> NDArray[np.float64]:
    function = _core.k_distances_precomputed if _is_precomputed(problem) else _core.k_distances
    return _call(function, problem, progress, _rows(problem), min_pts)


def sweep(
    problem: Problem, eps_values: list[float], min_pts: int, progress: Progress = None
) -> tuple[NDArray[np.int64], ...]:
    """Count the clusters, core points, noise and the largest cluster's core points at each eps."""
    function = _core.sweep_precomputed if _is_precomputed(problem) else _core.sweep
    return _call(function, problem, progress, _rows(problem), eps_values, min_pts)


def hierarchy(problem: Problem, min_pts: int, progress: Progress = None) -> SpanningTree:
    function = _core.hierarchy_precomputed if _is_precomputed(problem) else _core.hierarchy
    tree = SpanningTree(*_call(function, problem, progress, _rows(problem), min_pts))
    problem.check_rounding(tree.edges["weight"])
    return tree


def cut(problem: Problem, tree: SpanningTree, eps: float) -> NDArray[np.int64]:
    return _core.cut(*tree, eps, _shared_options(problem.settings))


def linkage(tree: SpanningTree) -> NDArray[np.float64]:
    return _core.linkage(*tree).view(np.float64).reshape(-1, 4)


def select(
    problem: Problem, tree: SpanningTree, rule: SelectionRule, rows: SelectionRows | None = None
) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Return the labels and the condensed tree, and fill `rows`. It reads no points."""
    arguments = *tree, rule.min_cluster_size, rule.method == "leaf", *rule[2:]
    outputs = rows or SelectionRows()
    return _call(_core.select, problem._replace(times=None), None, *arguments, *outputs)


def summarise(
    problem: Problem, labels: NDArray[np.int64], core: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    """Return the members that summary.hpp describes, by name."""
    return _call(_core.summarise, problem, None, problem.coordinates.values, labels, core)


class CoreIndex:
    """Searches the core points of a clustering. Each kind of search builds its index on first use.

    The times and groups of new points must be in the same terms as the fitted ones.
    """

    def __init__(
        self,
        fitted: Problem,
        eps: float,
        min_pts: int,
        labels: NDArray[np.int64],
        core: NDArray[np.bool_],
    ) -> None:
        self._fitted, self._density, self._solution = fitted, (eps, min_pts), (labels, core)

    def predict(self, new: Problem) -> NDArray[np.int64]:
        return _call(self._within_eps.predict, new, None, _rows(new))

    def nearest(self, new: Problem) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return the label of the nearest and its distance, or -1 and infinity if there is none."""
        labels, distances, _ = _call(self._at_any_distance.nearest, new, None, _rows(new))
        return labels, distances

    @cached_property
    def _within_eps(self) -> _core.Predictor | _core.FeaturePredictor:
        fitted = self._fitted
        arguments = _rows(fitted), *self._density, *self._solution
        if fitted.features:
            return _call(_core.FeaturePredictor, fitted, None, *arguments)
        return _call(_core.Predictor, fitted, None, *arguments)

    @cached_property
    def _at_any_distance(self) -> _core.NearestCore | _core.FeaturePredictor:
        fitted = self._fitted
        if fitted.features:  # One index of these does both searches.
            return cast("_core.FeaturePredictor", self._within_eps)
        return _call(_core.NearestCore, fitted, None, _rows(fitted), *self._solution)


class PrecomputedPredictor:
    """Labels new points by their distances to the fitted ones."""

    def __init__(
        self, fitted: Problem, eps: float, labels: NDArray[np.int64], state: PrecomputedState
    ) -> None:
        self._model = _core.PrecomputedModel(eps, labels, *state)
        self._fitted = _options(fitted, None)

    def predict(self, new: Problem) -> NDArray[np.int64]:
        """The times and groups of `new` must be in the same terms as the fitted ones."""
        return _call(self._model.predict, new, None, self._fitted, new.data)


def _is_precomputed(problem: Problem) -> bool:
    return problem.settings.metric == "precomputed"


def _rows(problem: Problem) -> object:
    return problem.data.values if isinstance(problem.data, Coordinates) else problem.data


def _call[Result](
    function: Callable[..., Result], problem: Problem, progress: Progress, *arguments: Any
) -> Result:
    """Call the engine with the problem's options last, and give its refusals their fields."""
    if progress is not None and progress is not False and not callable(progress):
        return _call_with_bar(function, problem, progress, *arguments)
    try:
        return function(*arguments, _options(problem, progress if callable(progress) else None))
    except _core.BadDistancesError as refusal:
        raise bad_distances(*refusal.args) from None
    except _core.RefusalError as refusal:
        raise _explain(refusal, problem) from None


def _explain(refusal: ValueError, problem: Problem) -> Exception:
    """The input layer has ruled out every other cause in the arguments."""
    try:
        check_values(problem)
    except InputError as error:
        return error
    if isinstance(problem.data, Graph):
        return malformed_matrix(refusal)
    argument, _, reason = str(refusal).partition(" ")
    return InputValueError(argument, reason) if argument == "points" else ValueError(*refusal.args)


def _call_with_bar[Result](
    function: Callable[..., Result], problem: Problem, shown: object, *arguments: Any
) -> Result:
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
    _, _, settings, weights, times, groups, _ = problem
    if weights is None and times is None and groups is None and progress is None:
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
    options.period = list(settings.scaled_period)
    options.border = settings.border
    options.min_cluster_size = settings.min_cluster_size
    options.nan = settings.nan
    options.threads = settings.threads
    return options


# The engine only reads its options, and making them would be much of the cost of a tiny call.
_shared_options = lru_cache(maxsize=16)(_new_options)
_DEFAULT_OPTIONS = _new_options(DEFAULTS)
