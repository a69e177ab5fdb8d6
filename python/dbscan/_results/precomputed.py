"""Predicting from precomputed distances, which needs no index."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan import _engine
from dbscan._inputs.arrays import refuse_missing
from dbscan._inputs.distances import Graph
from dbscan._inputs.problem import Problem

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Entries = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]

_BLOCK_ENTRIES = 2**18


class Traces(NamedTuple):
    """What predicting needs to know of the fitted distances."""

    claims: NDArray[np.int64]  # A core row's cluster before `min_cluster_size`; else -1.
    absent: NDArray[np.bool_]  # The rows of wholly missing points.
    checksums: tuple[int, ...] | None  # Of a sparse graph.


def trace(
    problem: Problem, eps: float, min_pts: int, labels: NDArray[np.int64], core: NDArray[np.bool_]
) -> Traces:
    if problem.settings.min_cluster_size > 1:  # A dropped cluster still holds on to its borders.
        unfiltered = problem._replace(settings=problem.settings._replace(min_cluster_size=1))
        core = np.empty_like(core)
        labels = _engine.cluster(unfiltered, eps, min_pts, core)
    absent = np.zeros(problem.rows, dtype=bool)
    if problem.settings.nan == "noise":
        for rows, _, _ in _entries(problem.data, lambda apart: ~np.isfinite(apart)):
            absent[rows] = True
        if absent.any():
            for rows, columns, _ in _entries(problem.data, np.isfinite):
                absent[rows[rows != columns]] = False
    return Traces(np.where(core, labels, -1), absent, _checksums(problem.data))


def predict(
    new: Problem, fitted: Problem, eps: float, labels: NDArray[np.int64], traces: Traces
) -> NDArray[np.int64]:
    """Label the rows of `new`, whose times and groups are in the same terms as the fitted ones."""
    predicted = np.full(new.rows, -1, dtype=np.int64)
    border = fitted.settings.border
    related = _relation(new, fitted, coincident=border == "noise")
    reach = 0 if border == "noise" else eps
    for rows, columns, apart in _entries(new.data, lambda apart: apart <= reach):
        kept = (traces.claims[columns] >= 0) & related(rows, columns)
        ranks = [traces.claims[columns[kept]], *([apart[kept]] if border == "nearest" else [])]
        order = np.flatnonzero(kept)[np.lexsort([*ranks, rows[kept]])]
        best = order[np.diff(rows[order], prepend=-1) != 0]
        predicted[rows[best]] = labels[columns[best]]

    # The fitted graph may lack its diagonal, and its edges may run one way. Neither shows in a row.
    if new.rows == fitted.rows and traces.checksums and traces.checksums == _checksums(new.data):
        own = np.arange(new.rows)
        if _relation(new, fitted, coincident=True)(own, own)[labels >= 0].all():
            return labels.copy()
    predicted[_unusable_rows(new, traces)] = -1
    return predicted


def _unusable_rows(new: Problem, traces: Traces) -> NDArray[np.bool_]:
    unusable = np.zeros(new.rows, dtype=bool)
    for rows, columns, apart in _entries(new.data, lambda apart: ~np.isfinite(apart) | (apart < 0)):
        negative = np.flatnonzero(np.isfinite(apart))
        if negative.size:
            first = negative[0]
            raise ValueError(
                f"points has the negative distance {apart[first]} in row {rows[first]}; "
                "metric='precomputed' takes distances, not similarities"
            )
        unusable[rows[~traces.absent[columns]]] = True
    refuse_missing(unusable, "points", new.settings.nan)
    if new.times is not None:
        refuse_missing(~np.isfinite(new.times.values), "times", new.settings.nan)
    return unusable


def _relation(
    new: Problem, fitted: Problem, *, coincident: bool
) -> Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.bool_]]:
    """A test of whether times and groups let new rows be the neighbours of fitted ones."""
    new_times, time_eps = new.times.for_engine() if new.times else (None, 0)
    old_times = fitted.times.for_engine()[0] if fitted.times else None

    def related(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.bool_]:
        allowed = np.ones(len(rows), dtype=bool)
        if new.groups and fitted.groups:
            allowed &= new.groups.codes[rows] == fitted.groups.codes[columns]
        if new_times is not None and old_times is not None:
            pair = new_times[rows], old_times[columns]
            with np.errstate(invalid="ignore", over="ignore"):
                gaps = np.maximum(*pair) - np.minimum(*pair)
            gaps = gaps.view(np.uint64) if gaps.dtype.kind == "i" else gaps  # Undoes any overflow.
            allowed &= gaps <= (0 if coincident else time_eps)
        return allowed

    return related


def _entries(
    distances: Any, wanted: Callable[[NDArray[np.float64]], NDArray[np.bool_]]
) -> Iterator[Entries]:
    """The rows, columns and values of the wanted entries, in blocks of whole rows."""
    if isinstance(distances, Graph):
        values = distances.distances[: distances.indptr[-1]].astype(np.float64, copy=False)
        places = np.flatnonzero(wanted(values))
        rows = np.searchsorted(distances.indptr, places, side="right") - 1
        yield rows, distances.indices[places], values[places]
        return
    step = _BLOCK_ENTRIES // (distances.shape[1] + 1) + 1
    for start in range(0, len(distances), step):
        block = distances[start : start + step].astype(np.float64, copy=False)
        rows, columns = np.divmod(np.flatnonzero(wanted(block)), block.shape[1])
        yield rows + start, columns, block[rows, columns]


def _checksums(distances: object) -> tuple[int, ...] | None:
    if not isinstance(distances, Graph):
        return None
    entries = distances.indptr[-1]
    arrays = (  # SciPy changes the type of the indices as it sees fit.
        distances.indptr.astype(np.int64, copy=False),
        distances.indices[:entries].astype(np.int32, copy=False),
        distances.distances[:entries],
    )
    return tuple(zlib.crc32(array.data) for array in arrays)
