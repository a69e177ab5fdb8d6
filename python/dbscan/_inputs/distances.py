"""The `points` argument under metric="precomputed": a matrix or a sparse graph of distances."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan._inputs.arrays import is_sparse, packed, read_numbers
from dbscan._inputs.points import check_rows

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Graph(NamedTuple):
    """The arrays of a CSR matrix."""

    indptr: NDArray[Any]
    indices: NDArray[Any]
    distances: NDArray[Any]


def check_distances(given: Any, fitted_rows: int | None = None) -> tuple[NDArray[Any] | Graph, int]:
    """Return the distances and their rows. They are square, or have a column a fitted row."""
    if is_sparse(given):
        _check_shape(given.shape, fitted_rows)
        return _as_graph(given, trusted=fitted_rows is None), given.shape[0]
    matrix = _as_reals(given)
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, fitted_rows or 0)
    elif matrix.shape == (fitted_rows,):
        matrix = matrix[None]
    _check_shape(matrix.shape, fitted_rows)
    return matrix, len(matrix)


def _check_shape(shape: tuple[int, ...], fitted_rows: int | None) -> None:
    if fitted_rows is None and (len(shape) != 2 or shape[0] != shape[1]):
        raise ValueError(
            f"metric='precomputed' takes a square matrix of distances, but points has shape "
            f"{shape}; scipy.spatial.distance.squareform makes one from condensed distances"
        )
    if fitted_rows is not None and (len(shape) != 2 or shape[1] != fitted_rows):
        raise ValueError(
            f"points must hold the distances to the {fitted_rows} fitted rows, a column each, "
            f"not shape {shape}"
        )
    check_rows(shape[0])


def _as_reals(given: Any) -> NDArray[Any]:
    array = read_numbers(given, "points")
    if array.missing is None and array.values.dtype.char in "fd":
        return array.values
    return array.floats()


def _as_graph(matrix: Any, *, trusted: bool) -> Graph:
    """A trusted CSR matrix goes to the engine, which checks its structure without a copy."""
    if not (trusted and matrix.format == "csr"):
        try:
            matrix = matrix.copy()  # SciPy's check may write, and its conversions do not check.
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
        except ValueError as error:
            raise ValueError(f"points is a malformed sparse matrix: {error}") from error
        matrix = matrix.tocsr()
    index = np.int32 if matrix.indptr.dtype == matrix.indices.dtype == np.int32 else np.int64
    if len(matrix.indptr) != matrix.shape[0] + 1:
        raise ValueError(
            f"points is a malformed sparse matrix: {matrix.shape[0]} rows "
            f"have {len(matrix.indptr)} row pointers"
        )
    return Graph(
        packed(matrix.indptr, index),
        packed(matrix.indices, index),
        packed(_as_reals(matrix.data)),
    )
