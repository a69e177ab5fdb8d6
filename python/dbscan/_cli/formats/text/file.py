"""One text file: its rows on their way into DuckDB, and its lines for the messages."""

import csv
import glob
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import duckdb

from dbscan._cli.destination import explaining_failure
from dbscan._cli.formats.text.decoding import QUOTED, read_text
from dbscan._cli.formats.text.layout import find_layout
from dbscan._cli.formats.text.lines import SPACES, Line, first_lines, records, split, squeeze
from dbscan._cli.formats.text.opening import read_bytes
from dbscan._cli.options import Options

#: A row of these cells stands in for a comment, so that later lines keep their numbers.
COMMENT = "\x01#"
LONGEST_FOOTER = 30

_LONGEST_ROW = 16_000_000
_BLOCK = 1 << 20


class TextFile:
    def __init__(self, path: Path, options: Options, copy: Path) -> None:
        """Find the layout, and write the lines below the header to `copy` as UTF-8.

        DuckDB reads that copy, so it never takes the user's file name for a pattern or a URL.
        """
        self._copy, self._footer = copy, options.skip_footer or 0
        text, style = read_text(read_bytes(path), options.encoding)
        text = _without_last_lines(text, self._footer)
        head = first_lines(text, options.skip or 0)
        self.layout = layout = find_layout(head, options)
        is_aligned = layout.shape.separator == SPACES
        self.style = style._replace(separator=" " if is_aligned else layout.shape.separator)

        start = sum(map(len, head[: layout.first_line - 1]))
        if text.find("#", start) >= 0:
            text, start = self._mark_comments(text[start:]), 0
        if is_aligned:
            text, start = squeeze(text[start:]), 0
        with (
            explaining_failure(f"a copy of the input in {copy.parents[1]} (TMPDIR)", copy.parent),
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines(text[n : n + _BLOCK] for n in range(start, len(text), _BLOCK))

    def load(self, connection: duckdb.DuckDBPyConnection, order: Sequence[int]) -> int:
        """Add the records to `cells`, with their columns in this order. Return their number."""
        columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(len(order)))
        try:
            [(count,)] = connection.execute(
                f"INSERT INTO cells SELECT {', '.join(f'c{n}' for n in order)} "
                f"FROM read_csv(?, delim = ?, columns = {{{columns}}}, "
                f"""quote = '"', escape = '"', comment = '', max_line_size = {_LONGEST_ROW}, """
                "header = false, auto_detect = false, hive_partitioning = false)",
                [glob.escape(str(self._copy)), self.style.separator],
            ).fetchall()
        except duckdb.InvalidInputException:
            self._refuse_first_bad_line()
            raise
        return int(count)

    def line_of(self, record: int) -> int:
        return next(islice(self._lines(), record, None)).number

    def footer_advice(self, line: int) -> str:
        """The flag that ends the table above this line, if that is near the end of the file."""
        with self._copy.open("rb") as file:
            rest = list(islice(file, line - self.layout.first_line, None))
        count = b"".join(rest).rstrip().count(b"\n") + 1
        if count > LONGEST_FOOTER:
            return ""
        return f"--skip-footer {self._footer + count} if the table ends above line {line}"

    def _mark_comments(self, text: str) -> str:
        shape = self.layout.shape

        def mark(match: re.Match[str]) -> str:
            if match[1] and shape.is_comment(split([match[1]], shape.separator)[0]):
                return self.style.separator.join([COMMENT] * shape.width)
            return match[0]

        comment = r"( *#(?!\d)[^\r\n]*)"
        if not re.match(comment, text) and not re.search(rf"\n{comment}", text):
            return text
        return re.sub(rf"^{comment}|{QUOTED}", mark, text, flags=re.MULTILINE)

    def _lines(self, *, strict: bool = False) -> Iterator[Line]:
        """One line for each record. DuckDB keeps no line numbers, so they are counted afresh."""
        shape, number = self.layout.shape, self.layout.first_line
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

    def _refuse_first_bad_line(self) -> None:
        shape = self.layout.shape
        for line in self._lines(strict=True):
            if len("".join(line.cells).encode()) + shape.width > _LONGEST_ROW:
                raise ValueError(
                    f"line {line.number} is longer than the limit of {_LONGEST_ROW // 10**6} MB "
                    "for a row of text; save the table as Parquet"
                )
            if not shape.fits(line):
                raise shape.misfit(line, self.footer_advice(line.number))


def _without_last_lines(text: str, count: int) -> str:
    """Blank lines at the very end do not count."""
    if count == 0:
        return text
    kept, *dropped = text.rstrip().rsplit("\n", count)
    return f"{kept}\n" if len(dropped) == count else ""
