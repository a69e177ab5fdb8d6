"""Our library against its peers: time, memory and labels, a workload at a time."""

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

import exact
from chart import Bar, draw_chart
from contestants import PEERS, set_up, time_ours, time_peer
from measuring import Measurement, OverTimeError, RunError
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import Workload, catalogue, dimension_series, memory_bound

HEADER = (
    *("Workload", "Rows x columns", "Our ms", "Fastest peer", "Its ms", "Speed-up"),
    *("Our MB", "Bound MB", "Its MB", "Our labels"),
)


class Heat(NamedTuple):
    """One workload's results. Each measurement's result is its count of wrong rows."""

    name: str
    shape: tuple[int, int]
    ours: Measurement
    finishers: dict[str, Measurement]
    dropouts: dict[str, str]

    @property
    def fastest(self) -> str:
        return min(self.finishers, key=lambda peer: self.finishers[peer].seconds)


def main_suite(settings: Settings) -> None:
    _race(catalogue(settings.data), settings)


def dimensions_suite(settings: Settings) -> None:
    _race(dimension_series(settings.rows(20_000)), settings)


def _race(builders: Mapping[str, Callable[[], Workload]], settings: Settings) -> None:
    chosen = settings.choose(builders)
    heats: list[Heat] = []

    def summaries() -> Iterator[list[str]]:
        for name, build in chosen.items():
            try:
                workload = build()
            except FileNotFoundError as error:
                print(f"Skipping {name}: {error}", file=sys.stderr)
                continue
            rows = settings.rows(len(workload.points))
            heats.append(_run_heat(name, workload.head(rows), settings))
            yield _summary(heats[-1])

    print_table(HEADER, summaries())
    print_table(("Workload", "Peer", "ms", "MB", "Misplaced rows"), _peer_rows(heats))
    bars = [
        Bar(heat.name, heat.ours, heat.fastest, heat.finishers[heat.fastest], heat.shape)
        for heat in heats
        if heat.finishers
    ]
    if bars:
        draw_chart(bars, settings.chart)
        print(f"The chart is in {settings.chart}", file=sys.stderr)
    if wrong := [heat.name for heat in heats if heat.ours.result]:
        raise SystemExit(f"Our labels are wrong on {', '.join(wrong)}")


def _run_heat(name: str, workload: Workload, settings: Settings) -> Heat:
    right = exact.answer(workload, settings.cache / "answers")
    ours = time_ours(workload, settings.budget)
    ours = ours._replace(result=np.count_nonzero(ours.result != right.labels))
    heat = Heat(name, workload.points.shape, ours, {}, {})

    cap = settings.cap
    for peer in _entrants(workload, settings):
        try:
            run = time_peer(peer, set_up(peer, settings.cache), workload, settings.budget, cap)
        except OverTimeError:
            heat.dropouts[peer] = f"over {milliseconds(cap)}"
        except RunError as error:
            heat.dropouts[peer] = f"failed: {error}"
        else:
            heat.finishers[peer] = run._replace(result=exact.misplaced_rows(run.result, right))
            if not settings.peers:
                # The slack is for a first call, which pays for fresh memory.
                cap = min(cap, 1.1 * run.seconds + 0.3)
    return heat


def _entrants(workload: Workload, settings: Settings) -> list[str]:
    dims = workload.euclidean_dims
    if settings.peers:
        return [name for name in settings.peers if dims in PEERS[name].takes_dims]
    return [name for name in PEERS if dims in PEERS[name].can_win_dims]


def _summary(heat: Heat) -> list[str]:
    peer_time, peer_memory = ["none finished", "", ""], ""
    if heat.finishers:
        best = heat.finishers[heat.fastest]
        speed_up = ratio(best.seconds, heat.ours.seconds)
        peer_time = [heat.fastest, milliseconds(best.seconds), speed_up]
        peer_memory = f"{best.megabytes:,.0f}"
    return [
        heat.name,
        "{:,} x {}".format(*heat.shape),
        milliseconds(heat.ours.seconds),
        *peer_time,
        f"{heat.ours.megabytes:,.0f}",
        f"{memory_bound(*heat.shape):,.0f}",
        peer_memory,
        f"**{heat.ours.result:,} wrong**" if heat.ours.result else "exact",
    ]


def _peer_rows(heats: list[Heat]) -> Iterator[list[str]]:
    for heat in heats:
        for peer, (seconds, megabytes, misplaced) in heat.finishers.items():
            yield [heat.name, peer, milliseconds(seconds), f"{megabytes:,.0f}", f"{misplaced:,}"]
        for peer, reason in heat.dropouts.items():
            yield [heat.name, peer, reason, "", ""]
