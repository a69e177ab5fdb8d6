"""A text file's rows, parsed by DuckDB into a table of text cells."""

import csv
import glob
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import duckdb

from dbscan._cli.destination import explaining_failure
from dbscan._cli.formats.cells import Cells
from dbscan._cli.formats.database import connect
from dbscan._cli.formats.text.decoding import QUOTED, read_text
from dbscan._cli.formats.text.layout import find_layout
from dbscan._cli.formats.text.lines import SPACES, Line, first_lines, records, split, squeeze
from dbscan._cli.formats.text.opening import read_bytes
from dbscan._cli.options import Options

_LONGEST_ROW = 16_000_000
_LONGEST_FOOTER = 30
_BLOCK = 1 << 20
# This row stands in for a comment until it is loaded, so that later lines keep their numbers.
_COMMENT = "\x01#"
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class TextFile(Cells):
    """The rows, without the title, the header, comments and empty rows."""

    def __init__(self, path: Path, options: Options, scratch: Path) -> None:
        text, style = read_text(read_bytes(path), options.encoding)
        text = _without_last_lines(text, options.skip_footer or 0)
        head = first_lines(text, options.skip or 0)
        self._layout = layout = find_layout(head, options)
        self._footer = options.skip_footer or 0
        separator = " " if layout.shape.separator == SPACES else layout.shape.separator

        # DuckDB reads a copy, so it never takes the user's file name for a pattern or a URL.
        self._copy = scratch / "input.csv"
        start = sum(map(len, head[: layout.first_line - 1]))
        if text.find("#", start) >= 0:
            text, start = self._mark_comments(text[start:], separator), 0
        if layout.shape.separator == SPACES:
            text, start = squeeze(text[start:]), 0
        with (
            explaining_failure(f"a copy of the input in {scratch.parent} (TMPDIR)", scratch),
            self._copy.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines(text[n : n + _BLOCK] for n in range(start, len(text), _BLOCK))
        del text

        connection = connect(scratch, options.threads)
        self._load(connection, separator)
        comments, empty = self._remove_all_but_data(connection, options)
        super().__init__(connection, layout.names, options)
        self.style = style._replace(separator=separator)
        if options.skip_footer is None:
            self._refuse_total()

        if style.encoding_is_guess:
            self.notes.append(f"not UTF-8; read as {style.encoding} (--encoding overrides)")
        if layout.has_row_names:
            self.notes.append("the header is one cell short, so the first column names the rows")
        counts = {"lines above the table": layout.left_out, "comments among the rows": comments}
        counts["empty rows"] = empty
        self.notes += [f"{what} left out: {count:,}" for what, count in counts.items() if count]

    def candidates(self) -> list[int]:
        return [n for n in super().candidates() if n or not self._layout.has_row_names]

    def locate(self, row: int) -> str:
        return f"row {row + 1} (line {self._line_of(row)})"

    def advice(self, row: int) -> str:
        if row == 0 and self._layout.advice:
            return self._layout.advice
        near_the_end = 0 < row >= self.n_rows - _LONGEST_FOOTER
        return self._footer_advice(self._line_of(row)) if near_the_end else ""

    def _mark_comments(self, text: str, separator: str) -> str:
        shape = self._layout.shape

        def mark(match: re.Match[str]) -> str:
            if match[1] and shape.is_comment(split([match[1]], shape.separator)[0]):
                return separator.join([_COMMENT] * shape.width)
            return match[0]

        comment = r"( *#(?!\d)[^\r\n]*)"
        if not re.match(comment, text) and not re.search(rf"\n{comment}", text):
            return text
        return re.sub(rf"^{comment}|{QUOTED}", mark, text, flags=re.MULTILINE)

    def _load(self, connection: duckdb.DuckDBPyConnection, separator: str) -> None:
        columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(self._layout.shape.width))
        try:
            connection.execute(
                f"CREATE TABLE cells AS FROM read_csv(?, delim = ?, columns = {{{columns}}}, "
                f"""quote = '"', escape = '"', comment = '', max_line_size = {_LONGEST_ROW}, """
                "header = false, auto_detect = false, hive_partitioning = false)",
                [glob.escape(str(self._copy)), separator],
            )
        except duckdb.InvalidInputException:
            self._refuse_first_bad_line()
            raise

    def _remove_all_but_data(
        self, connection: duckdb.DuckDBPyConnection, options: Options
    ) -> tuple[int, int]:
        """Return the numbers of comments and of empty rows that were removed."""
        [(comments,)] = connection.execute("DELETE FROM cells WHERE c0 = ?", [_COMMENT]).fetchall()
        if options.nan == "noise":  # A row of empty cells is a missing point, and keeps its place.
            return comments, 0
        joined = ", ".join(f"c{n}" for n in range(self._layout.shape.width))
        blank = f"coalesce(c0, '') < '!' AND trim(concat({joined}), ' \t') = ''"
        [(empty,)] = connection.execute(f"DELETE FROM cells WHERE {blank}").fetchall()
        return comments, empty

    def _refuse_total(self) -> None:
        """A row of sums whose label is in a column of text would pass for a point."""
        last = self.n_rows - 1
        if last > 0 and _TOTAL.fullmatch(self.cell(last, 0)):
            raise ValueError(
                f"{self.locate(last)} looks like a total; "
                f"pass {self.advice(last)}, or --skip-footer 0 if it is a point"
            )

    # DuckDB keeps no line numbers, so they are counted afresh when there is a fault to report.

    def _lines(self, *, strict: bool = False) -> Iterator[Line]:
        """One line for each row that DuckDB reads."""
        shape, number = self._layout.shape, self._layout.first_line
        with self._copy.open(encoding="utf-8", newline="") as file:
            for text in file:
                try:
                    cells = next(records(chain([text], file), shape.separator, strict=strict))
                except csv.Error:
                    raise ValueError(
                        f"{Line(number, text, [])} has a quote that does not enclose a whole "
                        "cell; correct it"
                    ) from None
                if cells or shape.width == 1:
                    yield Line(number, text, cells or [""])
                number += 1 + "".join(cells).count("\n")

    def _line_of(self, row: int) -> int:
        [(record,)] = self._query(f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}")
        return next(islice(self._lines(), record, None)).number

    def _refuse_first_bad_line(self) -> None:
        shape = self._layout.shape
        for line in self._lines(strict=True):
            if len("".join(line.cells).encode()) + shape.width > _LONGEST_ROW:
                raise ValueError(
                    f"line {line.number} is longer than the limit of {_LONGEST_ROW // 10**6} MB "
                    "for a row of text; save the table as Parquet"
                )
            if not shape.fits(line):
                raise shape.misfit(line, self._footer_advice(line.number))

    def _footer_advice(self, number: int) -> str:
        with self._copy.open("rb") as file:
            rest = list(islice(file, number - self._layout.first_line, None))
        count = b"".join(rest).rstrip().count(b"\n") + 1
        if count > _LONGEST_FOOTER:
            return ""
        return f"--skip-footer {self._footer + count} if the table ends above line {number}"


def _without_last_lines(text: str, count: int) -> str:
    """Blank lines at the very end do not count."""
    if count == 0:
        return text
    kept, *dropped = text.rstrip().rsplit("\n", count)
    return f"{kept}\n" if len(dropped) == count else ""
