"""Drawing a clustering."""

import colorsys
from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.lines import Line2D
lazy from numpy.typing import NDArray

from dbscan._extras import require
from dbscan._inputs.errors import count_of
from dbscan._plots.view import frame
lazy from dbscan._plots.plane import Plane

type Colour = tuple[float, ...]

# The largest clusters get one of these each, and their number. None is near grey, as noise is.
_STRONG_COLOURS = [
    tuple(channel / 255 for channel in bytes.fromhex(code))
    for code in [
        *("1565d8", "f57c00", "14a52e", "d81b2a", "8e3fd0", "00b4d0"),
        *("f0d400", "f04fb8", "8a4a12", "94e030", "1b1f80", "006b62"),
    ]
]
_SOFT_COLOURS = 100
_GOLDEN_TURN = (3 - 5**0.5) / 2
_GREY, _BLACK = (0.7, 0.7, 0.7), (0.0, 0.0, 0.0)
_RARE_SHARE, _RARE_COUNT = 0.05, 2000  # Noise within both is drawn large, black and on top.
_MAX_VECTOR_POINTS = 20_000  # More would make PDF and SVG files huge.
_LABEL_POINTS = 8
_LEGEND_LINE_POINTS = 12


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plotting")
        new: Axes = pyplot.subplots(layout="constrained")[1]
        return new
    if not hasattr(ax, "plot"):
        raise TypeError(f"a plot needs one Matplotlib Axes to draw on, not {type(ax).__name__}")
    return ax


def plot_clustering(
    plane: Plane, labels: NDArray[np.int64], core: NDArray[np.bool_], ax: Axes | None
) -> Axes:
    """Draw the rows that have finite coordinates."""
    ax = axes_or_new(ax)
    counts = np.bincount(labels + 1, minlength=1)
    n_noise, sizes = int(counts[0]), counts[1:]
    by_size = np.argsort(-sizes, kind="stable")
    largest = dict(zip(by_size[: len(_STRONG_COLOURS)].tolist(), _STRONG_COLOURS, strict=False))

    height = ax.bbox.height * 72 / ax.figure.dpi  # In points, as sizes are.
    size = float(np.clip(0.7 * height / np.sqrt(len(labels) + 1), 1, 6))
    noise = _marker("x", _GREY, size) | {"zorder": 1.9}
    if n_noise <= max(min(_RARE_SHARE * len(labels), _RARE_COUNT), 10):
        noise = _marker("x", _BLACK, float(np.clip(55 / np.sqrt(n_noise + 1), size, 6)))
        noise["zorder"] = 2.2
    _draw_points(ax, plane, labels, core, by_size, noise, size)
    hidden = frame(ax, plane, labels >= 0)
    if len(sizes) > 1:
        _add_numbers(ax, plane, labels, largest)

    title = f"{count_of(len(sizes), 'cluster')}, {n_noise:,} noise"
    ax.set_title(title + (f"; {hidden:,} out of view" if hidden else ""))
    ax.set_xlabel(plane.names[0], parse_math=False)
    ax.set_ylabel(plane.names[1], parse_math=False)
    if labels.size:
        room = max(int(height / _LEGEND_LINE_POINTS) - 3, 3)
        _add_legend(ax, dict(list(largest.items())[:room]), counts, noise)
    return ax


def cluster_colours(sizes: NDArray[np.intp]) -> list[Colour]:
    """The colour that `plot_clustering` gives each cluster."""
    ranks = np.argsort(np.argsort(-sizes, kind="stable")).tolist()
    strong = len(_STRONG_COLOURS)
    return [_STRONG_COLOURS[i] if i < strong else _soft_colour(i % _SOFT_COLOURS) for i in ranks]


def _draw_points(
    ax: Axes,
    plane: Plane,
    labels: NDArray[np.int64],
    core: NDArray[np.bool_],
    by_size: NDArray[np.intp],
    noise: dict[str, Any],
    size: float,
) -> None:
    """Matplotlib stamps one marker many times far faster than it colours points one by one.

    So there is a layer for the noise, then one for each colour's borders, then for its core points.
    """
    strong = len(_STRONG_COLOURS)
    colours = [*_STRONG_COLOURS, *map(_soft_colour, range(_SOFT_COLOURS))]
    ranks = np.arange(len(by_size))
    shades = np.zeros(len(by_size) + 1, np.uint8)  # The last is read for the label -1.
    shades[by_size] = 1 + np.where(ranks < strong, ranks, strong + ranks % _SOFT_COLOURS)
    layers = shades[labels] + core * np.uint8(len(colours))
    ends = np.cumsum(np.bincount(layers, minlength=1 + 2 * len(colours)))
    styles = [
        noise,
        *(_marker("o", _lighter(colour), 0.8 * size) for colour in colours),
        *(
            _marker("o", colour, size) | {"zorder": 2.1 if shade < strong else 2}
            for shade, colour in enumerate(colours)
        ),
    ]
    rasterized = len(labels) > _MAX_VECTOR_POINTS
    for rows, style in zip(np.split(np.argsort(layers, kind="stable"), ends), styles, strict=False):
        if rows.size:  # Unlike `plot`, this leaves the limits alone, so strays cannot widen them.
            ax.add_artist(Line2D(plane.x[rows], plane.y[rows], rasterized=rasterized, **style))


def _marker(shape: str, colour: Colour, size: float) -> dict[str, Any]:
    edge = size / 5 if shape == "x" else 0
    return {"linestyle": "", "marker": shape, "color": colour, "ms": size, "mew": edge}


def _lighter(colour: Colour) -> Colour:
    return tuple(0.25 + 0.75 * channel for channel in colour)


def _soft_colour(number: int) -> Colour:
    """Hues a golden angle apart, so that nearby numbers look least alike."""
    return colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, (0.62, 0.7, 0.55)[number % 3], 0.55)


def _add_numbers(
    ax: Axes, plane: Plane, labels: NDArray[np.int64], colours: Mapping[int, Colour]
) -> None:
    """Tie each number to a point in the middle of its cluster, at the nearest free place."""
    to_points = 72 / ax.figure.dpi
    turns = np.pi / 4 * np.array([1, 3, 7, 5, 2, 0, 4, 6])
    ring = np.column_stack([np.cos(turns), np.sin(turns)])
    offsets = np.vstack([radius * _LABEL_POINTS * ring for radius in (2, 4, 6, 8)])
    corner, far_corner = ax.bbox.get_points() * to_points
    anchors = {label: _middle(plane, np.flatnonzero(labels == label)) for label in colours}
    places = {label: ax.transData.transform(xy) * to_points for label, xy in anchors.items()}
    # Each entry is the centre and the half sides of a box that a number must not cover.
    taken = [(place, np.ones(2)) for place in places.values()]
    for label, place in places.items():
        if not ((corner <= place) & (place <= far_corner)).all():
            continue
        half = _LABEL_POINTS * np.array([0.35 * len(str(label)) + 0.35, 0.9])
        centres = place + offsets
        free = ((corner + half <= centres) & (centres <= far_corner - half)).all(axis=1)
        for centre, other in taken:
            free &= (np.abs(centres - centre) >= half + other).any(axis=1)
        taken.append((centres[free.argmax()], half))
        ax.annotate(
            str(label),
            anchors[label],
            tuple(offsets[free.argmax()]),
            textcoords="offset points",
            size=_LABEL_POINTS,
            ha="center",
            va="center",
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": colours[label], "alpha": 0.9},
            arrowprops={"arrowstyle": "-", "lw": 0.6, "color": "0.15", "shrinkA": 0, "shrinkB": 0},
            in_layout=False,
        )


def _middle(plane: Plane, rows: NDArray[np.intp]) -> tuple[float, float]:
    """The row that is nearest to the median. The median itself may lie outside a curved cluster."""
    rows = rows[:: len(rows) // 2000 + 1]
    xy = np.column_stack([plane.x[rows], plane.y[rows]])
    xy = xy[np.isfinite(xy).all(axis=1)]
    if len(xy) == 0:
        return np.nan, np.nan
    offsets = np.abs(xy - np.median(xy, axis=0))
    spread = offsets.max(axis=0)
    x, y = xy[(offsets / np.where(spread > 0, spread, 1)).sum(axis=1).argmin()]
    return x, y


def _add_legend(
    ax: Axes, colours: Mapping[int, Colour], counts: NDArray[np.intp], noise: dict[str, Any]
) -> None:
    handles = [
        Line2D([], [], label=f"{label} ({counts[label + 1]:,})", **_marker("o", colour, 6))
        for label, colour in colours.items()
    ]
    if more := len(counts) - 1 - len(colours):
        handles.append(Line2D([], [], label=f"{more:,} more", linestyle=""))
    if counts[0]:
        handles.append(
            Line2D([], [], label=f"noise ({counts[0]:,})", **_marker("x", noise["color"], 6))
        )
    ax.legend(
        handles=handles,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        handletextpad=0.2,
        labelspacing=0.3,
    )
