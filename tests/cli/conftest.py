import csv
from pathlib import Path

import laspy
import numpy as np
import pytest

import dbscan
import reference
from dbscan._cli import main


class Command:
    """Runs the command in this process, in an empty folder. A string is split at spaces."""

    def __init__(self, capture):
        self._capture = capture

    def run(self, line, *more):
        status = main([*line.split(), *more])
        out, err = self._capture.readouterr()
        return status, out, err.decode()

    def succeeds(self, line, *more):
        """Return standard output as bytes, and keep the summary."""
        status, out, self.summary = self.run(line, *more)
        assert status == 0, self.summary
        return out

    def labels(self, line, *more):
        self.succeeds(f"{line} -o labels.npy", *more)
        return np.load("labels.npy").tolist()

    def fails(self, line, *more):
        """Return the message, which must be one line, with every file left as it was."""
        before = files()
        status, out, message = self.run(line, *more)
        assert status != 0
        assert out == b""
        assert message.startswith("dbscan: ")
        assert message.count("\n") == 1
        assert files() == before
        return message


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def save(text, name="in.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))


def save_scan(name, points, **header):
    las = laspy.create(**{"point_format": 3} | header)
    las.header.scales, las.header.offsets = [0.001] * 3, [500, 0, 0]
    las.x, las.y, las.z = points[:, 0], points[:, 1], np.zeros(len(points))
    las.intensity = np.arange(len(points))
    las.write(name)
    return las


def read_rows(name, separator=","):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.fixture
def command(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    return Command(capsysbinary)


@pytest.fixture
def read_points(command, monkeypatch):
    """Return the points of in.csv that reach `fit`."""
    fit, seen = dbscan.fit, []
    monkeypatch.setattr(dbscan, "fit", lambda x, *a, **k: seen.append(x) or fit(x, *a, **k))

    def run(flags=""):
        command.labels(f"in.csv --eps 1 --min-pts 2 {flags}")
        return seen[-1].values.tolist()

    return run


@pytest.fixture
def points():
    """Three loose groups, so that there are core, border and noise points at eps 0.6."""
    rng = np.random.default_rng(0)
    return (rng.normal(size=(120, 2)) + rng.choice([0, 4, 8], (120, 1))).round(3)


@pytest.fixture
def expected(points):
    return reference.fit(points, 0.6, 4)
