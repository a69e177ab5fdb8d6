"""Lines split into cells, and the separator that makes a table of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from dbscan._cli.formats.numerals import WKT, is_value, looks_like_number

#: The separator of aligned columns, which is any run of spaces and tabs.
SPACES = "spaces"

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000
_REMARK = re.compile(r" *#( |#|\r?$)")


class Line(NamedTuple):
    """One record. It spans several lines of the file if a quoted cell has a line break."""

    number: int  # From 1.
    text: str
    cells: list[str]

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def __str__(self) -> str:
        return f"line {self.number} ({self.text.strip()[:50]!r})"


class Shape(NamedTuple):
    """What most rows are like."""

    separator: str
    width: int
    numeric: Sequence[int]  # The columns in which most cells are numbers.

    def fits(self, line: Line) -> bool:
        return len(line.cells) >= self.width and not "".join(line.cells[self.width :]).strip()

    def words(self, line: Line) -> list[int]:
        """The numeric columns in which this line has text."""
        return [n for n in self.numeric if line.cells[n].strip() and not is_value(line.cells[n])]

    def is_comment(self, line: Line) -> bool:
        """A line that starts with # is still a row if it can be one, as with the ID #1."""
        if not re.match(r" *#(?!\d)", line.text):
            return False
        has_number = any(
            looks_like_number(line.cells[n]) for n in self.numeric if n < len(line.cells)
        )
        if has_number and 0 not in self.numeric and not _REMARK.match(line.text):
            return False  # It is a row with an ID such as #ff0000, even if it has a fault.
        # Text in the first cell alone may be a missing number, unless the line reads like "# text".
        return not self.fits(line) or any(n or _REMARK.match(line.text) for n in self.words(line))

    def misfit(self, line: Line, advice: str) -> ValueError:
        """The error for a line of another width. `advice` is a flag that would leave it out."""
        split = "runs of spaces" if self.separator == SPACES else repr(self.separator)
        other_split = {
            SPACES: "--separator space if two spaces enclose an empty cell",
            " ": "--separator spaces if the columns are aligned",
            ",": "--decimal ',' if commas mark decimals",
        }.get(self.separator, "--separator if that is the wrong mark")
        return ValueError(
            f"{line} has a cell count of {len(line.cells)}, not {self.width}, when split at "
            f"{split}; correct it, or pass {f'{advice}, or ' if advice else ''}{other_split}"
        )


def records(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    """Split lines as DuckDB does. With `SPACES`, they must have been squeezed."""
    csv.field_size_limit(2**31 - 1)
    mark = " " if separator == SPACES else separator
    return csv.reader(lines, delimiter=mark, skipinitialspace=mark != " ", strict=strict)


def split(texts: Iterable[str], separator: str, first: int = 1) -> list[Line]:
    """The lines that are not blank, numbered from `first`."""
    numbered, lines = enumerate(texts, first), []
    for number, text in numbered:
        # A quote that opens in a comment does not run on into the next line.
        rest = () if _REMARK.match(text) else (more for _, more in numbered)
        parts = chain([text], rest)
        cells = next(records(map(squeeze, parts) if separator == SPACES else parts, separator), [])
        if any(map(str.strip, cells)):
            lines.append(Line(number, text, cells))
    return lines


def squeeze(text: str) -> str:
    """Leave one space between cells, and none at the ends of a line. Quoted text is untouched."""
    pieces = text.split('"')
    bare = re.sub("  +", " ", '"'.join(pieces[::2]).replace("\t", " "))
    bare = bare.replace("\n ", "\n").replace(" \n", "\n").replace(" \r", "\r").strip(" ")
    pieces[::2] = bare.split('"')
    return '"'.join(pieces)


def first_lines(text: str, skip: int) -> list[str]:
    """Enough lines to judge the file by, however wide they are and however many are comments."""
    lines, judged, size = [], 0, 0
    for number, match in enumerate(re.finditer(r".*\n|.+", text)):
        lines.append(line := match[0])
        if number >= skip and line.strip() and not _REMARK.match(line):
            judged, size = judged + 1, size + len(line)
            if judged == _SAMPLE_LINES or (judged > 10 and size > _SAMPLE_CHARACTERS):
                break
    return lines


def find_shape(
    texts: Sequence[str], first: int, separator: str | None, decimal: str | None
) -> tuple[Shape, list[Line]]:
    """Split at the separator that gives the most lines of one width, with numbers in them."""
    if separator is not None:
        lines = split(texts, separator, first)
        return _usual_shape(lines, separator), lines
    sample = "".join(texts)
    marks = "\t;|" if decimal == "," and '"' not in sample else "\t;|,"
    if re.search(r'(?<!")SRID=\d+;', sample):  # This semicolon is part of a geometry.
        marks = marks.replace(";", "")
    choices = []
    has_spaces = " " in sample and not ("(" in sample and WKT.search(sample))
    for mark in [*(mark for mark in marks if mark in sample), *[SPACES] * has_spaces]:
        lines = split(texts, mark, first)
        shape = _usual_shape(lines, mark)
        if shape.width > 1 and (shape.numeric or mark != SPACES):
            agreeing = sum(map(shape.fits, lines))
            # Commas and spaces also occur within numbers, so in a tie the other marks win.
            score = bool(shape.numeric), agreeing, mark in "\t;|", len(shape.numeric) / shape.width
            choices.append((score, shape, lines))
    if choices:
        _, shape, lines = max(choices, key=lambda choice: choice[0])
    else:
        shape, lines = find_shape(texts, first, "," if "," in marks else ";", decimal)
    if shape.width == 1 or shape.separator == SPACES:
        _refuse_spaced_thousands(lines)
    return shape, lines


def _usual_shape(lines: Sequence[Line], separator: str) -> Shape:
    rows = [line.cells for line in lines if not _REMARK.match(line.text)]
    rows = [row for row in rows if any(map(is_value, row))] or rows
    # The table comes after its title, so of two widths that are as common, the later one wins.
    widths = Counter(map(len, reversed(rows)))
    width = max(widths, key=widths.__getitem__, default=1)
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    numeric = [
        n
        for n, column in enumerate(columns)
        if (filled := [cell for cell in column if cell.strip()])
        and 2 * sum(map(is_value, filled)) >= len(filled)
    ]
    return Shape(separator, width, numeric)


def _refuse_spaced_thousands(lines: Sequence[Line]) -> None:
    numbers = [line for line in lines if all(map(looks_like_number, line.text.split()))]
    spaced = [line for line in numbers if " " in line.text.strip()]
    if spaced and all(looks_like_number(line.text) for line in spaced):
        raise ValueError(
            f"{spaced[0]} could be several cells or one number; "
            "pass --separator spaces, or --separator tab if there is one column"
        )
