"""The graph of tasks: route the rows, cluster the partitions, merge, number, and gather labels."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import TaskRef
from dask.tokenize import tokenize

from dbscan._dask import numbering
from dbscan._dask.arrays import Ids, Integers
from dbscan._dask.local import cluster_partition, relabel
from dbscan._dask.merge import link, merge
from dbscan._dask.partitioning import Partitioning
from dbscan._dask.plan import Plan
from dbscan._dask.route import route, runs
from dbscan._dask.scan import Reader
from dbscan._dask.shuffle import Messages, TaskGraph
from dbscan._inputs.arrays import is_dask
lazy from dbscan._dask.frames import label_column


class LazyLabels(da.Array):
    """A Dask array of labels that `DataFrame.assign` can line up with the frame's partitions.

    `assign` calls any callable value with the frame. Given a plain array, it fails whenever Dask
    has to rewrite the frame's expression, as it does for `repartition`.
    """

    def __call__(self, frame: Any) -> Any:
        if not is_dask(frame):  # pandas calls the value too.
            return self.compute()
        return label_column(frame, self)

    def __dask_postpersist__(self) -> tuple[Callable[..., da.Array], tuple[()]]:
        rebuild, arguments = super().__dask_postpersist__()  # type: ignore[no-untyped-call]

        def rebuild_labels(graph: Any, **options: Any) -> da.Array:
            array = rebuild(graph, *arguments, **options)
            return LazyLabels(array.dask, array.name, array.chunks, array.dtype)

        return rebuild_labels, ()


def lazy_labels(plan: Plan) -> LazyLabels:
    """One chunk of labels for each chunk of points."""
    inputs: list[Any] = [lazy for chunk in plan.chunks for lazy in chunk if lazy is not None]
    sizes, checksums, partitioning = plan.scan.sizes, plan.scan.checksums, plan.partitioning
    keys = [lazy.key for lazy in inputs]
    graph = TaskGraph(tokenize(keys, sizes, checksums, plan.dbscan, partitioning, plan.target_rows))
    starts = list(accumulate(sizes, initial=0))
    # Every batch writes to every partition, so small chunks are joined to keep the graph small.
    batches = runs(sizes, 2 * plan.target_rows)

    routed = [_route(graph, plan, i, batch) for i, batch in enumerate(batches)]
    received, duplicates = graph.shuffle("to-partition", routed, len(partitioning.partitions))
    batch_starts = np.array([starts[batch.start] for batch in batches], np.int64)
    owned, merged = _cluster(graph, plan, received, batch_starts)
    received, _ = graph.shuffle("to-batch", _number(graph, plan, owned, merged), len(batches))
    for i, batch in enumerate(batches):
        first, rows = starts[batch.start], starts[batch.stop] - starts[batch.start]
        labels = graph.add("gather", i, numbering.gather_labels, received[i], duplicates[i], rows)
        for chunk in batch:
            graph.add("labels", chunk, _slice, labels, starts[chunk] - first, sizes[chunk])

    layers = HighLevelGraph.from_collections(graph.name("labels"), graph.tasks, inputs)
    return LazyLabels(layers, graph.name("labels"), (tuple(sizes),), np.int64)


def _route(graph: TaskGraph, plan: Plan, number: int, batch: range) -> TaskRef:
    points, weights = (
        [None if lazy is None else TaskRef(lazy.key) for lazy in column]
        for column in zip(*plan.chunks[batch.start : batch.stop], strict=True)
    )
    reader, partitioning = plan.scan.reader, plan.partitioning
    checksums = plan.scan.checksums[batch.start : batch.stop]
    arguments = reader, points, weights, checksums, number, partitioning
    return graph.add("route", number, _read_and_route, *arguments)


def _cluster(
    graph: TaskGraph, plan: Plan, received: Sequence[list[TaskRef]], batch_starts: Ids
) -> tuple[Sequence[TaskRef], list[TaskRef]]:
    clustered = [
        graph.add("cluster", i, cluster_partition, rows, batch_starts, plan.dbscan)
        for i, rows in enumerate(received)
    ]
    pieces, barrier = graph.split("clustered", clustered, [range(3)] * len(clustered))
    boundaries, local_clusters, owned = zip(*pieces, strict=True)
    links = [
        graph.add("link", i, link, boundaries[i], [boundaries[j] for j in neighbours])
        for i, neighbours in enumerate(plan.partitioning.neighbours())
    ]
    roots = graph.add("merge", 0, merge, links, after=barrier)
    return owned, [
        graph.add("relabel", i, relabel, clusters, roots, plan.dbscan)
        for i, clusters in enumerate(local_clusters)
    ]


def _number(
    graph: TaskGraph, plan: Plan, owned: Sequence[TaskRef], merged: Sequence[TaskRef]
) -> list[TaskRef]:
    # Without weights, a higher min_pts means fewer clusters, so a reducer can take more rows.
    rows_per_cluster = min(plan.dbscan.min_pts, 8) if plan.chunks[0].weights is None else 1
    reducer_rows = 2 * plan.target_rows * rows_per_cluster
    sizes = [
        graph.add("send-sizes", i, numbering.send_sizes, clusters, i, reducer_rows)
        for i, clusters in enumerate(merged)
    ]
    received, _ = graph.shuffle("to-reducer", sizes, sum(plan.scan.sizes) // reducer_rows + 1)
    min_size = plan.dbscan.settings.min_cluster_size
    roots = [
        graph.add("reduce", i, numbering.reduce_sizes, messages, min_size)
        for i, messages in enumerate(received)
    ]
    counts = graph.add(
        "counts", 0, list, [graph.add("count", i, len, r) for i, r in enumerate(roots)]
    )
    numbers = [
        graph.add("send-numbers", i, numbering.send_numbers, messages, i, roots[i], counts)
        for i, messages in enumerate(received)
    ]
    return [
        graph.add("send-labels", i, numbering.send_labels, messages, i, owned[i], merged[i])
        for i, messages in enumerate(graph.shuffle("from-reducer", numbers, len(merged))[0])
    ]


def _read_and_route(
    reader: Reader,
    points: list[Any],
    weights: list[Any],
    checksums: list[tuple[int, ...]],
    batch: int,
    partitioning: Partitioning,
) -> Messages[list[Any]]:
    blocks = list(map(reader.read_again, points, weights, checksums, strict=True))
    return route(blocks, batch, partitioning, reader.settings.nan)


def _slice(labels: Integers, start: int, size: int) -> Ids:
    return labels[start : start + size].astype(np.int64)
