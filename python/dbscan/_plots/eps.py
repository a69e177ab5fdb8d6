"""Drawing the evidence for a choice of eps."""

from typing import Any

import numpy as np
lazy from matplotlib import ticker
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from numpy.typing import NDArray

from dbscan._plots.clusters import axes_or_new
lazy from dbscan._results.sweep import Sweep

_LEGEND_ABOVE: dict[str, Any] = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1),
    "ncols": 2,
    "frameon": False,
    "fontsize": "small",
}


def plot_suggestion(
    distances: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    tried: NDArray[np.float64],
    scores: NDArray[np.float64],
    eps: float,
    unit: str,
    ax: Axes | None,
) -> None:
    """Draw the sorted k-distances, and the score of each eps that was tried."""
    ax = axes_or_new(ax)
    rows = np.flatnonzero(np.isfinite(distances))
    rows = rows[np.argsort(distances[rows])]
    below = np.cumsum(np.ones(len(rows)) if weights is None else weights[rows])
    shares = np.linspace(0, 0.999, 1000)
    curve = distances[rows[np.searchsorted(below, shares * below[-1], side="right")]]
    ax.plot(100 * shares, curve, color="C0", label="core points (k-distances)")
    ax.plot(100 * scores, tried, color="C1", label="agreement with HDBSCAN")
    ax.axhline(eps, color="0.2", linestyle="--", linewidth=1, label=f"suggested, {_rounded(eps)}")
    low = min(curve[0], eps)
    high = min(max(curve[-1], eps), 3 * eps)
    margin = 0.08 * (high - low or eps)
    ax.set(xlabel="share (%)", xlim=(-1, 101), ylim=(max(low - margin, 0), high + margin))
    label_eps(ax.yaxis, unit)
    ax.legend(**_LEGEND_ABOVE)


def plot_sweep(sweep: Sweep, ax: Axes | None) -> Axes:
    """The three counts share one scale, which is linear up to 10 and logarithmic beyond."""
    ax = axes_or_new(ax)
    eps, n_clusters, n_core, n_noise = sweep.eps, sweep.n_clusters, sweep.n_core, sweep.n_noise
    order = np.argsort(eps)
    ax.plot(eps[order], n_clusters[order], ".-", color="C0", label="clusters")
    ax.plot(eps[order], n_core[order], color="C2", label="core points")
    ax.plot(eps[order], n_noise[order], color="0.55", label="noise points")
    ax.set_yscale("symlog", linthresh=10)
    top = int(np.maximum(n_core, n_noise).max(initial=10))
    ticks = [
        0,
        *([2, 4, 6, 8] if top < 1000 else [5]),
        *(10**power for power in range(1, len(str(top)))),
    ]
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    if eps.size and np.median(eps) < eps.max() / 3:  # They were spaced by ratio.
        ax.set_xscale("log")
    label_eps(ax.xaxis, sweep.unit)
    ax.set(ylabel="count", ylim=(-0.3, 1.5 * top))
    ax.grid(alpha=0.25)
    shares = ax.twinx()
    shares.plot(eps[order], sweep.largest_share[order], "--", color="C1", label="largest cluster")
    shares.set_ylabel("largest cluster's share of the rows", color="C1")
    shares.set_ylim(-0.02, 1.02)
    shares.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(handles=[*ax.lines[-3:], *shares.lines], **_LEGEND_ABOVE)
    return ax


def label_eps(axis: Axis, unit: str) -> None:
    """Few and plain numbers: on a short logarithmic axis, Matplotlib's own run into each other."""
    axis.set_label_text(f"eps ({unit})" if unit else "eps")
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1, 2, 5) if high < 50 * low else (1, 3) if high < 1000 * low else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=7))
        axis.set_minor_formatter(ticker.NullFormatter())
    else:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,.9g}")


def _rounded(value: float) -> str:
    """Three digits, and no exponent below a million."""
    return f"{float(f'{value:.3g}'):,g}"
