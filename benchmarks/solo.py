"""Suites that time our library alone: awkward inputs, dimensions and sheer size."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import synthetic
from contestants import Adapter, ours
from measuring import RunError, in_fresh_process, measure
from settings import Settings
from tables import figure, milliseconds, print_table
from workloads import Workload, dimension_series, memory_bound

Builders = dict[str, Callable[[], Workload]]
Suite = Callable[[Settings], Builders]
Bound = Callable[[int, int], float]

HEADER = ("Workload", "Rows x columns", "ms", "ns a point", "MB", "Bound MB", "Clusters", "Noise")


def even(rows: int, dims: int, neighbours: float = 8, min_pts: int = 5) -> Workload:
    """Uniform points at one a unit of volume, with about so many neighbours each."""
    points = synthetic.uniform(rows, dims, side=rows ** (1 / dims))
    return Workload(points, (neighbours / synthetic.ball_volume(dims)) ** (1 / dims), min_pts)


def _cliffs_in(dims: int, rows: int) -> Builders:
    plain = partial(even, rows, dims)
    rng = np.random.default_rng(7)

    def changed(change: Callable[[np.ndarray], np.ndarray]) -> Callable[[], Workload]:
        def build() -> Workload:
            workload = plain()
            return workload._replace(points=change(workload.points))

        return build

    def with_outliers(points: np.ndarray) -> np.ndarray:
        points[:10] *= np.logspace(3, 30, 10)[:, None]
        return points

    def lattice() -> Workload:
        side = int(np.ceil(rows ** (1 / dims)))
        points = np.column_stack(np.unravel_index(np.arange(rows), (side,) * dims))
        return Workload(points.astype(np.float64), 1.0, dims + 1)

    return {
        "plain": plain,
        "far-outliers": changed(with_outliers),
        "heavy-tails": changed(lambda points: 10 * rng.standard_cauchy(points.shape)),
        "one-place": changed(np.ones_like),
        "1000-places": changed(lambda points: rng.choice(points[:1_000], rows)),
        "half-repeats": changed(lambda points: points * (np.arange(rows) % 2)[:, None]),
        "lattice": lattice,
        "sorted": changed(lambda points: points[points[:, 0].argsort()]),
        "line": changed(lambda points: np.indices(points.shape)[0] / 8),
        "eps-tiny": partial(plain, 1e-12),
        "eps-1000-neighbours": partial(plain, 1_000),
        "eps-past-the-data": partial(plain, rows * 10.0**dims),
        "min-pts-1": partial(plain, min_pts=1),
        "min-pts-100": partial(plain, 100, 100),
        "min-pts-10000-none-core": partial(plain, min_pts=10_000),
        "min-pts-10000": partial(plain, 10_000, 10_000),
    }


def cliffs(settings: Settings) -> Builders:
    return {
        f"{name}-{dims}d": build
        for dims, rows in ((2, 1_000_000), (3, 1_000_000), (8, 100_000))
        for name, build in _cliffs_in(dims, settings.rows(rows)).items()
    }


def dimensions(settings: Settings) -> Builders:
    return dimension_series(settings.rows(100_000))


def scale(settings: Settings) -> Builders:
    powers = range(3, 6) if settings.quick else range(4, 9)
    return {f"1e{power}": partial(even, 10**power, 2) for power in powers}


def wide(settings: Settings) -> Builders:
    rows = settings.rows(500_000)
    return {
        "embed-768d": lambda: Workload(synthetic.embeddings(rows, 768), 0.1, 5, "cosine"),
        "isotropic-768d": lambda: Workload(synthetic.near_duplicates(rows, 768), 0.1, 2, "cosine"),
    }


def run(
    suite: Suite, settings: Settings, adapter: Adapter = ours, bound: Bound = memory_bound
) -> None:
    names = settings.choose(suite(settings))
    failures = []

    def rows() -> Iterator[list[str]]:
        for name in names:
            try:
                yield [name, *in_fresh_process(_time_case, suite, name, settings, adapter, bound)]
            except RunError as error:
                failures.append(name)
                yield [name, "", f"**{error}**", *[""] * (len(HEADER) - 3)]

    print_table(HEADER, rows())
    if failures:
        raise SystemExit(f"No result for {', '.join(failures)}")


def _time_case(
    suite: Suite, name: str, settings: Settings, adapter: Adapter, bound: Bound
) -> list[str]:
    """The input is built here, because it can be too large to pass between processes."""
    workload = suite(settings)[name]()
    adapter(workload.head(100))
    seconds, megabytes, labels = measure(
        partial(adapter, workload), settings.budget / 2, settings.cap
    )
    rows, dims = workload.points.shape
    return [
        f"{rows:,} x {dims}",
        milliseconds(seconds),
        figure(seconds / rows * 1e9),
        f"{megabytes:,.0f}",
        f"{bound(rows, dims):,.0f}",
        f"{labels.max() + 1:,}",
        f"{np.mean(labels < 0):.0%}",
    ]
