"""Drawing the evidence for a choice of eps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan._plots.clusters import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from dbscan._results.sweep import Sweep

_LEGEND_ABOVE: dict[str, Any] = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1),
    "ncols": 4,
    "frameon": False,
    "fontsize": "small",
}


def plot_suggestion(
    shares: NDArray[np.float64],
    curve: NDArray[np.float64],
    knee: float | None,
    paired: dict[float, float],
    eps: float,
    ax: Axes | None,
) -> None:
    """Draw the sorted k-distances, and the share of pairs in one cluster at each eps tried."""
    ax = axes_or_new(ax)
    ax.plot(100 * shares, curve, color="C0", label="points that are core (sorted k-distances)")
    if knee is not None:
        share = shares[np.searchsorted(curve, knee)]
        ax.plot(100 * share, knee, "o", color="C0", label=f"knee, {_rounded(knee)}")
    percentages = [100 * share for share in paired.values()]
    ax.plot(percentages, list(paired), ".-", color="C1", label="pairs that share a cluster")
    ax.axhline(eps, color="0.2", linestyle="--", linewidth=1, label=f"suggested, {_rounded(eps)}")
    ax.set(xlabel="share (%)", ylabel="eps", xlim=(-1, 101), ylim=(0, 1.05 * max(paired)))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize="small")


def plot_sweep(sweep: Sweep, ax: Axes | None) -> Axes:
    """The three counts share one scale, which is linear up to 10 and logarithmic beyond."""
    ax = axes_or_new(ax)
    eps, n_clusters, n_core, n_noise = sweep.eps, sweep.n_clusters, sweep.n_core, sweep.n_noise
    order = np.argsort(eps)
    ax.plot(eps[order], n_clusters[order], ".-", color="C0", label="clusters")
    ax.plot(eps[order], n_core[order], color="C2", label="core points")
    ax.plot(eps[order], n_noise[order], color="0.55", label="noise points")
    ax.set_yscale("symlog", linthresh=10)
    top = max(10, n_core.max(initial=0), n_noise.max(initial=0))
    ticks = [0, 2, 4, 6, 8, *(10**power for power in range(1, len(str(top))))]
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    if eps.size and np.median(eps) < eps.max() / 3:  # They were spaced by ratio.
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="eps", ylabel="count", ylim=(-0.3, 1.5 * top))
    ax.grid(alpha=0.25)
    shares = ax.twinx()
    shares.plot(eps[order], sweep.largest_share[order], "--", color="C1", label="largest cluster")
    shares.set_ylabel("largest cluster's share of the rows", color="C1")
    shares.set_ylim(-0.02, 1.02)
    shares.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(handles=[*ax.lines[-3:], *shares.lines], **_LEGEND_ABOVE)
    return ax


def _rounded(value: float) -> str:
    """Three digits, and no exponent below a million."""
    return f"{float(f'{value:.3g}'):,g}"
