"""The arguments that can be checked without the data."""

import math
import numbers
import sys
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from dbscan._inputs.errors import InputTypeError, InputValueError, Option, Phrase, show

type Norm = Literal["euclidean", "manhattan", "chebyshev", "minkowski"]
type Metric = Literal[Norm, "cosine", "geo", "haversine", "jaccard", "hamming", "precomputed"]
type Border = Literal["first", "noise", "nearest"]
type NanRule = Literal["raise", "noise"]
type Scale = Literal["std"] | float | Iterable[float | None] | None

NORMS: tuple[str, ...] = get_args(Norm.__value__)
SPHERES = ("geo", "haversine")
GLOBE_AXES = ("latitude", "longitude", "height")
SHARES = ("jaccard", "hamming")  # A distance is a share of the columns.
SPARSE_METRICS = ("cosine", "euclidean", "manhattan", *SHARES)
METRICS: tuple[str, ...] = (*NORMS, *get_args(Metric.__value__)[1:])  # The first is `Norm`.
BORDERS: tuple[str, ...] = get_args(Border.__value__)
NAN_RULES: tuple[str, ...] = get_args(NanRule.__value__)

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
    scale: tuple[float, ...] = ()  # None, one length for all axes, or one each.
    standardise: bool = False  # Whether `scale` is still to be measured from the points.
    metric_is_stated: bool = True  # If not, geometry in degrees is refused.
    scale_names: tuple[str, ...] = ()  # The labels of a scale that came as a pandas Series.

    @property
    def scaled_period(self) -> tuple[float, ...]:
        """The period in the units of the scaled points, which are those that the engine reads."""
        if not (self.scale and self.period):
            return self.period
        return tuple(np.divide(self.period, self.scale).tolist())

    @property
    def unit_of_eps(self) -> str:
        """As the axis of a plot names it, or empty for the points' own."""
        units = {"geo": "metres", "haversine": "radians", "cosine": "1 - cosine similarity"}
        units |= {"jaccard": "1 - Tanimoto similarity", "hamming": "share of columns that differ"}
        return units.get(self.metric, "scaled units" if self.scale else "")

    @property
    def fewest_columns(self) -> int:
        """How many columns the options imply, for points that are too few to show it."""
        return max(2 if self.metric in SPHERES else 1, len(self.period), len(self.scale))

    @property
    def largest_eps(self) -> float:
        """The largest that `check_eps` allows."""
        if self.metric in SHARES:
            return math.nextafter(1, 0)
        return math.pi if self.metric == "haversine" else sys.float_info.max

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
        if self.metric in SHARES and value >= 1:
            way_out = f"for {value:g} differing bits of 64, give {value:g} / 64 = {value / 64:g}"
            if self.metric == "jaccard":
                way_out = "for a Tanimoto similarity of at least 70%, give 1 - 70 / 100 = 0.3"
            elif value >= 64:
                way_out = f"give {value:g} / n for {value:g} differing bits of n"
            takes = " is a share of the columns, so every pair is within 1"
            reason = (f"is {value:g}, but ", Option("metric", self.metric), takes)
            raise InputValueError(name, reason, way_out, fault="units")
        return value

    def check_columns(self, columns: int) -> None:
        if columns == 0:
            way_out = "give each point at least one coordinate"
            raise InputValueError("points", "has no columns", way_out)
        if self.metric in SPHERES and columns != 2 and (self.metric, columns) != ("geo", 3):
            takes = " takes two columns, latitude and longitude"
            if self.metric == "geo":
                takes += ", or three with height in metres"
            reason = (f"has {columns} columns, but ", Option("metric", self.metric), takes)
            raise InputValueError("points", reason)
        for name, lengths, advice in [
            ("period", self.period, " with inf for an open axis"),
            ("scale", self.scale, ""),
        ]:
            if len(lengths) not in (0, 1, columns):
                raise InputValueError(
                    name,
                    (
                        f"has {len(lengths)} lengths but ",
                        Option("points"),
                        f" has {columns} columns",
                    ),
                    f"give one length for all axes, or one each{advice}",
                )


DEFAULTS = Settings("euclidean", 2.0, (), "first", 1, "raise", 0)


def check_settings(
    metric: object = None,
    p: object = None,
    period: object = None,
    border: object = "first",
    min_cluster_size: object = 1,
    nan: object = "raise",
    threads: object = None,
    scale: Any = None,
) -> Settings:
    name = "euclidean" if metric is None else check_choice(metric, "metric", METRICS)
    return Settings(
        name,
        2.0 if p is None else _check_power(p, name),
        () if period is None else _check_period(period, name),
        check_choice(border, "border", BORDERS),
        check_count(min_cluster_size, "min_cluster_size"),
        check_choice(nan, "nan", NAN_RULES),
        0 if threads is None else _check_threads(threads),
        () if scale is None else _check_scale(scale, name, periodic=period is not None),
        isinstance(scale, str),
        metric is not None,
        tuple(map(str, scale.index)) if hasattr(scale, "iloc") else (),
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


def check_choice(value: object, name: str, choices: tuple[str, ...]) -> str:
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
    return _check_lengths(period, "period", math.inf)


def _check_scale(scale: Any, metric: str, *, periodic: bool) -> tuple[float, ...]:
    """The lengths, or none for "std"."""
    reason: Phrase
    if metric not in (*NORMS, "cosine", "geo"):
        reason = ("has no meaning with ", Option("metric", metric))
        raise InputValueError("scale", reason, "leave it out")
    if isinstance(scale, str | dict):
        if scale != "std":
            reason = f"must be 'std' or a length for each axis, not {show(scale)}"
            raise InputValueError("scale", reason)
        if periodic:
            reason = ("cannot be 'std' with a ", Option("period"))
            raise InputValueError("scale", reason, "give a length for each axis")
    lengths = () if isinstance(scale, str) else _check_lengths(scale, "scale", 1.0)
    if math.inf in lengths:
        raise InputValueError("scale", f"must hold finite lengths, not {show(scale)}")
    if metric == "geo" and (len(lengths) != 3 or lengths[:2] != (1, 1)):
        reason = ("can change only the unit of height with ", Option("metric", "geo"))
        raise InputValueError("scale", reason, "for heights in km, give the lengths 1, 1, 0.001")
    return lengths


def _check_lengths(given: Any, name: str, for_none: float) -> tuple[float, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | dict | set)
    listed = given if several and getattr(given, "shape", None) != () else [given]
    lengths = tuple(for_none if length is None else as_float(length, name) for length in listed)
    if not lengths or not all(length > 0 for length in lengths):
        raise InputValueError(name, f"must hold positive lengths, not {show(given)}")
    return lengths
