"""Send each row of a batch to the partition that owns it, and to those where it is a ghost."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Integers, Role, Roles, Rows, narrowed
from dbscan._dask.duplicates import deduplicate
from dbscan._dask.grid import Grid
from dbscan._dask.partitioning import GHOST_HOPS, Node, Partition, Partitioning
from dbscan._dask.scan import Block
from dbscan._dask.shuffle import KEPT, Messages

# A piece is small enough to sort in the processor's cache, unless that would give the partitions
# small arrays. Those fragment the heap, so a worker gets no memory back when it spills them.
PIECE_ROWS, MIN_ROWS_PER_PARTITION = 1_000_000, 40_000


def route(
    blocks: Sequence[Block], batch: int, partitioning: Partitioning, nan: str
) -> Messages[list[Any]]:
    """Return a list of `Rows` for each partition, and keep a list of `Duplicates`."""
    size = sum(len(block.points) for block in blocks)
    grid = Grid(partitioning, size)
    messages: Messages[list[Any]] = {(batch, KEPT): []}
    piece_rows = max(PIECE_ROWS, MIN_ROWS_PER_PARTITION * len(partitioning.partitions))
    start = 0
    for whole in _pieces(blocks, piece_rows):
        piece, complete = whole.complete_rows(nan)
        for partition, index, roles in _distribute(partitioning, grid, piece.points):
            # The very first piece writes to every partition, so that each has arrays to join.
            if len(index) == 0 and (batch > 0 or start > 0):
                continue
            points, weights = piece.take(index)
            offsets = narrowed(index if complete is None else complete[index], size)
            offsets += start
            rows = Rows(offsets, points, roles, weights, None)
            if partition.deduplicate:
                rows, duplicates = deduplicate(rows, partitioning.space.isolated_rows(points))
                messages[batch, KEPT].append(duplicates)
            messages.setdefault((batch, partition.number), []).append(rows)
        start += len(whole.points)
    return messages


def runs(sizes: Sequence[int], max_rows: int) -> list[range]:
    """Runs of adjacent chunks that have at most `max_rows` together, or are one large chunk."""
    firsts, rows = [0], 0
    for chunk, size in enumerate(sizes):
        if rows and size and rows + size > max_rows:
            firsts.append(chunk)
            rows = 0
        rows += size
    return list(map(range, firsts, [*firsts[1:], len(sizes)], strict=True))


def _pieces(blocks: Sequence[Block], max_rows: int) -> Iterator[Block]:
    """Join small blocks and divide large ones. There is always at least one piece."""
    for run in runs([len(block.points) for block in blocks], max_rows):
        points, weights = Block.join(blocks[run.start : run.stop])
        for start in range(0, max(len(points), 1), max_rows):
            rows = slice(start, start + max_rows)
            yield Block(points[rows], None if weights is None else weights[rows])


def _distribute(
    partitioning: Partitioning, grid: Grid, points: NDArray[Any]
) -> Iterator[tuple[Partition, Integers, Roles]]:
    """Each partition's rows in order. The grid places most of them, and the kd-tree the rest."""
    numbers = grid.partitions_of(points)
    order = np.argsort(numbers, kind="stable")  # This is a radix sort, since the type is small.
    every_number = np.arange(len(partitioning.partitions), dtype=numbers.dtype)
    unplaced, *placed = np.split(order, np.searchsorted(numbers, every_number, sorter=order))
    found = {
        number: (unplaced[index], roles)
        for number, index, roles in _walk_tree(partitioning, points.take(unplaced, axis=0))
    }
    for partition, index in zip(partitioning.partitions, placed, strict=True):
        extra, extra_roles = found.get(partition.number, (index[:0], np.empty(0, np.uint8)))
        positions = np.searchsorted(index, extra)
        roles = np.zeros(len(index) + len(extra), np.uint8)
        roles[positions + np.arange(len(extra))] = extra_roles
        yield partition, np.insert(index, positions, extra), roles


def _walk_tree(
    partitioning: Partitioning, points: NDArray[Any]
) -> Iterator[tuple[int, Integers, Roles]]:
    """Take all rows down the kd-tree together. A row near a split goes down both sides."""
    radius = partitioning.space.radius
    columns = partitioning.space.coordinates(points, partitioning.axes)
    is_shared = np.zeros(len(points), bool)
    pending: list[tuple[Node, Integers]] = [(partitioning.root, np.arange(len(points)))]
    while pending:
        node, index = pending.pop()
        if isinstance(node, Partition):
            shared = np.flatnonzero(is_shared.take(index))
            owned, inner = np.ones((2, len(shared)), bool)
            for axis, interval in node.box.items():
                values = columns[axis].take(index.take(shared))
                owned &= interval.holds(values)
                inner &= interval.is_near(values, radius, 1)
            roles = np.zeros(len(index), np.uint8)
            roles[shared] = np.select(
                [owned, inner], [Role.BOUNDARY, Role.INNER_GHOST], Role.OUTER_GHOST
            )
            yield node.number, index, roles
            continue
        values = columns[node.axis].take(index)
        near = [interval.is_near(values, radius, GHOST_HOPS) for interval, _ in node.sides]
        is_shared[index[near[0] & near[1]]] = True
        for (_, child), chosen in zip(node.sides, near, strict=True):
            if chosen.any():
                pending.append((child, index.compress(chosen)))
