"""Reading any array-like as NumPy arrays, with no needless copy and no silent rounding."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.errors import show
from dbscan._inputs.settings import is_real

if TYPE_CHECKING:
    from numpy.typing import NDArray

EXACT_INTEGERS = 2**53  # float64 holds every integer up to this.
_PLAIN_TYPES = {float, int, bool, type(None), np.float64, np.float32, np.int64, np.int32}


@dataclass(frozen=True)
class Columns:
    """A table that a front end has read. Names may repeat, and masks mark the nulls."""

    names: Sequence[str]
    # A column for each name, or one 2-D array with a row a point, which is then read in place.
    values: Sequence[Any] | NDArray[Any]


class Array(NamedTuple):
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None  # Where `values` holds only a filler.

    def floats(self) -> NDArray[np.float64]:
        """The values as float64, with NaN for the missing ones."""
        values = self.values.astype(np.float64, copy=False)
        return values if self.missing is None else np.where(self.missing, np.nan, values)


def is_dask(values: object) -> bool:
    return type(values).__module__.partition(".")[0] in ("dask", "dask_expr")


def is_sparse(values: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(values))


def is_pandas(values: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(values, getattr(pandas, c)) for c in classes)


def is_missing(value: Any) -> bool:
    """Whether one Python object is None, NaN, NaT, pandas' NA or masked."""
    return value is None or ((same := value == value) is not True and same is not np.True_)


def refuse_dask(values: object, name: str) -> None:
    if is_dask(values):
        raise TypeError(
            f"{name} is a Dask collection, and only dbscan.cluster on Dask points takes those; "
            f"call that, or pass {name}.compute()"
        )


def split_columns(table: Any) -> dict[str, Any] | None:
    """The columns of a table whose columns each have their own type, by their quoted names."""
    named: Any
    if isinstance(table, Columns):
        columns = table.values.T if isinstance(table.values, np.ndarray) else table.values
        named = zip(table.names, columns, strict=True)
    elif is_pandas(table, "DataFrame"):
        named = table.items()
    elif hasattr(table, "itercolumns"):  # Arrow
        named = zip(table.column_names, table.itercolumns(), strict=True)
    elif hasattr(table, "iter_columns"):  # Polars
        named = zip(table.columns, table.iter_columns(), strict=True)
    elif isinstance(table, np.ndarray) and table.dtype.names and table.ndim == 1:
        named = ((name, table[name]) for name in table.dtype.names)
    else:
        return None
    return {f"column {index} ({name!r})": column for index, (name, column) in enumerate(named)}


def read_array(values: Any, name: str) -> Array:
    """Read values of any type. Integers that float64 would round stay integers."""
    if type(values) is np.ndarray:
        return Array(values)
    refuse_dask(values, name)
    if is_sparse(values):
        raise TypeError(
            f"{name} is a sparse matrix; pass {name}.toarray(), or metric='precomputed' if it is "
            "a graph of distances, or use dbscan.DBSCAN for sparse features"
        )
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        return Array(np.asarray(values), np.ma.getmaskarray(values))
    if is_pandas(values, "Series", "Index") or (hasattr(values, "isna") and values.ndim == 1):
        return _read_pandas(values)
    if getattr(values, "null_count", 0) and hasattr(values, "to_pylist"):  # Arrow
        return Array(np.fromiter(values.to_pylist(), dtype=object))
    if hasattr(values, "detach"):  # PyTorch
        values = values.detach()
        if str(values.dtype) == "torch.bfloat16":
            values = values.float()
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is ragged; every row must have the same length") from error
    if isinstance(values, list | tuple) and array.dtype == np.float64 and is_large(array):
        array = np.array(values, dtype=object)
    return Array(array)


def read_numbers(values: Any, name: str) -> Array:
    """Read real numbers, in native byte order. An object array holds only finite ones."""
    return as_numbers(read_array(values, name), name)


def as_numbers(array: Array, name: str) -> Array:
    values, missing = array
    kind = values.dtype.kind
    if kind == "O":
        return _read_objects(array, name)
    if kind == "b":
        return Array(values.view(np.uint8), missing)
    if kind in "iuf":
        return Array(values.astype(values.dtype.newbyteorder("="), copy=False), missing)
    what, way_out = {
        "c": ("complex numbers", "put the real and imaginary parts in two columns"),
        "M": ("dates", "pass them as times=, or convert them to integers"),
        "m": ("durations", "pass them as times=, or convert them to integers"),
        "V": ("records", "pass the fields that you need as columns"),
    }.get(kind, ("text", "convert it to numbers, or leave it out"))
    raise TypeError(f"{name} must hold real numbers, not {what} ({values.dtype}); {way_out}")


def is_large(values: NDArray[Any]) -> bool:
    """Whether any value is past the range in which float64 holds every integer."""
    if values.size == 0 or (values.dtype.kind != "O" and values.itemsize < 8):
        return False
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return bool(low <= -EXACT_INTEGERS or high >= EXACT_INTEGERS)


def packed(values: NDArray[Any], dtype: type | None = None) -> NDArray[Any]:
    """Contiguous and aligned, as the engine needs all but the points to be."""
    return np.require(values, dtype, ("C", "A"))


def one_a_row(array: Array, name: str, rows: int) -> Array:
    values, missing = array
    if values.shape not in ((rows,), (rows, 1)) and (values.shape, rows) != ((), 1):
        raise ValueError(
            f"{name} must have one value for each of the {rows} rows, not shape {values.shape}"
        )
    return Array(values.reshape(rows), None if missing is None else missing.reshape(rows))


def refuse_missing(missing: NDArray[np.bool_] | None, name: str, nan: str) -> None:
    if nan == "raise" and missing is not None and missing.any():
        row = missing.nonzero()[0][0]
        raise ValueError(
            f"{name} has a missing, masked, NaN or infinite value in row {row}; "
            "remove such rows, or pass nan='noise' to label them -1"
        )


def _read_pandas(column: Any) -> Array:
    dtype = column.dtype
    if getattr(dtype, "tz", None) is not None:
        return Array(column.to_numpy(dtype=dtype.base))  # In UTC.
    plain = getattr(dtype, "numpy_dtype", None)  # Nullable and Arrow types have one.
    if plain is not None and plain.kind in "biuf":
        missing = np.asarray(column.isna())
        values = column.to_numpy(dtype=plain, na_value=plain.type(0))
        return Array(values, missing if missing.any() else None)
    if plain is not None and plain.kind in "Mm":
        return Array(column.to_numpy(dtype=plain, na_value=np.array("NaT", plain)[()]))
    return Array(np.asarray(column))


def _read_objects(array: Array, name: str) -> Array:
    if array.missing is None and set(map(type, array.values.flat)) <= _PLAIN_TYPES:
        with contextlib.suppress(OverflowError):  # The loop below names the value.
            floats = array.values.astype(np.float64)  # None becomes NaN.
            absent = ~np.isfinite(floats)
            floats[absent] = 0
            if not is_large(floats):
                return Array(floats, absent if absent.any() else None)
    values = array.values.copy()
    missing = np.zeros(values.shape, bool) if array.missing is None else array.missing.copy()
    for index, value in np.ndenumerate(array.values):
        if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
            raise ValueError(
                f"{name} is ragged, or holds a sequence in each cell, as in row {index[0]}; "
                "give rows of equal length, as numpy.stack makes them"
            )
        if missing[index] or is_missing(value) or (is_real(value) and abs(value) == np.inf):
            values[index], missing[index] = 0, True
        elif not is_real(value):
            where = f" in row {index[0]}" if index else "; pass an array or a list"
            raise TypeError(f"{name} must hold real numbers, not {show(value)}{where}")
        elif isinstance(value, np.generic):
            values[index] = value.item()
        elif abs(value) > sys.float_info.max:
            raise ValueError(f"{name} holds {show(value)}, too large for float64; scale it down")
    return Array(values, missing if missing.any() else None)
