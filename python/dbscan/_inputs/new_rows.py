"""The arguments of `predict`, checked against a fitted problem and put into its terms."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.distances import check_distances
from dbscan._inputs.errors import InputValueError
from dbscan._inputs.features import Features, check_new_features
from dbscan._inputs.groups import Groups, comparable
from dbscan._inputs.names import check_fitted_order, check_indexes
from dbscan._inputs.points import Coordinates, check_new_points, names_of_points
from dbscan._inputs.problem import Problem, check_times_and_groups
from dbscan._inputs.times import in_common_type


class NewRows(NamedTuple):
    problem: Problem
    fitted: Problem  # Its times are in a finer type than they were, if the new ones need that.
    unmatched: NDArray[np.bool_] | None = None  # The rows that lack a time or a fitted key.


def check_new_rows(
    points: Any,
    times: Any,
    groups: Any,
    fitted: Problem,
    eps: float,
    code_of_key: Callable[[], Mapping[Any, int]],
) -> NewRows:
    """`code_of_key` gives the fitted groups, and is called only if there are any."""
    settings, names = fitted.settings, fitted.names
    data: Any
    if isinstance(fitted.data, Coordinates):
        data = check_new_points(points, fitted.data, settings, eps)
        rows, new_names = len(data.values), data.names
    elif isinstance(fitted.data, Features):
        data = check_new_features(points, fitted.data, settings)
        rows, new_names = data.rows, data.names
    else:
        data, rows = check_distances(points, fitted.rows)
        new_names = names_of_points(points, fitted.rows) if names else ()
    if names:
        check_fitted_order("points", new_names, names)
    if times is None and groups is None and fitted.times is None and fitted.groups is None:
        return NewRows(Problem(data, rows, settings), fitted)

    _check_given("times", times, fitted.times)
    _check_given("groups", groups, fitted.groups)
    check_indexes({"points": points, "times": times, "groups": groups})
    times, groups, unmatched = check_times_and_groups(
        times, fitted.times and fitted.times.eps, groups, rows, settings.nan, keep_keys=True
    )
    if fitted.times:
        _check_zones("times", times.zoned, fitted.times.zoned)
        fitted_times, times = in_common_type(fitted.times, times)
        fitted = fitted._replace(times=fitted_times)
    if fitted.groups:
        _check_zones("groups", groups.zoned, fitted.groups.zoned)
        check_fitted_order("groups", groups.names, fitted.groups.names)
        groups, unknown = _in_fitted_codes(groups, code_of_key())
        unmatched = unknown if unmatched is None else unmatched | unknown
    return NewRows(Problem(data, rows, settings, None, times, groups), fitted, unmatched)


def _in_fitted_codes(
    groups: Groups, code_of_key: Mapping[Any, int]
) -> tuple[Groups, NDArray[np.bool_]]:
    """The code that each row's key had in the fit, and a mask of the keys not seen there."""
    places, given = groups.numbered()
    keys = [comparable(key) for key in given]
    codes = np.array([code_of_key.get(key, 0) for key in keys], dtype=np.int64)
    unknown = np.array([key not in code_of_key for key in keys], dtype=bool)
    return Groups(codes[places]), unknown[places]


def _check_given(name: str, given: object, fitted: object) -> None:
    if given is None and fitted is not None:
        raise InputValueError(name, f"was fitted, so predict needs {name} too")
    if given is not None and fitted is None:
        reason = f"is given, but this clustering was fitted without {name}"
        raise InputValueError(name, reason, "leave it out")


def _check_zones(name: str, zoned: bool | None, fitted: bool | None) -> None:
    if zoned is not None and fitted is not None and zoned != fitted:
        reason = f"has no time zone, but the fitted {name} had one"
        if zoned:
            reason = f"has a time zone, but the fitted {name} had none"
        raise InputValueError(name, reason, "give both a zone, or neither")
