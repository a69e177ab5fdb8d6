"""The result of `sweep`."""

from __future__ import annotations  # So that `inspect.signature` does not import Matplotlib.

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from numpy.typing import NDArray

from dbscan._results.stored import check_format
lazy from dbscan._plots.eps import plot_sweep

_FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The result of `dbscan.sweep`. Its arrays have one value for each eps, in the order given.

    It prints as a table, and can be pickled.

    Attributes
    ----------
    eps
        The values that were tried.
    n_clusters, n_core, n_noise
        The numbers of clusters, of core points and of noise points.
    largest_share
        The share of all rows that are core points of the largest cluster. It jumps when one
        cluster swallows others.
    unit
        The unit of eps, such as "metres", or empty if it is that of the points.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.sweep([0, 1, 3, 4], [0.5, 1, 2], min_pts=2)
             eps  n_clusters        n_core       n_noise  largest_share
             0.5           0             0             4           0.0%
               1           2             4             0          50.0%
               2           1             4             0         100.0%
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    eps: NDArray[np.float64]
    n_clusters: NDArray[np.int64]
    n_core: NDArray[np.int64]
    n_noise: NDArray[np.int64]
    largest_share: NDArray[np.float64]
    unit: str = ""  # Of eps, if it is not that of the points.

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the counts against eps (the `plot` extra).

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import dbscan
        >>> ax = dbscan.sweep([0, 1, 3, 4], [0.5, 1, 2], min_pts=2).plot()
        >>> ax.get_xlabel()
        'eps'
        """
        return plot_sweep(self, ax)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format("Sweep", state.pop("version"), _FORMAT_VERSION)
        unknown = np.full(len(state["eps"]), np.nan)  # Version 1 has no shares.
        vars(self).update({"largest_share": unknown} | state)

    def __repr__(self) -> str:
        columns = self.eps, self.n_clusters, self.n_core, self.n_noise, self.largest_share
        header = f"{'eps':>12}{'n_clusters':>12}{'n_core':>14}{'n_noise':>14}{'largest_share':>15}"
        line = "{:>12g}{:>12,}{:>14,}{:>14,}{:>15.1%}"
        return "\n".join([header, *(line.format(*row) for row in zip(*columns, strict=True))])
