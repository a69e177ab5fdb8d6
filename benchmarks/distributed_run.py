"""`dbscan.cluster` on Dask beside one call in memory.

    python benchmarks/distributed_run.py speed    # 50 million points, held by the workers
    python benchmarks/distributed_run.py memory   # 200 million on disk, more than workers can hold

The first is timed from persisted points to persisted labels, and the second from Zarr files to Zarr
files. Both fail unless every label equals the in-memory one. That check takes about 70 bytes of
memory a point, before the workers start. The files and the spill take about 80 bytes of disk.
"""

import argparse
import logging
import math
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dask.array as da
import numpy as np
import zarr
from dask.base import compute
from dask.delayed import Delayed, delayed
from distributed import Client, LocalCluster, wait

import dbscan
import synthetic
from dbscan._dask.arrays import Rows
from dbscan._dask.shuffle import KEPT, Messages
from measuring import in_fresh_process, measure
from tables import figure, print_table, ratio

CHUNK_ROWS = 2_000_000
MIN_PTS = {"blobs": 10, "uniform": 5}


class Preset(NamedTuple):
    millions: float
    worker_memory: str
    repeats: int
    source: str


PRESETS = {"speed": Preset(50, "4GB", 3, "workers"), "memory": Preset(200, "1.5GB", 1, "files")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run", choices=PRESETS)
    parser.add_argument("--millions", type=float, help="of points")
    parser.add_argument("--worker-memory", help="each worker's limit, such as 1.5GB")
    parser.add_argument("--repeats", type=int, help="timed runs on Dask; the median is shown")
    parser.add_argument("--source", choices=["workers", "files"], help="of points; labels go there")
    parser.add_argument("--workers", type=int, default=2, help="of one thread each; default 2")
    parser.add_argument("--workloads", nargs="+", choices=MIN_PTS, default=list(MIN_PTS))
    parser.add_argument("--folder", type=Path, help="for the files, which are deleted afterwards")
    options = parser.parse_args()
    for name, value in PRESETS[options.run]._asdict().items():
        if getattr(options, name) is None:
            setattr(options, name, value)

    print(
        f"{options.millions:g} million 2-D points ({options.millions * 16:,.0f} MB); "
        f"{options.workers} workers of {options.worker_memory}; from and to {options.source}\n"
    )
    header = ["Workload", "Clusters", "In memory, s", "Dask, s", "Ratio", "Partitions"]
    header += ["Ghost share", "Worker peak, MB", "Client and scheduler peak, MB"]
    print_table(header, (table_row(name, options) for name in options.workloads))


def table_row(name: str, options: argparse.Namespace) -> list[object]:
    rows = round(options.millions * 1e6)
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary)
        eps, local_seconds = in_fresh_process(run_in_memory, name, rows, options.workers, folder)
        with (
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                memory_limit=options.worker_memory,
                host="127.0.0.1",
                dashboard_address=None,
                local_directory=str(folder),
                silence_logs=logging.ERROR,
            ) as cluster,
            Client(cluster) as client,
        ):
            points, workers = da.from_zarr(folder / "points"), client.nthreads().keys()
            if options.source == "workers":
                points = points.persist()
                wait(points)
            times = []
            for _ in range(options.repeats):
                labels = None  # Or else Dask would reuse the last run's.
                time.sleep(1)
                seconds, labels = run_on_dask(points, eps, MIN_PTS[name], options.source, folder)
                times.append(seconds)
            if client.nthreads().keys() != workers:
                sys.exit("A worker was restarted, so its peak memory is not known.")
            worker_peak, own_peak = max(client.run(peak_megabytes).values()), peak_megabytes()
            if wrong := (labels != da.from_zarr(folder / "expected")).sum().compute():
                sys.exit(f"{name}: {wrong:,} labels differ from the in-memory result.")
            clusters = labels.max().compute() + 1
            sent = count_rows_sent(dbscan.cluster(points, eps, MIN_PTS[name]))
    seconds = statistics.median(times)
    timing = [figure(local_seconds), figure(seconds), ratio(seconds, local_seconds)]
    partitions = [len(sent), f"{sent.total() / rows - 1:.2%}"]
    return [name, f"{clusters:,}", *timing, *partitions, figure(worker_peak), figure(own_peak)]


def count_rows_sent(labels: da.Array) -> Counter[int]:
    """The rows that each partition gets, ghost points included. This routes them all again."""

    @delayed
    def count(messages: Messages[list[Rows]]) -> Counter[int]:
        sent = ((to, pieces) for (_, to), pieces in messages.items() if to != KEPT)
        return Counter({to: sum(len(rows.offsets) for rows in pieces) for to, pieces in sent})

    routed = [key for key in labels.dask if key[0].startswith("dbscan-route")]
    counts = [count(Delayed(key, labels.dask, layer=labels.name)) for key in routed]
    return sum(compute(*counts), Counter())


def run_in_memory(name: str, rows: int, threads: int, folder: Path) -> tuple[float, float]:
    """Save the points and their labels. Returns eps, and the seconds from array to labels."""
    # As many neighbours to a point as in the workloads blobs-2d and uniform-2d.
    if name == "blobs":
        points, eps = synthetic.blobs(rows, 2), 100 / math.sqrt(rows)
    else:
        points, eps = synthetic.uniform(rows, 2, side=math.sqrt(rows)), 1.2
    run = measure(partial(dbscan.cluster, points, eps, MIN_PTS[name], threads=threads), budget=4)
    for file, values in [("points", points), ("expected", run.result)]:
        create(folder / file, values.shape, values.dtype)[:] = values
    return eps, run.seconds


def run_on_dask(
    points: da.Array, eps: float, min_pts: int, source: str, folder: Path
) -> tuple[float, da.Array]:
    """Return the seconds from the call until the labels are stored, and the stored labels."""
    start = time.perf_counter()
    labels = dbscan.cluster(points, eps, min_pts)
    if source == "workers":
        labels = labels.persist()
        wait(labels)
    else:
        labels.to_zarr(create(folder / "labels", labels.shape, labels.dtype))
        labels = da.from_zarr(folder / "labels")
    return time.perf_counter() - start, labels


def create(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> zarr.Array:
    chunks = (CHUNK_ROWS, *shape[1:])
    return zarr.create_array(
        path, shape=shape, dtype=dtype, chunks=chunks, compressors=None, overwrite=True
    )


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    main()
