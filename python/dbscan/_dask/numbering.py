"""Number the clusters in the order of their roots, and send each row's label back to its batch.

There may be nearly as many clusters as rows, so no one task lists them. Each reducer takes the
roots in one range of rows, adds up their sizes from all partitions, and sends back their numbers.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dbscan._dask.arrays import Ids, Integers, look_up, narrowed
from dbscan._dask.duplicates import Duplicates
from dbscan._dask.local import MergedClusters, OwnedRows
from dbscan._dask.shuffle import Messages, by_sender


class ClusterSizes(NamedTuple):
    roots: Ids
    sizes: Ids


class RowLabels(NamedTuple):
    offsets: Integers
    labels: Integers


def send_sizes(merged: MergedClusters, partition: int, reducer_rows: int) -> Messages[ClusterSizes]:
    """Tell the reducers how many rows a partition owns of each cluster."""
    present = merged.sizes > 0
    roots, sizes = merged.roots[present], merged.sizes[present]
    reducers = roots // reducer_rows
    return {
        (partition, reducer): ClusterSizes(roots[reducers == reducer], sizes[reducers == reducer])
        for reducer in np.unique(reducers).tolist()
    }


def reduce_sizes(received: Sequence[Messages[ClusterSizes]], min_cluster_size: int) -> Ids:
    """The roots, in order, of a reducer's clusters that are large enough."""
    messages = list(by_sender(received).values())
    if not messages:
        return np.empty(0, np.int64)
    roots, sizes = map(np.concatenate, zip(*messages, strict=True))
    distinct, positions = np.unique(roots, return_inverse=True)
    return np.asarray(distinct[np.bincount(positions, sizes) >= min_cluster_size])


def send_numbers(
    received: Sequence[Messages[ClusterSizes]], reducer: int, roots: Ids, counts: Sequence[int]
) -> Messages[Ids]:
    """Tell each partition its clusters' numbers. `counts` has every reducer's number of roots."""
    messages, first = {}, sum(counts[:reducer])
    for partition, clusters in by_sender(received).items():
        positions, found = look_up(roots, clusters.roots)
        messages[reducer, partition] = np.full(len(found), -1, np.int64)
        messages[reducer, partition][found] = first + positions
    return messages


def send_labels(
    received: Sequence[Messages[Ids]], partition: int, owned: OwnedRows, merged: MergedClusters
) -> Messages[RowLabels]:
    """Tell each batch the labels of the rows that a partition owns."""
    numbers = np.full(len(merged.roots) + 1, -1, np.int64)  # The last is for noise.
    if replies := list(by_sender(received).values()):
        numbers[np.flatnonzero(merged.sizes)] = np.concatenate(replies)
    small = narrowed(numbers, int(numbers.max()))
    labels = small[np.append(merged.ranks, -1)][owned.labels]
    labels[merged.moved_positions] = small[merged.moved_ranks]
    pieces = np.split(labels, np.cumsum([len(offsets) for offsets in owned.offsets.values()])[:-1])
    # A view would keep all the labels in memory until the last batch had taken its own.
    return {
        (partition, batch): RowLabels(offsets, piece.copy())
        for (batch, offsets), piece in zip(owned.offsets.items(), pieces, strict=True)
    }


def gather_labels(
    received: Sequence[Messages[RowLabels]], kept: Messages[list[Duplicates]], rows: int
) -> Integers:
    """A batch's labels. A row with a missing value was sent to no partition, and is noise."""
    messages = by_sender(received).values()
    labels = np.full(rows, -1, np.result_type(np.int8, *{sent.labels.dtype for sent in messages}))
    for sent in messages:
        labels[sent.offsets] = sent.labels
    for copies, originals in chain(*kept.values()):
        labels[copies] = labels[originals]
    return labels
