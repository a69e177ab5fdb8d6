"""The `points` argument under metric="precomputed": a matrix or a sparse graph of distances."""

from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import (
    as_numbers,
    is_missing,
    is_sparse,
    packed,
    read_array,
    stack_vectors,
)
from dbscan._inputs.errors import InputValueError, Option
from dbscan._inputs.frames import is_from
from dbscan._inputs.names import is_reordered
from dbscan._inputs.points import check_rows
from dbscan._inputs.sparse import checked_copy, csr_structure, malformed_matrix
from dbscan._inputs.values import missing_value


class Graph(NamedTuple):
    """The arrays of a CSR matrix."""

    indptr: NDArray[Any]
    indices: NDArray[Any]
    distances: NDArray[Any]


def check_distances(given: Any, fitted_rows: int | None = None) -> tuple[NDArray[Any] | Graph, int]:
    """Return the distances and their rows. They are square, or have a column a fitted row."""
    if is_sparse(given):
        _check_shape(given.shape, fitted_rows)
        return _as_graph(given), given.shape[0]
    if fitted_rows is None and is_from(given, "pandas", "DataFrame") and is_reordered(*given.axes):
        raise InputValueError(
            "points",
            "has its rows and its columns in different orders",
            python_way_out="pass points.loc[:, points.index]",
            fault="column_order",
        )
    matrix = _as_reals(given)
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, fitted_rows or 0)
    elif matrix.shape == (fitted_rows,):
        matrix = matrix[None]
    _check_shape(matrix.shape, fitted_rows)
    return matrix, len(matrix)


def distances_at(distances: Any, columns: NDArray[np.int64]) -> NDArray[np.float64]:
    """One value from each row of checked distances, or infinity where the column is -1."""
    found = np.full(len(columns), np.inf)
    if isinstance(distances, Graph):
        rows = np.arange(len(columns)).repeat(np.diff(distances.indptr))
        entries = np.flatnonzero(distances.indices[: len(rows)] == columns[rows])
        found[rows[entries]] = distances.distances[entries]
    else:
        rows = np.flatnonzero(columns >= 0)
        found[rows] = distances[rows, columns[rows]]
    return found


def bad_distances(fault: str, row: int, column: int) -> InputValueError:
    """The error for a fault that the engine has found in the values."""
    takes = (Option("metric", "precomputed"), " takes distances, such as 1 minus a similarity")
    if fault == "not_a_number":
        return missing_value("points", row, column, what="NaN")
    if fault == "negative":
        return InputValueError("points", "has a negative distance", takes, row=row, column=column)
    if fault == "similarities":
        reason = "is largest on its diagonal, as similarities are"
        return InputValueError("points", reason, (*takes, ", with 0 on the diagonal"))
    return InputValueError(
        "points",
        "has distances on only one side of its diagonal",
        "give each pair in both of its rows",
        python_way_out="points + points.T does that if the other side is zero or empty",
    )


def _check_shape(shape: tuple[int, ...], fitted_rows: int | None) -> None:
    if fitted_rows is None and (len(shape) != 2 or shape[0] != shape[1]):
        raise InputValueError(
            "points",
            (f"has shape {shape}, but ", Option("metric", "precomputed"), " takes a square matrix"),
            python_way_out="scipy.spatial.distance.squareform makes one from condensed distances",
        )
    if fitted_rows is not None and (len(shape) != 2 or shape[1] != fitted_rows):
        reason = f"must hold the distances to the {fitted_rows} fitted rows, not shape {shape}"
        raise InputValueError("points", reason)
    check_rows(shape[0])


def _as_reals(given: Any) -> NDArray[Any]:
    cells = stack_vectors(read_array(given, "points"), "points")
    array = as_numbers(cells, "points")
    if array.missing is None and array.values.dtype.char in "fd":
        return array.values
    reals = array.floats()
    if cells.values.dtype.kind == "O" and cells.missing is None and array.missing is not None:
        # Infinity is a distance, though among other numbers it counts as missing.
        reals[array.missing] = [np.nan if is_missing(c) else c for c in cells.values[array.missing]]
    return reals


def _as_graph(matrix: Any) -> Graph:
    """A CSR matrix goes straight to the engine, which checks its structure without a copy."""
    if matrix.format != "csr":
        matrix = checked_copy(matrix)
        entries, matrix = matrix.nnz if matrix.format == "coo" else 0, matrix.tocsr()
        if matrix.nnz < entries:  # SciPy has added them up.
            raise malformed_matrix("it stores a pair twice; keep one distance for each pair")
    return Graph(*csr_structure(matrix), packed(_as_reals(matrix.data)))
