"""Check a call, look at the data once, and decide how to divide the work."""

from typing import Any, NamedTuple

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import get_client
from distributed.system import MEMORY_LIMIT

from dbscan._dask.chunks import Chunk, Reader, count_columns, list_chunks
from dbscan._dask.part import Engine
from dbscan._dask.partition import Limits, Partition, partition
from dbscan._dask.space import Space
from dbscan._dask.survey import Survey, survey
from dbscan._inputs.settings import check_count, check_eps, check_settings

UNSUPPORTED = {
    "times": "add time as a scaled column, or call points.compute() first",
    "time_eps": "add time as a scaled column, or call points.compute() first",
    "groups": "cluster each group with groupby, or call points.compute() first",
    "threads": "each task has one thread, so set the workers and their threads in Dask",
    "progress": "watch Dask's dashboard, or use distributed.progress",
}

PART_BYTES = 320_000_000  # A task's memory for the usual part: about 2 million rows in 2-D.
# Past either count, parts grow as far as memory allows, to keep the graph small.
MOST_PARTS, PARTS_A_THREAD = 256, 6
SAMPLE_A_PART = 512


class Plan(NamedTuple):
    chunks: list[Chunk]
    survey: Survey
    partition: Partition
    engine: Engine
    part_rows: int


def plan(points: Any, eps: Any, min_pts: Any, *, weights: Any = None, **options: Any) -> Plan:
    for name, way_out in UNSUPPORTED.items():
        value = options.pop(name, None)
        if value is not None and value is not False:
            raise ValueError(f"{name} is not supported when points is a Dask collection; {way_out}")
    eps, min_pts = check_eps(eps), check_count(min_pts, "min_pts")
    settings = check_settings(**options)
    if settings.metric == "precomputed":
        raise ValueError(
            "metric='precomputed' is not supported when points is a Dask collection; "
            "pass coordinates, or call points.compute() first"
        )
    columns = count_columns(points, settings)

    # A task holds the coordinates as they arrive, joined, and in the engine's index.
    row_bytes = 24 * columns + 96 + (0 if weights is None else 32)
    threads, task_memory = _resources()
    most = max(task_memory // row_bytes, 2)
    chosen = dask.config.get("dbscan.part-rows", None)
    aim = PART_BYTES // row_bytes + 1 if chosen is None else check_count(chosen, "dbscan.part-rows")
    aim = min(aim, most // 2)

    chunks = list_chunks(points, weights)
    found = survey(chunks, Reader(settings, eps, columns), min(SAMPLE_A_PART / aim, 1))
    if chosen is None:
        enough = min(MOST_PARTS, PARTS_A_THREAD * threads)
        aim = min(max(aim, found.usable_rows // enough), most // 2)
    parts = partition(Space.of(settings, eps, columns), found.sample, found.rate, Limits(aim, most))
    return Plan(chunks, found, parts, Engine(eps, min_pts, settings, found.negative_weights), aim)


def _resources() -> tuple[int, int]:
    """The threads that run tasks, and a task's bytes: half of the least that a thread has."""
    try:
        workers = get_client().scheduler_info(n_workers=-1)["workers"].values()
    except ValueError:  # There is no cluster, so Dask's local scheduler will run the tasks.
        workers = []
    threads = sum(worker["nthreads"] for worker in workers) or CPU_COUNT
    shares = [w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]]
    usual = min(shares, default=MEMORY_LIMIT // CPU_COUNT) // 2
    return threads, parse_bytes(dask.config.get("dbscan.task-memory", usual))
