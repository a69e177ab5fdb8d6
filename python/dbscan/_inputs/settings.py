"""The arguments that can be checked without the data."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from dbscan._inputs.errors import show

NORMS = ("euclidean", "manhattan", "chebyshev", "minkowski")
SPHERES = ("geo", "haversine")
METRICS = (*NORMS, "cosine", *SPHERES, "precomputed")
BORDERS = ("first", "noise", "nearest")
NAN_RULES = ("raise", "noise")

_MAX_COUNT = 2**63 - 1
_MAX_THREADS = 2**16


class Settings(NamedTuple):
    """The checked options that do not have a value for each row."""

    metric: str
    p: float
    period: tuple[float, ...]  # None, one for all axes, or one each. Infinity is an open axis.
    border: str
    min_cluster_size: int
    nan: str
    threads: int  # 0 is the default count.

    def check_columns(self, columns: int) -> None:
        if columns == 0:
            raise ValueError("points has no columns; give each point at least one coordinate")
        if self.metric in SPHERES and columns != 2:
            raise ValueError(
                f"metric={self.metric!r} takes two columns, latitude and longitude, "
                f"but points has {columns}"
            )
        if len(self.period) not in (0, 1, columns):
            raise ValueError(
                f"period has {len(self.period)} lengths but points has {columns} columns; "
                "give one length for all axes, or one each with None for an open axis"
            )


def check_settings(
    *,
    metric: object = "euclidean",
    p: object = None,
    period: object = None,
    border: object = "first",
    min_cluster_size: object = 1,
    nan: object = "raise",
    threads: object = None,
) -> Settings:
    name = _check_choice(metric, "metric", METRICS)
    return Settings(
        name,
        _check_power(p, name),
        _check_period(period, name),
        _check_choice(border, "border", BORDERS),
        check_count(min_cluster_size, "min_cluster_size"),
        _check_choice(nan, "nan", NAN_RULES),
        check_threads(threads),
    )


def check_eps(eps: object, name: str = "eps") -> float:
    value = eps if type(eps) is float else as_float(eps, name)
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {show(eps)}")
    return value


def check_count(count: Any, name: str) -> int:
    """Return a whole number from 1, such as min_pts."""
    if (type(count) is int or as_float(count, name).is_integer()) and 1 <= int(count) <= _MAX_COUNT:
        return int(count)
    raise ValueError(f"{name} must be a whole number from 1 to 2**63 - 1, not {show(count)}")


def check_threads(threads: object) -> int:
    if threads is None:
        return 0
    if as_float(threads, "threads") < 1:
        raise ValueError(f"threads must be at least 1, or None for every CPU, not {show(threads)}")
    return min(check_count(threads, "threads"), _MAX_THREADS)


def as_float(value: Any, name: str) -> float:
    number = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, bool | np.bool_ | np.timedelta64) or not is_real(number):
        raise TypeError(f"{name} must be a number, not {show(value)}")
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def is_real(value: object) -> bool:
    """Decimal counts, though it is registered only as a Number."""
    if isinstance(value, numbers.Complex):
        return isinstance(value, numbers.Real) and not isinstance(value, np.timedelta64)
    return isinstance(value, numbers.Number | np.bool_)


def _check_choice(value: object, name: str, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and value in choices:
        return choices[choices.index(value)]
    message = f"{name} must be one of {', '.join(map(repr, choices))}, not {show(value)}"
    if name == "metric":
        message += "; dbscan.DBSCAN takes scikit-learn's other metrics, and callables"
    raise ValueError(message) if isinstance(value, str) else TypeError(message)


def _check_power(p: object, metric: str) -> float:
    if p is None:
        return 2.0
    if metric != "minkowski":
        raise ValueError(f"p={show(p)} has no meaning with metric={metric!r}; use 'minkowski'")
    power = as_float(p, "p")
    if not power >= 1:
        raise ValueError(f"p must be at least 1, not {show(p)}")
    return power


def _check_period(period: Any, metric: str) -> tuple[float, ...]:
    if period is None:
        return ()
    if metric not in NORMS:
        raise ValueError(
            f"period has no meaning with metric={metric!r}; it goes with {', '.join(NORMS)}"
        )
    several = isinstance(period, Iterable) and not isinstance(period, str | bytes | dict | set)
    given = period if several and getattr(period, "shape", None) != () else [period]
    lengths = tuple(math.inf if length is None else as_float(length, "period") for length in given)
    if not lengths or not all(length > 0 for length in lengths):
        raise ValueError(
            f"period must hold positive lengths, with None for an open axis, not {show(period)}"
        )
    return lengths
