"""The `groups` argument: any hashable keys, turned into integers.

Keys can be far larger than the points, so they are read in blocks and never copied whole.
"""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs import frames
from dbscan._inputs.arrays import (
    Array,
    Columns,
    column_names,
    is_missing,
    one_a_row,
    packed,
    read_array,
    split_columns,
)
from dbscan._inputs.errors import InputTypeError
from dbscan._inputs.times import as_numpy_time, is_zoned

type Codes = NDArray[np.int64]
type Mask = NDArray[np.bool_]

_BLOCK_ROWS = 2**13
_HASH_FACTOR = np.uint64(0x9E37_79B9_7F4A_7C15)


class Groups(NamedTuple):
    codes: Codes
    keys: Sequence[Any] | None = None  # The key of each code, unless the codes are the keys.
    names: tuple[str, ...] = ()  # Of the columns, if the keys came in a table.
    zoned: bool | None = None  # Whether the keys hold times with a zone, if that is known.

    def numbered(self) -> tuple[Codes, Sequence[Any]]:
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
    """A form in which a date or a duration equals itself in every type, unit and zone."""
    if isinstance(key, tuple):
        return tuple(map(comparable, key))
    if isinstance(key, dt.date | dt.timedelta):
        key = as_numpy_time(key)
    if not isinstance(key, np.datetime64 | np.timedelta64):
        return key
    # A whole number of microseconds becomes Python's own type, which has one hash for each value.
    rounded = key.astype(f"{key.dtype.kind}8[us]")
    return rounded.item() if rounded == key else key


def check_groups(groups: Any, rows: int, *, keep_keys: bool) -> tuple[Groups, Mask | None]:
    """Return the groups, and a mask of the rows with a missing key, or None.

    Only predicting needs `keep_keys`. Without it, the codes stand for the keys.
    """
    given = _key_columns(groups)
    columns = [_read_column(column, rows) for column in given]
    codes, missing = _number_column(columns[0])
    is_plain = len(columns) == 1 and _holds_codes(columns[0])
    for column in columns[1:]:  # Several columns of keys are one column of tuples.
        more, also_missing = _number_column(column)
        if also_missing is not None:
            missing = also_missing if missing is None else missing | also_missing
        codes, more = _narrowed(codes), _narrowed(more)
        codes = _number_values((codes << 32) | more)
    if is_plain or not keep_keys:
        is_boolean = is_plain and columns[0].values.dtype == bool
        return Groups(codes, (False, True) if is_boolean else None), missing

    examples = _example_rows(codes)
    parts = [_keys_at(column, examples) for column in columns]
    keys = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
    zoned = None
    if rows and (missing is None or not missing.all()):
        key = keys[codes[0 if missing is None else missing.argmin()]]
        zoned = _is_zoned(key) or any(map(frames.has_zone, given))
    return Groups(codes, keys, column_names(groups), zoned), missing


def _key_columns(groups: Any) -> list[Any]:
    if isinstance(groups, list | tuple):
        return [groups]
    table = groups.values if isinstance(groups, Columns) else groups
    if isinstance(table, np.ndarray) and table.ndim == 2 and table.shape[1]:
        return list(table.T)
    return split_columns(groups) or [groups]


def _read_column(column: Any, rows: int) -> Any:
    """An `Array`, or a library's own column if it holds text or other objects."""
    if isinstance(column, list | tuple):  # NumPy would turn 1 into "1", and tuples into rows.
        integers = set(map(type, column)) == {int} and max(map(abs, column)) < 2**63
        column = np.fromiter(column, dtype=np.int64 if integers else object, count=len(column))
    elif type(column) is not np.ndarray and _holds_objects(column):
        one_a_row(Array(np.empty(len(column), bool)), "groups", rows)
        return column
    return one_a_row(read_array(column, "groups"), "groups", rows)


def _holds_objects(column: Any) -> bool:
    if frames.is_columnar(column):
        return read_array(column[:0], "groups").values.dtype.kind == "O"
    if frames.is_from(column, "pandas", "Series", "Index", "Categorical"):
        return column.dtype.kind in "OUS"
    return False


def _holds_codes(column: Any) -> bool:
    return isinstance(column, Array) and np.can_cast(column.values.dtype, np.int64)


def _number_column(column: Any) -> tuple[Codes, Mask | None]:
    """Integers stand for themselves. Other keys are numbered from 0, with no gaps."""
    try:
        if frames.is_columnar(column):
            blocks = (column[block] for block in _blocks(len(column)))
            lists = (b.to_pylist() if hasattr(b, "to_pylist") else b.to_list() for b in blocks)
            return _number_objects(itertools.chain.from_iterable(lists), len(column))
        if not isinstance(column, Array):
            return _number_in_pandas(column)
        values, masked = column
        if _holds_codes(column):
            return packed(values, np.int64), masked
        if values.dtype.kind in "US":
            return _number_text(values), masked
        missing: Mask | None
        if values.dtype.kind in "ufMm":
            codes, missing = _number_values(values), np.isnan(values)
        else:
            codes, missing = _number_objects(_as_objects(values), len(values))
    except TypeError as error:
        reason = f"must hold hashable keys, such as numbers, text or tuples ({error})"
        raise InputTypeError("groups", reason) from error
    return codes, masked if missing is None else missing if masked is None else missing | masked


def _number_in_pandas(column: Any) -> tuple[Codes, Mask | None]:
    codes, distinct = frames.factorize(column)
    missing = codes < 0
    codes[missing] = len(distinct)
    if len(distinct) and isinstance(distinct[0], tuple):
        missing = np.array([*map(_lacks_key, distinct), True])[codes]
    return codes, missing


def _number_objects(keys: Iterable[Any], rows: int) -> tuple[Codes, Mask | None]:
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, keys), np.int64, rows)
    absent = [_lacks_key(key) for key in numbers]
    return codes, np.array(absent)[codes] if any(absent) else None


def _number_values(values: NDArray[Any]) -> Codes:
    """The inverse that `np.unique` gives, in a third of the memory."""
    order, codes = np.argsort(values), np.zeros(len(values), np.int64)
    for block in _blocks(len(values)):
        rows = order[block.start : block.stop + 1]
        ordered = values[rows]
        steps = (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])  # NaN sorts last.
        codes[rows[1:]] = codes[rows[0]] + np.cumsum(steps)
    return codes


def _number_text(text: NDArray[Any]) -> Codes:
    """Sort hashes, which is several times faster than sorting text or filling a dict with it."""
    unit = np.dtype(np.uint32 if text.dtype.kind == "U" else np.uint8)
    width = text.itemsize // unit.itemsize
    factors, hashes = np.full(width, _HASH_FACTOR).cumprod(), np.empty(len(text), np.uint64)
    for block in _blocks(len(text)):
        characters = packed(text[block]).view(unit).reshape(-1, width)
        np.einsum("ij,j->i", characters, factors, out=hashes[block])
    codes = _number_values(hashes)
    examples = _example_rows(codes)
    if any((text[examples[codes[block]]] != text[block]).any() for block in _blocks(len(text))):
        return _number_objects(_as_objects(text), len(text))[0]  # Two keys have the same hash.
    return codes


def _narrowed(codes: Codes) -> Codes:
    """Codes that fit in 32 bits."""
    return codes if codes.view(np.uint64).max(initial=0) < 2**32 else _number_values(codes)


def _example_rows(codes: Codes) -> NDArray[np.intp]:
    """A row for each code."""
    rows = np.empty(codes.max(initial=-1) + 1, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def _keys_at(column: Any, rows: NDArray[np.intp]) -> list[Any]:
    if isinstance(column, Array):
        keys = column.values[rows]
    else:
        chosen = column.take(rows) if hasattr(column, "take") else column.gather(rows)
        keys = read_array(chosen, "groups").values
    # Dates stay NumPy's, since `tolist` turns those in some units into bare integers.
    return list(keys if keys.dtype.kind in "Mm" else keys.tolist())


def _as_objects(values: NDArray[Any]) -> Iterator[Any]:
    return itertools.chain.from_iterable(values[block].tolist() for block in _blocks(len(values)))


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))


def _lacks_key(key: object) -> bool:
    return any(map(_lacks_key, key)) if isinstance(key, tuple) else is_missing(key)


def _is_zoned(key: object) -> bool:
    return any(map(_is_zoned, key)) if isinstance(key, tuple) else is_zoned(key)
