"""Labelling new points against a fitted clustering."""

import sys
from functools import cached_property
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan import _engine
from dbscan._inputs.distances import distances_at
from dbscan._inputs.new_rows import NewRows, check_new_rows
from dbscan._inputs.problem import Problem
from dbscan._results.fitted import Fitted


class Predictor:
    """Checks new points against what was fitted, and searches the core points for them."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        # One index, and another only if new times need a finer type than the fitted ones.
        self._indexes: dict[Any, _engine.CoreIndex | _engine.PrecomputedPredictor] = {}

    def predict(self, points: Any, times: Any = None, groups: Any = None) -> NDArray[np.int64]:
        new, problem, unmatched = self._check(points, times, groups)
        labels = self._index(problem).predict(new)
        if unmatched is not None:
            labels[unmatched] = -1
        return labels

    def nearest(
        self, points: Any, times: Any = None, groups: Any = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        new, problem, unmatched = self._check(points, times, groups)
        index = self._index(problem)
        if isinstance(index, _engine.CoreIndex):
            labels, distances = index.nearest(new)
        else:
            index.predict(new)  # This refuses negative distances, with the tolerance of the fit.
            labels, distances = _nearest_column(self._fitted._replace(problem=problem), new)
        if unmatched is not None:
            labels[unmatched], distances[unmatched] = -1, np.inf
        return labels, distances

    def _check(self, points: Any, times: Any, groups: Any) -> NewRows:
        problem, eps = self._fitted.problem, self._fitted.eps
        return check_new_rows(points, times, groups, problem, eps, lambda: self._code_of_key)

    def _index(self, problem: Problem) -> _engine.CoreIndex | _engine.PrecomputedPredictor:
        fitted, key = self._fitted, problem.times and problem.times.values.dtype
        if key not in self._indexes:
            self._indexes[key] = (
                _engine.PrecomputedPredictor(problem, fitted.eps, fitted.labels, fitted.precomputed)
                if fitted.precomputed
                else _engine.CoreIndex(
                    problem, fitted.eps, fitted.min_pts, fitted.labels, fitted.core
                )
            )
        return self._indexes[key]

    @cached_property
    def _code_of_key(self) -> dict[Any, int]:
        groups = self._fitted.problem.groups
        return groups.code_of_key() if groups else {}


class SelectionPredictor(Predictor):
    """Gives a point the label of the nearest fitted row, if it is near enough for that cluster."""

    def __init__(self, fitted: Fitted) -> None:
        assert fitted.selection is not None
        super().__init__(fitted)
        self._largest_eps = np.append(fitted.selection.largest_eps, 0)
        self._labels = np.append(fitted.labels, -1)
        # With each row labelled by its own number, a predictor tells which row it has found.
        problem = fitted.problem
        # A row that was ignored for its weight must not hide the others in the same place.
        usable = np.isfinite(np.ones(problem.rows) if problem.weights is None else problem.weights)
        by_row = fitted._replace(labels=np.where(usable, np.arange(problem.rows), -1), core=usable)
        self._nearest_rows = Predictor(by_row)
        self._equal_rows = Predictor(_with_border(by_row, "noise"))

    def predict(self, points: Any, times: Any = None, groups: Any = None) -> NDArray[np.int64]:
        rows, distances = self._nearest_rows.nearest(points, times, groups)
        # Rows in one place at different times are all equally near, yet their labels can differ.
        if times is not None and not distances.all():
            equal = self._equal_rows.predict(points, times, groups)
            rows = np.where(equal >= 0, equal, rows)
        labels: NDArray[np.int64] = self._labels[rows]
        labels[distances > self._largest_eps[labels]] = -1
        return labels


def _nearest_column(fitted: Fitted, new: Problem) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The label of the core point at the least of each row of distances, and that distance.

    The engine finds it by the nearest border rule at the largest eps. Each fitted row has its own
    number as its label there, so the answer is the column.
    """
    assert fitted.precomputed is not None
    state = fitted.precomputed._replace(core_clusters=np.where(fitted.core, fitted.labels, -1))
    problem = _with_border(fitted, "nearest").problem
    rows = np.arange(problem.rows)
    columns = _engine.PrecomputedPredictor(problem, sys.float_info.max, rows, state).predict(new)
    return np.append(fitted.labels, -1)[columns], distances_at(new.data, columns).clip(min=0)


def _with_border(fitted: Fitted, border: str) -> Fitted:
    problem = fitted.problem
    return fitted._replace(
        problem=problem._replace(settings=problem.settings._replace(border=border))
    )
