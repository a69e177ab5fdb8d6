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
    """Rows under named columns. Rows and columns are addressed by position, from 0.

    A source only converts cells to values. It masks those that have none, and leaves it to the
    library to decide what becomes of their rows.
    """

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
    def cell(self, row: int, column: int) -> str: ...

    @abstractmethod
    def database(self) -> "DuckDBPyConnection":
        """A database whose `cells` has the repeated columns, if any, as c0, c1 and so on."""

    @abstractmethod
    def arrow(self) -> "pa.Table":
        """The repeated columns, each with the type that suits its values."""

    def label(self, column: int) -> str:
        """The column as messages name it."""
        return self.names[column].strip() or str(column + 1)

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def advice(self, row: int) -> str:  # noqa: ARG002
        """The flag that would leave this row out, if it may be a title or a footer."""
        return ""

    def bad_cell(self, row: int, column: int, problem: str) -> ValueError:
        text = self.cell(row, column).strip()
        shown = repr(text[:60]) if text else "an empty cell"
        if advice := self.advice(row):
            problem += f"; or pass {advice}"
        return ValueError(f"{self.locate(row)}, column {self.label(column)}: {shown} {problem}")
