"""Test data, and comparisons with the reference on every path of the engine."""

import functools
import os
import subprocess
import sys
import textwrap
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal

import dbscan
import reference


def capped_at(instruction_set):
    return mock.patch.dict(os.environ, DBSCAN_SIMD=instruction_set)


@functools.cache
def instruction_sets():
    """Those that this CPU has, best first."""
    x86 = ["avx512", "avx2", "sse2"]
    best = dbscan.instruction_set()
    return x86[x86.index(best) :] if best in x86 else [best]


def assert_gives(expected, points, eps, min_pts, *, thread_counts=(1, 3), **options):
    for instruction_set in instruction_sets():
        for threads in thread_counts:
            with capped_at(instruction_set):
                result = dbscan.fit(points, eps, min_pts, threads=threads, **options)
            path = f"{instruction_set}, {threads} threads"
            assert_array_equal(result.core, expected.core, f"core flags on {path}")
            assert_array_equal(result.labels, expected.labels, f"labels on {path}")
    return result


def assert_exact(points, eps, min_pts, **options):
    """Return our result, once it has matched the reference on every path."""
    expected = reference.fit(points, eps, min_pts, **options)
    return assert_gives(expected, points, eps, min_pts, **options)


def assert_mixed(result):
    """Guard against data so easy that the comparison shows nothing."""
    assert result.n_clusters > 1
    assert set(result.kind) == {"core", "border", "noise"}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def a_hair_off(rng, rows):
    """Factors on both sides of 1, from a rounding of float64 to a few of float32."""
    return 1 + rng.choice([-1, 1], (rows, 1)) * 10 ** rng.uniform(-17, -5, (rows, 1))


def assert_close_calls_go_both_ways(result):
    assert 0.05 < result.core.mean() < 0.98


def blobs(rng, rows, dims):
    """Blobs of unequal density, each of at most three dimensions, among scattered points."""
    which = rng.integers(6, size=rows)
    flat = rng.normal(size=(rows, 3)) * rng.uniform(0.5, 1.5, 6)[which, None]
    points = rng.uniform(-10, 10, (6, dims))[which] + flat @ rng.normal(size=(3, dims)) / 2
    points += rng.normal(0, 0.02, points.shape)
    scattered = rng.random(rows) < 0.1
    points[scattered] = rng.uniform(-12, 12, (scattered.sum(), dims))
    return points


def typical_eps(points, min_pts, metric="euclidean", **options):
    """An eps at which about half of the points are core. It is the distance of a real pair."""
    points = reference.table(points)
    # With eps = 0.5, the reference does not scale its distances.
    apart, _ = reference.distances(points[:31], points, 0.5, metric, **options)
    eps = np.sort(np.sort(apart)[:, min(min_pts, len(points)) - 1])[len(apart) // 2]
    if metric in ("geo", "haversine"):
        eps = 2 * np.arcsin(min(eps / 2, 1)) * (reference.EARTH_RADIUS if metric == "geo" else 1)
        eps *= 1 + 1e-11  # Clear of the rounding of a sine.
    p = options.get("p", 2)
    if p not in (1, 2, np.inf):  # Such powers are exact only up to rounding.
        eps = eps ** (1 / p) * 1.0001
    return float(eps) or 0.5


def run_python(script, **environment):
    """Run a script in a fresh interpreter, and return what it prints."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
