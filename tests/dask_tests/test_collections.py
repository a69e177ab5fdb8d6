"""What goes in, what comes out, and what is refused."""

import dask
import dask.array as da
import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

import dbscan
import reference

from .checking import check, chunked, scattered

POINTS = scattered()
WEIGHTS = np.random.default_rng(1).uniform(0.5, 1.5, len(POINTS))
LABELS = reference.cluster(POINTS, 1.2, 5)
WEIGHTED_LABELS = reference.cluster(POINTS, 1.2, 5, weights=WEIGHTS)
TABLE = pd.DataFrame({"x": POINTS[:, 0], "y": POINTS[:, 1], "mass": WEIGHTS})


def of_unknown_size(array):
    return array[da.ones(len(array), dtype=bool, chunks=array.chunks[:1])]


@pytest.mark.usefixtures("client")
def test_parquet_to_parquet(tmp_path):
    dd.from_pandas(TABLE, npartitions=5).to_parquet(tmp_path / "in", write_index=False)
    frame = dd.read_parquet(tmp_path / "in")
    frame = frame[frame.mass > 0]  # Nothing knows the sizes now.
    labels = dbscan.cluster(frame[["x", "y"]], 1.2, 5, weights=frame.mass)
    frame.assign(label=labels).to_parquet(tmp_path / "out")
    expected = TABLE.assign(label=WEIGHTED_LABELS)
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out").reset_index(drop=True), expected
    )


@pytest.mark.usefixtures("client")
def test_zarr_to_zarr(tmp_path):
    da.from_array(POINTS, chunks=(300, 1)).to_zarr(tmp_path / "in")
    dbscan.cluster(da.from_zarr(tmp_path / "in"), 1.2, 5).to_zarr(tmp_path / "out")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "out")[:], LABELS)


@pytest.mark.usefixtures("client")
def test_persisted_points():
    points = chunked(POINTS).persist()
    np.testing.assert_array_equal(dbscan.cluster(points, 1.2, 5).compute(), LABELS)


@pytest.mark.parametrize(
    "points",
    [
        da.from_array(POINTS, chunks=-1),
        da.from_array(POINTS, chunks=(7, 1)),
        da.from_array(np.asfortranarray(POINTS).astype(">f8"), chunks=(300, 2)),
        of_unknown_size(chunked(POINTS)),
        dd.from_pandas(TABLE[["x", "y"]].astype({"x": "Float64"}), npartitions=3),
    ],
    ids=["one chunk", "tiny chunks", "byte-swapped", "unknown sizes", "nullable"],
)
def test_any_chunking(points):
    labels = dbscan.cluster(points, 1.2, 5)
    assert isinstance(labels, da.Array)
    assert labels.shape == LABELS.shape
    np.testing.assert_array_equal(labels.compute(), LABELS)


def test_sorted_rows():
    check(POINTS[np.argsort(POINTS[:, 0])[::-1]], 1.2, 5)


def test_a_series_is_points_on_a_line():
    labels = dbscan.cluster(dd.from_pandas(TABLE, npartitions=3).x, 0.05, 3)
    np.testing.assert_array_equal(labels.compute(), reference.cluster(TABLE.x, 0.05, 3))


@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS.tolist(),
        da.from_array(WEIGHTS[:, None], chunks=170),
        of_unknown_size(chunked(WEIGHTS, seed=5)),
        dd.from_pandas(TABLE, npartitions=7).mass,
    ],
    ids=["list", "column", "unknown sizes", "series"],
)
def test_weights_need_not_be_chunked_like_the_points(weights):
    labels = dbscan.cluster(of_unknown_size(chunked(POINTS)), 1.2, 5, weights=weights)
    np.testing.assert_array_equal(labels.compute(), WEIGHTED_LABELS)


def test_two_results_in_one_graph():
    points = chunked(POINTS)
    both = [dbscan.cluster(points, 1.2, 5, weights=weights) for weights in (None, WEIGHTS)]
    np.testing.assert_array_equal(dask.compute(*both), [LABELS, WEIGHTED_LABELS])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("points", [np.empty((0, 2)), np.full((5, 2), np.nan), np.ones((1, 2))])
def test_nothing_to_cluster(points, weighted):
    weights = np.ones(len(points)) if weighted else None
    labels = dbscan.cluster(chunked(points), 1, 2, nan="noise", weights=weights)
    assert labels.compute().tolist() == [-1] * len(points)


def unreadable(shape=(10, 2), dtype=float):
    return da.from_delayed(dask.delayed(pytest.fail)("the data was read"), shape, dtype)


@pytest.mark.parametrize(
    ("points", "options", "error", "cause"),
    [
        (unreadable(), {"times": np.zeros(10), "time_eps": 1}, ValueError, "times is not supp"),
        (unreadable(), {"groups": np.zeros(10)}, ValueError, "groups is not supported"),
        (unreadable(), {"threads": 2}, ValueError, "threads is not supported"),
        (unreadable(), {"progress": True}, ValueError, "progress is not supported"),
        (unreadable(), {"metric": "precomputed"}, ValueError, "'precomputed' is not supported"),
        (unreadable(), {"metric": "hamming"}, ValueError, "'hamming' is not supported"),
        (da.from_array(sparse.csr_matrix((9, 2))), {}, ValueError, "sparse chunks"),
        (unreadable(), {"border": "last"}, ValueError, "border must be"),
        (unreadable(), {"period": [1, 2, 3]}, ValueError, "period has 3"),
        (unreadable(), {"weights": np.ones(9)}, ValueError, "each of the 10 rows"),
        (unreadable(), {"weights": unreadable((10,), complex)}, TypeError, "weights .* complex"),
        (unreadable((10, 4)), {"metric": "geo"}, ValueError, "two columns"),
        (unreadable((10, 2, 2)), {}, ValueError, r"\(10, 2, 2\)"),
        (unreadable((10, np.nan)), {}, ValueError, "unknown number of columns"),
        (unreadable(dtype=complex), {}, TypeError, "complex"),
        (dd.from_pandas(TABLE.assign(town="a"), npartitions=2), {}, TypeError, "town"),
        (dask.bag.from_sequence([1, 2]), {}, TypeError, "not Bag"),
    ],
)
def test_refused_before_any_work(points, options, error, cause):
    with pytest.raises(error, match=cause):
        dbscan.cluster(points, 0.5, 2, **options)


@pytest.mark.parametrize(("column", "value"), [(0, np.nan), (1, np.inf), (2, np.nan), (0, 120)])
def test_a_bad_value_is_reported_with_its_row_in_the_whole(column, value):
    table = TABLE.to_numpy(copy=True)
    table[[617, 790], column] = value
    with pytest.raises(ValueError, match=r"row 617\b"):
        dbscan.cluster(chunked(table[:, :2]), 1, 2, metric="geo", weights=table[:, 2])


def test_integers_too_wide_for_eps():
    with pytest.raises(ValueError, match="too wide a range"):
        dbscan.cluster(da.from_array(np.array([0, 5, 2**62 + 1, 2**62 + 2]), chunks=2), 1, 2)
