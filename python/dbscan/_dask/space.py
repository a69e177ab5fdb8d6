"""The space that is partitioned: coordinates in which neighbours are close on every axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Mask
from dbscan._inputs.settings import SPHERES, Settings
from dbscan._results.unit_vectors import EARTH_RADIUS, directions, on_sphere


@dataclass(frozen=True)
class Interval:
    """The values from `low` to below `high` on one axis, which wraps at a finite `period`."""

    low: float
    high: float
    period: float

    def holds(self, values: Floats) -> Mask:
        return (values >= self.low) & (values < self.high)

    def is_near(self, values: Floats, radius: float, hops: int) -> Mask:
        """Which values a chain of `hops` neighbours could reach from inside the interval."""
        return self.overlaps(values, values, radius, hops)

    def overlaps(self, lows: Floats, highs: Floats, radius: float, hops: int) -> Mask:
        """Which ranges overlap the interval, once it is widened by `radius`, `hops` times."""
        # Rounding is monotonic, so a float within a real bound is within the rounded bound too.
        low, high = self.low, self.high
        for _ in range(hops):
            low, high = low - radius, high + radius
        near = (highs >= low) & (lows <= high)
        if math.isfinite(self.period):
            near |= (highs >= low + self.period) | (lows <= high - self.period)
        return near

    def split_at(self, value: float) -> tuple[Interval, Interval]:
        return Interval(self.low, value, self.period), Interval(value, self.high, self.period)


@dataclass(frozen=True)
class Space:
    """No two neighbours differ by more than `radius` on any axis, rounding included."""

    metric: str
    radius: float
    periods: tuple[float, ...]  # One for each axis. An open axis has an infinite period.
    zeros_are_isolated: bool  # Under the cosine, a zero row can have no neighbour at all.

    @classmethod
    def of(cls, settings: Settings, eps: float, columns: int) -> Self:
        metric, period = settings.metric, settings.scaled_period or (math.inf,)
        periods = period * columns if len(period) == 1 else period
        # The slack is far above the rounding of a unit vector, or of a sum with a period.
        if metric in SPHERES:
            angle = eps / EARTH_RADIUS if metric == "geo" else eps
            radius = 2 * math.sin(min(angle, math.pi) / 2) + max(angle - math.pi, 0) + 1e-12
            periods = (math.inf,) * (columns + 1)
        elif metric == "cosine":
            radius = math.sqrt(2 * eps) + 1e-14 * (columns + 100)
        else:
            radius = eps + 16 * math.ulp(max(filter(math.isfinite, periods), default=0.0))
        return cls(metric, radius * (1 + 1e-9), periods, metric == "cosine" and eps < 1)

    def whole(self, axis: int) -> Interval:
        period = self.periods[axis]
        if math.isinf(period):
            return Interval(-math.inf, math.inf, period)
        # The period itself is included, because `mod` can round up to it.
        return Interval(0.0, math.nextafter(period, math.inf), period)

    def isolated_rows(self, points: NDArray[Any]) -> Mask:
        """The rows that are not neighbours even of their own copies."""
        if self.zeros_are_isolated:
            return ~np.asarray(points.any(axis=1))
        return np.zeros(len(points), bool)

    def coordinates(self, points: NDArray[Any], axes: Iterable[int]) -> dict[int, Floats]:
        if self.metric in SPHERES:
            points = on_sphere(points, in_degrees=self.metric == "geo")
        elif self.metric == "cosine":
            isolated = self.isolated_rows(points)
            # A zero row stays at the origin, within the radius of every row once eps reaches 1.
            points = directions(points)
            # Any partition can own an isolated row, so these are spread out, away from the rest.
            if isolated.any():
                places = np.random.default_rng(0).random(len(points))[isolated]
                points[isolated] = 2 + 1000 * self.radius * places[:, None]
        columns = {axis: np.ascontiguousarray(points[:, axis], np.float64) for axis in axes}
        return {axis: _wrapped(values, self.periods[axis]) for axis, values in columns.items()}


def _wrapped(values: Floats, period: float) -> Floats:
    if math.isinf(period):
        return values
    # `mod` is slow, and most values are in the box already.
    return np.mod(values, period, out=values.copy(), where=(values < 0) | (values >= period))
