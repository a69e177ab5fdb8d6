"""The result of `Clustering.table`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan._results.statistics import Places

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ROWS_SHOWN = 20
_AXES_SHOWN = 3


class Table:
    """A summary with one row a cluster, in label order.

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
        The lengths of that box's sides, in the units of the coordinates.
    """

    __module__ = "dbscan"

    def __init__(self, size: NDArray[np.int64], n_core: NDArray[np.int64], places: Places) -> None:
        self.size, self.n_core = size, n_core
        self.centre, self.low, self.high, self.extent = places

    def __len__(self) -> int:
        return len(self.size)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Flat columns, such as `centre_0`, as `pandas.DataFrame` takes them."""
        columns: dict[str, NDArray[Any]] = {
            "cluster": np.arange(len(self)),
            "size": self.size,
            "n_core": self.n_core,
        }
        for name in Places._fields:
            columns |= {f"{name}_{axis}": c for axis, c in enumerate(getattr(self, name).T)}
        return columns

    def __repr__(self) -> str:
        lines = [["cluster", "size", "n_core", "centre", "extent"]]
        for label in range(min(len(self), _ROWS_SHOWN)):
            counts = (f"{count:,}" for count in (label, self.size[label], self.n_core[label]))
            lines.append([*counts, _show(self.centre[label], 7), _show(self.extent[label], 4)])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        widths = widths if self.centre.shape[1] else widths[:3]
        text = ["  ".join(map(str.rjust, line, widths)) for line in lines]
        if len(self) > _ROWS_SHOWN:
            text.append(f"... and {len(self) - _ROWS_SHOWN:,} more")
        return "\n".join(text)


def _show(values: NDArray[np.float64], digits: int) -> str:
    shown = [f"{value:.{digits}g}" for value in values[:_AXES_SHOWN]]
    return f"({', '.join(shown)}{', ...' if len(values) > _AXES_SHOWN else ''})"
