"""The race as a picture: speed-up and memory, a row for each workload."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from measuring import Measurement
from tables import ratio
from workloads import memory_bound

OURS, PEER, LOSS = "#1f6fb2", "#9a9a9a", "#c8452f"


class Bar(NamedTuple):
    workload: str
    ours: Measurement
    peer_name: str
    peer: Measurement
    shape: tuple[int, int]


def draw_chart(bars: list[Bar], path: Path) -> None:
    picture = Figure(figsize=(10, 1.5 + 0.27 * len(bars)), layout="constrained")
    speed, memory = picture.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    _draw_speed(speed, bars)
    _draw_memory(memory, bars)
    speed.set_ylim(len(bars) - 0.4, -0.6)
    for axes in (speed, memory):
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter("")
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    picture.legend(loc="outside lower right", ncols=3, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.savefig(path, dpi=130)


def _draw_speed(axes: Axes, bars: list[Bar]) -> None:
    speed_ups = np.array([bar.peer.seconds / bar.ours.seconds for bar in bars])
    names = [bar.workload for bar in bars]
    axes.barh(names, speed_ups - 1, left=1, color=np.where(speed_ups < 1, LOSS, OURS))
    for row, (bar, speed_up) in enumerate(zip(bars, speed_ups, strict=True)):
        text = f" {ratio(bar.peer.seconds, bar.ours.seconds)}  ({bar.peer_name})"
        axes.text(max(speed_up, 1), row, text, va="center", fontsize=9)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", title="Times faster than the fastest peer")
    low, high = speed_ups.min(initial=1), speed_ups.max(initial=2)
    axes.set_xlim(low, high * (high / low) ** 0.35)  # Room for the longest bar's text.


def _draw_memory(axes: Axes, bars: list[Bar]) -> None:
    rows = range(len(bars))
    ours = [max(bar.ours.megabytes, 1) for bar in bars]
    peers = [max(bar.peer.megabytes, 1) for bar in bars]
    bounds = [memory_bound(*bar.shape) for bar in bars]
    axes.hlines(rows, ours, peers, color="#dddddd", zorder=0)
    axes.scatter(peers, rows, color=PEER, label="fastest peer")
    axes.scatter(ours, rows, color=OURS, label="dbscan-exact")
    axes.scatter(bounds, rows, color="black", marker="|", label="our memory bound")
    axes.set(xscale="log", title="Extra peak memory", xlabel="MB (less than 1 is shown as 1)")
