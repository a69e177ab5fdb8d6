"""The columns and tables of pandas, Polars and Arrow. None of the three is imported for them.

Each of them turns integers into floats if it is asked for a NumPy array of a column with a null. So
here such a column becomes a masked array, and a column of vectors gets a row for each.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from numpy.typing import NDArray

_MANY_ROWS = 2**16


def is_from(values: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(values, _classes(module, classes))


def is_columnar(values: object) -> bool:
    """Whether this is a column of Arrow or Polars, which keep text in less space than Python."""
    return is_from(values, "pyarrow", "Array", "ChunkedArray") or is_from(
        values, "polars", "Series"
    )


def parts_of(table: Any) -> tuple[Sequence[Any], Callable[[], Iterable[Any]]] | None:
    """The names of a table's columns and a way to get them, or None if it is not a table."""
    if is_from(table, "pandas", "DataFrame"):
        return table.columns.tolist(), lambda: (column for _, column in table.items())
    if hasattr(table, "itercolumns"):  # Arrow
        return table.column_names, table.itercolumns
    if hasattr(table, "iter_columns"):  # Polars
        return table.columns, table.iter_columns
    if is_columnar(table):  # A column of structs is a table too.
        if hasattr(getattr(table, "type", None), "names"):
            return table.type.names, table.flatten
        if hasattr(getattr(table, "dtype", None), "fields"):
            return parts_of(table.struct.unnest())
    return None


def to_numpy(column: Any) -> Any:
    """A column as an array, with times in UTC. Anything else is returned as it is."""
    if hasattr(column, "isna") and column.ndim == 1:
        return _from_pandas(column)
    if is_from(column, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(column)
    if is_from(column, "polars", "Series"):
        return _from_polars(column)
    return column


def has_zone(column: Any) -> bool:
    """Whether the type of a column has a time zone, which `to_numpy` drops."""
    kind = getattr(column, "dtype", None)
    if isinstance(kind, np.dtype):
        return False
    if kind is None or hasattr(kind, "pyarrow_dtype"):
        kind = getattr(kind, "pyarrow_dtype", None) or getattr(column, "type", None)
    for wrapped in ("categories", "value_type"):  # The categories of pandas, and those of Arrow.
        kind = getattr(kind, wrapped, kind)
    return any(getattr(kind, zone, None) is not None for zone in ("tz", "time_zone"))


def factorize(column: Any) -> tuple[NDArray[np.int64], Any]:
    """The codes of a pandas column, with -1 for a null, and its distinct values."""
    codes, distinct = column.factorize()
    if len(codes) > _MANY_ROWS and getattr(column.dtype, "storage", None) == "pyarrow":
        # Arrow's allocator would hold on to its temporary arrays while the engine runs.
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    return codes.astype(np.int64, copy=False), distinct


@cache
def _classes(module: ModuleType, names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(module, name) for name in names)


def _from_pandas(column: Any) -> Any:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(sys.modules["pyarrow"].array(column))
    if getattr(dtype, "tz", None) is not None:
        return column.to_numpy(dtype=dtype.base)
    if hasattr(dtype, "categories"):
        codes = getattr(column, "array", column).codes
        return with_nulls(to_numpy(dtype.categories)[codes[codes >= 0]], codes < 0)
    plain = getattr(dtype, "numpy_dtype", None)  # The nullable types have one.
    if plain is not None and plain.kind in "biuf":
        values = column.to_numpy(dtype=plain, na_value=plain.type(0))
        nulls = np.asarray(column.isna())
        return np.ma.array(values, mask=nulls) if nulls.any() else values
    return np.asarray(column)


def _from_arrow(column: Any) -> Any:
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):  # A tensor is stored as a list.
        return _from_arrow(column.cast(kind.storage_type))
    if pa.types.is_dictionary(kind):
        return _from_arrow(column.cast(kind.value_type))
    if column.null_count:
        return with_nulls(_from_arrow(column.drop_null()), np.asarray(column.is_null()))
    if hasattr(kind, "value_field") and len(pc.list_value_length(column).unique()) == 1:
        return _as_rows(_from_arrow(pc.list_flatten(column)), len(column))
    return column.to_numpy(zero_copy_only=False)


def _from_polars(column: Any) -> Any:
    kind = column.dtype.base_type().__name__
    if column.null_count():
        return with_nulls(_from_polars(column.drop_nulls()), column.is_null().to_numpy())
    if len(column) and (kind == "Array" or (kind == "List" and column.list.len().n_unique() == 1)):
        return _as_rows(_from_polars(column.explode()), len(column))
    if kind in ("Int128", "UInt128"):
        return np.array(column.to_list(), dtype=object)
    return column.to_numpy()


def _as_rows(flat: NDArray[Any], rows: int) -> NDArray[Any]:
    return flat.reshape(rows, len(flat) // rows, *flat.shape[1:])


def with_nulls(present: NDArray[Any], nulls: NDArray[np.bool_]) -> NDArray[Any]:
    """Put a masked row among the rows of `present` for each null."""
    if len(present) == len(nulls):
        return present
    shape = (len(nulls), *present.shape[1:])
    values = np.ma.array(np.zeros(shape, present.dtype), mask=True)
    if present.dtype.kind == "O":
        values.data[...] = None
    values[~nulls] = present
    return values
