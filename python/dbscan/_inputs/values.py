"""The checks that take a pass over the values: NaN, infinity and impossible angles."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import InputValueError, Option, Phrase
from dbscan._inputs.settings import SPHERES
lazy from dbscan._inputs.problem import Problem

_BLOCK_VALUES = 2**16
_POLE = {"geo": 90.0, "haversine": float(np.float32(math.pi / 2))}  # float32 rounds it upward.
_MOST_RADIANS = 3 * math.pi  # Longitudes run to a full turn, or past it to cross the seam.
_IN_DEGREES = ("if these are degrees, convert them to radians or use ", Option("metric", "geo"))


def check_values(problem: Problem) -> None:
    """Refuse the first row that the engine would refuse.

    The engine finds such rows as it reads, so this pass is only needed to say where they are.
    """
    settings, points = problem.settings, None
    names: Sequence[str] = ()
    if (features := problem.features) and features.kind == "dense":
        points, names = features.arrays[0], features.names
    elif features and features.kind == "sparse" and settings.nan == "raise":
        _check_stored_values(*features.arrays)
    elif not features and settings.metric != "precomputed":
        points, names = problem.coordinates.values, problem.coordinates.names
    arguments = {
        "points": points,
        "weights": problem.weights,
        "times": problem.times and problem.times.values,
    }
    floats = {name: a for name, a in arguments.items() if a is not None and a.dtype.kind == "f"}
    if settings.nan == "raise":
        for name, values in floats.items():
            table = values if values.ndim == 2 else values[:, None]
            if cell := _first_cell(table, lambda block: ~np.isfinite(block)):
                what = "NaN" if np.isnan(table[cell]) else "infinity"
                column = cell[1] if name == "points" else None
                raise missing_value(name, cell[0], column, names, what)
    if points is not None and settings.metric in SPHERES:
        refused = np.abs(points[:, 0].astype(np.float64)) > _POLE[settings.metric]
        for values in floats.values():  # Rows that are ignored can hold anything.
            refused &= np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
        if refused.any():
            row = int(refused.argmax())
            way_out = _likely_cause(settings.metric, *points[row, :2].tolist())
            reason = f"has the latitude {points[row, 0]:g}, beyond a pole,"
            raise _bad_angle(reason, way_out, row, 0, names)


def check_radians(points: NDArray[Any], names: Sequence[str]) -> None:
    """Degrees near the equator pass as latitudes in radians, but not as longitudes."""
    for start in range(0, len(points), _BLOCK_VALUES):
        sizes = np.abs(points[start : start + _BLOCK_VALUES, 1], dtype=np.float64)
        if not sizes[sizes.argmax()] <= _MOST_RADIANS:
            refused = (sizes > _MOST_RADIANS) & np.isfinite(sizes)
            if refused.any():
                row = start + int(refused.argmax())
                reason = f"has the longitude {points[row, 1]:g}, too large for radians,"
                raise _bad_angle(reason, _IN_DEGREES, row, 1, names)


def refuse_missing(missing: NDArray[np.bool_] | None, argument: str, nan: str) -> None:
    if nan == "raise" and missing is not None and missing.any():
        raise missing_value(argument, int(missing.argmax()))


def missing_value(
    argument: str,
    row: int,
    column: int | None = None,
    names: Sequence[str] = (),
    what: str = "a missing value",
) -> InputValueError:
    return InputValueError(
        argument,
        f"has {what}",
        ("remove such rows, or pass ", Option("nan", "noise")),
        row=row,
        column=column,
        column_name=names[column] if names and column is not None else None,
        fault="missing",
    )


def _check_stored_values(indptr: NDArray[Any], indices: NDArray[Any], data: NDArray[Any]) -> None:
    if cell := _first_cell(data[: indptr[-1], None], lambda block: ~np.isfinite(block)):
        place = cell[0]
        row = int(np.searchsorted(indptr, place, side="right")) - 1
        what = "NaN" if np.isnan(data[place]) else "infinity"
        raise missing_value("points", row, int(indices[place]), what=what)


def _bad_angle(
    reason: str, way_out: Phrase, row: int, column: int, names: Sequence[str]
) -> InputValueError:
    name = names[column] if names else None
    return InputValueError(
        "points", reason, way_out, row=row, column=column, column_name=name, fault="units"
    )


def _likely_cause(metric: str, latitude: float, longitude: float) -> Phrase:
    pole = _POLE[metric]
    if abs(longitude) <= pole and abs(latitude) <= 4 * pole:
        swapped = "latitude comes first, so swap the columns"
        return swapped if metric == "geo" else (f"{swapped}, or ", *_IN_DEGREES)
    if metric == "haversine":
        return _IN_DEGREES
    return ("give latitude and longitude in degrees, or use ", Option("metric", "euclidean"))


def _first_cell(
    table: NDArray[Any], wanted: Callable[[NDArray[Any]], NDArray[np.bool_]]
) -> tuple[int, int] | None:
    step = _BLOCK_VALUES // table.shape[1] + 1
    for start in range(0, len(table), step):
        if (found := wanted(table[start : start + step])).any():
            row, column = divmod(int(found.argmax()), table.shape[1])
            return start + row, column
    return None
