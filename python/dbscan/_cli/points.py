"""The coordinates of the chosen rows, in the form that the library takes, and their place on a map.

GeoPandas is imported only for a run that has geometry.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan._cli.columns import refuse_identifiers
from dbscan._cli.hashes import read_bits
from dbscan._cli.labels import Geometry
from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.arrays import Columns, is_sparse
from dbscan._inputs.geometry import WGS84
from dbscan._inputs.names import is_longitude_first
from dbscan._inputs.settings import NORMS, SHARES, SPHERES
lazy from dbscan._cli.geometry import (
    parse_system,
    points_from,
    points_on_globe,
    read_shapes,
    system_of,
    with_z,
)


class Points(NamedTuple):
    values: Any  # For the chosen rows only.
    columns: list[int]  # Where they came from.
    geometry: Geometry | None = None  # For all rows, if `values` is geometry.
    missing: NDArray[np.bool_] | None = None  # Hashes have no NaN to mark a missing one.


def read_points(source: Source, columns: list[int], options: Options) -> Points:
    if source.is_geometry(columns[0]):
        return _read_geometry(source, columns, options)
    if _needs_system(source, columns, options):
        return _read_in_system(source, columns, options)
    if options.metric in SHARES and (hashes := read_bits(source, columns, options)):
        bits, missing = hashes
        return Points(bits, columns, missing=missing)
    return _read_numbers(source, columns, options)


def map_system(flag: str, source: Source, points: Points, options: Options) -> Any:
    """The coordinate system of the points, or None. Refuse those that have no place on a map."""
    if points.geometry is not None:
        return points.geometry.shapes.crs or (WGS84 if options.metric in SPHERES else None)
    is_placed = options.metric in {None, *NORMS, *SPHERES} and not is_sparse(points.values)
    if len(points.columns) not in {2, 3} or not is_placed:
        raise ValueError(
            f"{flag}: a GIS file needs positions, in two or three columns; write .csv or .parquet"
        )
    return WGS84 if options.metric in SPHERES else system_of(source, points.columns, options.crs)


def geometry_of_rows(source: Source, points: Points, options: Options) -> Geometry:
    """The input's own geometry if it has any, or else a point at each row's coordinates."""
    if source.geometries and (points.geometry is None or points.geometry.column is None):
        column = next(iter(source.geometries))
        return Geometry(read_shapes(source, column, None), column)
    system = map_system("--output", source, points, options)
    if points.geometry is not None:
        return points.geometry._replace(shapes=points.geometry.shapes.set_crs(system))
    if options.metric not in SPHERES:
        return _in_system(source, points.columns, options)
    angles = source.numbers(points.columns[:2])
    in_degrees = angles if options.metric == "geo" else [np.degrees(axis) for axis in angles]
    return Geometry(points_on_globe(*in_degrees))


def is_y_first(source: Source, columns: Sequence[int]) -> bool:
    """Whether the names show it, as `lat, lon` and `northing, easting` do."""
    return len(columns) > 1 and is_longitude_first(*map(source.label, columns[1::-1]))


def _read_numbers(source: Source, columns: list[int], options: Options) -> Points:
    matrix: Any = source.matrix(columns)
    if is_sparse(matrix) and options.metric is None:
        raise ValueError(
            "the matrix is sparse; pass --metric precomputed if it holds distances, "
            "or the metric of its rows, such as cosine"
        )
    if is_sparse(matrix) and options.plot is not None:
        raise ValueError("--plot needs dense coordinates, and the matrix is sparse")
    if options.metric == "precomputed":
        matrix = np.ma.column_stack(source.numbers(columns)) if matrix is None else matrix
        if source.chosen is not None and matrix.shape == (source.n_rows, source.n_rows):
            matrix = source.of_chosen(matrix.T).T
    elif matrix is None or isinstance(matrix, np.ndarray):
        arrays = source.numbers(columns) if matrix is None else list(matrix.T)
        if options.columns is None and not source.coordinates:
            refuse_identifiers(source, columns, arrays)
        if matrix is None:
            names, arrays = list(map(source.label, columns)), list(map(source.of_chosen, arrays))
            if all(type(values) is np.ndarray and values.dtype == np.float64 for values in arrays):
                # Stacking the columns here lets them be freed before the clustering.
                return Points(Columns(names, np.stack(arrays).T), columns)
            return Points(Columns(names, arrays), columns)
    return Points(source.of_chosen(matrix), columns)


def _read_geometry(source: Source, columns: list[int], options: Options) -> Points:
    geometry = Geometry(read_shapes(source, columns[0], options.crs), columns[0])
    shapes, on_globe = geometry.shapes, options.metric in SPHERES
    if len(columns) > 1:
        [heights] = source.numbers(columns[1:])
        missing = np.ma.getmaskarray(np.ma.masked_invalid(source.of_chosen(heights)))
        if missing.any() and options.nan != "noise":
            raise source.missing_cell(source.row_of_chosen(int(missing.argmax())), columns[1])
        shapes = with_z(shapes, heights, on_globe=on_globe)
    elif options.height is not None:
        shapes = shapes.force_2d()
    elif options.height_unit is not None:
        if not shapes.has_z.any():
            raise ValueError("--height-unit needs heights, and the points have no z; see --height")
        shapes = with_z(shapes, None, on_globe=on_globe)
    return Points(source.of_chosen(shapes), columns, geometry)


def _read_in_system(source: Source, columns: list[int], options: Options) -> Points:
    shapes = _in_system(source, columns, options).shapes
    # Except in a scan, a third column may be a depth, which a map would take for a height.
    geometry = Geometry(shapes if source.coordinates else shapes.force_2d())
    if len(columns) == 3 and (options.height or options.height_unit):
        shapes = with_z(shapes, None, on_globe=True)
    return Points(source.of_chosen(shapes), columns, geometry)


def _needs_system(source: Source, columns: Sequence[int], options: Options) -> bool:
    """Whether the library must know the system of plain columns, to convert or refuse them."""
    if options.metric in SPHERES:
        return options.crs is not None or source.system(columns) is not None
    if options.crs is None or options.metric is not None:
        return False
    return bool(parse_system(options.crs, "--crs").is_geographic)


def _in_system(source: Source, columns: Sequence[int], options: Options) -> Geometry:
    if len(columns) not in {2, 3}:
        raise ValueError(f"--crs needs two or three columns, not {len(columns)}; see --columns")
    axes, system = source.numbers(columns), system_of(source, columns, options.crs)
    in_degrees = options.metric in SPHERES and system is not None and system.is_geographic
    if in_degrees or is_y_first(source, columns):
        axes[:2] = axes[1], axes[0]
    return Geometry(points_from(axes, system))
