"""The result of `fit`."""

from __future__ import annotations  # So that `inspect.signature` does not import Matplotlib.

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from numpy.typing import NDArray

from dbscan._extras import require
from dbscan._inputs.errors import InputValueError, Option, show
from dbscan._inputs.settings import as_float
from dbscan._results import description
from dbscan._results.fitted import Fitted, Selection, read_only
from dbscan._results.predict import Predictor, SelectionPredictor
from dbscan._results.statistics import tabulate
from dbscan._results.table import Table
lazy from dbscan._plots.clusters import plot_clustering
lazy from dbscan._plots.plane import choose_plane


class Clustering:
    """The result of `fit` or of `Hierarchy.select`. Its arrays are read-only.

    It can be pickled, and later releases will read what this one stores. As with any pickle, load
    only files that you trust.

    A result from precomputed distances has no `points`, `points_of` or `outlines`, and one from
    sparse rows or bits has no `outlines`. In both cases the table has no coordinates, and `plot`
    needs `xy`.

    Examples
    --------
    >>> import dbscan
    >>> dbscan.fit([0, 1, 2, 10, 11, 12, 13, 50], eps=1, min_pts=3)
    Clustering of 8 points (eps=1, min_pts=3)
      2 clusters of 3 + 4 points
      3 core, 4 border, 1 noise
    """

    __module__ = "dbscan"  # Pickles name the class by its public path.

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each row's cluster, or -1 for noise."""
        return self._fitted.labels

    @property
    def core(self) -> NDArray[np.bool_]:
        """A mask of the core points."""
        return self._fitted.core

    @cached_property
    def kind(self) -> NDArray[np.str_]:
        """For each row, "core", "border" or "noise"."""
        names = np.array(["noise", "border", "core"])
        return read_only(names[(self.labels >= 0).astype(np.int8) + self.core])

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    @property
    def n_noise(self) -> int:
        """The number of noise points."""
        return int(self._counts[0])

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of points in each cluster, borders included."""
        return self._counts[1:]

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """How firmly each row belongs to its cluster. Only `Hierarchy.select` gives these.

        It is 1 for a row that stays until its cluster ends, and 0 for noise. For the other rows it
        is the eps at which the cluster ends, divided by the eps at which the row leaves it.
        """
        return self._selection("probabilities").probabilities

    @property
    def outlier_scores(self) -> NDArray[np.float64]:
        """Each row's GLOSH outlier score. Only `Hierarchy.select` gives these.

        It runs from 0 at a peak of density to 1 far from any, and is never NaN. It is 1 - a / b,
        where b is the eps at which the row leaves the last cluster that holds it, and a is the
        smallest eps that this cluster or any part of it lasts to. A row that is never in a cluster
        has 1.
        """
        return self._selection("outlier_scores").outlier_scores

    @property
    def eps(self) -> float:
        """The eps that was fitted. It is NaN after `select`, where each cluster has its own."""
        return np.nan if self._fitted.selection else self._fitted.eps

    @property
    def min_pts(self) -> int:
        """The min_pts that was fitted."""
        return self._fitted.min_pts

    @property
    def metric(self) -> str:
        """The metric that was fitted."""
        return self._fitted.problem.settings.metric

    @cached_property
    def points(self) -> Any:
        """A copy of the fitted points, with one a row: an array, a CSR array or `Bits`."""
        problem = self._fitted.problem
        return problem.features.as_given() if problem.features else problem.coordinates.given

    def rows_of(self, label: int) -> NDArray[np.intp]:
        """Give the row numbers of one cluster, or of the noise.

        Parameters
        ----------
        label
            The cluster's number, or -1 for the noise.

        Returns
        -------
        ndarray of intp
            The row numbers, in rising order.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([0, 9, 1], eps=1, min_pts=2).rows_of(0)
        array([0, 2])
        """
        label = operator.index(label)
        if not -1 <= label < self.n_clusters:
            raise ValueError(
                f"label must be from -1, for noise, to {self.n_clusters - 1}, not {label}"
            )
        end = self._ends[label + 1]
        return self._rows_by_label[end - self._counts[label + 1] : end]

    def points_of(self, label: int) -> Any:
        """Give the points of one cluster, or of the noise.

        Parameters
        ----------
        label
            The cluster's number, or -1 for the noise.

        Returns
        -------
        ndarray, CSR array or Bits
            Those rows of `points`, in their order.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([[0, 0], [9, 9], [0, 1]], eps=1, min_pts=2).points_of(-1).tolist()
        [[9, 9]]
        """
        return self.points[self.rows_of(label)]

    def table(self) -> Table:
        """Describe each cluster: its size, centre and box, and its weight, group and times.

        Returns
        -------
        Table
            One row a cluster. Precomputed distances, sparse rows and bits give no centres or boxes.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([0, 1, 2, 9], eps=1, min_pts=2).table()
        cluster  size  n_core  central_row  radius  centre_0  extent_0
              0     3       3            1       1      1.00         2
        """
        return tabulate(self._fitted.problem, self.labels, self.core)

    def outlines(self, *, concave: bool = False, ratio: float = 0.2) -> Any:
        """Give the table as a GeoDataFrame, with a polygon around each cluster (the `geo` extra).

        The result is ready for GeoPandas' `to_file` or `explore`. The points must have two columns,
        or three, which give the footprint in the first two. The metric cannot be "cosine".

        Parameters
        ----------
        concave
            Whether to follow each cluster's shape, in place of its convex hull.
        ratio
            How loosely a concave outline fits, from 0 for the tightest to 1 for convex.

        Returns
        -------
        geopandas.GeoDataFrame
            One row a cluster, in label order. It is in the coordinate system of the points if they
            were geometry. Otherwise it is in EPSG:4326 on the globe, and has no system elsewhere.

        Notes
        -----
        - On the globe, the edges are straight in latitude and longitude.
        - A cluster that crosses the date line or a periodic wall is cut there, into a MultiPolygon.
        - A cluster with no area, such as one or two points, is widened by a tenth of eps. After
          HDBSCAN, that is a tenth of the clusters' typical eps.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([[0, 0], [2, 0], [0, 2]], eps=2, min_pts=2).outlines().area.tolist()
        [2.0]
        """
        if not 0 <= as_float(ratio, "ratio") <= 1:
            raise InputValueError("ratio", f"must be from 0 to 1, not {show(ratio)}")
        drawing = require("dbscan._results.outlines", "drawing outlines")
        rows = self._rows_by_label[self.n_noise :]
        hulls = drawing.Hulls(rows, self.sizes, ratio if concave else None)
        return drawing.outlines(self._fitted.problem, self.table(), hulls, self._fitted.eps / 10)

    def predict(self, points: Any, *, times: Any = None, groups: Any = None) -> NDArray[np.int64]:
        """Give each new point the cluster that it would be a border point of, or -1.

        The clusters do not change. The first call builds an index and later calls reuse it, so it
        is cheap to predict one point at a time.

        After `Hierarchy.select`, a point gets the label of the nearest fitted row, if it is nearer
        than the eps at which that row's cluster was born.

        Parameters
        ----------
        points
            One point a row, or a single point. Columns are matched by position, so a table is
            refused if it has a column that is named like a fitted one at another position.

            With `metric="precomputed"`, each row holds a new point's distances to the fitted rows,
            dense or sparse. If they are asymmetric, give those from the fitted rows to the new one.
        times, groups
            One a row. Each is required if it was fitted. A key that was not fitted gives -1, and
            columns of keys are matched as those of `points` are.

        Returns
        -------
        ndarray of int64
            One label for each new point.

        Notes
        -----
        - With `border="noise"`, only a point that coincides with a core point gets a label.
        - The fitted points get their own labels back, except for rows that cannot be told apart
          from others. These are a row that was ignored only for a missing weight, and zero rows
          under "cosine", which all get the lowest cluster among them.
        - A sparse row of distances has no diagonal here, so a fitted point finds itself only if its
          zero is stored.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([0, 1, 2], eps=1, min_pts=2).predict([2.5, 9])
        array([ 0, -1])
        """
        return self._predictor.predict(points, times, groups)

    def nearest(
        self, points: Any, *, times: Any = None, groups: Any = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Give each point the cluster of its nearest core point, and the distance to that point.

        Unlike `predict` it looks any distance away, so it gives noise a cluster too, and the
        distance serves as an anomaly score. Ties are broken as for `border="nearest"`. The first
        call builds an index, and later calls reuse it.

        Parameters
        ----------
        points
            As for `predict`.
        times, groups
            One a row. Each is required if it was fitted. Only the core points of the same group,
            and within `time_eps`, then count.

        Returns
        -------
        labels : ndarray of int64
            -1 only if no core point counts, or for a row that `nan="noise"` ignores.
        distances : ndarray of float64
            The smallest eps at which the two points would be neighbours, or infinity where the
            label is -1.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([0, 1, 2], eps=1, min_pts=2).nearest([2.5, 9])
        (array([0, 0]), array([0.5, 7. ]))
        """
        return self._predictor.nearest(points, times, groups)

    def plot(
        self, ax: Axes | None = None, *, columns: Sequence[int | str] | None = None, xy: Any = None
    ) -> Axes:
        """Draw the clusters (the `plot` extra).

        One column is drawn against the row number. Two or three are drawn at the first two, true to
        shape, and places on the globe at their longitude and latitude. More columns are projected
        onto their two principal axes.

        The twelve largest clusters have strong colours and show their numbers. Border points are
        smaller and paler than core points. Noise is grey crosses underneath, or black ones on top
        if it is rare. If a few far strays are left out of view, the title counts them.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. The default is a new figure.
        columns
            Two other columns to draw, by name or position.
        xy
            Two coordinates of your own for each fitted row, such as a UMAP embedding.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import dbscan
        >>> dbscan.fit([[0, 0, 0], [0, 0, 1]], eps=1, min_pts=2).plot(columns=(0, 2)).get_title()
        '1 cluster, 0 noise'
        """
        plane = choose_plane(self._fitted.problem, columns, xy)
        return plot_clustering(plane, self.labels, self.core, ax)

    def __repr__(self) -> str:
        return "\n  ".join([description.title(self._fitted), *self._findings(str)])

    def _findings(self, word: Callable[[Option], str]) -> list[str]:
        """The counts and any advice, given a front end's way to word an argument."""
        return description.findings(self._fitted, self.sizes, self.n_noise, word)

    def __getstate__(self) -> dict[str, Any]:
        return self._fitted.to_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._fitted = Fitted.from_state(state)

    def _selection(self, wanted: str) -> Selection:
        if self._fitted.selection is None:
            raise AttributeError(f"{wanted} come from dbscan.hierarchy(...).select(...), not fit")
        return self._fitted.selection

    @cached_property
    def _counts(self) -> NDArray[np.int64]:
        """The rows with each label, from -1 up."""
        return read_only(np.bincount(self.labels + 1, minlength=1))

    @cached_property
    def _ends(self) -> NDArray[np.int64]:
        return np.cumsum(self._counts)

    @cached_property
    def _rows_by_label(self) -> NDArray[np.intp]:
        # NumPy sorts values many times faster than it finds their order, so each holds its row.
        keys = (self.labels + 1).view(np.uint64)
        keys <<= np.uint64(32)
        keys |= np.arange(len(keys), dtype=np.uint32)
        keys.sort()
        keys &= np.uint64(2**32 - 1)
        return read_only(keys.view(np.intp))

    @cached_property
    def _predictor(self) -> Predictor:
        return (SelectionPredictor if self._fitted.selection else Predictor)(self._fitted)
