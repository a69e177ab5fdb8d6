"""Discrete rows, on which many pairs lie exactly at eps."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dbscan
import reference
from comparing import assert_exact, assert_gives, run_python

# Each kind of rows, with an eps in steps.
KINDS = {
    "counts": (lambda rng: rng.poisson(3, (400, 4)), 1),
    "ratings": (lambda rng: rng.integers(1, 6, (400, 6)), 2),
    "flags": (lambda rng: (rng.random((400, 24)) < 0.1).astype(int), 1),
}


def whole_number_reference(points, eps, min_pts, p, period):
    """The result by integer arithmetic, which has no rounding to argue about."""
    differences = np.abs(points[:, None] - points[None]).astype(np.int32)
    if period:
        differences = np.minimum(differences % period, period - differences % period)
    apart = (np.arange(differences.max() + 1) ** p)[differences].sum(axis=2)
    return reference.fit(apart, eps**p, min_pts, metric="precomputed")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(("step", "period"), [(1, None), (0.1, None), (0.5, 2.5), (1, 4.5)])
def test_ties_in_each_norm(rng, kind, metric, step, period):
    make, eps = KINDS[kind]
    result = assert_exact(make(rng) * step, eps * step, 4, metric=metric, period=period)
    assert result.core.any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("p", [3, 8])
@pytest.mark.parametrize(("step", "period"), [(1, None), (0.5, 5)])
def test_minkowski_ties(rng, kind, p, step, period):
    make, eps = KINDS[kind]
    points = make(rng)
    expected = whole_number_reference(points, eps, 4, p, period)
    assert expected.core.any()
    options = {"metric": "minkowski", "p": p, "period": period and period * step}
    assert_gives(expected, points * step, eps * step, 4, **options)


@pytest.mark.parametrize("p", [1.5, 2.5, 3, 7.5])
@pytest.mark.parametrize("step", [1, 0.1])
def test_minkowski_core_points_agree_with_k_distances_at_every_tie(rng, p, step):
    points = rng.poisson(3, (500, 4)) * step
    options = {"metric": "minkowski", "p": p}
    distances = dbscan.k_distances(points, 6, **options)
    for eps in np.unique(distances[distances > 0])[:8]:
        assert_array_equal(dbscan.fit(points, eps, 6, **options).core, distances <= eps)


def test_results_do_not_depend_on_the_c_librarys_choice_of_code():
    """glibc picks its sine and its power by the CPU, and the versions round differently."""
    script = """
        import hashlib
        import numpy as np
        import dbscan

        points = np.random.default_rng(0).random((2000, 2))
        results = [dbscan.k_distances(points, 3, metric=metric) for metric in ("haversine", "geo")]
        results += [dbscan.k_distances(points, 3, metric="minkowski", p=p) for p in (1.5, 3, 7.3)]
        for eps in np.arange(27_400, 27_600) * 1e-5:
            results.append(dbscan.cluster([[0, 0], [0, eps]], eps, 2, metric="haversine"))
        print(hashlib.sha256(np.concatenate(results).tobytes()).hexdigest())
    """
    tunables = "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"
    assert run_python(script) == run_python(script, GLIBC_TUNABLES=tunables)
