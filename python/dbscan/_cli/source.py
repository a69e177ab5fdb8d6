"""What the command needs of a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection


class TextStyle(NamedTuple):
    """How a text file was saved. Text output is saved the same way."""

    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    encoding_is_guess: bool = False


class Source(ABC):
    """Rows under named columns. Rows and columns are addressed by position, from 0."""

    def __init__(self, names: Sequence[str], n_rows: int) -> None:
        self.names = list(names)
        self.n_rows = n_rows
        #: The names of the columns that the output repeats.
        self.repeated = list(names)
        #: The columns that the format itself marks as coordinates.
        self.coordinates: list[int] | None = None
        self.style = TextStyle()
        #: What was found or assumed in reading, for the summary.
        self.notes: list[str] = []

    @abstractmethod
    def candidates(self) -> list[int]:
        """The columns that could be coordinates if none are named."""

    @abstractmethod
    def is_numeric(self, column: int) -> bool: ...

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> Any:
        """A matrix of these columns, with NaN for each missing value."""

    @abstractmethod
    def unrounded(self, column: int, rounded: NDArray[Any]) -> NDArray[Any]:
        """The column as integers, masked where missing, if it has only those; else `rounded`."""

    @abstractmethod
    def dates(self, column: int, pattern: str | None, /) -> NDArray[Any]:
        """The column as datetime64, with NaT for each missing value. `pattern` is strptime's."""

    @abstractmethod
    def keys(self, column: int) -> NDArray[Any]:
        """Values that are equal where the column's cells are."""

    @abstractmethod
    def cell(self, row: int, column: int) -> str: ...

    @abstractmethod
    def database(self) -> "DuckDBPyConnection":
        """A database whose `cells` has the repeated columns, if any, as c0, c1 and so on."""

    def arrow(self) -> "pa.Table":
        """The repeated columns."""
        table = self.database().sql("FROM cells").to_arrow_table()
        return table.rename_columns(self.repeated)

    def label(self, column: int) -> str:
        """The column as messages name it."""
        return self.names[column].strip() or str(column + 1)

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def bad_cell(self, row: int, column: int, problem: str) -> ValueError:
        text = self.cell(row, column).strip()
        shown = repr(text[:60]) if text else "an empty cell"
        return ValueError(f"{self.locate(row)}, column {self.label(column)}: {shown} {problem}")
