from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from comparing import run_python

from .conftest import read_rows, save

FLAGS = "--eps 1 --min-pts 2"


@pytest.mark.usefixtures("command")
def test_text_has_times_in_utc_whatever_the_machines_zone():
    times = pa.array([0], pa.timestamp("s", "Europe/Paris"))
    pq.write_table(pa.table({"x": [0], "t": times}), "in.parquet")
    script = "from dbscan._cli import main; main('in.parquet -c x --eps 1'.split())"
    assert "1970-01-01 00:00:00+00," in run_python(script, TZ="Asia/Tokyo")


def test_types_and_metadata_are_kept(command):
    columns = {
        "x": pa.array(np.array([0.1, 0.1, 0.1], np.float16)),
        "y": pa.array([Decimal("1.50")] * 3),
        "t": pa.array([1, 3, 6], pa.timestamp("ns", "Europe/Paris")),
        "g": pa.array(["NULL"] * 3).dictionary_encode(),
        "G": pa.array([{"a": 1}, None, {"a": 2}]),
    }
    pq.write_table(pa.table(columns, metadata={"geo": "{}"}), "in.parquet")
    flags = "--columns x,y --times t --time-eps 2ns --groups g"
    command.succeeds(f"in.parquet {FLAGS} {flags} -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(range(5)).equals(pq.read_table("in.parquet"), check_metadata=True)
    assert written["cluster"].to_pylist() == [0, 0, -1]


@pytest.mark.parametrize("used", ["x", "halves", "wide"])
def test_types_that_duckdb_lacks(command, used):
    halves = pa.array(list(np.array([[0, 0], [0, 1], [9, 9]], np.float16)))
    wide = pa.array([Decimal("0.5"), Decimal("1.5"), Decimal(9)], pa.decimal256(50, 2))
    nested = pa.StructArray.from_arrays([halves, wide], ["a", "b"])
    table = pa.table({"x": [0, 1, 9], "halves": halves, "wide": wide, "nested": nested})
    pq.write_table(table, "in.parquet")
    for output in ("out.parquet", "out.csv"):
        command.succeeds(f"in.parquet {FLAGS} -c {used} -o {output}")
    assert pq.read_table("out.parquet").select(range(4)) == pq.read_table("in.parquet")
    row = read_rows("out.csv")[2]
    assert (row[1], row[2], row[-2]) == ("[0.0, 1.0]", "1.50", "0")


def test_a_geography_column_stays_one(command):
    pq.write_table(pa.table({"x": [0]}), "in.parquet")
    command.labels(f"in.parquet {FLAGS}")  # From now on, Arrow can write the type.
    extension = {
        "ARROW:extension:name": "geoarrow.wkb",
        "ARROW:extension:metadata": '{"edges": "spherical", "crs": "OGC:CRS84"}',
    }
    fields = [("x", pa.int64()), pa.field("place", pa.binary(), metadata=extension)]
    schema = pa.ipc.read_schema(pa.schema(fields).serialize())
    point = b"\x01\x01\0\0\0" + bytes(16)
    pq.write_table(pa.table([[0], [point]], schema=schema), "in.parquet", store_schema=False)
    for output in ("out.parquet", "out.csv"):
        command.succeeds(f"in.parquet {FLAGS} -c x -o {output}")
    with pq.ParquetFile("out.parquet") as file:
        assert str(file.schema.column(1).logical_type).startswith("Geography")
        assert file.read()["place"].to_pylist() == [point]


def test_sparks_far_dates_are_unchanged(command):
    ends = [datetime.fromisoformat("9999-12-31"), None, datetime.fromisoformat("0001-01-01")]
    fine = pa.array([1, 2, 3], pa.timestamp("ns"))
    table = pa.table({"x": [0, 0, 0], "end": ends, "fine": fine, "ends": [ends] * 3})
    pq.write_table(table, "in.parquet", flavor="spark")
    command.succeeds(f"in.parquet {FLAGS} -c x -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["end"].to_pylist() == written["ends"][0].as_py() == ends
    assert written["fine"].combine_chunks() == fine


def test_a_folder_is_one_table(command):
    table = pa.table({"x": [0, 1, 0], "zip": ["007", "007", "a/b"]})
    pq.write_to_dataset(table, "parts", partition_cols=["zip"])
    Path("parts/_SUCCESS").touch()
    out = command.succeeds(f"parts {FLAGS} --groups zip")
    assert out == b"x,zip,cluster,kind\n0,007,0,core\n1,007,0,core\n0,a/b,-1,noise\n"
    assert "inside the input" in command.fails(f"parts {FLAGS} -o parts/out.parquet")
    Path("empty").mkdir()
    assert "no Parquet files" in command.fails(f"empty {FLAGS}")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["7", "", "-3"], [7, None, -3]),
        (["38.82300", "1", "-1.5e-07"], [38.823, 1.0, -1.5e-7]),
        ([" 7", "8\u00a0", " "], [7, 8, None]),
        (["1.5", " 007"], None),
        (["0.30000000000000004"], [0.1 + 0.2]),
        (["18446744073709551615", "1"], [2**64 - 1, 1]),
        (["007", "8"], None),
        (["+44"], None),
        (["1E5"], None),
        (["1_000"], None),
        (["1", "NA"], None),
        (["9007199254740993", "0.5"], None),
        (["123456789012345678901234567890"], None),
    ],
)
def test_text_becomes_numbers_if_nothing_is_lost(command, cells, values):
    save("x,v\n" + "".join(f"0,{cell}\n" for cell in cells))
    command.succeeds(f"in.csv {FLAGS} -c x -o out.parquet")
    written = pq.read_table("out.parquet")["v"].to_pylist()
    assert list(map(repr, written)) == list(map(repr, values or cells))


def test_coordinates_are_always_numbers(command):
    save("x;y;mass\n1.200,5;NA;2,25\n01,5;3;4\n")
    command.succeeds(f"in.csv {FLAGS} -c x,y --nan noise -o out.parquet")
    written = pq.read_table("out.parquet").select(range(3)).to_pydict()
    assert written == {"x": [1200.5, 1.5], "y": [None, 3], "mass": [2.25, 4]}


def test_a_guessed_encoding_is_not_written(command):
    save("x,town\n1.50,São Paulo\n", encoding="cp1252")
    assert "--encoding" in command.fails("in.csv -c x --eps 1 -o out.parquet")
    command.succeeds("in.csv -c x --eps 1 -o out.parquet --encoding cp1252")
    assert pq.read_table("out.parquet").to_pylist() == [
        {"x": 1.5, "town": "São Paulo", "cluster": -1, "kind": "noise"}
    ]
