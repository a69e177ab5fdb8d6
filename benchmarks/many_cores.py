"""An upper bound on the speed-up on 64 cores, from the schedule of 64 threads run on one core."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cpp_programs import build_program
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload, catalogue, large_blobs

CORES = 64
CALLS = 7

# Whether glibc keeps freed memory for the next call or returns it to the system is a matter of
# luck. It changes the serial time, so each way is forced in turn.
MEMORY = {
    "kept": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x7fffffff",
    "returned": "glibc.malloc.mmap_threshold=0x100000",
}

Call = list[list[float]]  # A line of output: see cpp/many_cores.cpp.


class Loop(NamedTuple):
    """The CPU seconds of one parallel loop, and of the serial work before it."""

    serial: float
    work: float
    longest_piece: float


def suite(settings: Settings) -> None:
    program = build_program("many_cores", settings)
    known = catalogue(settings.data)
    workloads = {
        "blobs-2d-large": large_blobs,
        **{name: known[name] for name in ("blobs-3d", "blobs-8d", "embed-384d")},
    }
    print_table(
        [
            "Workload",
            "Rows x columns",
            "Memory",
            "One thread, ms",
            "Serial, ms",
            "Loops, ms",
            "Bound",
        ],
        (
            [name, *cells(program, make().head(20_000) if settings.quick else make(), memory)]
            for name, make in settings.choose(workloads).items()
            for memory in MEMORY
        ),
    )


def cells(program: Path, workload: Workload, memory: str) -> list[str]:
    # The two schedules take turns, because the speed of a shared machine drifts.
    calls = run_schedules(program, workload, memory, [1, CORES] * CALLS)
    alone = sum(loop.serial + loop.work for loop in median_loops(calls[::2]))
    loops = median_loops(calls[1::2])
    serial = sum(loop.serial for loop in loops)
    parallel = sum(max(loop.work / CORES, loop.longest_piece) for loop in loops)
    rows, columns = workload.points.shape
    times = map(milliseconds, (alone, serial, parallel))
    return [f"{rows:,} x {columns}", memory, *times, ratio(alone, serial + parallel)]


def run_schedules(
    program: Path, workload: Workload, memory: str, thread_counts: list[int]
) -> list[Call]:
    points, eps, min_pts, metric = workload
    with tempfile.NamedTemporaryFile() as file:
        points.tofile(file.name)
        arguments = (points.dtype, points.shape[1], metric, eps, min_pts, *thread_counts)
        output = subprocess.check_output(
            [program, file.name, *map(str, arguments)],
            env=os.environ | {"GLIBC_TUNABLES": MEMORY[memory]},
        )
    return [json.loads(line) for line in output.splitlines()]


def median_loops(calls: list[Call]) -> list[Loop]:
    """Calls with one thread count have the same pieces. Each piece gets its median time."""
    medians = [np.median(loop, axis=0) for loop in zip(*calls, strict=True)]
    return [Loop(times[0], times[1:].sum(), times[1:].max(initial=0)) for times in medians]
