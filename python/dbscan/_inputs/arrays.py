"""Reading any array-like as NumPy arrays, with no needless copy and no silent rounding."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs import frames
from dbscan._inputs.errors import InputTypeError, InputValueError, Option, show
from dbscan._inputs.settings import is_real

EXACT_INTEGERS = 2**53  # float64 holds every integer up to this.
_PLAIN_TYPES = {float, int, bool, type(None), np.float64, np.float32, np.int64, np.int32}
_AS_TIMES = ("pass them as ", Option("times"), ", or convert them to integers")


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

    def reshape(self, *shape: int) -> Array:
        values, missing = self
        return Array(values.reshape(shape), None if missing is None else missing.reshape(shape))

    def columns(self) -> list[Array]:
        values, missing = self
        if values.ndim == 1:
            return [self]
        return [
            Array(c, None if missing is None else missing[:, n]) for n, c in enumerate(values.T)
        ]


def is_dask(values: object) -> bool:
    package = type(values).__module__.partition(".")[0]
    return package in ("dask", "dask_expr") or (package == "dbscan" and hasattr(values, "dask"))


def is_sparse(values: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(values))


def is_missing(value: Any) -> bool:
    """Whether one Python object is None, NaN, NaT, pandas' NA or masked."""
    return value is None or ((same := value == value) is not True and same is not np.True_)


def column_names(table: Any) -> tuple[str, ...]:
    """The names of a table's columns, or none if it is not a table."""
    if isinstance(table, np.ndarray):
        return table.dtype.names or ()
    if isinstance(table, Columns):
        return tuple(table.names)
    parts = frames.parts_of(table)
    return () if parts is None else tuple(map(str, parts[0]))


def split_columns(table: Any) -> list[Any] | None:
    """The columns of a table in which each has its own type, or None for anything else."""
    if isinstance(table, np.ndarray):
        names = table.dtype.names
        return [table[name] for name in names] if names and table.ndim == 1 else None
    if isinstance(table, Columns):
        return None if isinstance(table.values, np.ndarray) else list(table.values)
    parts = frames.parts_of(table)
    return None if parts is None else list(parts[1]())


def read_array(values: Any, name: str) -> Array:
    """Read values of any type. Integers that float64 would round stay integers."""
    if type(values) is np.ndarray:
        return Array(values)
    if isinstance(values, list | tuple):
        return _read_list(values)
    refuse_lazy(values, name)
    if is_sparse(values):
        raise InputTypeError(
            name,
            "is a sparse matrix, but must be dense here",
            python_way_out=f"pass {name}.toarray()",
            fault="sparse",
        )
    values = frames.to_numpy(values.values if isinstance(values, Columns) else values)
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        return Array(np.asarray(values), np.ma.getmaskarray(values))
    if hasattr(values, "detach"):  # PyTorch
        values = values.detach()
        if str(values.dtype) == "torch.bfloat16":
            values = values.float()
    return Array(np.asarray(values))


def refuse_lazy(values: object, name: str) -> None:
    if is_dask(values):
        raise InputTypeError(
            name,
            "is a Dask collection, and only dbscan.cluster on Dask points takes those",
            python_way_out=f"call that, or pass {name}.compute()",
        )
    if type(values).__name__ == "LazyFrame":
        raise InputTypeError(name, "is a lazy frame", python_way_out=f"pass {name}.collect()")


def read_numbers(values: Any, name: str) -> Array:
    """Read real numbers, in native byte order. An object array holds only finite ones."""
    return as_numbers(stack_vectors(read_array(values, name), name), name)


def stack_vectors(array: Array, name: str) -> Array:
    """Turn a column with a vector in each cell into a table. A null becomes a missing row."""
    cells = array.values
    if cells.dtype.kind != "O" or cells.ndim != 1:
        return array
    first = next((cell for cell in cells if _is_vector(cell) or not is_missing(cell)), None)
    if first is None or not _is_vector(first):
        return array
    nulls = np.zeros(len(cells), bool) if array.missing is None else array.missing.copy()
    for row, cell in enumerate(cells):
        if not _is_vector(cell) and is_missing(cell):
            nulls[row] = True
        elif not nulls[row] and not (_is_vector(cell) and len(cell) == len(first)):
            count = len(cell) if _is_vector(cell) else 1
            reason = f"is ragged: it starts with rows of length {len(first)}, but has {count}"
            raise InputValueError(name, reason, "give every row the same length", row=row)
    rows = _read_list(cells[~nulls].tolist()).values
    return read_array(frames.with_nulls(rows, nulls), name)


def as_numbers(array: Array, name: str) -> Array:
    values, missing = array
    kind = values.dtype.kind
    if kind in "iuf":
        native = values.dtype.isnative
        return array if native else Array(values.astype(values.dtype.newbyteorder("=")), missing)
    if kind == "b":
        return Array(values.view(np.uint8), missing)
    if kind == "O":
        return _read_objects(array, name)
    what, way_out = {
        "c": ("complex numbers", ("put the real and imaginary parts in two columns",)),
        "M": ("dates", _AS_TIMES),
        "m": ("durations", _AS_TIMES),
        "V": ("records", ("pass the fields that you need as columns",)),
    }.get(kind, ("text", ("convert it to numbers, or leave it out",)))
    raise InputTypeError(name, f"must hold real numbers, not {what}", way_out, fault="not_numeric")


def is_large(values: NDArray[Any]) -> bool:
    """Whether any value is past the range in which float64 holds every integer."""
    if values.size == 0 or (values.dtype.kind != "O" and values.itemsize < 8):
        return False
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return bool(low <= -EXACT_INTEGERS or high >= EXACT_INTEGERS)


def packed(values: NDArray[Any], dtype: type | None = None) -> NDArray[Any]:
    """Contiguous and aligned, as the engine needs all but the points to be."""
    values = np.asarray(values, dtype, order="C")
    return values if values.flags.aligned else values.copy()


def one_a_row(array: Array, name: str, rows: int) -> Array:
    shape = array.values.shape
    if shape == (rows,):
        return array
    if shape != (rows, 1) and (shape, rows) != ((), 1):
        reason = f"must have one value for each of the {rows} rows, not shape {shape}"
        raise InputValueError(name, reason)
    return array.reshape(rows)


def _is_vector(cell: object) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _read_list(values: Sequence[Any]) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:  # The rows differ in length, and `stack_vectors` will say which.
        return Array(np.fromiter(values, dtype=object, count=len(values)))
    if array.dtype == np.float64 and is_large(array) and is_large(array[np.isfinite(array)]):
        array = np.array(values, dtype=object)
    return Array(array)


def _read_objects(array: Array, name: str) -> Array:
    if set(map(type, array.values.flat)) <= _PLAIN_TYPES:
        with contextlib.suppress(OverflowError):  # The loop below names the value.
            floats = array.floats()  # None becomes NaN.
            absent = ~np.isfinite(floats)
            floats[absent] = 0
            if not is_large(floats):
                return Array(floats, absent if absent.any() else None)
    values = array.values.copy()
    missing = np.zeros(values.shape, bool) if array.missing is None else array.missing.copy()
    for index, value in np.ndenumerate(array.values):
        row, column, *_ = *index, None, None
        if missing[index] or (
            not _is_vector(value)
            and (is_missing(value) or (is_real(value) and abs(value) == np.inf))
        ):
            values[index], missing[index] = 0, True
        elif not is_real(value):
            reason = f"must hold real numbers, not {show(value)}"
            raise InputTypeError(name, reason, row=row, column=column, fault="not_numeric")
        elif isinstance(value, np.generic):
            values[index] = value.item()
        elif abs(value) > sys.float_info.max:
            reason = f"holds {show(value)}, too large for float64,"
            raise InputValueError(name, reason, "scale it down", row=row, column=column)
    return Array(values, missing if missing.any() else None)
