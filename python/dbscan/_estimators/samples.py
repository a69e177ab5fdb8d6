"""Reading `X` by scikit-learn's rules, with the input layer's checks on top."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import validate_data

from dbscan._inputs import frames
from dbscan._inputs.arrays import (
    Array,
    as_numbers,
    column_names,
    is_large,
    is_sparse,
    read_array,
    read_numbers,
    split_columns,
    stack_vectors,
)
from dbscan._inputs.bits import Bits
from dbscan._inputs.errors import InputError, InputTypeError
from dbscan._inputs.geometry import is_geometry
from dbscan._inputs.names import check_latitude_first

_ARGUMENTS = {
    "points": "X",
    "weights": "sample_weight",
    "min_pts": "min_samples",
    "min_eps": "cluster_selection_epsilon",
}


class Samples(NamedTuple):
    X: Any  # An array or a CSR matrix, as scikit-learn reads it, or `Bits`.
    exact: Any  # For the input layer: `X`, or what was given if `X` has lost digits or labels.


def read_samples(estimator: Any, given: Any, metric: Any, *, reset: bool) -> Samples:
    """The engine finds NaN and infinity as it reads, which saves a pass over the data here."""
    if isinstance(given, Bits):
        validate_data(estimator, np.empty((0, given.n_bits)), reset=reset, skip_check_array=True)
        return Samples(given, given)
    if is_geometry(given):
        way_out = "pass X.get_coordinates(), or call dbscan.fit, which heeds the coordinate system"
        raise InputTypeError("points", "is geometry, but must hold numbers here", way_out)
    if metric == "haversine":
        check_latitude_first(column_names(given), metric)
    given = unmasked(_with_vectors_stacked(given), "X")
    X = validate_data(estimator, given, reset=reset, accept_sparse="csr", ensure_all_finite=False)
    if metric == "precomputed":  # A frame has labels, and a graph may store a pair twice.
        keep = is_sparse(given) or frames.is_from(given, "pandas", "DataFrame")
        return Samples(X, given if keep else X)
    if X is given or is_sparse(X):
        return Samples(X, X)
    # Integers that stand beside floats have all become floats.
    return Samples(X, given if X.dtype == np.float64 and is_large(X) else X)


def unmasked(values: Any, name: str) -> Any:
    """scikit-learn would read what lies under a mask, so put NaN there."""
    return read_numbers(values, name).floats() if np.ma.is_masked(values) else values


@contextmanager
def in_scikit_learns_terms() -> Iterator[None]:
    """Rename the arguments in refusals, and drop advice about options that estimators lack."""
    try:
        yield
    except InputError as error:
        if error.fault == "missing":
            error.way_out = "remove such rows, or fill them in with an imputer"
        elif error.fault == "units" and error.argument == "points":
            error.way_out = "give latitude and then longitude, converted with numpy.radians"
        error.argument = _ARGUMENTS.get(error.argument, error.argument)
        error.python_way_out = error.python_way_out.replace("points", "X")
        raise


def _with_vectors_stacked(given: Any) -> Any:
    """Turn a lone column of vectors into a matrix, which is all that scikit-learn takes."""
    if isinstance(given, np.ndarray):
        columns = [given] if given.ndim == 1 else None
    elif frames.is_columnar(given) or frames.is_from(given, "pandas", "Series"):
        columns = [given]
    else:
        columns = split_columns(given) if getattr(given, "shape", ())[1:] == (1,) else None
    if columns is None:
        return given
    array: Array = stack_vectors(read_array(columns[0], "X"), "X")
    if array.values.ndim == 1:
        return given
    return array.values if array.missing is None else as_numbers(array, "X").floats()
