"""Each cluster's size, centre and extent."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._unit_vectors import directions, on_sphere
from dbscan._validate.points import Coordinates
from dbscan._validate.settings import SPHERES, Settings

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

_ROWS_SHOWN = 20
_AXES_SHOWN = 3


class Table:
    """A summary with one row a cluster, in label order.

    Attributes
    ----------
    size, n_core
        The numbers of points and of core points.
    centre
        The mean point, with a column an axis. It is the mean direction for the cosine and on the
        globe, and is taken across the wall of a periodic box. Weights do not enter into it.
    low, high
        The corners of the tightest box. Where that crosses the date line or a periodic wall,
        `low` is greater than `high`.
    extent
        The lengths of that box's sides, in the units of the coordinates.
    """

    __module__ = "dbscan"

    def __init__(self, size: NDArray[np.int64], n_core: NDArray[np.int64], places: Places) -> None:
        self.size, self.n_core = size, n_core
        self.centre, self.low, self.high, self.extent = places

    def __len__(self) -> int:
        return len(self.size)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Flat columns, such as `centre_0`, as `pandas.DataFrame` takes them."""
        columns: dict[str, NDArray[Any]] = {
            "cluster": np.arange(len(self)),
            "size": self.size,
            "n_core": self.n_core,
        }
        for name in Places._fields:
            columns |= {f"{name}_{axis}": c for axis, c in enumerate(getattr(self, name).T)}
        return columns

    def __repr__(self) -> str:
        lines = [["cluster", "size", "n_core", "centre", "extent"]]
        for label in range(min(len(self), _ROWS_SHOWN)):
            counts = (f"{count:,}" for count in (label, self.size[label], self.n_core[label]))
            lines.append([*counts, _show(self.centre[label], 7), _show(self.extent[label], 4)])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        widths = widths if self.centre.shape[1] else widths[:3]
        text = ["  ".join(map(str.rjust, line, widths)) for line in lines]
        if len(self) > _ROWS_SHOWN:
            text.append(f"... and {len(self) - _ROWS_SHOWN:,} more")
        return "\n".join(text)


class Places(NamedTuple):
    centre: Floats
    low: Floats
    high: Floats
    extent: Floats


class Members(NamedTuple):
    """The rows of every cluster, one cluster after another."""

    rows: NDArray[np.intp]
    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]

    def spread(self, per_cluster: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_cluster, self.sizes)

    def mean(self, values: Floats) -> Floats:
        """Taken from each cluster's first value, so that a large offset costs no precision."""
        halves = values / 2  # No difference of halves overflows.
        first = halves[self.starts]
        shares = (halves - self.spread(first)) / self.spread(self.sizes)
        return 2 * (first + np.add.reduceat(shares, self.starts))


def locate(coordinates: Coordinates, members: Members, settings: Settings) -> Places:
    points = coordinates.values  # Large integers keep their last digits only while shifted.
    dims = points.shape[1]
    places = np.empty((4, len(members.sizes), dims))
    if places.size == 0:
        return Places(*places)
    half_turn = 180 if settings.metric == "geo" else math.pi
    on_sphere = settings.metric in SPHERES
    periods = (math.inf, 2 * half_turn) if on_sphere else settings.period or math.inf
    for axis, period in enumerate(np.broadcast_to(periods, dims).tolist()):
        values = points[members.rows, axis].astype(np.float64)
        shift = coordinates.shift[axis] if coordinates.shift else 0
        if period == math.inf:
            places[:, :, axis] = _along_line(values, members, shift)
        else:
            origin = -half_turn if on_sphere else 0
            places[:, :, axis] = _around_circle(
                _wrap(values, period, origin, shift), members, period, origin
            )
    if on_sphere:
        radians = points[members.rows].astype(np.float64) * (math.pi / half_turn)
        places[0] = _centre_on_sphere(radians, members) * (half_turn / math.pi)
    elif settings.metric == "cosine":
        units = directions(points[members.rows])
        places[0] = directions(np.add.reduceat(units, members.starts))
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


def _along_line(values: Floats, members: Members, shift: int) -> Places:
    low = np.minimum.reduceat(values, members.starts)
    high = np.maximum.reduceat(values, members.starts)
    offset = float(shift)
    with np.errstate(over="ignore"):
        return Places(members.mean(values) + offset, low + offset, high + offset, high - low)


def _around_circle(values: Floats, members: Members, period: float, origin: float) -> Places:
    """Cut the circle at each cluster's widest gap, and measure along what is left."""
    labels = members.spread(np.arange(len(members.sizes)))
    values = values[np.lexsort([values, labels])]
    previous = np.roll(values, 1)
    previous[members.starts] = values[members.starts + members.sizes - 1]
    gaps = values - previous
    gaps[members.starts] += period
    widest = np.flatnonzero(gaps == members.spread(np.maximum.reduceat(gaps, members.starts)))
    cuts = widest[np.searchsorted(widest, members.starts)]
    low, high = values[cuts], previous[cuts]
    along = (values - members.spread(low)) % period
    centre = _wrap(low + members.mean(along), period, origin)
    return Places(centre, low, high, (high - low) % period)


def _wrap(values: NDArray[Any], period: float, origin: float, shift: int = 0) -> Floats:
    """Move `values + shift` into the range that starts at `origin`, unless they are inside it."""
    values = values.astype(np.float64) + float(shift % Fraction(period))
    inside = (origin <= values) & (values < origin + period)
    return np.where(inside, values, (values - origin) % period % period + origin)


def _centre_on_sphere(radians: Floats, members: Members) -> Floats:
    x, y, z = map(members.mean, on_sphere(radians, in_degrees=False).T)
    return np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])


def _show(values: Floats, digits: int) -> str:
    shown = [f"{value:.{digits}g}" for value in values[:_AXES_SHOWN]]
    return f"({', '.join(shown)}{', ...' if len(values) > _AXES_SHOWN else ''})"
