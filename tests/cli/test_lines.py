"""Every line of a text file is a title, a comment, the header, a row or an error."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
from pathlib import Path

import pytest

from dbscan._cli.formats.text import file

from .conftest import read_rows, save

RUN = "in.csv --eps 1 --min-pts 2"
CLEAN = "x,y\n0,0\n0,1\n"
LABELLED = b"x,y,cluster,kind\n0,0,0,core\n0,1,0,core\n"


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize(("before", "after"), [(1000, 2), (2, 1000), (50, 50), (1, 3)])
def test_an_earlier_table_is_no_title(command, separator, before, after):
    text = "x,y\n" + "1.5,2.5\n" * before + "x,y,z\n" + "1.5,2.5,3.5\n" * after
    save(text.replace(",", separator))
    assert f"line {before + 2}" in command.fails(RUN)


@pytest.mark.parametrize("title", ["a,1\nb,2\n", "word\n" * 40, "7\n"])
def test_a_title_is_short_and_holds_no_data(command, read_points, title):
    save(f"{title}x,y,z\n" + "1,2,3\n" * 3)
    lines = title.count("\n")
    assert f"--skip {lines} " in command.fails(RUN)
    assert read_points(f"--skip {lines}") == [[1, 2, 3]] * 3


@pytest.mark.parametrize(
    "text",
    [
        "# made by a tool, v2\nx,y\n0,0\n# site B\n0,1\n# end\n",
        '# a 5" scan\nx,y\n# units, metres\n0,0\n#\n  # "open\n0,1\n#end',
        "x,y\n0,0\n# 7,8\n0,1\n",
        "# note\n" * 500 + CLEAN,
        "x,y\r\n0,0\r\n# site, B\r\n0,1\r\n",
    ],
    ids=range(5),
)
@pytest.mark.parametrize("flags", ["", "--nan noise"])
def test_comments_are_left_out(command, text, flags):
    save(text)
    assert command.succeeds(f"{RUN} {flags}").replace(b"\r", b"") == LABELLED
    assert "left out" in command.summary


def test_a_comment_in_prose_is_no_header(command):
    save("# made by a tool, v2\n0,0\n0,1\n")
    assert command.succeeds(RUN) == LABELLED.replace(b"x,y", b"column1,column2")


def test_a_comment_in_one_column_is_no_missing_point(command):
    save("x\n0\n# gap\n0\n")
    assert command.labels(f"{RUN} --nan noise") == [0, 0]


def test_cells_that_start_with_a_hash_are_data(command):
    save('#,x,y\n#1,0,0\n#ff0,0,0\n# 1 Pizza,0,0\n"a\n# b",0,0\n# comment\n')
    command.succeeds(f"{RUN} -c x,y -o out.csv")
    assert [row[0] for row in read_rows("out.csv")] == ["#", "#1", "#ff0", "# 1 Pizza", "a\n# b"]


@pytest.mark.parametrize("error", ["#VALUE!", "#DIV/0!", "#NAME?", "#NV"])
def test_a_row_of_spreadsheet_errors_is_no_comment(command, error):
    save(f"x,y\n{error},{error}\n0,0\n0,1\n{error},{error}\n")
    assert "line 2" in command.fails(RUN)
    assert command.labels(f"{RUN} --nan noise") == [-1, 0, 0, -1]


@pytest.mark.parametrize("row", ["#ff0,0,oops", "#ff0,0,0,5", "#ff0,0"])
def test_a_faulty_row_that_starts_with_a_hash_is_no_comment(command, row):
    save(f"colour,x,y\n#00f,0,0\n{row}\n#0f0,0,1\n#fff,1,1\n")
    assert "line 3" in command.fails(f"{RUN} -c x,y")


def test_lines_are_counted_past_comments_and_quoted_breaks(command):
    start = 'Title\nname,x\n"a\nb",1\n# comment\n\nc,2\n'
    for last in ("d,2 m\n", "d,2,3\n"):
        save(start + last)
        assert "line 8" in command.fails(f"{RUN} -c x")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "\nSource: the survey\n(2 rows affected)\n\n",
        CLEAN + "Source,the survey\n",
        CLEAN + "Mean,0.5\n",
        "a,x,y\np,0,0\nq,0,1\nTotal,0,1\n",
        "Scanner\nmodel 7\n\nsite: north\nunits, m, m\nsecond run\n0,0\n0,1\n",
        "a,b\nc,d\ne,f\ng,h\ni,j\nk,l\n0,0\n0,1\n",
        "rate,100\ngain,2\n0,0\n0,1\n",
        "Survey,\n0,0\n0,1\n",
    ],
    ids=range(8),
)
def test_the_message_gives_the_exact_flag(command, read_points, text):
    save(text)
    columns = "-c x,y" if "x,y" in text else ""
    flag = re.search(r"--skip\S* \d+(?= if the table)", command.fails(f"{RUN} {columns}"))[0]
    assert read_points(f"{columns} {flag}") == [[0, 0], [0, 1]]


def test_a_row_past_the_limit_is_called_that(command, monkeypatch):
    monkeypatch.setattr(file, "_LONGEST_ROW", 10**6)
    save(f"x,note\n1,a\n2,{'b' * 1_100_000}\n3,c\n")
    assert "line 3 is longer than the limit of 1 MB" in command.fails(f"{RUN} -c x")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_text_is_read_from_a_file_or_a_pipe(command, monkeypatch, module):
    data = module.compress(CLEAN.encode())
    Path("in.csv.z").write_bytes(data)
    assert command.succeeds("in.csv.z --eps 1 --min-pts 2") == LABELLED
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert command.succeeds("--eps 1 --min-pts 2") == LABELLED
    Path("in.csv.z").write_bytes(data[:-6])
    assert "in.csv.z cannot be read" in command.fails("in.csv.z --eps 1")


def test_text_named_like_a_workbook_is_read(command):
    save(CLEAN.replace(",", "\t"), "in.xls")
    assert command.labels("in.xls --eps 1 --min-pts 2") == [0, 0]


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "form"),
    [
        ("a.ply", b"ply\nformat ascii 1.0\nend_header\n0 0 0\n", "PLY"),
        ("a.pcd", b"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\n", "PCD"),
        ("a.obj", b"v 0 0 0\nv 0 0 1\n", "OBJ"),
        ("a.txt", b'[{"x": 1, "y": 2}]', "JSON"),
        ("a.h5", b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"),
        ("a.csv", workbook(), "Excel"),
        ("a.parquet.gz", gzip.compress(b"PAR1\x15\x04"), "Parquet"),
    ],
    ids=range(8),
)
def test_other_formats_are_refused_by_name(command, name, data, form):
    Path(name).write_bytes(data)
    assert f"{name} is in {form} format" in command.fails(f"{name} --eps 1")
