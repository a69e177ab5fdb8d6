"""From a source and the options to a call of the library, and its refusals in a shell's terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import dbscan
from dbscan._cli.columns import choose_coordinates, find_column, refuse_identifiers
from dbscan._cli.labels import Labels
from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.arrays import Columns
from dbscan._inputs.errors import InputError, Option
from dbscan._inputs.settings import check_count, check_eps, check_settings

_SETTINGS = ("metric", "p", "period", "border", "min_cluster_size", "nan", "threads")
_SUGGESTION_TAKES = ("metric", "p", "period", "weights", "nan", "threads")


class Fit(NamedTuple):
    result: dbscan.Clustering
    axes: list[str]  # The names of the columns that were taken as coordinates.

    @property
    def labels(self) -> Labels:
        return Labels(self.result.labels, self.result.core)


def check_options(options: Options) -> None:
    """Refuse bad options before a large file is read."""
    try:
        check_settings(**_settings(options))
        check_count(options.min_pts, "min_pts")
        if options.eps != "auto":
            check_eps(options.eps)
    except InputError as error:
        raise ValueError(error.describe(flag)) from None
    if options.eps == "auto" and options.metric == "precomputed":
        raise ValueError("--eps auto needs points, not --metric precomputed; give a number")


def fit(source: Source, options: Options, progress: Callable[[float], object]) -> Fit:
    if source.n_rows == 0:
        raise ValueError("the file has no rows of data")
    named = {"weights": options.weights, "times": options.times, "groups": options.groups}
    roles = {
        role: find_column(source, f"--{role}", name)
        for role, name in named.items()
        if name is not None
    }
    columns = choose_coordinates(source, options, list(roles.values()))
    points = _read_points(source, columns, options)
    arguments = _settings(options)
    arguments |= {role: _read_role(source, role, n, options) for role, n in roles.items()}

    with _in_terms_of_cells(source, {"points": columns} | {r: [n] for r, n in roles.items()}):
        eps = options.eps
        if eps == "auto":
            known = {name: arguments[name] for name in _SUGGESTION_TAKES if name in arguments}
            eps = float(dbscan.suggest_eps(points, options.min_pts, **known))
            source.notes.append(f"--eps auto chose {eps}{' m' * (options.metric == 'geo')}")
            if roles.keys() - known.keys():
                source.notes.append("it looked at the coordinates, not at times or groups")
        arguments |= {"time_eps": options.time_eps, "progress": progress}
        result = dbscan.fit(points, eps, options.min_pts, **arguments)
    return Fit(result, [source.label(column) for column in columns])


def flag(option: Option) -> str:
    """An argument of the library as a shell user writes it."""
    name = "the input" if option.name == "points" else f"--{option.name.replace('_', '-')}"
    return name if option.value is None else f"{name} {option.value}"


def _settings(options: Options) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}


def _read_points(source: Source, columns: Sequence[int], options: Options) -> Any:
    matrix = source.matrix(columns)
    if matrix is not None and not isinstance(matrix, np.ndarray):  # Vectors, or a sparse matrix.
        return matrix
    if options.metric == "precomputed":
        return np.ma.column_stack(source.numbers(columns)) if matrix is None else matrix
    arrays = source.numbers(columns) if matrix is None else list(matrix.T)
    if options.columns is None and not source.coordinates:
        refuse_identifiers(source, columns, arrays)
    if matrix is not None:
        return matrix
    names = [source.label(column) for column in columns]
    if all(type(values) is np.ndarray and values.dtype == np.float64 for values in arrays):
        return Columns(names, np.stack(arrays).T)  # The columns are freed before the clustering.
    return Columns(names, arrays)


def _read_role(source: Source, role: str, column: int, options: Options) -> Any:
    if role == "groups":
        return source.keys(column)
    if role == "times" and isinstance(options.time_eps, np.timedelta64):
        return source.dates(column)
    if role == "times" and not source.is_numeric(column):
        raise source.bad_cell(0, column, "is not a number; dates need a --time-eps like 10min")
    return source.numbers([column])[0]


@contextmanager
def _in_terms_of_cells(source: Source, columns: Mapping[str, Sequence[int]]) -> Iterator[None]:
    """Word the library's refusals, given the columns that went into each of its arguments."""
    try:
        yield
    except InputError as error:
        used, row = columns.get(error.argument, []), error.row
        column = None
        if len(used) == 1:  # A column of vectors holds every axis.
            column = used[0]
        elif used and error.column is not None:
            column = used[error.column]
        if error.fault == "missing" and row is not None and column is not None:
            wanted = {"groups": "a key", "times": "a time"}.get(error.argument, "a finite number")
            problem = f"is not {wanted}; correct it, or pass --nan noise to make such rows noise"
            raise source.bad_cell(row, column, problem) from None
        place = [] if row is None else [source.locate(row)]
        if column is not None and (row is not None or error.column is not None):
            place.append(f"column {source.label(column)}")
        raise ValueError(error.describe(flag, ", ".join(place))) from None
