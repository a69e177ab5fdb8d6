"""Turning the `points` argument into a table of coordinates."""

from collections.abc import Sequence
from typing import Any, NamedTuple
lazy from fractions import Fraction

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import (
    EXACT_INTEGERS,
    Array,
    as_numbers,
    column_names,
    is_large,
    read_array,
    read_numbers,
    split_columns,
    stack_vectors,
)
from dbscan._inputs.errors import InputError, InputTypeError, InputValueError, Option, show
from dbscan._inputs.frames import is_from
from dbscan._inputs.geometry import Source, is_geometry, read_geometry
from dbscan._inputs.names import check_height_in_metres, check_latitude_first, check_scale_order
from dbscan._inputs.scale import scaled
from dbscan._inputs.settings import NORMS, SPHERES, Settings
from dbscan._inputs.values import check_radians, missing_value

MAX_ROWS = 4_000_000_000  # The engine numbers rows in 32 bits.
_READY_TYPES = frozenset(
    np.dtype(code) for code in ["f2", "f4", "f8", "i1", "i2", "i4", "u1", "u2", "u4"]
)
_ROUNDING_ALLOWED = 1e-6  # As a share of eps.


class Coordinates(NamedTuple):
    values: NDArray[Any]  # What the engine reads: 2-D, and often the caller's own memory.
    given: NDArray[Any]  # The same before the shift and the scale, or `values` itself.
    shift: tuple[int, ...] = ()  # What was taken from each column, if anything.
    rounding: float = 0.0  # The most that a value moved on its way to float64.
    names: tuple[str, ...] = ()  # Of the columns, if they have any.
    source: Source | None = None  # The coordinate system, if the points were geometry with one.

    def in_box(self, settings: Settings) -> NDArray[Any]:
        """The points in the caller's units, but with the shift still taken from each open axis.

        On a periodic axis only whole periods of it are, so the walls are where the caller has them.
        """
        if not self.shift:
            return self.given
        periods = np.broadcast_to(settings.period or np.inf, len(self.shift)).tolist()
        rests = [
            0.0 if period == np.inf else float(shift % Fraction(period))
            for shift, period in zip(self.shift, periods, strict=True)
        ]
        unscaled = self.values * np.array(settings.scale or 1.0) + rests
        return np.asarray(unscaled)

    def check_rounding(self, eps: float) -> None:
        if self.rounding > _ROUNDING_ALLOWED * eps:
            raise InputValueError(
                "points",
                (
                    "spans too wide a range for ",
                    Option("eps", eps),
                    f": float64 would round a value by {self.rounding:g}",
                ),
                ("use a coarser unit, or pass times as ", Option("times")),
            )


def is_ready(points: object) -> bool:
    """Whether the engine can read `points` as it is."""
    return (
        type(points) is np.ndarray
        and points.ndim == 2
        and points.dtype in _READY_TYPES
        and points.size > 0
        and len(points) <= MAX_ROWS
    )


def check_points(points: Any, settings: Settings) -> Coordinates:
    """Read the points, and shift each column of integers that float64 would otherwise round."""
    coordinates = _read(points, settings, None)
    if settings.scale_names:
        check_scale_order(settings.scale_names, coordinates.names)
    if settings.metric == "haversine":
        check_radians(coordinates.values, coordinates.names)
    return coordinates


def check_new_points(
    points: Any, fitted: Coordinates, settings: Settings, eps: float
) -> Coordinates:
    """Read points to predict, with the shift and the scale of the fitted ones."""
    new = scaled(_read(points, settings, fitted), settings.scale)
    if settings.metric == "haversine":
        check_radians(new.values, new.names)
    # Only huge values are rounded, and in open space those are far from all small ones anyway.
    if new.rounding and (settings.period or settings.scale or is_large(fitted.values)):
        new.check_rounding(eps)
    return new


def names_of_points(points: Any, columns: int) -> tuple[str, ...]:
    """The names of the columns. A pandas row, which is one point, has them as its index."""
    if columns > 1 and is_from(points, "pandas", "Series") and len(points) == columns:
        return tuple(map(str, points.index)) if np.ndim(points.iloc[0]) == 0 else ()
    is_series = is_from(points, "pandas", "Series") or is_from(points, "polars", "Series")
    has_name = is_series and columns == 1 and isinstance(points.name, str) and points.name
    return column_names(points) or ((points.name,) if has_name else ())


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputValueError(
            "points",
            f"has {rows:,} rows, and one call takes at most {MAX_ROWS:,}",
            python_way_out="pass a Dask array to go further",
        )


def _read(points: Any, settings: Settings, fitted: Coordinates | None) -> Coordinates:
    if (fitted is None or not fitted.shift) and is_ready(points):
        _check_columns(points.shape[1], settings, fitted)
        return Coordinates(points, points)
    if is_geometry(points):
        return _read_geometry(points, settings, fitted)
    names = names_of_points(points, 1 if fitted is None else fitted.values.shape[1])
    if settings.metric in SPHERES:
        check_latitude_first(names, settings.metric)
    if settings.metric == "geo" and len(names) == 3 and not settings.scale:
        check_height_in_metres(names[2])
    try:
        values, given, shift, rounding, *_ = _convert(points, settings, fitted)
    except InputError as error:
        if error.column is not None and error.column < len(names):
            error.column_name = names[error.column]
        raise
    # A column of vectors has one name for many coordinates.
    return Coordinates(
        values, given, shift, rounding, names if len(names) == values.shape[1] else ()
    )


def _read_geometry(points: Any, settings: Settings, fitted: Coordinates | None) -> Coordinates:
    values, names, source = read_geometry(points, settings, fitted)
    return _convert(values, settings, fitted)._replace(names=names, source=source)


def _convert(points: Any, settings: Settings, fitted: Coordinates | None) -> Coordinates:
    shift = None if fitted is None else fitted.shift
    if _has_one_plain_type(points):
        table = Array(points.to_numpy())
    elif (given := split_columns(points)) is None:
        table = _as_table(read_array(points, "points"), points, settings, fitted)
    else:
        arrays = [_read_column(column, position) for position, column in enumerate(given)]
        if len(arrays) != 1 or arrays[0].values.ndim == 1:
            columns = [column for array in arrays for column in array.columns()]
            _check_columns(len(columns), settings, fitted)
            return _join(columns, settings, shift)
        table = arrays[0]

    values, missing = table = as_numbers(table, "points")
    _check_columns(values.shape[1], settings, fitted)
    in_place = values.dtype.char in "efd" or (values.dtype.kind in "iu" and not is_large(values))
    if in_place and missing is None and not shift:
        return Coordinates(values, values)
    joined = _join(table.columns(), settings, shift)
    return (
        joined._replace(given=values) if values.dtype.kind in "iu" and missing is None else joined
    )


def _read_column(column: Any, position: int) -> Array:
    try:
        array = read_numbers(column, "points")
        _check_depth(array)
    except InputError as error:
        error.column = position
        raise
    return array


def _check_depth(array: Array) -> None:
    if array.values.ndim > 2:
        reason = f"must have one point a row, not {array.values.ndim}-D shape {array.values.shape}"
        raise InputValueError("points", reason, "reshape it to (rows, columns)")


def _check_columns(columns: int, settings: Settings, fitted: Coordinates | None) -> None:
    if fitted is not None and columns != fitted.values.shape[1]:
        reason = f"has {columns} columns, but the fitted points have {fitted.values.shape[1]}"
        raise InputValueError("points", reason)
    settings.check_columns(columns)


def _has_one_plain_type(points: Any) -> bool:
    if not is_from(points, "pandas", "DataFrame") or len(types := set(points.dtypes)) != 1:
        return False
    dtype = types.pop()
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _as_table(
    array: Array, points: object, settings: Settings, fitted: Coordinates | None
) -> Array:
    if array.values.ndim == 0:
        reason = f"must be an array or a list with one point a row, not {show(points)}"
        raise InputTypeError("points", reason)
    check_rows(len(array.values))
    array = stack_vectors(array, "points")
    _check_depth(array)
    values = array.values
    if values.ndim == 2:
        return array
    columns = 1
    if fitted is not None and len(values) in (0, fitted.values.shape[1]):  # No point, or just one.
        columns = fitted.values.shape[1]
    elif len(values) == 0:
        columns = settings.fewest_columns
    return array.reshape(len(values) // columns, columns)


def _join(columns: list[Array], settings: Settings, shift: Sequence[int] | None) -> Coordinates:
    """Copy columns into one float64 table, with NaN for what is missing."""
    if settings.nan == "raise":
        firsts = [
            (int(missing.argmax()), axis)
            for axis, (_, missing) in enumerate(columns)
            if missing is not None and missing.any()
        ]
        if firsts:
            raise missing_value("points", *min(firsts))
    table = np.empty((len(columns[0].values), len(columns)), order="F")
    if settings.metric not in NORMS:  # Angles change under a shift, and rounding barely moves them.
        for axis, column in enumerate(columns):
            table[:, axis] = column.floats()
        return Coordinates(table, table)

    shifts, rounding = [], 0.0
    for axis, (values, missing) in enumerate(columns):
        rows = slice(None) if missing is None else ~missing
        present = values[rows]
        offset = _choose_shift(present) if shift is None else shift[axis] if shift else 0
        floats, error = subtract(present, offset)
        table[rows, axis] = floats
        if missing is not None:
            table[missing, axis] = np.nan
        shifts.append(offset)
        rounding = max(rounding, error)
    if not any(shifts):
        return Coordinates(table, table, (), rounding)
    return Coordinates(table, table + np.array(shifts, dtype=np.float64), tuple(shifts), rounding)


def _choose_shift(values: NDArray[Any]) -> int:
    """The least of a column of large integers, unless they are exact only as they stand."""
    if values.dtype.kind == "f" or not is_large(values):
        return 0
    least = int(values.min())
    if values.dtype.kind != "O" and int(values.max()) - least <= EXACT_INTEGERS:
        return least
    return least if subtract(values, 0)[1] else 0


def subtract(values: NDArray[Any], shift: int) -> tuple[NDArray[np.float64], float]:
    """Return `values - shift` in float64, and the most that this rounded any of them."""
    if values.dtype.kind == "f" and values.itemsize > 8:
        floats = (values - shift).astype(np.float64)
        finite = np.isfinite(floats)
        return floats, float(np.abs(values[finite] - shift - floats[finite]).max(initial=0))
    if shift == 0 and (values.dtype.kind == "f" or not is_large(values)):
        return values.astype(np.float64, copy=False), 0.0
    if values.dtype.kind == "f":
        return values.astype(np.float64) - float(shift) - (shift - int(float(shift))), 0.0
    if values.dtype.kind == "O" or abs(shift) > 2**64:
        exact = [Fraction(value) - shift for value in values.tolist()]
        floats = np.array(exact, dtype=np.float64)
        return floats, float(max((abs(Fraction(float(x)) - x) for x in exact), default=0))
    # Each half is exact in float64, so only their sum rounds, and that error is exact too.
    wide = values if values.itemsize == 8 else values.astype(np.int64)
    high = ((wide >> 32).astype(np.float64) - (shift >> 32)) * 2.0**32
    low = (wide & 0xFFFF_FFFF).astype(np.float64) - (shift & 0xFFFF_FFFF)
    floats = high + low
    return floats, float(np.abs(floats - high - low).max(initial=0))
