"""The caller's Dask collections as a list of lazy chunks, each with its weights."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import Delayed, delayed
from dask.utils import key_split

from dbscan._inputs.arrays import is_dask, read_numbers
from dbscan._inputs.chunked import IndexDigest, check_chunked_weights
from dbscan._inputs.errors import InputTypeError, InputValueError
from dbscan._inputs.problem import check_weights
lazy from dbscan._dask.frames import partitions_of

# Each kind of shuffle or join in Dask has tasks with one of these names. They are not the last
# tasks of it, so a persisted result does not have them.
_SHUFFLE_TASKS = {
    "shuffle-partition",
    "shuffle-transfer",
    "group-simpleshuffle",
    "group-taskshuffle",
    "hash-join-transfer",
    "inter-broadcastjoin",
}


class Chunk(NamedTuple):
    points: Delayed
    weights: Delayed | None


def list_chunks(points: Any, weights: Any) -> list[Chunk]:
    """Chunks of whole rows in order. The weights are divided like the points."""
    chunks = _delayed(points, "points")
    if weights is None:
        return [Chunk(chunk, None) for chunk in chunks]

    if is_dask(weights):
        example = example_rows(weights, "weights")
        if example is not None:
            check_weights(example, len(example), "noise")
        pieces = _delayed(weights, "weights")
        digests, weight_digests = compute(_digests(points, chunks), _digests(weights, pieces))
        read = delayed(check_weights, pure=True)
        values = da.concatenate(
            [
                da.from_delayed(read(piece, digest.rows, "noise"), (digest.rows,), np.float64)
                for piece, digest in zip(pieces, weight_digests, strict=True)
            ]
        )
    else:
        floats = np.atleast_1d(read_numbers(weights, "weights").floats())
        values = da.from_array(check_weights(floats, len(floats), "noise"), -1, name=False)
        (digests,) = compute(_digests(points, chunks))
        weight_digests = [IndexDigest.of(weights if hasattr(weights, "iloc") else floats)]
    check_chunked_weights(IndexDigest.join(digests), IndexDigest.join(weight_digests))
    if values.size == 0:
        return [Chunk(chunk, None) for chunk in chunks]
    sizes = tuple(digest.rows for digest in digests)
    return list(map(Chunk, chunks, values.rechunk((sizes,)).to_delayed(), strict=True))


def example_rows(collection: Any, name: str) -> Any:
    """A few rows of the same type and width, or None if only the data can show the width."""
    if not isinstance(collection, da.Array):
        if not hasattr(collection, "to_dask_array"):
            reason = f"must be a Dask array, DataFrame or Series, not {type(collection).__name__}"
            raise InputTypeError(name, reason, "convert it to one of those")
        types = collection.dtypes if collection.ndim == 2 else [collection.dtype]
        may_hold_vectors = any(dtype.kind == "O" and dtype.type is not str for dtype in types)
        return None if may_hold_vectors else collection._meta_nonempty
    if np.isnan(collection.shape[1:]).any():
        reason = f"has shape {collection.shape}, with an unknown number of columns"
        raise InputValueError(name, reason, f"call {name}.compute_chunk_sizes() first")
    if collection.ndim not in (1, 2):
        reason = f"has the {collection.ndim}-D shape {collection.shape}"
        raise InputValueError(name, reason, "reshape it to (rows, columns)")
    if collection.dtype == object:
        return None
    return np.zeros((1, *collection.shape[1:]), collection.dtype)


def refuse_shuffled(collection: Any, name: str, *, reordered: bool = False) -> None:
    """Labels go by position, and a shuffle can order its rows differently in each computation.

    Comparing two reads would not be enough. The order also depends on which columns are selected,
    so the points can come out alike twice, and the frame that they came from in another order.
    `reordered` says that the caller has found such a step that the task names do not show.
    """
    if reordered or not _SHUFFLE_TASKS.isdisjoint(map(key_split, collection.__dask_graph__())):
        raise InputValueError(
            name,
            "comes from a shuffle, such as sort_values, set_index, merge or drop_duplicates, so "
            "its rows have no fixed order and labels would land on the wrong ones",
            "fix the order of the whole frame before you select columns from it: use "
            "frame = frame.persist(), or write it to files and read those",
        )


def _delayed(collection: Any, name: str) -> list[Delayed]:
    if isinstance(collection, da.Array):
        refuse_shuffled(collection, name)
        whole_rows = collection.rechunk({1: -1}) if collection.numblocks[1:] > (1,) else collection
        return list(whole_rows.to_delayed().ravel())
    return partitions_of(collection, name)


def _digests(collection: Any, chunks: Sequence[Delayed]) -> list[Any]:
    """The `IndexDigest` of each chunk. It is lazy, unless an array knows its sizes."""
    if isinstance(collection, da.Array) and not np.isnan(collection.shape[0]):
        return list(map(IndexDigest, collection.chunks[0]))
    return list(map(delayed(IndexDigest.of), chunks))
