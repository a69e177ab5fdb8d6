"""Generated point sets. Each has a fixed seed, so every run sees the same data."""

import math

import numpy as np


def ball_volume(dims: int, p: float = 2) -> float:
    """The volume within distance 1 of a point, under the Minkowski metric of power `p`."""
    return (2 * math.gamma(1 + 1 / p)) ** dims / math.gamma(1 + dims / p)


def blobs(n: int, dims: int, centres: int = 50) -> np.ndarray:
    """Round clusters of different widths in a cube of side 100; one row in 20 is scattered."""
    rng = np.random.default_rng(0)
    scattered = n // 20
    places = rng.uniform(0, 100, (centres, dims))
    widths = rng.uniform(0.5, 2, (centres, 1))
    blob_of = rng.integers(0, centres, n - scattered)
    clustered = rng.normal(places[blob_of], widths[blob_of])
    rows = np.concatenate([clustered, rng.uniform(0, 100, (scattered, dims))])
    return rng.permutation(rows)


def uniform(n: int, dims: int, side: float) -> np.ndarray:
    return side * np.random.default_rng(1).random((n, dims))


def embeddings(n: int, dims: int) -> np.ndarray:
    """200 topics in a 32-d subspace, under noise in every direction."""
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(200, 32))
    topic_of = rng.integers(0, len(topics), n)
    offsets = rng.normal(size=(n, 32))
    meanings = topics[topic_of] + offsets * rng.uniform(0.15, 0.6, (n, 1))
    basis = rng.normal(size=(32, dims))
    vectors = np.empty((n, dims), np.float32)
    for start in range(0, n, 10_000):  # In blocks, to need no float64 copy of the whole.
        block = slice(start, start + 10_000)
        vectors[block] = rng.normal(meanings[block] @ basis, 0.8)
    return vectors


def near_duplicates(n: int, dims: int) -> np.ndarray:
    """Directions with no structure, of which one in ten is a disturbed copy of another."""
    rng = np.random.default_rng(2)
    vectors = rng.standard_normal((n, dims), np.float32)
    copies, originals = np.split(rng.permutation(n), [n // 10])
    vectors[copies] *= rng.uniform(0.05, 0.6, (len(copies), 1))
    vectors[copies] += vectors[rng.choice(originals[: n // 20], len(copies))]
    return vectors


def tracks(n: int) -> np.ndarray:
    """Latitude and longitude of vehicles that drive and stop in a city, in the order recorded."""
    rng = np.random.default_rng(3)
    fixes = 1_000
    shape = (-(-n // fixes), fixes)
    heading = rng.uniform(0, 2 * np.pi, (shape[0], 1)) + rng.normal(0, 0.15, shape).cumsum(axis=1)
    driving = (rng.random(shape) < 0.02).cumsum(axis=1) % 2
    steps = 40 * driving[..., None] * np.stack([np.cos(heading), np.sin(heading)], axis=-1)
    metres = rng.normal(0, 8_000, (shape[0], 1, 2)) + steps.cumsum(axis=1)
    metres += rng.normal(0, 4, metres.shape)
    return (48.0, 11.0) + metres.reshape(-1, 2)[:n] / (111_000, 74_000)


def scan(n: int) -> np.ndarray:
    """What a rotating laser sees of flat ground, round obstacles and a wall, in metres."""
    rng = np.random.default_rng(4)
    beams, height = 128, 1.8
    azimuth = 2 * np.pi * np.arange(n) / n
    elevation = np.radians(np.linspace(-25, 5, beams))[np.arange(n) % beams]
    rays = np.cos(elevation)[:, None] * np.column_stack(
        [np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]
    )
    reach = height / np.maximum(-rays[:, 2], height / 80)
    for radius in rng.uniform(0.3, 1.5, 150):
        centre = np.append(rng.uniform(-50, 50, 2), radius - height)
        along = rays @ centre
        half_chord_squared = radius**2 - centre @ centre + along**2
        hit = (along > radius) & (half_chord_squared > 0)
        reach[hit] = np.minimum(reach[hit], along[hit] - np.sqrt(half_chord_squared[hit]))
    return (rays * rng.normal(reach, 0.02)[:, None]).astype(np.float32)


def halos(n: int) -> np.ndarray:
    """A box of side 100 with 40% of its particles in cusped halos, many small and a few huge."""
    rng = np.random.default_rng(5)
    masses = np.minimum(1 + rng.pareto(0.9, 3_000), 1_000)
    halo_of = rng.choice(len(masses), n * 2 // 5, p=masses / masses.sum())
    directions = rng.normal(size=(len(halo_of), 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = 0.3 * np.cbrt(masses[halo_of]) * rng.random(len(halo_of))
    bound = rng.uniform(0, 100, (len(masses), 3))[halo_of] + radii[:, None] * directions
    particles = np.concatenate([bound % 100, rng.uniform(0, 100, (n - len(bound), 3))])
    return rng.permutation(particles).astype(np.float32)


def correlated_table(n: int) -> np.ndarray:
    """12 standardised columns driven by 4 heavy-tailed factors; 3 are skewed and 2 are codes."""
    rng = np.random.default_rng(6)
    segments = rng.normal(0, 3, (8, 4))
    factors = rng.choice(segments, n) + rng.standard_t(4, (n, 4))
    columns = factors @ rng.normal(size=(4, 12)) + rng.normal(0, 0.3, (n, 12))
    columns /= columns.std(axis=0)
    columns[:, :3] = np.logaddexp(0, 3 * columns[:, :3])
    columns[:, -2:] = columns[:, -2:].round()
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)
