"""The arguments that can be checked without the data."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from dbscan._inputs.errors import InputTypeError, InputValueError, Option, show

Norm: TypeAlias = Literal["euclidean", "manhattan", "chebyshev", "minkowski"]
Metric: TypeAlias = Literal[Norm, "cosine", "geo", "haversine", "precomputed"]
Border: TypeAlias = Literal["first", "noise", "nearest"]
NanRule: TypeAlias = Literal["raise", "noise"]

NORMS: tuple[str, ...] = get_args(Norm)
SPHERES = ("geo", "haversine")
METRICS: tuple[str, ...] = get_args(Metric)
BORDERS: tuple[str, ...] = get_args(Border)
NAN_RULES: tuple[str, ...] = get_args(NanRule)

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

    def check_eps(self, eps: object, name: str = "eps") -> float:
        """Check an eps, and that it can be in the units of the metric."""
        value = check_eps(eps, name)
        if self.metric == "haversine" and value > math.pi:
            raise InputValueError(
                name,
                (
                    f"is {value:g}, but ",
                    Option("metric", "haversine"),
                    " takes it in radians, and no two places are more than pi apart",
                ),
                "divide the distance by the Earth's radius, which is 6371 km",
                python_way_out="or call dbscan.fit with metric='geo' on degrees and metres",
                fault="units",
            )
        return value

    def check_columns(self, columns: int) -> None:
        if columns == 0:
            way_out = "give each point at least one coordinate"
            raise InputValueError("points", "has no columns", way_out)
        if self.metric in SPHERES and columns != 2:
            takes = " takes two columns, latitude and longitude"
            reason = (f"has {columns} columns, but ", Option("metric", self.metric), takes)
            raise InputValueError("points", reason)
        if len(self.period) not in (0, 1, columns):
            raise InputValueError(
                "period",
                (
                    f"has {len(self.period)} lengths but ",
                    Option("points"),
                    f" has {columns} columns",
                ),
                "give one length for all axes, or one each with inf for an open axis",
            )


DEFAULTS = Settings("euclidean", 2.0, (), "first", 1, "raise", 0)


def check_settings(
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
        2.0 if p is None else _check_power(p, name),
        () if period is None else _check_period(period, name),
        _check_choice(border, "border", BORDERS),
        check_count(min_cluster_size, "min_cluster_size"),
        _check_choice(nan, "nan", NAN_RULES),
        0 if threads is None else _check_threads(threads),
    )


def check_eps(eps: object, name: str = "eps") -> float:
    value = eps if type(eps) is float else as_float(eps, name)
    if not 0 < value < math.inf:
        raise InputValueError(name, f"must be positive and finite, not {show(eps)}")
    return value


def check_count(count: Any, name: str) -> int:
    """Return a whole number from 1, such as min_pts."""
    if type(count) is int and 1 <= count <= _MAX_COUNT:
        return count
    if as_float(count, name).is_integer() and 1 <= int(count) <= _MAX_COUNT:
        return int(count)
    raise InputValueError(name, f"must be a whole number from 1 to 2**63 - 1, not {show(count)}")


def as_float(value: Any, name: str) -> float:
    number = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, bool | np.bool_ | np.timedelta64) or not is_real(number):
        raise InputTypeError(name, f"must be a number, not {show(value)}")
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
    others = "dbscan.DBSCAN takes scikit-learn's other metrics, and callables"
    raise (InputValueError if isinstance(value, str) else InputTypeError)(
        name,
        f"must be one of {', '.join(map(repr, choices))}, not {show(value)}",
        python_way_out=others if name == "metric" else "",
    )


def _check_threads(threads: object) -> int:
    if as_float(threads, "threads") < 1:
        reason = f"must be at least 1, not {show(threads)}"
        raise InputValueError("threads", reason, "leave it out to use every CPU")
    return min(check_count(threads, "threads"), _MAX_THREADS)


def _check_power(p: object, metric: str) -> float:
    if metric != "minkowski":
        reason = ("has no meaning with ", Option("metric", metric))
        raise InputValueError("p", reason, ("use ", Option("metric", "minkowski")))
    power = as_float(p, "p")
    if not power >= 1:
        raise InputValueError("p", f"must be at least 1, not {show(p)}")
    return power


def _check_period(period: Any, metric: str) -> tuple[float, ...]:
    if metric not in NORMS:
        reason = ("has no meaning with ", Option("metric", metric))
        raise InputValueError("period", reason, f"it goes with {', '.join(NORMS)}")
    several = isinstance(period, Iterable) and not isinstance(period, str | bytes | dict | set)
    given = period if several and getattr(period, "shape", None) != () else [period]
    lengths = tuple(math.inf if length is None else as_float(length, "period") for length in given)
    if not lengths or not all(length > 0 for length in lengths):
        raise InputValueError("period", f"must hold positive lengths, not {show(period)}")
    return lengths
