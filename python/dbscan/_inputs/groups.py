"""The `groups` argument: any hashable keys, turned into integers."""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.arrays import (
    Array,
    is_missing,
    is_pandas,
    one_a_row,
    packed,
    read_array,
    refuse_dask,
    split_columns,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

_HASH_FACTOR = np.uint64(0x9E37_79B9_7F4A_7C15)


class Groups(NamedTuple):
    codes: NDArray[np.int64]
    keys: Sequence[Any] | None  # The key of each code, or None if the codes are the keys.

    def numbered(self) -> tuple[NDArray[np.int64], Sequence[Any]]:
        """Each row's place in a list of the distinct keys, and that list."""
        if self.keys is not None:
            return self.codes, self.keys
        keys, places = np.unique(self.codes, return_inverse=True)
        return places, keys.tolist()

    def code_of_key(self) -> dict[Any, int]:
        keys = self.numbered()[1]
        return {
            comparable(key): key if self.keys is None else code for code, key in enumerate(keys)
        }


def comparable(key: Any) -> Any:
    """A form in which a date or a duration equals itself in every type and unit."""
    if isinstance(key, tuple):
        return tuple(map(comparable, key))
    if hasattr(key, "asm8") and getattr(key, "tzinfo", None) is None:  # pandas keeps nanoseconds.
        key = key.asm8
    elif isinstance(key, dt.timedelta):
        key = np.timedelta64(key)
    elif isinstance(key, dt.date) and getattr(key, "tzinfo", None) is None:
        key = np.datetime64(key)
    if not isinstance(key, np.datetime64 | np.timedelta64):
        return key
    # A whole number of microseconds becomes Python's own type, which has one hash for each value.
    rounded = key.astype(f"{key.dtype.kind}8[us]")
    return rounded.item() if rounded == key else key


def check_groups(groups: Any, rows: int) -> tuple[Groups, NDArray[np.bool_] | None]:
    """Return the groups, and a mask of the rows with a missing key if there are any."""
    refuse_dask(groups, "groups")
    columns = split_columns(groups)
    if columns is None and isinstance(groups, np.ndarray) and groups.ndim == 2:
        columns = {str(index): column for index, column in enumerate(groups.T)}
    try:
        if columns:
            checked, missing = _combine([_check_column(c, rows) for c in columns.values()])
        else:
            checked, missing = _check_column(groups, rows)
    except TypeError as error:
        raise TypeError(
            f"groups must hold hashable keys, such as numbers, text or tuples ({error})"
        ) from error
    return checked, missing if missing.any() else None


def _check_column(column: Any, rows: int) -> tuple[Groups, NDArray[np.bool_]]:
    if is_pandas(column, "Series", "Index", "Categorical") and column.dtype.kind == "O":
        codes, distinct = column.factorize()
        codes = one_a_row(Array(codes.astype(np.int64)), "groups", rows).values
        keys = read_array(distinct, "groups").values
        return Groups(np.maximum(codes, 0), _as_list(keys) or [None]), codes < 0
    if isinstance(column, list | tuple):  # NumPy would turn 1 into "1", and tuples into rows.
        integers = set(map(type, column)) == {int} and max(map(abs, column)) < 2**63
        column = np.fromiter(column, dtype=np.int64 if integers else object, count=len(column))
    values, masked = one_a_row(read_array(column, "groups"), "groups", rows)
    missing = np.zeros(rows, dtype=bool) if masked is None else masked
    if np.can_cast(values.dtype, np.int64):
        return Groups(packed(values, np.int64), None), missing
    if values.dtype.kind in "ufMm":
        distinct, codes = np.unique(values, return_inverse=True)
        return Groups(codes, _as_list(distinct)), missing | np.isnan(values)
    if values.dtype.kind in "US":
        return _number_text(values), missing
    groups = _number(values.tolist())
    absent = np.array([_lacks_key(key) for key in groups.numbered()[1]], dtype=bool)
    return groups, missing | absent[groups.codes]


def _combine(parts: list[tuple[Groups, NDArray[np.bool_]]]) -> tuple[Groups, NDArray[np.bool_]]:
    """Several columns of keys are one column of tuples."""
    if len(parts) == 1:
        return parts[0]
    numbered = [groups.numbered() for groups, _ in parts]
    codes = np.zeros_like(numbered[0][0])
    for places, keys in numbered:
        _, firsts, codes = np.unique(
            codes.astype(np.uint64) * np.uint64(len(keys)) + places.astype(np.uint64),
            return_index=True,
            return_inverse=True,
        )
    columns = [[keys[place] for place in places[firsts].tolist()] for places, keys in numbered]
    missing = np.logical_or.reduce([missing for _, missing in parts])
    return Groups(codes, list(zip(*columns, strict=True))), missing


def _number_text(text: NDArray[Any]) -> Groups:
    """Sort hashes, which is several times faster than sorting text or filling a dict with it."""
    unit = np.dtype(np.uint32 if text.dtype.kind == "U" else np.uint8)
    width = text.itemsize // unit.itemsize
    characters = packed(text).view(unit).reshape(len(text), width)
    hashes = np.einsum("ij,j->i", characters, np.full(width, _HASH_FACTOR).cumprod())
    distinct, codes = np.unique(hashes, return_inverse=True)
    keys = np.empty(len(distinct), dtype=text.dtype)
    keys[codes] = text
    collided = (keys[codes] != text).any()
    return _number(text.tolist()) if collided else Groups(codes, keys.tolist())


def _number(keys: list[Any]) -> Groups:
    first_row: dict[Any, int] = {}
    firsts = np.fromiter(map(first_row.setdefault, keys, itertools.count()), np.int64, len(keys))
    code_at = np.cumsum(firsts == np.arange(len(keys)), dtype=np.int64) - 1
    return Groups(code_at[firsts], list(first_row))


def _as_list(keys: NDArray[Any]) -> list[Any]:
    """Dates stay NumPy's, since `tolist` turns those in some units into bare integers."""
    return list(keys if keys.dtype.kind in "Mm" else keys.tolist())


def _lacks_key(key: object) -> bool:
    return any(map(_lacks_key, key)) if isinstance(key, tuple) else is_missing(key)
