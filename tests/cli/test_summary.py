import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import reference

from .conftest import read_rows, save

VISITS = """\
x,y,at,van,ok
9,9,2024-05-31T09:00:00+02:00,007,0
0,0,2024-05-31T10:00:00+02:00,007,1
0,1,2024-05-31T10:05:00+02:00,007,1
5,5,2024-05-31T11:00:00+02:00,b,1
6,5,2024-05-31T11:01:00+02:00,b,1
7,5,2024-05-31T11:02:00+02:00,b,1
"""
FLAGS = "--eps 1 --min-pts 2 -c x,y --times at --time-eps 10min --groups van --where ok"


def test_the_summary_is_ranked_and_in_the_inputs_terms(command):
    save(VISITS)
    header, *rows = command.succeeds(f"in.csv {FLAGS} --summary -").decode().splitlines()
    table = dict(
        zip(header.split(","), zip(*(row.split(",") for row in rows), strict=True), strict=True)
    )
    assert (table["cluster"], table["size"]) == (("1", "0"), ("3", "2"))
    assert table["group"] == ("b", "007")
    assert table["first_time"] == ("2024-05-31T09:00:00Z", "2024-05-31T08:00:00Z")
    assert table["central_row"] == ("4", "1")
    assert (table["centre_x"], table["high_y"]) == (("6.0", "0.0"), ("5.0", "1.0"))


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.geoparquet"])
def test_a_gis_summary_has_outlines(command, name):
    save(VISITS)
    command.succeeds(f"in.csv {FLAGS} --crs EPSG:25832 --summary {name}")
    areas = (geopandas.read_parquet if "parquet" in name else geopandas.read_file)(name)
    assert areas.crs == "EPSG:25832"
    assert areas["size"].tolist() == [3, 2]
    assert areas.covers(shapely.Point(7, 5)).tolist() == [True, False]
    assert areas["last_time"][0] == pd.Timestamp("2024-05-31 09:02Z")


def test_concave_outlines(command):
    np.save("in.npy", [(x, y) for x in range(9) for y in range(9) if x < 2 or y < 2])
    areas = []
    for flag in ("", "--concave"):
        command.succeeds(f"in.npy --eps 1.5 --min-pts 2 --summary out.gpkg {flag}")
        areas += geopandas.read_file("out.gpkg").area.tolist()
    assert areas[0] == 64 - 49 / 2
    assert areas[1] < 20


def test_no_clusters_give_an_empty_summary(command):
    save(VISITS)
    for name in ("out.csv", "out.gpkg"):
        command.succeeds(f"in.csv {FLAGS} --min-pts 9 --summary {name}")
    assert len(read_rows("out.csv")) == 1
    assert geopandas.read_file("out.gpkg").empty


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--summary out.npy", "must end in one of"),
        ("--summary in.csv", "is the input"),
        ("--summary out.csv -o ./out.csv", "name two files"),
        ("--concave", "--summary"),
    ],
)
def test_bad_summaries(command, flags, message):
    save(VISITS)
    assert message in command.fails(f"in.csv {FLAGS} {flags}")


@pytest.mark.parametrize("scale", ["std", "2,500"])
def test_scale(command, points, scale):
    np.save("in.npy", points := points * [1, 250])
    lengths = points.std(axis=0) if scale == "std" else [2, 500]
    expected = reference.cluster(points / lengths, 0.25, 4).tolist()
    assert command.labels(f"in.npy --eps 0.25 --min-pts 4 --scale {scale}") == expected


@pytest.mark.parametrize(
    ("flags", "labels"),
    [
        ("", [0, 0, 0]),
        ("--height depth", [0, 0, 0]),
        ("--height depth --height-unit km", [0, 0, -1]),
        ("--height feet --height-unit FT", [0, 0, -1]),
    ],
)
@pytest.mark.parametrize("name", ["in.csv", "in.gpkg"])
def test_heights_and_their_unit(command, name, flags, labels):
    frame = pd.DataFrame({"lon": -122, "lat": 45, "depth": [1, 1.9, 3], "feet": [0, 3280, 6562]})
    frame.to_csv("in.csv", index=False)
    places = geopandas.GeoDataFrame(frame, geometry=[shapely.Point(-122, 45)] * 3, crs=4326)
    places.to_crs("EPSG:2992").to_file("in.gpkg")  # This system is in feet.
    assert command.labels(f"{name} --metric geo --eps 1km --min-pts 2 {flags}") == labels


def test_the_z_of_a_geometry_is_a_height_unless_it_is_ignored(command):
    save("geom\nPOINT Z (0 0 1)\nPOINT Z (0 0 3)\n")
    flags = "in.csv --metric geo --eps 1km --min-pts 2"
    assert command.labels(f"{flags} --height-unit km") == [-1, -1]
    assert "geom, its z in km" in command.summary
    assert command.labels(flags) == [0, 0]
    assert command.labels(f"{flags} --eps 1m --height none") == [0, 0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-c lat,lon --metric geo --height-unit km", "name their column with --height"),
        ("-c geom --metric geo --height-unit km", "have no z"),
        ("-c geom --height depth --height-unit km", "needs --metric geo"),
        ("-c geom --metric geo --height depth", "row 2 (line 3), column depth"),
        ("-c lat,lon --metric geo --height depth", "row 2 (line 3), column depth"),
        ("-c lat,lon,depth --metric geo --height depth", "two other coordinates"),
    ],
)
def test_bad_heights(command, flags, message):
    save("lat,lon,depth,geom\n0,0,1,POINT (0 0)\n0,0,,POINT (0 0)\n")
    assert message in command.fails(f"in.csv --eps 1 {flags}")
