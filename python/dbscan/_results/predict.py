"""Labelling new points against a fitted clustering."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan import _engine
from dbscan._inputs.distances import check_distances
from dbscan._inputs.groups import Groups, comparable
from dbscan._inputs.points import Coordinates, check_new_points
from dbscan._inputs.problem import Problem, add_times_and_groups
from dbscan._inputs.times import in_common_type
from dbscan._results import precomputed
from dbscan._results.fitted import Fitted

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Predictor:
    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        # One index, and another only if new times need a finer type than the fitted ones.
        self._indexes: dict[np.dtype[Any] | None, _engine.Predictor] = {}

    def predict(self, points: Any, times: Any, groups: Any) -> NDArray[np.int64]:
        old, eps, _, labels, _, traces = self._fitted
        _match_fitted("times", times, old.times)
        _match_fitted("groups", groups, old.groups)
        if isinstance(old.data, Coordinates):
            coordinates = check_new_points(points, old.data, old.settings, eps)
            new = Problem(coordinates, len(coordinates.values), old.settings)
        else:
            new = Problem(*check_distances(points, old.rows), old.settings)

        new, strays = add_times_and_groups(new, times, old.times and old.times.eps, groups)
        if old.times and new.times:
            old_times, new_times = in_common_type(old.times, new.times)
            old, new = old._replace(times=old_times), new._replace(times=new_times)
        if new.groups:
            codes, unknown = self._fitted_codes(new.groups)
            new = new._replace(groups=Groups(codes, None))
            strays = unknown if strays is None else strays | unknown

        if traces:
            predicted = precomputed.predict(new, old, eps, labels, traces)
        else:
            predicted = self._index(old).predict(new)
        if strays is not None:
            predicted[strays] = -1
        return predicted

    def _index(self, problem: Problem) -> _engine.Predictor:
        key = problem.times.values.dtype if problem.times else None
        if key not in self._indexes:
            _, eps, min_pts, labels, core, _ = self._fitted
            self._indexes[key] = _engine.Predictor(problem, eps, min_pts, labels, core)
        return self._indexes[key]

    def _fitted_codes(self, groups: Groups) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The code that each row's key had in the fit, and a mask of the keys not seen there."""
        places, given = groups.numbered()
        keys = [comparable(key) for key in given]
        codes = np.array([self._code_of_key.get(key, 0) for key in keys], dtype=np.int64)
        unknown = np.array([key not in self._code_of_key for key in keys], dtype=bool)
        return codes[places], unknown[places]

    @cached_property
    def _code_of_key(self) -> dict[Any, int]:
        groups = self._fitted.problem.groups
        return groups.code_of_key() if groups else {}


def _match_fitted(name: str, given: object, fitted: object) -> None:
    if given is None and fitted is not None:
        raise ValueError(f"this clustering was fitted with {name}, so predict needs {name} too")
    if given is not None and fitted is None:
        raise ValueError(f"this clustering was fitted without {name}; leave {name} out of predict")
