"""CSV and TSV. DuckDB parses them; a file whose header is in doubt is refused."""

import csv
import glob
import re
from argparse import Namespace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import duckdb

from dbscan._cli.columns import names_wanted_column
from dbscan._cli.database import connect
from dbscan._cli.decoding import copy_as_utf8
from dbscan._cli.layout import DIALECT, find_layout
from dbscan._cli.table import Table, looks_like_number

# What programs write in place of a number. Na, for sodium, is a name.
_NO_NUMBER = {"nan", "NaN", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "inf", "-inf"}


class DelimitedTable(Table):
    """A text file's rows, without its title, header and empty rows."""

    def __init__(self, data: bytes, arguments: Namespace, scratch: Path) -> None:
        self._connection = connect(scratch, arguments.threads)
        # DuckDB reads this copy, so it never takes the user's file name for a pattern or a URL.
        self._copy = scratch / "input.csv"
        sample, style = copy_as_utf8(data, arguments.encoding, self._copy)
        self._layout = find_layout(self._connection, sample, arguments, scratch)
        self._refuse_spaced_cells(sample, arguments)
        self._load()
        names, above, empty = self._remove_all_but_data(sample, arguments)
        super().__init__(self._connection, names, arguments.decimal)

        self.style = style._replace(separator=self._layout.separator)
        if style.encoding_is_guess:
            self.notes.append(f"not UTF-8; read as {style.encoding} (--encoding overrides)")
        if above:
            self.notes.append(f"lines left out above the table: {above}")
        if empty:
            self.notes.append(f"empty rows left out: {empty:,}")

    def locate(self, row: int) -> str:
        """DuckDB keeps no line numbers, so the line of a faulty row is counted afresh."""
        query = f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}"
        [(record,)] = self._connection.execute(query).fetchall()
        csv.field_size_limit(2**31 - 1)
        with self._copy.open(encoding="utf-8", newline="") as file:
            reader = csv.reader(
                islice(file, self._layout.skip, None),
                delimiter=self._layout.separator,
                skipinitialspace=self._layout.separator != " ",
            )
            records = reader if len(self.names) == 1 else filter(None, reader)
            next(islice(records, record, None), None)
            return f"row {row + 1} (line {self._layout.skip + reader.line_num})"

    def _refuse_spaced_cells(self, sample: str, arguments: Namespace) -> None:
        """Alone on a line, 10 200 is two cells or has a space between its thousands."""
        if arguments.separator is not None or len(self._layout.types) > 1:
            return
        if spaced := re.search(r"^ *[-+]?\d{1,3} \d{3}\b.*", sample, re.MULTILINE):
            raise ValueError(
                f"{spaced[0].strip()[:60]!r} could be several cells or one number; "
                "pass --separator space, or --separator tab if there is one column"
            )

    def _load(self) -> None:
        separator, skip, _, types = self._layout
        columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(len(types)))
        try:
            self._connection.execute(
                f"CREATE TABLE cells AS FROM read_csv(?, {DIALECT}, delim = ?, skip = ?, "
                f"columns = {{{columns}}}, header = false, auto_detect = false, "
                "hive_partitioning = false)",
                [glob.escape(str(self._copy)), separator, skip],
            )
        except duckdb.InvalidInputException as error:
            raise ValueError(_describe(str(error), separator)) from None

    def _remove_all_but_data(self, sample: str, arguments: Namespace) -> tuple[list[str], int, int]:
        """Return the column names, and the numbers of title lines and empty rows removed."""
        joined = ", ".join(f"c{column}" for column in range(len(self._layout.types)))
        blank = f"coalesce(c0, '') < '!' AND trim(concat({joined}), ' \t') = ''"
        execute = self._connection.execute
        head = execute(f"SELECT rowid, * FROM cells WHERE NOT ({blank}) LIMIT 50").fetchall()
        # A spreadsheet pads a title to the table's width, which hides it from DuckDB.
        untitled = [row for row in head if any(row[2:]) or looks_like_number(row[1])]
        if arguments.skip is None and len(self._layout.types) > 1 and untitled:
            head = [row for row in head if row[0] >= untitled[0][0]]
        if not head:
            raise ValueError("the file has no rows")
        start, *cells = head[0]
        first = [cell or "" for cell in cells]
        header = arguments.header
        if header is None:
            header = self._is_header(first, [row[1:] for row in head[1:]], arguments)
        if not header and arguments.skip is None:
            self._refuse_lost_rows(sample, start)

        execute(f"DELETE FROM cells WHERE rowid < {start + header}")
        # With --nan noise, a row of empty cells is a missing point, and keeps its place.
        empty = 0
        if arguments.nan != "noise":
            [(empty,)] = execute(f"DELETE FROM cells WHERE {blank}").fetchall()
        names = first if header else [f"column{n}" for n in range(1, len(first) + 1)]
        titles = len(list(filter(None, sample.splitlines()[: self._layout.skip])))
        return names, titles + start, empty

    def _is_header(self, first: list[str], below: list[Any], arguments: Namespace) -> bool:
        filled = [cell.strip() for cell in first if cell.strip()]
        numbers = [cell for cell in filled if looks_like_number(cell) or cell in _NO_NUMBER]
        if not numbers or names_wanted_column(first, arguments):
            return True
        # Years, wavelengths and pandas' 0, 1, 2 stand out above fractions or an index.
        counted = filled == ["0", "1"] or (
            len(filled) > 2
            and all(map(str.isdecimal, filled))
            and all(int(left) < int(right) for left, right in pairwise(filled))
        )
        whole = all((cell or "").strip("+- ").isdecimal() for row in below for cell in row)
        text_above_number = any(
            cell.strip() not in {"", *numbers} and looks_like_number(under)
            for row in below[:1]
            for cell, under in zip(first, row, strict=True)
        )
        if text_above_number or (counted and not (whole and first[0])):
            raise ValueError(
                f"the first row, {self._layout.separator.join(first)[:60]!r}, could be column "
                "names or a point; pass --header or --no-header"
            )
        return False

    def _refuse_lost_rows(self, sample: str, padded: int) -> None:
        """With no header below them, lines that pass for a title may be a header or points."""
        skip = self._layout.skip
        if padded or "".join(sample.splitlines()[:skip]).strip():
            raise ValueError(
                f"line {skip + padded + 1} has more cells than the lines above it, and is no "
                f"header; pass --skip {skip + padded} if they are a title, --decimal ',' if "
                "commas mark decimals, or correct the file"
            )


def _describe(error: str, separator: str) -> str:
    """Turn DuckDB's page of advice into one line."""
    line = re.search(r"on Line: (\d+)", error)
    place = f"line {line[1]}" if line else "the file"
    if text := re.search(r"Original Line: \s*(.{1,50})", error):
        place += f" ({text[1].strip()!r})"
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", error):
        return (
            f"{place} has a cell count of {counts[2]}, not {counts[1]}, when split at "
            f"{separator!r}; correct it, or pass --separator or --skip"
        )
    if "unterminated quote" in error:
        return f"{place} has a quote that does not enclose a whole cell; correct it"
    return f"{place} cannot be read as CSV: {error.splitlines()[0]}"
