import json
from datetime import UTC, datetime
from pathlib import Path

import geopandas
import laspy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely

from .conftest import read_rows, save, save_scan

GEO = "--metric geo --eps 100m --min-pts 2"
LABELS = [0, 0, -1]
UTM = "EPSG:25832"


@pytest.fixture
def shops(command):  # noqa: ARG001 (the command's folder)
    """The first two are 80 m apart, which they would not be with their axes swapped."""
    return geopandas.GeoDataFrame(
        {"name": ["Café", "[1]", "007"], "staff": pd.array([2**53 + 1, None, 3], "Int64")},
        geometry=shapely.points([[9, 69], [9.002, 69], [9.5, 69]]),
        crs=4326,
    )


def write(frame, name):
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_file(name)


def read(name):
    return geopandas.read_parquet(name) if name.endswith("parquet") else geopandas.read_file(name)


@pytest.mark.parametrize(
    ("source", "output"),
    [("gpkg", "geojson"), ("geojson", "parquet"), ("parquet", "gpkg"), ("shp", "geoparquet")],
)
def test_attributes_and_system_are_kept(command, shops, source, output):
    shops = shops.to_crs(UTM).assign(name=["Café", "a", "007"], staff=[1, 2, 3])
    write(shops, f"in.{source}")
    command.succeeds(f"in.{source} {GEO} -o out.{output}")
    written = read(f"out.{output}")
    assert written.crs == UTM
    assert written.geometry.geom_equals_exact(shops.geometry, 1e-9).all()
    assert written.drop(columns="geometry").to_dict("list") == {
        "name": ["Café", "a", "007"],
        "staff": [1, 2, 3],
        "cluster": LABELS,
        "kind": ["core", "core", "noise"],
    }


def test_geojson_keeps_ids_and_every_kind_of_value(command):
    properties = {"big": 2**53 + 1, "text": "[1]", "day": "2024-05-31T14:30:00+02:00", "no": None}
    properties |= {"nested": {"a": [1]}, "list": [1, 2], "yes": True, "fid": "x"}
    point = {"type": "Point", "coordinates": [9.123456789012, 69.5]}
    feature = {"type": "Feature", "id": 41, "properties": properties, "geometry": point}
    save(json.dumps({"type": "FeatureCollection", "features": [feature]}), "in.json")
    command.succeeds(f"in.json {GEO} -o out.geojson")
    [written] = json.loads(Path("out.geojson").read_text())["features"]
    assert written["geometry"] == point
    assert written["properties"] == properties | {"id": 41, "cluster": -1, "kind": "noise"}
    command.succeeds(f"in.json {GEO} -o out.gpkg")
    assert read("out.gpkg")["fid"].tolist() == ["x"]


def test_values_that_a_geopackage_has_no_type_for_become_text(command):
    moment = datetime(2024, 5, 31, 1, 2, 3, 456789, UTC)
    columns = {"x": [0.0], "y": [1.0], "hash": pa.array([2**64 - 1], pa.uint64()), "at": [moment]}
    pq.write_table(pa.table(columns), "in.parquet")
    command.succeeds("in.parquet -c x,y --eps 1 -o out.gpkg")
    [row] = read("out.gpkg").to_dict("records")
    assert (row["hash"], row["at"]) == (str(2**64 - 1), "2024-05-31 01:02:03.456789Z")


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_geoparquet_to_text_and_to_itself(command, shops, encoding):
    shops.to_parquet("in.parquet", geometry_encoding=encoding)
    command.succeeds(f"in.parquet {GEO} -o out.parquet")
    assert read("out.parquet").equals(shops.assign(cluster=LABELS, kind=["core"] * 2 + ["noise"]))
    if encoding == "WKB":
        command.succeeds(f"in.parquet {GEO} -o out.csv")
        assert read_rows("out.csv")[1] == ["Café", str(2**53 + 1), "POINT (9 69)", "0", "core"]


def test_gpx_gives_its_track_points_and_their_times(command):
    fixes = "".join(
        f'<trkpt lat="69" lon="9"><time>2024-05-31T{hour}:00:00Z</time></trkpt>'
        for hour in (10, 11, 15)
    )
    track = f"<trk><trkseg>{fixes}</trkseg></trk></gpx>"
    save(f'<?xml version="1.0"?><gpx version="1.1">{track}', "in.gpx")
    flags = f"in.gpx {GEO} --times time --time-eps 1h"
    assert command.labels(flags) == LABELS
    save(f'<?xml version="1.0"?><gpx version="1.1"><wpt lat="1" lon="2"/>{track}', "in.gpx")
    assert "--layer; the layers are: waypoints (Point)" in command.fails(flags)
    assert command.labels(f"{flags} --layer track_points") == LABELS


@pytest.mark.parametrize(
    "text",
    [
        "id,WKT\n1,POINT (9 69)\n2,point(9.002 69)\n3,POINT (9.5 69)\n",
        "POINT Z (9 69 0)\nPOINT Z (9.002 69 0)\nPOINT Z (9.5 69 0)\n",
        "geom\nSRID=4326;POINT(9 69)\nSRID=4326;POINT(9.002 69)\nSRID=4326;POINT(9.5 69)\n",
    ],
)
def test_wkt_cells(command, text):
    save(text)
    command.succeeds(f"in.csv {GEO} -o out.gpkg")
    written = read("out.gpkg")
    assert written.crs == "EPSG:4326"
    assert (written["cluster"].tolist(), written.geometry.x.tolist()) == (LABELS, [9, 9.002, 9.5])


@pytest.mark.parametrize("metric", ["geo --eps 100", "euclidean --eps 0.01"])
def test_latitude_and_longitude_become_points_and_outlines(command, metric):
    save("lat,lon\n69,9\n69,9.002\n,\n")
    flags = "--min-pts 2 --nan noise -o out.gpkg --summary areas.gpkg"
    command.succeeds(f"in.csv --metric {metric} {flags}")
    assert read("out.gpkg").geometry.to_wkt().tolist()[:2] == ["POINT (9 69)", "POINT (9.002 69)"]
    assert read("out.gpkg").geometry.isna().tolist() == [False, False, True]
    assert read("areas.gpkg").covers(shapely.Point(9, 69)).tolist() == [True]


def test_plain_columns_in_a_stated_system(command, shops):
    shops.to_crs(UTM).get_coordinates().to_csv("in.csv", index=False)
    assert "--crs" in command.fails("in.csv --eps 100 -o out.geojson")
    for flags in (GEO, "--eps 100 --min-pts 2", f"{GEO} -c y,x"):
        command.succeeds(f"in.csv {flags} --crs {UTM} -o out.geojson --summary areas.parquet")
        written = read("out.geojson")
        assert written["cluster"].tolist() == LABELS
        assert written.to_crs(4326).geom_equals_exact(shops.geometry, 1e-7).all()
        assert read("areas.parquet").intersects(written.geometry[0]).tolist() == [True]


def test_a_scan_keeps_a_system_that_has_no_code(command, points):
    system = pyproj.CRS("+proj=tmerc +lat_0=50 +lon_0=9 +ellps=GRS80")
    save_scan("in.las", points, point_format=6)
    scan = laspy.read("in.las")
    scan.header.add_crs(system)
    scan.write("in.las")
    command.succeeds("in.las --eps 0.6 -o out.gpkg --summary areas.geojson")
    assert read("out.gpkg").crs.equals(system)
    areas = read("areas.geojson")
    assert areas.crs == "EPSG:4326"
    np.testing.assert_allclose(areas.total_bounds, [9, 50, 9, 50], atol=1e-3)


def test_files_must_share_a_system(command, shops):
    write(shops[:1], "a.gpkg")
    write(shops[1:], "b.gpkg")
    assert command.labels(f"a.gpkg b.gpkg {GEO}") == LABELS
    assert command.labels(f"a.gpkg b.gpkg {GEO}", "--where", "staff > 3") == [-1, -1, -1]
    write(shops[1:].to_crs(UTM), "b.gpkg")
    assert "b.gpkg is in ETRS89 / UTM zone 32N" in command.fails(f"a.gpkg b.gpkg {GEO}")


@pytest.mark.parametrize(
    ("cell", "flags", "message"),
    [
        ("POINT (1", "", "row 2 (line 3), column geom: the geometry cannot be read"),
        ('"LINESTRING (0 0, 1 1)"', "", "has a LineString in row 2 (line 3)"),
        ("POINT EMPTY", "", "row 2 (line 3), column geom: 'POINT EMPTY' is not a position"),
        ("", "", "--nan noise"),
        ("SRID=999999;POINT(0 0)", "", "'EPSG:999999' is unknown"),
        ("POINT (0 0)", "--crs nowhere", "--crs: the coordinate system 'nowhere' is unknown"),
        ("POINT (0 0)", "--crs EPSG:4326", "--metric geo"),
        ("POINT (0 0)", "-c geom,id", "the only one in --columns"),
    ],
)
def test_bad_geometry(command, cell, flags, message):
    save(f"id,geom\n1,POINT (0 0)\n2,{cell}\n3,POINT (0 0)\n")
    assert message in command.fails(f"in.csv --eps 1 -o out.gpkg {flags}")


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"type": "name", "properties": {"name": "EPSG:999999"}}, "is unknown"),
        ({"type": "link", "properties": {"href": "system.prj"}}, "is a link"),
        (None, "--metric geo"),
    ],
)
def test_geojson_is_not_taken_for_what_it_is_not(command, shops, system, message):
    save(json.dumps(json.loads(shops.to_json()) | {"crs": system}), "in.geojson")
    assert message in command.fails("in.geojson --eps 1")


def test_a_stated_system_converts_nothing(command, shops):
    write(shops, "in.gpkg")
    save("lat,lon\n69,9\n")
    for name in ("in.gpkg", "in.csv"):
        assert "converts nothing" in command.fails(f"{name} {GEO} --crs {UTM}")
    save(json.dumps(shops.to_crs(UTM).__geo_interface__), "in.geojson")
    assert command.labels(f"in.geojson {GEO} --crs {UTM}") == LABELS


def test_times_keep_their_zone_or_their_lack_of_one(command, shops):
    local = pd.to_datetime(["2024-05-31 14:30"] * 3)
    write(shops.assign(local=local, utc=local.tz_localize("UTC")), "in.gpkg")
    where = "local < '2025-01-01' AND name <> '' AND utc IS NOT NULL"
    command.succeeds(f"in.gpkg {GEO} -o gpkg#1!.gpkg", "--where", where)
    written = read(str(Path("gpkg#1!.gpkg").rename("out.gpkg")))
    assert (written["local"][0], written["utc"][0]) == (local[0], local[0].tz_localize("UTC"))


def test_a_shapefile_needs_its_encoding_and_all_its_rows(command, shops):
    shops[["name", "geometry"]].to_file("in.shp", encoding="cp1252")
    Path("in.cpg").unlink()
    assert "--encoding" in command.fails(f"in.shp {GEO}")
    assert "Café" in command.succeeds(f"in.shp {GEO} --encoding cp1252").decode()
    Path("in.dbf").write_bytes(Path("in.dbf").read_bytes()[:-20])
    assert "in.dbf is cut short" in command.fails(f"in.shp {GEO} --encoding cp1252")


def test_a_damaged_or_misnamed_gis_file(command, shops):
    write(shops[["geometry"]], "in.shp")
    save("no system", "in.prj")
    assert "in.shp cannot be read as Shapefile" in command.fails(f"in.shp {GEO}")
    save("<OGRVRTDataSource/>", "in.gpkg")
    assert "in.gpkg cannot be read as GeoPackage" in command.fails(f"in.gpkg {GEO}")


def test_rows_that_are_no_positions_have_no_gis_file(command):
    np.save("in.npy", np.zeros((3, 4)))
    for flag in ("-o", "--summary"):
        assert "two or three columns" in command.fails(f"in.npy --eps 1 {flag} out.gpkg")
