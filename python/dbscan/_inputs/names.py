"""What the names of a table's columns say about their order."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from dbscan._inputs.arrays import Columns, is_pandas
from dbscan._inputs.errors import show
from dbscan._inputs.settings import SPHERES

LATITUDE = {"lat", "latitude", "latitud", "breitengrad"}
_LONGITUDE = {"lon", "lng", "long", "longitude", "longitud", "längengrad"}


def column_names(table: Any) -> tuple[str, ...]:
    """Empty unless it is one of the tables that `split_columns` takes."""
    if isinstance(table, Columns):
        return tuple(table.names)
    if isinstance(table, np.ndarray):
        return table.dtype.names or ()
    if is_pandas(table, "DataFrame") or hasattr(table, "iter_columns"):  # Polars
        return tuple(map(str, table.columns))
    return tuple(table.column_names) if hasattr(table, "itercolumns") else ()  # Arrow


def check_order(names: Sequence[str], metric: str, fitted: Sequence[str]) -> None:
    """Columns are read by position, so refuse names that show them to be out of order."""
    if metric in SPHERES and latitude_and_longitude(names) == [1, 0]:
        raise ValueError(
            f"metric={metric!r} takes latitude and then longitude, but points has the columns "
            f"{show(list(names))}; swap them"
        )
    if names != fitted and sorted(names) == sorted(fitted):
        raise ValueError(
            f"points has the columns {show(list(names))}; "
            f"put them in the fitted order, {show(list(fitted))}"
        )


def latitude_and_longitude(names: Sequence[str]) -> list[int] | None:
    """Their positions, if one name is like each, such as LAT or pickup_latitude."""
    pair = []
    for spellings in (LATITUDE, _LONGITUDE):
        whole = [n for n, name in enumerate(names) if fold(name) in spellings]
        found = whole or [n for n, name in enumerate(names) if spellings & set(words(name))]
        if len(found) != 1:
            return None
        pair += found
    return pair if pair[0] != pair[1] else None


def fold(name: str) -> str:
    # NumPy's savetxt starts a header with "# ".
    return unicodedata.normalize("NFKC", name).strip().removeprefix("# ").casefold()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
