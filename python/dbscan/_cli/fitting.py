"""From a source and the options to a call of the library, and its refusals in a shell's terms."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import dbscan
from dbscan._cli.options import METRES_IN_UNIT, Options, is_span
from dbscan._cli.points import Points
from dbscan._cli.source import Source
from dbscan._cli.stays import time_since_last_fix
from dbscan._inputs.errors import InputError, Option
from dbscan._inputs.names import other_unit_in
from dbscan._inputs.settings import SHARES, check_count, check_settings
lazy from dbscan._cli.geometry import parse_system

_SETTINGS = ("metric", "p", "period", "scale", "border", "min_cluster_size", "nan", "threads")
_ONLY_FOR_FIT = ("border", "min_cluster_size")


class Fit(NamedTuple):
    result: dbscan.Clustering
    points: Points  # Without its values, of which the result has a copy.
    roles: Mapping[str, int]  # The columns of the weights, times and groups.
    axes: list[str]  # The names of the columns that were taken as coordinates.

    @property
    def arrays(self) -> dict[str, Any]:
        """What was found for each of the chosen rows."""
        result = self.result
        arrays = {"labels": result.labels, "core": result.core}
        if hasattr(result, "probabilities"):
            return arrays | {
                "probability": result.probabilities,
                "outlier_score": result.outlier_scores,
            }
        return arrays


def check_options(options: Options) -> None:
    """Refuse bad options before a large file is read."""
    try:
        settings = check_settings(**_settings(options))
        check_count(options.min_pts, "min_pts")
        if options.eps not in {"auto", None}:
            settings.check_eps(options.eps)
    except InputError as error:
        raise ValueError(error.describe(flag)) from None
    if options.bits is not None and options.metric not in SHARES:
        raise ValueError("--bits goes with --metric hamming or jaccard")
    if options.crs is not None:
        parse_system(options.crs, "--crs")


def fit(
    source: Source,
    points: Points,
    roles: Mapping[str, int],
    options: Options,
    progress: Callable[[float], object],
) -> Fit:
    arguments: dict[str, Any] = _settings(options) | {"time_eps": options.time_eps}
    for role, column in roles.items():
        arguments[role] = source.of_chosen(_read_role(source, role, column, options))
    if options.min_stay is not None:
        times, groups = arguments["times"], arguments.get("groups")
        arguments["weights"] = time_since_last_fix(times, groups, options.min_pts)
    if points.missing is not None:  # The library ignores a row whose weight is missing.
        arguments["weights"] = np.where(points.missing, np.nan, 1) * arguments.get("weights", 1)

    with _in_terms_of_cells(source, points, roles):
        result = _cluster(points.values, options, arguments, progress)
    if options.eps == "auto":
        source.notes.append(f"--eps auto chose {result.eps}{' m' * (options.metric == 'geo')}")
    axes = list(map(source.label, points.columns))
    if isinstance(points.values, dbscan.Bits):
        axes[-1] += f", as {points.values.n_bits:,} bits"
    if options.metric == "geo" and result.points.shape[1] == 3:
        axes += ["its z"] * (len(axes) == 1)
        if options.height_unit or options.height or points.geometry is None:
            axes[-1] += f" in {options.height_unit or 'm'}"
    return Fit(result, points._replace(values=None), roles, axes)


def flag(option: Option) -> str:
    """An argument of the library as a shell user writes it."""
    name = "the input" if option.name == "points" else f"--{option.name.replace('_', '-')}"
    return name if option.value is None else f"{name} {option.value}"


def _cluster(
    points: Any, options: Options, arguments: dict[str, Any], progress: Callable[[float], object]
) -> dbscan.Clustering:
    eps, min_pts = options.eps, options.min_pts
    searching = {name: arguments[name] for name in arguments.keys() - _ONLY_FOR_FIT}
    if eps is None:
        tree = dbscan.hierarchy(points, min_pts, progress=progress, **searching)
        return tree.select(arguments["min_cluster_size"])
    if eps == "auto":
        eps = dbscan.suggest_eps(points, min_pts, **searching)
    return dbscan.fit(points, eps, min_pts, progress=progress, **arguments)


def _settings(options: Options) -> dict[str, Any]:
    unit = options.height_unit
    height = options.height if options.metric == "geo" and not options.scale else None
    if unit is None and height and height.lower() != "none" and not other_unit_in(height):
        unit = "m"  # The user has called this column a height, whatever its name.
    if unit is not None:  # The library divides by the scale, to get metres.
        options = options._replace(scale=[1, 1, 1 / METRES_IN_UNIT[unit]])
    return {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}


def _read_role(source: Source, role: str, column: int, options: Options) -> Any:
    if role == "groups":
        return source.keys(column)
    if role == "times" and is_span(options.time_eps):
        return source.dates(column)
    if role == "times" and not source.is_numeric(column):
        raise source.bad_cell(0, column, "is not a number; dates need a --time-eps like 10min")
    return source.numbers([column])[0]


@contextmanager
def _in_terms_of_cells(source: Source, points: Points, roles: Mapping[str, int]) -> Iterator[None]:
    """Make the library's errors name the flag, and the row and column of the file."""
    try:
        yield
    except InputError as error:
        row = None if error.row is None else int(source.row_of_chosen(error.row))
        is_geometry = error.argument == "points" and points.geometry is not None
        if error.argument != "points":
            column = roles.get(error.argument)
        elif len(points.columns) == 1 or is_geometry:  # Such a column holds every axis.
            column = points.columns[0]
        else:
            column = None if error.column is None else points.columns[error.column]
        if error.fault == "missing" and row is not None and column is not None:
            wanted = {"groups": "a key", "times": "a time"}.get(error.argument, "a finite number")
            wanted = "a position" if is_geometry else wanted
            raise source.missing_cell(row, column, wanted) from None
        place = [] if row is None else [source.locate(row)]
        if column is not None and (row is not None or error.column is not None):
            place.append(f"column {source.label(column)}")
        raise ValueError(error.describe(flag, ", ".join(place))) from None
