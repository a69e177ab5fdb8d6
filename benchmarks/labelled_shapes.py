"""Random data sets whose true clusters are known, for judging a choice of eps.

A shape takes a generator and a size, and returns one array of points for each cluster.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

Parts = list[np.ndarray]
Shape = Callable[[Generator, int], Parts]

TURN = 2 * np.pi


def polar(radius: ArrayLike, angle: ArrayLike) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def blur(rng: Generator, parts: Parts, low: float, high: float) -> Parts:
    width = rng.uniform(low, high)
    return [part + rng.normal(0, width, part.shape) for part in parts]


def centres(rng: Generator, count: int, dims: int, gap: float) -> np.ndarray:
    """Return places that are at least `gap` apart."""
    side = 2 * gap * count ** (1 / dims)
    places = [rng.uniform(0, side, dims)]
    while len(places) < count:
        place = rng.uniform(0, side, dims)
        if np.linalg.norm(np.array(places) - place, axis=1).min() >= gap:
            places.append(place)
    return np.array(places)


def gaussians(rng: Generator, places: np.ndarray, sizes: ArrayLike, widths: ArrayLike) -> Parts:
    sizes, widths = np.broadcast_to(sizes, len(places)), np.broadcast_to(widths, len(places))
    columns = zip(places, sizes, widths, strict=True)
    return [rng.normal(place, width, (size, len(place))) for place, size, width in columns]


def moons(rng: Generator, n: int) -> Parts:
    upper, lower = (polar(1, rng.uniform(0, np.pi, n // 2)) for _ in range(2))
    return blur(rng, [upper, [1, 0.5] - lower], 0.03, 0.09)


def rings(rng: Generator, n: int) -> Parts:
    count = rng.integers(2, 4)
    parts = [polar(ring + 1, rng.uniform(0, TURN, n // count)) for ring in range(count)]
    return blur(rng, parts, 0.04, 0.12)


def spirals(rng: Generator, n: int) -> Parts:
    arms = rng.integers(2, 4)
    radii = np.sqrt(rng.uniform(0.04, 1, (arms, n // arms)))
    parts = [polar(r, TURN * (r * 2.5 / arms + arm / arms)) for arm, r in enumerate(radii)]
    return blur(rng, parts, 0.01, 0.035)


def blobs(rng: Generator, n: int) -> Parts:
    count = rng.integers(2, 9)
    return gaussians(rng, centres(rng, count, 2, 7), n // count, 1)


def unequal_blobs(rng: Generator, n: int) -> Parts:
    count = rng.integers(3, 7)
    sizes = rng.multinomial(n, rng.dirichlet(np.full(count, 4)))
    return gaussians(rng, centres(rng, count, 2, 7), sizes, rng.uniform(0.3, 1.4, count))


def wide_blobs(rng: Generator, n: int) -> Parts:
    count, dims = rng.integers(3, 9), rng.choice([3, 5, 10, 30])
    places = centres(rng, count, dims, 6 + np.sqrt(dims))
    return gaussians(rng, places, n // count, rng.uniform(0.6, 1.2, count))


def one_blob(rng: Generator, n: int) -> Parts:
    return [rng.normal(0, 1, (n, 2))]


def streaks(rng: Generator, n: int) -> Parts:
    count = rng.integers(3, 7)
    places = np.column_stack([rng.uniform(-4, 4, count), 2.5 * np.arange(count)])
    return [rng.normal(place, [3, 0.3], (n // count, 2)) for place in places]


def tiles(rng: Generator, n: int) -> Parts:
    count = rng.integers(3, 10)
    corners = rng.permutation([(x, y) for x in range(4) for y in range(3)])[:count]
    return [corner + rng.uniform(0, 0.7, (n // count, 2)) for corner in corners]


def face(rng: Generator, n: int) -> Parts:
    head = polar(1, rng.uniform(0, TURN, n // 2))
    mouth = polar(0.55, rng.uniform(0.58, 0.92, n // 4) * TURN)
    eyes = [rng.normal([x, 0.3], 0.05, (n // 8, 2)) for x in (-0.35, 0.35)]
    return blur(rng, [head, mouth, *eyes], 0.015, 0.045)


def waves(rng: Generator, n: int) -> Parts:
    count = rng.integers(2, 5)
    xs = rng.uniform(0, 10, (count, n // count))
    parts = [np.column_stack([x, np.sin(x) + 1.8 * row]) for row, x in enumerate(xs)]
    return blur(rng, parts, 0.05, 0.15)


def chain_links(rng: Generator, n: int) -> Parts:
    first, second = (polar(1, rng.uniform(0, TURN, n // 2)) for _ in range(2))
    parts = [np.insert(first, 2, 0, axis=1), np.insert(second + np.array([1, 0]), 1, 0, axis=1)]
    return blur(rng, parts, 0.04, 0.12)


def many_blobs(rng: Generator, n: int) -> Parts:
    count = min(n // 40, rng.integers(15, 60))
    return gaussians(rng, centres(rng, count, 2, 8), n // count, rng.uniform(0.7, 1.1, count))


def heavy_tails(rng: Generator, n: int) -> Parts:
    count = rng.integers(2, 7)
    return [place + rng.standard_t(4, (n // count, 2)) for place in centres(rng, count, 2, 12)]


def directions(rng: Generator, n: int) -> Parts:
    count = rng.integers(4, 13)
    parts = gaussians(rng, rng.normal(0, 1, (count, 64)), n // count, rng.uniform(0.3, 0.6, count))
    return [part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts]


SHAPES = [
    *(moons, rings, spirals, blobs, unequal_blobs, wide_blobs, one_blob, streaks),
    *(tiles, face, waves, chain_links, many_blobs, heavy_tails, directions),
]


def draw(shape: Shape, rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return points and labels: 0 to 20% noise, any scale, and a third of the time repeats."""
    parts = shape(rng, n)
    clean = np.concatenate(parts)
    margin = 0.1 * np.ptp(clean, axis=0)
    share = rng.choice([0, 0.02, 0.05, 0.1, 0.2])
    size = (int(len(clean) * share / (1 - share)), clean.shape[1])
    noise = rng.uniform(clean.min(axis=0) - margin, clean.max(axis=0) + margin, size)
    points = np.concatenate([noise, clean]) * 10 ** rng.uniform(-6, 6)
    labels = np.repeat(np.arange(-1, len(parts)), [len(part) for part in [noise, *parts]])
    rows = np.arange(len(points))
    if rng.random() < 1 / 3:
        rows = np.concatenate([rows, rng.choice(rows, int(len(rows) * rng.uniform(0.1, 1)))])
    rows = rng.permutation(rows)
    return points[rows], labels[rows]
