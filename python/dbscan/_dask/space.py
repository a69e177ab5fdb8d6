"""The space that is cut into parts: coordinates in which neighbours are close on every axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Mask
from dbscan._inputs.settings import SPHERES, Settings
from dbscan._results.unit_vectors import directions, on_sphere

EARTH_RADIUS = 6_371_008.8


@dataclass(frozen=True)
class Span:
    """The values from `low` to below `high` on one axis, which wraps at a finite `period`."""

    low: float
    high: float
    period: float

    def holds(self, values: Floats) -> Mask:
        return (values >= self.low) & (values < self.high)

    def is_near(self, values: Floats, reach: float, steps: int) -> Mask:
        """Which values may be at most `steps` neighbours away from one that the span holds."""
        return self.meets(values, values, reach, steps)

    def meets(self, lows: Floats, highs: Floats, reach: float, steps: int) -> Mask:
        """The same for ranges of values."""
        # Rounding is monotonic, so a float within a real bound is within the rounded bound too.
        low, high = self.low, self.high
        for _ in range(steps):
            low, high = low - reach, high + reach
        near = (highs >= low) & (lows <= high)
        if math.isfinite(self.period):
            near |= (highs >= low + self.period) | (lows <= high - self.period)
        return near

    def cut_at(self, value: float) -> tuple["Span", "Span"]:
        return Span(self.low, value, self.period), Span(value, self.high, self.period)


@dataclass(frozen=True)
class Space:
    """No two neighbours differ by more than `reach` on any axis, rounding included."""

    metric: str
    reach: float
    periods: tuple[float, ...]  # One an axis; infinite for an open one.
    zeros_are_lone: bool  # Whether a zero row has no neighbour, not even another zero row.

    @classmethod
    def of(cls, settings: Settings, eps: float, columns: int) -> Self:
        metric, period = settings.metric, settings.period or (math.inf,)
        periods = period * columns if len(period) == 1 else period
        # The slack is far above the rounding of a unit vector, or of a sum with a period.
        if metric in SPHERES:
            angle = eps / EARTH_RADIUS if metric == "geo" else eps
            reach = 2 * math.sin(min(angle, math.pi) / 2) + 1e-12
            periods = (math.inf,) * 3
        elif metric == "cosine":
            reach = math.sqrt(2 * eps) + 1e-14 * (columns + 100)
        else:
            reach = eps + 16 * math.ulp(max(filter(math.isfinite, periods), default=0.0))
        return cls(metric, reach * (1 + 1e-9), periods, metric == "cosine" and eps < 1)

    def whole(self, axis: int) -> Span:
        period = self.periods[axis]
        if math.isinf(period):
            return Span(-math.inf, math.inf, period)
        return Span(0.0, math.nextafter(period, math.inf), period)  # `mod` can round up to it.

    def lone_rows(self, points: NDArray[Any]) -> Mask:
        """The rows that are not neighbours even of their own copies."""
        if self.zeros_are_lone:
            return ~np.asarray(points.any(axis=1))
        return np.zeros(len(points), bool)

    def coordinates(self, points: NDArray[Any], axes: Iterable[int]) -> dict[int, Floats]:
        if self.metric in SPHERES:
            points = on_sphere(points, in_degrees=self.metric == "geo")
        elif self.metric == "cosine":
            lone = self.lone_rows(points)
            points = directions(points)  # From the origin, a zero row reaches all at eps = 1.
            if lone.any():  # Any place will do for these, so spread them out, away from the rest.
                places = np.random.default_rng(0).random(len(points))[lone]
                points[lone] = 2 + 1000 * self.reach * places[:, None]
        columns = {axis: np.ascontiguousarray(points[:, axis], np.float64) for axis in axes}
        return {axis: _wrapped(values, self.periods[axis]) for axis, values in columns.items()}


def _wrapped(values: Floats, period: float) -> Floats:
    if math.isinf(period):
        return values
    # `mod` is slow, and most values are in the box already.
    return np.mod(values, period, out=values.copy(), where=(values < 0) | (values >= period))
