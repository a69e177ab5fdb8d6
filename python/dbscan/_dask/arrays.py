"""The kinds of array that tasks pass to each other."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.signedinteger[Any]]
type Ids = NDArray[np.int64]  # The numbers of rows or clusters in the whole data.
type Mask = NDArray[np.bool_]
type Roles = NDArray[np.uint8]


def narrowed(values: Integers, bound: int) -> Integers:
    """`values` in the smallest type that holds -1 to `bound`, so that less is sent and spilled."""
    return values.astype(np.min_scalar_type(-abs(bound) - 1), copy=False)


def look_up(keys: Ids, wanted: Ids) -> tuple[Integers, Mask]:
    """Return the positions in the sorted `keys` of the values found, and which were found."""
    positions = np.searchsorted(keys, wanted)
    found = (
        keys.take(positions, mode="clip") == wanted if len(keys) else np.zeros(len(wanted), bool)
    )
    return positions[found], found


class Role(IntEnum):
    """What a point is to a partition."""

    INTERIOR = 0  # The partition owns it, and no other sees it.
    BOUNDARY = 1  # The partition owns it, and it is a ghost point of another.
    INNER_GHOST = 2  # It may be a neighbour of an owned point. All its own neighbours are here.
    OUTER_GHOST = 3  # It is here only to be counted as a neighbour of inner ghost points.


class Rows(NamedTuple):
    """The rows that a batch sends to a partition, in their original order."""

    offsets: Integers  # Counted from the batch's first row.
    points: NDArray[Any]
    roles: Roles
    weights: Floats | None  # None if all are 1.
    sizes: Integers | None  # How many equal rows each stands for. None if all are 1.
