"""What `fit` keeps, and its stored form."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan import _engine
from dbscan._inputs.groups import Groups
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings
from dbscan._inputs.times import Times
from dbscan._results.precomputed import Traces, trace
from dbscan._results.stored import check_format

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from dbscan._engine import Progress

_FORMAT_VERSION = 1


class Fitted(NamedTuple):
    """A solved problem. Its arrays are its own, and read-only."""

    problem: Problem
    eps: float
    min_pts: int
    labels: NDArray[np.int64]
    core: NDArray[np.bool_]
    traces: Traces | None  # Kept in place of precomputed distances.

    @classmethod
    def solve(cls, problem: Problem, eps: float, min_pts: int, progress: Progress = None) -> Fitted:
        core = np.empty(problem.rows, dtype=bool)
        labels = _engine.cluster(problem, eps, min_pts, core, progress)
        data, _, _, weights, times, groups = problem
        if isinstance(data, Coordinates):
            values = _own(data.values)
            given = values if data.given is data.values else _own(data.given)
            kept, traces = data._replace(values=values, given=given), None
        else:
            kept, traces = None, trace(problem, eps, min_pts, labels, core)
        problem = problem._replace(
            data=kept,
            weights=None if weights is None else _own(weights),
            times=times and times._replace(values=_own(times.values)),
            groups=groups and groups._replace(codes=_own(groups.codes)),
        )
        return cls(problem, eps, min_pts, read_only(labels), read_only(core), traces)

    def to_state(self) -> dict[str, Any]:
        """Arrays, built-in values and the caller's group keys: none of this package's types.

        Every later release must read this. A change of name or meaning needs a new version.
        """
        data, _, settings, weights, times, groups = self.problem
        points = data if isinstance(data, Coordinates) else None
        return {
            "version": _FORMAT_VERSION,
            "eps": self.eps,
            "min_pts": self.min_pts,
            "labels": self.labels,
            "core": self.core,
            "settings": settings._asdict(),
            "points": points
            and {name: getattr(points, name) for name in ("values", "given", "shift", "names")},
            "weights": weights,
            "times": times and times._asdict(),
            "groups": groups and groups._asdict(),
            "traces": self.traces and self.traces._asdict(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Fitted:
        check_format("Clustering", state["version"], _FORMAT_VERSION)
        points, times, groups, traces = (state[k] for k in ("points", "times", "groups", "traces"))
        problem = Problem(
            points
            and Coordinates(
                read_only(points["values"]),
                read_only(points["given"]),
                points["shift"],
                names=points["names"],
            ),
            len(state["labels"]),
            Settings(**state["settings"]),
            state["weights"],
            times and Times(**times),
            groups and Groups(**groups),
        )
        labels, core = read_only(state["labels"]), read_only(state["core"])
        return cls(
            problem, state["eps"], state["min_pts"], labels, core, traces and Traces(**traces)
        )


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _own(array: NDArray[Any]) -> NDArray[Any]:
    return read_only(array.copy(order="K"))
