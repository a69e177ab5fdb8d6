import laspy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse

import reference
from dbscan._cli import condition

from .conftest import read_rows, save, save_scan

RUN = "in.csv -c x --eps 1 --min-pts 1"
TABLE = """\
x;Mag;zip;place name;time;flag
0;2,5;007; Bern ;2024-05-31T23:30:00-02:00;true
5;10;7;Zug;2024-05-31T12:00:00Z;false
9;NA;70;;2024-06-02T00:00:00Z;true
"""


@pytest.mark.parametrize("name", ["in.csv", "in.parquet", "in.npz", "in.las"])
def test_other_rows_are_written_as_excluded(command, points, name):
    intensity = np.arange(len(points))
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(intensity=intensity)
    frame.to_csv("in.csv", index=False)
    frame.to_parquet("in.parquet")
    np.savez("in.npz", points=points, intensity=intensity)
    save_scan("in.las", points)
    chosen = intensity % 3 > 0
    expected = reference.fit(points[chosen], 0.6, 4)

    flags = f"{name} -c 1,2 --eps 0.6 --min-pts 4 -o out.csv"
    command.succeeds(flags, "--where", "intensity % 3 > 0")
    written = pd.read_csv("out.csv")
    assert written["cluster"][chosen].tolist() == expected.labels.tolist()
    assert (written["kind"] == "core")[chosen].tolist() == expected.core.tolist()
    assert written[~chosen][["cluster", "kind"]].to_numpy().tolist() == [[-1, "excluded"]] * 40
    assert "120, of which --where chose 80" in command.summary


def test_scans_and_arrays_mark_excluded_rows(command, points):
    save_scan("in.las", points)
    for output in ("out.laz", "out.npz"):
        command.succeeds(f"in.las --eps 9 -o {output}", "--where", "intensity * 1000 >= 2000")
    assert laspy.read("out.laz").kind[:3].tolist() == [3, 3, 2]
    assert np.load("out.npz")["excluded"][:3].tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("mag > 3", [1]),
        ("MAG < 3 OR mag IS NULL", [0, 2]),
        ("zip = '007'", [0]),
        ("zip = 7", [0, 1]),
        ("zip LIKE '7%'", [1, 2]),
        ("\"place name\" IN ('Bern', 'Basel')", [0]),
        ('"place name" IS NULL', [2]),
        ("time >= '2024-06-01 01:00'", [0, 2]),
        ("time < '2024-05-31 13:00+02:00' OR time > '2024-06-01 12:00'", [2]),
        ("month(time) = 5 AND time < current_date", [1]),
        ("flag", [0, 2]),
    ],
)
def test_text_cells_compare_as_what_they_hold(command, where, rows):
    save(TABLE)
    assert np.flatnonzero(np.array(command.labels(RUN, "--where", where)) >= 0).tolist() == rows


def test_nan_meets_no_comparison(command):

    pq.write_table(pa.table({"x": [0, 5], "mag": [np.nan, 4.0]}), "in.parquet")
    assert command.labels("in.parquet -c x --eps 1 --min-pts 1", "--where", "mag > 3") == [-1, 0]


def test_dates_with_the_year_last_are_not_compared_as_text(command):
    save("x,day\n0,7/1/1962\n5,12/1/1999\n")
    assert "--time-format" in command.fails(RUN, "--where", "day > '1990-01-01'")
    flags = f"{RUN} --time-format %m/%d/%Y"
    assert command.labels(flags, "--where", "day > '1990-01-01'") == [-1, 0]


def test_only_chosen_rows_need_good_cells(command):
    save("x,ok\n4 m,0\n,0\n1,1\n2,1\n,2\n")
    command.succeeds(f"{RUN} -o out.parquet", "--where", "ok = 1")
    written = pd.read_parquet("out.parquet")
    assert (written["x"][0], written["cluster"].tolist()) == ("4 m", [-1, -1, 0, 0, -1])
    assert "row 5 (line 6)" in command.fails(RUN, "--where", "ok > 0")


def test_weights_times_and_groups_follow_their_rows(command):
    save("x,w,t,g\n0,9,0,a\n0,1,5,b\n0,1,5,b\n0,1,9,b\n0,1,5,a\n")
    flags = "in.csv --eps 1 --min-pts 2 --weights w --times t --time-eps 1 --groups g"
    assert command.labels(flags, "--where", "w < 9") == [-1, 0, 0, -1, -1]


def test_distances_lose_the_rows_and_the_columns(command):
    distances = np.array([[0, 1, 9], [1, 0, 1], [9, 1, 0]], float)
    np.savez("in.npz", distances=distances, keep=[1, 0, 1])
    scipy.io.savemat("in.mat", {"d": scipy.sparse.csc_array(distances), "keep": [1, 0, 1]})
    for name in ("in.npz", "in.mat"):
        flags = f"{name} --metric precomputed --eps 1 --min-pts 1 --where keep"
        assert command.labels(flags) == [0, -1, 1]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("mag >", "syntax error"),
        ("", "--where"),
        ("true; SELECT 1", "more than one statement"),
        ("x IN (FROM 'other.csv')", "subquery"),
        ("x > avg(x) OVER ()", "window function"),
        ("COLUMNS(*) > 0", "name each one"),
        ("#1 > 0", "give its name"),
    ],
)
def test_a_bad_condition_is_refused_before_reading(command, where, message):
    assert message in command.fails("absent.csv --eps 1", "--where", where)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("depth > 1", "no column 'depth'; the columns are: x, Mag"),
        ('zip = "Bern"', "single quotes"),
        ("mag > 99", "none of the 3 rows"),
        ('"place name" > 3', "--where: "),
        ("mag > avg(mag)", "aggregate"),
    ],
)
def test_a_condition_that_does_not_suit_the_table(command, where, message):
    save(TABLE)
    assert message in command.fails(f"{RUN} -o out.csv", "--where", where)


def test_files_are_out_of_reach_even_for_a_subquery(command, monkeypatch):
    save("x\n0\n")
    save("x\n0\n", "other.csv")
    monkeypatch.setattr(condition, "_REFUSED", {})
    assert "disabled" in command.fails(RUN, "--where", "x IN (FROM read_csv('other.csv'))")


def test_the_condition_leaves_cells_as_they_were(command):
    save(TABLE)
    command.succeeds(f"{RUN} -o out.csv", "--where", "mag > 3")
    assert [row[:-2] for row in read_rows("out.csv", ";")] == read_rows("in.csv", ";")
