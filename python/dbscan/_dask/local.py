"""Cluster one partition with its ghost points, and later apply the result of the merge to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan import _engine
from dbscan._dask.arrays import Floats, Ids, Integers, Mask, Role, Rows, narrowed
from dbscan._dask.merge import Boundary, CorePoints, Roots
from dbscan._dask.shuffle import Messages, by_sender
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings


class LocalDBSCAN(NamedTuple):
    """DBSCAN as every partition runs it."""

    eps: float
    min_pts: int
    settings: Settings
    negative_weights: bool

    def cluster(self, rows: Rows) -> tuple[Integers, Mask]:
        """Return local labels, and a mask of points that are core in the whole data too."""
        problem, core = self._problem(rows.points, rows.weights), np.empty(len(rows.points), bool)
        labels = _engine.cluster(problem, self.eps, self.min_pts, core)
        # An outer ghost point lacks some neighbours. That can only hide a core point, which is
        # harmless, unless their weights are negative. Then it may wrongly look core.
        if self.negative_weights:
            core &= rows.roles != Role.OUTER_GHOST
            labels.fill(-1)
            cores = rows.points[core]
            labels[core] = _engine.cluster(self._problem(cores), self.eps, 1)
            if self.settings.border != "noise":
                labels[~core] = self.attach(rows.points[~core], cores, labels[core])
        return narrowed(labels, int(labels.max(initial=0)) + 1), core

    def attach(self, points: NDArray[Any], cores: NDArray[Any], labels: Integers) -> Ids:
        """The cluster of `cores` that each of `points` joins as a border point, or -1."""
        if len(cores) == 0:
            return np.full(len(points), -1, np.int64)
        wide, core = labels.astype(np.int64, copy=False), np.ones(len(cores), bool)
        predictor = _engine.CoreIndex(self._problem(cores), self.eps, 1, wide, core)
        return predictor.predict(self._problem(points))

    def _problem(self, points: NDArray[Any], weights: Floats | None = None) -> Problem:
        settings = self.settings._replace(min_cluster_size=1, nan="raise", threads=1)
        return Problem(Coordinates(points, points), len(points), settings, weights)


class LabelledPoints(NamedTuple):
    points: NDArray[Any]
    labels: Integers

    def take(self, index: Integers) -> LabelledPoints:
        return LabelledPoints(self.points.take(index, axis=0), self.labels.take(index))


class OwnedRows(NamedTuple):
    offsets: dict[int, Integers]  # For each batch, the rows that the partition owns.
    labels: Integers  # Their local labels, batch after batch.


class LocalClusters(NamedTuple):
    """A partition's clusters before the merge.

    Under border="first", a border point joins the lowest-numbered cluster that it touches. The
    merge changes the order of the clusters, so some border points must then be attached again.
    """

    representatives: Ids  # For each local label.
    sizes: Ids  # For each local label, how many rows the partition owns.
    borders: LabelledPoints  # The border points that could change cluster.
    border_positions: Integers  # Where those are among the owned rows.
    border_sizes: Integers  # How many equal rows each stands for.
    candidates: LabelledPoints  # The core points whose clusters they could join.


class MergedClusters(NamedTuple):
    """A partition's clusters after the merge. A rank is a position in `roots`."""

    roots: Ids  # In ascending order.
    sizes: Ids  # For each root, how many rows the partition owns.
    ranks: Integers  # For each local label.
    moved_positions: Integers  # Where the border points that changed cluster are among owned rows.
    moved_ranks: Integers


def cluster_partition(
    received: Sequence[Messages[list[Rows]]], batch_starts: Ids, dbscan: LocalDBSCAN
) -> tuple[Boundary, LocalClusters, OwnedRows]:
    batches = by_sender(received)
    rows = _concatenate([piece for pieces in batches.values() for piece in pieces])
    ends = np.cumsum([sum(len(piece.offsets) for piece in pieces) for pieces in batches.values()])
    starts = batch_starts[list(batches)]

    def global_rows(index: Integers) -> Ids:
        return starts[np.searchsorted(ends, index, "right")] + rows.offsets[index].astype(np.int64)

    labels, core = dbscan.cluster(rows)
    representatives = global_rows(_first_core_rows(labels, core))
    shared = np.flatnonzero(rows.roles != Role.INTERIOR)
    shared_cores = [
        shared[core[shared] & (rows.roles[shared] == role)]
        for role in (Role.BOUNDARY, Role.INNER_GHOST)
    ]
    boundary = Boundary(
        *(CorePoints(global_rows(index), representatives[labels[index]]) for index in shared_cores)
    )

    # Only a cluster that reaches the boundary can move earlier in the order when it is merged,
    # and cluster 0 has no other to pass. The extra last entry is for the label -1.
    may_advance = np.zeros(len(representatives) + 1, bool)
    if dbscan.settings.border == "first":
        may_advance[labels[np.concatenate(shared_cores)]] = True
        may_advance[0] = False
    owned = rows.roles <= Role.BOUNDARY
    last_to_advance = int(np.flatnonzero(may_advance).max(initial=0))
    borders = np.flatnonzero(owned & ~core & (labels >= 0) & (labels < last_to_advance))
    candidates = np.flatnonzero(may_advance[labels] & core) if len(borders) else borders

    owned_labels = labels[owned]
    owned_sizes = None if rows.sizes is None else rows.sizes[owned]
    clusters = LocalClusters(
        representatives,
        np.bincount(owned_labels + 1, owned_sizes, len(representatives) + 1)[1:].astype(np.int64),
        LabelledPoints(rows.points, labels).take(borders),
        borders - np.searchsorted(shared[~owned[shared]], borders),
        np.ones(len(borders), np.uint8) if rows.sizes is None else rows.sizes[borders],
        LabelledPoints(rows.points, labels).take(candidates),
    )
    by_batch = zip(batches, np.split(rows.offsets, ends), np.split(owned, ends), strict=False)
    owned_offsets = {batch: offsets[mask] for batch, offsets, mask in by_batch}
    return boundary, clusters, OwnedRows(owned_offsets, owned_labels)


def relabel(local: LocalClusters, merged: Roots, dbscan: LocalDBSCAN) -> MergedClusters:
    """Find each cluster's root, and move each border point to the first cluster that it touches."""
    roots, ranks = np.unique(merged.of(local.representatives), return_inverse=True)
    # A border point can only move from a cluster that was overtaken to one that overtook another.
    overtakes = ranks < np.maximum.accumulate(ranks)
    overtaken = ranks > np.minimum.accumulate(ranks[::-1])[::-1]
    doubtful = np.flatnonzero(overtaken[local.borders.labels])
    before = after = ranks[local.borders.labels[doubtful]]
    if len(doubtful):
        cores = local.candidates.take(np.flatnonzero(overtakes[local.candidates.labels]))
        touched = dbscan.attach(local.borders.points[doubtful], cores.points, ranks[cores.labels])
        after = np.where(touched >= 0, np.minimum(before, touched), before)

    moves = after != before
    moved = doubtful[moves]
    sizes = np.zeros(len(roots), np.int64)
    np.add.at(sizes, ranks, local.sizes)
    np.add.at(sizes, after[moves], local.border_sizes[moved])
    np.subtract.at(sizes, before[moves], local.border_sizes[moved])
    return MergedClusters(roots, sizes, ranks, local.border_positions[moved], after[moves])


def _concatenate(pieces: Sequence[Rows]) -> Rows:
    """Join each field. If it is None in the first piece, it is None in all of them."""
    fields: list[Any] = [
        None if arrays[0] is None else np.concatenate(arrays)
        for arrays in zip(*pieces, strict=True)
    ]
    return Rows(*fields)


def _first_core_rows(labels: Integers, core: Mask) -> Integers:
    """Clusters are numbered by their first core row, so the running maximum steps up at each."""
    highest = np.maximum.accumulate((labels + 1) * core)
    return np.flatnonzero(np.diff(highest, prepend=highest.dtype.type(0)) > 0)
