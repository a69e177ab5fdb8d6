"""The `scale` argument: each axis is divided by a length before distances are measured."""

import math
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.errors import InputValueError, Option
lazy from dbscan._inputs.points import Coordinates

_BLOCK_VALUES = 2**16


def scaled(points: Coordinates, lengths: tuple[float, ...]) -> Coordinates:
    """The same points, with `values` divided by one length, or by one for each axis."""
    if not lengths:
        return points
    given, values = points.values, np.empty(points.values.shape)
    step = _BLOCK_VALUES // given.shape[1] + 1
    # NumPy divides one long row several times faster than many short ones.
    divisors = np.tile(np.broadcast_to(lengths, given.shape[1]), min(step, len(given)))
    for start in range(0, len(given), step):
        block = values[start : start + step]
        block[:] = given[start : start + step]
        try:
            with np.errstate(over="raise", under="ignore"):
                np.divide(block.ravel(), divisors[: block.size], out=block.ravel())
        except FloatingPointError:
            reason = ("is so small that ", Option("points"), " divided by it overflows float64")
            raise InputValueError("scale", reason, "use longer lengths") from None
    rounding = 0.0
    if points.rounding:  # The largest quotient has been rounded twice.
        rounding = math.ulp(np.abs(values).max(where=np.isfinite(values), initial=0))
    return points._replace(values=values, rounding=rounding)


def standard_deviations(values: NDArray[Any], *others: NDArray[Any] | None) -> tuple[float, ...]:
    """Of each column, or 1 for a constant one. Rows that the engine ignores do not count.

    `others` are the weights and times, in which a NaN makes it ignore a row too.
    """
    usable = np.ones(len(values), bool)
    for array in (values, *others):
        if array is not None and array.dtype.kind == "f" and not np.isfinite(array).all():
            usable &= np.isfinite(array).reshape(len(values), -1).all(axis=1)
    rows = slice(None) if usable.all() else usable
    scratch = np.empty(np.count_nonzero(usable))
    return tuple(_standard_deviation(column[rows], scratch) for column in values.T)


def _standard_deviation(values: NDArray[Any], column: NDArray[np.float64]) -> float:
    """`column` is working space. A power of two keeps the squares in range, and rounds nothing."""
    column[:] = values
    column.sort()  # The last digit of a sum depends on its order, and can decide a tie.
    if column.size == 0 or (low := column[0]) == (high := column[-1]):
        return 1.0
    exponent = math.frexp(max(-low, high))[1]
    np.ldexp(column, -exponent, out=column)
    column -= column.mean()
    return math.ldexp(math.sqrt(np.square(column, out=column).mean()), exponent) or 1.0
