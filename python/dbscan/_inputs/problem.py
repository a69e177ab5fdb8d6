"""All the arguments of one call, checked against each other."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.arrays import one_a_row, packed, read_numbers, refuse_missing
from dbscan._inputs.distances import Graph, check_distances
from dbscan._inputs.groups import Groups, check_groups
from dbscan._inputs.points import Coordinates, check_points
from dbscan._inputs.settings import Settings, check_settings
from dbscan._inputs.times import Times, check_times

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Problem(NamedTuple):
    """Checked input. Its arrays may be the caller's own memory."""

    data: Coordinates | Graph | NDArray[Any] | None  # A bare array is a matrix of distances.
    rows: int
    settings: Settings
    weights: NDArray[np.float64] | None = None
    times: Times | None = None
    groups: Groups | None = None

    @property
    def coordinates(self) -> Coordinates:
        if not isinstance(self.data, Coordinates):
            raise ValueError("this needs the points themselves, and metric='precomputed' has none")
        return self.data


def check_problem(
    points: Any,
    eps: float | None,
    *,
    weights: Any = None,
    times: Any = None,
    time_eps: Any = None,
    groups: Any = None,
    **options: Any,
) -> Problem:
    """Check the points and every option but `progress`.

    `eps`, already checked, bounds the rounding of large integers. Without one, call
    `Coordinates.check_rounding` once it is known.
    """
    settings = check_settings(**options)
    if settings.metric == "precomputed":
        problem = Problem(*check_distances(points), settings)
    else:
        coordinates = check_points(points, settings)
        if eps is not None:
            coordinates.check_rounding(eps)
        problem = Problem(coordinates, len(coordinates.values), settings)
    if weights is not None:
        problem = problem._replace(weights=check_weights(weights, problem.rows, settings.nan))
    if times is None and time_eps is None and groups is None:
        return problem

    problem, missing = add_times_and_groups(problem, times, time_eps, groups)
    if missing is None:
        return problem
    # Integers have no NaN, so the weight tells the engine to ignore the row.
    others = 1.0 if problem.weights is None else problem.weights
    return problem._replace(weights=np.where(missing, np.nan, others))


def check_weights(weights: Any, rows: int, nan: str) -> NDArray[np.float64]:
    array = one_a_row(read_numbers(weights, "weights"), "weights", rows)
    refuse_missing(array.missing, "weights", nan)
    return packed(array.floats())


def add_times_and_groups(
    problem: Problem, times: Any, time_eps: Any, groups: Any
) -> tuple[Problem, NDArray[np.bool_] | None]:
    """Also return a mask of the rows that lack a time or a key, if there are any."""
    missing = None
    if times is not None or time_eps is not None:
        checked_times, missing = check_times(times, time_eps, problem.rows)
        refuse_missing(missing, "times", problem.settings.nan)
        problem = problem._replace(times=checked_times)
    if groups is not None:
        checked_groups, keyless = check_groups(groups, problem.rows)
        refuse_missing(keyless, "groups", problem.settings.nan)
        problem = problem._replace(groups=checked_groups)
        if keyless is not None:
            missing = keyless if missing is None else missing | keyless
    return problem, missing
