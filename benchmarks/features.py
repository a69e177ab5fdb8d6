"""Sparse rows and bits: a race against libraries that list close pairs, and ours alone."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

import feature_data
import feature_peers
from contestants import set_up
from feature_checks import faults
from measuring import in_fresh_process, measure
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload

Suite = Callable[[Settings], feature_data.Builders]

HEADER = ("Workload", "Rows", "Our ms", "MB", "Bound MB", "Clusters", "Noise", "Faults")
PEER_HEADER = ("Peer", "Its ms", "We are faster by")


def race(settings: Settings) -> None:
    _run(feature_data.raced, settings, with_peers=True)


def alone(settings: Settings) -> None:
    _run(feature_data.alone, settings, with_peers=False)


def memory_bound(points: Any) -> float:
    """The megabytes that a call may use beyond its input."""
    rows, columns = points.shape
    own = 24 * points.nnz + 16 * columns if sparse.issparse(points) else 3 * points.nbytes
    return float(16 + (64 * rows + own) / 1e6)


def _run(suite: Suite, settings: Settings, *, with_peers: bool) -> None:
    wrong = []

    def rows() -> Iterator[list[str]]:
        for name, build in settings.choose(suite(settings)).items():
            try:
                workload = build()
            except FileNotFoundError as error:
                print(f"Skipping {name}: {error}", file=sys.stderr)
                continue
            seconds, cells = in_fresh_process(_time_ours, workload, settings)
            if cells[-1] != "0":
                wrong.append(name)
            if with_peers:
                peer, theirs = _time_peer(workload, settings)
                cells += [peer, milliseconds(theirs), ratio(theirs, seconds)]
            yield [name, *cells]

    print_table(HEADER + PEER_HEADER if with_peers else HEADER, rows())
    if wrong:
        raise SystemExit(f"Wrong labels for {', '.join(wrong)}")


def _time_ours(workload: Workload, settings: Settings) -> tuple[float, list[str]]:
    import dbscan

    given, eps, min_pts, metric = workload
    points = given if sparse.issparse(given) else dbscan.Bits(given)
    dbscan.cluster(points[:100], eps, min_pts, metric=metric)
    seconds, megabytes, labels = measure(
        lambda: dbscan.cluster(points, eps, min_pts, metric=metric), settings.budget, settings.cap
    )
    core = dbscan.cluster(points, eps, min_pts, metric=metric, border="noise") >= 0
    return seconds, [
        f"{len(labels):,}",
        milliseconds(seconds),
        f"{megabytes:,.0f}",
        f"{memory_bound(given):,.0f}",
        f"{labels.max() + 1:,}",
        f"{np.count_nonzero(labels < 0):,}",
        str(faults(workload, labels, core)),
    ]


def _time_peer(workload: Workload, settings: Settings) -> tuple[str, float]:
    arguments: list[Any] = [workload, settings.budget]
    adapter: Callable[..., float]
    if workload.metric == "cosine":
        name, adapter = "sp_matmul_rs", feature_peers.sp_matmul
    elif workload.metric == "jaccard":
        name, adapter = "FPSim2", feature_peers.fpsim2
        arguments += [feature_data.real_file(settings, "molecules.npz"), settings.cache]
    else:
        name, adapter = "faiss", feature_peers.faiss_multi_hash
    python = set_up(name, settings.cache, feature_peers.INSTALLS[name])
    return name, in_fresh_process(adapter, *arguments, python=python)
