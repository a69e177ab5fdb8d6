"""What each metric and option costs, beside scikit-learn and beside our own plain run."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors

import dbscan
import synthetic
from measuring import Measurement, measure_apart
from settings import Settings
from tables import milliseconds, print_table, ratio
from workloads import EARTH_RADIUS, Workload

Call = Callable[[], np.ndarray]

MIN_PTS = 10
NORMS = {"manhattan": 1, "chebyshev": np.inf, "minkowski": 3}


def suite(settings: Settings) -> None:
    _beside_scikit_learn(settings)
    _beside_plain(settings)


def _ours(points: Any, eps: float, **options: Any) -> Call:
    return partial(dbscan.cluster, points, eps, MIN_PTS, **options)


def _norm_options(metric: str, eps: float) -> dict[str, Any]:
    """Options whose 3-D ball has the volume of the Euclidean ball of radius `eps`."""
    p = NORMS[metric]
    like_eps = eps * np.cbrt(synthetic.ball_volume(3) / synthetic.ball_volume(3, p))
    return {"eps": like_eps, "metric": metric} | ({"p": p} if metric == "minkowski" else {})


def _wide_cases(rows: int) -> Iterator[tuple[str, np.ndarray, dict[str, Any], dict[str, Any]]]:
    """A norm's options on wide rows, and the plain ones; in both, about half the rows are core."""

    def half_core(points: np.ndarray, p: float) -> float:
        apart = np.sort(cdist(points[:30], points, "minkowski", p=p))
        return float(np.median(apart[:, MIN_PTS - 1]))

    rng = np.random.default_rng(10)
    dense = synthetic.embeddings(rows, 384).astype(np.float64)
    sparse = np.where(dense > np.quantile(dense, 0.9), rng.exponential(size=dense.shape), 0)
    for kind, points, metric, p in (
        ("384 columns", dense, "manhattan", 1),
        ("384 columns", dense, "chebyshev", np.inf),
        ("384 columns", dense, "minkowski", 1.5),
        ("384 sparse columns", sparse, "minkowski", 1.5),
    ):
        options = {"eps": half_core(points, p), "metric": metric}
        options |= {"p": p} if metric == "minkowski" else {}
        yield f"{metric}, {kind}", points, options, {"eps": half_core(points, 2)}


def _on_spheres(rows: int) -> dict[str, Workload]:
    places = synthetic.blobs(rows, 2) - 50
    angle = np.radians(100 / np.sqrt(rows))
    geo = Workload(places, angle * EARTH_RADIUS, MIN_PTS, "geo")
    directions = geo.as_euclidean().points * np.random.default_rng(8).uniform(1, 2, (rows, 1))
    return {
        "cosine": Workload(directions, 1 - np.cos(angle), MIN_PTS, "cosine"),
        "geo": geo,
        "haversine": Workload(np.radians(places), angle, MIN_PTS, "haversine"),
    }


def _scikit_learn_pairs(settings: Settings) -> Iterator[tuple[str, Call, Call]]:
    rows = settings.rows(200_000)
    points, eps = synthetic.blobs(rows, 3), 40 / np.cbrt(rows)
    model = partial(DBSCAN, min_samples=MIN_PTS, n_jobs=-1)

    for metric in NORMS:
        options = _norm_options(metric, eps)
        yield metric, _ours(points, **options), partial(model(**options).fit_predict, points)
    for name, wide, options, _ in _wide_cases(settings.rows(3_000)):
        yield name, _ours(wide, **options), partial(model(**options).fit_predict, wide)
    for metric, workload in _on_spheres(rows).items():
        call = _ours(workload.points, workload.eps, metric=metric)
        yield metric, call, partial(_scikit_learn_mapped, workload)

    weights = np.random.default_rng(9).uniform(0.5, 1.5, rows)
    theirs = partial(model(eps).fit_predict, points, sample_weight=weights)
    yield "weights", _ours(points, eps, weights=weights), theirs

    few = points[: settings.rows(6_000)]
    for name, distances, reach in (
        ("precomputed, dense", cdist(few, few), 3 * eps),
        ("precomputed, sparse", _sorted_graph(points, eps), eps),
    ):
        theirs = partial(model(reach, metric="precomputed").fit_predict, distances)
        yield name, _ours(distances, reach, metric="precomputed"), theirs


def _scikit_learn_mapped(workload: Workload) -> np.ndarray:
    """Cosine and haversine by way of unit vectors, which lets it use its kd-tree."""
    points, eps, min_pts, _ = workload.as_euclidean()
    return DBSCAN(eps, min_samples=min_pts, n_jobs=-1).fit_predict(points)


def _sorted_graph(points: np.ndarray, eps: float) -> Any:
    """Rows in order of distance, with the diagonal: the form that scikit-learn reads fastest."""
    search = NearestNeighbors(radius=eps, n_jobs=-1).fit(points)
    return search.radius_neighbors_graph(points, mode="distance", sort_results=True)


def _beside_scikit_learn(settings: Settings) -> None:
    wrong = []

    def rows() -> Iterator[list[str]]:
        for name, *calls in _scikit_learn_pairs(settings):
            ours, theirs = (measure_apart(call, settings.budget / 2) for call in calls)
            differing = np.count_nonzero(ours.result != theirs.result)
            if differing:
                wrong.append(name)
            yield [
                *(name, f"{len(ours.result):,}"),
                *(milliseconds(ours.seconds), milliseconds(theirs.seconds)),
                ratio(theirs.seconds, ours.seconds),
                f"**{differing:,} differ**" if differing else "equal",
            ]

    print_table(("Option", "Rows", "Our ms", "scikit-learn ms", "Speed-up", "Labels"), rows())
    if wrong:
        raise SystemExit(f"Our labels differ from scikit-learn's with {', '.join(wrong)}")


def _plain_pairs(settings: Settings) -> Iterator[tuple[str, Call, Call]]:
    rows = settings.rows(1_000_000)
    points, eps = synthetic.blobs(rows, 3), 40 / np.cbrt(rows)
    plain = _ours(points, eps)
    rng = np.random.default_rng(9)

    for metric in NORMS:
        yield metric, _ours(points, **_norm_options(metric, eps)), plain
    for name, options in {
        "period": {"period": 100.0},
        "weights": {"weights": rng.uniform(0.5, 1.5, rows)},
        "weights, some negative": {"weights": rng.normal(1, 1, rows)},
        'border="nearest"': {"border": "nearest"},
        'border="noise"': {"border": "noise"},
        "min_cluster_size": {"min_cluster_size": 100},
        "progress": {"progress": float},
    }.items():
        yield name, _ours(points, eps, **options), plain

    with_gaps = np.where(rng.random((rows, 1)) < 0.01, np.nan, points)
    yield 'nan="noise"', _ours(with_gaps, eps, nan="noise"), plain
    # The third column becomes the time, with a cylinder of the ball's volume.
    flat, times = points[:, :2].copy(), points[:, 2].copy()
    yield "times", _ours(flat, eps, times=times, time_eps=eps * 2 / 3), plain

    # The plain run gets the groups side by side, so it finds the same neighbours.
    for count, members in ((4, points), (rows // 10, rng.normal(0, eps / 4, (rows, 3)))):
        groups = rng.integers(0, count, rows)
        shifts = 2 * np.ptp(members) * np.column_stack(np.unravel_index(groups, (50, 50, 50)))
        yield f"{count:,} groups", _ours(members, eps, groups=groups), _ours(members + shifts, eps)

    for metric, workload in _on_spheres(rows).items():
        mapped = workload.as_euclidean()
        call = _ours(workload.points, workload.eps, metric=metric)
        yield metric, call, _ours(mapped.points, mapped.eps)

    for name, wide, options, plain_options in _wide_cases(settings.rows(15_000)):
        yield name, _ours(wide, **options), _ours(wide, **plain_options)


def _beside_plain(settings: Settings) -> None:
    @cache
    def time_once(call: Call) -> Measurement:
        return measure_apart(call, settings.budget / 2)

    def rows() -> Iterator[list[str]]:
        for name, *calls in _plain_pairs(settings):
            run, plain = map(time_once, calls)
            yield [
                *(name, milliseconds(run.seconds), milliseconds(plain.seconds)),
                ratio(run.seconds, plain.seconds),
                *(f"{run.megabytes:,.0f}", f"{plain.megabytes:,.0f}"),
                *(f"{np.mean(run.result < 0):.0%}", f"{np.mean(plain.result < 0):.0%}"),
            ]

    header = ("Option", "ms", "Plain ms", "Cost", "MB", "Plain MB", "Noise", "Plain noise")
    print_table(header, rows())
