"""A third column under "geo"."""

import dask
import dask.array as da
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dbscan
import reference
from comparing import assert_exact, assert_mixed, blobs

GEO = {"metric": "geo"}
QUAKES = blobs(np.random.default_rng(0), 600, 3) * [0.01, 0.01, 1000] + [-20, 180, 15_000]


@pytest.mark.parametrize("border", ["first", "nearest"])
def test_heights_count(border):
    result = assert_exact(QUAKES, 700, 5, border=border, **GEO)
    assert_mixed(result)
    assert result.n_noise > dbscan.fit(QUAKES[:, :2], 700, 5, **GEO).n_noise
    assert_array_equal(result.predict(QUAKES), result.labels)
    assert_allclose(result.table().centre[0, 2], result.points_of(0)[:, 2].mean())


def test_equal_heights_change_no_bit():
    places = np.vstack([QUAKES[:, :2], -QUAKES[:1, :2] * [1, -1] + [0, 180]])
    raised = np.column_stack([places, np.full(len(places), 8848.0)])
    for min_pts in (5, len(places)):
        flat = dbscan.k_distances(places, min_pts, **GEO)
        assert_array_equal(dbscan.k_distances(raised, min_pts, **GEO), flat)


@pytest.mark.parametrize(("eps", "joined"), [(3e7, False), (6e7, True), (1e300, True)])
def test_heights_beyond_the_size_of_the_earth(eps, joined):
    assert assert_exact([[0, 0, 0], [0, 0, 3.6e7]], eps, 2, **GEO).n_clusters == joined


def test_depth_in_km_needs_a_scale():
    frame = pd.DataFrame(QUAKES / [1, 1, 1000], columns=["lat", "lon", "depth_km"])
    with pytest.raises(ValueError, match=r"give scale the lengths 1, 1, 0\.001"):
        dbscan.cluster(frame, 700, 5, **GEO)
    result = dbscan.fit(frame, 700, 5, scale=[1, 1, 0.001], **GEO)
    assert_array_equal(result.labels, reference.cluster(QUAKES, 700, 5, **GEO))
    assert result.table().high[0, 2] == frame["depth_km"][result.labels == 0].max()


@pytest.mark.parametrize("name", ["time", "speed", "vehicle_id"])
def test_a_third_column_that_is_no_height_is_refused(name):
    frame = pd.DataFrame(QUAKES, columns=["lat", "lon", name])
    with pytest.raises(ValueError, match=f"{name}.*takes a third column as height"):
        dbscan.cluster(frame, 700, 5, **GEO)
    labels = dbscan.cluster(frame, 700, 5, scale=[1, 1, 1], **GEO)
    assert_array_equal(labels, reference.cluster(QUAKES, 700, 5, **GEO))


@pytest.mark.parametrize("names", [["lon", "lat", "h"], ["h", "lat", "lon"], ["x", "y", "z"]])
def test_latitude_still_comes_first(names):
    with pytest.raises(ValueError, match="latitude and then longitude"):
        dbscan.cluster(pd.DataFrame([[0, 0, 0]], columns=names), 1, 1, **GEO)


def test_the_z_of_geometry_is_converted_to_metres():
    feet = gpd.GeoSeries.from_xy([636e3] * 2, [849e3] * 2, [0, 100], crs=2992)
    assert_allclose(dbscan.k_distances(feet, 2, **GEO), 30.48)


def test_dask():
    with dask.config.set({"dbscan.part-rows": 100}, scheduler="synchronous"):
        labels = dbscan.cluster(da.from_array(QUAKES, chunks=(250, 3)), 700, 5, **GEO).compute()
    assert_array_equal(labels, reference.cluster(QUAKES, 700, 5, **GEO))
