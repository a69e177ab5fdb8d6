"""The first pass over the data: count the rows, refuse bad ones, and draw a sample."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers
from dbscan._dask.chunks import Chunk
from dbscan._inputs import chunked
from dbscan._inputs.arrays import packed
from dbscan._inputs.errors import InputError, InputValueError
from dbscan._inputs.points import Coordinates, check_points
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import Settings
from dbscan._inputs.values import check_values

MAX_SAMPLE_VALUES = 8_000_000


class Block(NamedTuple):
    """A chunk as arrays. They are contiguous, since `take` would copy any other layout whole."""

    points: NDArray[Any]
    weights: Floats | None

    @classmethod
    def of(cls, problem: Problem) -> Block:
        return cls(packed(problem.coordinates.values), problem.weights)

    @classmethod
    def join(cls, blocks: Sequence[Block]) -> Block:
        if len(blocks) == 1:
            return blocks[0]
        weights = [block.weights for block in blocks if block.weights is not None]
        points = np.concatenate([block.points for block in blocks])
        return cls(points, np.concatenate(weights) if weights else None)

    def take(self, index: Integers) -> Block:
        weights = None if self.weights is None else self.weights.take(index)
        return Block(self.points.take(index, axis=0), weights)

    def complete_rows(self, nan: str) -> tuple[Block, Integers | None]:
        """The rows that have no missing value, and their positions unless that is all rows."""
        rows = chunked.complete_rows(self.points, self.weights, nan)
        return self if rows is None else self.take(rows), rows

    def checksum(self) -> tuple[int, ...]:
        return len(self.points), *(zlib.crc32(array.data) for array in self if array is not None)


class Reader(NamedTuple):
    settings: Settings
    template: Coordinates  # It has no rows, only the columns and the shift of every chunk.
    declared: Any  # Dask's empty table or array, which has the types that the chunks should have.

    def read(self, points: Any, weights: Any) -> Problem:
        return chunked.read_chunk(points, weights, self.template, self.settings)

    def read_again(self, points: Any, weights: Any, checksum: tuple[int, ...]) -> Block:
        block = Block.of(self.read(points, weights))
        if (now := block.checksum()) != checksum:
            raise InputValueError(
                "points" if now[:2] != checksum[:2] else "weights",
                "changed after dbscan.cluster first read it: a chunk has other rows, or has them "
                "in another order",
                "call persist() on the whole frame or array first, or write it to files",
            )
        return block


class Scan(NamedTuple):
    reader: Reader
    sizes: list[int]  # The rows in each chunk.
    checksums: list[tuple[int, ...]]
    complete_rows: int
    negative_weights: bool
    sample: NDArray[Any]
    rate: float  # The share of the complete rows that is in the sample.


class _Summary(NamedTuple):
    rows: int
    checksum: tuple[int, ...]
    complete_rows: int
    negative_weights: bool
    sample: NDArray[Any]
    rate: float
    shifted: bool
    rounding: float


def scan(chunks: Sequence[Chunk], reader: Reader, eps: float, rate: float) -> Scan:
    """Read every chunk, and sample about the share `rate` of the rows."""
    max_rows = max(MAX_SAMPLE_VALUES // reader.template.values.shape[1] // len(chunks), 1)
    summaries = _for_each(chunks, partial(_summarise, reader, rate, max_rows))
    # Integers that float64 would round are shifted towards zero. Each chunk has chosen its own
    # shift so far, so in that case all are read again with a common one.
    if any(summary.shifted or summary.rounding for summary in summaries):
        least = compute(*(delayed(chunked.least_values)(chunk.points) for chunk in chunks))
        template = reader.template._replace(shift=chunked.common_shift(least))
        reader = reader._replace(template=template)
        summaries = _for_each(chunks, partial(_summarise, reader, rate, max_rows))
        rounding = max(summary.rounding for summary in summaries)
        template._replace(rounding=rounding).check_rounding(eps)

    rate, rng = min(summary.rate for summary in summaries), np.random.default_rng(0)
    return Scan(
        reader,
        [summary.rows for summary in summaries],
        [summary.checksum for summary in summaries],
        sum(summary.complete_rows for summary in summaries),
        any(summary.negative_weights for summary in summaries),
        np.concatenate([_sample(s.sample, rate / s.rate, rng) for s in summaries]),
        rate,
    )


def find_template(example: Any, chunks: Sequence[Chunk], settings: Settings) -> Coordinates:
    """Learn the columns from `example`, or if that is None, from the first chunk with a value."""
    if example is not None:
        return _template(example, settings)
    for tried in (chunks[:1], chunks):
        templates: list[Coordinates | None] = _for_each(tried, partial(_peek, settings))
        if template := next(filter(None, templates), None):
            return template
    return _template([], settings)


def _template(points: Any, settings: Settings) -> Coordinates:
    coordinates = check_points(points, settings._replace(nan="noise"))
    no_rows = np.empty((0, coordinates.values.shape[1]))
    return Coordinates(no_rows, no_rows, names=coordinates.names)


def _peek(settings: Settings, _number: int, points: Any, _weights: Any) -> Coordinates | None:
    return None if chunked.is_blank(points) else _template(points, settings)


def _for_each(chunks: Sequence[Chunk], function: Callable[[int, Any, Any], Any]) -> list[Any]:
    """Compute `function(chunk number, points, weights)` for every chunk.

    The first refusal is raised, with its row counted from the start of the whole data.
    """
    task, results, start = delayed(partial(_attempt, function)), [], 0
    for rows, result in compute(*(task(i, *chunk) for i, chunk in enumerate(chunks))):
        if isinstance(result, InputError):
            result.row = None if result.row is None else start + result.row
            raise result
        results.append(result)
        start += rows
    return results


def _attempt(
    function: Callable[[int, Any, Any], Any], number: int, points: Any, weights: Any
) -> tuple[int, Any]:
    try:
        return len(points), function(number, points, weights)
    except InputError as error:
        return len(points), error


def _summarise(
    reader: Reader, rate: float, max_rows: int, seed: int, points: Any, weights: Any
) -> _Summary:
    problem = reader.read(points, weights)
    check_values(problem)
    chunked.check_not_rounded(points, reader.declared)
    whole = Block.of(problem)
    complete, _ = whole.complete_rows(reader.settings.nan)
    rate = min(rate, max_rows / max(len(complete.points), 1))
    return _Summary(
        problem.rows,
        whole.checksum(),
        len(complete.points),
        complete.weights is not None and bool((complete.weights < 0).any()),
        _sample(complete.points, rate, np.random.default_rng(seed)),
        rate,
        bool(problem.coordinates.shift),
        problem.coordinates.rounding,
    )


def _sample(points: NDArray[Any], rate: float, rng: np.random.Generator) -> NDArray[Any]:
    chosen = rng.choice(len(points), rng.binomial(len(points), rate), replace=False)
    return points.take(chosen, axis=0)
