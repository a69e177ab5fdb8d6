"""Drawing a clustering."""

from __future__ import annotations

import colorsys
from typing import TYPE_CHECKING, Any

import numpy as np

from dbscan._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

_MAX_COLOURS = 128
_MAX_LEGEND_CLUSTERS = 12
_MAX_VECTOR_POINTS = 20_000  # More would make PDF and SVG files huge.
_PROJECTION_SAMPLE = 1000
_BLOCK_VALUES = 2**20
_TURN = {"geo": 360, "haversine": 2 * np.pi}
_GREY = (0.55, 0.55, 0.55)
_GOLDEN_TURN = (3 - 5**0.5) / 2


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plotting")
        new: Axes = pyplot.subplots(layout="constrained")[1]
        return new
    if not hasattr(ax, "plot"):
        raise TypeError(f"a plot needs one Matplotlib Axes to draw on, not {type(ax).__name__}")
    return ax


def plot_clustering(
    points: NDArray[Any],
    labels: NDArray[np.int64],
    core: NDArray[np.bool_],
    *,
    metric: str,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows that have finite coordinates, in a plane."""
    ax = axes_or_new(ax)
    counts = np.bincount(labels + 1, minlength=1)
    x, y = _flatten(ax, points, metric)
    colours = _palette(len(counts) - 1)
    size = float(np.clip(160 / np.sqrt(len(labels) + 1), 1, 6))

    # Matplotlib stamps one marker many times far faster than it colours points one by one. So
    # there is a layer for the noise, then one for each colour's borders, then for its core points.
    layers = np.where(labels < 0, 0, 1 + labels % len(colours) + core * len(colours))
    order = np.argsort(layers.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(layers, minlength=1 + 2 * len(colours)))
    styles = [
        _marker("x", _GREY, size),
        *(_marker("o", _lighter(colour), size) for colour in colours),
        *(_marker("o", colour, size) for colour in colours),
    ]
    for rows, style in zip(np.split(order, ends[:-1]), styles, strict=True):
        if rows.size:
            [line] = ax.plot(x[rows], y[rows], rasterized=len(labels) > _MAX_VECTOR_POINTS, **style)
            if metric in _TURN:  # The margins stop at the poles.
                line.sticky_edges.y.extend([-_TURN[metric] / 4, _TURN[metric] / 4])

    n_clusters = len(counts) - 1
    ax.set_title(f"{n_clusters:,} cluster{'' if n_clusters == 1 else 's'}, {counts[0]:,} noise")
    if labels.size and n_clusters <= _MAX_LEGEND_CLUSTERS:
        _add_legend(ax, colours, counts)
    return ax


def _marker(shape: str, colour: tuple[float, ...], size: float) -> dict[str, Any]:
    edge = size / 6 if shape == "x" else 0
    return {"linestyle": "", "marker": shape, "color": colour, "ms": size, "mew": edge}


def _lighter(colour: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(0.55 + 0.45 * channel for channel in colour)


def _palette(n_clusters: int) -> list[tuple[float, ...]]:
    """Hues a golden angle apart, at three depths, so that nearby numbers look least alike."""
    return [
        colorsys.hls_to_rgb((0.58 + k * _GOLDEN_TURN) % 1, (0.42, 0.5, 0.33)[k % 3], 0.72)
        for k in range(min(max(n_clusters, 1), _MAX_COLOURS))
    ]


def _add_legend(ax: Axes, colours: list[tuple[float, ...]], counts: NDArray[np.intp]) -> None:
    from matplotlib.lines import Line2D

    handles = [
        Line2D([], [], label=f"{label} ({size:,})", **_marker("o", colours[label], 6))
        for label, size in enumerate(counts[1:])
    ]
    if counts[0]:
        handles.append(Line2D([], [], label=f"noise ({counts[0]:,})", **_marker("x", _GREY, 6)))
    ax.legend(
        handles=handles,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handletextpad=0.2,
    )


def _flatten(ax: Axes, points: NDArray[Any], metric: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return x and y, and set the axes' names and aspect to suit them."""
    if points.shape[1] == 1:
        ax.set(xlabel="value", ylabel="row")
        return points[:, 0], np.arange(len(points))
    if metric in _TURN:
        return _map(ax, points, _TURN[metric])
    ax.set_aspect("equal", adjustable="datalim")
    if points.shape[1] == 2:
        return points[:, 0], points[:, 1]
    ax.set(xlabel="first principal axis", ylabel="second principal axis")
    x, y = _project(points, directions=metric == "cosine").T
    return x, y


def _map(ax: Axes, points: NDArray[Any], turn: float) -> tuple[NDArray[Any], NDArray[Any]]:
    latitude, longitude = points.T.astype(np.float64)
    ax.set(xlabel="longitude", ylabel="latitude")
    seen = np.isfinite(latitude) & np.isfinite(longitude)
    if seen.any():
        eastward = np.mod(longitude, turn, where=seen, out=longitude.copy())
        if np.ptp(eastward[seen]) < np.ptp(longitude[seen]) / 2:  # They straddle the date line.
            longitude = eastward
        _frame_map(ax, longitude[seen], latitude[seen], turn)
    return longitude, latitude


def _frame_map(ax: Axes, longitude: NDArray[Any], latitude: NDArray[Any], turn: float) -> None:
    """Keep shapes true. Matplotlib would fill the axes by going past the poles, so pad here."""
    x, y = ((values.min() + values.max()) / 2 for values in (longitude, latitude))
    stretch = 1 / max(np.cos(2 * np.pi * y / turn), 0.1)
    width, height = np.ptp(longitude), np.ptp(latitude) * stretch
    side = 0.6 * max(width, height) or turn / 36_000  # The least that either side may be.
    across = np.array([-0.5, 0.5]) * side
    heights = np.clip(y + across / stretch, -turn / 4, turn / 4)
    ax.update_datalim(np.column_stack([x + across.clip(-turn / 2, turn / 2), heights]))
    ax.set_aspect(stretch, adjustable="box")


def _project(points: NDArray[Any], *, directions: bool) -> NDArray[np.float64]:
    """Project onto the two principal axes of a sample of the rows."""

    def read(rows: NDArray[Any]) -> NDArray[np.float64]:
        block = rows.astype(np.float64)
        if directions:
            lengths = np.linalg.norm(block, axis=1, keepdims=True)
            block /= np.where(lengths > 0, lengths, 1)
        return block

    flat = np.zeros((len(points), 2))
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    if finite.size == 0:
        return flat + np.nan
    chosen = np.random.default_rng(0).choice(finite, min(finite.size, _PROJECTION_SAMPLE), False)
    sample = read(points[chosen])
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False)[2][:2].T
    step = _BLOCK_VALUES // points.shape[1] + 1
    with np.errstate(invalid="ignore"):
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            flat[rows, : axes.shape[1]] = (read(points[rows]) - centre) @ axes
    return flat
