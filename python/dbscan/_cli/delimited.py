"""CSV, TSV and tables parted by spaces. DuckDB parses them."""

import glob
import re
from argparse import Namespace
from itertools import islice
from pathlib import Path

import duckdb

from dbscan._cli.database import connect
from dbscan._cli.decoding import read_text
from dbscan._cli.header import is_header, names_above
from dbscan._cli.layout import DIALECT, Layout, find_layout, first_lines
from dbscan._cli.spaces import squeeze
from dbscan._cli.table import Table, looks_like_number


class DelimitedTable(Table):
    """A text file's rows, without its title, header and empty rows."""

    def __init__(self, data: bytes, arguments: Namespace, scratch: Path) -> None:
        self._connection = connect(scratch, arguments.threads)
        # DuckDB reads this copy, so it never takes the user's file name for a pattern or a URL.
        self._copy = scratch / "input.csv"
        text, style = read_text(data, arguments.encoding)
        sample = first_lines(text)
        self._layout = find_layout(self._connection, sample, arguments, scratch)
        self._copy.write_text(squeeze(text) if self._layout.padded else text, "utf-8", newline="")
        del text
        self._load()
        self._has_row_names = False
        names, above, empty = self._remove_all_but_data(sample, arguments)
        super().__init__(self._connection, names, arguments.decimal)

        self.style = style._replace(separator=self._layout.separator)
        if style.encoding_is_guess:
            self.notes.append(f"not UTF-8; read as {style.encoding} (--encoding overrides)")
        if self._has_row_names:
            self.notes.append("the header is one cell short, so the first column names the rows")
        if above:
            self.notes.append(f"lines left out above the table: {above}")
        if empty:
            self.notes.append(f"empty rows left out: {empty:,}")

    def candidates(self) -> list[int]:
        return [column for column in super().candidates() if column or not self._has_row_names]

    def locate(self, row: int) -> str:
        """DuckDB keeps no line numbers, so the line of a faulty row is counted afresh."""
        query = f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}"
        [(record,)] = self._connection.execute(query).fetchall()
        skip = self._layout.skip
        with self._copy.open(encoding="utf-8", newline="") as file:
            reader = self._layout.records(islice(file, skip, None))
            records = reader if len(self.names) == 1 else filter(None, reader)
            next(islice(records, record, None), None)
            return f"row {row + 1} (line {skip + reader.line_num})"

    def _load(self) -> None:
        separator, skip, width, _ = self._layout
        columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(width))
        try:
            self._connection.execute(
                f"CREATE TABLE cells AS FROM read_csv(?, {DIALECT}, delim = ?, skip = ?, "
                f"columns = {{{columns}}}, header = false, auto_detect = false, "
                "hive_partitioning = false)",
                [glob.escape(str(self._copy)), separator, skip],
            )
        except duckdb.InvalidInputException as error:
            raise ValueError(_describe(str(error), self._layout)) from None

    def _remove_all_but_data(self, sample: str, arguments: Namespace) -> tuple[list[str], int, int]:
        """Return the column names, and the numbers of title lines and empty rows removed."""
        joined = ", ".join(f"c{column}" for column in range(self._layout.width))
        blank = f"coalesce(c0, '') < '!' AND trim(concat({joined}), ' \t') = ''"
        execute = self._connection.execute
        head = execute(f"SELECT rowid, * FROM cells WHERE NOT ({blank}) LIMIT 50").fetchall()
        # A spreadsheet pads a title to the table's width, which hides it from DuckDB.
        untitled = [row for row in head if any(row[2:]) or looks_like_number(row[1])]
        if arguments.skip is None and self._layout.width > 1 and untitled:
            head = [row for row in head if row[0] >= untitled[0][0]]
        if not head:
            raise ValueError("the file has no rows")
        start, rows = head[0][0], [[cell or "" for cell in row[1:]] for row in head]
        *above, below = sample.split("\n")[: self._layout.skip + 1]
        unasked = [line for line in above[arguments.skip :] if line.strip()]
        names = None
        if unasked and arguments.header is not False:
            names = names_above(unasked[-1], below, rows, self._layout)
        titles = sum(bool(line.strip()) for line in above) + start - bool(names)
        self._has_row_names = names is not None and not names[0]
        if not names and is_header(rows, self._layout.separator, arguments):
            names, start = rows[0], start + 1
        elif not names and (unasked or (start and arguments.skip is None)):
            raise _lost_rows(self._layout.skip + start)

        execute(f"DELETE FROM cells WHERE rowid < {start}")
        # With --nan noise, a row of empty cells is a missing point, and keeps its place.
        empty = 0
        if arguments.nan != "noise":
            [(empty,)] = execute(f"DELETE FROM cells WHERE {blank}").fetchall()
        return names or [f"column{n + 1}" for n in range(self._layout.width)], titles, empty


def _lost_rows(skip: int) -> ValueError:
    """With no header below them, lines that pass for a title may be a header or points."""
    return ValueError(
        f"line {skip + 1} differs in its number of cells from the line above, and is no header; "
        f"pass --skip {skip} to leave out a title or a header that lacks a name, --decimal ',' if "
        "commas mark decimals, or correct the file"
    )


def _describe(error: str, layout: Layout) -> str:
    """Turn DuckDB's page of advice into one line."""
    line = re.search(r"on Line: (\d+)", error)
    place = f"line {line[1]}" if line else "the file"
    if text := re.search(r"Original Line: \s*(.{1,50})", error):
        place += f" ({text[1].strip()!r})"
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", error):
        split, way_out = repr(layout.separator), "--separator or --skip"
        if layout.padded:
            split, way_out = "runs of spaces", "--skip, or --separator space if cells are empty"
        elif layout.separator == " ":
            way_out = "--skip, or --separator spaces if the columns are aligned"
        return (
            f"{place} has a cell count of {counts[2]}, not {counts[1]}, when split at {split}; "
            f"correct it, or pass {way_out}"
        )
    if "unterminated quote" in error:
        return f"{place} has a quote that does not enclose a whole cell; correct it"
    return f"{place} cannot be read as CSV: {error.splitlines()[0]}"
