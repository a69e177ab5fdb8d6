"""A table that gives the part of most points at a glance: those far from every cut."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers, narrowed
from dbscan._dask.partition import HALO_STEPS, Partition

MOST_CELLS = 2**20

# Dask has its workers return freed memory at once, so a large temporary array costs more in page
# faults than in arithmetic. Those of a slab are small enough to stay with the allocator.
SLAB_ROWS = 7000


class Grid:
    def __init__(self, partition: Partition, rows: int) -> None:
        self.space = partition.space
        self.side = max(int(min(rows, MOST_CELLS) ** (1 / max(len(partition.axes), 1))), 1)
        margin = (HALO_STEPS + 1) * self.space.reach
        self.rulers = {axis: self._ruler(partition, axis, margin) for axis in partition.axes}
        blank = narrowed(np.array(-1), len(partition.parts))
        table = np.full((self.side,) * len(self.rulers) if self.side > 1 else (), blank)
        # A value's cell never falls as the value rises, so the cells strictly between those of
        # two bounds hold only values between the bounds.
        for part in partition.parts if table.ndim == len(self.rulers) else ():
            inside = dict.fromkeys(self.rulers, slice(None))
            for axis, span in part.box.items():
                bounds = np.array([span.low + margin, span.high - margin])
                low, high = self._cells(axis, np.nan_to_num(bounds)).tolist()
                inside[axis] = slice(
                    None if span.low == -math.inf else low + 1,
                    None if span.high == math.inf else high,
                )
            table[tuple(inside.values())] = part.number
        self.table = table.ravel()

    def parts_of(self, points: NDArray[Any]) -> Integers:
        """The only part that needs each point, or -1 if its cell is near a cut."""
        parts = np.empty(len(points), self.table.dtype)
        for start in range(0, len(points), SLAB_ROWS):
            slab = slice(start, start + SLAB_ROWS)
            cells = np.zeros(len(parts[slab]), np.int32)
            for axis, values in self.space.coordinates(points[slab], self.rulers).items():
                cells *= self.side
                cells += self._cells(axis, values)
            self.table.take(cells, out=parts[slab], mode="clip")
        return parts

    def _ruler(self, partition: Partition, axis: int, margin: float) -> tuple[float, float]:
        """An origin and a scale that put every cut on the axis between the two end cells."""
        spans = [part.box[axis] for part in partition.parts if axis in part.box]
        cuts = [end for span in spans for end in (span.low, span.high) if math.isfinite(end)]
        low, high = min(cuts) - margin, max(cuts) + margin
        step = (high - low) / max(self.side - 3, 1)
        origin, scale = low - 1.5 * step, 1 / step if step else 0.0
        return (origin, scale) if math.isfinite(origin + scale) and scale else (0.0, 0.0)

    def _cells(self, axis: int, values: Floats) -> NDArray[np.int32]:
        origin, scale = self.rulers[axis]
        with np.errstate(over="ignore"):
            cells = values - origin
            cells *= scale
        return cells.clip(0, self.side - 1, out=cells).astype(np.int32)
