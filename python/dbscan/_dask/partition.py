"""Cut space into parts of bounded size, by kd-splits on a sample."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dbscan._dask.arrays import Floats, Integers
from dbscan._dask.space import Space, Span

# A part gets the points within two steps of its box. Those within one step are the neighbours of
# its own points, and the second step tells which of these are core.
HALO_STEPS = 2

# A cut is judged by the shares of the load that its two sides get, halos included. The sum of
# their squares is 0.5 for clean halves, and 2 if the halo holds everything.
GOOD_SQUARES, GOOD_SUM = 0.95, 1.3
BEARABLE_SQUARES = 1.5
MOST_SHARE = 0.98  # So every cut makes progress.
MOST_GROWTH = 10  # Of all loads together, over the number of rows.

AXES_TRIED = 8
QUANTILES = np.linspace(0, 1, 17)
ROWS_CONSULTED = 2048


class Part(NamedTuple):
    number: int
    box: dict[int, Span]  # By axis. It is whole on the axes that are left out.
    repeats: bool  # Whether it is small enough only once repeated points are folded.


class Cut(NamedTuple):
    axis: int
    sides: list[tuple[Span, "Node"]]


Node: TypeAlias = Part | Cut


class Limits(NamedTuple):
    """Rows in a part: how many to aim for, and how many a task has memory for."""

    aim: int
    most: int


@dataclass(frozen=True)
class Partition:
    space: Space
    root: Node
    parts: list[Part]
    axes: list[int]  # Those that are cut.

    def neighbours(self) -> list[Integers]:
        """For each part, the other parts that may hold neighbours of its points."""
        bounds = {}
        for axis in self.axes:
            spans = [part.box.get(axis, self.space.whole(axis)) for part in self.parts]
            bounds[axis] = np.array([s.low for s in spans]), np.array([s.high for s in spans])
        found: list[Integers] = []
        for part in self.parts:
            near = np.arange(len(self.parts)) != part.number
            for axis, span in part.box.items():
                near &= span.meets(*bounds[axis], self.space.reach, 1)
            found.append(np.flatnonzero(near))
        return found


def partition(space: Space, sample: NDArray[Any], rate: float, limits: Limits) -> Partition:
    """`sample` holds the share `rate` of the rows. Raises ValueError if a part would not fit."""
    cutter = _Cutter(space, sample, rate, limits)
    root = cutter.divide({}, np.arange(len(cutter.copies)))
    axes = sorted({axis for part in cutter.parts for axis in part.box})
    return Partition(space, root, cutter.parts, axes)


class _Choice(NamedTuple):
    squares: float
    total: float
    axis: int
    value: float


class _Cutter:
    def __init__(self, space: Space, sample: NDArray[Any], rate: float, limits: Limits) -> None:
        self.space, self.rate, self.limits = space, rate, limits
        rows = np.ascontiguousarray(sample).view(f"V{sample.shape[1] * sample.itemsize}").ravel()
        lone = space.lone_rows(sample)
        _, firsts, copies = np.unique(rows[~lone], return_index=True, return_counts=True)
        distinct = np.concatenate([np.flatnonzero(~lone)[firsts], np.flatnonzero(lone)])
        self.copies = np.concatenate([copies, np.ones(lone.sum(), int)])
        columns = space.coordinates(sample[distinct], range(len(space.periods)))
        self.places = np.stack(list(columns.values()))
        self.parts: list[Part] = []
        self.spare_load = (MOST_GROWTH - 1) * len(distinct)

    def divide(self, box: dict[int, Span], members: Integers) -> Node:
        """`members` are the sample's distinct places in `box` and its halo."""
        load = len(members) / self.rate
        if load > self.limits.aim:
            choice = self._best_cut(box, members)
            if choice.squares < GOOD_SQUARES and choice.total < GOOD_SUM:
                return self._cut(box, members, choice)
            if load > self.limits.most:
                if choice.squares < BEARABLE_SQUARES and self.spare_load > 0:
                    return self._cut(box, members, choice)
                raise ValueError(
                    f"eps is too large to cut these points into parts: about {load:,.0f} rows are "
                    "so close together on every axis that the halos would hold most of them, and "
                    f"a task has memory for {self.limits.most:,}. Use a smaller eps, fewer "
                    "columns, or workers with more memory for each thread."
                )
        unfolded = self.copies[members].sum() / self.rate
        self.parts.append(Part(len(self.parts), box, unfolded > 1.25 * max(load, self.limits.aim)))
        return self.parts[-1]

    def _cut(self, box: dict[int, Span], members: Integers, choice: _Choice) -> Cut:
        axis = choice.axis
        values = self.places[axis, members]
        spans = box.get(axis, self.space.whole(axis)).cut_at(choice.value)
        shares = [members[span.is_near(values, self.space.reach, HALO_STEPS)] for span in spans]
        self.spare_load -= sum(map(len, shares)) - len(members)
        sides = zip(spans, shares, strict=True)
        return Cut(axis, [(span, self.divide(box | {axis: span}, share)) for span, share in sides])

    def _best_cut(self, box: dict[int, Span], members: Integers) -> _Choice:
        if len(members) > ROWS_CONSULTED:
            members = np.random.default_rng(0).choice(members, ROWS_CONSULTED, replace=False)
        places = np.sort(self.places[:, members])
        tail = len(members) // 8
        widths = places[:, -1 - tail] / 2 - places[:, tail] / 2
        best = _Choice(np.inf, np.inf, 0, 0.0)
        for axis in np.argsort(-widths, kind="stable")[:AXES_TRIED].tolist():
            choice = self._best_on_axis(axis, box.get(axis, self.space.whole(axis)), places[axis])
            # A thin halo hardly shows in the sample, so a near tie goes to the wider axis.
            if choice.squares < best.squares - 0.01:
                best = choice
            if best.squares < 0.52:
                break
        return best

    def _best_on_axis(self, axis: int, span: Span, values: Floats) -> _Choice:
        """Try the quantiles of the sorted `values`, and beside each, which may clear a crowd."""
        reach = self.space.reach
        clearance = 2 * HALO_STEPS * reach
        best = _Choice(np.inf, np.inf, axis, 0.0)
        for quantile in values[(QUANTILES * (len(values) - 1)).astype(int)].tolist():
            for value in (quantile, quantile - clearance, quantile + clearance):
                if span.low < value < span.high:
                    below, above = (
                        np.count_nonzero(side.is_near(values, reach, HALO_STEPS)) / len(values)
                        for side in span.cut_at(value)
                    )
                    if max(below, above) < MOST_SHARE:
                        best = min(best, _Choice(below**2 + above**2, below + above, axis, value))
        return best
