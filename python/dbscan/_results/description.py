"""A clustering in words, as `print` and the command's report show it."""

from collections.abc import Callable

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import Option, count_of
from dbscan._results.fitted import Fitted

_SIZES_SHOWN = 5


def title(fitted: Fitted) -> str:
    selection, metric = fitted.selection, fitted.problem.settings.metric
    by = f"min_cluster_size={selection.min_cluster_size}" if selection else f"eps={fitted.eps:g}"
    arguments = f"{by}, min_pts={fitted.min_pts}"
    if metric != "euclidean":
        arguments += f", metric={metric!r}"
    return f"Clustering of {count_of(len(fitted.labels), 'point')} ({arguments})"


def findings(
    fitted: Fitted, sizes: NDArray[np.int64], n_noise: int, word: Callable[[Option], str]
) -> list[str]:
    """Lines with the counts and any advice. `word` gives an argument's name in the front end."""
    rows, n_core, n_clusters = len(fitted.labels), int(np.count_nonzero(fitted.core)), len(sizes)
    lines = [
        f"{count_of(n_clusters, 'cluster')}{_describe_sizes(sizes)}",
        f"{n_core:,} core, {rows - n_core - n_noise:,} border, {n_noise:,} noise",
    ]
    if fitted.selection:
        lines[1] = f"{n_core:,} in clusters, {n_noise:,} noise"
        if rows and n_clusters == 0:
            smaller = " or ".join(map(word, [Option("min_cluster_size"), Option("min_pts")]))
            lines.append(f"No cluster was selected: try a smaller {smaller}.")
    elif rows and n_clusters == 0:
        filtered = fitted.problem.settings.min_cluster_size > 1
        names = ["min_pts", "min_cluster_size"] if filtered else ["min_pts"]
        smaller = " or ".join(word(Option(name)) for name in names)
        lines.append(f"Everything is noise: try a larger eps, or a smaller {smaller}.")
    elif n_clusters == 1 and sizes[0] > n_noise:
        lines.append("There is only one cluster: to split it, try a smaller eps.")
    elif n_clusters == 1:
        lines.append("There is one cluster and much noise: to find more, try a larger eps.")
    return lines


def _describe_sizes(sizes: NDArray[np.int64]) -> str:
    if len(sizes) > _SIZES_SHOWN:
        return f" of {sizes.min():,} to {count_of(int(sizes.max()), 'point')}"
    if len(sizes) == 0:
        return ""
    listed = " + ".join(f"{size:,}" for size in sizes)
    return f" of {listed} point{'' if listed == '1' else 's'}"
