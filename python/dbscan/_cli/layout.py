"""A text file's separator, title and number of columns."""

import csv
import glob
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb

from dbscan._cli.spaces import find_table, looks_spaced

if TYPE_CHECKING:
    from _csv import Reader

# Left to guess these, DuckDB can take an apostrophe for a quote, or drop what follows a #.
DIALECT = """quote = '"', escape = '"', comment = '', max_line_size = 16_000_000"""
_SAMPLE_CHARACTERS = 100_000
_NUMERIC = {"BIGINT", "DOUBLE"}


class Layout(NamedTuple):
    separator: str
    skip: int
    width: int
    padded: bool = False  # Whether a run of spaces is one separator.

    def records(self, lines: Iterable[str]) -> "Reader":
        csv.field_size_limit(2**31 - 1)
        spaces_pad = self.padded or self.separator != " "
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=spaces_pad)


def first_lines(text: str) -> str:
    end = text.find("\n", max(_SAMPLE_CHARACTERS, 3 * text.find("\n")))
    return text[: end + 1] if end > 0 else text


def find_layout(
    connection: duckdb.DuckDBPyConnection, sample: str, arguments: Namespace, scratch: Path
) -> Layout:
    """If the lines differ in length, any likely layout will do: loading then names the odd one."""
    if arguments.separator == "spaces" or (arguments.separator is None and looks_spaced(sample)):
        width, skip = find_table(sample, arguments.skip or 0)
        return Layout(" ", skip, width, padded=True)
    layout = _ask_duckdb(connection, sample, arguments, scratch)
    spaced = re.search(r"^ *[-+]?\d{1,3} \d{3}\b.*", sample, re.MULTILINE)
    if spaced and arguments.separator is None and layout.width == 1:
        raise ValueError(
            f"{spaced[0].strip()[:60]!r} could be several cells or one number; "
            "pass --separator spaces, or --separator tab if there is one column"
        )
    return layout


def _ask_duckdb(
    connection: duckdb.DuckDBPyConnection, sample: str, arguments: Namespace, scratch: Path
) -> Layout:
    flags = {"delim": arguments.separator, "skip": arguments.skip}
    given = {option: value for option, value in flags.items() if value is not None}
    column = Layout(arguments.separator or ",", arguments.skip or 0, 1)

    def sniff(text: str, **leniency: bool) -> tuple[Layout | None, bool]:
        """The layout if it has several columns, and whether they hold numbers under a header."""
        path = scratch / "sample.csv"
        path.write_text(text, encoding="utf-8", newline="")
        options = given | leniency
        query = (
            "SELECT Delimiter, SkipRows, HasHeader, [c.type FOR c IN Columns] FROM "
            f"sniff_csv($path, {DIALECT}{''.join(f', {name} = ${name}' for name in options)})"
        )
        try:
            [(separator, skip, header, types)] = connection.execute(
                query, options | {"path": glob.escape(str(path))}
            ).fetchall()
        except duckdb.InvalidInputException:
            return None, False
        if len(types) == 1:
            return None, False
        return Layout(separator, skip, len(types)), header and bool(_NUMERIC.intersection(types))

    # DuckDB would split 1,5;2,5 at its commas, so it first sees the file without any.
    layout = None
    if any(mark in sample for mark in arguments.separator or ";\t|") and arguments.separator != ",":
        commaless = sample.replace(",", ".")
        layout, convincing = sniff(commaless)
        if layout and layout.skip == column.skip:
            return layout
        if not layout:
            layout, convincing = sniff(commaless, ignore_errors=True)
        if layout and convincing:
            return layout
    if arguments.decimal == "," and arguments.separator != "," and '"' not in sample:
        return layout or column._replace(separator=arguments.separator or ";")
    return (
        sniff(sample)[0]
        or sniff(sample, ignore_errors=True)[0]
        or sniff(sample.replace('"', ""), null_padding=True)[0]
    ) or column
