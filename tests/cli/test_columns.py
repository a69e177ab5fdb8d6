import pytest

from .conftest import read_rows, save

RUN = "in.csv --eps 1 --min-pts 2"
GEO = "in.csv --metric geo --eps 1km --min-pts 2"


@pytest.mark.parametrize("columns", ["X,y", "2,3", "2-3", "x,3"])
def test_names_positions_and_ranges(command, columns):
    save("name, x ,Y\na,0,0\nb,0,1\nc,0,5\n")
    assert command.labels(f"{RUN} --columns {columns}") == [0, 0, -1]
    assert "columns: x, Y" in command.summary


def test_exact_case_decides_between_like_names(command):
    save("x,X\n0,0\n5,0\n")
    assert command.labels(f"{RUN} --columns x") == [-1, -1]
    assert command.labels(f"{RUN} --columns X") == [0, 0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("z", "no column 'z'; the columns are: a, a, x"),
        ("a", "give 1 or 2"),
        ("x,3", "twice"),
        ("2-9", "past the end"),
    ],
)
def test_bad_columns(command, columns, message):
    save("a,a,x\n1,2,3\n")
    assert message in command.fails(f"{RUN} --columns {columns}")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("town", "abc"),
        ("", "582"),
        ("Unnamed: 0", "582"),
        ("ID", "582"),
        ("storeId", "582"),
        ("userid", "582"),
        ("row_index", "582"),
        ("cluster", "001"),
        ("n", "456"),
    ],
)
def test_asks_before_using_a_doubtful_column(command, name, cells):
    save(f"{name},x,y\n" + "".join(f"{cell},0.5,0\n" for cell in cells))
    message = command.fails(RUN)
    assert "--columns" in message
    assert f"{name or 1}, x, y" in message
    assert command.labels(f"{RUN} --columns x,y") == [0, 0, 0]


@pytest.mark.parametrize(
    ("header", "doubtful"),
    [
        ("x,y,timestamp", "timestamp"),
        ("east,north,GPS Time", "GPS Time"),
        ("a,b,t", "t"),
        ("length,width,target", "target"),
        ("length,width,true_label", "true_label"),
        ("x1,x2,y", "y"),
        ("X,Y,intensity", "intensity"),
    ],
)
def test_times_and_targets_are_not_taken_for_coordinates(command, header, doubtful):
    save(f"{header}\n0,0,0\n0,0,70\n")
    message = command.fails(RUN)
    assert f"column {doubtful} " in message
    assert f"the columns are: {header.replace(',', ', ')}" in message
    assert command.labels(f"{RUN} --columns 1,2") == [0, 0]


@pytest.mark.parametrize("header", ["x,y,z", "time", "a,b,c", "y,z"])
def test_plain_coordinates_need_no_flag(command, header):
    save(header + "\n" + f"{','.join(['0.5'] * len(header.split(',')))}\n" * 2)
    assert command.labels(RUN) == [0, 0]


@pytest.mark.parametrize(
    ("header", "flags"),
    [("latitude,longitude", ""), ("latitude,longitude,depth", ""), ("LON,LAT,a", "-c lon,lat")],
)
def test_degrees_need_a_metric(command, header, flags):
    more = ",0" * (header.count(",") - 1)
    save(f"{header}\n10,20{more}\n40,50{more}\n")
    run = f"in.csv --eps 500 --min-pts 2 {flags}"
    assert "pass --metric geo" in command.fails(run)
    assert command.labels(f"{run} --metric euclidean") == [0, 0]
    assert command.labels(f"{run} --metric geo") == [-1, -1]


@pytest.mark.parametrize("header", ["x,y", "X,Y", "xlong,ylat", "E,N"])
def test_x_is_never_taken_for_latitude(command, header):
    save(f"{header}\n18.00,69\n18.02,69\n")
    assert command.labels(GEO, "--columns", header) == [0, 0]


def test_says_which_columns_it_took(command):
    save("width,humidity,count\n0,0,1\n0,9,2\n")
    assert command.labels(f"{RUN} --weights count") == [-1, 0]
    assert "columns: width, humidity\n" in command.summary


@pytest.mark.parametrize(
    "header", ["LON,LAT", "lng,Latitude", "pickup_longitude,pickup_latitude", "Long (°),Lat (°)"]
)
def test_latitude_and_longitude_are_found_in_any_order(command, header):
    save(f"id,{header}\n1,100,80\n2,100.04,80\n3,100,80.04\n")
    assert command.labels(GEO) == [0, 0, -1]
    assert command.labels(GEO, "--columns", header) == [0, 0, -1]


@pytest.mark.parametrize("header", ["x,y,a,b", "from_lat,from_lon,to_lat,to_lon"])
def test_asks_if_latitude_and_longitude_are_not_evident(command, header):
    save(f"{header}\n1,2,3,4\n")
    assert "--columns LATITUDE,LONGITUDE" in command.fails(GEO)


def test_an_impossible_latitude_is_located(command):
    save("lat,lon\n10,20\n120,30\n")
    assert "row 2 (line 3)" in command.fails(GEO)


def test_existing_labels_are_kept(command):
    save("x,Cluster,kind_2\n1,old,a\n")
    command.succeeds(f"{RUN} --columns x -o out.csv")
    assert read_rows("out.csv") == [
        ["x", "Cluster", "kind_2", "cluster_3", "kind_3"],
        ["1", "old", "a", "-1", "noise"],
    ]
    assert "cluster_3" in command.summary
