import laspy
import numpy as np
import pandas as pd
import pytest

from .conftest import read_rows, save, save_scan

FLAGS = "--eps 0.6 --min-pts 4"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy", "las"])
def test_files_are_one_table(command, points, expected, suffix):
    for name, part in zip("abc", np.split(points, [50, 50]), strict=True):
        frame = pd.DataFrame(part, columns=["x", "y"])
        frame = frame if name == "a" else frame[["y", "x"]].rename(columns=str.upper)
        frame.to_csv(f"{name}.csv", index=False)
        frame.to_parquet(f"{name}.parquet")
        np.save(f"{name}.npy", part)
        save_scan(f"{name}.las", part)
    assert command.labels(f"a.{suffix} b.{suffix} {FLAGS} c.{suffix}") == expected.labels.tolist()
    assert "Rows: 120 in 3 files" in command.summary


def test_each_text_file_has_its_own_layout(command):
    save("Monday\n\nname,x\na,0\n", "a.csv")
    save("x\tname\n# a comment\n0.5\tZürich\n", "b.csv", "utf-16")
    command.succeeds("a.csv b.csv -c x --eps 1 --min-pts 2 -o out.csv")
    assert read_rows("out.csv")[1:] == [["a", "0", "0", "core"], ["Zürich", "0.5", "0", "core"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,z\n0,0\n", "same columns, but b.csv has no 'y'"),
        ("x,y,z\n0,0,0\n", "same columns, but a.csv has no 'z'"),
        ("x,y\n0,0\n\n0,?\n", "b.csv, row 2 (line 4), column y"),
        ("x,y\n0,0\n0,0\n0,0,1\n", "b.csv: line 4"),
        ("", "b.csv: the file is empty"),
    ],
)
def test_a_fault_names_its_file(command, text, message):
    save("x,y\n# a comment\n0,0\n1,1\n", "a.csv")
    save(text, "b.csv")
    assert message in command.fails("a.csv b.csv --eps 1")


def test_files_that_are_no_table(command):
    save("x\n0\n", "a.csv")
    save("x\n1\n", "b.csv")
    np.save("a.npy", np.zeros((2, 2)))
    np.save("b.npy", np.zeros((2, 3)))
    assert "different formats" in command.fails("a.csv a.npy --eps 1")
    assert "named twice" in command.fails("a.csv ./a.csv --eps 1")
    assert "b.npy has 3 columns" in command.fails("a.npy b.npy --eps 1")
    assert "is the input" in command.fails("a.csv b.csv --eps 1 -o b.csv")


def test_tiles_become_one_scan(command, points, expected):
    save_scan("a.las", points[:50])
    tile = save_scan("b.las", points[50:])
    tile.change_scaling(offsets=[-7, 3, 0])
    tile.write("b.las")
    command.succeeds(f"a.las b.las {FLAGS} -o out.laz")
    written = laspy.read("out.laz")
    np.testing.assert_allclose(np.column_stack([written.x, written.y]), points, atol=1e-9)
    assert written.cluster.tolist() == expected.labels.tolist()

    tile.change_scaling(offsets=[0.0005, 0, 0])
    tile.write("b.las")
    assert "one scan would alter them" in command.fails(f"a.las b.las {FLAGS} -o out.laz")
