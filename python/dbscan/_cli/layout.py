"""Ask DuckDB for a text file's separator, title and header."""

import glob
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import duckdb

# Left to guess these, DuckDB can take an apostrophe for a quote, or drop what follows a #.
DIALECT = """quote = '"', escape = '"', comment = '', max_line_size = 16_000_000"""


class Layout(NamedTuple):
    separator: str
    skip: int
    header: bool
    types: list[str]


def find_layout(
    connection: duckdb.DuckDBPyConnection, sample: str, arguments: Namespace, scratch: Path
) -> Layout:
    """If the lines differ in length, any likely layout will do: loading then names the odd one."""
    flags = {"delim": arguments.separator, "skip": arguments.skip}
    given = {option: value for option, value in flags.items() if value is not None}
    column = Layout(arguments.separator or ",", arguments.skip or 0, True, ["VARCHAR"])

    def sniff(text: str, **leniency: bool) -> Layout | None:
        """The layout, if it has several columns."""
        path = scratch / "sample.csv"
        path.write_text(text, encoding="utf-8", newline="")
        options = given | leniency
        query = (
            "SELECT Delimiter, SkipRows, HasHeader, [c.type FOR c IN Columns] FROM "
            f"sniff_csv($path, {DIALECT}{''.join(f', {name} = ${name}' for name in options)})"
        )
        try:
            [found] = connection.execute(
                query, options | {"path": glob.escape(str(path))}
            ).fetchall()
        except duckdb.InvalidInputException:
            return None
        layout = Layout(*found)
        return layout if len(layout.types) > 1 else None

    # DuckDB would split 1,5;2,5 at its commas, so it first sees the file without any.
    if arguments.separator != ",":
        commaless = sample.replace(",", ".")
        layout = sniff(commaless)
        if layout and layout.skip == column.skip:
            return layout
        layout = layout or sniff(commaless, ignore_errors=True)
        if layout and layout.header and {"BIGINT", "DOUBLE"} & set(layout.types):
            return layout
        if arguments.decimal == "," and '"' not in sample:
            return layout or column._replace(separator=arguments.separator or ";")
    return (
        sniff(sample)
        or sniff(sample, ignore_errors=True)
        or sniff(sample.replace('"', ""), null_padding=True)
    ) or column
