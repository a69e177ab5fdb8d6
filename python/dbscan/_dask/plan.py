"""Scan the data once, and decide how to divide the work."""

from typing import Any, NamedTuple

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import get_client
from distributed.system import MEMORY_LIMIT

from dbscan._dask.chunks import Chunk, example_rows, list_chunks
from dbscan._dask.local import LocalDBSCAN
from dbscan._dask.partitioning import Partitioning, divide
from dbscan._dask.scan import Reader, Scan, find_template, scan
from dbscan._dask.space import Space
from dbscan._inputs.settings import Settings, check_count

PARTITION_BYTES = 320_000_000  # The usual memory of a task, which is about 2 million rows in 2-D.
# Past either count, partitions grow as far as memory allows, to keep the graph small.
MAX_PARTITIONS, PARTITIONS_PER_THREAD = 256, 6
SAMPLE_ROWS_PER_PARTITION = 512


class Plan(NamedTuple):
    chunks: list[Chunk]
    scan: Scan
    partitioning: Partitioning
    dbscan: LocalDBSCAN
    target_rows: int  # A partition with more is split, if there is a good split.


def plan(points: Any, eps: float, min_pts: int, settings: Settings, weights: Any) -> Plan:
    example = example_rows(points, "points")
    chunks = list_chunks(points, weights)
    template = find_template(example, chunks, settings)
    columns = template.values.shape[1]

    # A task holds three copies of the coordinates: as they arrive, joined, and in the index.
    row_bytes = 24 * columns + 96 + (0 if weights is None else 32)
    threads, task_memory = _resources()
    max_rows = max(task_memory // row_bytes, 2)
    chosen = dask.config.get("dbscan.part-rows", None)
    usual = PARTITION_BYTES // row_bytes + 1
    wanted = usual if chosen is None else check_count(chosen, "dbscan.part-rows")
    target_rows = min(wanted, max_rows // 2)

    reader = Reader(settings, template, points._meta)
    found = scan(chunks, reader, eps, min(SAMPLE_ROWS_PER_PARTITION / target_rows, 1))
    if chosen is None:
        enough = min(MAX_PARTITIONS, PARTITIONS_PER_THREAD * threads)
        target_rows = min(max(target_rows, found.complete_rows // enough), max_rows // 2)
    space = Space.of(settings, eps, columns)
    partitioning = divide(space, found.sample, found.rate, target_rows, max_rows)
    dbscan = LocalDBSCAN(eps, min_pts, settings, found.negative_weights)
    return Plan(chunks, found, partitioning, dbscan, target_rows)


def _resources() -> tuple[int, int]:
    """Return the number of threads, and a task's memory: half of the least that a thread has."""
    try:
        workers = get_client().scheduler_info(n_workers=-1)["workers"].values()
    except ValueError:  # There is no cluster, so Dask's local scheduler will run the tasks.
        workers = []
    threads = sum(worker["nthreads"] for worker in workers) or CPU_COUNT
    shares = [w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]]
    usual = min(shares, default=MEMORY_LIMIT // CPU_COUNT) // 2
    return threads, parse_bytes(dask.config.get("dbscan.task-memory", usual))
