"""A uniform grid that finds a point's partition in one look-up, unless it is near a boundary."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers, narrowed
from dbscan._dask.partitioning import GHOST_HOPS, Partitioning

MAX_CELLS = 2**20

# Dask has its workers return freed memory at once, so a large temporary array costs more in page
# faults than in arithmetic. Blocks of this many rows are small enough for the allocator to reuse.
BLOCK_ROWS = 7000


class Grid:
    def __init__(self, partitioning: Partitioning, rows: int) -> None:
        self.space = partitioning.space
        self.side = max(int(min(rows, MAX_CELLS) ** (1 / max(len(partitioning.axes), 1))), 1)
        self.scales: dict[int, tuple[float, float]] = {}
        blank = narrowed(np.array(-1), len(partitioning.partitions))
        if self.side == 1 and partitioning.axes:  # The only cell is near every boundary.
            self.table = blank.ravel()
            return

        margin = (GHOST_HOPS + 1) * self.space.radius
        self.scales = {axis: self._scale(partitioning, axis, margin) for axis in partitioning.axes}
        table = np.full((self.side,) * len(self.scales), blank)
        # The cell number never falls as a value rises. So, whatever the rounding, the cells
        # strictly between the cells of two bounds hold only values between those bounds.
        for partition in partitioning.partitions:
            inside = dict.fromkeys(self.scales, slice(None))
            for axis, interval in partition.box.items():
                bounds = np.array([interval.low + margin, interval.high - margin])
                low, high = self._cells(axis, np.nan_to_num(bounds)).tolist()
                inside[axis] = slice(
                    None if interval.low == -math.inf else low + 1,
                    None if interval.high == math.inf else high,
                )
            table[tuple(inside.values())] = partition.number
        self.table = table.ravel()

    def partitions_of(self, points: NDArray[Any]) -> Integers:
        """The only partition that needs each point, or -1 if its cell is near a boundary."""
        numbers = np.empty(len(points), self.table.dtype)
        for start in range(0, len(points), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            cells = np.zeros(len(numbers[block]), np.int32)
            for axis, values in self.space.coordinates(points[block], self.scales).items():
                cells *= self.side
                cells += self._cells(axis, values)
            self.table.take(cells, out=numbers[block], mode="clip")
        return numbers

    def _scale(self, partitioning: Partitioning, axis: int, margin: float) -> tuple[float, float]:
        """An origin and a scale that put every split on the axis between the two end cells."""
        intervals = [
            partition.box[axis] for partition in partitioning.partitions if axis in partition.box
        ]
        splits = [
            end
            for interval in intervals
            for end in (interval.low, interval.high)
            if math.isfinite(end)
        ]
        low, high = min(splits) - margin, max(splits) + margin
        step = (high - low) / max(self.side - 3, 1)
        origin, scale = low - 1.5 * step, 1 / step if step else 0.0
        return (origin, scale) if math.isfinite(origin + scale) and scale else (0.0, 0.0)

    def _cells(self, axis: int, values: Floats) -> NDArray[np.int32]:
        origin, scale = self.scales[axis]
        with np.errstate(over="ignore"):
            cells = values - origin
            cells *= scale
        return cells.clip(0, self.side - 1, out=cells).astype(np.int32)
