"""Files of arrays: .npy, .npz and .mat."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy from duckdb import DuckDBPyConnection
lazy from scipy.io import loadmat, matlab, savemat
lazy from scipy.sparse import csr_array, load_npz, vstack

from dbscan._cli.formats import matching_columns, naming_file, naming_one_of
from dbscan._cli.labels import Additions
from dbscan._cli.options import Options
from dbscan._cli.source import File, Source
from dbscan._inputs.arrays import is_large, is_sparse
lazy from dbscan._cli.formats.database import connect


class Arrays(Source):
    """The columns of a matrix, named 1, 2 and so on, and then named arrays of the same length.

    The matrix may be sparse. If it has no columns, the named arrays are all there is.
    """

    def __init__(
        self,
        matrix: Any,
        named: Mapping[str, Any],
        files: Sequence[File],
        options: Options,
        scratch: Path,
    ) -> None:
        self._named: list[NDArray[Any]] = list(named.values())
        self._matrix = matrix
        self._settings = scratch, options.threads
        self._width: int = self._matrix.shape[1]
        super().__init__([*map(str, range(1, self._width + 1)), *named], files)
        self.copied = []
        if not isinstance(self._matrix, np.ndarray):
            self.coordinates = self.candidates()

    def candidates(self) -> list[int]:
        return list(range(self._width or len(self.names)))

    def is_numeric(self, column: int) -> bool:
        values = self._matrix if column < self._width else self._column(column)
        return values.dtype.kind in "biuf"

    def matrix(self, columns: Sequence[int]) -> Any:
        return self._matrix if list(columns) == list(range(self._width)) else None

    def numbers(self, columns: Sequence[int]) -> list[NDArray[Any]]:
        for column in columns:
            if not self.is_numeric(column):
                raise self.bad_cell(0, column, "is not a real number")
        return list(map(self._column, columns))

    def dates(self, column: int) -> NDArray[Any]:
        values = self._column(column)
        if values.dtype.kind != "M":
            raise self.bad_cell(0, column, "is not a date; give --time-eps without a unit")
        return values

    def keys(self, column: int) -> NDArray[Any]:
        return self._column(column)

    def unconverted(self, column: int) -> NDArray[Any]:
        return self._column(column)

    def operand(self, column: int, *, as_text: bool) -> Any:  # noqa: ARG002
        return {"cell": np.require(self._column(column), requirements="C")}

    def values_at(self, column: int, rows: NDArray[np.intp]) -> NDArray[Any]:
        values: NDArray[Any] = self._column(column)[rows]
        return values

    def cell(self, row: int, column: int) -> str:
        return str(self._column(column)[row])

    def database(self) -> DuckDBPyConnection:
        connection = connect(*self._settings)
        if self.copied:
            columns = (np.require(cells, requirements="C") for cells in self._named)
            connection.register("cells", {f"c{n}": cells for n, cells in enumerate(columns)})
        return connection

    def arrow(self) -> pa.Table:
        return pa.table(list(map(pa.array, self._named)), names=self.copied)

    def _column(self, column: int) -> NDArray[Any]:
        if column >= self._width:
            return _in_common_type(self._named[column - self._width])
        if not isinstance(self._matrix, np.ndarray):
            raise ValueError("a sparse matrix is used whole; name none of its columns")
        return _in_common_type(self._matrix[:, column])


def read(paths: Sequence[Path], options: Options, scratch: Path) -> Source:
    matrices, tables, files = [], [], []
    for path in paths:
        with naming_file(path, f"a {path.suffix} file"):
            arrays = _load(path)
        with naming_one_of(paths, path):
            key = _choose(arrays, options.key)
            matrix, named = _split(arrays, key)
        matrices.append(matrix)
        tables.append(named)
        files.append(File(str(path), matrix.shape[0]))
        if matrix.shape[1] != matrices[0].shape[1]:
            raise ValueError(
                f"{path} has {matrix.shape[1]} columns, but {paths[0]} has {matrices[0].shape[1]}"
            )
    source = Arrays(_stack(matrices), join_columns(paths, tables), files, options, scratch)
    if len(arrays) > 1:
        source.notes.append(f"the points are the array {key}")
    return source


def join_columns(paths: Sequence[Path], tables: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The named arrays of several files, end to end."""
    ordered = []
    for path, table in zip(paths, tables, strict=True):
        order = matching_columns(path, list(table), paths[0], list(tables[0]))
        ordered.append([list(table.values())[n] for n in order])
    return dict(zip(tables[0], map(_stack, zip(*ordered, strict=True)), strict=True))


def write_npy(_: Source, added: Additions, path: Path) -> None:
    np.save(path, added.arrays["labels"])


def write_npz(_: Source, added: Additions, path: Path) -> None:
    arrays: dict[str, Any] = dict(added.arrays)
    np.savez(path, **arrays)


def write_mat(_: Source, added: Additions, path: Path) -> None:
    savemat(path, dict(added.arrays), oned_as="column")


def _in_common_type(values: NDArray[Any]) -> NDArray[Any]:
    """The same values in a type that DuckDB and Arrow have too."""
    dtype = values.dtype
    if dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "backslashreplace")
    if dtype.kind in "mM" and np.datetime_data(dtype)[0] in {"Y", "M", "W", "D", "h", "m"}:
        return values.astype(f"{dtype.kind}8[s]")
    return values if dtype.isnative else values.astype(dtype.newbyteorder("="))


def _load(path: Path) -> dict[str, Any]:
    """The arrays of a .npy, .npz or .mat file, by name. Nothing is unpickled."""
    if path.suffix.lower() == ".npy":
        return {path.stem: np.lib.format.open_memmap(path, mode="r")}
    with path.open("rb") as file:
        if path.suffix.lower() == ".mat":
            if matlab.matfile_version(file)[0] == 2:
                raise ValueError("it is in MATLAB's version 7.3; save it with -v7")
            arrays = loadmat(file, spmatrix=False)
            return {name: x for name, x in arrays.items() if not name.startswith("__")}
        with np.lib.npyio.NpzFile(file) as archive:
            if {"format", "shape", "data"} <= set(archive):
                return {path.stem: load_npz(path)}
            return dict(archive)


def _stack(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if any(map(is_sparse, parts)):
        return vstack(list(map(csr_array, parts)), format="csr")
    joined = (np.ma if any(hasattr(part, "mask") for part in parts) else np).concatenate(parts)
    if joined.dtype.kind == "f" and any(p.dtype.kind in "iu" and is_large(p) for p in parts):
        raise ValueError("the files hold different types, and joining them would round integers")
    return joined


def _choose(arrays: Mapping[str, Any], key: str | None) -> str:
    """The array that --key names, or else the only one that can be the points."""
    if key is None:
        numeric = [name for name, x in arrays.items() if x.dtype.kind in "biuf"]
        matrices = [name for name in numeric if sum(n > 1 for n in arrays[name].shape) == 2]
        choices = matrices or numeric or list(arrays)
        key = choices[0] if len(choices) == 1 else None
    if key is None or key not in arrays:
        listing = ", ".join(f"{name} {x.shape}" for name, x in arrays.items()) or "none"
        raise ValueError(f"name the array of points with --key; the file's arrays are: {listing}")
    return key


def _split(arrays: Mapping[str, Any], key: str) -> tuple[Any, dict[str, Any]]:
    """The matrix of points, and the named arrays that have a value for each of its rows."""
    points = arrays[key]
    if points.dtype.names and points.ndim == 1 and not points.dtype.hasobject:
        return np.empty((len(points), 0)), {name: points[name] for name in points.dtype.names}
    if points.ndim not in {1, 2} or points.dtype.kind not in "biuf":
        raise ValueError(
            f"{key} holds {points.dtype} in shape {points.shape}; "
            "the points must be real numbers, with a row for each point"
        )
    points = points[:, None] if points.ndim == 1 else points
    n = points.shape[0]
    others = {
        name: values.ravel()
        for name, values in arrays.items()
        if name != key and isinstance(values, np.ndarray) and values.shape in {(n,), (n, 1), (1, n)}
    }
    return points, others
