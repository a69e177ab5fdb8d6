"""The named inputs of the race: points, with the parameters to cluster them by."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

import synthetic

EARTH_RADIUS = 6_371_008.8


class Workload(NamedTuple):
    points: np.ndarray
    eps: float
    min_pts: int
    metric: str = "euclidean"

    def head(self, rows: int) -> Self:
        return self._replace(points=self.points[:rows])

    def as_euclidean(self) -> "Workload":
        """The same neighbours under the Euclidean metric, which is all that most peers have."""
        match self.metric:
            case "euclidean":
                return self
            case "cosine":
                lengths = np.sqrt(np.einsum("ij,ij->i", self.points, self.points))
                points, eps = self.points / lengths[:, None], np.sqrt(2 * self.eps)
            case "geo":
                in_radians = np.radians(self.points), self.eps / EARTH_RADIUS
                return Workload(*in_radians, self.min_pts, "haversine").as_euclidean()
            case "haversine":
                latitude, longitude = self.points.T
                ring = np.cos(latitude)
                axes = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
                points, eps = np.column_stack(axes), 2 * np.sin(self.eps / 2)
            case _:
                raise ValueError(f"metric={self.metric!r} has no Euclidean form")
        return self._replace(points=points, eps=float(eps), metric="euclidean")

    @property
    def euclidean_dims(self) -> int:
        return self.head(1).as_euclidean().points.shape[1]


def memory_bound(rows: int, dims: int) -> float:
    """The megabytes that a call may use beyond its input."""
    return rows * (32 + 8 * dims) / 1e6 + 16


def catalogue(data: Path | None) -> dict[str, Callable[[], Workload]]:
    """Each workload's builder. One whose file is not in `data` raises FileNotFoundError."""

    def real(name: str, dtype: type) -> np.ndarray:
        if data is None:
            raise FileNotFoundError(f"it needs {name}.npz in a folder given by --data")
        with np.load(data / f"{name}.npz") as archive:
            return archive["points"].astype(dtype)

    blobs, uniform = synthetic.blobs, synthetic.uniform
    return {
        "tiny-2d": lambda: Workload(blobs(1_000, 2, centres=5), 1.0, 5),
        "small-2d": lambda: Workload(blobs(20_000, 2, centres=20), 0.5, 10),
        "blobs-2d": lambda: Workload(blobs(1_000_000, 2), 0.1, 10),
        "dense-2d": lambda: Workload(blobs(1_000_000, 2), 1.0, 100),
        "uniform-2d": lambda: Workload(uniform(1_000_000, 2, side=1_000), 1.2, 5),
        "blobs-3d": lambda: Workload(blobs(1_000_000, 3), 0.4, 10),
        "uniform-3d": lambda: Workload(uniform(1_000_000, 3, side=100), 1.0, 5),
        "autzen": lambda: Workload(real("autzen", np.float64), 4.0, 10),
        "coffee": lambda: Workload(real("coffee", np.float32), 3.0, 50),
        "geonames": lambda: Workload(real("geonames", np.float64), 20_000.0, 10, "geo"),
        "blobs-5d": lambda: Workload(blobs(300_000, 5), 1.2, 10),
        "blobs-8d": lambda: Workload(blobs(200_000, 8), 2.5, 10),
        "shuttle": lambda: Workload(real("shuttle", np.float64), 4.0, 10),
        "blobs-16d": lambda: Workload(blobs(100_000, 16), 4.5, 10),
        "letter": lambda: Workload(real("letter", np.float64), 3.0, 10),
        "blobs-64d": lambda: Workload(blobs(50_000, 64), 12.0, 10),
        "embed-384d": lambda: Workload(synthetic.embeddings(50_000, 384), 0.1, 5, "cosine"),
        "mnist": lambda: Workload(real("mnist", np.float32), 1_200.0, 5),
        "isotropic-768d": lambda: Workload(
            synthetic.near_duplicates(20_000, 768), 0.1, 2, "cosine"
        ),
        "sentences": lambda: Workload(real("sentences", np.float32), 0.2, 3, "cosine"),
        "tracks": lambda: Workload(synthetic.tracks(500_000), 15.0, 20, "geo"),
        "scan": lambda: Workload(synthetic.scan(260_000), 0.3, 10),
        "halos": lambda: Workload(synthetic.halos(1_000_000), 0.2, 5),
        "table-12d": lambda: Workload(synthetic.correlated_table(100_000), 0.4, 10),
    }


def large_blobs() -> Workload:
    """This is not in the catalogue, which is what the peers race on."""
    return Workload(synthetic.blobs(10_000_000, 2), 0.03, 10)


def dimension_series(rows: int) -> dict[str, Callable[[], Workload]]:
    """Clustered and unclustered points in 8 to 64 dimensions."""
    return {
        f"{kind}-{dims}d": partial(_half_core, generate, rows, dims)
        for kind, generate in (
            ("blobs", synthetic.blobs),
            ("uniform", partial(synthetic.uniform, side=100)),
        )
        for dims in (8, 12, 16, 24, 32, 64)
    }


def _half_core(generate: Callable[[int, int], np.ndarray], rows: int, dims: int) -> Workload:
    """Chooses the eps at which half of a sample of the rows are core."""
    points, min_pts = generate(rows, dims), 10
    k_distances = [
        np.partition(np.linalg.norm(points - point, axis=1), min_pts - 1)[min_pts - 1]
        for point in points[:30]
    ]
    return Workload(points, float(np.median(k_distances)), min_pts)
