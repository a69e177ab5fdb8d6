"""The command's options, and the flag values that carry a unit."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple, TypeGuard

import numpy as np

METRES_IN_UNIT = {"m": 1, "km": 1000, "ft": 0.3048}
_METRES = {"m": 1, "km": 1000}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9} | {
    unit: seconds * 10**9 for unit, seconds in {"min": 60, "h": 3600, "d": 86_400}.items()
}


class Options(NamedTuple):
    """One field for each flag. It is None if the flag was not given and has no default."""

    files: list[str]  # "-" is standard input.
    output: str | None  # "-" is standard output.
    summary: str | None
    concave: bool
    plot: str | None
    quiet: bool
    progress: bool | None

    # These choose rows and columns, and say what the coordinates mean.
    where: str | None
    crs: str | None
    columns: str | None
    bits: bool | None
    height: str | None
    height_unit: str | None
    weights: str | None
    times: str | None
    groups: str | None

    # These go to the library, which checks them.
    eps: float | Literal["auto"] | None  # It is None with `hdbscan`.
    hdbscan: bool
    min_stay: float | np.timedelta64 | None  # `min_pts` then holds it too, in whole seconds.
    min_pts: int
    metric: str | None
    p: float | None
    period: float | list[float | None] | None
    scale: Literal["std"] | float | list[float | None] | None
    time_eps: float | np.timedelta64 | None
    border: str | None
    min_cluster_size: int | None
    nan: Literal["raise", "noise"] | None
    threads: int | None

    # These override what the readers find.
    encoding: str | None
    decimal: Literal[".", ","] | None
    separator: str | None
    skip: int | None
    skip_footer: int | None
    header: bool | None
    time_format: str | None
    key: str | None
    layer: str | None


class UsageError(ValueError):
    """A mistake in the flags, found before any file is read."""


def parse_eps(text: str, metric: str | None) -> float | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    if (metres := _with_unit(text, _METRES)) is not None:
        if metric != "geo":
            raise UsageError(
                f"--eps {text} has a unit, which needs --metric geo; "
                "otherwise give a plain number in the units of the columns"
            )
        return float(metres)
    try:
        top, is_fraction, bottom = text.partition("/")
        return float(top) / float(bottom) if is_fraction else float(text)
    except ValueError, ZeroDivisionError:
        raise UsageError(
            f"--eps {text} is not a distance; give a number like 0.5, auto, or for geo 500m or 2km"
        ) from None


def parse_line_count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"must be 0 or more, not {text}")
    return int(text)


def parse_time_eps(text: str) -> float | np.timedelta64:
    if (nanoseconds := _with_unit(text, _NANOSECONDS)) is not None:
        if abs(nanoseconds) >= 2**63:
            raise ArgumentTypeError(f"{text} is over the limit of 292 years")
        return np.timedelta64(math.floor(nanoseconds), "ns")
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(
            f"{text} is neither a number nor a span in {', '.join(_NANOSECONDS)}"
        ) from None


def parse_stay(text: str) -> float | np.timedelta64:
    stay = parse_time_eps(text)
    if not 1 <= in_seconds(stay) < 2**32:
        raise ArgumentTypeError(f"{text} is out of range; give a span such as 30s or 5min")
    return stay


def is_span(time: object) -> TypeGuard[np.timedelta64]:
    """Whether a flag's value has a unit of time, and so goes with dates."""
    return isinstance(time, np.timedelta64)


def in_seconds(time: float | np.timedelta64) -> float:
    """A span in seconds. A plain number is returned as it is."""
    return float(time / np.timedelta64(1, "s") if is_span(time) else time)


def parse_scale(text: str) -> Literal["std"] | float | list[float | None] | None:
    return "std" if text.lower() == "std" else parse_lengths(text)


def parse_lengths(text: str) -> float | list[float | None] | None:
    try:
        lengths = [None if x.strip().lower() == "none" else float(x) for x in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text} is not like 10 or 10,10,none") from None
    return lengths[0] if len(lengths) == 1 else lengths


def parse_separator(text: str) -> str:
    if text.lower() == "spaces":
        return "spaces"
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(mark) != 1 or mark in '"\r\n':
        raise ArgumentTypeError(
            f"{text!r} cannot separate cells; give a mark, tab, space or spaces"
        )
    return mark


def _with_unit(text: str, units: Mapping[str, int]) -> Decimal | None:
    """Convert text such as 1.1km to the smallest unit, with no binary rounding."""
    match = re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([a-z]+)", text.strip().lower())
    return Decimal(match[1]) * units[match[2]] if match and match[2] in units else None
