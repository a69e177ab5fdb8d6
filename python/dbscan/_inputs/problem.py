"""All the arguments of one call, checked against each other."""

from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import column_names, one_a_row, packed, read_numbers
from dbscan._inputs.distances import Graph, check_distances
from dbscan._inputs.errors import InputValueError
from dbscan._inputs.features import Features, are_features, check_features
from dbscan._inputs.groups import Groups, check_groups
from dbscan._inputs.names import check_indexes
from dbscan._inputs.points import Coordinates, check_points
from dbscan._inputs.scale import scaled, standard_deviations
from dbscan._inputs.settings import Settings
from dbscan._inputs.times import Times, check_times
from dbscan._inputs.values import refuse_missing


class Problem(NamedTuple):
    """Checked input. Its arrays may be the caller's own memory."""

    # A bare array is a matrix of distances.
    data: Coordinates | Features | Graph | NDArray[Any] | None
    rows: int
    settings: Settings
    weights: NDArray[np.float64] | None = None
    times: Times | None = None
    groups: Groups | None = None
    names: tuple[str, ...] = ()  # Of the columns, if they have any.

    @property
    def coordinates(self) -> Coordinates:
        if isinstance(self.data, Features):
            what = {"dense": "flags or categories", "bits": "bits", "sparse": "sparse rows"}
            raise InputValueError(
                "points", f"holds {what[self.data.kind]}, and this needs dense coordinates"
            )
        if not isinstance(self.data, Coordinates):
            reason = "is 'precomputed', and this needs the points themselves"
            raise InputValueError("metric", reason)
        return self.data

    @property
    def features(self) -> Features | None:
        return self.data if isinstance(self.data, Features) else None

    def check_rounding(self, lengths: float | NDArray[np.float64]) -> None:
        """Check that the least positive of `lengths` is far above any rounding of the points."""
        if isinstance(self.data, Coordinates) and self.data.rounding:
            self.data.check_rounding(np.min(lengths, where=np.greater(lengths, 0), initial=np.inf))


def check_problem(
    points: Any,
    eps: float | None,
    settings: Settings,
    weights: Any = None,
    times: Any = None,
    time_eps: Any = None,
    groups: Any = None,
    *,
    keep_keys: bool = False,
) -> Problem:
    """Check the points, and the arguments that have a value for each of them.

    `eps`, already checked, bounds the rounding of large integers. Without one, call
    `Problem.check_rounding` once it is known. Predicting with groups needs `keep_keys`.
    """
    data: Coordinates | Features | Graph | NDArray[Any]
    if settings.metric == "precomputed":
        data, rows = check_distances(points)
        names = column_names(points)
    elif are_features(points, settings):
        data = check_features(points, settings)
        rows, names = data.rows, data.names
    else:
        data = check_points(points, settings)
        rows, names = len(data.values), data.names
    if weights is times is time_eps is groups is None:
        return _in_units_of_eps(Problem(data, rows, settings, None, None, None, names), eps)

    check_indexes({"points": points, "weights": weights, "times": times, "groups": groups})
    if weights is not None:
        weights = check_weights(weights, rows, settings.nan)
    times, groups, missing = check_times_and_groups(
        times, time_eps, groups, rows, settings.nan, keep_keys=keep_keys
    )
    if missing is not None:  # Integers have no NaN, so the weight makes the engine ignore the row.
        weights = np.where(missing, np.nan, 1.0 if weights is None else weights)
    return _in_units_of_eps(Problem(data, rows, settings, weights, times, groups, names), eps)


def _in_units_of_eps(problem: Problem, eps: float | None) -> Problem:
    """Divide the points by their scale, and check that eps is far above their rounding."""
    points, settings = problem.data, problem.settings
    if settings.scale or settings.standardise:
        if not isinstance(points, Coordinates):
            raise InputValueError("scale", "needs dense coordinates", "scale the columns first")
        if settings.standardise:
            times = problem.times and problem.times.values
            lengths = standard_deviations(points.values, problem.weights, times)
            settings = settings._replace(scale=lengths, standardise=False)
        points = scaled(points, settings.scale)
        problem = problem._replace(data=points, settings=settings)
    if eps is not None and isinstance(points, Coordinates):
        points.check_rounding(eps)
    return problem


def check_weights(weights: Any, rows: int, nan: str) -> NDArray[np.float64]:
    array = one_a_row(read_numbers(weights, "weights"), "weights", rows)
    refuse_missing(array.missing, "weights", nan)
    return packed(array.floats())


def check_times_and_groups(
    times: Any, time_eps: Any, groups: Any, rows: int, nan: str, *, keep_keys: bool
) -> tuple[Times | None, Groups | None, NDArray[np.bool_] | None]:
    """Also return a mask of the rows that lack a time or a key, if there are any."""
    missing = None
    if times is not None or time_eps is not None:
        times, missing = check_times(times, time_eps, rows)
        refuse_missing(missing, "times", nan)
    if groups is not None:
        groups, keyless = check_groups(groups, rows, keep_keys=keep_keys)
        if keyless is not None and keyless.any():
            refuse_missing(keyless, "groups", nan)
            missing = keyless if missing is None else missing | keyless
    return times, groups, missing


def check_search(
    points: Any,
    settings: Settings,
    weights: Any = None,
    times: Any = None,
    time_eps: Any = None,
    groups: Any = None,
    *,
    keep_keys: bool = False,
) -> Problem:
    """Check the input of a search over eps, which relies on core points staying core."""
    problem = check_problem(
        points, None, settings, weights, times, time_eps, groups, keep_keys=keep_keys
    )
    if problem.weights is not None:
        negative = np.flatnonzero((problem.weights < 0) & np.isfinite(problem.weights))
        if negative.size:
            raise InputValueError(
                "weights",
                f"has the negative value {problem.weights[negative[0]]}",
                "a larger eps could then undo a core point, so cluster at each eps in turn",
                row=int(negative[0]),
            )
    return problem
