"""The `times` and `time_eps` arguments: numbers, or dates and durations in any unit."""

import datetime as dt
import math
import numbers
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import (
    Array,
    as_numbers,
    is_large,
    is_missing,
    one_a_row,
    packed,
    read_array,
)
from dbscan._inputs.errors import InputTypeError, InputValueError, Option, show
from dbscan._inputs.frames import has_zone
from dbscan._inputs.settings import as_float

_SECOND = 10**18
_ATTOSECONDS = {
    **{unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])},
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
    "D": 86_400 * _SECOND,
    "W": 604_800 * _SECOND,
}
_MONTHS = {"M": 1, "Y": 12}
_MICROSECOND = dt.timedelta(microseconds=1)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_CLOCK_TYPES = (dt.date, dt.timedelta, np.datetime64, np.timedelta64)


class Times(NamedTuple):
    values: NDArray[Any]  # float64, int64, uint64, datetime64 or timedelta64.
    eps: Any  # An int or a float for numbers, else a timedelta64.
    zoned: bool | None = None  # Whether dates came with a zone, if known. Those are now in UTC.

    def for_engine(self) -> tuple[NDArray[Any], float | int]:
        """The times as float64 or int64, and time_eps in their unit."""
        values = packed(self.values)
        if values.dtype.kind == "f":
            return values, as_float(self.eps, "time_eps")
        if values.dtype.kind == "u":
            values = values ^ np.uint64(2**63)  # Read as int64, each is then 2**63 less.
        if values.dtype.kind in "iu":
            steps = math.floor(min(self.eps, 2**64))
        else:
            steps = int(self.eps.astype(np.int64)) * _tick(self.eps.dtype) // _tick(values.dtype)
        return values.view(np.int64), min(steps, 2**64 - 1)


def check_times(times: Any, time_eps: Any, rows: int) -> tuple[Times, NDArray[np.bool_] | None]:
    """Return the times, and a mask of the missing ones if there are any."""
    if times is None:
        raise InputValueError("time_eps", ("needs ", Option("times"), ", with one time a row"))
    if time_eps is None:
        most = ", the most that neighbours may differ in time"
        raise InputValueError("times", ("needs ", Option("time_eps"), most))
    array, zoned = one_a_row(read_array(times, "times"), "times", rows), has_zone(times)
    if rows and isinstance(array.values[0], str | bytes):
        raise InputTypeError(
            "times",
            f"must hold numbers, dates or durations, not text such as {show(array.values.item(0))}",
            python_way_out="convert it, as pandas.to_datetime does",
            fault="not_numeric",
        )
    if array.values.dtype.kind == "O" and any(isinstance(t, _CLOCK_TYPES) for t in array.values):
        zoned = _have_zones(array.values)
        array = Array(_read_clock_objects(array.values, zoned=zoned), array.missing)
    if isinstance(time_eps, _CLOCK_TYPES) and _holds_no_time(array):
        array = Array(np.full(rows, "NaT", _check_duration(time_eps).dtype))
    if array.values.dtype.kind in "Mm":
        return _check_clock_times(array, _check_duration(time_eps), zoned=zoned)

    array = as_numbers(array, "times")
    if isinstance(time_eps, _CLOCK_TYPES):
        reason = ("holds numbers, so ", Option("time_eps"), " must be one too, not a duration")
        raise InputTypeError("times", reason)
    if not as_float(time_eps, "time_eps") >= 0:
        raise InputValueError("time_eps", f"must be zero or more, not {show(time_eps)}")
    if as_float(time_eps, "time_eps") == math.inf:
        way_out = ("leave out ", Option("times"), " to ignore time")
        raise InputValueError("time_eps", "must be finite", way_out)
    eps = int(time_eps) if isinstance(time_eps, numbers.Integral) else float(time_eps)
    return Times(_widen(array.values), eps), array.missing


def in_common_type(fitted: Times, new: Times) -> tuple[Times, Times]:
    """Both in one type, without rounding: the type that was fitted, wherever that will do."""
    old, young = fitted.values, new.values
    if old.dtype == young.dtype:
        return fitted, new
    if young.size == 0 or (young.dtype.kind in "Mm" and np.isnat(young).all()):
        return fitted, Times(np.zeros(len(young), old.dtype), fitted.eps)
    if old.dtype.kind == young.dtype.kind or old.dtype.kind not in "Mm":
        for dtype in (old.dtype, np.promote_types(old.dtype, young.dtype)):
            if _holds(dtype, young) and (dtype == old.dtype or _holds(dtype, old)):
                return (
                    Times(old.astype(dtype, copy=False), fitted.eps),
                    Times(young.astype(dtype), fitted.eps),
                )
    reason = f"of type {young.dtype} cannot be compared exactly with the fitted {old.dtype}"
    raise InputValueError("times", reason, "convert them to that type")


def is_zoned(time: object) -> bool:
    return isinstance(time, dt.datetime) and time.tzinfo is not None


def _have_zones(objects: NDArray[Any]) -> bool:
    """Whether dates have time zones. Either all do, or none."""
    first = is_zoned(next((time for time in objects if not is_missing(time)), None))
    for row, time in enumerate(objects):
        if (getattr(time, "tzinfo", None) is not None) is not first and not is_missing(time):
            reason = "mixes times that have a zone with times that have none, first"
            raise InputValueError("times", reason, "give all a zone, or none", row=row)
    return first


def _holds_no_time(array: Array) -> bool:
    """Nothing shows the type of a column that is empty, or holds only None."""
    values = array.values
    return len(values) == 0 or (values.dtype.kind == "O" and all(map(is_missing, values)))


def _holds(dtype: np.dtype[Any], values: NDArray[Any]) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype)
        back = cast.astype(values.dtype)
    return all(np.array_equal(copy, values, equal_nan=True) for copy in (cast, back))


def _widen(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "O" and is_large(values) and any(type(t) is int for t in values):
        for dtype in (np.int64, np.uint64):
            limits = np.iinfo(dtype)
            if all(limits.min <= time <= limits.max and time % 1 == 0 for time in values):
                return values.astype(dtype)
        if any(float(time) != time for time in values):
            reason = "holds integers that no 64-bit type keeps"
            raise InputValueError("times", reason, "use a coarser unit")
    if values.dtype.kind in "fO":
        return values.astype(np.float64, copy=False)
    return values if values.dtype == np.uint64 else values.astype(np.int64, copy=False)


def _check_clock_times(
    array: Array, eps: Any, *, zoned: bool
) -> tuple[Times, NDArray[np.bool_] | None]:
    values = array.values.astype(array.values.dtype.newbyteorder("="), copy=False)
    missing = np.isnat(values) if array.missing is None else np.isnat(values) | array.missing
    if np.datetime_data(values.dtype)[0] == "generic":
        values = values.astype(f"{values.dtype.kind}8[{np.datetime_data(eps.dtype)[0]}]")
    if _in_months(values.dtype) and not _in_months(eps.dtype) and values.dtype.kind == "M":
        values = values.astype("M8[D]")
    if _in_months(values.dtype) != _in_months(eps.dtype):
        raise InputValueError(
            "time_eps",
            f"of {eps} cannot be compared with times of type {values.dtype}, as months and years "
            "vary in length",
            "give both in days or a finer unit",
        )
    if np.count_nonzero(missing) == 0:
        return Times(values, eps, zoned if len(values) else None), None
    return Times(values, eps, None if missing.all() else zoned), missing


def _check_duration(time_eps: Any) -> Any:
    eps = as_numpy_time(time_eps)
    if not isinstance(eps, np.timedelta64) or np.datetime_data(eps.dtype)[0] == "generic":
        raise InputTypeError(
            "time_eps",
            (f"must be a duration with a unit, not {show(time_eps)}, to suit ", Option("times")),
            python_way_out="pass one such as numpy.timedelta64(5, 'm')",
        )
    if eps.astype(np.int64) < 0:  # NaT is the least int64.
        raise InputValueError("time_eps", f"must be zero or more, not {time_eps}")
    return eps


def _read_clock_objects(objects: NDArray[Any], *, zoned: bool) -> NDArray[Any]:
    if set(map(type, objects)) == {dt.datetime}:  # NumPy's conversion is several times slower.
        epoch = _EPOCH if zoned else _EPOCH.replace(tzinfo=None)
        ticks = ((time - epoch) // _MICROSECOND for time in objects)
        return np.fromiter(ticks, np.int64, len(objects)).view("M8[us]")
    times = [None if is_missing(time) else as_numpy_time(time) for time in objects]
    types = {type(time) for time in times if time is not None}
    if not types:
        return np.full(len(times), "NaT", "M8[s]")
    if types == {np.datetime64}:
        return np.array(times, dtype="M8")
    if types == {np.timedelta64}:
        return np.array(times, dtype="m8")
    raise InputTypeError(
        "times", "mixes dates, durations and other values", "give it one kind only"
    )


def as_numpy_time(time: Any) -> Any:
    if hasattr(time, "asm8"):  # pandas, which keeps nanoseconds.
        return time.asm8
    if isinstance(time, dt.timedelta):
        return np.timedelta64(min(time // _MICROSECOND, 2**63 - 1), "us")
    if isinstance(time, dt.datetime) and (offset := time.utcoffset()) is not None:
        return np.datetime64(time.replace(tzinfo=None) - offset)
    return np.datetime64(time) if isinstance(time, dt.date) else time


def _in_months(dtype: np.dtype[Any]) -> bool:
    return np.datetime_data(dtype)[0] in _MONTHS


def _tick(dtype: np.dtype[Any]) -> int:
    """The length of one step, in months or in attoseconds."""
    unit, count = np.datetime_data(dtype)
    return count * (_MONTHS.get(unit) or _ATTOSECONDS[unit])
