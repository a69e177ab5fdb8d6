"""Which columns are the coordinates: those named, or those that are evident."""

import re
from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from dbscan._cli.source import Source
from dbscan._inputs.names import LATITUDE, fold, latitude_and_longitude, words
from dbscan._inputs.settings import SPHERES

_IDENTIFIER = {"id", "index", "idx", "unnamed", "rowid", "objectid", "fid", "uid"}
_IDENTIFIER_ALONE = {"row", "rownum", "no", "nr", "number", "key", "cluster", "label", "class"}


def find_column(source: Source, flag: str, wanted: str) -> int:
    """The column with this name, in any letter case, or else at this position from 1."""
    exact = [n for n, name in enumerate(source.names) if name.strip() == wanted.strip()]
    matches = exact or [n for n, name in enumerate(source.names) if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " or ".join(str(column + 1) for column in matches)
        raise ValueError(f"{flag}: several columns are called {wanted!r}; give {positions}")
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(source.names):
        return int(wanted) - 1
    raise ValueError(f"{flag}: there is no column {wanted!r}; {_listing(source)}")


def choose_coordinates(source: Source, arguments: Namespace, taken: Sequence[int]) -> list[int]:
    """`taken` are the columns of the weights, times and groups."""
    spherical = arguments.metric in SPHERES
    if arguments.columns is not None:
        columns = _named_columns(source, arguments.columns)
        if spherical and _latitude_and_longitude(source, columns) == columns[::-1]:
            columns.reverse()
        return columns
    if source.coordinates and not spherical:
        return source.coordinates

    columns = [column for column in source.candidates() if column not in taken]
    if spherical:
        if evident := _latitude_and_longitude(source, columns):
            return evident
        unnamed = all(re.fullmatch(r"(column)?\d+", source.names[column]) for column in columns)
        if len(columns) != 2 or not unnamed:
            raise _ask(source, "latitude and longitude are not evident", "LATITUDE,LONGITUDE")
    _refuse_doubtful(source, columns)
    return columns


def _refuse_doubtful(source: Source, columns: Sequence[int]) -> None:
    if not columns:
        raise _ask(source, "no column is left for the coordinates")
    for column in columns:
        if not source.is_numeric(column):
            raise _ask(source, f"column {source.label(column)} is not numeric")
        if _named_like_identifier(source.names[column]):
            raise _ask(source, f"column {source.label(column)} looks like an ID, index or label")


def refuse_identifiers(source: Source, columns: Sequence[int], points: np.ndarray) -> None:
    """Ask if the values of one of several columns that nobody named give it away as an ID."""
    if len(columns) < 2 or len(points) < 3 or points.dtype.kind == "b":
        return
    for axis in np.flatnonzero((points[1] == points[0] + 1) & (points[2] == points[0] + 2)):
        if points[0, axis] % 1 == 0 and (np.diff(points[:, axis]) == 1).all():
            label = source.label(columns[int(axis)])
            raise _ask(source, f"column {label} counts up like an ID or a row index")
    for column, values in zip(columns, points.T, strict=True):
        # The name alone cannot tell userid from humid.
        if fold(source.names[column]).endswith("id") and not (values % 1 > 0).any():
            raise _ask(source, f"column {source.label(column)} looks like an ID")


def names_wanted_column(cells: Sequence[str], arguments: Namespace) -> bool:
    """Whether a row holds the name of a column that the flags ask for, and so is a header."""
    flags = (arguments.columns, arguments.weights, arguments.times, arguments.groups)
    wanted = {fold(name) for flag in flags if flag for name in flag.split(",")}
    if arguments.metric in SPHERES:
        wanted |= LATITUDE
    return any(fold(cell) in wanted for cell in cells if re.search(r"[^\W\d]", cell))


def look_geographic(source: Source, columns: Sequence[int]) -> bool:
    return len(columns) == 2 and _latitude_and_longitude(source, columns) is not None


def _named_columns(source: Source, text: str) -> list[int]:
    columns: list[int] = []
    for wanted in text.split(","):
        span = re.fullmatch(r"\s*(\d+)-(\d+)\s*", wanted)
        if span and wanted not in source.names and 1 <= int(span[1]) <= int(span[2]):
            if int(span[2]) > len(source.names):
                raise ValueError(f"--columns: {wanted} is past the end; {_listing(source)}")
            columns += range(int(span[1]) - 1, int(span[2]))
        else:
            columns.append(find_column(source, "--columns", wanted))
    if len(set(columns)) < len(columns):
        raise ValueError(f"--columns {text} names a column twice")
    return columns


def _latitude_and_longitude(source: Source, columns: Sequence[int]) -> list[int] | None:
    pair = latitude_and_longitude([source.names[column] for column in columns])
    return pair and [columns[place] for place in pair]


def _named_like_identifier(name: str) -> bool:
    parts = words(name)
    return (
        not re.search(r"\w", name)
        or bool(_IDENTIFIER.intersection(parts))
        or "".join(parts) in _IDENTIFIER_ALONE
    )


def _ask(source: Source, reason: str, example: str = "A,B") -> ValueError:
    return ValueError(f"{reason}, so choose with --columns {example}; {_listing(source)}")


def _listing(source: Source) -> str:
    labels = [source.label(column)[:40] for column in range(len(source.names))]
    listing = f"the columns are: {abridge(labels, 30)}"
    if sum(not name.strip() for name in source.names) > 1:
        listing += " (if the names are on a later line, pass --skip)"
    elif len(labels) == 1 and len(labels[0].split()) > 1:
        listing += " (if spaces separate the cells, pass --separator spaces)"
    elif source.style.encoding_is_guess:
        listing += f" (read as {source.style.encoding}; --encoding overrides)"
    return listing


def abridge(items: Sequence[str], most: int) -> str:
    return ", ".join(items if len(items) <= most else [*items[: most - 1], "...", items[-1]])
