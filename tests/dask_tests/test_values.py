"""Values and names are judged as on one machine, whichever chunk they are in."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dbscan
import reference

from .checking import chunked, scattered

LARGE = 617700169958293503
POINTS = scattered(300)


def lazy(table, rows):
    """Dask would otherwise turn every column of objects into text."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(table, chunksize=rows)


@pytest.mark.parametrize("rows", [1, 2, 5])
@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]", object])
def test_a_null_does_not_round_large_integers(dtype, rows):
    column = pd.Series([LARGE, LARGE + 1, LARGE, LARGE + 1, None], dtype=dtype)
    for points in (column, pd.DataFrame({"a": 0.5, "b": column})):
        labels = dbscan.cluster(lazy(points, rows), 0.5, 2, nan="noise")
        assert labels.compute().tolist() == [0, 1, 0, 1, -1]


def test_large_integers_that_the_reader_rounds_for_a_null(tmp_path):
    large, small = [LARGE, LARGE + 1, LARGE, LARGE + 1, None], [0, 1, 0, 1, None]
    pq.write_table(pa.table({"small": small, "large": large}), tmp_path / "a.parquet")
    table = dd.read_parquet(tmp_path)
    for points in (table, table.large, table.large.to_dask_array()):
        with pytest.raises(ValueError, match=r"rounded.*dtype_backend='pyarrow'"):
            dbscan.cluster(points, 0.5, 2, nan="noise")
    for points in (table.small, dd.read_parquet(tmp_path, dtype_backend="pyarrow")):
        assert dbscan.cluster(points, 0.5, 2, nan="noise").compute().tolist() == [0, 1, 0, 1, -1]


def test_a_mask_does_not_round_large_integers():
    points = da.from_array(np.ma.array(LARGE + np.arange(5) % 2, mask=[0, 0, 0, 0, 1]), chunks=2)
    assert dbscan.cluster(points, 0.5, 2, nan="noise").compute().tolist() == [0, 1, 0, 1, -1]


@pytest.mark.parametrize("names", [("x", "y"), ("xlong", "ylat"), ("lon", "lat")])
def test_longitude_first(names):
    table = lazy(pd.DataFrame([(18.0, 69), (18.02, 69)], columns=names), 1)
    with pytest.raises(ValueError, match="latitude"):
        dbscan.cluster(table, 1000, 2, metric="geo")
    swapped = table[list(names[::-1])]
    assert dbscan.cluster(swapped, 1000, 2, metric="geo").compute().tolist() == [0, 0]


def test_a_chunk_with_its_columns_in_another_order():
    table = pd.DataFrame(POINTS, columns=["a", "b"])
    points = dd.from_map(lambda names: table[list(names)], ["ab", "ba"], enforce_metadata=False)
    with pytest.raises(ValueError, match="change order in row 300"):
        dbscan.cluster(points, 1, 2)


def test_haversine_in_the_wrong_units():
    points = np.zeros((300, 2))
    with pytest.raises(ValueError, match=r"eps.*radians"):
        dbscan.cluster(chunked(points), 500, 2, metric="haversine")
    points[270] = 1.3, 103.8
    with pytest.raises(ValueError, match=r"row 270\b.*degrees"):
        dbscan.cluster(chunked(points), 0.01, 2, metric="haversine")


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_dates_are_not_coordinates(zone):
    table = pd.DataFrame({"x": 0.0, "when": pd.date_range("2020", periods=4, tz=zone)})
    with pytest.raises(TypeError, match="when"):
        dbscan.cluster(lazy(table, 2), 1, 2)


def test_an_error_has_the_row_and_column_of_the_whole_table():
    table = pd.DataFrame(POINTS, columns=["a", "b"]).astype("Float64")
    table.loc[[170, 290], "b"] = None
    with pytest.raises(ValueError, match=r"row 170, column 1 \('b'\)") as refusal:
        dbscan.cluster(lazy(table, 100), 1, 2)
    assert (refusal.value.argument, refusal.value.row) == ("points", 170)


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
@pytest.mark.parametrize("form", ["series", "frame", "array"])
@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.list_(pa.float64()))], ids=str)
def test_a_column_of_vectors(dtype, form):
    """The first two chunks hold only nulls, and so do not show the vectors' length."""
    column = lazy(pd.Series([None] * 130 + POINTS.tolist(), dtype=dtype, name="v"), 60)
    points = {"series": column, "frame": column.to_frame(), "array": column.values}[form]
    labels = dbscan.cluster(points, 1.2, 4, nan="noise").compute()
    np.testing.assert_array_equal(labels, [-1] * 130 + reference.cluster(POINTS, 1.2, 4).tolist())


def test_vectors_from_parquet(tmp_path):
    vectors = pa.FixedSizeListArray.from_arrays(POINTS.ravel(), 2)
    pq.write_table(pa.table({"v": vectors}), tmp_path / "a.parquet", row_group_size=100)
    table = dd.read_parquet(tmp_path, split_row_groups=True)
    labelled = table.assign(cluster=dbscan.cluster(table.v, 1.2, 4)).compute()
    np.testing.assert_array_equal(labelled.cluster, reference.cluster(POINTS, 1.2, 4))


def test_vectors_of_large_integers():
    vectors = pd.Series([[0, LARGE], [0, LARGE + 1]] * 2)
    assert dbscan.cluster(lazy(vectors, 1), 0.5, 2).compute().tolist() == [0, 1, 0, 1]


def test_vectors_whose_length_changes_between_chunks():
    with pytest.raises(ValueError, match=r"length 2 at first, but 3 in row 2"):
        dbscan.cluster(lazy(pd.Series([[0, 0], [0, 1], [0, 0, 1], [1, 1, 1]]), 2), 1, 2)
