import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import dbscan
import reference
from dbscan._cli import main

from .conftest import read_rows, save

EXAMPLE = Path(__file__).parents[2] / "examples" / "seabirds.csv"


@pytest.fixture
def frame(command, points):  # noqa: ARG001 (the command's folder)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(points, columns=["x", "y"])
    frame["w"] = rng.integers(0, 8, len(frame)) / 2
    frame["t"] = rng.integers(0, 10, len(frame))
    frame["g"] = rng.choice(["7", "007"], len(frame))
    frame.to_csv("in.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--metric Manhattan", {"metric": "manhattan"}),
        ("--metric minkowski --p 5", {"metric": "minkowski", "p": 5}),
        ("--period 4", {"period": 4}),
        ("--period 4,none", {"period": [4, None]}),
        ("--weights W", {"weights": "w"}),
        ("--times t --time-eps 3", {"times": "t", "time_eps": 3}),
        ("--groups g", {"groups": "g"}),
        ("--border noise", {"border": "noise"}),
        ("--min-cluster-size 20 --threads 1", {"min_cluster_size": 20}),
    ],
)
def test_flags_reach_the_clustering(command, frame, points, flags, options):
    for role in options.keys() & {"weights", "times", "groups"}:
        options = options | {role: frame[options[role]].to_numpy()}
    expected = reference.fit(points, 0.6, 4, **options)
    command.succeeds(f"in.csv --columns x,y --eps 0.6 --min-pts 4 {flags} -o out.csv")
    written = pd.read_csv("out.csv")
    assert written["cluster"].tolist() == expected.labels.tolist()
    kinds = np.select([expected.core, expected.labels >= 0], ["core", "border"], "noise")
    assert written["kind"].tolist() == kinds.tolist()


def test_help_has_examples_and_every_option_of_fit(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    text = capsys.readouterr().out
    assert "examples:" in text
    for name in list(inspect.signature(dbscan.fit).parameters)[1:]:
        assert re.search(rf"--{name.replace('_', '-')}\b", text)


@pytest.mark.usefixtures("frame")
def test_auto_prints_the_suggested_eps(command, points):
    labels = command.labels("in.csv --columns x,y --eps auto --min-pts 4")
    eps = float(re.search(r"auto chose (\S+)", command.summary)[1])
    assert eps == dbscan.suggest_eps(points, 4)
    assert labels == reference.cluster(points, eps, 4).tolist()


@pytest.mark.parametrize(
    ("eps", "label"), [("111", 0), ("111m", 0), ("0.111KM", 0), ("0.11 km", -1), ("110m", -1)]
)
def test_geo_units(command, eps, label):
    save("0,0\n0.0007,0.0007\n")
    assert command.labels("in.csv --metric geo --min-pts 2", "--eps", eps) == [label, label]


@pytest.mark.parametrize(
    ("times", "flags"),
    [
        (["2024-05-01 10:00", "2024-05-01T10:10:00", "2024-05-01 10:20:01"], ["10min"]),
        (["2024-05-01T10:00Z", "2024-05-01T12:10+02:00", "2024-05-01T10:00-03:30"], ["600s"]),
        (
            [
                "2024-05-01 10:00:00 UTC",
                "2024-05-01 11:10:00 Europe/London",
                "2024-05-01 11:00:00 GMT",
            ],
            ["10min"],
        ),
        (
            [f"2024-03-10 {hour}:30 PST" for hour in (1, 3, 6)],
            ["2h", "--time-format", "%Y-%m-%d %H:%M PST"],
        ),
        (["1024-05-01", "1024-05-03", "1024-05-06"], ["2d"]),
        ([f"2024-05-01 10:00:00.00000000{n}" for n in (1, 3, 6)], ["2ns"]),
        ([str(1_700_000_000_000_000_000 + n) for n in (1, 3, 6)], ["2"]),
        (["1/2/24", "2/2/24", "1/3/24"], ["24h", "--time-format", "%d/%m/%y"]),
        (["Jan 1 '24", "Jan 2 '24", "Feb 1 '24"], ["1d", "--time-format", "%b %d '%y"]),
    ],
)
def test_times(command, times, flags):
    save("x,t\n" + "".join(f"0,{time}\n" for time in times))
    assert command.labels("in.csv --eps 1 --min-pts 2 --times t", "--time-eps", *flags) == [
        0,
        0,
        -1,
    ]


@pytest.mark.parametrize(
    ("times", "span", "message"),
    [
        (["01/02/03", "01/02/03"], "1d", "--time-format"),
        (["2024-05-01", "2024-13-01"], "1d", "row 2 (line 3), column t: '2024-13-01'"),
        (["2024-05-01", ""], "1d", "row 2 (line 3), column t: an empty cell"),
        (["2024-05-01 10:00:00Z", "2024-05-01 10:00:00"], "1d", "no time zone"),
        (["2024-03-31 00:30:00 GMT", "2024-03-31 02:30:00 BST"], "1h", "BST' has an abbreviated"),
        (["1.7.24_10:00_PST"], "1h --time-format %d.%m.%y_%H:%M_%Z", "abbreviated"),
        (["2024-05-01", "2024-05-01"], "5", "like 10min"),
        (["1", "2"], "5min", "without a unit"),
    ],
)
def test_doubtful_times(command, times, span, message):
    save("x,t\n" + "".join(f"0,{time}\n" for time in times))
    assert message in command.fails(f"in.csv --eps 1 --times t --time-eps {span}")


@pytest.mark.parametrize("start", [2**60, -(2**60), 2**63])
@pytest.mark.parametrize("flags", ["--columns t", "--columns t,x", "--times t --time-eps 1"])
@pytest.mark.parametrize("gap", [[], ["NA"]])
def test_large_integers_are_not_rounded(command, start, flags, gap):
    save("t,x\n" + "".join(f"{t},0.5\n" for t in (start, start + 1, start + 3, *gap)))
    labels = command.labels(f"in.csv --eps 1 --min-pts 2 --nan noise {flags}")
    assert labels == [0, 0, -1] + [-1] * len(gap)


@pytest.mark.parametrize("name", ["in.parquet", "in.npy"])
def test_large_integers_beside_fractions_in_typed_files(command, name):
    table = pd.DataFrame({"t": 2**60 + np.array([0, 1, 3]), "x": 0.5})
    table.to_parquet("in.parquet")
    np.save("in.npy", table.to_records(index=False))
    assert command.labels(f"{name} -c t,x --eps 1 --min-pts 2") == [0, 0, -1]


def test_advice_names_flags(command):
    save("x\n0\n5\n")
    command.labels("in.csv --eps 1 --min-cluster-size 2")
    assert "smaller --min-pts or --min-cluster-size" in command.summary


def test_group_keys_ignore_spaces_and_accent_forms(command):
    save("x,g\n0,café\n0, cafe\u0301 \n0,Café\n")
    assert command.labels("in.csv --eps 1 --min-pts 2 --groups g") == [0, 0, -1]
    assert "look alike" in command.summary


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --eps"),
        ("--eps wide", "--eps wide is not a distance"),
        ("--eps 5km", "needs --metric geo"),
        ("--eps 0", "--eps must be positive"),
        ("--eps 1 --min-pts 0", "--min-pts must be"),
        ("--eps 1 --metric taxi", "manhattan"),
        ("--eps 1 --p 3", "--p has no meaning with --metric euclidean"),
        ("--eps 1 --times t", "--time-eps"),
        ("--eps 1 --times t --time-eps 5m", "min, h, d"),
        ("--eps 1 --colour red", "unrecognized"),
    ],
)
def test_bad_flags_are_refused_before_reading(command, flags, message):
    assert message in command.fails(f"absent.csv {flags}")


def test_the_example(command):
    command.succeeds("--metric geo --eps 1.5km -o out.csv --plot out.png", str(EXAMPLE))
    places = pd.read_csv(EXAMPLE)[["latitude", "longitude"]].to_numpy()
    expected = reference.cluster(places, 1500, 5, metric="geo")
    assert [int(row[-2]) for row in read_rows("out.csv")[1:]] == expected.tolist()
    assert f"{expected.max() + 1} clusters" in command.summary
    assert f"{(expected < 0).sum()} noise" in command.summary
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("missing", ["", " ", "NA", "NULL", "nan"])
def test_rows_with_no_key_are_no_group(command, missing):
    save("x,van\n" + f"0,{missing}\n" * 3 + "5,a\n5,a\n")
    run = "in.csv --eps 1 --min-pts 2 --groups van"
    assert "row 1 (line 2), column van" in command.fails(run)
    assert command.labels(f"{run} --nan noise") == [-1, -1, -1, 0, 0]


def test_namibia_is_a_key(command):
    save("x,country\n0,NA\n0,NA\n0,ZA\n")
    assert command.labels("in.csv --eps 1 --min-pts 2 --groups country") == [0, 0, -1]


def test_a_missing_key_does_not_round_the_others(command):
    key = 617700169958293503
    keys = pd.array([key, key + 1, key, key + 1, None], "Int64")
    frame = pd.DataFrame({"x": 0, "g": keys})
    frame.to_parquet("in.parquet")
    frame.to_csv("in.csv", index=False)
    for name in ("in.parquet", "in.csv"):
        for flags in ("--groups g", "--times g --time-eps 0", "--columns x,g"):
            labels = command.labels(f"{name} --eps 0.5 --min-pts 2 --nan noise {flags}")
            assert labels == [0, 1, 0, 1, -1]


@pytest.mark.parametrize(
    ("text", "eps"), [("lat,lon\n0.1,0.2\n0.9,2\n", 500), ("lat,lon\n1,20\n1,100\n", 0.1)]
)
def test_haversine_refuses_metres_and_degrees(command, text, eps):
    save(text)
    assert "radians" in command.fails(f"in.csv --metric haversine --eps {eps}")


@pytest.mark.parametrize("text", ["1,.2,.1\n.2,1,.3\n.1,.3,1\n", "0,.5,9\n0,0,9\n0,0,0\n"])
def test_similarities_and_triangles_are_no_distances(command, text):
    save(text)
    assert command.fails("in.csv --metric precomputed --eps 1").startswith("dbscan: the input ")


def test_precomputed_takes_infinity_and_rounding_errors(command):
    save("-2.4e-7,0.5,inf\n0.5,0,inf\ninf,inf,0\n")
    assert command.labels("in.csv --metric precomputed --eps 1 --min-pts 2") == [0, 0, -1]


@pytest.mark.parametrize("line", ["in.npz", "in.csv --metric taxi", "in.csv --period 1,2,3"])
def test_messages_have_no_python_in_them(command, line):
    scipy.sparse.save_npz("in.npz", scipy.sparse.csr_array(np.full((3, 2), np.nan)))
    save("x,y\n1,2\n")
    assert not re.search(r"\(\)|callable|dbscan\.|\w=|None", command.fails(f"{line} --eps 1"))
