"""The first pass over the data: count the rows, refuse bad ones, and draw a sample."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from dbscan._dask.arrays import Integers
from dbscan._dask.chunks import Block, Chunk, Reader, joined
from dbscan._inputs.arrays import read_numbers, split_columns
from dbscan._inputs.errors import InputError
from dbscan._inputs.points import Coordinates, subtract
from dbscan._inputs.problem import Problem
from dbscan._inputs.settings import SPHERES
from dbscan._inputs.values import check_values

MOST_SAMPLE_VALUES = 8_000_000


class Survey(NamedTuple):
    reader: Reader
    sizes: list[int]  # Rows in each chunk.
    usable_rows: int
    negative_weights: bool
    sample: NDArray[Any]
    rate: float  # The share of the usable rows that is in the sample.


class _Summary(NamedTuple):
    rows: int
    usable_rows: int
    negative_weights: bool
    sample: NDArray[Any]
    rate: float
    rounding: float
    suspect_rows: Integers  # If the engine would refuse any row, it refuses one of these.
    suspects: Block


def survey(chunks: Sequence[Chunk], reader: Reader, rate: float) -> Survey:
    most_rows = max(MOST_SAMPLE_VALUES // reader.columns // len(chunks), 1)
    summaries = _for_each(chunks, _summarise, reader, rate, most_rows)
    if any(summary.rounding for summary in summaries):
        reader = reader._replace(shift=_common_shift(chunks))
        summaries = _for_each(chunks, _summarise, reader, rate, most_rows)
        nothing = np.empty(0)
        rounding = max(summary.rounding for summary in summaries)
        Coordinates(nothing, nothing, rounding=rounding).check_rounding(reader.eps)
    _refuse_bad_rows(summaries, reader)

    rate, rng = min(summary.rate for summary in summaries), np.random.default_rng(0)
    return Survey(
        reader,
        [summary.rows for summary in summaries],
        sum(summary.usable_rows for summary in summaries),
        any(summary.negative_weights for summary in summaries),
        np.concatenate([_thinned(s.sample, rate / s.rate, rng) for s in summaries]),
        rate,
    )


def _for_each(chunks: Sequence[Chunk], function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Compute `function(*arguments, chunk number, points, weights)` for every chunk."""
    task = delayed(partial(function, *arguments))
    return list(compute(*(task(i, *chunk) for i, chunk in enumerate(chunks))))


def _summarise(
    reader: Reader, rate: float, most_rows: int, seed: int, points: Any, weights: Any
) -> _Summary:
    whole, rounding = reader.read(points, weights)
    block, rows, suspects = whole, None, []
    if (usable := whole.usable()) is not None:
        rows = np.flatnonzero(usable)
        block = whole.take(rows)
        suspects.append(np.argmin(usable))
    count = len(block.points)
    if reader.settings.metric in SPHERES and count:
        extremes = [end(column) for column in block.points.T for end in (np.argmin, np.argmax)]
        suspects.extend(extremes if rows is None else rows[extremes])
    suspect_rows = np.unique(np.array(suspects, np.int64))
    rate = min(rate, most_rows / max(count, 1))
    return _Summary(
        len(whole.points),
        count,
        block.weights is not None and bool((block.weights < 0).any()),
        _thinned(block.points, rate, np.random.default_rng(seed)),
        rate,
        rounding,
        suspect_rows,
        whole.take(suspect_rows),
    )


def _thinned(points: NDArray[Any], rate: float, rng: np.random.Generator) -> NDArray[Any]:
    chosen = rng.choice(len(points), rng.binomial(len(points), rate), replace=False)
    return points.take(chosen, axis=0)


def _refuse_bad_rows(summaries: Sequence[_Summary], reader: Reader) -> None:
    """The engine judges the suspects. Its error then gets the row's number in the whole data."""
    starts = np.cumsum([0] + [summary.rows for summary in summaries])
    rows = np.concatenate([starts[i] + summary.suspect_rows for i, summary in enumerate(summaries)])
    suspects = joined([summary.suspects for summary in summaries])
    points = Coordinates(suspects.points, suspects.points)
    try:
        check_values(Problem(points, len(rows), reader.settings, suspects.weights))
    except InputError as error:
        error.row = None if error.row is None else int(rows[error.row])
        raise


def _common_shift(chunks: Sequence[Chunk]) -> tuple[int, ...]:
    """As on one machine, a column of integers that float64 would round loses its least value."""
    return tuple(
        int(min(low for low, _ in column if low is not None))
        if any(rounds for _, rounds in column)
        else 0
        for column in zip(*_for_each(chunks, _least_values), strict=True)
    )


def _least_values(_number: int, points: Any, _weights: Any) -> list[tuple[Any, bool]]:
    """For each column, its least value if it has any, and whether it needs a shift."""
    named = split_columns(points)
    columns = np.atleast_2d(points.T) if named is None else named
    found = []
    for column in columns:
        values, missing = read_numbers(column, "points")
        present = values if missing is None else values[~missing]
        rounds = values.dtype.kind != "f" and subtract(present, 0)[1] > 0
        found.append((present.min() if len(present) else None, rounds))
    return found
