"""From columns and flags to a call of `dbscan.fit`, and its errors back in the user's terms."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dbscan
from dbscan._cli.columns import (
    choose_coordinates,
    find_column,
    look_geographic,
    refuse_identifiers,
)
from dbscan._cli.source import Source
from dbscan._inputs.arrays import is_large
from dbscan._inputs.settings import SPHERES, check_count, check_eps, check_settings

_SETTINGS = ("metric", "p", "period", "border", "min_cluster_size", "nan", "threads")
_SUGGESTION_OPTIONS = ("metric", "p", "period", "weights", "nan", "threads")


def check_options(arguments: Namespace) -> None:
    """Refuse bad options before a large file is read."""
    with _in_terms_of_flags(None):
        check_settings(**_settings(arguments))
        check_count(arguments.min_pts, "min_pts")
        if arguments.eps is not None:
            check_eps(arguments.eps)
    if arguments.eps is None and arguments.metric == "precomputed":
        raise ValueError("--eps auto needs points, not --metric precomputed; give a number")


def cluster(
    source: Source, arguments: Namespace, progress: Callable[[float], object]
) -> tuple[dbscan.Clustering, list[int]]:
    """Return the result, and the columns that were taken as coordinates."""
    if source.n_rows == 0:
        raise ValueError("the file has no rows of data")
    roles = {
        role: find_column(source, f"--{role}", name)
        for role in ("weights", "times", "groups")
        if (name := getattr(arguments, role)) is not None
    }
    columns = choose_coordinates(source, arguments, list(roles.values()))
    points = source.numbers(columns)
    if isinstance(points, np.ndarray):
        _refuse_missing(source, columns, points, arguments)
        if arguments.metric != "precomputed":
            if arguments.columns is None and not source.coordinates:
                refuse_identifiers(source, columns, points)
            points = _with_exact_integers(source, columns, points)
    if arguments.metric not in SPHERES and look_geographic(source, columns):
        source.notes.append("these look like degrees: --metric geo takes eps in m or km")

    options: dict[str, Any] = _settings(arguments) | {
        role: _read_role(source, role, column, arguments) for role, column in roles.items()
    }
    with _in_terms_of_flags(source):
        eps = arguments.eps
        if eps is None:
            known = {name: options[name] for name in _SUGGESTION_OPTIONS if name in options}
            eps = float(dbscan.suggest_eps(points, arguments.min_pts, **known))
            source.notes.append(f"--eps auto chose {eps}{' m' * (arguments.metric == 'geo')}")
            if roles.keys() - known.keys():
                source.notes.append("it looked at the coordinates, not at times or groups")
        options |= {"time_eps": arguments.time_eps, "progress": progress}
        return dbscan.fit(points, eps, arguments.min_pts, **options), columns


def _settings(arguments: Namespace) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}


def _read_role(source: Source, role: str, column: int, arguments: Namespace) -> NDArray[Any]:
    if role == "groups":
        return source.keys(column)
    if role == "times" and isinstance(arguments.time_eps, np.timedelta64):
        values = source.dates(column, arguments.time_format)[:, None]
    elif role == "times" and not source.is_numeric(column):
        raise source.bad_cell(0, column, "is not a number; dates need a --time-eps like 10min")
    else:
        values = source.numbers([column])
    _refuse_missing(source, [column], values, arguments)
    values = values.ravel()
    return source.unrounded(column, values) if _may_be_rounded(values) else values


def _with_exact_integers(source: Source, columns: Sequence[int], points: NDArray[Any]) -> Any:
    """The points; as records if a column needs a type of its own, as nanosecond times do."""
    if len(columns) != points.shape[1] or not _may_be_rounded(points):
        return points
    fields = [
        source.unrounded(column, values) if is_large(values) else values
        for column, values in zip(columns, points.T, strict=True)
    ]
    masks = [np.ma.getmaskarray(field) for field in fields]
    return np.ma.array(np.asarray(np.rec.fromarrays(fields)), mask=np.rec.fromarrays(masks))


def _may_be_rounded(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "f" and is_large(values)


def _refuse_missing(
    source: Source, columns: Sequence[int], values: NDArray[Any], arguments: Namespace
) -> None:
    """`fit` would refuse these too, but only here are the cell and its column known."""
    if arguments.nan == "noise" or (finite := np.isfinite(values)).all():
        return
    row = int(finite.all(axis=1).argmin())
    column = columns[min(int(finite[row].argmin()), len(columns) - 1)]
    way_out = "correct it, or pass --nan noise to make such rows noise"
    if row == 0 and source.repeated:
        way_out += ", or --skip if the header is further down"
    wanted = "a date" if values.dtype.kind == "M" else "a finite number"
    raise source.bad_cell(row, column, f"is not {wanted}; {way_out}")


@contextmanager
def _in_terms_of_flags(source: Source | None) -> Iterator[None]:
    """Reword the library's errors, which name keyword arguments and count rows from 0."""
    try:
        yield
    except (TypeError, ValueError) as error:
        keywords = "|".join(("eps", "min_pts", "time_eps", *_SETTINGS))
        text = re.sub(
            rf"\b({keywords})='?([\w.+-]+)'?", lambda m: f"{flag(m[1])} {m[2]}", str(error)
        )
        text = re.sub(rf"^({keywords})\b", lambda m: flag(m[1]), text)
        if source is not None:
            text = re.sub(r"\brow (\d+)", lambda m: source.locate(int(m[1])), text)
        raise ValueError(re.sub(r"\bpoints (has|holds)\b", r"the input \1", text)) from error


def flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"
