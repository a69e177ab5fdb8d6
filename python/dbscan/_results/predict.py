"""Labelling new points against a fitted clustering."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan import _engine
from dbscan._inputs.distances import distances_at
from dbscan._inputs.new_rows import NewRows, check_new_rows
from dbscan._inputs.problem import Problem
from dbscan._results.caching import cached
from dbscan._results.fitted import Fitted

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Predictor:
    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        # One index, and another only if new times need a finer type than the fitted ones.
        self._indexes: dict[Any, Any] = {}
        self._nearest_indexes: dict[Any, Any] = self._indexes if fitted.problem.features else {}

    def predict(self, points: Any, times: Any = None, groups: Any = None) -> NDArray[np.int64]:
        new, problem, unmatched = self._check(points, times, groups)
        key = problem.times and problem.times.values.dtype
        if key not in self._indexes:
            self._indexes[key] = self._build_index(problem)
        labels: NDArray[np.int64] = self._indexes[key].predict(new)
        if unmatched is not None:
            labels[unmatched] = -1
        return labels

    def nearest(
        self, points: Any, times: Any = None, groups: Any = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        new, problem, unmatched = self._check(points, times, groups)
        fitted, key = self._fitted, problem.times and problem.times.values.dtype
        if fitted.precomputed:
            self.predict(points, times, groups)  # It judges negative values by the fitted eps.
            labels, distances = _nearest_column(fitted._replace(problem=problem), new)
        else:
            if key not in self._nearest_indexes:
                self._nearest_indexes[key] = (
                    self._build_index(problem)
                    if problem.features
                    else _engine.NearestCore(problem, fitted.labels, fitted.core)
                )
            labels, distances, _ = self._nearest_indexes[key].nearest(new)
        if unmatched is not None:
            labels[unmatched], distances[unmatched] = -1, np.inf
        return labels, distances

    def _check(self, points: Any, times: Any, groups: Any) -> NewRows:
        problem, eps, names = self._fitted.problem, self._fitted.eps, self._fitted.names
        return check_new_rows(points, times, groups, problem, eps, names, lambda: self._code_of_key)

    def _build_index(self, problem: Problem) -> Any:
        _, eps, min_pts, labels, core, _, precomputed, _ = self._fitted
        if precomputed:
            return _engine.PrecomputedPredictor(problem, eps, labels, precomputed)
        kind = _engine.FeaturePredictor if problem.features else _engine.Predictor
        return kind(problem, eps, min_pts, labels, core)

    @cached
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
        # Where each row is a cluster of its own, a predictor's labels are rows.
        problem = fitted.problem
        # A row that was ignored for its weight must not hide the others in the same place.
        usable = np.isfinite(np.ones(problem.rows) if problem.weights is None else problem.weights)
        by_row = fitted._replace(labels=np.where(usable, np.arange(problem.rows), -1), core=usable)
        if fitted.precomputed:
            eps = max(self._largest_eps.max(), sys.float_info.min)
            self._nearest_rows = Predictor(_with_border(by_row, "nearest")._replace(eps=eps))
        else:
            self._nearest_rows = Predictor(by_row)
        self._equal_rows = Predictor(_with_border(by_row, "noise"))

    def predict(self, points: Any, times: Any = None, groups: Any = None) -> NDArray[np.int64]:
        if self._fitted.precomputed:
            rows = self._nearest_rows.predict(points, times, groups)
            distances = distances_at(self._check(points, times, groups).problem.data, rows)
        else:
            rows, distances = self._nearest_rows.nearest(points, times, groups)
        # Rows in one place at different times are all equally near, yet their labels can differ.
        if times is not None and not distances.all():
            equal = self._equal_rows.predict(points, times, groups)
            rows = np.where(equal >= 0, equal, rows)
        labels = self._labels[rows]
        labels[distances > self._largest_eps[labels]] = -1
        return labels


def _nearest_column(fitted: Fitted, new: Problem) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For precomputed distances: the nearest border rule with no limit, and rows for labels."""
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
