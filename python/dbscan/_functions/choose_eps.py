"""What every eps would give: `k_distances` and `sweep`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan import _engine
from dbscan._engine import Progress
from dbscan._inputs.errors import show
from dbscan._inputs.problem import Problem, check_problem
from dbscan._inputs.settings import check_count, check_eps
from dbscan._results.stored import check_format

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray

_FORMAT_VERSION = 1


def k_distances(
    points: Any,
    min_pts: int,
    *,
    metric: str = "euclidean",
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    weights: ArrayLike | None = None,
    nan: str = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.float64]:
    """For each row, the smallest eps at which it is core: 0 among repeats, infinity if never.

    So `k_distances(points, min_pts) <= eps` is exactly the core mask at any eps. The arguments are
    those of `cluster`, but weights cannot be negative and the metric cannot be "precomputed".

    >>> k_distances([0, 1, 3, 3], min_pts=2)
    array([1., 1., 0., 0.])
    """
    min_pts = check_count(min_pts, "min_pts")
    problem = check_search(
        points, metric=metric, p=p, period=period, weights=weights, nan=nan, threads=threads
    )
    distances = _engine.k_distances(problem, min_pts, progress)
    if problem.coordinates.rounding:
        problem.coordinates.check_rounding(np.min(distances, where=distances > 0, initial=np.inf))
    return distances


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The result of `dbscan.sweep`: arrays with one value for each eps, in the order given."""

    __module__ = "dbscan"  # Pickles name the class by its public path.

    eps: NDArray[np.float64]
    n_clusters: NDArray[np.int64]
    n_core: NDArray[np.int64]
    n_noise: NDArray[np.int64]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the counts against eps on `ax`, or on new Matplotlib axes, and return the axes."""
        from dbscan._plots.eps import plot_sweep

        return plot_sweep(self.eps, self.n_clusters, self.n_core, self.n_noise, ax)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format("Sweep", state.pop("version"), _FORMAT_VERSION)
        vars(self).update(state)

    def __repr__(self) -> str:
        rows = zip(self.eps, self.n_clusters, self.n_core, self.n_noise, strict=True)
        lines = ["{:>12g}{:>12,}{:>14,}{:>14,}".format(*row) for row in rows]
        return "\n".join([f"{'eps':>12}{'n_clusters':>12}{'n_core':>14}{'n_noise':>14}", *lines])


def sweep(
    points: Any,
    eps_values: Iterable[float],
    min_pts: int,
    *,
    metric: str = "euclidean",
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    weights: ArrayLike | None = None,
    nan: str = "raise",
    threads: int | None = None,
    progress: Progress = False,
) -> Sweep:
    """Count the clusters, core points and noise at many eps, for far less than a run of each.

    The counts are exactly those of `fit`. The options are those of `k_distances`.

    >>> sweep([0, 1, 3, 4], [0.5, 1, 2], min_pts=2).n_clusters
    array([0, 2, 1])
    """
    values, min_pts = _check_eps_values(eps_values), check_count(min_pts, "min_pts")
    problem = check_search(
        points, metric=metric, p=p, period=period, weights=weights, nan=nan, threads=threads
    )
    problem.coordinates.check_rounding(min(values, default=np.inf))
    counts = _engine.sweep(problem, values, min_pts, progress)
    return Sweep(np.array(values, dtype=np.float64), *counts)


def check_search(points: Any, **options: Any) -> Problem:
    """Check the input of a search over eps, which relies on core points staying core."""
    problem = check_problem(points, None, **options)
    if problem.weights is not None:
        negative = np.flatnonzero((problem.weights < 0) & np.isfinite(problem.weights))
        if negative.size:
            raise ValueError(
                f"weights has the negative value {problem.weights[negative[0]]} in row "
                f"{negative[0]}, so a larger eps could undo a core point; call fit for each eps"
            )
    return problem


def _check_eps_values(given: Any) -> list[float]:
    if not np.iterable(given) or isinstance(given, str | bytes):
        raise TypeError(f"eps_values must be a list or an array of numbers, not {show(given)}")
    return [check_eps(eps, f"eps_values[{place}]") for place, eps in enumerate(given)]
