from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
from scipy.spatial.distance import cdist

import reference
from comparing import run_python

from .conftest import files, read_rows, save, save_scan

FLAGS = "--eps 0.6 --min-pts 4"


SAVERS = {
    "in.npy": np.save,
    "in.npz": lambda name, x: np.savez(name, x=x, truth=np.zeros(len(x))),
    "in.mat": lambda name, x: scipy.io.savemat(name, {"X": x, "k": 3, "note": "text"}),
    "in.PARQUET": lambda name, x: pq.write_table(pa.table({"x": x[:, 0], "y": x[:, 1]}), name),
    "vectors.parquet": lambda name, x: pq.write_table(pa.table({"v": x.tolist()}), name),
    "fields.npy": lambda name, x: np.save(name, np.rec.fromarrays(x.T, names="x,y")),
    "in.tsv": lambda name, x: np.savetxt(name, x, delimiter="\t"),
    "in.las": save_scan,
    "in.laz": save_scan,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_input(command, points, expected, name):
    SAVERS[name](name, points)
    command.succeeds(f"{name} {FLAGS} -o out.csv")
    assert [int(row[-2]) for row in read_rows("out.csv")[1:]] == expected.labels.tolist()


@pytest.mark.parametrize("name", ["in.npy", "in.npz", "in.mat", "in.PARQUET", "in.las", "in.laz"])
def test_a_cut_file_is_named(command, points, name):
    SAVERS[name](name, points)
    Path(name).write_bytes(Path(name).read_bytes()[:-340])
    assert f"{name} cannot be read" in command.fails(f"{name} {FLAGS}")


def test_every_output_of_an_array(command, points, expected):
    np.save("in.npy", points)
    for suffix in ("NPY", "npz", "mat", "tsv", "parquet"):
        command.succeeds(f"in.npy {FLAGS} -o out.{suffix}")
    labels = expected.labels.tolist()
    assert np.load("out.NPY").tolist() == labels
    with np.load("out.npz") as archive:
        for arrays in (archive, scipy.io.loadmat("out.mat")):
            assert arrays["labels"].ravel().tolist() == labels
            assert arrays["core"].ravel().tolist() == expected.core.tolist()
    assert [row[0] for row in read_rows("out.tsv", "\t")] == ["cluster", *map(str, labels)]
    table = pq.read_table("out.parquet").to_pydict()
    assert table["cluster"] == labels
    assert [kind == "core" for kind in table["kind"]] == expected.core.tolist()


def test_arrays_of_days_bytes_and_big_endian_numbers(command):
    days = np.array(["2024-05-01", "2024-05-02", "2024-05-03", "2024-04-01"], "datetime64[D]")
    towns, ranks = np.array(["Köln".encode()] * 4), np.arange(4, dtype=">i4")
    np.savez("in.npz", points=np.zeros((4, 2)), day=days, town=towns, rank=ranks)
    flags = "--eps 1 --min-pts 2 --times day --time-eps 1d --groups town --summary out.csv"
    condition = "rank > 0 AND town = 'Köln' AND day >= '2024-05-01'"
    assert command.labels(f"in.npz {flags}", "--where", condition) == [-1, 0, 0, -1]
    summary = dict(zip(*read_rows("out.csv"), strict=True))
    assert (summary["group"], summary["first_time"]) == ("Köln", "2024-05-02T00:00:00")


def test_arrays_are_chosen_by_name(command, points):
    weights = np.arange(len(points)) % 3
    np.savez("in.npz", a=points, b=points * 9, w=weights)
    assert "a (120, 2), b (120, 2), w (120,)" in command.fails(f"in.npz {FLAGS}")
    labels = command.labels(f"in.npz {FLAGS} --key a --weights w --columns 2")
    assert labels == reference.cluster(points[:, 1:], 0.6, 4, weights=weights).tolist()


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "shape (2, 2, 2)"),
        (np.array(["a"]), "real numbers"),
        (np.array([{}]), "cannot be read"),
        (np.array([[0, 0], [0, np.nan]]), "row 2, column 2"),
        (np.array([[1, 0.5], [2, 0.1], [3, 0.2]]), "column 1 counts up"),
    ],
)
def test_unfit_arrays(command, array, message):
    np.save("in.npy", array)
    assert message in command.fails(f"in.npy {FLAGS}")


def test_precomputed(command, points, expected):
    distances = cdist(points, points)
    np.savetxt("in.csv", distances, delimiter=",")
    np.save("in.npy", distances)
    scipy.sparse.save_npz("in.npz", scipy.sparse.csr_array(distances * (distances < 1)))
    for name in ("in.csv", "in.npy", "in.npz"):
        assert command.labels(f"{name} {FLAGS} --metric precomputed") == expected.labels.tolist()


@pytest.mark.parametrize(
    ("module", "line", "package"),
    [
        ("duckdb", "in.csv", "chardet duckdb tqdm"),
        ("laspy", "in.las", "laspy lazrs"),
        ("lazrs", "in.laz", "laspy lazrs"),
        ("scipy.io", "in.mat", "scipy"),
        ("pyarrow", "in.csv -o out.parquet", "pyarrow"),
        ("matplotlib.figure", "in.csv --plot out.png", "matplotlib"),
    ],
)
@pytest.mark.usefixtures("command")
def test_a_missing_extra_is_named(module, line, package):
    save("", line.split()[0])
    before = files()
    script = f"""
        import sys
        from dbscan._cli import main
        sys.modules[{module!r}], sys.stderr = None, sys.stdout
        print(main([*{line!r}.split(), "--eps", "1"]))
    """
    message, status = run_python(script).splitlines()
    assert message.startswith("dbscan: ")
    assert message.endswith(f"run: pip install {package}")
    assert status == "1"
    assert files() == before
