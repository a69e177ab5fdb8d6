"""Places on the globe and rows under the cosine, as unit vectors. No label depends on these."""

from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

EARTH_RADIUS = 6_371_008.8


def on_sphere(points: NDArray[Any], *, in_degrees: bool) -> NDArray[np.float64]:
    """The unit vectors of rows of latitude and longitude, and any heights in the Earth's radii."""
    columns = np.ascontiguousarray(points.T, np.float64)
    latitude, longitude = np.radians(columns[:2]) if in_degrees else columns
    ring = np.cos(latitude)
    vectors = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return np.vstack([*vectors, *(columns[2:] / EARTH_RADIUS)]).T


def directions(points: NDArray[Any]) -> NDArray[np.float64]:
    """The rows at unit length. A zero row stays zero."""
    rows = points.astype(np.float64)
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
    np.divide(rows, largest, out=rows, where=largest > 0)  # This keeps the squares in range.
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1)[:, None]
    return rows
