"""Suggesting eps: the one whose clusters are most like those that HDBSCAN selects.

HDBSCAN's answer depends on the minimum cluster size, so several sizes each get a vote. The vote is
stronger if the clusters of that size last over a wide range of eps. docs/choosing-eps.md has the
reasons, and benchmarks/suggest_eps_quality.py judges the rule.
"""

from __future__ import annotations  # So that `inspect.signature` does not import Matplotlib.

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from numpy.typing import ArrayLike, NDArray

from dbscan import _engine
from dbscan._engine import NO_CLUSTER, SpanningTree
from dbscan._inputs.errors import InputValueError, Option
from dbscan._inputs.problem import Problem, check_search
from dbscan._inputs.selection import SelectionRule
from dbscan._inputs.settings import Metric, NanRule, Scale, check_count, check_settings
from dbscan._results.condensed import CondensedTree
lazy from dbscan._plots.eps import plot_suggestion

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_] | np.bool_

_VOTES = 6
_STRAY = 2.5  # A row is a stray if it joins its cluster at this many times the typical eps.
_NEAR_BEST = 0.97  # The suggestion is the middle value of those that score this share of the best.
_CHANCE = 0.1  # Clusters must last longer than this, relative to the scatter of the k-distances.
_PLACE_ENDS = (
    0.9  # A mass of repeats lasts down to this share of the eps at which it is first alone.
)
_STEPS_PER_DOUBLING = 100


class Candidates(NamedTuple):
    """The values of eps that are tried. They rise from `lowest` by one ratio, to step `last`."""

    lowest: float
    last: int

    @classmethod
    def spanning(cls, lowest: float, highest: float) -> Candidates:
        return cls(lowest, int(cls(lowest, 2**23).step_of(np.array(highest))))

    def step_of(self, eps: Floats) -> NDArray[np.int64]:
        """The first step at or above each eps. Past the last, it is one more."""
        steps = (np.log2(eps) - math.log2(self.lowest)) * _STEPS_PER_DOUBLING
        return np.asarray(np.ceil(steps.clip(0, self.last + 1)), np.int64)

    def eps_at(self, steps: ArrayLike) -> Floats:
        doublings, rest = np.divmod(steps, _STEPS_PER_DOUBLING)
        with np.errstate(over="ignore"):
            return np.asarray(np.ldexp(self.lowest * 2 ** (rest / _STEPS_PER_DOUBLING), doublings))


class Vote(NamedTuple):
    """What the selection for one minimum cluster size says."""

    agreement: Floats  # At each candidate, the adjusted Rand index of the cut with the selection.
    strength: float


def suggest_eps(
    points: Any,
    min_pts: int,
    *,
    metric: Metric | None = None,
    p: float | None = None,
    period: float | Iterable[float | None] | None = None,
    scale: Scale = None,
    weights: ArrayLike | None = None,
    times: Any = None,
    time_eps: float | timedelta | np.timedelta64 | None = None,
    groups: Any = None,
    nan: NanRule = "raise",
    threads: int | None = None,
    plot: bool | Axes = False,
) -> float:
    """Suggest an eps: the one at which DBSCAN comes nearest to the clusters that HDBSCAN finds.

    Parameters
    ----------
    points, min_pts
        As for `k_distances`. Too few points for any cluster raise a ValueError.
    metric, p, period, scale, weights, times, time_eps, groups, nan, threads
        As for `k_distances`.
    plot
        True to show the reasons in a new Matplotlib figure, or the axes to draw them on.

    Returns
    -------
    float
        A positive, finite eps. If the points have no clusters that last, it is one that keeps all
        but the outliers together.

    Examples
    --------
    >>> import dbscan
    >>> points = [0, 1, 2, 3, 20, 21, 22, 23]
    >>> eps = dbscan.suggest_eps(points, min_pts=2)
    >>> dbscan.cluster(points, eps, min_pts=2)
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    min_pts = check_count(min_pts, "min_pts")
    settings = check_settings(metric, p, period, nan=nan, threads=threads, scale=scale)
    problem = check_search(points, settings, weights, times, time_eps, groups)
    tree = _engine.hierarchy(problem, min_pts)
    if not np.isfinite(tree.core_distances).any():
        counted = "usable rows" if weights is None else "total weight"
        within = "" if times is groups is None else " that can be neighbours"
        reason = (f"of {min_pts} exceeds the {counted} of ", Option("points"), within)
        raise InputValueError("min_pts", (*reason, ", so no eps gives a cluster"), "lower it")

    candidates, votes = _vote(problem, tree)
    strength = sum(vote.strength for vote in votes)
    # Squaring favours an eps that matches one selection well over one that matches several poorly.
    squares = np.array([vote.agreement.clip(0) ** 2 * vote.strength for vote in votes])
    scores = squares.sum(axis=0) / (strength or 1)
    if _beats_chance(strength / len(votes), problem, tree, min_pts):
        near_best = np.flatnonzero(scores >= _NEAR_BEST * scores.max())
        eps = float(candidates.eps_at(near_best[len(near_best) // 2]))
    else:
        eps = _knee(tree)
    eps = min(eps, settings.largest_eps)
    if plot:
        ax = None if isinstance(plot, bool | np.bool_) else plot
        tried = candidates.eps_at(np.arange(len(scores)))
        unit = problem.settings.unit_of_eps
        plot_suggestion(tree.core_distances, problem.weights, tried, scores**0.5, eps, unit, ax)
    return eps


def _vote(problem: Problem, tree: SpanningTree) -> tuple[Candidates, list[Vote]]:
    lengths = _lengths(tree)
    candidates = Candidates.spanning(_PLACE_ENDS * lengths[0], lengths[-1])
    if problem.weights is not None:  # Counts of pairs must not overflow.
        heaviest = problem.weights.max(where=np.isfinite(problem.weights), initial=2**30)
        problem = problem._replace(weights=problem.weights * (2**30 / heaviest))
    group_sizes, places = _measure_groups(problem, tree)
    pairs = float(group_sizes @ group_sizes)
    # The sizes run from the root of a typical group's size to the size itself, both over four.
    # Under the root, a mass of repeats counts as one heavy row.
    total = group_sizes.sum()
    typical = pairs / total
    spread = np.geomspace(math.sqrt(typical * total / places), typical, _VOTES) / 4
    sizes = np.clip(spread, 2, 2**62).astype(np.int64).tolist()
    tree = _with_short_lived_places(problem, tree, candidates.lowest)
    votes = {
        size: _compare(CondensedTree.of(problem, tree, SelectionRule(size)), candidates, pairs)
        for size in set(sizes)
    }
    return candidates, [votes[size] for size in sizes]


def _with_short_lived_places(problem: Problem, tree: SpanningTree, lowest: float) -> SpanningTree:
    """Repeats and heavy rows last for ever, so they would outvote any cluster. Cut that short."""
    at_zero = tree.core_distances == 0
    if not at_zero.any():
        return tree
    edges = tree.edges.copy()
    weights, within = edges["weight"], edges["weight"] == 0
    place = _engine.cut(problem, tree, lowest)
    alone_from = np.full(place.max() + 2, np.inf)  # The last is for the other rows.
    between = weights[~within]
    for end in ("a", "b"):
        places = place[edges[end]][~within]
        np.minimum.at(alone_from, places, between)
    ends = np.where(np.isfinite(alone_from), _PLACE_ENDS * alone_from, lowest)[place]
    weights[within] = ends[edges["a"][within]]
    return SpanningTree(np.where(at_zero, ends, tree.core_distances), edges[weights.argsort()])


def _lengths(tree: SpanningTree) -> Floats:
    """The sorted weights that are not 0. If there are none, every eps gives the same."""
    weights: Floats = tree.edges["weight"]
    lengths = weights[(weights > 0) & np.isfinite(weights)]
    return lengths if lengths.size else np.ones(1)


def _measure_groups(problem: Problem, tree: SpanningTree) -> tuple[Floats, int]:
    """The size of each group, and the number of distinct places. Only core rows count."""
    counted = np.isfinite(tree.core_distances)
    masses = counted * 1.0 if problem.weights is None else np.where(counted, problem.weights, 0)
    sizes = masses.sum(keepdims=True)
    if problem.groups:
        sizes = np.bincount(np.unique(problem.groups.codes, return_inverse=True)[1], masses)
    repeats = np.count_nonzero(tree.edges["weight"] == 0)
    return sizes, int(np.count_nonzero(counted) - repeats)


def _compare(tree: CondensedTree, candidates: Candidates, pairs: float) -> Vote:
    """Compare the cut at every candidate with the selection, by counting the pairs in a cluster.

    `pairs` is how many could share one. Two clusters of one tree are either nested or apart, so the
    counts follow from the sizes alone: a cluster of size s holds s * s ordered pairs.
    """
    clusters, steps = tree.clusters, candidates.last + 2
    sizes, selected = clusters["size"], clusters["selected"]
    if not selected.any():
        return Vote(np.zeros(steps - 1), 0.0)
    is_root, in_selected = clusters["parent"] == NO_CLUSTER, clusters["label"] >= 0
    ends, births = (candidates.step_of(clusters[name]) for name in ("end_eps", "birth_eps"))
    cluster, step, gain = tree.growth(candidates.step_of)
    gained = np.bincount(cluster, gain, len(clusters))
    from_children = sizes - gained
    size_after = np.cumsum(gain) + (sizes - np.cumsum(gained))[cluster]

    def count_pairs(forms: Mask, grows: Mask, merges: Mask) -> Floats:
        """As eps rises, a cluster forms from its children, grows, and merges into its parent."""
        changes = np.bincount(ends, forms * from_children**2, steps)
        changes += np.bincount(step, grows * gain * (2 * size_after - gain), steps)
        changes -= np.bincount(births, merges * sizes**2, steps)
        return np.cumsum(changes, dtype=np.float64)[:-1]

    # HDBSCAN gives a cluster all the noise around it. Those rows are left out of the selection.
    label = clusters["label"][cluster] + 1
    typical_step = np.bincount(label, gain * step) / np.bincount(label, gain).clip(1e-300)
    is_late = step > typical_step[label] + math.log2(_STRAY) * _STEPS_PER_DOUBLING
    kept = in_selected[cluster] & ~(selected[cluster] & is_late)

    in_cut = count_pairs(np.True_, np.True_, ~is_root)
    in_both = count_pairs(in_selected, kept, in_selected & ~selected)
    in_selection = in_both[-1]
    by_chance = in_cut * (in_selection / pairs)
    agreement = (in_both - by_chance) / ((in_cut + in_selection) / 2 - by_chance)

    # The strength is how long a row stays in its selected cluster, as the logarithm of a ratio of
    # eps. A selection says less the more its largest cluster outweighs all the others.
    stays = from_children * (births - ends)
    stays += np.bincount(cluster, gain * (births[cluster] - step), len(clusters))
    stay = stays[selected].sum() / sizes[is_root].sum() * math.log(2) / _STEPS_PER_DOUBLING
    balance = min(1, 2 * (1 - sizes[selected].max() / sizes[selected].sum()))
    return Vote(agreement, stay * balance)


def _beats_chance(strength: float, problem: Problem, tree: SpanningTree, min_pts: int) -> bool:
    """Whether the clusters last longer than the clumps that chance makes in one blob.

    There the logarithm of a k-distance scatters by 1 / (dimension * sqrt(k)). The dimension, which
    is taken to be at least 1, shows in how much further it is to twice as many neighbours.
    """
    threshold = _CHANCE / math.sqrt(min_pts)
    if not 0 < strength < threshold:
        return strength > 0
    near, far = tree.core_distances, _engine.k_distances(problem, min(2 * min_pts - 1, 2**62))
    rows = (near > 0) & np.isfinite(far)
    return not rows.any() or bool(strength > threshold * np.log2(far[rows] / near[rows]).mean())


def _knee(tree: SpanningTree) -> float:
    """Where the sorted weights lie furthest below their chord: beyond it, only outliers join."""
    lengths = _lengths(tree)
    lengths = lengths[: math.ceil(0.995 * len(lengths))]  # Far outliers would hide the knee.
    below_chord = np.linspace(lengths[0], lengths[-1], len(lengths)) - lengths
    return 1.3 * float(lengths[np.argmax(below_chord)])
