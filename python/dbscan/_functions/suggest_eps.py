"""Suggesting eps: start just above the knee of the k-distance curve, and find steady clusters.

benchmarks/suggest_eps_quality.py judges the rule and its constants.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dbscan import _engine
from dbscan._inputs.errors import InputValueError, Option
from dbscan._inputs.points import Coordinates
from dbscan._inputs.problem import Problem, check_search
from dbscan._inputs.settings import Metric, NanRule, Scale, check_count, check_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray

# The curve is read at these shares of the points. Far outliers, at its end, would hide the knee.
_SHARES = np.linspace(0, 0.995, 996)

# Candidates are _START * knee * _RATIO ** step, up to three times smaller or larger than step 0.
_START = 1.3
_RATIO = 1.08
_MAX_STEPS = 14

# A candidate costs the share of its pairs that change within a step of it, plus its steps.
_STEP_COST = 0.005
# One cluster that has swallowed the rest is steady too, so it has a fixed cost instead.
_SWALLOWED = 0.85
_SWALLOWED_COST = 0.15


class Trial(NamedTuple):
    """The outcome of one eps."""

    clustered: float  # The share of the points that are not noise.
    paired: float  # The share of all pairs of points that are in the same cluster.


def suggest_eps(
    points: Any,
    min_pts: int,
    *,
    metric: Metric | None = None,
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    scale: Scale = None,
    weights: ArrayLike | None = None,
    nan: NanRule = "raise",
    threads: int | None = None,
    plot: bool | Axes = False,
) -> float:
    """Suggest a positive, finite eps: the one near the k-distance knee with the steadiest clusters.

    The options are those of `k_distances`. `plot` shows why: pass True for a new Matplotlib
    figure, or the axes to draw on. Raises ValueError if there are too few points for any cluster.

    >>> points = [0, 1, 2, 3, 20, 21, 22, 23]
    >>> 1 <= suggest_eps(points, min_pts=2) < 17
    True
    """
    min_pts = check_count(min_pts, "min_pts")
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    problem = check_search(points, settings, weights)
    distances = _engine.k_distances(problem, min_pts)
    usable = np.isfinite(distances)
    if not usable.any():
        counted = "usable rows" if weights is None else "total weight"
        reason = (f"of {min_pts} exceeds the {counted} of ", Option("points"))
        raise InputValueError("min_pts", (*reason, ", so no eps gives a cluster"), "lower it")
    rows = slice(None) if usable.all() else usable
    masses = None if problem.weights is None else problem.weights[rows]
    curve = _sorted_curve(distances[rows], masses)
    repeated = curve[len(curve) // 2] == 0
    power = 2 if problem.settings.metric == "cosine" else 1  # It grows as the square of a length.
    knee = _knee(_curve_of_places(problem, min_pts) if repeated else curve, power)

    largest = np.pi if settings.metric == "haversine" else sys.float_info.max

    def candidate(step: int) -> float:
        eps = knee * (_START * _RATIO**step) ** power
        return min(max(eps, sys.float_info.min), largest)

    @cache
    def trial(step: int) -> Trial:
        return _measure(_engine.cluster(problem, candidate(step), min_pts)[rows], masses)

    best = _steadiest(trial)
    problem.coordinates.check_rounding(candidate(best))
    if plot:
        from dbscan._plots.eps import plot_suggestion

        steps = sorted({*range(-_MAX_STEPS, _MAX_STEPS + 1, 2), best - 1, best, best + 1})
        paired = {candidate(step): trial(step).paired for step in steps}
        ax = None if isinstance(plot, bool | np.bool_) else plot
        shown_knee, unit = None if repeated else knee, problem.settings.unit_of_eps
        plot_suggestion(_SHARES, curve, shown_knee, paired, candidate(best), unit, ax)
    return candidate(best)


def _sorted_curve(
    distances: NDArray[np.float64], masses: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """The eps at which each of `_SHARES` of the points, by weight, is core."""
    if masses is None:
        return np.sort(distances)[(_SHARES * len(distances)).astype(np.intp)]
    order = np.argsort(distances)
    below = np.cumsum(masses[order] / masses.max())
    rows: NDArray[np.intp] = order[np.searchsorted(below, _SHARES * below[-1], side="right")]
    return distances[rows]


def _knee(curve: NDArray[np.float64], power: int) -> float:
    """The value at which the positive part of the curve lies furthest below its chord."""
    rising = curve[curve > 0]
    if rising.size == 0:  # The points coincide, so every eps gives the same.
        return 1.0
    lengths = rising ** (1 / power)
    return float(rising[np.argmax(np.linspace(lengths[0], lengths[-1], len(lengths)) - lengths)])


def _curve_of_places(problem: Problem, min_pts: int) -> NDArray[np.float64]:
    """The curve if repeats count once, for when most points are core at any eps."""
    places = _engine.cluster(problem._replace(weights=None), sys.float_info.min, 1)
    if problem.weights is not None:
        places[~(np.isfinite(problem.weights) & (problem.weights > 0))] = -1
    labels, rows = np.unique(places, return_index=True)
    values = problem.coordinates.values[rows[labels >= 0]]
    distinct = Problem(Coordinates(values, values), len(values), problem.settings)
    # A small count keeps a few heavy places from being measured against the furthest of them.
    neighbours = min(max(2, min(min_pts, len(values) // 10)), len(values))
    return _sorted_curve(_engine.k_distances(distinct, neighbours), None)


def _measure(labels: NDArray[np.int64], masses: NDArray[np.float64] | None) -> Trial:
    sizes = np.bincount(labels + 1, masses)
    shares = sizes[1:] / sizes.sum()
    return Trial(float(shares.sum()), float(np.square(shares).sum()))


def _steadiest(trial: Callable[[int], Trial]) -> int:
    """The cheapest step. It tries steps outward from 0, until their own cost rules them out.

    Both shares grow with eps, but for a few border points, so a trial rules out others too.
    """
    best, least = 0, np.inf
    lowest, highest = -_MAX_STEPS, _MAX_STEPS
    for step in sorted(range(lowest, highest + 1), key=abs):
        cost = abs(step) * _STEP_COST
        if cost >= least:
            break
        if not lowest <= step <= highest:
            continue
        clustered, paired = trial(step)
        if clustered < 0.5:
            cost += 2
            lowest = max(lowest, step)
        elif paired > _SWALLOWED * clustered**2:
            cost += _SWALLOWED_COST
            highest = min(highest, step) if paired > _SWALLOWED else highest
        else:
            inward = step - (step > 0) + (step < 0)
            if cost + _change(trial(inward), trial(step)) >= least:
                continue
            cost += _change(trial(step - 1), trial(step + 1))
        if cost < least:
            best, least = step, cost
    return best


def _change(one: Trial, other: Trial) -> float:
    return abs(one.paired - other.paired) / max(one.paired, other.paired)
