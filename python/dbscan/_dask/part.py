"""Cluster one part with its halo, and later settle it against the clusters of the others.

A part numbers its clusters for itself. To the others it names each by the lowest core row that
it sees of it. The lowest name of a whole cluster, which is its lowest core row, is its root.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan import _engine
from dbscan._dask.arrays import Integers, Labels, Mask, narrowed
from dbscan._dask.graph import Mail, opened
from dbscan._dask.merge import Members, Rim, Roots
from dbscan._dask.numbering import Owned, Settled
from dbscan._dask.route import Rows, Zone
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings


class Engine(NamedTuple):
    """The engine, as every part calls it."""

    eps: float
    min_pts: int
    settings: Settings
    negative_weights: bool

    def problem(self, points: NDArray[Any], weights: NDArray[Any] | None = None) -> Problem:
        settings = self.settings._replace(min_cluster_size=1, nan="raise", threads=1)
        return Problem(Coordinates(points, points), len(points), settings, weights)

    def label(self, rows: Rows) -> tuple[Integers, Mask]:
        """Labels, and a mask of points that are core in the whole data too."""
        problem, core = self.problem(rows.points, rows.weights), np.empty(len(rows.points), bool)
        labels = _engine.cluster(problem, self.eps, self.min_pts, core)
        # The outer halo lacks some neighbours. That can only hide a core point, which is harmless,
        # unless their weights are negative.
        if self.negative_weights:
            core &= rows.zones != Zone.OUTER_HALO
            labels.fill(-1)
            cores = rows.points[core]
            labels[core] = _engine.cluster(self.problem(cores), self.eps, 1)
            if self.settings.border != "noise":
                labels[~core] = self.attach(rows.points[~core], cores, labels[core])
        return narrowed(labels, int(labels.max(initial=0)) + 1), core

    def attach(self, points: NDArray[Any], cores: NDArray[Any], labels: Integers) -> Labels:
        """The cluster of `cores` that each of `points` joins as a border point, or -1."""
        if len(cores) == 0:
            return np.full(len(points), -1, np.int64)
        fitted, core = self.problem(cores), np.ones(len(cores), bool)
        predictor = _engine.Predictor(
            fitted, self.eps, 1, labels.astype(np.int64, copy=False), core
        )
        return predictor.predict(self.problem(points))


class Labelled(NamedTuple):
    points: NDArray[Any]
    labels: Integers

    def at(self, index: Integers) -> "Labelled":
        return Labelled(self.points.take(index, axis=0), self.labels.take(index))


class Draft(NamedTuple):
    """What `settle` needs of a part."""

    names: Labels
    sizes: Labels  # Of the rows that the part owns.
    # Joining clusters across parts changes their order, and with it the first cluster of a border
    # point. These are the border points that could move, and the core points that could take them.
    borders: Labelled
    border_places: Integers  # Among the rows that the part owns.
    border_sizes: Integers
    rivals: Labelled


def cluster_part(
    inbox: Sequence[Mail[list[Rows]]], batch_starts: Labels, engine: Engine
) -> tuple[Rim, Draft, Owned]:
    mail = opened(inbox)
    rows = _joined([piece for pieces in mail.values() for piece in pieces])
    ends = np.cumsum([sum(len(piece.offsets) for piece in pieces) for pieces in mail.values()])
    starts = batch_starts[list(mail)]

    def global_rows(index: Integers) -> Labels:
        return starts[np.searchsorted(ends, index, "right")] + rows.offsets[index].astype(np.int64)

    labels, core = engine.label(rows)
    names = global_rows(_first_core_rows(labels, core))
    edge = np.flatnonzero(rows.zones != Zone.PRIVATE)
    hosts = edge[core[edge] & (rows.zones[edge] == Zone.SHARED)]
    guests = edge[core[edge] & (rows.zones[edge] == Zone.INNER_HALO)]
    rim = Rim(*(Members(global_rows(index), names[labels[index]]) for index in (hosts, guests)))

    # Only a cluster at the rim can come earlier once joined, and the first has none to overtake.
    is_rival = np.zeros(len(names) + 1, bool)
    if engine.settings.border == "first":
        is_rival[labels[hosts]] = is_rival[labels[guests]] = True
        is_rival[0] = False
    owned = rows.zones <= Zone.SHARED
    last_rival = int(np.flatnonzero(is_rival).max(initial=0))
    borders = np.flatnonzero(owned & ~core & (labels >= 0) & (labels < last_rival))
    rivals = np.flatnonzero(is_rival[labels] & core) if len(borders) else borders

    own_labels = labels[owned]
    own_sizes = None if rows.sizes is None else rows.sizes[owned]
    draft = Draft(
        names,
        np.bincount(own_labels + 1, own_sizes, len(names) + 1)[1:].astype(np.int64),
        Labelled(rows.points, labels).at(borders),
        borders - np.searchsorted(edge[~owned[edge]], borders),
        np.ones(len(borders), np.uint8) if rows.sizes is None else rows.sizes[borders],
        Labelled(rows.points, labels).at(rivals),
    )
    by_batch = zip(mail, np.split(rows.offsets, ends), np.split(owned, ends), strict=False)
    own_offsets = {batch: offsets[mask] for batch, offsets, mask in by_batch}
    return rim, draft, Owned(own_offsets, own_labels)


def settle(draft: Draft, joined: Roots, engine: Engine) -> Settled:
    """Find the part's roots, and move each border point to the first cluster that it touches."""
    roots, ranks = np.unique(joined.of(draft.names), return_inverse=True)
    overtakes = ranks < np.maximum.accumulate(ranks)
    overtaken = ranks > np.minimum.accumulate(ranks[::-1])[::-1]
    doubtful = np.flatnonzero(overtaken[draft.borders.labels])
    before = after = ranks[draft.borders.labels[doubtful]]
    if len(doubtful):
        rivals = draft.rivals.at(np.flatnonzero(overtakes[draft.rivals.labels]))
        offers = engine.attach(draft.borders.points[doubtful], rivals.points, ranks[rivals.labels])
        after = np.where(offers >= 0, np.minimum(before, offers), before)

    moves = after != before
    moved = doubtful[moves]
    sizes = np.zeros(len(roots), np.int64)
    np.add.at(sizes, ranks, draft.sizes)
    np.add.at(sizes, after[moves], draft.border_sizes[moved])
    np.subtract.at(sizes, before[moves], draft.border_sizes[moved])
    return Settled(roots, sizes, ranks, draft.border_places[moved], after[moves])


def _joined(pieces: Sequence[Rows]) -> Rows:
    """A field that the first lacks, all lack."""
    fields: list[Any] = [
        None if arrays[0] is None else np.concatenate(arrays)
        for arrays in zip(*pieces, strict=True)
    ]
    return Rows(*fields)


def _first_core_rows(labels: Integers, core: Mask) -> Integers:
    """Labels rise with the first core row, so their running maximum steps up at each such row."""
    highest = np.maximum.accumulate((labels + 1) * core)
    return np.searchsorted(highest, np.arange(highest[-1:].sum(), dtype=highest.dtype), "right")
