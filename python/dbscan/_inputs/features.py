"""Rows that are compared by the features they share: sparse rows, bits, flags and categories."""

from typing import Any, Literal, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from dbscan._inputs.arrays import Array, as_numbers, is_large, is_sparse, packed
from dbscan._inputs.bits import Bits
from dbscan._inputs.errors import InputValueError, Option
from dbscan._inputs.points import Coordinates, check_new_points, check_points, check_rows
from dbscan._inputs.settings import SHARES, SPARSE_METRICS, Settings
from dbscan._inputs.sparse import checked_copy, csr_structure, malformed_matrix


class Features(NamedTuple):
    """The binding reads these fields by position."""

    kind: Literal["dense", "bits", "sparse"]
    # The table; the packed words; or the row pointers, column indices and values of a CSR matrix.
    arrays: tuple[NDArray[Any], ...]
    rows: int
    columns: int
    names: tuple[str, ...] = ()  # Of the columns, if they have any.

    def as_given(self) -> Any:
        """An array, `Bits` or a CSR array, in the same memory where it can be."""
        if self.kind == "dense":
            return self.arrays[0]
        if self.kind == "bits":
            return Bits(self.arrays[0], self.columns)
        matrix = csr_array(self.arrays[::-1], shape=(self.rows, self.columns))
        if not matrix.has_canonical_format:  # SciPy would try to sort read-only arrays in place.
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix


def are_features(points: object, settings: Settings) -> bool:
    return settings.metric in SHARES or isinstance(points, Bits) or is_sparse(points)


def check_features(points: Any, settings: Settings) -> Features:
    if isinstance(points, Bits):
        _check_metric("holds bits", SHARES, settings)
        features = _from_bits(points)
    elif is_sparse(points):
        _check_metric("is a sparse matrix", SPARSE_METRICS, settings)
        if settings.period:
            raise InputValueError("period", "needs dense coordinates", "leave it out")
        features = _from_sparse(points, (-1, 1))
    else:
        features = _from_dense(check_points(points, settings), points)
    check_rows(features.rows)
    settings.check_columns(features.columns)
    return features


def check_new_features(points: Any, fitted: Features, settings: Settings) -> Features:
    """Read rows to predict. They may be dense or sparse, unless the fitted ones were `Bits`."""
    if isinstance(points, Bits) and fitted.kind == "bits" and len(points) == 0:
        return fitted._replace(arrays=(fitted.arrays[0][:0],), rows=0)  # No row shows the width.
    if isinstance(points, Bits) or fitted.kind == "bits":
        if (
            not (isinstance(points, Bits) and fitted.kind == "bits")
            or points.values.dtype != fitted.arrays[0].dtype
        ):
            form = (
                f"Bits of {fitted.arrays[0].dtype}"
                if fitted.kind == "bits"
                else "an array or a sparse matrix"
            )
            raise InputValueError("points", f"must be {form}, as the fitted points were")
        new = _from_bits(points)
    elif is_sparse(points):
        new = _from_sparse(points, (1, -1))
        if fitted.kind != "sparse" and new.columns == fitted.columns:
            new = new._replace(kind="dense", arrays=(checked_copy(new.as_given()).toarray(),))
    else:
        like = np.empty((0, fitted.columns))
        unshifted = settings._replace(metric="cosine")  # The fitted rows were not moved either.
        new = _from_dense(
            check_new_points(points, Coordinates(like, like), unshifted, np.inf), points
        )
    if new.columns != fitted.columns:
        unit = "bits a row" if new.kind == "bits" else "columns"
        reason = f"has {new.columns} {unit}, but the fitted points have {fitted.columns}"
        raise InputValueError("points", reason)
    return new


def _check_metric(what: str, metrics: tuple[str, ...], settings: Settings) -> None:
    if settings.metric not in metrics:
        choices = f"{', '.join(map(repr, metrics[:-1]))} or {metrics[-1]!r}"
        reason = (f"{what}, so ", Option("metric"), f" must be {choices}, not {settings.metric!r}")
        raise InputValueError("points", reason)


def _from_bits(bits: Bits) -> Features:
    return Features("bits", (packed(bits.values),), *bits.shape)


def _from_dense(points: Coordinates, given: object) -> Features:
    values = points.values
    are_floats = isinstance(given, np.ndarray) and given.dtype.kind == "f"
    if not are_floats and is_large(values) and is_large(values[np.isfinite(values)]):
        raise InputValueError(
            "points",
            "has values beyond 2**53, which float64 cannot tell apart",
            "number the categories from 0",
            python_way_out="if they are hashes, pass dbscan.Bits(points)",
        )
    return Features("dense", (values,), len(values), values.shape[1], points.names)


def _from_sparse(matrix: Any, shape_if_flat: tuple[int, int]) -> Features:
    """A CSR matrix of floats goes straight to the engine, which checks it as it copies it."""
    if matrix.ndim > 2:
        reason = f"must have one point a row, not {matrix.ndim}-D shape {matrix.shape}"
        raise InputValueError("points", reason, "reshape it to (rows, columns)")
    if matrix.ndim == 1:
        matrix = checked_copy(matrix).reshape(shape_if_flat)
    if matrix.dtype.char not in "fd":
        # The engine would add up repeated entries as floats, which is not how booleans add up.
        matrix = checked_copy(matrix).tocsr()
        matrix.sum_duplicates()
    elif matrix.format == "coo":
        matrix = _with_repeats_in_order(checked_copy(matrix))
    elif matrix.format != "csr":
        matrix = checked_copy(matrix).tocsr()

    values = as_numbers(Array(matrix.data), "points").values
    if values.dtype.kind != "f" and is_large(values):
        raise InputValueError("points", "has integers beyond 2**53, which float64 would round")
    indptr, indices = csr_structure(matrix)
    if indices.shape != values.shape or values.ndim != 1:
        raise malformed_matrix(f"it has {indices.size} column indices for {values.size} values")
    real = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    return Features("sparse", (indptr, indices, packed(values, real)), *matrix.shape)


def _with_repeats_in_order(matrix: Any) -> Any:
    """`tocsr` adds up repeated entries in another order than `toarray`, and so rounds otherwise."""
    order = np.argsort(matrix.row, kind="stable")
    indptr = np.append(0, np.bincount(matrix.row, minlength=matrix.shape[0]).cumsum())
    return csr_array((matrix.data[order], matrix.col[order], indptr), shape=matrix.shape)
