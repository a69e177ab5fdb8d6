"""Whether a text file's columns have names, and which line holds them."""

import re
from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise

from dbscan._cli.columns import names_wanted_column
from dbscan._cli.layout import Layout
from dbscan._cli.table import looks_like_number

Row = Sequence[str]

# What programs write in place of a number. Na, for sodium, is a name.
_NO_NUMBER = {"nan", "NaN", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "inf", "-inf"}


def is_header(rows: Sequence[Row], separator: str, arguments: Namespace) -> bool:
    """Whether the first of the table's rows names the columns. Raises ValueError if in doubt."""
    if arguments.header is not None:
        return bool(arguments.header)
    first, *below = rows
    filled = [cell.strip() for cell in first if cell.strip()]
    numbers = list(filter(_is_value, filled))
    if not numbers or names_wanted_column(first, arguments):
        return True
    # Years, wavelengths and pandas' 0, 1, 2 stand out above fractions or an index.
    counted = filled == ["0", "1"] or (
        len(filled) > 2
        and all(map(str.isdecimal, filled))
        and all(int(left) < int(right) for left, right in pairwise(filled))
    )
    whole = all(cell.strip("+- ").isdecimal() for row in below for cell in row)
    text_above_number = any(
        cell.strip() not in {"", *numbers} and looks_like_number(under)
        for row in below[:1]
        for cell, under in zip(first, row, strict=True)
    )
    if text_above_number or (counted and not (whole and first[0])):
        raise ValueError(
            f"the first row, {separator.join(first)[:60]!r}, could be column names or a point; "
            "pass --header or --no-header"
        )
    return False


def names_above(line: str, below: str, rows: Sequence[Row], layout: Layout) -> list[str] | None:
    """The names on the line above the table, if it is a header with one cell more or fewer.

    NumPy puts a # before the names. R and pandas give the column of row names no name; here it
    gets an empty one. `below` is the table's first line, as it was saved.
    """
    cells = next(layout.records([line.strip(" \r")]), [])
    if any(map(_is_value, cells)) or not any(map(_is_value, rows[0][1:])):
        return None
    if cells[:1] == ["#"]:
        return cells[1:] if len(cells) == layout.width + 1 else None
    if len(cells) != layout.width - 1 or not any(row[-1].strip() for row in rows):
        return None
    # A title can have as many words, so the line or the first column must look the part.
    names = [row[0].strip() for row in rows]
    distinct = len(set(names)) == len(names)
    quoted = all(f'"{cell}"' in line for cell in cells)
    counted = any(names == [str(n) for n in range(i, i + len(rows))] for i in (0, 1))
    if len(cells) == 1:  # It may be one column with decimal commas.
        return ["", *cells] if quoted and counted and below.startswith('"') else None
    aligned = line[0] == " " and len(line) == len(below) and all(map(str.isdecimal, names))
    worded = not any(map(_is_value, names)) and not re.search(r"[,;] ", line)
    return ["", *cells] if quoted or counted or (distinct and (aligned or worded)) else None


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or cell.strip() in _NO_NUMBER
