"""Which columns are the coordinates: those named, or those that are evident."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.names import fold, is_longitude_first, latitude_and_longitude, words
from dbscan._inputs.settings import SHARES, SPHERES

# Words that show a column to be no coordinate: anywhere in its name, or as the whole of it.
_IDENTIFIER = {"id", "index", "idx", "unnamed", "rowid", "objectid", "fid", "uid"}
_IDENTIFIER_ALONE = {"row", "rownum", "no", "nr", "number", "key"}
_LABEL = {"cluster", "label", "labels", "class", "target", "category", "species", "outcome"}
_LABEL_ALONE = {"group", "type", "truth", "gt", "ytrue", "ypred", "classification", "response"}
_TIME = {"time", "timestamp", "datetime", "date", "epoch", "unixtime"}
_TIME_ALONE = {"t", "ts", "year", "frame", "created", "createdat"}


def find_column(source: Source, flag: str, wanted: str, *, by_position: bool = True) -> int:
    """The column with this name, in any letter case, or else at this position from 1."""
    exact = [n for n, name in enumerate(source.names) if name.strip() == wanted.strip()]
    matches = exact or [n for n, name in enumerate(source.names) if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " or ".join(str(column + 1) for column in matches)
        way_out = f"give {positions}" if by_position else "rename one"
        raise ValueError(f"{flag}: several columns are called {wanted!r}; {way_out}")
    if by_position and wanted.strip().isdecimal() and 1 <= int(wanted) <= len(source.names):
        return int(wanted) - 1
    raise ValueError(f"{flag}: there is no column {wanted!r}; {_listing(source)}")


def choose_columns(source: Source, options: Options) -> tuple[list[int], dict[str, int]]:
    """The coordinates, and the columns of the weights, times and groups.

    If the first coordinate is a column of geometry, only one of heights can follow it.
    """
    named = {"weights": options.weights, "times": options.times, "groups": options.groups}
    if options.height is not None and options.height.lower() != "none":
        named["height"] = options.height
    roles = {
        role: find_column(source, f"--{role}", name)
        for role, name in named.items()
        if name is not None
    }
    columns = _choose_coordinates(source, options, list(roles.values()))
    is_geometry = source.is_geometry(columns[0])
    if len(columns) > 1 and any(map(source.is_geometry, columns[:3])):
        raise ValueError("a column of geometry must be the only one in --columns; see --height")
    if options.height is not None and not is_geometry:
        if options.columns is None and source.coordinates:
            columns = columns[:2]
        if len(columns) != 2:
            raise _ask(source, f"--height goes with two other coordinates, not {len(columns)}")
    if "height" in roles:
        columns = [*columns, roles.pop("height")]
    if options.height_unit is not None and not is_geometry and len(columns) != 3:
        raise ValueError("--height-unit needs heights; name their column with --height")
    return columns, roles


def _choose_coordinates(source: Source, options: Options, taken: Sequence[int]) -> list[int]:
    spherical, named = options.metric in SPHERES, options.columns
    if named is None and (marked := _marked_coordinates(source, options)):
        return marked
    if named is None:
        columns = [column for column in source.candidates() if column not in taken]
    else:
        columns = _named_columns(source, named)

    place = _latitude_and_longitude(source, columns)
    if named is None:
        if spherical and place:
            return place
        if len(shapes := list(filter(source.is_geometry, columns))) == 1:
            return shapes
    if place and options.metric is None:
        raise ValueError(
            f"{' and '.join(map(source.label, place))} look like degrees; pass --metric geo for "
            "an --eps in m or km, or --metric euclidean to measure in the numbers as they are"
        )
    if named is None and not (options.metric in SHARES and len(columns) == 1):
        _refuse_doubtful_names(source, columns, options)
    if spherical and len(columns) > 1 and is_longitude_first(*map(source.label, columns[:2])):
        columns[:2] = columns[1], columns[0]
    return columns


def _marked_coordinates(source: Source, options: Options) -> list[int] | None:
    """The columns that the format itself marks as geometry or as coordinates."""
    if source.geometries:
        return list(source.geometries)[:1]
    if source.coordinates and options.metric in SPHERES:
        y_first = source.coordinates[1::-1] + source.coordinates[2:]
        return y_first if options.crs or source.system(source.coordinates) else None
    return source.coordinates


def _refuse_doubtful_names(source: Source, columns: Sequence[int], options: Options) -> None:
    if not columns:
        raise _ask(source, "no column is left for the coordinates")
    unnamed = all(re.fullmatch(r"(column)?\d+", source.names[column]) for column in columns)
    if options.metric in SPHERES and options.crs is None and (len(columns) != 2 or not unnamed):
        raise _ask(source, "latitude and longitude are not evident", "LATITUDE,LONGITUDE")
    names = [fold(source.names[column]) for column in columns]
    for column, name in zip(columns, names, strict=True):
        label = source.label(column)
        if not source.is_numeric(column):
            raise _ask(source, f"column {label} is not numeric")
        if not re.search(r"\w", name) or _has_word(label, _IDENTIFIER, _IDENTIFIER_ALONE):
            raise _ask(source, f"column {label} looks like an ID or an index")
        if len(columns) == 1 or options.metric == "precomputed":
            continue
        # If there is no column x, a last column y is usually the target of a model.
        if _has_word(label, _LABEL, _LABEL_ALONE) or (
            name == "y" == names[-1] and "x" not in names
        ):
            raise _ask(source, f"column {label} looks like a label")
        if _has_word(label, _TIME, _TIME_ALONE):
            raise _ask(source, f"column {label} looks like a time, which --times takes")
        if {"x", "y"} <= set(names) and name not in {"x", "y", "z"}:
            raise _ask(source, f"column {label} may not be a coordinate, as x and y are")


def refuse_identifiers(
    source: Source, columns: Sequence[int], arrays: Sequence[NDArray[Any]]
) -> None:
    """Refuse a column whose values look like IDs. These columns were chosen without --columns."""
    if len(columns) < 2 or source.n_rows < 3:
        return
    for column, values in zip(columns, arrays, strict=True):
        first, second, third = np.asarray(values[:3]).tolist()
        if first % 1 == 0 and second == first + 1 == third - 1 and (np.diff(values) == 1).all():
            raise _ask(source, f"column {source.label(column)} counts up like an ID or a row index")
        # The name alone cannot tell userid from humid.
        if fold(source.names[column]).endswith("id") and not (values % 1 > 0).any():
            raise _ask(source, f"column {source.label(column)} looks like an ID")


def names_wanted_column(cells: Sequence[str], options: Options) -> bool:
    """Whether a row holds the name of a column that the flags ask for, and so is a header."""
    flags = (options.columns, options.weights, options.times, options.groups, options.height)
    wanted = {fold(name) for flag in flags if flag for name in flag.split(",")}
    if options.metric in SPHERES and latitude_and_longitude(cells):
        return True
    return any(fold(cell) in wanted for cell in cells if re.search(r"[^\W\d]", cell))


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


def _has_word(name: str, anywhere: set[str], alone: set[str]) -> bool:
    parts = words(name)
    return not anywhere.isdisjoint(parts) or re.sub(r"[\W_]", "", fold(name)) in alone


def _ask(source: Source, reason: str, example: str = "A,B") -> ValueError:
    return ValueError(f"{reason}, so choose with --columns {example}; {_listing(source)}")


def _listing(source: Source) -> str:
    labels = [source.label(column)[:40] for column in range(len(source.names))]
    listing = f"the columns are: {abridge(labels, 30)}"
    if advice := source.advice(0):
        listing += f" (pass {advice})"
    elif len(labels) == 1 and len(labels[0].split()) > 1:
        listing += " (if spaces separate the cells, pass --separator spaces)"
    elif source.style.encoding_is_guess:
        listing += f" (read as {source.style.encoding}; --encoding overrides)"
    return listing


def abridge(items: Sequence[str], most: int) -> str:
    return ", ".join(items if len(items) <= most else [*items[: most - 1], "...", items[-1]])
