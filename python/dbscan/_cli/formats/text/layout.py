"""Which of a text file's first lines are a title, the header and the first row."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from dbscan._cli.columns import names_wanted_column
from dbscan._cli.formats.numerals import is_value, looks_like_number
from dbscan._cli.formats.text.lines import SPACES, Line, Shape, find_shape
from dbscan._cli.options import Options
from dbscan._inputs.settings import SHARES

_LONGEST_TITLE = 30


class Layout(NamedTuple):
    shape: Shape
    names: list[str]
    first_line: int  # The number of the first line below the title and the header.
    left_out: int  # How many lines above that are neither blank nor the header.
    has_row_names: bool
    advice: str  # The flag to suggest if the first row turns out not to be data.


def find_layout(texts: Sequence[str], options: Options) -> Layout:
    """Judge the first lines. Where they leave a doubt, raise ValueError with the flag to pass."""
    skip = options.skip or 0
    shape, lines = find_shape(texts[skip:], skip + 1, options.separator, options.decimal)
    title, table = _split_off_title(lines, texts, shape, options)
    above = lines[: lines.index(table[0])]
    advice = _skip_advice(table, shape)

    names, has_row_names, first_line = None, False, table[0].number
    if options.header is None and options.metric in SHARES and _starts_with_hash(table):
        options = options._replace(header=False)
    if options.header is not False:
        if not _is_names(table[0], shape):
            names = _names_in_comment(list(filter(shape.is_comment, above)), shape)
            if title and not names and (names := _short_header(title[-1], table, shape)):
                title, has_row_names = title[:-1], not names[0]
        if not names and _is_header(table, shape, options, advice):
            names, above = table[0].cells[: shape.width], [*above, table[0]]
            first_line += 1 + "".join(names).count("\n")
    # With no header below them, lines that pass for a title may be a header or points.
    if title and (not names or options.skip is not None or not _is_title(title, shape)):
        odd = next(line for line in reversed(title) if not shape.fits(line))
        raise shape.misfit(odd, _start_at(table[0]))
    if not above:  # Rows of empty cells at the top are rows, which --nan noise keeps.
        first_line = skip + 1

    left_out = sum(bool(text.strip()) for text in texts[:skip]) + len(above) - bool(names)
    names = names or [f"column{n + 1}" for n in range(shape.width)]
    shape = Shape(shape.separator, len(names), [n for n in shape.numeric if n < len(names)])
    return Layout(shape, names, first_line, left_out, has_row_names, advice)


def _split_off_title(
    lines: Sequence[Line], texts: Sequence[str], shape: Shape, options: Options
) -> tuple[list[Line], list[Line]]:
    """The table starts at the first row of numbers, or at lines of its width directly above."""
    lines = [line for line in lines if not shape.is_comment(line)]
    starts = [n for n, line in enumerate(lines) if _is_data(line, shape)]
    starts += [n for n, line in enumerate(lines) if shape.fits(line)]
    if not starts:
        raise ValueError("the file has no rows of data")
    top = end = starts[0]
    while top and shape.fits(lines[top - 1]):
        top -= 1
    if options.skip is None and options.header is not False:
        # A title can have the table's width. The flags or a blank line then show the header.
        headers = [
            n for n in range(top, end) if _is_names(lines[n], shape) and _is_title(lines[:n], shape)
        ]
        wanted = [n for n in headers if names_wanted_column(lines[n].cells, options)]
        after_gap = [n for n in headers if n and not re.search(r"\w", texts[lines[n].number - 2])]
        top = (wanted or after_gap or headers or [top])[0]
    return lines[:top], lines[top:]


def _skip_advice(table: Sequence[Line], shape: Shape) -> str:
    """The flag that leaves out the text above the first numbers, if it is more than a header."""
    first = next((n for n, line in enumerate(table) if _is_data(line, shape)), 0)
    if first > 1 and _is_names(header := table[first - 1], shape):
        skip_title = f"--skip {header.number - 1} if line {header.number} is the header"
        return f"{skip_title}, or {_start_at(table[first])}"
    if first > 1 or (first == 1 and not _is_names(table[0], shape)):
        return _start_at(table[first])
    return ""


def _start_at(line: Line) -> str:
    return f"--skip {line.number - 1} if the table starts at line {line.number}"


def _is_data(line: Line, shape: Shape) -> bool:
    return shape.fits(line) and any(map(is_value, line.cells)) and not shape.words(line)


def _is_names(line: Line, shape: Shape) -> bool:
    """A spreadsheet pads a title with empty cells, so one name among several is not enough."""
    if any(map(is_value, line.cells)):
        return False
    words = shape.words(line)
    return len(words) == len(shape.numeric) or (bool(words) and len(line.filled()) > 1)


def _is_title(lines: Sequence[Line], shape: Shape) -> bool:
    """A title is short and holds no data: no line of numbers, and one number cell at most."""
    numbers = 0
    for line in lines:
        count, cells = sum(map(looks_like_number, line.cells)), len(line.filled())
        if count == cells:
            return False
        if shape.separator != SPACES or 2 * count >= cells:  # Otherwise it is a sentence.
            numbers += count
    return numbers <= 1 and len(lines) <= _LONGEST_TITLE


def _is_header(table: Sequence[Line], shape: Shape, options: Options, advice: str) -> bool:
    first, *below = table
    if options.header or _is_names(first, shape) or names_wanted_column(first.cells, options):
        return True
    if shape.words(first) or _counts_up(first, below):
        raise ValueError(
            f"{first} could be column names or a point; "
            f"pass --header or --no-header{f', or {advice}' if advice else ''}"
        )
    return False


def _starts_with_hash(table: Sequence[Line]) -> bool:
    """A hexadecimal hash passes for a name, but is as long as the one below it."""
    pairs = zip(table[0].cells, table[1].cells, strict=False) if len(table) > 1 else ()
    return any(
        re.fullmatch(r"(0x)?[\da-f]{4,}", cell.strip().lower()) and len(cell) == len(below)
        for cell, below in pairs
    )


def _counts_up(first: Line, below: Sequence[Line]) -> bool:
    """Years, wavelengths and pandas' 0, 1, 2 are names that stand out from the rows below."""
    filled = first.filled()
    numbers = [int(cell) for cell in filled if re.fullmatch(r"\d{1,9}", cell)]
    if len(numbers) < 2 or any(left >= right for left, right in pairwise(numbers)):
        return False
    cells = [cell for line in below for cell in line.filled() if looks_like_number(cell)]
    if numbers[0] >= 1900 and numbers[-1] <= 2100 and len(numbers) == sum(map(is_value, filled)):
        return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells[: len(numbers)])
    whole = first.cells[0] and all(cell.lstrip("+-").isdecimal() for cell in cells)
    return len(numbers) == len(filled) and (len(numbers) > 2 or numbers == [0, 1]) and not whole


def _names_in_comment(comments: Sequence[Line], shape: Shape) -> list[str] | None:
    """NumPy and many other programs write a # before the header."""
    for line in reversed(comments):
        names = line.cells
        if shape.separator == SPACES and names[0] == "#" and len(names) != shape.width:
            names = names[1:]
        is_prose = any(len(name.strip("# ").split()) > 3 for name in names)
        if len(names) == shape.width and not is_prose and not any(map(is_value, names)):
            return names
    return None


def _short_header(line: Line, rows: Sequence[Line], shape: Shape) -> list[str] | None:
    """The names, if the line is a header with one cell too few.

    R and pandas give the column of row names no name, and here it gets an empty one.
    """
    names = line.cells
    if len(names) != shape.width - 1 or any(map(is_value, names)):
        return None
    if not any(row.cells[-1].strip() for row in rows):  # The rows end in a separator.
        return names
    # A title can have as many words, so the line or the first column must look the part.
    labels = [row.cells[0].strip() for row in rows]
    quoted = all(f'"{name}"' in line.text for name in names) and rows[0].text.startswith('"')
    counted = any(labels == [str(n) for n in range(i, i + len(rows))] for i in (0, 1))
    aligned = line.text[0] == " " and len(line.text) == len(rows[0].text)
    worded = 0 not in shape.numeric and not re.search(r"[,;] ", line.text)
    named = len(set(labels)) == len(labels) and (
        worded or (aligned and all(map(str.isdecimal, labels)))
    )
    # Under a single name, 1,5 and 2,5 may be one column with decimal commas.
    return ["", *names] if quoted or (len(names) > 1 and (counted or named)) else None
