"""The measured speed-up from more threads, up to all the cores of this machine."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np

import contestants
import hdbscan_race
from measuring import RunError, in_fresh_process, measure
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload, catalogue, large_blobs

type Method = Callable[[Workload, int], np.ndarray]


def suite(settings: Settings) -> None:
    known = catalogue(settings.data) | {"blobs-2d-large": large_blobs}
    few_columns = ("small-2d", "blobs-2d", "blobs-2d-large", "blobs-3d", "tracks", "scan")
    cases = {
        name: (contestants.ours, known[name]) for name in (*few_columns, "blobs-8d", "embed-384d")
    } | {
        f"hdbscan-{name}": (hdbscan_race.ours, known[name])
        for name in ("blobs-2d", "blobs-16d", "embed-384d")
    }
    cores = len(os.sched_getaffinity(0))
    thread_counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
    print_table(
        ["Workload", "Rows x columns", "One thread, ms"]
        + [f"{threads} threads" for threads in thread_counts[1:]],
        (
            [name, *cells(method, make(), thread_counts, settings)]
            for name, (method, make) in settings.choose(cases).items()
        ),
    )


def cells(
    method: Method, workload: Workload, thread_counts: list[int], settings: Settings
) -> list[str]:
    workload = workload.head(settings.rows(len(workload.points)))
    alone, *others = in_fresh_process(time_each, method, workload, thread_counts, settings.budget)
    rows, columns = workload.points.shape
    speed_ups = (ratio(alone, seconds) for seconds in others)
    return [f"{rows:,} x {columns}", milliseconds(alone), *speed_ups]


def time_each(
    method: Method, workload: Workload, thread_counts: list[int], budget: float
) -> list[float]:
    """The seconds of a call at each thread count. The labels must be the same at all of them."""
    method(workload.head(100), 1)  # This takes care of the imports.
    runs = [measure(partial(method, workload, threads), budget) for threads in thread_counts]
    if not all(np.array_equal(run.result, runs[0].result) for run in runs):
        raise RunError("the labels depend on the number of threads")
    return [run.seconds for run in runs]
