"""The `times` and `time_eps` arguments: numbers, or dates and durations in any unit."""

from __future__ import annotations

import datetime as dt
import math
import numbers
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.arrays import (
    Array,
    as_numbers,
    is_large,
    is_missing,
    one_a_row,
    packed,
    read_array,
)
from dbscan._inputs.errors import show
from dbscan._inputs.settings import as_float

if TYPE_CHECKING:
    from numpy.typing import NDArray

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
_EPOCHS = (_EPOCH, _EPOCH.replace(tzinfo=None))
_CLOCK_TYPES = (dt.date, dt.timedelta, np.datetime64, np.timedelta64)


class Times(NamedTuple):
    values: NDArray[Any]  # float64, int64, uint64, datetime64 or timedelta64.
    eps: Any  # An int or a float for numbers, else a timedelta64.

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
        raise ValueError(f"time_eps={show(time_eps)} needs times, with one time a row")
    if time_eps is None:
        raise ValueError("times needs time_eps, the most that neighbours may differ in time")
    array = one_a_row(read_array(times, "times"), "times", rows)
    if any(isinstance(time, str | bytes) for time in array.values[:1]):
        raise TypeError(
            f"times must hold numbers, dates or durations, not text such as "
            f"{show(array.values.item(0))}; convert it, as pandas.to_datetime does"
        )
    if array.values.dtype.kind == "O" and any(isinstance(t, _CLOCK_TYPES) for t in array.values):
        array = Array(_read_clock_objects(array.values), array.missing)
    if rows == 0 and isinstance(time_eps, _CLOCK_TYPES) and array.values.dtype.kind not in "Mm":
        array = Array(np.empty(0, _check_duration(time_eps).dtype))
    if array.values.dtype.kind in "Mm":
        return _check_clock_times(array, _check_duration(time_eps))

    array = as_numbers(array, "times")
    if isinstance(time_eps, _CLOCK_TYPES):
        raise TypeError(f"times holds numbers, so time_eps must be one too, not {show(time_eps)}")
    if not as_float(time_eps, "time_eps") >= 0:
        raise ValueError(f"time_eps must be zero or more, not {show(time_eps)}")
    if as_float(time_eps, "time_eps") == math.inf:
        raise ValueError("time_eps must be finite; leave times out to ignore time")
    eps = int(time_eps) if isinstance(time_eps, numbers.Integral) else float(time_eps)
    return Times(_widen(array.values), eps), array.missing


def in_common_type(fitted: Times, new: Times) -> tuple[Times, Times]:
    """Both in one type, without rounding: the type that was fitted, wherever that will do."""
    old, young = fitted.values, new.values
    if old.dtype == young.dtype or young.size == 0:
        return fitted, Times(young.astype(old.dtype, copy=False), fitted.eps)
    if old.dtype.kind == young.dtype.kind or old.dtype.kind not in "Mm":
        for dtype in (old.dtype, np.promote_types(old.dtype, young.dtype)):
            if _holds(dtype, young) and (dtype == old.dtype or _holds(dtype, old)):
                return (
                    Times(old.astype(dtype, copy=False), fitted.eps),
                    Times(young.astype(dtype), fitted.eps),
                )
    raise ValueError(
        f"times of type {young.dtype} cannot be compared exactly with the fitted {old.dtype}; "
        "convert them to that type"
    )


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
            raise ValueError("times holds integers that no 64-bit type keeps; use a coarser unit")
    if values.dtype.kind in "fO":
        return values.astype(np.float64, copy=False)
    return values if values.dtype == np.uint64 else values.astype(np.int64, copy=False)


def _check_clock_times(array: Array, eps: Any) -> tuple[Times, NDArray[np.bool_] | None]:
    values = array.values.astype(array.values.dtype.newbyteorder("="), copy=False)
    missing = np.isnat(values) if array.missing is None else np.isnat(values) | array.missing
    if np.datetime_data(values.dtype)[0] == "generic":
        values = values.astype(f"{values.dtype.kind}8[{np.datetime_data(eps.dtype)[0]}]")
    if _in_months(values.dtype) and not _in_months(eps.dtype) and values.dtype.kind == "M":
        values = values.astype("M8[D]")
    if _in_months(values.dtype) != _in_months(eps.dtype):
        raise ValueError(
            f"time_eps={eps!r} cannot be compared with times of type {values.dtype}, as months "
            "and years vary in length; give both in days or a finer unit"
        )
    return Times(values, eps), missing if missing.any() else None


def _check_duration(time_eps: Any) -> Any:
    eps = _as_numpy_time(time_eps)
    if not isinstance(eps, np.timedelta64) or np.datetime_data(eps.dtype)[0] == "generic":
        raise TypeError(
            "times holds dates or durations, so time_eps must be a duration with a unit, "
            f"such as numpy.timedelta64(5, 'm'), not {show(time_eps)}"
        )
    if eps.astype(np.int64) < 0:  # NaT is the least int64.
        raise ValueError(f"time_eps must be zero or more, not {time_eps!r}")
    return eps


def _read_clock_objects(objects: NDArray[Any]) -> NDArray[Any]:
    if set(map(type, objects)) == {dt.datetime}:  # NumPy's conversion is several times slower.
        ticks = ((time - _EPOCHS[time.utcoffset() is None]) // _MICROSECOND for time in objects)
        return np.fromiter(ticks, np.int64, len(objects)).view("M8[us]")
    times = [None if is_missing(time) else _as_numpy_time(time) for time in objects]
    types = {type(time) for time in times if time is not None}
    if types <= {np.datetime64}:
        return np.array(times, dtype="M8")
    if types == {np.timedelta64}:
        return np.array(times, dtype="m8")
    raise TypeError("times mixes dates, durations and other values; give it one kind only")


def _as_numpy_time(time: Any) -> Any:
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
