"""Where each row is drawn: two of its columns, its place on a map, or a projection."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import column_names, read_numbers
from dbscan._inputs.errors import InputValueError, Option, show
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import GLOBE_AXES
from dbscan._results.unit_vectors import directions

type Floats = NDArray[np.float64]

_TURN = {"geo": 360, "haversine": 2 * math.pi}
_PROJECTION_SAMPLE = 1000
_BLOCK_VALUES = 2**20


class Plane(NamedTuple):
    x: Floats
    y: Floats
    names: tuple[str, ...] = ("", "")
    aspect: float | None = 1.0  # The length of a unit of y, in units of x. None leaves it free.
    turn: float | None = None  # On a map, a full turn in the units of the angles.


def choose_plane(problem: Problem, columns: Any, xy: Any) -> Plane:
    """`columns` and `xy` are the arguments of `Clustering.plot`."""
    if xy is not None:
        if columns is not None:
            raise InputValueError("xy", ("cannot be given with ", Option("columns")), "choose one")
        return _given_plane(xy, problem.rows)
    if problem.features:
        reason = "is needed to draw sparse rows, bits, flags or categories"
        raise InputValueError("xy", reason, "pass two coordinates a row, such as a UMAP embedding")
    points, settings = problem.coordinates, problem.settings
    count = points.given.shape[1]
    if columns is None and count == 1:
        rows = np.arange(problem.rows, dtype=np.float64)
        return Plane(_column(problem, 0), rows, (*(points.names or ["value"]), "row"), None)
    if columns is None and count > 3:
        x, y = _project(points.values, unit_rows=settings.metric == "cosine")
        return Plane(x, y, ("first principal axis", "second principal axis"))

    turn = _TURN.get(settings.metric)
    names = points.names or (GLOBE_AXES if turn else ("",) * count)
    default = (1, 0) if turn else (0, 1)
    across, up = default if columns is None else _positions(columns, names[:count])
    x, y = _column(problem, across), _column(problem, up)
    if turn and (across, up) == default:
        return Plane(_joined_at_date_line(x, turn), y, ("longitude", "latitude"), turn=turn)
    lengths = np.broadcast_to(settings.scale or 1.0, count)
    aspect = None if turn or {across, up} != {0, 1} else float(lengths[across] / lengths[up])
    return Plane(x, y, (names[across], names[up]), aspect)


def _given_plane(xy: Any, rows: int) -> Plane:
    values = read_numbers(xy, "xy").floats()
    if values.shape != (rows, 2):
        reason = f"must have two columns and the {rows} fitted rows, not shape {values.shape}"
        raise InputValueError("xy", reason)
    names = column_names(xy)
    return Plane(values[:, 0], values[:, 1], names if len(names) == 2 else ("", ""), None)


def _positions(columns: Any, names: tuple[str, ...]) -> list[int]:
    try:
        across, up = [] if isinstance(columns, str) else columns
        return [
            names.index(c) if isinstance(c, str) else range(len(names))[operator.index(c)]
            for c in (across, up)
        ]
    except IndexError, TypeError, ValueError:
        named = f", or two of {show(list(names))}" if any(names) else ""
        reason = f"must be two positions below {len(names)}{named}, not {show(columns)}"
        raise InputValueError("columns", reason) from None


def _column(problem: Problem, axis: int) -> Floats:
    """One of the caller's columns, wrapped into the box if it is periodic."""
    points, settings = problem.coordinates, problem.settings
    count = points.given.shape[1]
    period = float(np.broadcast_to(settings.period or math.inf, count)[axis])
    if period == math.inf:
        return points.given[:, axis].astype(np.float64)
    with np.errstate(invalid="ignore"):  # An infinite coordinate becomes NaN.
        return points.in_box(settings)[:, axis].astype(np.float64) % period


def _joined_at_date_line(longitudes: Floats, turn: float) -> Floats:
    """Count from 0 to a full turn, if that halves the width that nearly all the points take."""
    sample = longitudes[:: len(longitudes) // 10_000 + 1]
    sample = sample[np.isfinite(sample)]
    if sample.size == 0:
        return longitudes
    plain, eastward = np.ptp(np.quantile([sample, sample % turn], [0.01, 0.99], axis=1), axis=0)
    with np.errstate(invalid="ignore"):
        return longitudes % turn if eastward < plain / 2 else longitudes


def _project(points: NDArray[Any], *, unit_rows: bool) -> Floats:
    """The rows' coordinates along the two principal axes of a sample of them."""

    def read(rows: NDArray[Any]) -> Floats:
        return directions(rows) if unit_rows else rows.astype(np.float64)

    flat = np.zeros((len(points), 2))
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    if finite.size == 0:
        return flat.T + np.nan
    chosen = np.random.default_rng(0).choice(finite, min(finite.size, _PROJECTION_SAMPLE), False)
    sample = read(points[chosen])
    # A few far strays would otherwise turn both axes towards themselves.
    offsets = np.abs(sample - np.median(sample, axis=0)).max(axis=1)
    sample = sample[offsets <= (10 * np.quantile(offsets, 0.9) or math.inf)]
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False)[2][:2].T
    step = _BLOCK_VALUES // points.shape[1] + 1
    with np.errstate(invalid="ignore"):
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            flat[rows, : axes.shape[1]] = (read(points[rows]) - centre) @ axes
    return flat.T
