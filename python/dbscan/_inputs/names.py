"""Columns and rows are matched by position. Their labels can show that to be a mistake."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from dbscan._inputs.errors import InputValueError, Option, show
from dbscan._inputs.frames import is_from

LATITUDE = {"lat", "lats", "latitude", "latitudes", "latitud", "latitudine", "breitengrad"}
_LONGITUDE = {
    *("lon", "lons", "lng", "long", "longitude", "longitudes", "longitud", "longitudine"),
    "längengrad",
}
# Under a metric of the globe the columns are known to be angles, so fainter hints will do.
_LATITUDE_HINT = re.compile(r"lat|breite")
_LONGITUDE_HINT = re.compile(r"lon|lng|l(ä|ae)nge")
_NORTHING = re.compile(r"y|ycoord\w*|(coord|pos|geo|gps)y|ypos|n|north(ing)?")
_EASTING = re.compile(r"x|xcoord\w*|(coord|pos|geo|gps)x|xpos|e|east(ing)?")
_HEIGHT = re.compile(r"z|h|alt\w*|ele\w*|\w*(height|depth|höhe|tiefe)s?|zcoord\w*|posz|zpos")
_METRES_IN_UNIT = {"km": 1000, "ft": 0.3048, "feet": 0.3048}


def latitude_and_longitude(names: Sequence[str]) -> list[int] | None:
    """Their positions, if one name is like each, such as LAT, pickup_latitude or ylat."""
    pair = []
    for spellings in (LATITUDE, _LONGITUDE):
        whole = [n for n, name in enumerate(names) if fold(name) in spellings]
        found = whole or [n for n, name in enumerate(names) if spellings & set(words(name))]
        if len(found) > 1:
            return None
        pair += found
    if len(pair) == 2:
        return pair if pair[0] != pair[1] else None
    # Within a word, "lat" means little unless another name has "lon" in the same place.
    latitudes = _stems(names, r"[xy]?lat(itude?)?")
    longitudes = _stems(names, r"[xy]?(longitude?|long?|lng)")
    pairs = [[n, longitudes[stem]] for stem, n in latitudes.items() if stem in longitudes]
    return pairs[0] if len(pairs) == 1 else None


@lru_cache(maxsize=16)
def is_longitude_first(first: str, second: str) -> bool:
    """Whether the names of two columns of angles suggest it, as `lon, lat` and `x, y` do."""
    if pair := latitude_and_longitude([first, second]):
        return pair == [1, 0]
    for latitude, longitude in [
        (_LATITUDE_HINT.search, _LONGITUDE_HINT.search),
        (_NORTHING.fullmatch, _EASTING.fullmatch),
    ]:
        one, other = (
            any(map(longitude, words(name))) - any(map(latitude, words(name)))
            for name in (first, second)
        )
        if one != other:
            return one > other
    return False


def check_latitude_first(names: Sequence[str], metric: str) -> None:
    misplaced = len(names) == 3 and latitude_and_longitude(names) not in (None, [0, 1])
    if misplaced or (len(names) in (2, 3) and is_longitude_first(*names[:2])):
        raise InputValueError(
            "points",
            (
                f"has the columns {show(list(names))}, but ",
                Option("metric", metric),
                " takes latitude and then longitude",
            ),
            "swap them, or rename them if they are in that order",
            fault="column_order",
        )


def other_unit_in(name: str) -> str | None:
    """The unit of length that a name such as `depth_km` gives, unless that is metres."""
    return min(_METRES_IN_UNIT.keys() & words(name), default=None)


def check_height_in_metres(name: str) -> None:
    """Refuse a third column under `geo` whose name gives another unit, or is not a height's."""
    reason = (f"has the column {show(name)}, but ", Option("metric", "geo"))
    if unit := other_unit_in(name):
        way_out = ("give ", Option("scale"), f" the lengths 1, 1, {1 / _METRES_IN_UNIT[unit]:g}")
        raise InputValueError(
            "points", (*reason, " takes height in metres"), way_out, fault="units"
        )
    if words(name) and not any(map(_HEIGHT.fullmatch, words(name))):
        raise InputValueError(
            "points",
            (*reason, " takes a third column as height"),
            ("leave it out, or give ", Option("scale"), " the lengths 1, 1, 1 if it is in metres"),
            fault="units",
        )


def check_fitted_order(argument: str, names: Sequence[str], fitted: Sequence[str]) -> None:
    """Refuse new columns if one of them is named like a fitted column at another position."""
    if _is_moved(tuple(names), tuple(fitted)):
        raise InputValueError(
            argument,
            f"has the columns {show(list(names))}",
            f"put them in the fitted order, {show(list(fitted))}",
            fault="column_order",
        )


def check_scale_order(labels: tuple[str, ...], columns: tuple[str, ...]) -> None:
    """Refuse lengths if one of them is labelled like a column at another position."""
    if _is_moved(labels, columns):
        reason = ("has the names of the columns of ", Option("points"), " in another order")
        raise InputValueError("scale", reason, f"put them in the order {show(list(columns))}")


def check_indexes(arguments: Mapping[str, Any]) -> None:
    """Refuse pandas arguments whose indexes hold the same labels in another order."""
    indexed = [
        (name, values.index)
        for name, values in arguments.items()
        if hasattr(values, "iloc") and is_from(values, "pandas", "Series", "DataFrame")
    ]
    for (first, one), (second, other) in itertools.combinations(indexed, 2):
        if is_reordered(one, other):
            raise InputValueError(
                second,
                ("has the index labels of ", Option(first), " in another order"),
                python_way_out=f"rows are matched by position, so pass {second}.loc[{first}.index]"
                f", or {second}.to_numpy() if it is in the right order",
            )


def is_reordered(one: Any, other: Any) -> bool:
    """Whether two pandas indexes hold the same labels, but not in the same order."""
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    if one.dtype.kind == other.dtype.kind == "i" and one.max() != other.max():
        return False  # This spares the hashing when one of them has been reset.
    return bool(one.isin(other).all() and other.isin(one).all())


def fold(name: str) -> str:
    # NumPy's savetxt starts a header with "# ".
    return unicodedata.normalize("NFKC", name).strip().removeprefix("# ").casefold()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _stems(names: Sequence[str], pattern: str) -> dict[str, int]:
    """The position of each name that has the pattern, by what is left of it."""
    replaced = (re.subn(pattern, "*", fold(name), count=1) for name in names)
    return {stem: n for n, (stem, found) in enumerate(replaced) if found}


@lru_cache(maxsize=4)
def _is_moved(names: tuple[str, ...], fitted: tuple[str, ...]) -> bool:
    if names == fitted or len(names) != len(fitted):
        return False
    if sorted(names) == sorted(fitted):
        return True
    pair, fitted_pair = latitude_and_longitude(names), latitude_and_longitude(fitted)
    if pair and fitted_pair and pair != fitted_pair:
        return True
    new, old = _telling_parts(names), _telling_parts(fitted)
    matches = {(new[part], old[part]) for part in new.keys() & old.keys()}
    return any(here != there and (here, here) not in matches for here, there in matches)


def _telling_parts(names: Sequence[str]) -> dict[str, int]:
    """The position of each word, and of each name without its punctuation, that occurs once.

    Bare numbers are only positions in some earlier table, so they tell nothing.
    """
    parts = [
        (part, position)
        for position, name in enumerate(names)
        for part in {re.sub(r"[\W_]", "", fold(name)), *words(name)}
        if not part.isdecimal()
    ]
    counts = Counter(part for part, _ in parts)
    return {part: position for part, position in parts if counts[part] == 1}
