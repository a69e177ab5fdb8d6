"""Files of arrays: .npy, .npz and .mat."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dbscan._cli.formats import naming_file
from dbscan._cli.labels import Labels
from dbscan._cli.options import Options
from dbscan._cli.source import Source

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection


class Arrays(Source):
    """The columns of a matrix, named 1, 2 and so on, and then named arrays of the same length.

    The matrix may be sparse. If it is None, the named arrays are all there is.
    """

    def __init__(
        self, matrix: Any, named: Mapping[str, Any], options: Options, scratch: Path
    ) -> None:
        self._named: list[NDArray[Any]] = list(named.values())
        self._matrix = np.empty((len(self._named[0]), 0)) if matrix is None else matrix
        self._settings = scratch, options.threads
        self._width: int = self._matrix.shape[1]
        super().__init__([*map(str, range(1, self._width + 1)), *named], self._matrix.shape[0])
        self.repeated = []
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

    def cell(self, row: int, column: int) -> str:
        return str(self._column(column)[row])

    def database(self) -> "DuckDBPyConnection":
        from dbscan._cli.formats.database import connect

        connection = connect(*self._settings)
        if self.repeated:
            columns = (np.require(cells, requirements="C") for cells in self._named)
            connection.register("cells", {f"c{n}": cells for n, cells in enumerate(columns)})
        return connection

    def arrow(self) -> "pa.Table":
        import pyarrow as pa

        return pa.table(list(map(pa.array, self._named)), names=self.repeated)

    def _column(self, column: int) -> NDArray[Any]:
        if column >= self._width:
            return self._named[column - self._width]
        if not isinstance(self._matrix, np.ndarray):
            raise ValueError("a sparse matrix is used whole; name none of its columns")
        return self._matrix[:, column]


def read(path: Path, options: Options, scratch: Path) -> Source:
    with naming_file(path, f"a {path.suffix} file"):
        arrays = _load(path)
    return _choose(arrays, options, scratch)


def write_npy(_: Source, labels: Labels, path: Path) -> None:
    np.save(path, labels.cluster)


def write_npz(_: Source, labels: Labels, path: Path) -> None:
    arrays: dict[str, Any] = labels.arrays()
    np.savez(path, **arrays)


def write_mat(_: Source, labels: Labels, path: Path) -> None:
    from scipy.io import savemat

    savemat(path, labels.arrays(), oned_as="column")


def _load(path: Path) -> dict[str, Any]:
    """The arrays of a .npy, .npz or .mat file, by name. Nothing is unpickled."""
    if path.suffix.lower() == ".npy":
        return {path.stem: np.lib.format.open_memmap(path, mode="r")}
    with path.open("rb") as file:
        if path.suffix.lower() == ".mat":
            from scipy.io import loadmat, matlab

            if matlab.matfile_version(file)[0] == 2:
                raise ValueError("it is in MATLAB's version 7.3; save it with -v7")
            return {name: x for name, x in loadmat(file).items() if not name.startswith("__")}
        with np.lib.npyio.NpzFile(file) as archive:
            if {"format", "shape", "data"} <= set(archive):
                from scipy.sparse import load_npz

                return {path.stem: load_npz(path)}
            return dict(archive)


def _choose(arrays: Mapping[str, Any], options: Options, scratch: Path) -> Arrays:
    """Take the array that --key names, or else the only one that can be the points."""
    key = options.key
    if key is None:
        numeric = [name for name, x in arrays.items() if x.dtype.kind in "biuf"]
        matrices = [name for name in numeric if sum(n > 1 for n in arrays[name].shape) == 2]
        choices = matrices or numeric or list(arrays)
        key = choices[0] if len(choices) == 1 else None
    if key is None or key not in arrays:
        listing = ", ".join(f"{name} {x.shape}" for name, x in arrays.items()) or "none"
        raise ValueError(f"name the array of points with --key; the file's arrays are: {listing}")

    points = arrays[key]
    if points.dtype.names and points.ndim == 1 and not points.dtype.hasobject:
        return Arrays(None, {name: points[name] for name in points.dtype.names}, options, scratch)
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
    source = Arrays(points, others, options, scratch)
    if len(arrays) > 1:
        source.notes.append(f"the points are the array {key}")
    return source
