"""What a result keeps, and its stored form."""

from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan import _engine
from dbscan._engine import PrecomputedState, Progress
from dbscan._inputs.features import Features
from dbscan._inputs.geometry import Source
from dbscan._inputs.groups import Groups
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings
from dbscan._inputs.times import Times
from dbscan._results.stored import check_format

_FORMAT_VERSION = 2


class Selection(NamedTuple):
    """What only the clusters that were selected from a hierarchy have."""

    min_cluster_size: int
    probabilities: NDArray[np.float64]
    outlier_scores: NDArray[np.float64]
    largest_eps: NDArray[np.float64]  # For each cluster, how far from it a new point may lie.


class Fitted(NamedTuple):
    """A solved problem. Its arrays are its own, and read-only."""

    problem: Problem
    eps: float  # For a selection, this is only a typical length.
    min_pts: int
    labels: NDArray[np.int64]
    core: NDArray[np.bool_]
    precomputed: PrecomputedState | None = None  # Kept in place of precomputed distances.
    selection: Selection | None = None

    @classmethod
    def solve(cls, problem: Problem, eps: float, min_pts: int, progress: Progress) -> Fitted:
        if problem.settings.metric == "precomputed":
            labels, core, state = _engine.fit_precomputed(problem, eps, min_pts, progress)
        else:
            core, state = np.empty(problem.rows, dtype=bool), None
            labels = _engine.cluster(problem, eps, min_pts, core, progress)
        return cls(own_copy(problem), eps, min_pts, read_only(labels), read_only(core), state)

    def to_state(self) -> dict[str, Any]:
        """Every later release must read this. A change of name or meaning needs a new version."""
        return problem_state(self.problem) | {
            "version": _FORMAT_VERSION,
            "eps": self.eps,
            "min_pts": self.min_pts,
            "labels": self.labels,
            "core": self.core,
            "precomputed": self.precomputed and self.precomputed._asdict(),
            "selection": self.selection and self.selection._asdict(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Fitted:
        check_format("Clustering", state["version"], _FORMAT_VERSION)
        if state["version"] == 1:
            state = _from_version_1(state)
        selection = state["selection"] and Selection(**state["selection"])
        for array in selection[1:] if selection else ():
            read_only(array)
        return cls(
            problem_from_state(state, len(state["labels"])),
            state["eps"],
            state["min_pts"],
            read_only(state["labels"]),
            read_only(state["core"]),
            state["precomputed"] and PrecomputedState(**state["precomputed"]),
            selection,
        )


def own_copy(problem: Problem) -> Problem:
    """A problem that shares no memory with the caller. Precomputed distances are not kept."""
    data, rows, settings, weights, times, groups, names = problem
    kept: Coordinates | Features | None = None
    if isinstance(data, Coordinates):
        values = read_only(data.values) if settings.scale else _own(data.values)  # Scaling copies.
        given = values if data.given is data.values else _own(data.given)
        kept = Coordinates(values, given, *data[2:])
    elif isinstance(data, Features):
        kept = data._replace(arrays=tuple(map(_own, data.arrays)))
    weights = None if weights is None else _own(weights)
    times = times and times._replace(values=_own(times.values))
    groups = groups and groups._replace(codes=_own(groups.codes))
    return Problem(kept, rows, settings, weights, times, groups, names)


def problem_state(problem: Problem) -> dict[str, Any]:
    """Arrays, built-in values and the caller's group keys: none of this package's types."""
    data, _, settings, weights, times, groups, names = problem
    points = data if isinstance(data, Coordinates) else None
    return {
        "settings": settings._asdict(),
        "names": names,
        "points": points
        and {"values": points.values, "given": points.given, "shift": points.shift},
        "features": problem.features and problem.features._asdict(),
        "source": points and points.source and points.source._asdict(),
        "weights": weights,
        "times": times and times._asdict(),
        "groups": groups and groups._asdict(),
    }


def problem_from_state(state: dict[str, Any], rows: int) -> Problem:
    points, names, times, groups = (state[k] for k in ("points", "names", "times", "groups"))
    if points:
        values, given = read_only(points["values"]), read_only(points["given"])
        source = state["source"] and Source(**state["source"])
        points = Coordinates(values, given, points["shift"], names=names, source=source)
    elif features := state["features"]:
        points = Features(**features | {"arrays": tuple(map(read_only, features["arrays"]))})
    return Problem(
        points,
        rows,
        Settings(**state["settings"]),
        state["weights"],
        times and Times(**times),
        groups and Groups(**groups),
        names,
    )


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array


def _own(array: NDArray[Any]) -> NDArray[Any]:
    return read_only(array.copy(order="K"))


def _from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 does not say whether times had a zone, so those stay unknown."""
    points, traces = state["points"], state["traces"]
    return state | {
        "names": points["names"] if points else (),
        "features": None,
        "source": None,
        "selection": None,
        "precomputed": traces and {"core_clusters": traces["claims"], "missing": traces["absent"]},
    }
