"""Send each row of a batch to the part that owns it, and to the parts whose halo it is in."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers, Mask, narrowed
from dbscan._dask.chunks import Block, joined, runs
from dbscan._dask.graph import Mail
from dbscan._dask.grid import Grid
from dbscan._dask.partition import HALO_STEPS, Node, Part, Partition

Zones = NDArray[np.uint8]

# A piece is small enough to sort in the processor's cache, unless that would give the parts small
# arrays. Those fragment the heap, and a worker does not get their memory back when it spills them.
PIECE_ROWS, LEAST_ROWS_A_PART = 1_000_000, 40_000


class Zone(IntEnum):
    """Where a row stands to a part."""

    PRIVATE = 0  # The part owns it, and no other part sees it.
    SHARED = 1  # The part owns it, and it is in a halo.
    INNER_HALO = 2  # The part sees all of its neighbours.
    OUTER_HALO = 3  # It is there only to be counted.


class Rows(NamedTuple):
    """Rows that a batch sends to a part, in order."""

    offsets: Integers  # From the batch's first row.
    points: NDArray[Any]
    zones: Zones
    weights: Floats | None  # None if all are 1.
    sizes: Integers | None  # How many rows each stands for. None if all are 1.


class Folded(NamedTuple):
    """Offsets of rows that were not sent, and of the equal rows that stand for them."""

    copies: Integers
    originals: Integers


def route(
    blocks: Sequence[Block], batch: int, partition: Partition
) -> tuple[Mail[list[Rows]], list[Folded]]:
    """Route a batch, piece by piece. Every part hears from batch 0, if only of no rows."""
    size = sum(len(block.points) for block in blocks)
    grid = Grid(partition, size)
    mail: Mail[list[Rows]] = {}
    folded, start = [], 0
    for whole in _pieces(blocks, max(PIECE_ROWS, LEAST_ROWS_A_PART * len(partition.parts))):
        usable = whole.usable()
        kept = None if usable is None else np.flatnonzero(usable)
        piece = whole if kept is None else whole.take(kept)
        for part, index, zones in _shares(partition, grid, piece.points):
            if len(index) == 0 and (batch > 0 or start > 0):
                continue
            points, weights = piece.take(index)
            offsets = narrowed(index if kept is None else kept[index], size)
            offsets += start
            rows = Rows(offsets, points, zones, weights, None)
            if part.repeats:
                rows, copies = _fold(rows, partition.space.lone_rows(points))
                folded.append(copies)
            mail.setdefault((batch, part.number), []).append(rows)
        start += len(whole.points)
    return mail, folded


def _pieces(blocks: Sequence[Block], most_rows: int) -> Iterator[Block]:
    """Small blocks joined, and large ones divided. There is one piece at least."""
    for run in runs([len(block.points) for block in blocks], most_rows):
        points, weights = joined(blocks[run.start : run.stop])
        for start in range(0, max(len(points), 1), most_rows):
            rows = slice(start, start + most_rows)
            yield Block(points[rows], None if weights is None else weights[rows])


def _shares(
    partition: Partition, grid: Grid, points: NDArray[Any]
) -> Iterator[tuple[Part, Integers, Zones]]:
    """Each part's rows in order. The grid places most, and the tree of cuts the rest."""
    numbers = grid.parts_of(points)
    order = np.argsort(numbers, kind="stable")  # A radix sort, since the type is small.
    every_number = np.arange(len(partition.parts), dtype=numbers.dtype)
    unplaced, *placed = np.split(order, np.searchsorted(numbers, every_number, sorter=order))
    descent = _Descent(partition, points.take(unplaced, axis=0))
    found = {part.number: (unplaced[index], zones) for part, index, zones in descent.parts()}
    for part, index in zip(partition.parts, placed, strict=True):
        extra, extra_zones = found.get(part.number, (index[:0], np.empty(0, np.uint8)))
        places = np.searchsorted(index, extra)
        zones = np.zeros(len(index) + len(extra), np.uint8)
        zones[places + np.arange(len(extra))] = extra_zones
        yield part, np.insert(index, places, extra), zones


class _Descent:
    """Takes all rows down the tree of cuts together. A row near a cut goes down both sides."""

    def __init__(self, partition: Partition, points: NDArray[Any]) -> None:
        self.root, self.reach = partition.root, partition.space.reach
        self.columns = partition.space.coordinates(points, partition.axes)
        self.shared = np.zeros(len(points), bool)

    def parts(self) -> Iterator[tuple[Part, Integers, Zones]]:
        pending: list[tuple[Node, Integers]] = [(self.root, np.arange(len(self.shared)))]
        while pending:
            node, index = pending.pop()
            if len(index) == 0:
                continue
            if isinstance(node, Part):
                yield node, index, self._zones(node, index)
                continue
            values = self.columns[node.axis].take(index)
            near = [span.is_near(values, self.reach, HALO_STEPS) for span, _ in node.sides]
            self.shared[index[near[0] & near[1]]] = True
            for (_, child), chosen in zip(node.sides, near, strict=True):
                pending.append((child, index.compress(chosen)))

    def _zones(self, part: Part, index: Integers) -> Zones:
        shared = np.flatnonzero(self.shared.take(index))
        owned, inner = np.ones((2, len(shared)), bool)
        for axis, span in part.box.items():
            values = self.columns[axis].take(index.take(shared))
            owned &= span.holds(values)
            inner &= span.is_near(values, self.reach, 1)
        zones = np.zeros(len(index), np.uint8)
        zones[shared] = np.select([owned, inner], [Zone.SHARED, Zone.INNER_HALO], Zone.OUTER_HALO)
        return zones


def _fold(rows: Rows, lone: Mask) -> tuple[Rows, Folded]:
    """Let the first row at each place stand for all the rows there, with their total weight."""
    order = np.lexsort(rows.points.T)
    ordered = rows.points.take(order, axis=0)
    is_first = lone[order]
    is_first[:1] = True
    for column in ordered.T:
        is_first[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(is_first)
    firsts, sizes = order[starts], np.diff(starts, append=len(order))
    folded = Folded(rows.offsets[order], rows.offsets[firsts].repeat(sizes))

    # A total that no one float holds goes as several rows, of which only the first has a size.
    if rows.weights is None:
        terms = sizes[:, None].astype(np.float64)
    else:
        terms = _exact_sums(rows.weights[order], starts, sizes)
    needed = terms != 0
    needed[:, 0] = True
    by_row = np.argsort(firsts)
    places, term = np.nonzero(needed[by_row])
    places = by_row[places]
    kept = firsts[places]
    return Rows(
        rows.offsets[kept],
        rows.points[kept],
        rows.zones[kept],
        terms[places, term],
        np.where(term == 0, sizes[places], 0),
    ), folded


def _exact_sums(values: Floats, starts: Integers, sizes: Integers) -> Floats:
    """For each run of `values`, a row of floats whose exact sum is the run's."""
    # Each round takes the leading bits of every value, as a multiple of one unit for the run.
    # They are so few that every partial sum is a multiple of the unit below 2^53, and so exact.
    bits = 53 - np.frexp(sizes - 1)[1]
    terms: list[Floats] = []
    while not terms or values.any():
        exponents = np.frexp(np.maximum.reduceat(np.abs(values), starts))[1]
        units = np.ldexp(1.0, np.maximum(exponents - bits, -1074))
        rest = np.fmod(values, units.repeat(sizes))
        terms.append(np.add.reduceat(values - rest, starts))
        values = rest
    return np.column_stack(terms)
