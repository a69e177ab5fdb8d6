"""Geometry in, and outlines out."""

import pickle

import geopandas as gpd
import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal

import dbscan
import reference
from comparing import assert_mixed, blobs

PLACES = blobs(np.random.default_rng(0), 300, 2) / 100 + [48, 15]  # Latitude and longitude.
TOWNS = gpd.GeoSeries.from_xy(PLACES[:, 1], PLACES[:, 0], crs=4326)
LOCAL = 'LOCAL_CS["a mine",UNIT["metre",1]]'


def assert_covers(result, xy, **options):
    outlines = result.outlines(**options)
    assert outlines["size"].tolist() == result.sizes.tolist()
    assert outlines.is_valid.all()
    assert set(outlines.geom_type) <= {"Polygon", "MultiPolygon"}
    own = outlines.geometry.to_numpy()[result.labels]
    assert shapely.covers(own, shapely.points(xy))[result.labels >= 0].all()
    return outlines


@pytest.mark.parametrize("crs", [4326, "OGC:CRS84", 4258, 4807, 32633, 3857])
def test_geo_works_from_any_system(crs):
    towns = gpd.GeoDataFrame({"name": "a"}, index=TOWNS.index, geometry=TOWNS.to_crs(crs))
    result = pickle.loads(pickle.dumps(dbscan.fit(towns, 400, 5, metric="geo")))
    assert_mixed(result)
    assert_array_equal(result.labels, reference.cluster(PLACES, 400, 5, metric="geo"))
    assert_allclose(result.points, PLACES, atol=1e-7)
    assert_array_equal(result.predict(TOWNS.to_crs(3035)), result.labels)
    assert result.nearest(list(towns.geometry))[1][result.core].max() == 0
    assert result.outlines().crs == towns.crs
    if crs != 4807:  # Converting back from WGS 84 moves a vertex by a hair.
        assert_covers(result, towns.get_coordinates())


def test_haversine_takes_geometry_in_degrees():
    result = dbscan.fit(TOWNS, 400 / reference.EARTH_RADIUS, 5, metric="haversine")
    assert_array_equal(result.labels, reference.cluster(PLACES, 400, 5, metric="geo"))
    assert result.outlines().total_bounds == pytest.approx([15, 48, 15, 48], abs=0.2)


def test_hdbscan_keeps_the_system():
    towns = TOWNS.to_crs(32633)
    tree = pickle.loads(pickle.dumps(dbscan.hierarchy(towns, 5, metric="geo")))
    assert assert_covers(tree.select(10), towns.get_coordinates()).crs == 32633


def test_degrees_need_a_metric():
    for call in (dbscan.cluster, dbscan.fit):
        with pytest.raises(ValueError, match=r"in degrees \(WGS 84\).*metric='geo'"):
            call(TOWNS, 400, 5)
    with pytest.raises(ValueError, match="in degrees"):
        dbscan.suggest_eps(TOWNS, 5)
    labels = dbscan.cluster(TOWNS, 0.004, 5, metric="euclidean")
    assert_array_equal(labels, reference.cluster(PLACES, 0.004, 5))


def test_a_projected_system_is_measured_as_it_stands():
    towns = TOWNS.to_crs(32633)
    result = dbscan.fit(towns, 400, 5)
    assert_array_equal(result.labels, reference.cluster(towns.get_coordinates(), 400, 5))
    assert_array_equal(result.predict(TOWNS), result.labels)
    assert assert_covers(result, result.points).crs == 32633


@pytest.mark.parametrize("form", [list, np.array, gpd.GeoSeries, gpd.array.from_shapely])
def test_forms_of_geometry(form):
    shapes = [None, shapely.Point(0, 0), shapely.Point(), shapely.MultiPoint([(0, 1)])]
    result = dbscan.fit(form(shapes), 1, 2, nan="noise")
    assert result.labels.tolist() == [-1, 0, -1, 0]
    assert result.predict(shapely.Point(1, 1, 99)).tolist() == [0]


def test_z_is_a_coordinate():
    points = gpd.GeoSeries(shapely.points([[0, 0, 0], [0, 0, 1], [0, 0, 9]]))
    result = dbscan.fit(points, 1, 2, nan="noise")
    assert result.labels.tolist() == [0, 0, -1]
    assert result.predict(points[:0]).tolist() == []
    assert result.predict(gpd.GeoSeries([None])).tolist() == [-1]


@pytest.mark.parametrize("points", [[], TOWNS[:0]])
def test_no_points_suit_any_scale(points):
    assert dbscan.cluster(points, 1, 2, metric="geo", scale=[1, 1, 0.001]).tolist() == []


@pytest.mark.parametrize(
    ("second", "crs", "message"),
    [
        (shapely.box(0, 0, 1, 1), None, "has a Polygon in row 1.*centroid"),
        (None, None, "null or empty geometry in row 1"),
        (shapely.Point(0, 0, 1), None, "but none in row 0.*force_2d"),
        (shapely.Point(1, 1), LOCAL, "'a mine', which cannot be converted"),
        (shapely.Point(5e5, 5e6), None, "beyond a pole"),
    ],
)
def test_bad_geometry_is_refused(second, crs, message):
    with pytest.raises(ValueError, match=message):
        dbscan.cluster(gpd.GeoSeries([shapely.Point(0, 0), second], crs=crs), 1, 2, metric="geo")


@pytest.mark.parametrize("concave", [False, True])
def test_clusters_without_area_get_polygons(concave):
    points = np.array([(0, 0), (10, 0), (11, 0), (20, 0), (20, 0), (30, 0), (31, 1), (32, 2)])
    outlines = assert_covers(dbscan.fit(points, 2, 1), points, concave=concave)
    assert_allclose(outlines.bounds[:2], [(-0.2, -0.2, 0.2, 0.2), (9.8, -0.2, 11.2, 0.2)])
    assert outlines.crs is None


def test_a_concave_outline_follows_a_bend(rng):
    angles, radii = rng.uniform(0, 5, 600), rng.uniform(9, 10, 600)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    result = dbscan.fit(points, 2, 3)
    assert assert_covers(result, points).area.item() > 250
    assert 40 < assert_covers(result, points, concave=True).area.item() < 70


@pytest.mark.parametrize("concave", [False, True])
@pytest.mark.parametrize("turns", [0, 1])
def test_outlines_are_cut_at_the_date_line(rng, concave, turns):
    ends = [(10, 179.9), (10, -179.9), (30, -179.999), (90, 0), (50, 180), (50, 179.9), (51, 179.9)]
    places = np.vstack([rng.uniform([-18, 179], [-16, 181], (99, 2)), ends])
    places[places[:, 1] > 180, 1] -= 360
    result = dbscan.fit(places + np.array([0, 360 * turns]), 120e3, 1, metric="geo")
    if turns == 0:
        assert_covers(result, places[:, ::-1], concave=concave)
    outlines = result.outlines(concave=concave)
    assert outlines.total_bounds[[0, 2, 3]].tolist() == [-180, 180, 90]
    assert shapely.get_num_geometries(outlines.geometry).tolist() == [2, 2, 2, 1, 1]
    assert 2 < outlines.geometry[0].area < 4


@pytest.mark.parametrize(("crs", "parts"), [(3857, 2), (8857, 2), (3460, 1)])
def test_the_date_line_in_a_projection(rng, crs, parts):
    longitudes = (rng.uniform(179, 181, 99) + 180) % 360 - 180
    fiji = gpd.GeoSeries.from_xy(longitudes, rng.uniform(-18, -16, 99), crs=4326).to_crs(crs)
    outlines = assert_covers(dbscan.fit(fiji, 120e3, 1, metric="geo"), fiji.get_coordinates())
    assert shapely.get_num_geometries(outlines.geometry[0]) == parts
    assert 3e10 < outlines.area.item() < 6e10


@pytest.mark.parametrize(("period", "parts"), [(10, 4), ([10, None, 10], 2)])
def test_outlines_are_cut_at_periodic_walls(rng, period, parts):
    points = rng.uniform(-1, 1, (200, 3))
    wrapped = np.where(np.array(period) == 10, points % 10, points)
    outlines = assert_covers(dbscan.fit(points, 1, 3, period=period), wrapped[:, :2])
    assert shapely.get_num_geometries(outlines.geometry[0]) == parts
    assert 3.5 < outlines.area.item() < 4


@pytest.mark.parametrize("points", [PLACES, TOWNS, TOWNS.to_crs(3857)])
def test_no_clusters_give_no_outlines(points):
    outlines = dbscan.fit(points, 1, 999, metric="geo").outlines()
    assert (len(outlines), outlines.columns[0]) == (0, "cluster")


def test_outlines_need_a_plane():
    with pytest.raises(ValueError, match="two or three columns for outlines, not 4"):
        dbscan.fit(np.ones((2, 4)), 1, 1).outlines()
    with pytest.raises(ValueError, match="no outline"):
        dbscan.fit(np.ones((2, 2)), 1, 1, metric="cosine").outlines()
    with pytest.raises(ValueError, match="from 0 to 1"):
        dbscan.fit(np.ones((2, 2)), 1, 1).outlines(concave=True, ratio=2)


@pytest.mark.parametrize("estimator", ["DBSCAN", "HDBSCAN"])
def test_the_estimators_say_what_takes_geometry(estimator):
    with pytest.raises(TypeError, match=r"X is geometry.*dbscan\.fit"):
        getattr(dbscan, estimator)().fit(TOWNS)
