"""What the output adds to the input's rows."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_KINDS = ("noise", "border", "core", "excluded")
_SCORES = {"probability": "Strength of membership, 0 to 1", "outlier_score": "GLOSH, 0 to 1"}


class NewColumn(NamedTuple):
    name: str
    values: NDArray[Any]
    description: str = ""  # LAS has room for 32 characters.
    words: Sequence[str] = ()  # If there are any, a format with text writes `words[value]`.
    is_utc: bool = False  # Whether the values are dates in UTC, and not in an unstated zone.


class Geometry(NamedTuple):
    """A shape for each row, for the formats that hold geometry."""

    shapes: Any  # A GeoSeries.
    column: int | None = None  # The input's column that they were read from, if there is one.


class Additions(NamedTuple):
    """A writer takes those that its format can hold."""

    columns: Sequence[NewColumn]  # For a table. The first holds the clusters.
    arrays: Mapping[str, NDArray[Any]]  # The same, for a file of named arrays.
    geometry: Geometry | None = None


def label_rows(
    found: Mapping[str, NDArray[Any]], chosen: NDArray[np.bool_] | None, taken: Sequence[str]
) -> Additions:
    """Give every row its labels. `found` has `labels`, `core` and any scores of the `chosen` rows.

    The columns gain a suffix if the input has `taken` one of their names.
    """
    arrays = dict(found)
    if chosen is not None:
        for name, values in found.items():
            blank = {"labels": -1, "core": False}.get(name, np.nan)
            arrays[name] = np.full(len(chosen), blank, values.dtype)
            arrays[name][chosen] = values
        arrays["excluded"] = ~chosen
    kind = np.add(arrays["labels"] >= 0, arrays["core"], dtype=np.uint8)
    legend = "0 noise, 1 border, 2 core"
    if chosen is not None:
        kind[arrays["excluded"]] = _KINDS.index("excluded")
        legend = "noise, border, core, excluded"
    columns = [
        NewColumn("cluster", arrays["labels"], "DBSCAN cluster; -1 is noise"),
        NewColumn("kind", kind, legend, _KINDS),
        *(NewColumn(name, arrays[name], text) for name, text in _SCORES.items() if name in arrays),
    ]
    suffix = free_suffix([column.name for column in columns], taken)
    return Additions([column._replace(name=column.name + suffix) for column in columns], arrays)


def free_suffix(names: Sequence[str], taken: Sequence[str]) -> str:
    """Nothing, or else the first of _2, _3 and so on that keeps `names` apart from `taken`."""
    used = {name.strip().casefold() for name in taken}
    suffixes = (f"_{n}" if n > 1 else "" for n in count(1))
    return next(suffix for suffix in suffixes if used.isdisjoint(name + suffix for name in names))
