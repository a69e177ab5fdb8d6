"""The graph of tasks: route the rows, cluster the parts, merge, number, and gather the labels."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import TaskRef
from dask.tokenize import tokenize

from dbscan._dask import numbering
from dbscan._dask.arrays import Integers, Labels
from dbscan._dask.chunks import Reader, runs
from dbscan._dask.graph import HOME, Graph, Mail
from dbscan._dask.merge import link, merge
from dbscan._dask.part import cluster_part, settle
from dbscan._dask.partition import Partition
from dbscan._dask.plan import Plan
from dbscan._dask.route import Rows, route


def lazy_labels(plan: Plan) -> da.Array:
    """One chunk of labels for each chunk of points."""
    graph = _start(plan)
    sizes = plan.survey.sizes
    starts = list(accumulate(sizes, initial=0))
    batches = _batches(plan)

    outboxes = _route(graph, plan, batches)
    inboxes, folded = graph.exchange("to-part", outboxes, len(plan.partition.parts))
    batch_starts = np.array([starts[batch.start] for batch in batches], np.int64)
    owned, settled = _cluster(graph, plan, inboxes, batch_starts)
    answers = _number(graph, plan, owned, settled)
    inboxes, _ = graph.exchange("to-batch", answers, len(batches))
    for i, batch in enumerate(batches):
        first, rows = starts[batch.start], starts[batch.stop] - starts[batch.start]
        labels = graph.add("gather", i, numbering.gather, inboxes[i], folded[i], rows)
        for chunk in batch:
            graph.add("labels", chunk, _cut, labels, starts[chunk] - first, sizes[chunk])

    return graph.array("labels", sizes)


def count_rows_sent(plan: Plan) -> Labels:
    """The rows that each part gets, halo included. This routes them all, to measure a plan."""
    graph, parts = _start(plan), len(plan.partition.parts)
    routed = _route(graph, plan, _batches(plan))
    for i, batch in enumerate(routed):
        graph.add("sent", i, _count_sent, batch, parts)
    return np.asarray(
        graph.array("sent", [parts] * len(routed)).compute().reshape(-1, parts).sum(0)
    )


def _start(plan: Plan) -> Graph:
    inputs = [lazy for chunk in plan.chunks for lazy in chunk if lazy is not None]
    keys = [lazy.key for lazy in inputs]
    token = tokenize(keys, plan.engine, plan.survey.sizes, plan.partition, plan.part_rows)
    return Graph(token, inputs)


def _batches(plan: Plan) -> list[range]:
    """Every batch writes to every part, so chunks travel together."""
    return runs(plan.survey.sizes, 2 * plan.part_rows)


def _route(graph: Graph, plan: Plan, batches: Sequence[range]) -> list[TaskRef]:
    routed = []
    for i, batch in enumerate(batches):
        chunks, sizes = (
            plan.chunks[batch.start : batch.stop],
            plan.survey.sizes[batch.start : batch.stop],
        )
        points = [TaskRef(chunk.points.key) for chunk in chunks]
        weights = [
            None if chunk.weights is None else TaskRef(chunk.weights.key) for chunk in chunks
        ]
        arguments = (points, weights, sizes, plan.survey.reader, i, plan.partition)
        routed.append(graph.add("route", i, _read_and_route, *arguments))
    return routed


def _cluster(
    graph: Graph, plan: Plan, inboxes: Sequence[list[TaskRef]], batch_starts: Labels
) -> tuple[Sequence[TaskRef], list[TaskRef]]:
    clustered = [
        graph.add("cluster", i, cluster_part, inbox, batch_starts, plan.engine)
        for i, inbox in enumerate(inboxes)
    ]
    pieces, barrier = graph.split("clustered", clustered, [range(3)] * len(clustered))
    rims, drafts, owned = zip(*pieces, strict=True)
    links = [
        graph.add("link", i, link, rims[i], [rims[j] for j in neighbours])
        for i, neighbours in enumerate(plan.partition.neighbours())
    ]
    roots = graph.add("merge", 0, merge, links, after=barrier)
    return owned, [
        graph.add("settle", i, settle, draft, roots, plan.engine) for i, draft in enumerate(drafts)
    ]


def _number(
    graph: Graph, plan: Plan, owned: Sequence[TaskRef], settled: Sequence[TaskRef]
) -> list[TaskRef]:
    # Without weights, a higher min_pts leaves room for fewer clusters in a range of rows.
    sparsity = min(plan.engine.min_pts, 8) if plan.chunks[0].weights is None else 1
    registry_rows = 2 * plan.part_rows * sparsity
    declared = [
        graph.add("declare", i, numbering.declare, part, i, registry_rows)
        for i, part in enumerate(settled)
    ]
    inboxes, _ = graph.exchange(
        "to-registry", declared, -(-sum(plan.survey.sizes) // registry_rows)
    )
    least = plan.engine.settings.min_cluster_size
    roots = [
        graph.add("register", i, numbering.register, inbox, least)
        for i, inbox in enumerate(inboxes)
    ]
    counts = graph.add(
        "counts", 0, list, [graph.add("count", i, len, r) for i, r in enumerate(roots)]
    )
    replies = [
        graph.add("reply", i, numbering.reply, inbox, i, roots[i], counts)
        for i, inbox in enumerate(inboxes)
    ]
    return [
        graph.add("answer", i, numbering.answer, inbox, i, owned[i], settled[i])
        for i, inbox in enumerate(graph.exchange("from-registry", replies, len(settled))[0])
    ]


def _read_and_route(
    points: list[Any],
    weights: list[Any],
    sizes: list[int],
    reader: Reader,
    batch: int,
    partition: Partition,
) -> Mail[Any]:
    if list(map(len, points)) != sizes:
        raise ValueError(
            f"points changed after dbscan.cluster counted its rows: chunks of {sizes} rows now "
            f"have {list(map(len, points))}; call points.persist(), or write it to files, first"
        )
    blocks = [reader.read(*chunk)[0] for chunk in zip(points, weights, strict=True)]
    mail, folded = route(blocks, batch, partition)
    return {**mail, (batch, HOME): folded}


def _cut(labels: Integers, start: int, size: int) -> Labels:
    return labels[start : start + size].astype(np.int64)


def _count_sent(mail: Mail[list[Rows]], parts: int) -> Labels:
    counts = np.zeros(parts, np.int64)
    for (_, part), pieces in mail.items():
        if part != HOME:
            counts[part] = sum(len(rows.offsets) for rows in pieces)
    return counts
