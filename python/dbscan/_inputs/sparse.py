"""The structure of a SciPy sparse matrix, whether it holds distances or features."""

from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._inputs.arrays import packed
from dbscan._inputs.errors import InputValueError


def checked_copy(matrix: Any) -> Any:
    """A sparse matrix that is safe to convert. SciPy's conversions do not check their input."""
    try:
        matrix = matrix.copy()  # The check may write.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except ValueError as error:
        raise malformed_matrix(error) from error
    return matrix


def csr_structure(matrix: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The row pointers and column indices of a CSR matrix, in one type that the engine reads."""
    index = np.int32 if matrix.indptr.dtype == matrix.indices.dtype == np.int32 else np.int64
    if len(matrix.indptr) != matrix.shape[0] + 1:
        raise malformed_matrix(f"{matrix.shape[0]} rows have {len(matrix.indptr)} row pointers")
    return packed(matrix.indptr, index), packed(matrix.indices, index)


def malformed_matrix(cause: object) -> InputValueError:
    return InputValueError("points", f"is a malformed sparse matrix: {cause}")
