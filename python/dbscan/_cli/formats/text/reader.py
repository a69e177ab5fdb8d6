"""The rows of one or more text files, as a table of text cells in DuckDB."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from duckdb import DuckDBPyConnection

from dbscan._cli.formats import matching_columns, naming_one_of
from dbscan._cli.formats.cells import Cells
from dbscan._cli.formats.database import connect
from dbscan._cli.formats.text.file import COMMENT, LONGEST_FOOTER, TextFile
from dbscan._cli.options import Options
from dbscan._cli.source import File

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Text(Cells):
    """The rows, without titles, headers, comments and empty rows."""

    def __init__(self, paths: Sequence[Path], options: Options, scratch: Path) -> None:
        self._texts = []
        for n, path in enumerate(paths):
            with naming_one_of(paths, path):
                self._texts.append(TextFile(path, options, scratch / f"input{n}.csv"))
        names = self._texts[0].layout.names

        connection = connect(scratch, options.threads)
        columns = ", ".join(f"c{n} VARCHAR" for n in range(len(names)))
        connection.execute(f"CREATE TABLE cells ({columns})")
        self._starts = [0]  # The rowid of each file's first record, and one past the last.
        for path, text in zip(paths, self._texts, strict=True):
            order = matching_columns(path, text.layout.names, paths[0], names)
            with naming_one_of(paths, path):
                self._starts.append(self._starts[-1] + text.load(connection, order))
        comments, empty = _remove_all_but_data(connection, len(names), options)
        files = []
        for path, (start, end) in zip(paths, pairwise(self._starts), strict=True):
            count = f"SELECT count(*) FROM cells WHERE rowid >= {start} AND rowid < {end}"
            files.append(File(str(path), connection.execute(count).fetchall()[0][0]))
        super().__init__(connection, names, files, options)

        styles = [text.style for text in self._texts]
        guesses = [style.encoding for style in styles if style.encoding_is_guess]
        self.style = styles[0]._replace(encoding_is_guess=bool(guesses))
        if len({style.encoding for style in styles}) > 1:  # Only Unicode holds the text of all.
            self.style = self.style._replace(encoding="utf-8")
        if options.skip_footer is None:
            self._refuse_totals()

        if guesses:
            self.notes.append(f"not UTF-8; read as {guesses[0]} (--encoding overrides)")
        if self._texts[0].layout.has_row_names:
            self.notes.append("the header is one cell short, so the first column names the rows")
        counts = {
            "lines above the table": sum(text.layout.left_out for text in self._texts),
            "comments among the rows": comments,
            "empty rows": empty,
        }
        self.notes += [f"{what} left out: {count:,}" for what, count in counts.items() if count]

    def candidates(self) -> list[int]:
        return [n for n in super().candidates() if n or not self._texts[0].layout.has_row_names]

    def locate(self, row: int) -> str:
        return f"{super().locate(row)} (line {self._line_of(row)})"

    def advice(self, row: int) -> str:
        file, place = self.file_of(row)
        if place == 0:
            return self._texts[file].layout.advice
        near_the_end = place >= self.files[file].n_rows - LONGEST_FOOTER
        return self._texts[file].footer_advice(self._line_of(row)) if near_the_end else ""

    def _refuse_totals(self) -> None:
        """A row of sums whose label is in a column of text would pass for a point."""
        last = -1
        for file in self.files:
            last += file.n_rows
            if file.n_rows > 1 and _TOTAL.fullmatch(self.cell(last, 0)):
                raise ValueError(
                    f"{self.locate(last)} looks like a total; "
                    f"pass {self.advice(last)}, or --skip-footer 0 if it is a point"
                )

    def _line_of(self, row: int) -> int:
        [(record,)] = self._query(f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}")
        file, _ = self.file_of(row)
        return self._texts[file].line_of(record - self._starts[file])


def _remove_all_but_data(
    connection: DuckDBPyConnection, width: int, options: Options
) -> tuple[int, int]:
    """Return the numbers of comments and of empty rows that were removed."""
    [(comments,)] = connection.execute("DELETE FROM cells WHERE c0 = ?", [COMMENT]).fetchall()
    if options.nan == "noise":  # A row of empty cells is a missing point, and keeps its place.
        return comments, 0
    joined = ", ".join(f"c{n}" for n in range(width))
    blank = f"coalesce(c0, '') < '!' AND trim(concat({joined}), ' \t') = ''"
    [(empty,)] = connection.execute(f"DELETE FROM cells WHERE {blank}").fetchall()
    return comments, empty
