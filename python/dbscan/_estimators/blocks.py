"""DBSCAN under metrics that only scikit-learn can measure, from one block of rows at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
lazy from numpy.typing import NDArray

type Rows = NDArray[np.intp]

_PAIRS_IN_BLOCK = 2**21
_FEWEST_ROWS_IN_BLOCK = 64  # A search has a fixed cost, which these rows share.
_WORKING_MEGABYTES = 32


def neighbour_blocks(search: Any, X: Any) -> Iterator[tuple[Rows, Rows, int]]:
    """Yield the pairs within the radius as rows of `X` and fitted rows, and the block's end."""
    count = X.shape[0]
    step = max(_PAIRS_IN_BLOCK // search.n_samples_fit_, _FEWEST_ROWS_IN_BLOCK)
    for start in range(0, count, step):
        end = min(start + step, count)
        with sklearn.config_context(working_memory=_WORKING_MEGABYTES):
            found = search.radius_neighbors(
                X if step >= count else X[start:end], return_distance=False
            )
        yield np.arange(start, end).repeat(list(map(len, found))), np.concatenate(found), end


def cluster_in_blocks(
    search: Any, X: Any, min_pts: int, weights: NDArray[np.float64] | None
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the labels and the core mask. `search` has been fitted to `X`.

    A block of whole rows settles their core flags, and joins them to the core rows before them. A
    row that is not core has few neighbours, so those are kept until the clusters are known.
    """
    count = X.shape[0]
    core = np.zeros(count, dtype=bool)
    components = _Components(count)
    borders: list[tuple[Rows, Rows]] = []
    # If each pair comes in both directions, then their terms cancel in this sum, modulo 2**64.
    left, right = np.random.default_rng(0).integers(2**64, size=(2, count), dtype=np.uint64)
    asymmetry = start = 0
    for rows, others, end in neighbour_blocks(search, X):
        core[start:end] = _reaches(rows - start, others, end - start, min_pts, weights)
        from_core = core[rows]
        joins = from_core & core[others]
        components.join(rows[joins], others[joins])
        borders.append((rows[~from_core], others[~from_core]))
        asymmetry += int(left[rows] @ right[others]) - int(right[rows] @ left[others])
        start = end
    if asymmetry % 2**64:
        return _expand(search, X, core), core

    _, first, clusters = np.unique(
        components.merged()[core], return_index=True, return_inverse=True
    )
    labels = np.full(count, count, dtype=np.int64)
    labels[core] = first.argsort().argsort()[clusters]
    for rows, others in borders:
        to_core = core[others]
        border_rows, offered = rows[to_core], labels[others[to_core]]
        np.minimum.at(labels, border_rows, offered)
    labels[labels == count] = -1
    return labels, core


class _Components:
    """Connected components. A merge takes a pass over all rows, so edges wait for enough others."""

    def __init__(self, count: int) -> None:
        self._numbers = np.arange(count)
        self._edges: list[NDArray[Any]] = []
        self._waiting = 0

    def join(self, rows: Rows, others: Rows) -> None:
        ends = np.stack([self._numbers[rows], self._numbers[others]])
        self._edges.append(ends[:, ends[0] != ends[1]])
        self._waiting += self._edges[-1].shape[1]
        if self._waiting > len(self._numbers):
            self.merged()

    def merged(self) -> NDArray[Any]:
        """The component of each row."""
        if self._waiting:
            ends, count = np.hstack(self._edges), len(self._numbers)
            graph = coo_array((np.ones(self._waiting), tuple(ends)), shape=(count, count))
            self._numbers = connected_components(graph, directed=False)[1][self._numbers]
        self._edges, self._waiting = [], 0
        return self._numbers


def _reaches(
    rows: Rows, others: Rows, count: int, min_pts: int, weights: NDArray[np.float64] | None
) -> NDArray[np.bool_]:
    """Whether each row's neighbours weigh enough. As in the engine, a sum is rounded only once."""
    sizes = np.bincount(rows, minlength=count)
    if weights is None:
        return sizes >= min_pts
    terms = weights[others]
    sums = np.bincount(rows, terms, count)
    error = np.bincount(rows, np.abs(terms), count) * sizes * 2.0**-52
    ends = sizes.cumsum()
    for row in np.flatnonzero(np.abs(sums - min_pts) <= error):
        sums[row] = math.fsum(terms[ends[row] - sizes[row] : ends[row]])
    return sums >= min_pts


def _expand(search: Any, X: Any, core: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A measure that is not symmetric needs a second pass, which grows one cluster at a time."""
    labels = np.full(len(core), -1, dtype=np.int64)
    cluster = 0
    for seed in np.flatnonzero(core):
        if labels[seed] >= 0:
            continue
        labels[seed], front = cluster, np.array([seed])
        while front.size:
            reached = []
            for _, others, _ in neighbour_blocks(search, X[front]):
                new = np.unique(others[labels[others] < 0])
                labels[new] = cluster
                reached.append(new[core[new]])
            front = np.concatenate(reached)
        cluster += 1
    return labels
