"""--where: a SQL condition that chooses the rows to cluster.

The condition is one expression, with no subquery. It runs in a database of its own, which holds
only the columns that it names and cannot open a file, an address or an extension.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from dbscan._cli.columns import find_column
from dbscan._cli.formats.database import connect_sealed
from dbscan._cli.source import Source

# DuckDB's names for the parts of an expression that the condition may not have.
_REFUSED = {
    "SUBQUERY": "a subquery; it can look only at the cells of each row",
    "WINDOW": "a window function; it can look only at the cells of each row",
    "STAR": "a * for several columns; name each one",
    "POSITIONAL_REFERENCE": "a column's position; give its name",
}
# These operations take a column as text if quoted text is among their operands, as in zip = '007'.
_MATCHING = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_MATCHING |= {"COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}
_TEXT_FUNCTIONS = ("~~", "!~~", "regexp_", "contains", "starts_with", "ends_with")


class Condition:
    def __init__(self, text: str, threads: int | None) -> None:
        """Parse the condition, so that a mistake in it is refused before any file is read."""
        self._connection = connect_sealed(threads)
        with _explaining_errors():
            self._expression = duckdb.SQLExpression(text)
            parsed = self._connection.execute("SELECT json_serialize_sql(?)", [f"SELECT {text}"])
            self._parts = list(_walk(json.loads(parsed.fetchall()[0][0])))
        for part in self._parts:
            if refused := _REFUSED.get(part["class"]):
                raise ValueError(f"--where cannot hold {refused}")

    def choose_rows(self, source: Source) -> NDArray[np.bool_]:
        """A mask of the rows that meet the condition."""
        matched = {name.lower() for part in self._parts for name in _matched_with_text(part)}
        columns: dict[str, int] = {}
        unknown = None  # A name may also be one of SQL's own, such as current_date.
        for name in filter(None, map(_column_name, self._parts)):
            try:
                column = find_column(source, "--where", name, by_position=False)
            except ValueError as error:
                unknown = unknown or ValueError(f"{error} (text takes single quotes: '{name}')")
                continue
            if columns.setdefault(name.lower(), column) != column:
                raise ValueError(f"--where cannot tell apart the columns that are called {name!r}")

        tables, cells = ["rows"], []
        self._connection.register("rows", {"number": np.arange(source.n_rows)})
        for name, column in columns.items():
            tables.append(table := f"column{len(tables)}")
            self._connection.register("operand", source.operand(column, as_text=name in matched))
            self._connection.execute(f"CREATE TABLE {table} AS FROM operand")
            [kind] = self._connection.table(table).types
            quoted = name.replace('"', '""')
            cells.append(f'{_comparable(f"{table}.cell", str(kind))} AS "{quoted}"')
        number = '"row number' + " " * max(map(len, source.names)) + '"'  # No column is called so.
        named = f"SELECT {', '.join([f'number AS {number}', *cells])}"
        query = f"SELECT {number} FROM ({named} FROM {' POSITIONAL JOIN '.join(tables)})"
        with _explaining_errors(unknown):
            found = self._connection.execute(f"{query} WHERE ({self._expression}\n)")
            [rows] = found.fetchnumpy().values()
        self._connection.close()
        if len(rows) == 0:
            raise ValueError(f"--where is true for none of the {source.n_rows:,} rows")
        chosen = np.zeros(source.n_rows, bool)
        chosen[rows] = True
        return chosen


def _comparable(cell: str, kind: str) -> str:
    """The cell in a type that compares as a user expects."""
    if kind in {"FLOAT", "DOUBLE"}:  # In SQL, NaN is greater than every number.
        return f"nullif({cell}, 'nan')"
    if kind.removeprefix("U") in {"TINYINT", "SMALLINT", "INTEGER"}:  # Sums would overflow.
        return f"{cell}::BIGINT"
    if kind == "TIMESTAMP":  # It would otherwise ignore the zone of a date in the condition.
        return f"{cell}::TIMESTAMPTZ"
    return cell


def _walk(tree: Any) -> Iterator[dict[str, Any]]:
    """Every expression within DuckDB's syntax tree."""
    if isinstance(tree, dict):
        if "class" in tree:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from _walk(branch)


def _column_name(part: dict[str, Any]) -> str:
    """The name, if the part is a column or a field of one."""
    return str(part["column_names"][0]) if part["class"] == "COLUMN_REF" else ""


def _matched_with_text(part: dict[str, Any]) -> list[str]:
    """The columns that this part matches with quoted text."""
    if part["type"] in _MATCHING or part.get("function_name", "").startswith(_TEXT_FUNCTIONS):
        inner = list(_walk(part))
        if any(operand.get("literal", {}).get("kind") == "STRING" for operand in inner):
            operands = [part[side] for side in ("left", "right") if side in part]
            operands += part.get("children", [])
            operands += [argument["expression"] for argument in part.get("arguments", [])]
            return list(filter(None, map(_column_name, operands)))
    return []


@contextmanager
def _explaining_errors(unknown_name: ValueError | None = None) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if unknown_name and isinstance(error, duckdb.BinderException):
            raise unknown_name from None
        reason = str(error).splitlines()[0].split("Error: ", 1)[-1]
        raise ValueError(f"--where: {reason}") from None
