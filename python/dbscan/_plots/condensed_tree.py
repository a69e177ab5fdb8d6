"""Drawing the condensed tree. Each cluster hangs from its parent, and narrows as rows leave it."""

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import PolyCollection
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import count_of
from dbscan._plots.clusters import axes_or_new, cluster_colours
from dbscan._plots.eps import label_eps
lazy from dbscan._results.condensed import CondensedTree

type Floats = NDArray[np.float64]

_STEPS = 300  # An outline changes its width at this many heights at most.
_THINNEST = 1 / 2000  # Below a selected cluster, those under this share of the width are left out.
_NUMBERED, _NUMBER_GAP = 12, 1 / 22  # The numbers keep this share of the width apart.
_GREY = (0.8, 0.8, 0.8)


def plot_condensed_tree(tree: CondensedTree, unit: str, ax: Axes | None) -> Axes:
    ax, clusters = axes_or_new(ax), tree.clusters
    counts = np.bincount(tree.labels + 1, minlength=1)
    ax.set_title(f"{count_of(len(counts) - 1, 'cluster')} selected, {counts[0]:,} noise")
    ax.set(xlabel="rows" if tree.weights is None else "weight", ylabel="eps", yscale="log")
    ax.xaxis.set_major_formatter("{x:,.10g}")
    if len(clusters) == 0:
        return ax

    centres, width = _lay_out(clusters)
    heights = _heights(clusters)
    below_selected = (clusters["label"] >= 0) & ~clusters["selected"]
    shown = np.flatnonzero(~below_selected | (clusters["size"] >= _THINNEST * width))
    cluster, step, gain = tree.growth(heights[:-1].searchsorted)
    rows = map(slice, *np.searchsorted(cluster, [shown, shown + 1]), strict=True)
    outlines = [
        _outline(clusters[i], centres[i], heights[step[own]][::-1], gain[own][::-1], heights)
        for i, own in zip(shown, rows, strict=True)
    ]
    colours = np.array([*cluster_colours(counts[1:]), _GREY])[clusters["label"][shown]]
    colours[below_selected[shown]] = 0.55 + 0.45 * colours[below_selected[shown]]
    # An edge in the same colour keeps a cluster visible when it is thinner than a pixel.
    shapes = PolyCollection(outlines, facecolors=colours, edgecolors=colours, linewidths=0.3)
    ax.add_collection(shapes, autolim=False)
    ax.set(xlim=(-0.01 * width, 1.01 * width), ylim=(heights[0], heights[-1]))
    label_eps(ax.yaxis, unit)
    _add_numbers(ax, clusters, centres, width, heights)
    return ax


def _lay_out(clusters: NDArray[np.void]) -> tuple[Floats, float]:
    """Each cluster's centre, and the width of the whole tree.

    Children stand side by side under the middle of their parent, the largest on the left.
    """
    count, sizes = len(clusters), clusters["size"]
    parents = np.minimum(clusters["parent"], count).astype(np.intp)  # The roots share one parent.
    totals = np.bincount(parents, sizes, count + 1)
    order = np.lexsort([-sizes, parents])
    offsets = np.empty(count)
    offsets[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    offsets -= (np.cumsum(totals) - totals / 2)[parents]
    centres = [*offsets.tolist(), totals[-1] / 2]
    for child, parent in enumerate(parents.tolist()):
        centres[child] += centres[parent]
    return np.array(centres[:-1]), totals[-1]


def _heights(clusters: NDArray[np.void]) -> Floats:
    """Rising values of eps, evenly spaced by ratio, that span all but the tips of a few leaves."""
    eps = np.append(clusters["end_eps"], clusters["birth_eps"])
    eps = eps[(eps > 0) & np.isfinite(eps)]
    if eps.size == 0:
        eps = np.ones(1)
    births = clusters["birth_eps"][clusters["selected"]]
    low = min(np.quantile(eps, 0.002, method="lower"), births.min(initial=np.inf))
    return np.geomspace(low / 1.5, min(eps.max(), 1e307) * 1.5, _STEPS)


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
    selected = np.flatnonzero(clusters["selected"])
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
