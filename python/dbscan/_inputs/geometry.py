"""Points that come as geometry: a GeoSeries, a GeoDataFrame, or Shapely's own points.

GeoPandas, Shapely and pyproj are imported only once the caller has passed one of their objects.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
lazy import pyproj
lazy import shapely
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import InputTypeError, InputValueError, Option
from dbscan._inputs.frames import is_from
from dbscan._inputs.settings import GLOBE_AXES, SPHERES, Settings
from dbscan._inputs.values import missing_value
lazy from dbscan._inputs.points import Coordinates

WGS84 = "EPSG:4326"


class Source(NamedTuple):
    """The coordinate system that geometry came in, which its outlines go back to."""

    crs: str  # As WKT.
    xy: NDArray[np.float64] | None = None  # The points in that system, if they were converted.


class Geometry(NamedTuple):
    """Geometry as the columns that the metric takes."""

    values: NDArray[np.float64]
    names: tuple[str, ...]
    source: Source | None


def is_geometry(points: Any) -> bool:
    shapely = sys.modules.get("shapely")
    if shapely is None:
        return False
    if is_from(points, "geopandas", "GeoDataFrame"):
        return points.active_geometry_name in points.columns
    kind = getattr(points, "dtype", None)
    if kind is not None and not isinstance(kind, np.dtype):
        return getattr(kind, "name", None) == "geometry"
    if isinstance(points, list | tuple) or (kind is not None and kind.kind == "O"):
        points = next((cell for cell in points if cell is not None), None)
    return isinstance(points, shapely.Geometry)


def read_geometry(points: Any, settings: Settings, fitted: Coordinates | None) -> Geometry:
    """Read x and y, and z if there is one.

    New points are moved into the fitted system. If they state none, they are in it already.
    """
    if is_from(points, "geopandas", "GeoDataFrame"):
        points = points.geometry
    crs: Any = getattr(points, "crs", None)
    target = fitted.source.crs if fitted and fitted.source else None
    if crs is None and target and settings.metric in SPHERES:
        crs = pyproj.CRS(target)
    if crs is not None and crs.is_geographic and not settings.metric_is_stated and not target:
        raise InputValueError(
            "points",
            f"is in degrees ({crs.name}), which are not lengths",
            (
                "pass ",
                Option("metric", "geo"),
                " for an eps in metres, or ",
                Option("metric", "euclidean"),
                " to measure in degrees all the same",
            ),
            fault="units",
        )
    columns = fitted.values.shape[1] if fitted else settings.fewest_columns
    with_z = columns > 2 if fitted else settings.metric != "haversine"
    values = _coordinates(points, settings.nan, with_z=with_z, z_if_empty=columns > 2)
    source = None if crs is None else Source(crs.to_wkt())
    if settings.metric not in SPHERES:
        if target and crs is not None and crs != target:
            values = _converted(values, crs, target)
        return Geometry(values, ("x", "y", "z")[: values.shape[1]], source)

    if source and not crs.equals(WGS84, ignore_axis_order=True):
        source = source._replace(xy=values[:, :2])
        values = _converted(values, crs, WGS84)
    values[:, :2] = values[:, 1::-1].copy()
    if settings.metric == "haversine":
        values = np.radians(values)
    return Geometry(values, GLOBE_AXES[: values.shape[1]], source)


def _coordinates(points: Any, nan: str, *, with_z: bool, z_if_empty: bool) -> NDArray[np.float64]:
    """A new table with a row for each point, which is NaN if the point is null or empty."""
    shapes = np.atleast_1d(np.asarray(points, dtype=object))
    try:
        kinds = shapely.get_type_id(shapes)
    except TypeError:
        reason = "mixes geometry with other values"
        raise InputTypeError("points", reason, "give every row a point, or None") from None
    for row in np.flatnonzero(kinds > shapely.GeometryType.POINT):
        shape = shapes[row]  # Shapefiles often hold each point as a MultiPoint of one.
        if shapely.get_num_coordinates(shape) > 1:
            raise InputValueError(
                "points",
                f"must hold points, but has a {shape.geom_type}",
                "take one point for each shape first",
                python_way_out="its centroid or representative_point() gives one",
                row=int(row),
            )
    found: NDArray[np.float64] = shapely.get_coordinates(shapes, include_z=with_z)
    if with_z and np.isnan(found[:, 2]).all() and (len(found) or not z_if_empty):
        found = found[:, :2]
    values = found
    if len(found) < len(shapes):
        present = shapely.get_num_coordinates(shapes) > 0
        if nan == "raise":
            raise missing_value("points", int(present.argmin()), what="a null or empty geometry")
        values = np.full((len(shapes), found.shape[1]), np.nan)
        values[present] = found
    if nan == "raise" and values.shape[1] == 3 and (flat := np.isnan(values[:, 2])).any():
        raise InputValueError(
            "points",
            "has points with a z, but none",
            ("drop z from all, or pass ", Option("nan", "noise"), " to ignore such rows"),
            python_way_out="force_2d() drops it",
            row=int(flat.argmax()),
        )
    return values


def _converted(values: NDArray[np.float64], crs: Any, target: str) -> NDArray[np.float64]:
    """A copy in another system. Only differences in z matter, so only its unit is converted."""
    try:
        transformer = pyproj.Transformer.from_crs(crs, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        name = pyproj.CRS(target).name
        reason = f"is in the system {crs.name!r}, which cannot be converted to {name}"
        way_out = ("correct the system, or use ", Option("metric", "euclidean"), " within it")
        raise InputValueError("points", reason, way_out, fault="units") from None
    converted = np.array(values, order="F")
    x, y, *z = converted.T
    if z and crs.is_geocentric:
        transformer.transform(x, y, z[0], inplace=True)
        return converted
    transformer.transform(x, y, inplace=True)
    converted[:, 2:] *= metres_in_z(crs) / metres_in_z(pyproj.CRS(target))
    return converted


def metres_in_z(crs: Any) -> float:
    """A projected system that states no vertical unit is taken to use its horizontal one."""
    if crs.is_geographic and len(crs.axis_info) == 2:
        return 1.0
    return float(crs.axis_info[-1].unit_conversion_factor)
