"""What the command needs of a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy from duckdb import DuckDBPyConnection

from dbscan._inputs.arrays import is_sparse


class TextStyle(NamedTuple):
    """How a text file was saved. Text output is saved the same way."""

    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    encoding_is_guess: bool = False


class File(NamedTuple):
    name: str
    n_rows: int


class Source(ABC):
    """Rows under named columns. Rows and columns are addressed by position, from 0.

    A source only converts cells to values. It masks those that have none, and leaves it to the
    library to decide what becomes of their rows.
    """

    def __init__(self, names: Sequence[str], files: Sequence[File]) -> None:
        self.names = list(names)
        #: The rows are those of the first file, then those of the second, and so on.
        self.files = list(files)
        self.n_rows = sum(file.n_rows for file in files)
        #: The rows that --where chose. The cells of the others need not convert.
        self.chosen: NDArray[np.bool_] | None = None
        #: The names of the input's columns that are copied to the output.
        self.copied = list(names)
        #: The columns that the format itself marks as coordinates.
        self.coordinates: list[int] | None = None
        #: The columns that it marks as geometry, the main one first, with their systems or None.
        self.geometries: dict[int, Any] = {}
        self.is_geoparquet = False
        #: The columns in which `dates` found time zones, and so gave UTC.
        self.zoned: set[int] = set()
        self.style = TextStyle()
        #: What was found or assumed in reading, for the report.
        self.notes: list[str] = []

    @abstractmethod
    def candidates(self) -> list[int]:
        """The columns that could be coordinates if none are named."""

    @abstractmethod
    def is_numeric(self, column: int) -> bool: ...

    def is_geometry(self, column: int) -> bool:
        return column in self.geometries

    def geometry(self, column: int) -> NDArray[Any]:
        """A column of geometry as WKB, WKT or a table of coordinates."""
        raise NotImplementedError

    def system(self, columns: Sequence[int]) -> Any:
        """The coordinate system that the file gives these columns, or None."""
        return self.geometries.get(columns[0])

    def matrix(self, columns: Sequence[int]) -> Any:  # noqa: ARG002
        """The points in these columns if the file stores them as one matrix, or else None."""
        return None

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> list[NDArray[Any]]:
        """An array for each column."""

    @abstractmethod
    def dates(self, column: int) -> NDArray[Any]:
        """The column as datetime64."""

    @abstractmethod
    def keys(self, column: int) -> NDArray[Any]:
        """Values that are equal where the column's cells are."""

    @abstractmethod
    def unconverted(self, column: int) -> NDArray[Any]:
        """Integers in the type that they are stored in, or else text."""

    @abstractmethod
    def operand(self, column: int, *, as_text: bool) -> Any:
        """A table for DuckDB to register, whose `cell` is this column, typed for a condition."""

    @abstractmethod
    def values_at(self, column: int, rows: NDArray[np.intp]) -> NDArray[Any]:
        """The cells of some distinct rows."""

    @abstractmethod
    def cell(self, row: int, column: int) -> str: ...

    @abstractmethod
    def database(self) -> DuckDBPyConnection:
        """A database whose `cells` has the copied columns, if any, as c0, c1 and so on."""

    @abstractmethod
    def arrow(self) -> pa.Table:
        """The copied columns, each with the type that suits its values."""

    def has_decimal_commas(self) -> bool:
        """Whether the numbers that were read are written like 1,5."""
        return False

    def label(self, column: int) -> str:
        """The column as messages name it."""
        return self.names[column].strip() or str(column + 1)

    def of_chosen(self, values: Any) -> Any:
        """The chosen rows of an array, a sparse matrix, a GeoSeries or an Arrow column."""
        if self.chosen is None:
            return values
        if hasattr(values, "chunks"):
            return values.filter(self.chosen)
        return (values.tocsr() if is_sparse(values) else values)[self.chosen]

    def row_of_chosen(self, place: Any) -> Any:
        """From a place among the chosen rows, or an array of them, to the row among all."""
        return place if self.chosen is None else np.flatnonzero(self.chosen)[place]

    def file_of(self, row: int) -> tuple[int, int]:
        """The position of the row's file, and of the row within it."""
        file = 0
        while row >= self.files[file].n_rows:
            file, row = file + 1, row - self.files[file].n_rows
        return file, row

    def locate(self, row: int) -> str:
        file, place = self.file_of(row)
        return f"{self.files[file].name}, " * (len(self.files) > 1) + f"row {place + 1}"

    def advice(self, row: int) -> str:  # noqa: ARG002
        """The flag that would leave this row out, if it may be a title or a footer."""
        return ""

    def missing_cell(self, row: int, column: int, wanted: str = "a finite number") -> ValueError:
        problem = f"is not {wanted}; correct it, or pass --nan noise to make such rows noise"
        return self.bad_cell(row, column, problem)

    def bad_cell(self, row: int, column: int, problem: str) -> ValueError:
        text = self.cell(row, column).strip()
        shown = repr(text[:60]) if text else "an empty cell"
        if advice := self.advice(row):
            problem += f"; or pass {advice}"
        return ValueError(f"{self.locate(row)}, column {self.label(column)}: {shown} {problem}")
