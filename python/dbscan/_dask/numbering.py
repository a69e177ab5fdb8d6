"""Number the clusters in the order of their roots, and bring each row's label home.

There may be nearly as many clusters as rows, so no one task lists them. Each registry takes the
roots in one range of rows.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dbscan._dask.arrays import Integers, Labels, look_up, narrowed
from dbscan._dask.graph import Mail, opened
from dbscan._dask.route import Folded


class Owned(NamedTuple):
    """The rows that a part owns, and its own labels for them."""

    offsets: dict[int, Integers]  # By batch.
    labels: Integers


class Settled(NamedTuple):
    """A part's clusters, once joined with those of the others."""

    roots: Labels  # In order.
    sizes: Labels  # For each root, the rows that the part owns.
    ranks: Integers  # For each of the part's own labels, its place in `roots`.
    moved_places: Integers  # The owned rows that have changed cluster.
    moved_ranks: Integers


class Entry(NamedTuple):
    roots: Labels
    sizes: Labels


class Answer(NamedTuple):
    offsets: Integers
    labels: Integers


def declare(settled: Settled, part: int, registry_rows: int) -> Mail[Entry]:
    """Tell the registries of the clusters that have rows in a part."""
    present = settled.sizes > 0
    roots, sizes = settled.roots[present], settled.sizes[present]
    registries = roots // registry_rows
    return {
        (part, registry): Entry(roots[registries == registry], sizes[registries == registry])
        for registry in np.unique(registries).tolist()
    }


def register(inbox: Sequence[Mail[Entry]], min_cluster_size: int) -> Labels:
    """The roots, in order, of a registry's clusters that are large enough."""
    entries = list(opened(inbox).values())
    if not entries:
        return np.empty(0, np.int64)
    roots, sizes = map(np.concatenate, zip(*entries, strict=True))
    distinct, places = np.unique(roots, return_inverse=True)
    return np.asarray(distinct[np.bincount(places, sizes) >= min_cluster_size])


def reply(
    inbox: Sequence[Mail[Entry]], registry: int, roots: Labels, counts: Sequence[int]
) -> Mail[Labels]:
    """Tell each part its clusters' numbers. `counts` has the number of roots in every registry."""
    mail, first = {}, sum(counts[:registry])
    for part, entry in opened(inbox).items():
        places, found = look_up(roots, entry.roots)
        mail[registry, part] = np.full(len(found), -1, np.int64)
        mail[registry, part][found] = first + places
    return mail


def answer(
    inbox: Sequence[Mail[Labels]], part: int, owned: Owned, settled: Settled
) -> Mail[Answer]:
    """Tell each batch the labels of its rows."""
    numbers = np.full(len(settled.roots) + 1, -1, np.int64)  # The last is for noise.
    if replies := list(opened(inbox).values()):
        numbers[np.flatnonzero(settled.sizes)] = np.concatenate(replies)
    small = narrowed(numbers, int(numbers.max()))
    labels = small[np.append(settled.ranks, -1)][owned.labels]
    labels[settled.moved_places] = small[settled.moved_ranks]
    pieces = np.split(labels, np.cumsum([len(offsets) for offsets in owned.offsets.values()])[:-1])
    # A view would keep all the labels in memory until the last batch had taken its own.
    return {
        (part, batch): Answer(offsets, piece.copy())
        for (batch, offsets), piece in zip(owned.offsets.items(), pieces, strict=True)
    }


def gather(inbox: Sequence[Mail[Answer]], kept: Mail[list[Folded]], rows: int) -> Integers:
    """A batch's labels. A row that was left out for a NaN gets no answer, and is noise."""
    answers = opened(inbox).values()
    labels = np.full(rows, -1, np.result_type(np.int8, *{sent.labels.dtype for sent in answers}))
    for sent in answers:
        labels[sent.offsets] = sent.labels
    for copies, originals in chain(*kept.values()):
        labels[copies] = labels[originals]
    return labels
