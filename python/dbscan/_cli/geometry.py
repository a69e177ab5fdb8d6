"""Shapes and coordinate systems: from cells to the library, and from coordinates to a GIS file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from dbscan._cli.source import Source
from dbscan._inputs.geometry import WGS84, metres_in_z
from dbscan._inputs.names import latitude_and_longitude

_STATES = "--crs states the input's system and converts nothing, so leave it out"


def parse_system(system: Any, owner: str) -> pyproj.CRS:
    """`system` is a code, WKT or PROJJSON. `owner` names its flag or its file."""
    with suppress(pyproj.exceptions.CRSError):
        if len((parsed := pyproj.CRS.from_user_input(system)).axis_info) > 1:
            return parsed
    way_out = "give a code such as EPSG:4326" if owner == "--crs" else "state it with --crs"
    raise ValueError(f"{owner}: the coordinate system {str(system)[:60]!r} is unknown; {way_out}")


def check_same_system(file: Path, system: Any, first_file: Path, first: Any) -> None:
    one, other = (
        None if given is None else parse_system(given, str(owner))
        for given, owner in [(system, file), (first, first_file)]
    )
    if not (one.equals(other, ignore_axis_order=True) if one and other else one is other):
        names = [known.name if known else "no stated system" for known in (one, other)]
        raise ValueError(
            f"{file} is in {names[0]}, but {first_file} is in {names[1]}; convert one of them"
        )


def system_of(source: Source, columns: Sequence[int], stated: str | None) -> pyproj.CRS | None:
    """The system of plain columns: the one that --crs has `stated`, or else the file's."""
    system = _settle(source.system(columns), stated, source.files[0].name)
    in_degrees = latitude_and_longitude([source.names[column] for column in columns])
    if in_degrees and system is not None and system.is_projected:
        raise ValueError(
            f"the columns are named like degrees, which {system.name} is not; {_STATES}"
        )
    return system


def _settle(own: Any, stated: str | None, file: str) -> pyproj.CRS | None:
    """--crs can stand in for a system that is absent or unknown, but contradicts no other."""
    if stated is None:
        return None if own is None else parse_system(own, file)
    system = parse_system(stated, "--crs")
    try:
        known = parse_system(own, file)
    except ValueError:
        return system
    if not known.equals(system, ignore_axis_order=True):
        raise ValueError(f"{file} is in {known.name}, not in {system.name}; {_STATES}")
    return system


def read_shapes(source: Source, column: int, stated: str | None) -> geopandas.GeoSeries:
    """A column of WKB or WKT. PostGIS puts the system before the text: SRID=4326;POINT(0 0)."""
    cells, system = source.geometry(column), source.system([column])
    if cells.ndim == 2:  # GeoParquet can store points as plain coordinates.
        return points_from(list(cells.T), _settle(system, stated, source.files[0].name))
    if column in source.geometries:
        shapes = shapely.from_wkb(cells, on_invalid="ignore")
    else:
        parts = [cell.rpartition(";") for cell in cells.tolist()]
        cells = np.array([text or None for _, _, text in parts], dtype=object)
        shapes = shapely.from_wkt(cells, on_invalid="ignore")
        codes = sorted({prefix.upper().replace("SRID=", "EPSG:") for prefix, _, _ in parts} - {""})
        if len(codes) > 1:
            raise ValueError(
                f"column {source.label(column)} mixes the systems {codes[0]} and {codes[1]}; "
                "convert its points to one"
            )
        system = codes[0] if codes else None
    unread = shapely.is_missing(shapes) & cells.astype(bool)
    if unread.any():
        raise ValueError(
            f"{source.locate(int(unread.argmax()))}, column {source.label(column)}: "
            "the geometry cannot be read; correct it, or leave the cell empty"
        )
    # GeoJSON that names no system passes for degrees, even if its numbers cannot be.
    if stated and system == WGS84 and (np.abs(shapely.bounds(shapes)) > 360).any():
        system = None
    return geopandas.GeoSeries(shapes, crs=_settle(system, stated, source.files[0].name))


def points_from(axes: Sequence[NDArray[Any]], system: Any) -> geopandas.GeoSeries:
    """Points from x, y and perhaps z. A row with a missing x or y has no geometry."""
    table = np.column_stack([np.ma.filled(axis.astype(np.float64), np.nan) for axis in axes])
    shapes = shapely.points(table)
    shapes[~np.isfinite(table[:, :2]).all(axis=1)] = None
    return geopandas.GeoSeries(shapes, crs=system)


def points_on_globe(latitudes: NDArray[Any], longitudes: NDArray[Any]) -> geopandas.GeoSeries:
    """From degrees. Maps end at the date line, so a longitude such as 350 becomes -10."""
    longitudes = np.ma.filled(longitudes.astype(np.float64), np.nan)
    with np.errstate(invalid="ignore"):
        wrapped = np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    return points_from([wrapped, latitudes], WGS84)


def with_z(
    shapes: geopandas.GeoSeries, heights: NDArray[Any] | None, *, on_globe: bool
) -> geopandas.GeoSeries:
    """The shapes with these heights, or with their own, in a unit that the user has stated.

    On the globe the library would convert z from the system's unit, so this undoes that.
    """
    if heights is None:
        heights = shapely.get_z(shapely.get_geometry(shapes.to_numpy(), 0))
    z = np.ma.filled(heights.astype(np.float64), np.nan)
    if on_globe and shapes.crs is not None:
        z = z / metres_in_z(shapes.crs)
    flat = shapely.force_2d(shapes.to_numpy())
    return geopandas.GeoSeries(shapely.force_3d(flat, z), crs=shapes.crs)


def swap_axes(shapes: geopandas.GeoSeries) -> geopandas.GeoSeries:
    return shapes.transform(lambda xy: xy[:, ::-1])
