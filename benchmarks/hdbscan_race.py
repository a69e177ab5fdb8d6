"""HDBSCAN, from points to labels: beside its fastest peers, and alone on awkward or large input."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import exact
import hdbscan_peers
import solo
import synthetic
from contestants import set_up
from hdbscan_answer import answer
from hdbscan_peers import MIN_CLUSTER_SIZE
from measuring import Measurement, OverTimeError, in_fresh_process, measure
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload, catalogue, memory_bound

MIN_PTS = 10
WORKLOADS = (
    *("small-2d", "blobs-2d", "blobs-3d", "autzen", "geonames", "blobs-5d", "shuttle"),
    *("blobs-16d", "letter", "mnist", "embed-384d"),
)
MOST_ROWS = {"embed-384d": 20_000}
MOST_PLSCAN_DIMS = 3  # It is never the faster of the two peers in more.
AWKWARD = ("plain", "far-outliers", "heavy-tails", "one-place", "1000-places", "half-repeats")
HEADER = (
    *("Workload", "Rows x columns", "Our ms", "Fastest peer", "Its ms", "Speed-up", "Our MB"),
    *("Bound MB", "Its MB", "Clusters", "Our labels", "quitefastmst's misplaced rows"),
)


def ours(workload: Workload, threads: int | None = None) -> np.ndarray:
    import dbscan

    points, _, min_pts, metric = workload
    return dbscan.hdbscan(points, MIN_CLUSTER_SIZE, min_pts, metric=metric, threads=threads)


def bound(rows: int, dims: int) -> float:
    return memory_bound(rows, dims) + rows * (96 + 8 * MIN_PTS) / 1e6


def race(settings: Settings) -> None:
    builders = catalogue(settings.data)
    chosen = settings.choose({name: builders[name] for name in WORKLOADS})
    python = set_up(hdbscan_peers.ENVIRONMENT, settings.cache, hdbscan_peers.INSTALLS)
    wrong = []

    def rows() -> Iterator[list[str]]:
        for name, build in chosen.items():
            try:
                workload = build()._replace(min_pts=MIN_PTS)
            except FileNotFoundError as error:
                print(f"Skipping {name}: {error}", file=sys.stderr)
                continue
            workload = workload.head(settings.rows(MOST_ROWS.get(name, len(workload.points))))
            cells, misplaced = _run_heat(workload, python, settings)
            if misplaced:
                wrong.append(name)
            yield [name, *cells]

    print_table(HEADER, rows())
    if wrong:
        raise SystemExit(f"Our labels are wrong on {', '.join(wrong)}")


def _run_heat(workload: Workload, python: Path, settings: Settings) -> tuple[list[str], int]:
    labels = answer(workload, python, settings.cache / "answers")
    right = exact.Answer(labels, labels >= 0)
    our = in_fresh_process(_time_ours, workload, settings.budget)
    misplaced = exact.misplaced_rows(our.result, right)
    peers = dict(_time_peers(workload, python, settings))
    fastest = ["none finished", "", "", ""]
    if peers:
        name = min(peers, key=lambda name: peers[name].seconds)
        seconds, megabytes, _ = peers[name]
        fastest = [name, milliseconds(seconds), ratio(seconds, our.seconds), f"{megabytes:,.0f}"]
    theirs = peers.get("quitefastmst")
    shape = workload.points.shape
    return [
        *("{:,} x {}".format(*shape), milliseconds(our.seconds), *fastest[:3]),
        *(f"{our.megabytes:,.0f}", f"{bound(*shape):,.0f}", fastest[3], f"{labels.max() + 1:,}"),
        f"**{misplaced:,} wrong**" if misplaced else "exact",
        f"{exact.misplaced_rows(theirs.result, right):,}" if theirs else "",
    ], misplaced


def _time_ours(workload: Workload, budget: float) -> Measurement:
    ours(workload.head(100))
    return measure(partial(ours, workload), budget)


def _time_peers(
    workload: Workload, python: Path, settings: Settings
) -> Iterator[tuple[str, Measurement]]:
    for name in hdbscan_peers.PEERS:
        if name == "fast_plscan" and workload.euclidean_dims > MOST_PLSCAN_DIMS:
            continue
        try:
            arguments = name, workload, settings.budget, settings.cap
            yield name, in_fresh_process(hdbscan_peers.time_peer, *arguments, python=python)
        except OverTimeError:
            print(f"{name} took over {settings.cap:g} seconds", file=sys.stderr)


def cases(settings: Settings) -> solo.Builders:
    """Awkward inputs, then blobs of growing size, and then many wide rows."""

    def at_min_pts(build: Callable[[], Workload]) -> Workload:
        return build()._replace(min_pts=MIN_PTS)

    def blobs(rows: int, dims: int) -> Workload:
        return Workload(synthetic.blobs(settings.rows(rows), dims), 1, MIN_PTS)

    def embeddings() -> Workload:
        return Workload(synthetic.embeddings(settings.rows(200_000), 384), 1, MIN_PTS, "cosine")

    awkward = {
        name: partial(at_min_pts, build)
        for name, build in solo.cliffs(settings).items()
        if name.startswith((*AWKWARD, "lattice", "line"))
    }
    growing = {
        f"blobs-{dims}d-2e{power}": partial(blobs, 2 * 10**power, dims)
        for dims in (2, 3)
        for power in (5, 6, 7)
    }
    return awkward | growing | {"embed-384d-2e5": embeddings}


alone = partial(solo.run, cases, adapter=ours, bound=bound)
