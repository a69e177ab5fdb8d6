"""Reading data that comes in chunks, with the result that the whole would give."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray
lazy from pandas.util import hash_pandas_object

from dbscan._inputs.arrays import is_large, is_missing, read_numbers, split_columns
from dbscan._inputs.errors import InputValueError, Option
from dbscan._inputs.frames import is_from
from dbscan._inputs.points import Coordinates, check_new_points, check_points, subtract
from dbscan._inputs.problem import Problem, check_weights
from dbscan._inputs.scale import scaled
from dbscan._inputs.settings import Settings


def read_chunk(points: Any, weights: Any, template: Coordinates, settings: Settings) -> Problem:
    """Read a chunk that must have the columns of `template`. What is missing becomes NaN.

    If `template` has no shift, the chunk may choose its own. The caller must then find the
    `common_shift` and read every chunk again with that, and must judge the rounding too.
    """
    columns, lenient = template.values.shape[1], settings._replace(nan="noise")
    if is_blank(points):
        points = np.full((len(points), columns), np.nan)
    if template.shift:
        coordinates = check_new_points(points, template, lenient, math.inf)
    else:
        coordinates = scaled(check_points(points, lenient), settings.scale)
    rows, found = coordinates.values.shape
    if found != columns:
        reason = f"has rows of length {columns} at first, but {found}"
        raise InputValueError("points", reason, "give every row the same length", row=0)
    if coordinates.names != template.names and set(coordinates.names) == set(template.names):
        reason = f"has the columns {list(template.names)}, but they change order"
        raise InputValueError("points", reason, "select the columns by name in each chunk", row=0)
    weights = None if weights is None else check_weights(weights, rows, "noise")
    return Problem(coordinates, rows, settings, weights)


def check_not_rounded(points: Any, declared: Any) -> None:
    """Refuse large integers that a reader has turned into floats, to hold a null as NaN.

    `declared` is a table with no rows, whose columns have the types that the file gives them.
    """
    columns = zip(*(split_columns(table) or [table] for table in (declared, points)), strict=False)
    for position, (expected, found) in enumerate(columns):
        if expected.dtype.kind in "iu" and found.dtype.kind == "f" and is_large(np.asarray(found)):
            raise InputValueError(
                "points",
                "has large integers that were read as floats, and so rounded,",
                python_way_out="a null causes that, so read with dtype_backend='pyarrow'",
                column=position,
            )


def is_blank(points: Any) -> bool:
    """Whether a chunk has no values. A column of vectors then does not show their length."""
    if is_from(points, "pandas", "Series", "DataFrame"):
        return bool(np.all(points.iloc[:1].isna()) and np.all(points.isna()))
    return points.dtype == object and points.ndim == 1 and all(map(_is_null, points))


def _is_null(value: Any) -> bool:
    return np.ndim(value) == 0 and is_missing(value)


def complete_rows(
    points: NDArray[Any], weights: NDArray[np.float64] | None, nan: str
) -> NDArray[np.intp] | None:
    """Which rows of a checked chunk the engine would not ignore, or None if that is all of them."""
    if nan == "raise":
        return None
    finite = np.isfinite(points)
    has_weight = True if weights is None else np.isfinite(weights)
    if finite.all() and np.all(has_weight):
        return None
    return np.flatnonzero(finite.all(axis=1) & has_weight)


def least_values(points: Any) -> list[tuple[Any, bool]]:
    """For each column of a chunk, its least value if it has any, and whether float64 rounds it."""
    if is_blank(points):
        return []
    arrays = [read_numbers(part, "points") for part in split_columns(points) or [points]]
    found = []
    for values, missing in (column for array in arrays for column in array.columns()):
        present = values if missing is None else values[~missing]
        rounds = values.dtype.kind != "f" and subtract(present, 0)[1] > 0
        found.append((present.min() if len(present) else None, rounds))
    return found


def common_shift(chunks: Sequence[list[tuple[Any, bool]]]) -> tuple[int, ...]:
    """Choose the shift of every column, given the `least_values` of each chunk."""
    return tuple(
        int(min(least for least, _ in column if least is not None))
        if any(rounds for _, rounds in column)
        else 0
        for column in zip(*filter(None, chunks), strict=True)
    )


class IndexDigest(NamedTuple):
    """Sums that compare two pandas indexes, however each is divided into chunks."""

    rows: int
    labels: int = 0  # The sum of the labels' hashes, which does not depend on their order.
    order: int = 0  # The sum of each hash times its position.

    @classmethod
    def of(cls, chunk: Any) -> IndexDigest:
        if not is_from(chunk, "pandas", "Series", "DataFrame"):
            return cls(len(chunk))
        hashes = hash_pandas_object(chunk.index, categorize=False).to_numpy()
        positions = np.arange(len(hashes), dtype=np.uint64)
        return cls(len(hashes), int(hashes.sum()), int(hashes @ positions))

    @classmethod
    def join(cls, chunks: Sequence[IndexDigest]) -> IndexDigest:
        rows = labels = order = 0
        for chunk in chunks:
            order += chunk.order + rows * chunk.labels
            rows, labels = rows + chunk.rows, labels + chunk.labels
        return cls(rows, labels % 2**64, order % 2**64)


def check_chunked_weights(points: IndexDigest, weights: IndexDigest) -> None:
    """Weights are matched to points by position, so their number and order must agree."""
    if weights.rows != points.rows:
        reason = f"must have one value for each of the {points.rows} rows, not {weights.rows}"
        raise InputValueError("weights", reason)
    if weights.labels == points.labels and weights.order != points.order:
        raise InputValueError(
            "weights",
            ("has the index labels of ", Option("points"), " in another order"),
            python_way_out="rows are matched by position, so take both from one frame, or pass "
            "weights.values if it is in the right order",
        )
