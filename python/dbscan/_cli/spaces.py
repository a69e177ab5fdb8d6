"""Tables whose cells are parted by runs of spaces, which DuckDB takes for empty cells."""

import re
from collections import Counter

from dbscan._cli.table import looks_like_number

_LINES_JUDGED = 200
_ENCLOSED = re.compile(r'"[^"]*"|\[\d*,\d*\]')  # R prints [1,] beside a matrix.
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}( \d{3})+\b")


def looks_spaced(sample: str) -> bool:
    """Whether nothing but spaces parts the cells of most lines that have a number."""
    lines = [line for line in _lines(sample) if re.search(r"\d", line)]
    spaced = list(filter(_is_spaced, lines))
    return 2 * len(spaced) > len(lines) and any(
        len(_SPACED_THOUSANDS.sub("0", line).split()) > 1 for line in spaced
    )


def find_table(sample: str, skip: int) -> tuple[int, int]:
    """The usual number of cells in a row, and the lines above the first that has so many."""
    rows = [line.split() for line in _lines(sample, skip)]
    counts = Counter(len(row) for row in rows if any(map(looks_like_number, row)) and row[0] != "#")
    width = max(reversed(counts), key=counts.__getitem__, default=0)
    above = next((n for n, row in enumerate(rows) if row and len(row) == width), 0)
    return max(width, 1), skip + above


def squeeze(text: str) -> str:
    """Leave one space between cells, and none at the ends of a line. Quoted text is untouched."""
    pieces = text.split('"')
    bare = re.sub("  +", " ", '"'.join(pieces[::2]).replace("\t", " "))
    bare = bare.replace("\n ", "\n").replace(" \n", "\n").replace(" \r", "\r").strip(" ")
    pieces[::2] = bare.split('"')
    return '"'.join(pieces)


def _lines(sample: str, skip: int = 0) -> list[str]:
    """The first lines, with one plain word for each enclosed cell."""
    return [_ENCLOSED.sub("text", line) for line in sample.split("\n")[skip:][:_LINES_JUDGED]]


def _is_spaced(line: str) -> bool:
    cells = line.split()
    return (
        len(cells) > 1
        and not re.search(r"[;|\t]", line)
        and all(_DECIMAL_COMMA.fullmatch(cell) for cell in cells if "," in cell)
        and any(map(looks_like_number, cells))
    )
