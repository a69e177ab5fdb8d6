import laspy
import numpy as np
import pandas as pd
import pytest

import dbscan

from .conftest import save_scan

HDBSCAN = "--hdbscan --min-cluster-size 10"


@pytest.mark.parametrize(("flags", "min_pts"), [("", 10), ("--min-pts 3 --groups g", 3)])
def test_hdbscan_writes_the_librarys_labels_and_scores(command, points, flags, min_pts):
    groups = np.arange(len(points)) % 2
    pd.DataFrame(points, columns=["x", "y"]).assign(g=groups).to_csv("in.csv", index=False)
    expected = dbscan.hierarchy(points, min_pts, groups=groups if flags else None).select(10)
    assert expected.n_clusters >= 3
    command.succeeds(f"in.csv -c x,y {HDBSCAN} {flags} -o out.csv --summary sizes.csv")
    written = pd.read_csv("out.csv")
    assert written["cluster"].tolist() == expected.labels.tolist()
    assert written["probability"].tolist() == expected.probabilities.tolist()
    assert written["outlier_score"].tolist() == expected.outlier_scores.tolist()
    assert pd.read_csv("sizes.csv")["size"].tolist() == sorted(expected.sizes, reverse=True)


@pytest.mark.parametrize(("separator", "mark"), [(";", ","), (";", "."), ("\t", ",")])
def test_scores_have_the_inputs_decimal_mark(command, points, separator, mark):
    style = {"sep": separator, "decimal": mark}
    pd.DataFrame(points, columns=["x", "y"]).to_csv("in.csv", index=False, **style)
    command.succeeds(f"in.csv {HDBSCAN} -o out.txt")
    written = pd.read_csv("out.txt", **style)
    expected = dbscan.hierarchy(points, 10).select(10)
    assert written["probability"].tolist() == pytest.approx(expected.probabilities.tolist())


@pytest.mark.parametrize("flags", ["--groups g", "--times g --time-eps 0.5"])
def test_auto_heeds_groups_and_times(command, flags):
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 3, (40, 1, 2)) + np.array([[0, 0], [4, 0]])
    points = centres.reshape(-1, 2).repeat(15, axis=0) + rng.normal(0, 0.2, (1200, 2))
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(g=np.arange(1200) // 30)
    frame.to_csv("in.csv", index=False)
    labels = np.array(command.labels(f"in.csv --eps auto {flags}"))
    assert labels.max() + 1 == 80
    assert (labels < 0).sum() < 30


@pytest.mark.parametrize("flags", ["--eps auto", HDBSCAN])
def test_distances_need_no_eps_either(command, points, flags):
    np.save("points.npy", points)
    np.save("distances.npy", np.linalg.norm(points[:, None] - points, axis=2))
    labels = command.labels(f"distances.npy --metric precomputed {flags}")
    assert labels == command.labels(f"points.npy {flags}")
    assert max(labels) > 0


def test_excluded_rows_have_no_scores(command, points):
    save_scan("in.las", points)
    for name in ("out.las", "out.npz", "out.parquet"):
        command.succeeds(f"in.las {HDBSCAN} -o {name}", "--where", "intensity > 0")
    for written in (laspy.read("out.las"), np.load("out.npz"), pd.read_parquet("out.parquet")):
        assert np.flatnonzero(np.isnan(written["outlier_score"])).tolist() == [0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--eps auto, or --hdbscan"),
        ("--hdbscan", "needs --min-cluster-size"),
        (f"{HDBSCAN} --eps 1", "no --eps"),
        (f"{HDBSCAN} --border noise", "--border"),
        ("--hdbscan --min-cluster-size 0", "--min-cluster-size must be"),
    ],
)
def test_flags_that_do_not_go_together(command, flags, message):
    assert message in command.fails(f"absent.csv {flags}")
