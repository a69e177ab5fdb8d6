"""Cells held in DuckDB just as they were read, and their values as numbers, dates and keys."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
from duckdb import ConstantExpression, DuckDBPyConnection
from numpy.typing import NDArray
lazy import pyarrow as pa

from dbscan._cli.formats import numerals
from dbscan._cli.formats.numerals import is_blank, is_value, trimmed
from dbscan._cli.options import Options
from dbscan._cli.source import File, Source
from dbscan._inputs.arrays import is_large

_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?"
_ANY_DATE = re.compile(r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.])\d\d?\2\d\d(\d\d)?)(?![\d.])")
_ZONED = r".*:\d\d(\.\d+)? ?([-+]\d.*|[A-Za-z].*)"
# These zones have one meaning: UTC with any offset, and a place such as Europe/London.
_CLEAR_ZONE = r"UTC|GMT|[\d ]Z\b|[A-Za-z]/[A-Za-z]"


class Cells(Source):
    """A source whose rows are the table or view `cells`."""

    #: The words that stand for a missing key. A format that has nulls of its own needs none.
    missing_keys = numerals.NO_VALUE - {"None"}

    def __init__(
        self,
        connection: DuckDBPyConnection,
        names: Sequence[str],
        files: Sequence[File],
        options: Options,
    ) -> None:
        self._connection = connection
        self._options = options
        self._types = [str(kind) for kind in connection.sql("FROM cells").types]
        self._marks: dict[int, str] = {}  # The decimal mark of each column read as numbers.
        super().__init__(names, files)

    def database(self) -> DuckDBPyConnection:
        return self._connection

    def candidates(self) -> list[int]:
        # A separator at the end of each line makes a column with no name and no values.
        return [
            column
            for column, name in enumerate(self.names)
            if name.strip() or self._any(f"{trimmed(column)} <> ''")
        ]

    def is_numeric(self, column: int) -> bool:
        return not self.is_geometry(column) and self._mostly(column, is_value)

    def is_geometry(self, column: int) -> bool:
        return column in self.geometries or self._mostly(column, numerals.WKT.match, skip=True)

    def geometry(self, column: int) -> NDArray[Any]:
        texts: NDArray[Any] = np.ma.filled(self.unconverted(column), "")
        return texts

    def unconverted(self, column: int) -> NDArray[Any]:
        kind, cell = self._types[column], f"c{column}"
        if kind == "BLOB":
            cell = f"'0x' || hex({cell})"
        elif not kind.endswith(("INT", "INTEGER")):
            words = _sql_list(["", *numerals.NO_VALUE])
            cell = f"if({trimmed(column)} IN {words}, NULL, {trimmed(column)})"
        return self._select([cell])[0]

    def operand(self, column: int, *, as_text: bool) -> Any:
        cell = f"c{column}"
        if self._types[column] == "VARCHAR":
            if not as_text and self.is_numeric(column):
                [numbers] = self.numbers([column])
                del self._marks[column]  # It is not clustered on, so the output keeps its words.
                return {"cell": numbers}
            if not as_text and self._mostly(column, _ANY_DATE.match, skip=True):
                return {"cell": self.dates(column)}
            cell = f"nullif({trimmed(column)}, '')"
        return self._connection.sql(f"SELECT {cell} AS cell FROM cells").__arrow_c_stream__()

    def values_at(self, column: int, rows: NDArray[np.intp]) -> NDArray[Any]:
        places = np.full(self.n_rows, -1)
        places[rows] = np.arange(len(rows))
        self._connection.register("places", {"place": places})
        query = f"SELECT {trimmed(column)} FROM cells POSITIONAL JOIN places WHERE place >= 0"
        [cells] = self._connection.sql(f"{query} ORDER BY place").fetchnumpy().values()
        return np.asarray(cells)

    def cell(self, row: int, column: int) -> str:
        return str(self._query(f"SELECT {trimmed(column)} FROM cells LIMIT 1 OFFSET {row}")[0][0])

    def numbers(self, columns: Sequence[int]) -> list[NDArray[Any]]:
        mark: str = self._options.decimal or "."
        # Where a comma is the usual decimal mark, even a cell that converts can be in doubt.
        if self.style.separator == ";":
            mark = self._decimal_mark(columns)
        arrays = self._select([self._plain_number(column, mark) for column in columns])
        if any(hasattr(values, "mask") for values in arrays):
            mark = self._decimal_mark(columns)
            arrays = [self._written_numbers(column, mark) for column in columns]
        self._marks |= dict.fromkeys(columns, mark)
        return list(map(self._unrounded, columns, arrays, strict=True))

    def dates(self, column: int) -> NDArray[Any]:
        text, pattern = trimmed(column), self._options.time_format
        problem = "is not a date with the year first; pass --time-format, such as '%d/%m/%Y %H:%M'"
        if pattern is not None and self._types[column] == "VARCHAR":
            text = f"coalesce(try_strptime({text}, {ConstantExpression(pattern)})::VARCHAR, '')"
            problem = f"does not fit --time-format {pattern!r}"
        elif self.is_numeric(column):
            problem = "is not a date; for times that are numbers, give --time-eps without a unit"
        # Nanoseconds span only the years 1678 to 2261, so they are kept for cells that have them.
        fine = self._any(rf"regexp_matches({text}, '\.\d{{7}}')")
        moment = (
            f"epoch_ns(TRY_CAST({text} AS TIMESTAMPTZ_NS))"
            if fine
            else f"epoch_us(TRY_CAST({text} AS TIMESTAMPTZ))"
        )
        ticks, zoned, missing = self._select(
            [
                f"if(regexp_full_match({text}, '{_DATE}'), {moment}, NULL)",
                f"regexp_full_match({text}, '{_ZONED}')",
                is_blank(column),
            ]
        )
        unread = np.flatnonzero(np.ma.getmask(ticks))
        if zoned.any():
            self._refuse_abbreviated_zones(column)
        self._refuse_unread(column, unread, missing[unread], problem)
        if self.of_chosen(zoned).any():
            self.zoned.add(column)
            if (local := self.of_chosen(~zoned & ~missing)).any():
                row = self.row_of_chosen(int(local.argmax()))
                raise self.bad_cell(row, column, "has no time zone, but others have")
        filled: NDArray[np.int64] = np.ma.filled(ticks, np.iinfo(np.int64).min)
        return filled.view("datetime64[ns]" if fine else "datetime64[us]")

    def keys(self, column: int) -> NDArray[Any]:
        key = f"nfc_normalize({trimmed(column)})"
        missing = {"", *(self.missing_keys if self._types[column] == "VARCHAR" else ["nan"])}
        if self._any(f"{key} <> 'NA' AND regexp_full_match({key}, '[A-Z]{{2}}')"):
            missing.discard("NA")  # Among codes like it, NA is Namibia or North America.
        self._connection.execute(
            f"CREATE TYPE key AS ENUM (SELECT DISTINCT {key} FROM cells WHERE "
            f"{key} NOT IN {_sql_list(missing)})"
        )
        spellings: dict[str, str] = {}
        for text in sorted(self._query("SELECT enum_range(NULL::key)[:10_000]")[0][0]):
            first = spellings.setdefault(normalize("NFKC", text).casefold().rstrip("."), text)
            if first != text:
                self.notes.append(f"{first!r} and {text!r} look alike, but are two groups")
                break
        return self._select([f"enum_code(TRY_CAST({key} AS key))"])[0]

    def arrow(self) -> pa.Table:
        return pa.table(list(map(self._typed, range(len(self.names)))), names=self.names)

    def has_decimal_commas(self) -> bool:
        return self._options.decimal == "," or any(
            mark == "," and self._any(numerals.has_fraction(trimmed(column), mark))
            for column, mark in self._marks.items()
        )

    def _typed(self, column: int) -> Any:
        """The column as numbers if it was clustered on or nothing is lost, and else as text."""
        # A column that was not clustered on has the decimal mark of the first that was.
        usual = next(iter(self._marks.values()), self._options.decimal or ".")
        text, mark = trimmed(column), self._marks.get(column, usual)
        if self._any(f"{text} <> ''"):
            for number, loses in numerals.conversions(column, mark):
                if not self._any(loses):
                    return self._arrow_column(number)
        # Cells that do not convert become nulls, which must not erase the text of an excluded row.
        if column in self._marks and not self._has_stray_text(column):
            return pa.array(self._unrounded(column, self._written_numbers(column, mark)))
        return self._arrow_column(f"c{column}")

    def _arrow_column(self, expression: str) -> Any:
        return self._connection.sql(f"SELECT {expression} FROM cells").to_arrow_table().column(0)

    def _has_stray_text(self, column: int) -> bool:
        """Whether a row that --where excluded holds what is neither a number nor a mere blank."""
        if self.chosen is None:
            return False
        unread = np.ma.getmaskarray(self._written_numbers(column, self._marks[column]))
        return bool((unread & ~self._select([is_blank(column)])[0]).any())

    @cached_property
    def _head(self) -> list[tuple[Any, ...]]:
        rows = max(20, 2000 // len(self.names))
        columns = range(len(self.names))
        cells = ", ".join("NULL" if n in self.geometries else f"c{n}::VARCHAR" for n in columns)
        return self._query(f"SELECT {cells} FROM cells LIMIT {rows}")

    def _mostly(self, column: int, test: Callable[[str], object], *, skip: bool = False) -> bool:
        """Whether most of the first cells pass. `skip` leaves out words such as NA."""
        cells = [row[column] for row in self._head if row[column]]
        if not cells and column not in self.geometries:  # The column may be filled further down.
            filled = f"SELECT c{column}::VARCHAR FROM cells WHERE {trimmed(column)} <> '' LIMIT 20"
            cells = [cell for (cell,) in self._query(filled)]
        cells = [cell for cell in cells if not (skip and cell.strip() in numerals.NO_VALUE)]
        return 2 * sum(bool(test(cell)) for cell in cells) >= max(len(cells), 1)

    def _query(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def _any(self, condition: str) -> bool:
        return bool(self._query(f"SELECT 1 FROM cells WHERE {condition} LIMIT 1"))

    def _select(self, expressions: Sequence[str], where: str = "true") -> list[NDArray[Any]]:
        """An array for each expression, masked where it is NULL."""
        named = ", ".join(f"{sql} AS e{index}" for index, sql in enumerate(expressions))
        query = f"SELECT {named} FROM cells WHERE {where}"
        return list(self._connection.sql(query).fetchnumpy().values())

    def _plain_number(self, column: int, mark: str) -> str:
        return numerals.plain(f"c{column}", mark if self._types[column] == "VARCHAR" else ".")

    def _written_numbers(self, column: int, mark: str) -> NDArray[Any]:
        plain = self._plain_number(column, mark)
        [values] = self._select([plain])
        odd = np.flatnonzero(np.ma.getmask(values))
        if odd.size:  # Patterns are slow, so they are tried only on these cells.
            written = numerals.written(trimmed(column), mark, self._options.decimal is not None)
            numbers, blank = self._select([written, is_blank(column)], f"{plain} IS NULL")
            unread = np.ma.getmaskarray(numbers)
            problem = f"is not a number like 1234{mark}5; correct it, or see --decimal in --help"
            self._refuse_unread(column, odd[unread], blank[unread], problem)
            values[odd] = numbers
        return values if np.ma.is_masked(values) else np.asarray(values)

    def _unrounded(self, column: int, values: NDArray[Any]) -> NDArray[Any]:
        """Read the column again as integers if it holds some that float64 cannot."""
        known = np.asarray(values)
        if is_large(known) and is_large(known[np.isfinite(known)]):
            for kind in ("BIGINT", "UBIGINT"):
                [whole] = self._select([numerals.whole(trimmed(column), kind)])
                if np.array_equal(np.ma.getmaskarray(whole), np.ma.masked_invalid(values).mask):
                    return whole
        return values

    def _decimal_mark(self, columns: Sequence[int]) -> str:
        """The mark that these columns use. The less usual one must not pass for thousands."""
        if self._options.decimal:
            return self._options.decimal
        usual, other = ",." if self.style.separator == ";" else ".,"
        texts = [column for column in columns if self._types[column] == "VARCHAR"]
        if any(self._any(numerals.has_fraction(f"c{column}", usual)) for column in texts):
            return usual
        fractions = {column: numerals.has_fraction(f"c{column}", other) for column in texts}
        marked = [column for column in texts if self._any(fractions[column])]
        if not marked:
            return usual
        for column in marked:
            thousands = numerals.may_be_thousands(trimmed(column), other)
            if self._any(f"{fractions[column]} AND NOT {thousands}"):
                return other
        [found] = self._select([f"coalesce({fractions[marked[0]]}, false)"])
        raise self.bad_cell(
            int(found.argmax()),
            marked[0],
            f"can be read in two ways; pass --decimal '{other}' if it has decimals, "
            f"or --decimal '{usual}' if it has thousands",
        )

    def _refuse_abbreviated_zones(self, column: int) -> None:
        """DuckDB takes BST for Bangladesh's time, and gives PST and CET a summer time."""
        text, pattern = trimmed(column), self._options.time_format
        if pattern is None:
            has_name = rf"regexp_matches({text}, ':\d\d(\.\d+)? ?[A-Za-z]{{3,}}$')"
        elif "%Z" in pattern:
            has_name = f"NOT {is_blank(column)} AND regexp_matches({text}, '[A-Za-z]')"
        else:
            return
        [found] = self._select([f"{has_name} AND NOT regexp_matches({text}, '{_CLEAR_ZONE}')"])
        if (found := self.of_chosen(found)).any():
            raise self.bad_cell(
                self.row_of_chosen(int(found.argmax())),
                column,
                "has an abbreviated time zone, which can mean several offsets; write an offset "
                "such as -05:00, or if all rows have the same letters, put them in --time-format, "
                "as in '%Y-%m-%d %H:%M:%S EST'",
            )

    def _refuse_unread(
        self, column: int, rows: NDArray[np.intp], missing: NDArray[np.bool_], problem: str
    ) -> None:
        """Refuse the `rows` that did not convert. The `missing` may stay, unless no row did."""
        wrong = rows if len(rows) == self.n_rows else rows[~missing]
        if self.chosen is not None:
            wrong = wrong[self.chosen[wrong]]
        if len(wrong):
            raise self.bad_cell(int(wrong[0]), column, problem)


def _sql_list(words: Iterable[str]) -> str:
    return f"({', '.join(str(ConstantExpression(word)) for word in words)})"
