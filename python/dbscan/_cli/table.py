"""Cells held in DuckDB just as they were read, and their meaning as numbers, dates and keys."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
from duckdb import ConstantExpression, DuckDBPyConnection
from numpy.typing import NDArray

from dbscan._cli.source import Source

_NUMBER = re.compile(r"\s*[-+\u2212]?[.,]?\d([\d.,]|[\s']\d{3})*(e[-+]?\d+)?\s*", re.IGNORECASE)
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?"
_ZONED = r".*:\d\d(\.\d+)? ?([-+]\d.*|[A-Za-z].*)"


def looks_like_number(text: str | None) -> bool:
    return bool(text and _NUMBER.fullmatch(text))


def _text(column: int) -> str:
    """SQL for a cell without the spaces around it. It is never NULL."""
    return f"trim(coalesce(c{column}::VARCHAR, ''), ' \t\u00a0\u202f')"


def _is_missing(column: int) -> str:
    """SQL for a cell with no digit, such as NA or a dash, or an error such as #DIV/0!."""
    return rf"regexp_full_match({_text(column)}, '\PN*|#.*')"


class Table(Source):
    """A source whose rows are the table or view `cells`."""

    def __init__(
        self, connection: DuckDBPyConnection, names: Sequence[str], decimal: str | None
    ) -> None:
        self._connection = connection
        self._decimal = decimal
        self._types = [str(kind) for kind in connection.sql("FROM cells").types]
        super().__init__(names, self._value("count(*)"))

    def database(self) -> DuckDBPyConnection:
        return self._connection

    def candidates(self) -> list[int]:
        # A separator at the end of each line makes a column with no name and no values.
        return [
            column
            for column, name in enumerate(self.names)
            if name.strip() or self._value(f"bool_or({_text(column)} <> '')")
        ]

    def is_numeric(self, column: int) -> bool:
        cells = [row[column] for row in self._head if row[column]]
        return 2 * sum(map(looks_like_number, cells)) >= max(len(cells), 1)

    def cell(self, row: int, column: int) -> str:
        query = f"SELECT {_text(column)} FROM cells LIMIT 1 OFFSET {row}"
        return str(self._connection.execute(query).fetchall()[0][0])

    def numbers(self, columns: Sequence[int]) -> NDArray[Any]:
        mark = self._decimal or "."
        # Where a comma is the usual decimal mark, even a cell that converts can be in doubt.
        if self._decimal is None and self.style.separator == ";":
            mark = self._decimal_mark(columns)
        values = self._select([self._plain_number(column, mark) for column in columns])
        if any(hasattr(cells, "mask") for cells in values):
            mark = self._decimal or self._decimal_mark(columns)
            values = [self._written_numbers(column, mark) for column in columns]
        return np.stack(values).T

    def unrounded(self, column: int, rounded: NDArray[Any]) -> NDArray[Any]:
        text = _text(column)
        whole = rf"if(regexp_full_match({text}, '[-+]?\d+'), {text}, NULL)"
        for kind in ("BIGINT", "UBIGINT"):
            [values] = self._select([f"TRY_CAST({whole} AS {kind})"])
            if np.array_equal(np.ma.getmaskarray(values), ~np.isfinite(rounded)):
                return np.ma.asarray(values)
        return rounded

    def dates(self, column: int, pattern: str | None) -> NDArray[Any]:
        self._connection.execute("SET TimeZone = 'UTC'")
        text = _text(column)
        problem = "is not a date with the year first; pass --time-format, such as '%d/%m/%Y %H:%M'"
        if pattern is not None and self._types[column] == "VARCHAR":
            text = f"coalesce(try_strptime({text}, {ConstantExpression(pattern)})::VARCHAR, '')"
            problem = f"does not fit --time-format {pattern!r}"
        elif self.is_numeric(column):
            problem = "is not a date; for times that are numbers, give --time-eps without a unit"
        # Nanoseconds span only the years 1678 to 2261, so they are kept for cells that have them.
        fine = self._value(rf"bool_or(regexp_matches({text}, '\.\d{{7}}'))")
        moment = (
            f"epoch_ns(TRY_CAST({text} AS TIMESTAMPTZ_NS))"
            if fine
            else f"epoch_us(TRY_CAST({text} AS TIMESTAMPTZ))"
        )
        ticks, zoned, missing = self._select(
            [
                f"if(regexp_full_match({text}, '{_DATE}'), {moment}, NULL)",
                f"regexp_full_match({text}, '{_ZONED}')",
                _is_missing(column),
            ]
        )
        unread = np.flatnonzero(np.ma.getmask(ticks))
        self._refuse_unread(column, unread, missing[unread], problem)
        if zoned.any() and (local := ~zoned & ~missing).any():
            raise self.bad_cell(int(local.argmax()), column, "has no time zone, but others have")
        filled: NDArray[np.int64] = np.ma.filled(ticks, np.iinfo(np.int64).min)
        return filled.view("datetime64[ns]" if fine else "datetime64[us]")

    def keys(self, column: int) -> NDArray[Any]:
        key = f"nfc_normalize({_text(column)})"
        self._connection.execute(f"CREATE TYPE key AS ENUM (SELECT DISTINCT {key} FROM cells)")
        [(keys,)] = self._connection.execute("SELECT enum_range(NULL::key)[:10_000]").fetchall()
        spellings: dict[str, str] = {}
        for text in sorted(keys):
            first = spellings.setdefault(normalize("NFKC", text).casefold().rstrip("."), text)
            if first != text:
                self.notes.append(f"{first!r} and {text!r} look alike, but are two groups")
                break
        return np.asarray(self._select([f"enum_code({key}::key)"])[0])

    @cached_property
    def _head(self) -> list[tuple[Any, ...]]:
        rows = max(20, 2000 // len(self.names))
        query = f"SELECT COLUMNS(*)::VARCHAR FROM cells LIMIT {rows}"
        return self._connection.execute(query).fetchall()

    def _value(self, aggregate: str) -> Any:
        return self._connection.execute(f"SELECT {aggregate} FROM cells").fetchall()[0][0]

    def _select(self, expressions: Sequence[str], where: str = "true") -> list[Any]:
        """An array for each expression, masked where it is NULL."""
        named = ", ".join(f"{sql} AS e{index}" for index, sql in enumerate(expressions))
        query = f"SELECT {named} FROM cells WHERE {where}"
        return list(self._connection.sql(query).fetchnumpy().values())

    def _plain_number(self, column: int, mark: str) -> str:
        """SQL that is quick, and NULL unless the cell is a bare number with this decimal mark."""
        cell = f"c{column}"
        if mark == "," and self._types[column] == "VARCHAR":
            cell = f"if(contains({cell}, '.'), NULL, replace({cell}, ',', '.'))"
        return f"TRY_CAST({cell} AS DOUBLE)"

    def _written_numbers(self, column: int, mark: str) -> NDArray[np.float64]:
        """Also read a typeset minus, and marks between thousands where they leave no doubt."""
        other = "," if mark == "." else "."
        text = f"replace({_text(column)}, '\u2212', '-')"
        between = f"[{other} ''\u00a0\u202f]"
        grouped = rf"[-+]?[1-9]\d?\d?({between}\d{{3}})+([{mark}]\d*)?"
        doubtful = "" if self._decimal else rf"[-+]?\d+[{other}]\d+"
        bare = (
            f"CASE WHEN regexp_full_match({text}, '{doubtful}') THEN NULL "
            f"WHEN regexp_full_match({text}, '{grouped}') "
            f"THEN regexp_replace({text}, '{between}', '', 'g') "
            f"WHEN NOT contains({text}, '{other}') THEN {text} END"
        )
        plain = self._plain_number(column, mark)
        [cells] = self._select([plain])
        values, odd = np.asarray(np.ma.filled(cells, np.nan)), np.flatnonzero(np.ma.getmask(cells))
        if odd.size:  # Patterns are slow, so only these cells meet them.
            numbers, missing = self._select(
                [f"TRY_CAST(replace({bare}, ',', '.') AS DOUBLE)", _is_missing(column)],
                where=f"{plain} IS NULL",
            )
            values[odd] = np.ma.filled(numbers, np.nan)
            unread = np.ma.getmaskarray(numbers)
            self._refuse_unread(
                column,
                odd[unread],
                missing[unread],
                f"is not a number like 1234{mark}5; correct it, or see --decimal in --help",
            )
        return values

    def _decimal_mark(self, columns: Sequence[int]) -> str:
        """The mark that these columns use. The less usual one must not pass for thousands."""
        usual, other = ",." if self.style.separator == ";" else ".,"
        texts = {column: f"c{column}" for column in columns if self._types[column] == "VARCHAR"}

        def ends_in(mark: str, text: str) -> str:
            fraction = rf"'^[^{mark}]*[{mark}]\d+([eE][-+]?\d+)?\s*$'"
            return f"contains({text}, '{mark}') AND regexp_matches({text}, {fraction})"

        if any(self._any(ends_in(usual, text)) for text in texts.values()):
            return usual
        marked = [column for column, text in texts.items() if self._any(ends_in(other, text))]
        for column in marked:
            thousands = rf"regexp_full_match({_text(column)}, '[^\d]?[1-9]\d?\d?[{other}]\d{{3}}')"
            if self._any(f"{ends_in(other, texts[column])} AND NOT {thousands}"):
                return other
        if not marked:
            return usual
        [found] = self._select([f"coalesce({ends_in(other, texts[marked[0]])}, false)"])
        raise self.bad_cell(
            int(found.argmax()),
            marked[0],
            f"can be read in two ways; pass --decimal '{other}' if it has decimals, "
            f"or --decimal '{usual}' if it has thousands",
        )

    def _any(self, condition: str) -> bool:
        query = f"SELECT 1 FROM cells WHERE {condition} LIMIT 1"
        return bool(self._connection.execute(query).fetchall())

    def _refuse_unread(
        self, column: int, rows: NDArray[np.intp], missing: NDArray[np.bool_], problem: str
    ) -> None:
        """Rows that did not convert are wrong unless merely missing, or if they are all rows."""
        wrong = rows if len(rows) == self.n_rows else rows[~missing]
        if len(wrong):
            raise self.bad_cell(int(wrong[0]), column, problem)
