"""Text as people save it gives the clean file's result, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pytest

from .conftest import read_rows, save

CLEAN = "x,y\n1.5,-2.25\n1.75,-2.5\n1200.5,4\n"
POINTS = [[1.5, -2.25], [1.75, -2.5], [1200.5, 4]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = "       x      y\n    1.50  -2.25\n    1.75  -2.50\n 1200.50   4.00\n"
R_TABLE = '"x" "y"\n"1" 1.5 -2.25\n"2" 1.75 -2.5\n"3" 1200.5 4\n'
RUN = "in.csv --eps 1 --min-pts 2"


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas in every cell": EUROPEAN.replace(";4", ";4,0"),
    "decimal commas and no header": EUROPEAN[4:].replace(";4", ";4,0"),
    "decimal commas and a title": "Survey, May\n\n" + EUROPEAN.replace(";4", ";4,0"),
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": 'x,y\n"1,5","-2,25"\n"1,75","-2,5"\n"1200,5",4\n',
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "exponents": CLEAN.replace("1200.5", "1.2005E+03"),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "no header": CLEAN[4:],
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of spaces": CLEAN.replace("\n", "\n  \n"),
    "rows of separators": CLEAN.replace("\n", "\n,\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "separators at line ends": CLEAN.replace("\n", ",\n"),
    "title": "Survey\n\n" + CLEAN,
    "title with a semicolon": "Survey; May\n" + CLEAN,
    "padded title": "Survey,\n,\n" + CLEAN,
    "title of the table's width": "Survey, May\n\n" + CLEAN,
    "title with a quote": 'The 5" survey\n' + CLEAN,
    "comments": "# made today\n# by a script\n" + CLEAN,
    "savetxt header": "# " + CLEAN,
    "single spaces": CLEAN.replace(",", " "),
    "aligned": ALIGNED,
    "aligned with crlf and empty rows": ALIGNED.replace("\n", "  \r\n\r\n"),
    "aligned with no header": ALIGNED.partition("\n")[2],
    "aligned with decimal commas": ALIGNED.replace(".", ","),
    "aligned under a long title": "Survey of the north field, May 2024\n\n" + ALIGNED,
    "aligned under a savetxt header": "# made by a script\n#" + ALIGNED,
    "R's write.table": R_TABLE,
    "R's write.table under a title": "Survey\n" + R_TABLE,
    "R's write.table with commas": R_TABLE.replace(" ", ","),
    "R's write.table with tabs": R_TABLE.replace(" ", "\t"),
    "R's write.table with decimal commas": R_TABLE.replace(" ", ";").replace(".", ","),
    "R's write.table with no quotes": R_TABLE.replace('"', ""),
    "R's write.table of a subset": R_TABLE.replace('"2"', '"17"'),
    "R's write.table with named rows": R_TABLE.replace('\n"', '\n"Fiat, mark  '),
    "R's print": "         x     y\n4     1.50 -2.25\n9     1.75 -2.50\n12 1200.50  4.00\n",
    "R's matrix": "        [,1]  [,2]\n[1,]    1.50 -2.25\n[2,]    1.75 -2.50\n[3,] 1200.5  4\n",
    "excel separator line": "sep=;\n" + EUROPEAN,
}


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms(read_points, form):
    save(SAME[form])
    assert read_points() == POINTS


@pytest.mark.parametrize(
    ("text", "message", "flags", "expected"),
    [
        ("x;y\n1.200;3\n7;4\n", "'1.200' can be read in two", "--decimal ,", [[1200, 3], [7, 4]]),
        ("x;y\n1.200;3\n7;4\n", "'1.200' can be read in two", "--decimal .", [[1.2, 3], [7, 4]]),
        ("x\ty\n1,200\t3\n7\t4\n", "(line 2), column x", "--decimal .", [[1200, 3], [7, 4]]),
        ("x;y\n1,5;3\n1.200;4\n", "(line 3), column x", "--decimal ,", [[1.5, 3], [1200, 4]]),
        ("0,1\n1.5,2.5\n", "--header or --no-header", "--header", [[1.5, 2.5]]),
        ("0,1\n1.5,2.5\n", "--header or --no-header", "--no-header", [[0, 1], [1.5, 2.5]]),
        ("x,2019\n1,2\n", "--header or --no-header", "--columns X,2019", [[1, 2]]),
        ("x\n1,5\n2,5\n", "--decimal ',' if commas", "--decimal ,", [[1.5], [2.5]]),
        ("Survey\n1,2\n3,4\n", "--skip 1", "--skip 1", [[1, 2], [3, 4]]),
        ("Survey, May\nx,y\n1,2\n3,4\n", "--skip", "--skip 1", [[1, 2], [3, 4]]),
        ("10 200\n11 300\n", "one number", "--separator space", [[10, 200], [11, 300]]),
        ("10 200\n11 300\n", "one number", "--separator tab", [[10200], [11300]]),
        ("2000,2010,2015\n1.5,2,3\n", "--header or --no-header", "--header", [[1.5, 2, 3]]),
        ("x y\n10 200\n11 300\n", "one number", "--separator spaces", [[10, 200], [11, 300]]),
        ("My points\n5 2 1\n3 4 1\n", "--skip 1", "--skip 1", [[5, 2, 1], [3, 4, 1]]),
        ("x y\n5 2 1\n3 4 1\n", "count of 2, not 3", "--skip 1 -c 2-3", [[2, 1], [4, 1]]),
        ("2\n1.5 2\n3.5 4\n", "--skip 1", "--skip 1", [[1.5, 2], [3.5, 4]]),
        (
            "x a y\n1  2\n3 b 4\n",
            "--separator space ",
            "--separator space -c x,y",
            [[1, 2], [3, 4]],
        ),
        ("name,2019,2020\na,1,2\n", "--header or --no-header", "--header -c 2,3", [[1, 2]]),
    ],
)
def test_doubt_is_refused_and_a_flag_settles_it(
    command, read_points, text, message, flags, expected
):
    save(text)
    assert message in command.fails(RUN)
    assert read_points(flags) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows of data"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "line 4"),
        ("x,y\n1,2\n3,4,5\n5,6\n7,8\n", "line 3 ('3,4,5') has a cell count of 3, not 2"),
        ("x;y\n1,5;2,5\n3,5\n5,5;6,5\n", "line 3"),
        ('x,y\n1,2\n"3,4\n5,6\n', "line 3"),
        ("Survey\n\nx,y\n1,2\n\n3,4 m\n5,6\n", "row 2 (line 6), column y: '4 m' is not a number"),
        ("x,y\n1,2\n3,\n", "row 2 (line 3), column y: an empty cell"),
        ("x,y\n1,2\n3,4\n#N/A,6\n", "row 3 (line 4), column x: '#N/A'"),
        ("x   y\n1   2\n\n3  NA\n", "row 2 (line 4), column y: 'NA'"),
        ('"x" "y"\n"1" 1 2\n"2" 3 NA\n', "row 2 (line 3), column y: 'NA'"),
        ("1  2  3\n4     6\n7  8  9\n", "line 2 ('4 6') has a cell count of 2, not 3"),
        ("x,y\n1,2\n3,inf\n", "--nan noise"),
    ],
)
def test_faults_are_located(command, text, message):
    save(text)
    assert message in command.fails(f"{RUN} -o out.csv")


def test_a_word_among_dates_is_called_no_time(command):
    save("x,t\n1,2024-05-31\n1,Total\n")
    assert "'Total' is not a time" in command.fails(f"{RUN} --times t --time-eps 1d")


def test_faults_far_past_the_sample_are_found(command):
    rows = "x,y\n" + "1.25,2.25\n" * 20_000
    for last in ("1,2,3\n", "1,two\n", '"1,2\n3,4\n'):
        save(rows + last)
        assert "line 20002" in command.fails(RUN)


def test_missing_values_can_be_noise_but_typing_errors_cannot(command):
    save("x,y\n1,2\nNA,2\n,\n1,#DIV/0!\n1,2\n")
    assert command.labels(f"{RUN} --nan noise") == [0, -1, -1, -1, 0]
    for word in ("nan", "None"):
        save(f"{word},{word}\n1,2\n1,2\n")
        assert command.labels(f"{RUN} --nan noise") == [-1, 0, 0]
    save("x,y\n1,2\n1,2..5\n")
    assert "'2..5'" in command.fails(f"{RUN} --nan noise")


def test_inch_marks_among_mixed_line_ends(command):
    save('name,x\n5" nail,1\r\n"a ""b""\r\nc",2\r\n3" nail,9\n')
    command.succeeds(f"{RUN} --columns x -o out.csv")
    assert [row[0] for row in read_rows("out.csv")] == ["name", '5" nail', 'a "b"\r\nc', '3" nail']


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n5,1 200\n6,2 300\n", [[5, 1200], [6, 2300]]),
        ('"x"\n"1" 1.5\n"2" 2.5\n', [[1.5], [2.5]]),
        ('"x"\n1,5\n2,5\n', None),
        ("Survey of May\nx y\n1 5 6\n2 7 8\n", [[5, 6], [7, 8]]),
        ("x, y\n1, 2\n3, 4\n", [[1, 2], [3, 4]]),
        ("Survey 2024\nx\n1\n2\n3\n", None),
        ("x,y\n1,5,\n2,6,\n", [[1, 5], [2, 6]]),
        ("10 200\n11 300\n15 4\n", [[10, 200], [11, 300], [15, 4]]),
        ("  My points\n  5  2  1\n  3  4  1\n", None),
        ("Survey, May\nname,2019,2020\na,1,2\nb,3,4\n", None),
    ],
)
def test_spaces_and_short_headers_are_not_seen_everywhere(command, read_points, text, expected):
    save(text)
    if expected is None:
        command.fails(RUN)
    else:
        assert read_points() == expected


def test_tabs_among_spaces(read_points):
    save(ALIGNED.replace("  -", "\t\t-"))
    assert read_points("--separator spaces") == POINTS


def test_row_names_and_quoted_spaces_are_kept(command):
    save('"x" "place"\n"007"   1 "a  b"\n"2"     1 "c"\n')
    command.succeeds(f"{RUN} --columns x -o out.csv")
    assert "the first column names the rows" in command.summary
    assert read_rows("out.csv") == [
        ["", "x", "place", "cluster", "kind"],
        ["007", "1", "a  b", "0", "core"],
        ["2", "1", "c", "0", "core"],
    ]


def test_every_cell_is_kept(command):
    notes = ["007", "=1+1", "1e3", "a, b", 'say "hi"', " pad ", "", "NULL", "a\r\nb", "#1", "'q'"]
    lines = ['note,,note,"it\'s ""x""",x']
    lines += ['"{}",true,2020-1-1,1.50,0{}.0'.format(n.replace('"', '""'), 1) for n in notes]
    save("\n".join(lines))
    command.succeeds(f"{RUN} --columns x -o out.csv")
    rows = read_rows("out.csv")
    assert [row[:-2] for row in rows] == read_rows("in.csv")
    assert [row[-2:] for row in rows] == [["cluster", "kind"]] + [["0", "core"]] * len(notes)


@pytest.mark.parametrize(
    ("encoding", "place"),
    [
        ("utf-8", "Zürich"),
        ("utf-8", "±20°"),
        ("cp1252", "5 €"),
        ("utf-8-sig", "Zürich"),
        ("utf-16", "東京"),
        ("utf-16-be", "Zürich"),
        ("cp1252", "São Paulo"),
        ("cp1251", "Москва"),
        ("cp932", "東京タワー"),
    ],
)
def test_text_is_saved_as_it_came(command, encoding, place):
    save(f"x;place\r\n1,5;{place}\r\n1,6;b\r\n", encoding=encoding)
    command.succeeds(f"{RUN} --columns x -o out.csv")
    expected = f"x;place;cluster;kind\r\n1,5;{place};0;core\r\n1,6;b;0;core\r\n"
    assert Path("out.csv").read_bytes() == expected.encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_last(command, encoding):
    save(
        "x,place\n" + "".join(f"{n}.5,{'a' * 999}\n" for n in range(600)) + "0,São Tomé\n",
        encoding=encoding,
    )
    assert "0,São Tomé,".encode(encoding) in command.succeeds(f"{RUN} --columns x")


def test_encoding_flag(command):
    save("año,y\n1,2\n1,2\n", encoding="cp850")
    assert command.labels(f"{RUN} --columns AÑO --encoding cp850") == [0, 0]
    assert "line 1 is not utf-8" in command.fails(f"{RUN} --encoding utf-8")
    assert "--encoding nope is unknown" in command.fails(f"{RUN} --encoding nope")


def test_binary_data_is_refused(command):
    Path("in.csv").write_bytes(np.random.default_rng(0).bytes(5000))
    assert "not text" in command.fails(RUN)


def test_rows_keep_their_order_across_threads(command):
    places = np.random.default_rng(0).integers(0, 40, 300_000)
    lines = [f"{row},{place}" for row, place in enumerate(places)]
    save("\n".join(["row,x", *lines]))
    out = command.succeeds("in.csv --columns x --eps 0.5 --min-pts 1 --threads 4")
    label_of = {place: label for label, place in enumerate(dict.fromkeys(places))}
    expected = [f"{line},{label_of[x]},core" for line, x in zip(lines, places, strict=True)]
    assert out.decode().splitlines()[1:] == expected
