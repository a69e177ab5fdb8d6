"""The `scale` option."""

import pickle

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dbscan
import reference
from comparing import assert_mixed, blobs

LENGTHS = np.array([1000, 0.3, 1])
POINTS = blobs(np.random.default_rng(0), 300, 3) * LENGTHS
NEW = POINTS + np.random.default_rng(1).normal(0, 0.3, POINTS.shape) * LENGTHS


@pytest.mark.parametrize(
    ("eps", "options"), [(0.6, {}), (0.9, {"metric": "manhattan"}), (1e-3, {"metric": "cosine"})]
)
def test_it_is_clustering_the_quotients(eps, options):
    result = pickle.loads(pickle.dumps(dbscan.fit(POINTS, eps, 5, scale=LENGTHS, **options)))
    both = np.vstack([POINTS, NEW]) / LENGTHS
    expected = reference.cluster(both, eps, 5, guests=len(NEW), **options)
    assert_mixed(result)
    assert_array_equal(np.append(result.labels, result.predict(NEW)), expected)
    assert_array_equal(result.points, POINTS)


def test_the_period_is_in_the_units_of_the_points():
    points = [[1, 0], [99, 0], [50, 0]]
    options = {"period": [100, None], "scale": [4, None]}
    assert dbscan.cluster(points, 0.6, 2, **options).tolist() == [0, 0, -1]


def test_std_leaves_out_ignored_rows_and_constant_columns():
    points = np.vstack([np.column_stack([POINTS, np.full(300, 0.1)]), [np.nan] * 4, [1e9] * 4])
    weights = np.append(np.ones(301), np.nan)
    result = dbscan.fit(points, 0.15, 5, scale="std", weights=weights, nan="noise")
    assert_mixed(result)
    assert_array_equal(result.labels[:300], reference.cluster(POINTS / POINTS.std(0), 0.15, 5))
    assert_array_equal(result.predict(points[:9]), result.labels[:9])


def test_std_does_not_depend_on_the_order_of_the_rows(rng):
    lattice = np.argwhere(rng.random((20, 20)) < 0.45) * [0.1, 7]
    distances = dbscan.k_distances(lattice, 3, scale="std")
    for order in (rng.permutation(len(lattice)) for _ in range(8)):
        assert_array_equal(dbscan.k_distances(lattice[order], 3, scale="std"), distances[order])


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_std_at_the_limits_of_float64(unit):
    assert dbscan.cluster(np.array([0, 1, 9]) * unit, 0.3, 2, scale="std").tolist() == [0, 0, -1]


def test_nanoseconds_beside_metres():
    times = 1_700_000_000 * 10**9 + np.array([0, 10**9 + 1, 10**17 + 1])
    frame = pd.DataFrame({"t": times, "x": 0.5})
    assert dbscan.cluster(frame, 0.5, 2, scale=[60e9, 1]).tolist() == [0, 0, -1]


def test_lengths_with_the_names_of_the_columns_must_be_in_their_order():
    frame = pd.DataFrame({"age": [30, 31], "pay": [1000, 2000]})
    assert dbscan.cluster(frame, 3, 2, scale=frame.std()).tolist() == [0, 0]
    for scale in (frame.std()[::-1], pd.Series({"Pay": 500, "age_years": 5})):
        with pytest.raises(ValueError, match="in another order"):
            dbscan.cluster(frame, 3, 2, scale=scale)


def test_choosing_eps():
    quotients = POINTS / LENGTHS
    assert_allclose(dbscan.k_distances(POINTS, 5, scale=LENGTHS), dbscan.k_distances(quotients, 5))
    assert dbscan.suggest_eps(POINTS, 5, scale=LENGTHS) == dbscan.suggest_eps(quotients, 5)
    assert repr(dbscan.sweep(POINTS, [1], 5, scale=LENGTHS)) == repr(
        dbscan.sweep(quotients, [1], 5)
    )


def test_the_estimator():
    model = pickle.loads(pickle.dumps(dbscan.DBSCAN(0.15, scale="std").fit(POINTS)))
    result = dbscan.fit(POINTS, 0.15, 5, scale="std")
    assert_array_equal(model.labels_, result.labels)
    assert_array_equal(model.predict(NEW), result.predict(NEW))
    assert_array_equal(model.components_, POINTS[result.core])
    with pytest.raises(ValueError, match="scale needs dense input"):
        dbscan.DBSCAN(metric="canberra", scale="std").fit(POINTS)


def test_dask():
    lazy = da.from_array(POINTS, chunks=(70, 3))
    with dask.config.set({"dbscan.part-rows": 60}, scheduler="synchronous"):
        labels = dbscan.cluster(lazy, 0.6, 5, scale=LENGTHS, period=LENGTHS * 9).compute()
    assert_array_equal(labels, reference.cluster(POINTS / LENGTHS, 0.6, 5, period=9))
    with pytest.raises(ValueError, match="scale 'std' is not supported"):
        dbscan.cluster(lazy, 0.6, 5, scale="std")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "max"}, "must be 'std' or a length"),
        ({"scale": [1, 0, 1]}, "positive lengths"),
        ({"scale": [1, np.inf, 1]}, "finite lengths"),
        ({"scale": [1, 2]}, "2 lengths but points has 3 columns"),
        ({"scale": 1e-308}, "overflows"),
        ({"scale": "std", "period": 5}, "cannot be 'std' with a period"),
        ({"scale": "std", "metric": "geo"}, "only the unit of height"),
        ({"scale": 2, "metric": "precomputed"}, "no meaning"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        dbscan.cluster(POINTS, 1, 5, **options)
