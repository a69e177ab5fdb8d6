"""The result of `Clustering.table`."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from dbscan._results.stored import check_format

_FORMAT_VERSION = 1
_ROWS_SHOWN = 20
_MOST_COMPACT_AXES = 8
_MOST_PRINTED_AXES = 4
_LONGEST_KEY = 30
_WIDEST_LINE = 120  # Past this, the extents are left out of the text.


@dataclass(eq=False, repr=False)
class Table:
    """The result of `Clustering.table`: a summary with one row a cluster.

    Its arrays are in label order. It prints its 20 largest clusters, largest first, as text or as
    HTML in a notebook. An attribute is None if the fit had nothing to make it from, except that
    the centre and the box then have no columns.

    Attributes
    ----------
    size, n_core
        The numbers of points and of core points.
    centre
        The mean point, with a column an axis. It is the mean direction for the cosine and on the
        globe, and is taken across the wall of a periodic box. Weights do not enter into it.
    low, high
        The corners of the tightest box. Where that crosses the date line or a periodic wall,
        `low` is greater than `high`.
    extent
        The lengths of that box's sides, in the units of the coordinates: degrees for "geo".
    names
        The name of each axis: that of its column, or else its position.
    central_row
        The number of the cluster's row that is nearest to its centre: a good example to show.
    radius
        The distance from the centre to the furthest point in the units of eps.
    weight
        The sum of the weights.
    group
        The cluster's key. Several columns of keys give tuples.
    group_names
        The names of the columns of keys, if they came in a table.
    first_time, last_time
        The earliest and the latest time. Times that had a zone are in UTC.

    Examples
    --------
    A cluster across the date line:

    >>> import dbscan
    >>> table = dbscan.fit([[0, 179], [0, -177]], eps=500_000, min_pts=2, metric="geo").table()
    >>> table.centre.round()
    array([[   0., -179.]])
    >>> table.extent
    array([[0., 4.]])
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    size: NDArray[np.int64]
    n_core: NDArray[np.int64]
    centre: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    extent: NDArray[np.float64]
    names: tuple[str, ...] = ()
    central_row: NDArray[np.int64] | None = None
    radius: NDArray[np.float64] | None = None
    weight: NDArray[np.float64] | None = None
    group: NDArray[Any] | None = None
    group_names: tuple[str, ...] = ()
    first_time: NDArray[Any] | None = None
    last_time: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        self.names = _distinct(self.names, self.centre.shape[1])

    def __len__(self) -> int:
        return len(self.size)

    def to_dict(self, *, compact: bool = False) -> dict[str, NDArray[Any]]:
        """Give flat columns in label order, as in `pandas.DataFrame(table.to_dict())`.

        Polars and Arrow take them too.

        Parameters
        ----------
        compact
            Whether to leave out the centre and the box of rows with more than 8 axes.

        Returns
        -------
        dict of ndarray
            `cluster`, each attribute that is not None, and a column such as `centre_x` for each
            axis. Several columns of keys become `group_site`, `group_day` and so on.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([0, 1, 2], eps=1, min_pts=2).table().to_dict()["centre_0"]
        array([1.])
        """
        columns = self._plain_columns()
        if not compact or len(self.names) <= _MOST_COMPACT_AXES:
            for member in ("centre", "low", "high", "extent"):
                columns |= self._axis_columns(member)
        return columns

    def __repr__(self) -> str:
        lines, notes = self._cells(), self._notes()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        if (
            sum(widths) + 2 * len(widths) > _WIDEST_LINE
            and 0 < len(self.names) <= _MOST_PRINTED_AXES
        ):
            widths, notes = widths[: -len(self.names)], [*notes, "Not shown: low, high and extent"]
        rows = ("  ".join(map(str.rjust, line, widths, strict=False)) for line in lines)
        return "\n".join([*rows, *notes])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header, *lines = self._cells()
        body = "\n".join(row("td", line) for line in lines)
        notes = "".join(f"<p>{note}</p>" for note in self._notes())
        return (
            f'<table class="dataframe">\n<thead>{row("th", header)}</thead>\n'
            f"<tbody>\n{body}\n</tbody>\n</table>{notes}"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format("Table", state.pop("version", 1), _FORMAT_VERSION)
        vars(self).update(state)
        self.__post_init__()

    def _plain_columns(self) -> dict[str, NDArray[Any]]:
        """Those that have one value a cluster."""
        columns = {
            "cluster": np.arange(len(self)),
            "size": self.size,
            "n_core": self.n_core,
            "weight": self.weight,
            **self._group_columns(),
            "first_time": self.first_time,
            "last_time": self.last_time,
            "central_row": self.central_row,
            "radius": self.radius,
        }
        return {name: values for name, values in columns.items() if values is not None}

    def _group_columns(self) -> dict[str, NDArray[Any] | None]:
        keys = [] if self.group is None or self.group.dtype != object else self.group.tolist()
        widths = {len(key) if isinstance(key, tuple) else 1 for key in keys}
        width = widths.pop() if len(widths) == 1 else len(self.group_names)
        if width < 2:
            return {"group": self.group}
        return {
            f"group_{name}": key_array([key[part] for key in keys])
            for part, name in enumerate(_distinct(self.group_names, width))
        }

    def _axis_columns(self, member: str) -> dict[str, NDArray[Any]]:
        columns = zip(self.names, getattr(self, member).T, strict=True)
        return {f"{member}_{name}": values for name, values in columns}

    def _cells(self) -> list[list[str]]:
        """The header, and the rows of the largest clusters."""
        shown = np.argsort(-self.size, kind="stable")[:_ROWS_SHOWN]
        columns = {name: _show(values[shown], 4) for name, values in self._plain_columns().items()}
        if len(self.names) <= _MOST_PRINTED_AXES:
            centres = self._axis_columns("centre")
            for (name, values), extents in zip(centres.items(), self.extent.T, strict=True):
                columns[name] = _show_places(values[shown], extents[shown])
            for name, values in self._axis_columns("extent").items():
                columns[name] = _show(values[shown], 4)
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]

    def _notes(self) -> list[str]:
        notes = [f"... and {len(self) - _ROWS_SHOWN:,} more"] if len(self) > _ROWS_SHOWN else []
        if len(self.names) > _MOST_PRINTED_AXES:
            notes.append(
                f"Not shown: centre, low, high and extent, of {len(self.names):,} axes each"
            )
        return notes


def key_array(keys: Sequence[Any]) -> NDArray[Any]:
    """Numbers and dates in their own type. NumPy would turn other keys into text or into rows."""
    kinds = set(map(type, keys))
    if len(kinds) == 1 and kinds < {bool, int, float, np.datetime64, np.timedelta64}:
        array = np.array(keys)
        if kinds != {int} or array.dtype.kind != "f":  # Large integers beside small ones round.
            return array
    return np.fromiter(keys, object, len(keys))


def _distinct(names: tuple[str, ...], count: int) -> tuple[str, ...]:
    """The names, or the positions if those would not tell every column apart."""
    return names if len(set(names)) == count else tuple(map(str, range(count)))


def _show(values: NDArray[Any], digits: int) -> list[str]:
    """Floats get that many significant digits, but no exponent if they are of an everyday size."""
    if values.dtype.kind == "f":
        return [f"{x:,.0f}" if 999.5 <= abs(x) < 1e15 else f"{x:.{digits}g}" for x in values]
    if values.dtype.kind == "M" and np.can_cast("M8[s]", values.dtype):
        return [str(time).replace("T", " ") for time in values.astype("M8[s]")]
    if values.dtype.kind == "m" and np.can_cast("m8[s]", values.dtype):
        return [f"{seconds:,.9g} s" for seconds in values / np.timedelta64(1, "s")]
    texts = [" ".join(str(value).split()) for value in values]
    return [text if len(text) <= _LONGEST_KEY else f"{text[:_LONGEST_KEY]}..." for text in texts]


def _show_places(centres: NDArray[np.float64], extents: NDArray[np.float64]) -> list[str]:
    """With decimals enough to place a centre within about a hundredth of the narrowest cluster."""
    narrowest = extents.min(where=extents > 0, initial=np.inf)
    if not (1e-7 < narrowest < np.inf and np.abs(centres).max() < 1e15):
        return [f"{x:.9g}" for x in centres]
    decimals = max(2 - int(np.floor(np.log10(narrowest))), 0)
    return [f"{x:z.{decimals}f}" for x in centres]
