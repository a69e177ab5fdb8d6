"""Drawing the condensed tree. Each cluster hangs from its parent, and narrows as rows leave it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dbscan._engine import NO_CLUSTER
from dbscan._plots.clusters import axes_or_new, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

_STEPS = 300  # An outline changes its width at this many heights at most.
_THINNEST = 1 / 2000  # Below a selected cluster, those under this share of the width are left out.
_NUMBERED, _NUMBER_GAP = 12, 1 / 22  # The numbers keep this share of the width apart.
_GREY = (0.72, 0.72, 0.72)


def plot_condensed_tree(
    clusters: NDArray[np.void],
    last_cluster: NDArray[np.uint32],
    exit_eps: Floats,
    labels: NDArray[np.int64],
    weights: Floats | None,
    ax: Axes | None,
) -> Axes:
    """`clusters` is the engine's condensed tree, and the other arrays have one value a row."""
    ax = axes_or_new(ax)
    counts = np.bincount(labels + 1, minlength=1)
    plural = "" if len(counts) == 2 else "s"
    ax.set_title(f"{len(counts) - 1:,} cluster{plural} selected, {counts[0]:,} noise")
    ax.set(xlabel="rows" if weights is None else "weight", ylabel="eps", yscale="log")
    ax.xaxis.set_major_formatter("{x:,.10g}")
    if len(clusters) == 0:
        return ax

    from matplotlib.collections import PolyCollection
    from matplotlib.ticker import LogLocator

    centres, inherited, width = _lay_out(clusters)
    heights = _heights(clusters)
    shown = np.flatnonzero(
        (clusters["label"] >= 0) | (inherited < 0) | (clusters["size"] >= _THINNEST * width)
    )
    losses = _losses(shown, last_cluster, exit_eps, weights, heights)
    outlines = [
        _outline(clusters[i], centres[i], *loss, heights)
        for i, loss in zip(shown, losses, strict=True)
    ]
    colours = np.array([*cluster_colours(counts[1:]), _GREY])[inherited[shown]]
    below_selected = (inherited[shown] >= 0) & (clusters["label"][shown] < 0)
    colours[below_selected] = 0.55 + 0.45 * colours[below_selected]
    # An edge in the same colour keeps a cluster visible when it is thinner than a pixel.
    shapes = PolyCollection(outlines, facecolors=colours, edgecolors=colours, linewidths=0.3)
    ax.add_collection(shapes, autolim=False)
    ax.set(xlim=(-0.01 * width, 1.01 * width), ylim=(heights[0], heights[-1]))
    narrow = heights[-1] / 1000 < heights[0]
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,)))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    ax.tick_params(axis="y", which="minor", labelleft=False)
    _add_numbers(ax, clusters, centres, width, heights)
    return ax


def _lay_out(clusters: NDArray[np.void]) -> tuple[Floats, NDArray[np.int64], float]:
    """Each cluster's centre, the label that it has or inherits, and the width of the whole tree.

    Children stand side by side under the middle of their parent, the largest on the left.
    """
    count, sizes = len(clusters), clusters["size"]
    parents = np.minimum(clusters["parent"], count).astype(np.intp)  # The roots share one parent.
    totals = np.bincount(parents, sizes, count + 1)
    order = np.lexsort([-sizes, parents])
    offsets = np.empty(count)
    offsets[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    offsets -= (np.cumsum(totals) - totals / 2)[parents]
    centres, labels = [*offsets.tolist(), totals[-1] / 2], [*clusters["label"].tolist(), -1]
    for child, parent in enumerate(parents.tolist()):
        centres[child] += centres[parent]
        labels[child] = max(labels[child], labels[parent])
    return np.array(centres[:-1]), np.array(labels[:-1]), totals[-1]


def _heights(clusters: NDArray[np.void]) -> Floats:
    """Rising values of eps, evenly spaced by ratio, that span all but the tips of a few leaves."""
    eps = np.append(clusters["end_eps"], clusters["birth_eps"])
    eps = eps[(eps > 0) & np.isfinite(eps)]
    if eps.size == 0:
        eps = np.ones(1)
    births = clusters["birth_eps"][clusters["label"] >= 0]
    low = min(np.quantile(eps, 0.002, method="lower"), births.min(initial=np.inf))
    return np.geomspace(low / 1.5, min(eps.max(), 1e307) * 1.5, _STEPS)


def _losses(
    shown: NDArray[np.intp],
    last_cluster: NDArray[np.uint32],
    exit_eps: Floats,
    weights: Floats | None,
    heights: Floats,
) -> list[tuple[Floats, Floats]]:
    """For each cluster shown, the falling heights at which it loses rows, and how many at each."""
    rows = last_cluster != NO_CLUSTER
    steps = _STEPS - 1 - np.searchsorted(heights[:-1], exit_eps[rows])
    keys, places = np.unique(last_cluster[rows] * np.int64(_STEPS) + steps, return_inverse=True)
    lost = np.bincount(places, None if weights is None else weights[rows]).astype(np.float64)
    eps = heights[::-1][keys % _STEPS]
    starts, ends = np.searchsorted(keys // _STEPS, [shown, shown + 1])
    return [(eps[start:end], lost[start:end]) for start, end in zip(starts, ends, strict=True)]


def _outline(cluster: np.void, centre: float, eps: Floats, lost: Floats, heights: Floats) -> Floats:
    """A staircase down the right side, and its mirror image back up the left."""
    bottom, top = np.clip([cluster["end_eps"], cluster["birth_eps"]], heights[0], heights[-1])
    y = np.concatenate([[top], np.clip(eps, bottom, top).repeat(2), [bottom]])
    half = (cluster["size"] - np.append(0, np.cumsum(lost))).repeat(2) / 2
    return np.column_stack([centre + np.append(half, -half[::-1]), np.append(y, y[::-1])])


def _add_numbers(
    ax: Axes, clusters: NDArray[np.void], centres: Floats, width: float, heights: Floats
) -> None:
    """Number the largest selected clusters at their birth, where there is room."""
    selected = np.flatnonzero(clusters["label"] >= 0)
    taken: list[float] = []
    for i in selected[np.argsort(-clusters["size"][selected], kind="stable")[:_NUMBERED]]:
        if all(abs(centres[i] - other) >= _NUMBER_GAP * width for other in taken):
            taken.append(centres[i])
            ax.annotate(
                str(clusters["label"][i]),
                (centres[i], min(clusters["birth_eps"][i], heights[-_STEPS // 20])),
                (0, 3),
                textcoords="offset points",
                size=8,
                ha="center",
                va="bottom",
                bbox={"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85},
            )
