"""The caller's Dask collections as a list of chunks, and each chunk as checked arrays."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers, Mask
from dbscan._inputs.arrays import is_dask, read_numbers
from dbscan._inputs.points import Coordinates, check_new_points, check_points
from dbscan._inputs.problem import check_weights
from dbscan._inputs.settings import Settings


class Chunk(NamedTuple):
    points: Delayed
    weights: Delayed | None


class Block(NamedTuple):
    points: NDArray[Any]
    weights: Floats | None

    def usable(self) -> Mask | None:
        """Which rows have no NaN or infinity, or None if all."""
        finite = np.isfinite(self.points)
        if finite.all() and (self.weights is None or np.isfinite(self.weights).all()):
            return None
        usable: Mask = np.all(finite, axis=1)
        return usable if self.weights is None else usable & np.isfinite(self.weights)

    def take(self, index: Integers) -> "Block":
        weights = None if self.weights is None else self.weights.take(index)
        return Block(self.points.take(index, axis=0), weights)


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    weights = [block.weights for block in blocks if block.weights is not None]
    points = np.concatenate([block.points for block in blocks])
    return Block(points, np.concatenate(weights) if weights else None)


def runs(sizes: Sequence[int], most_rows: int) -> list[range]:
    """Runs of adjacent chunks that have at most `most_rows` together, or are one large chunk."""
    firsts, rows = [0], 0
    for chunk, size in enumerate(sizes):
        if rows and size and rows + size > most_rows:
            firsts.append(chunk)
            rows = 0
        rows += size
    return list(map(range, firsts, [*firsts[1:], len(sizes)]))


class Reader(NamedTuple):
    settings: Settings
    eps: float
    columns: int
    shift: tuple[int, ...] = ()  # Taken from each column of large integers, in every chunk.

    def read(self, points: Any, weights: Any) -> tuple[Block, float]:
        """Also return the most that a value was rounded. What is missing becomes NaN."""
        nothing = np.empty((0, self.columns))
        like, settings = Coordinates(nothing, nothing, self.shift), self.settings
        # Rounding is judged later, when the shift is known.
        coordinates = check_new_points(points, like, settings._replace(nan="noise"), math.inf)
        values = coordinates.values
        if weights is not None:
            weights = check_weights(weights, len(values), "noise")
        # `take` would copy any other layout whole, on every call.
        block = Block(np.require(values, requirements=("C", "A")), weights)
        return block, coordinates.rounding


def count_columns(points: Any, settings: Settings) -> int:
    """Refuse what is wrong with the type or the shape of `points`, which takes no computing."""
    example = _example(points, "points")
    return int(check_points(example, settings._replace(nan="noise")).values.shape[1])


def list_chunks(points: Any, weights: Any) -> list[Chunk]:
    """Whole rows in order, each chunk with its own weights."""
    chunks = _delayed(points)
    if weights is None:
        return [Chunk(chunk, None) for chunk in chunks]

    values, sizes = _weights_array(weights), _sizes(points, chunks)
    if values.shape not in ((sum(sizes),), (sum(sizes), 1)):
        raise ValueError(
            f"weights must have one value for each of the {sum(sizes)} rows, "
            f"not shape {values.shape}"
        )
    if values.size == 0:
        return list_chunks(points, None)
    return list(map(Chunk, chunks, _delayed(values.rechunk((sizes, *values.shape[1:])))))


def _weights_array(weights: Any) -> Any:
    """A Dask array of known chunks."""
    if not is_dask(weights):
        return da.from_array(read_numbers(weights, "weights").floats(), chunks=-1, name=False)
    example = _example(weights, "weights")
    check_weights(example, len(example), "noise")
    chunks = _delayed(weights)
    read = delayed(check_weights, pure=True)
    return da.concatenate(
        [
            da.from_delayed(read(chunk, size, "noise"), (size,), np.float64)
            for chunk, size in zip(chunks, _sizes(weights, chunks), strict=True)
        ]
    )


def _example(collection: Any, name: str) -> Any:
    """A few rows of the same type and width."""
    if not isinstance(collection, da.Array):
        if not hasattr(collection, "to_dask_array"):
            raise TypeError(
                f"{name} must be a Dask array, DataFrame or Series, not "
                f"{type(collection).__name__}; convert it to one of those"
            )
        return collection._meta_nonempty
    if np.isnan(collection.shape[1:]).any():
        raise ValueError(
            f"{name} has shape {collection.shape}, with an unknown number of columns; "
            f"call {name}.compute_chunk_sizes() first"
        )
    if collection.ndim not in (1, 2):
        raise ValueError(
            f"{name} has the {collection.ndim}-D shape {collection.shape}; "
            "reshape it to (rows, columns)"
        )
    return np.zeros((1, *collection.shape[1:]), collection.dtype)


def _delayed(collection: Any) -> list[Delayed]:
    if isinstance(collection, da.Array):
        whole_rows = collection.rechunk({1: -1}) if collection.numblocks[1:] > (1,) else collection
        return list(whole_rows.to_delayed().ravel())
    # Tuning joins the partitions of a Parquet read, so the labels' chunks would not match them.
    with dask.config.set({"optimization.tune.active": False}):
        return list(collection.to_delayed())


def _sizes(collection: Any, chunks: Sequence[Delayed]) -> tuple[int, ...]:
    if isinstance(collection, da.Array) and not np.isnan(collection.shape[0]):
        return tuple(collection.chunks[0])
    return tuple(compute(*map(delayed(len), chunks)))
