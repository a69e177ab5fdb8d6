"""Each cluster's centre and extent, in open space, in a periodic box or on the globe."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.points import Coordinates
from dbscan._inputs.settings import SPHERES, Settings
from dbscan._results.unit_vectors import directions, on_sphere

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]
    Conversion = Callable[[NDArray[Any]], NDArray[Any]]

_SLAB_VALUES = 2**15  # So that every temporary array stays in the processor's cache.


class Places(NamedTuple):
    """Each has a row for each cluster, and a column for each axis."""

    centre: Floats
    low: Floats
    high: Floats
    extent: Floats


class Members(NamedTuple):
    """Every row's label, and every cluster's size. Nothing is sorted or copied whole."""

    labels: NDArray[np.int64]
    sizes: NDArray[np.int64]

    def bounds(self, points: NDArray[Any]) -> Places:
        low, high = self._cells(points.shape[1], np.inf), self._cells(points.shape[1], -np.inf)
        for cells, values in self._slabs(points):
            np.minimum.at(low, cells, values)
            np.maximum.at(high, cells, values)
        # The mean is taken from the low end, so that a large offset costs no precision. No
        # difference of halves overflows, and nor does the sum of their shares.
        half_low, mean = low / 2, np.zeros_like(low)
        sizes = np.tile(np.append(1.0, self.sizes), points.shape[1])
        for cells, values in self._slabs(points):
            np.add.at(mean, cells, (values / 2 - half_low.take(cells)) / sizes.take(cells))
        return Places(*map(self._by_cluster, (2 * (half_low + mean), low, high, high - low)))

    def total(self, points: NDArray[Any], vectors: Conversion, dims: int) -> Floats:
        """The sum of `vectors(rows)`, which has `dims` columns."""
        sums = self._cells(dims, 0.0)
        for cells, values in self._slabs(points, vectors):
            np.add.at(sums, cells, values)
        return self._by_cluster(sums)

    def _cells(self, dims: int, value: float) -> Floats:
        """For each axis, a cell for the noise and one for each cluster. Flat is fast in `at`."""
        return np.full(dims * (len(self.sizes) + 1), value)

    def _by_cluster(self, cells: Floats) -> Floats:
        return cells.reshape(-1, len(self.sizes) + 1).T[1:]

    def _slabs(
        self, points: NDArray[Any], convert: Conversion = np.asarray
    ) -> Iterator[tuple[NDArray[np.int64], Floats]]:
        """Each value's cell, and the value."""
        step = _SLAB_VALUES // points.shape[1] + 1
        for start in range(0, len(points), step):
            values = np.ascontiguousarray(convert(points[start : start + step]).T, np.float64)
            firsts = np.arange(len(values))[:, None] * (len(self.sizes) + 1) + 1
            yield (firsts + self.labels[start : start + step]).ravel(), values.ravel()


def locate(coordinates: Coordinates, members: Members, settings: Settings) -> Places:
    points = coordinates.values  # Large integers keep their last digits only while shifted.
    dims = points.shape[1]
    if dims == 0 or len(members.sizes) == 0:
        return Places(*np.empty((4, len(members.sizes), dims)))
    places = np.array(members.bounds(points))
    shifts = coordinates.shift or (0,) * dims
    places[:3] += np.array(shifts, np.float64)

    half_turn = 180 if settings.metric == "geo" else math.pi
    spherical = settings.metric in SPHERES
    periods = (math.inf, 2 * half_turn) if spherical else settings.period or math.inf
    origin = -half_turn if spherical else 0
    for axis, period in enumerate(np.broadcast_to(periods, dims).tolist()):
        if period < math.inf:
            # A cluster within half a turn, and between the walls, is measured as on a line.
            _, low, high, extent = places[:, :, axis]
            plain = (origin <= low) & (high < origin + period) & (extent < period / 2)
            crossing = ~plain | bool(shifts[axis])
            rows = np.flatnonzero(np.append(crossing, False)[members.labels])
            if rows.size:
                values = _wrap(points[rows, axis], period, origin, shifts[axis])
                labels = (np.cumsum(crossing) - 1)[members.labels[rows]]
                chosen = Members(labels, members.sizes[crossing])
                places[:, crossing, axis] = _around_circle(values, chosen, period, origin)
    if spherical:
        x, y, z = members.total(points, partial(on_sphere, in_degrees=half_turn == 180), 3).T
        radians = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        places[0] = radians * (half_turn / math.pi)
    elif settings.metric == "cosine":
        places[0] = directions(members.total(points, directions, dims))
    return Places(*places)


def into_box(coordinates: Coordinates, period: tuple[float, ...]) -> NDArray[Any]:
    """The points, wrapped along each periodic axis."""
    if not period:
        return coordinates.given
    points = coordinates.given.astype(np.float64)
    for axis, size in enumerate(np.broadcast_to(period, points.shape[1]).tolist()):
        if size < math.inf:
            shift = coordinates.shift[axis] if coordinates.shift else 0
            with np.errstate(invalid="ignore"):  # An infinite coordinate becomes NaN.
                points[:, axis] = _wrap(coordinates.values[:, axis], size, 0, shift)
    return points


def _around_circle(values: Floats, members: Members, period: float, origin: float) -> Places:
    """Cut the circle at each cluster's widest gap, and measure along what is left."""
    labels, sizes = members
    starts = np.cumsum(sizes) - sizes
    ordered = values[np.lexsort([values, labels])]
    previous = np.roll(ordered, 1)
    previous[starts] = ordered[starts + sizes - 1]
    gaps = ordered - previous
    gaps[starts] += period
    widest = np.flatnonzero(gaps == np.maximum.reduceat(gaps, starts).repeat(sizes))
    cuts = widest[np.searchsorted(widest, starts)]
    low, high = ordered[cuts], previous[cuts]
    along = members.bounds(((values - low[labels]) % period)[:, None]).centre[:, 0]
    return Places(_wrap(low + along, period, origin), low, high, (high - low) % period)


def _wrap(values: NDArray[Any], period: float, origin: float, shift: int = 0) -> Floats:
    """Move `values + shift` into the range that starts at `origin`, unless they are inside it."""
    values = values.astype(np.float64) + float(shift % Fraction(period))
    inside = (origin <= values) & (values < origin + period)
    return np.where(inside, values, (values - origin) % period % period + origin)
