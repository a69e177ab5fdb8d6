"""The kinds of array that tasks pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
Labels = NDArray[np.int64]  # Global row and cluster numbers.
Mask = NDArray[np.bool_]


def narrowed(values: Integers, bound: int) -> Integers:
    """`values` in the smallest type that holds -1 to `bound`, so that less is sent and spilled."""
    return values.astype(np.min_scalar_type(-abs(bound) - 1), copy=False)


def look_up(keys: Labels, wanted: Labels) -> tuple[Integers, Mask]:
    """The places in the sorted `keys` of those `wanted` that are there, and a mask of those."""
    places = np.searchsorted(keys, wanted)
    found = places < np.searchsorted(keys, wanted, "right")
    return places[found], found
