"""--min-stay: stops in a track. The weight of a GPS fix is the time since the one before.

Counting fixes would find walks as well, since a slow mover leaves many within eps of each other.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A weight is at most this share of a stay, so that one fix after a gap in the log is not a stop.
_LARGEST_SHARE = 0.4


def time_since_last_fix(
    times: NDArray[Any], groups: NDArray[Any] | None, stay: int
) -> NDArray[np.float64]:
    """For each row, within its group: in seconds for dates, or else in the unit of the times."""
    keys = [] if groups is None else [np.ma.getdata(groups), np.ma.getmaskarray(groups)]
    order = np.lexsort([np.ma.getdata(times), np.ma.getmaskarray(times), *keys])
    gaps = np.diff(np.ma.asarray(times)[order])
    if gaps.dtype.kind == "m":
        gaps = gaps / np.timedelta64(1, "s")
    gaps = np.nan_to_num(gaps.astype(np.float64).filled(0))  # The library judges missing times.
    for key in keys:
        gaps[key[order[1:]] != key[order[:-1]]] = 0
    weights = np.zeros(len(times))
    weights[order[1:]] = np.minimum(gaps, _LARGEST_SHARE * stay)
    return weights
