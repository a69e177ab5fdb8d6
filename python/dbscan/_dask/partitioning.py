"""Divide space into partitions of bounded size, with a kd-tree that is built on a sample."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers
from dbscan._dask.space import Interval, Space
from dbscan._inputs.errors import InputValueError

# A partition gets the points within two hops of eps from its box. Those within one hop are the
# neighbours of its own points, and the second hop tells which of these are core.
GHOST_HOPS = 2

# Each side of a split gets a fraction of the points, ghosts included. The cost of the split is the
# sum of their squares: 0.5 for clean halves, and 2 if both sides get everything. Their plain sum
# is the replication. A good split is always made, and a tolerable one only to fit in memory.
GOOD_COST, GOOD_REPLICATION = 0.95, 1.3
TOLERABLE_COST = 1.5
MAX_FRACTION = 0.98  # No side gets more, so every split makes progress.
MAX_REPLICATION = 10  # This bounds the rows of all partitions together, over those of the input.

AXES_TRIED = 8
QUANTILES = np.linspace(0, 1, 17)
ROWS_CONSULTED = 2048


class Partition(NamedTuple):
    number: int
    box: dict[int, Interval]  # By axis. The box is unbounded on the axes that are left out.
    deduplicate: bool  # Whether it is small enough only once equal rows are replaced by one.


class Split(NamedTuple):
    axis: int
    sides: list[tuple[Interval, Node]]


type Node = Partition | Split


@dataclass(frozen=True)
class Partitioning:
    space: Space
    root: Node
    partitions: list[Partition]
    axes: list[int]  # Those that are split.

    def neighbours(self) -> list[Integers]:
        """For each partition, the others that may hold neighbours of its points."""
        bounds = {}
        for axis in self.axes:
            sides = [p.box.get(axis, self.space.whole(axis)) for p in self.partitions]
            bounds[axis] = np.array([s.low for s in sides]), np.array([s.high for s in sides])
        found: list[Integers] = []
        for partition in self.partitions:
            near = np.arange(len(self.partitions)) != partition.number
            for axis, interval in partition.box.items():
                near &= interval.overlaps(*bounds[axis], self.space.radius, 1)
            found.append(np.flatnonzero(near))
        return found


def divide(
    space: Space, sample: NDArray[Any], rate: float, target_rows: int, max_rows: int
) -> Partitioning:
    """Aim for partitions of `target_rows`, and refuse any over `max_rows`.

    `rate` is the share of the rows that is in the sample.
    """
    builder = _TreeBuilder(space, sample, rate, target_rows, max_rows)
    root = builder.build({}, np.arange(len(builder.copies)))
    axes = sorted({axis for partition in builder.partitions for axis in partition.box})
    return Partitioning(space, root, builder.partitions, axes)


class _Candidate(NamedTuple):
    cost: float
    replication: float
    axis: int
    value: float


class _TreeBuilder:
    def __init__(
        self, space: Space, sample: NDArray[Any], rate: float, target_rows: int, max_rows: int
    ) -> None:
        self.space, self.rate, self.target_rows, self.max_rows = space, rate, target_rows, max_rows
        rows = np.ascontiguousarray(sample).view(f"V{sample.shape[1] * sample.itemsize}").ravel()
        isolated = space.isolated_rows(sample)
        _, firsts, copies = np.unique(rows[~isolated], return_index=True, return_counts=True)
        distinct = np.concatenate([np.flatnonzero(~isolated)[firsts], np.flatnonzero(isolated)])
        self.copies = np.concatenate([copies, np.ones(isolated.sum(), int)])
        columns = space.coordinates(sample[distinct], range(len(space.periods)))
        self.columns = np.stack(list(columns.values()))
        self.partitions: list[Partition] = []
        self.ghosts_left = (MAX_REPLICATION - 1) * len(distinct)

    def build(self, box: dict[int, Interval], members: Integers) -> Node:
        """`members` are the distinct points of the sample in `box`, and its ghost points."""
        rows = len(members) / self.rate
        if rows > self.target_rows:
            best = self._best_split(box, members)
            if best.cost < GOOD_COST and best.replication < GOOD_REPLICATION:
                return self._split(box, members, best.axis, best.value)
            if rows > self.max_rows:
                if best.cost < TOLERABLE_COST and self.ghosts_left > 0:
                    return self._split(box, members, best.axis, best.value)
                raise InputValueError(
                    "eps",
                    f"is too large to partition these points: about {rows:,.0f} rows are so close "
                    "together on every axis that most would be ghost points of any split, and a "
                    f"task has memory for {self.max_rows:,}",
                    "use a smaller eps, fewer columns, or workers with more memory for each thread",
                )
        with_copies = self.copies[members].sum() / self.rate
        deduplicate = with_copies > 1.25 * max(rows, self.target_rows)
        self.partitions.append(Partition(len(self.partitions), box, deduplicate))
        return self.partitions[-1]

    def _split(self, box: dict[int, Interval], members: Integers, axis: int, value: float) -> Split:
        values = self.columns[axis, members]
        halves = box.get(axis, self.space.whole(axis)).split_at(value)
        shares = [members[half.is_near(values, self.space.radius, GHOST_HOPS)] for half in halves]
        self.ghosts_left -= sum(map(len, shares)) - len(members)
        sides = zip(halves, shares, strict=True)
        return Split(axis, [(half, self.build(box | {axis: half}, share)) for half, share in sides])

    def _best_split(self, box: dict[int, Interval], members: Integers) -> _Candidate:
        if len(members) > ROWS_CONSULTED:
            members = np.random.default_rng(0).choice(members, ROWS_CONSULTED, replace=False)
        columns = np.sort(self.columns[:, members])
        tail = len(members) // 8
        widths = columns[:, -1 - tail] / 2 - columns[:, tail] / 2
        best = _Candidate(np.inf, np.inf, 0, 0.0)
        for axis in np.argsort(-widths, kind="stable")[:AXES_TRIED].tolist():
            found = self._best_on_axis(axis, box.get(axis, self.space.whole(axis)), columns[axis])
            # A thin layer of ghosts hardly shows in the sample, so a near tie goes to the wider
            # axis, which came first.
            if found.cost < best.cost - 0.01:
                best = found
            if best.cost < 0.52:
                break
        return best

    def _best_on_axis(self, axis: int, interval: Interval, values: Floats) -> _Candidate:
        """Try each quantile of the sorted `values`, and either side of it to miss a dense spot."""
        radius = self.space.radius
        clearance = 2 * GHOST_HOPS * radius
        best = _Candidate(np.inf, np.inf, axis, 0.0)
        for quantile in values[(QUANTILES * (len(values) - 1)).astype(int)].tolist():
            for value in (quantile, quantile - clearance, quantile + clearance):
                if interval.low < value < interval.high:
                    below, above = (
                        np.count_nonzero(half.is_near(values, radius, GHOST_HOPS)) / len(values)
                        for half in interval.split_at(value)
                    )
                    if max(below, above) < MAX_FRACTION:
                        found = _Candidate(below**2 + above**2, below + above, axis, value)
                        best = min(best, found)
        return best
