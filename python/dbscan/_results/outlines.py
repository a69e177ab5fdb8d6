"""A polygon around each cluster: in the plane, in a periodic box or on a map."""

import itertools
import math
from typing import Any, NamedTuple

import geopandas
import numpy as np
import pyproj
import shapely
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import InputValueError
from dbscan._inputs.geometry import WGS84
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import SPHERES
from dbscan._results.table import Table
from dbscan._results.unit_vectors import EARTH_RADIUS

type Floats = NDArray[np.float64]
type Shapes = NDArray[np.object_]

_METRES_IN_DEGREE = EARTH_RADIUS * math.pi / 180
_OCTAGON = np.array([(math.cos(turn), math.sin(turn)) for turn in np.arange(8) * math.pi / 4])


class Hulls(NamedTuple):
    """How to draw the hull of each cluster."""

    rows: NDArray[np.intp]  # The rows of cluster 0, then those of cluster 1, and so on.
    sizes: NDArray[np.int64]
    ratio: float | None  # Shapely's, for a concave hull. None is for a convex one.

    def around(self, xy: Floats, margins: Floats) -> Shapes:
        """`xy` is in the order of `rows`. A hull with no area grows by its margins in x and y."""
        # Shapely makes a line far faster than a set of points, and both have the same hull.
        alone = (np.cumsum(self.sizes) - 1)[self.sizes == 1]
        vertices = np.insert(xy, alone, xy[alone], axis=0) if alone.size else xy
        offsets = np.append(0, np.cumsum(np.maximum(self.sizes, 2)))
        lines = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, vertices, (offsets,))
        hulls: Shapes = (
            shapely.convex_hull(lines)
            if self.ratio is None
            else shapely.concave_hull(lines, self.ratio)
        )
        flat = np.flatnonzero(shapely.get_type_id(hulls) != shapely.GeometryType.POLYGON)
        if flat.size:
            ends, owners = shapely.get_coordinates(hulls[flat], return_index=True)
            widths = np.broadcast_to(margins, (len(hulls), 2))[flat[owners]]
            widths = np.maximum(widths, 8 * np.spacing(np.abs(ends)))
            corners = (ends[:, None] + widths[:, None] * _OCTAGON).reshape(-1, 2)
            rings = shapely.linestrings(corners, indices=owners.repeat(len(_OCTAGON)))
            hulls[flat] = shapely.convex_hull(rings)
        return hulls


def outlines(problem: Problem, table: Table, hulls: Hulls, margin: float) -> Any:
    """The table as a GeoDataFrame. `margin` is in the units of eps."""
    points, metric = problem.coordinates, problem.settings.metric
    if metric == "cosine":
        reason = "is 'cosine', under which a cluster has a direction but no outline"
        raise InputValueError("metric", reason)
    if points.given.shape[1] not in (2, 3):
        reason = f"must have two or three columns for outlines, not {points.given.shape[1]}"
        raise InputValueError("points", reason)
    crs = points.source and pyproj.CRS(points.source.crs)
    if metric not in SPHERES:
        shapes = geopandas.GeoSeries(_in_plane(problem, table, hulls, margin), crs=crs)
    else:
        metres = margin * (1 if metric == "geo" else EARTH_RADIUS)
        if crs and crs.is_projected:
            shapes = geopandas.GeoSeries(_on_projection(problem, hulls, metres, crs), crs=crs)
        else:
            shapes = geopandas.GeoSeries(_in_degrees(problem, table, hulls, metres), crs=WGS84)
            if crs and crs.is_geographic:
                shapes = shapes.to_crs(crs)
    frame = geopandas.GeoDataFrame(table.to_dict(), geometry=shapes)
    if problem.times and problem.times.zoned:
        for name in ("first_time", "last_time"):
            frame[name] = frame[name].dt.tz_localize("UTC")
    return frame


def _in_plane(problem: Problem, table: Table, hulls: Hulls, margin: float) -> Shapes:
    """Three columns give a footprint: the outline as it is seen from above."""
    given, settings = problem.coordinates.given, problem.settings
    xy = _xy(given, hulls.rows)
    margins = margin * np.broadcast_to(settings.scale or 1.0, given.shape[1])[:2]
    periods = np.broadcast_to(settings.period or math.inf, given.shape[1])[:2]
    if np.isinf(periods).all():
        return hulls.around(xy, margins)
    _unwrap(xy, hulls.sizes, table.low[:, :2], table.extent[:, :2], periods)
    box = np.array([np.where(np.isinf(periods), -math.inf, 0), periods])
    return _cut_at_walls(hulls.around(xy, margins), box, periods)


def _in_degrees(problem: Problem, table: Table, hulls: Hulls, metres: float) -> Shapes:
    """Edges are straight in longitude and latitude, as GeoJSON reads them."""
    unit = 1 if problem.settings.metric == "geo" else 180 / math.pi
    xy = _xy(problem.coordinates.given, hulls.rows)[:, ::-1] * unit
    low, extent = table.low[:, 1::-1] * unit, table.extent[:, 1::-1] * unit
    periods = np.array([360, math.inf])
    _unwrap(xy, hulls.sizes, low, extent, periods)
    stretch = np.column_stack([1 / np.cos(np.radians(low[:, 1])), np.ones(len(low))])
    margins = np.minimum(np.abs(stretch) * metres / _METRES_IN_DEGREE, 90)
    walls = np.array([[-180.0, -90.0], [180.0, 90.0]])
    return _cut_at_walls(hulls.around(xy, margins), walls, periods)


def _on_projection(problem: Problem, hulls: Hulls, metres: float, crs: pyproj.CRS) -> Shapes:
    """A cluster that crosses the edge of a map of the world gets a hull on either side."""
    source = problem.coordinates.source
    assert source is not None
    assert source.xy is not None
    xy = _xy(source.xy, hulls.rows)
    margins = np.array(metres / crs.axis_info[0].unit_conversion_factor)
    shapes = hulls.around(xy, margins)
    unit = 1 if problem.settings.metric == "geo" else 180 / math.pi
    latitudes, longitudes = _xy(problem.coordinates.given, hulls.rows).T * unit
    starts = np.cumsum(hulls.sizes) - hulls.sizes
    spans = np.maximum.reduceat(longitudes, starts) - np.minimum.reduceat(longitudes, starts)
    to_map = pyproj.Transformer.from_crs(WGS84, crs, always_xy=True)
    for label in np.flatnonzero(spans > 180):
        own = slice(starts[label], starts[label] + hulls.sizes[label])
        probes = to_map.transform([179.97, 179.99, -179.99], [latitudes[own].mean()] * 3)
        step, jump = np.hypot(*np.diff(probes))
        if jump > 100 * step:
            east = longitudes[own] > 0
            halves = hulls._replace(sizes=np.array([east.sum(), (~east).sum()]))
            sides = halves.around(np.vstack([xy[own][east], xy[own][~east]]), margins)
            shapes[label] = shapely.union_all(sides)
    return shapes


def _xy(points: NDArray[Any], rows: NDArray[np.intp]) -> Floats:
    """`take` is several times faster than indexing, but first copies all of a strided array."""
    if points.flags.c_contiguous:
        return np.ascontiguousarray(points.take(rows, axis=0)[:, :2], np.float64)
    return np.stack([points[:, axis].take(rows) for axis in (0, 1)], axis=1, dtype=np.float64)


def _unwrap(
    xy: Floats, sizes: NDArray[np.int64], low: Floats, extent: Floats, periods: Floats
) -> None:
    """Move points by whole periods, so that each cluster lies in one piece from its `low` up."""
    for axis in np.flatnonzero(np.isfinite(periods)):
        middles = (low[:, axis] + extent[:, axis] / 2).repeat(sizes)
        xy[:, axis] += periods[axis] * np.rint((middles - xy[:, axis]) / periods[axis])


def _cut_at_walls(shapes: Shapes, box: Floats, periods: Floats) -> Shapes:
    """Cut off what lies outside the box, and bring it in at the opposite wall if that wraps."""
    bounds = shapely.bounds(shapes)
    outside = (bounds[:, :2] < box[0]).any(axis=1) | (bounds[:, 2:] > box[1]).any(axis=1)
    if not outside.any():
        return shapes
    # Adding a period has rounded the vertices, so a hair's width keeps their points covered.
    hair = 1e-12 * periods[np.isfinite(periods)].max()
    whole = shapely.buffer(shapes[outside], hair, join_style="bevel")
    left, bottom, right, top = shapely.total_bounds(whole)
    walls = shapely.box(*np.where(np.isinf(box), [[left, bottom], [right, top]], box).ravel())
    joined = np.full(len(whole), shapely.Polygon())
    for shift in itertools.product(*((0, -p, p) if p < math.inf else (0,) for p in periods)):
        moved = shapely.transform(whole, lambda xy, shift=shift: xy + shift)
        # A buffer of 0 drops the lines and points that are left where a shape touches a wall.
        joined = shapely.union(joined, shapely.buffer(shapely.intersection(moved, walls), 0))
    shapes[outside] = joined
    return shapes
