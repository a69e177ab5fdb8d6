"""Every metric with every option, against the reference."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

import dbscan
import reference
from comparing import assert_exact, assert_gives, blobs, typical_eps

NORMS = ["euclidean", "manhattan", "chebyshev", "minkowski"]
METRICS = [*NORMS, "cosine", "geo", "haversine"]
BORDERS = ["first", "noise", "nearest"]


def draw_points(rng, rows, dims, metric):
    """Return points and the options that shape distance. Off the globe, distances often tie."""
    options = {"metric": metric}
    on_sphere = metric in ("geo", "haversine")
    points = blobs(rng, rows, 2 if on_sphere else dims)
    if on_sphere:
        points = np.clip(points * [10, 20], [-90, -180], [90, 180])
        return points if metric == "geo" else np.radians(points), options
    if rng.random() < 0.5:
        points = np.round(points * 2) / 2
    if metric == "minkowski":
        options["p"] = rng.choice([1, 1.5, 2, 3, np.inf])
    if metric == "cosine":
        points[rng.random(rows) < 0.03] = 0
    elif rng.random() < 0.4:
        lengths = rng.choice([None, 1.0, 7.0, 12.3], dims).tolist()
        options["period"] = lengths if rng.random() < 0.7 else 9.0
    return points, options


def draw_options(rng, rows):
    options = {"border": rng.choice(BORDERS), "min_cluster_size": rng.choice([1, 1, 4, 12])}
    if rng.random() < 0.4:
        choices = [[0.1, 0.3, 0.7, 1.9], [0, 1, 2], [-1, 0.5, 1, 3], [1e17, -1e17, 1, 1, 1, 1, 1]]
        options["weights"] = rng.choice(choices[rng.integers(4)], rows).astype(float)
    if rng.random() < 0.4:
        ticks = rng.integers(8, size=rows)
        options["times"], unit = (ticks * 0.1, 0.1) if rng.random() < 0.5 else (ticks + 2**60, 1)
        options["time_eps"] = unit * rng.choice([0, 2, 5])
    if rng.random() < 0.4:
        options["groups"] = rng.integers(-1, rng.choice([1, 2, 30]), rows) * 2**40
    return options


def spoil(rng, *columns):
    for values in columns:
        if values is not None and values.dtype.kind == "f" and values.size:
            values.flat[rng.integers(values.size, size=2)] = rng.choice([np.nan, np.inf, -np.inf])


def of_rows(options, rows):
    return {
        name: value[rows] if name in ("weights", "times", "groups") else value
        for name, value in options.items()
    }


def per_point(options):
    return {name: options[name] for name in ("times", "groups") if name in options}


def check_fit_and_predict(seed, rows, dims, metric):
    rng = np.random.default_rng(seed)
    guests = 20
    points, options = draw_points(rng, rows + guests, dims, metric)
    min_pts = int(rng.choice([1, 2, 4, 9]))
    eps = typical_eps(points, max(min_pts, 2) * rng.choice([1, 3]), **options)
    options |= draw_options(rng, rows + guests)
    if rng.random() < 0.3:
        options["nan"] = "noise"
        spoil(rng, points, options.get("weights", np.empty(0))[:rows], options.get("times"))
    both = reference.fit(points, eps, min_pts, guests=guests, **options)

    old, new = of_rows(options, slice(rows)), of_rows(options, slice(rows, None))
    expected = reference.Result(both.labels[:rows], both.core[:rows])
    result = assert_gives(expected, points[:rows], eps, min_pts, **old)
    assert_array_equal(result.predict(points[rows:], **per_point(new)), both.labels[rows:])
    # New points have no weights, and one zero row cannot be told from another.
    known = np.isfinite(old.get("weights", np.ones(rows)))
    known &= points[:rows].any(axis=1) | (metric != "cosine")
    again = result.predict(points[:rows], **per_point(old))
    assert_array_equal(again[known], result.labels[known])


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    rows=st.sampled_from([0, 1, 5, 40, 64, 65, 130, 300]),
    dims=st.sampled_from([1, 2, 3, 4, 5, 8, 16, 33, 64]),
)
def test_options_in_combination(metric, seed, rows, dims):
    check_fit_and_predict(seed, rows, dims, metric)


@settings(max_examples=120)
@given(
    points=arrays(
        np.int8,
        st.tuples(st.integers(0, 40), st.integers(1, 5)),
        elements=st.integers(-3, 3),
        fill=st.nothing(),
    ),
    eps=st.sampled_from([0.5, 1, 2**0.5, 3**0.5, 2, 3]),
    min_pts=st.integers(1, 6),
    metric=st.sampled_from(["euclidean", "manhattan", "chebyshev", "cosine"]),
    border=st.sampled_from(BORDERS),
)
def test_small_lattices(points, eps, min_pts, metric, border):
    assert_exact(points, eps, min_pts, metric=metric, border=border)


@settings(max_examples=120)
@given(
    points=arrays(
        np.float64,
        st.tuples(st.integers(0, 12), st.sampled_from([1, 2, 4, 30])),
        elements=st.floats(allow_nan=False, allow_infinity=False),
    ),
    eps=st.floats(0, exclude_min=True, allow_infinity=False),
    min_pts=st.integers(1, 4),
    metric=st.sampled_from(["euclidean", "manhattan", "chebyshev"]),
)
def test_any_finite_floats(points, eps, min_pts, metric):
    assert_exact(points, eps, min_pts, metric=metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dims", [2, 6])
def test_options_do_not_depend_on_threads(metric, dims):
    rng = np.random.default_rng([dims, METRICS.index(metric)])
    points, options = draw_points(rng, 12_000, dims, metric)
    eps = typical_eps(points, 20, **options)
    options |= draw_options(rng, len(points))
    alone = dbscan.fit(points, eps, 6, threads=1, **options)
    assert_gives(alone, points, eps, 6, thread_counts=[5], **options)


@settings(max_examples=150)
@given(seed=st.integers(0, 2**32), rows=st.integers(1, 80), as_graph=st.booleans())
def test_precomputed_in_combination(seed, rows, as_graph):
    """The distances are asymmetric, and full of ties and zeros."""
    rng = np.random.default_rng(seed)
    guests = 10
    apart = rng.integers(rows + 5, size=(rows + guests, rows + guests)).astype(np.float32)
    apart[rng.random(apart.shape) < 0.3] = 999
    np.fill_diagonal(apart, 0)
    options = draw_options(rng, len(apart)) | {"metric": "precomputed"}
    min_pts = int(rng.choice([1, 3, 5]))
    both = reference.fit(apart, 5, min_pts, guests=guests, **options)

    filled = apart[:rows, :rows] < 999 if as_graph else apart[:rows, :rows] > 0
    assume(np.triu(filled, 1).any() == np.tril(filled, -1).any())  # One triangle is refused.
    fitted, to_guests = apart[:rows, :rows], apart[:rows, rows:].T
    if as_graph:
        fitted, to_guests = (
            sparse.coo_array((block[kept], kept.nonzero()), shape=block.shape)
            for block, kept in [
                (fitted, (fitted < 999) & ~np.eye(rows, dtype=bool)),
                (to_guests, to_guests < 999),
            ]
        )
    old, new = of_rows(options, slice(rows)), of_rows(options, slice(rows, None))
    expected = reference.Result(both.labels[:rows], both.core[:rows])
    result = assert_gives(expected, fitted, 5, min_pts, **old)
    assert_array_equal(result.predict(to_guests, **per_point(new)), both.labels[rows:])
