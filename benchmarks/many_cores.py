"""An upper bound on the speed-up on 64 cores, from the schedule of 64 threads run on one core."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import synthetic
from cpp_programs import build_program
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload, catalogue

CORES = 64
CALLS = 7


class Loop(NamedTuple):
    """The CPU seconds of one parallel loop, and of the serial work before it."""

    serial: float
    work: float
    longest_piece: float


def suite(settings: Settings) -> None:
    program = build_program("many_cores", settings)
    known = catalogue(settings.data)
    workloads = {
        "blobs-2d-large": lambda: Workload(synthetic.blobs(10_000_000, 2), 0.03, 10),
        **{name: known[name] for name in ("blobs-3d", "blobs-8d", "embed-384d")},
    }
    print_table(
        ["Workload", "Rows x columns", "One thread, ms", "Serial, ms", "Loops, ms", "Bound"],
        (
            [name, *cells(program, make().head(20_000) if settings.quick else make())]
            for name, make in settings.choose(workloads).items()
        ),
    )


def cells(program: Path, workload: Workload) -> list[str]:
    alone = sum(loop.serial + loop.work for loop in run_schedule(program, workload, 1))
    loops = run_schedule(program, workload, CORES)
    serial = sum(loop.serial for loop in loops)
    parallel = sum(max(loop.work / CORES, loop.longest_piece) for loop in loops)
    rows, columns = workload.points.shape
    times = map(milliseconds, (alone, serial, parallel))
    return [f"{rows:,} x {columns}", *times, ratio(alone, serial + parallel)]


def run_schedule(program: Path, workload: Workload, threads: int) -> list[Loop]:
    """Every call has the same pieces. Each piece gets its median time over the calls."""
    points, eps, min_pts, metric = workload
    with tempfile.NamedTemporaryFile() as file:
        points.tofile(file.name)
        arguments = (points.dtype, points.shape[1], metric, eps, min_pts, threads, CALLS)
        output = subprocess.check_output([program, file.name, *map(str, arguments)])
    calls = map(json.loads, output.splitlines())
    medians = [np.median(loop, axis=0) for loop in zip(*calls, strict=True)]
    return [Loop(times[0], times[1:].sum(), times[1:].max(initial=0)) for times in medians]
