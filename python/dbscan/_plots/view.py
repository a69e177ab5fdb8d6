"""Choosing the part of the plane that a picture shows."""

import numpy as np
lazy from matplotlib.axes import Axes
lazy from numpy.typing import NDArray

lazy from dbscan._plots.plane import Plane

type Floats = NDArray[np.float64]

# Strays can be up to these shares of all points, and of the clustered ones, beyond each side.
_MOST_STRAYS = 0.05
_MOST_CLUSTERED_STRAYS = 0.01
# They are left out of view only if they would make the rest this many times smaller.
_WORST_SHRINKING = 2.5
_SAMPLE = 100_000


def frame(ax: Axes, plane: Plane, clustered: NDArray[np.bool_]) -> int:
    """Set the limits and the aspect, and return how many points then lie out of view."""
    x, y = plane.x, plane.y
    if not (finite := np.isfinite(x) & np.isfinite(y)).all():
        x, y, clustered = x[finite], y[finite], clustered[finite]
    if x.size == 0:
        return 0
    box = _without_strays(x, y, clustered, plane.aspect)
    ax.update_datalim(box)
    if plane.turn:
        _frame_map(ax, box, plane.turn)
    elif plane.aspect:
        ax.set_aspect(plane.aspect, adjustable="datalim")
    ax.autoscale_view()
    ax.apply_aspect()
    shown = np.count_nonzero(_inside(x, y, np.sort([ax.get_xlim(), ax.get_ylim()]).T))
    # Scale once more when it is drawn, to take in any shapes that the caller adds. None keeps fixed
    # limits fixed; Matplotlib documents it, but its type hints lack it.
    ax.autoscale(None)  # type: ignore[arg-type]
    return len(x) - int(shown)


def _without_strays(
    x: Floats, y: Floats, clustered: NDArray[np.bool_], aspect: float | None
) -> Floats:
    """The low and the high corner of a box around the points that are near the bulk of them."""
    whole = _bounds(x, y)
    some = slice(None, None, len(x) // _SAMPLE + 1)
    sample = np.column_stack([x[some], y[some]])
    corners = np.vstack(
        [_trimmed(sample, _MOST_STRAYS), _trimmed(sample[clustered[some]], _MOST_CLUSTERED_STRAYS)]
    )
    bulk = _bounds(*corners.T)
    near = _inside(x, y, bulk + np.outer([-1, 1], _sides(bulk, aspect)))
    if near.all():
        return whole
    box = _bounds(x[near], y[near])
    sides = _sides(box, aspect)
    shrinks = (_sides(whole, aspect) > _WORST_SHRINKING * sides) & (sides > 0)
    return box if shrinks.any() else whole


def _trimmed(points: Floats, share: float) -> Floats:
    """Each column in order, without that share of its values at either end."""
    cut = int(share * len(points))
    return np.sort(points, axis=0)[cut : len(points) - cut]


def _bounds(x: Floats, y: Floats) -> Floats:
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def _sides(box: Floats, aspect: float | None) -> Floats:
    """The width and height of the view that a box needs. A fixed aspect makes that a square."""
    sides: Floats = box[1] - box[0]
    return sides if aspect is None else max(sides[0], sides[1] * aspect) / np.array([1, aspect])


def _inside(x: Floats, y: Floats, box: Floats) -> NDArray[np.bool_]:
    (left, bottom), (right, top) = box.tolist()
    inside: NDArray[np.bool_] = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    return inside


def _frame_map(ax: Axes, box: Floats, turn: float) -> None:
    """Keep shapes true. Matplotlib would fill the axes by going past the poles, so pad here."""
    x, y = box.mean(axis=0)
    stretch = 1 / max(np.cos(2 * np.pi * y / turn), 0.1)
    side = 0.6 * _sides(box, stretch)[0] or turn / 36_000  # The least that either side may be.
    across = np.array([-0.5, 0.5]) * side
    heights = np.clip(y + across / stretch, -turn / 4, turn / 4)
    ax.update_datalim(np.column_stack([x + across.clip(-turn / 2, turn / 2), heights]))
    for line in ax.lines:  # The margins stop at the poles.
        line.sticky_edges.y.extend([-turn / 4, turn / 4])
    ax.set_aspect(stretch, adjustable="box")
