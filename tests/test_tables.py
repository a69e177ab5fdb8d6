"""The columns of pandas, Polars and Arrow: nulls, vectors, and keys too large to copy."""

import datetime as dt
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dbscan
from dbscan._inputs.arrays import Columns

LARGE = 617700169958293503
WITH_NULL = [LARGE, LARGE + 1, LARGE, LARGE + 1, None]
MASKED = np.ma.array([*WITH_NULL[:4], 0], mask=[0, 0, 0, 0, 1])
VECTORS = [[0.0, 0.0], [0.0, 1.0], [5.0, 5.0], [5.0, 6.0], [9.0, 0.0]]
LABELS = [0, 0, 1, 1, -1]


@pytest.mark.parametrize(
    "column",
    [
        *(pl.Series(WITH_NULL, dtype=kind) for kind in (pl.Int64, pl.UInt64, pl.Int128)),
        pl.Series(WITH_NULL).cast(pl.Decimal(20, 0)),
        pa.array(WITH_NULL),
        pa.array(WITH_NULL).dictionary_encode(),
        pa.chunked_array([WITH_NULL[:2], WITH_NULL[2:]]),
        pd.Series(WITH_NULL, dtype="int64[pyarrow]"),
        pd.Series(WITH_NULL, dtype="Int64").astype("category"),
        pd.Categorical.from_codes([0, 1, 0, 1, -1], WITH_NULL[:2]),
        MASKED,
    ],
)
@pytest.mark.parametrize("name", ["points", "times", "groups"])
def test_a_null_does_not_round_large_integers(column, name):
    rows = {"points": np.zeros(5), name: column}
    options = {"time_eps": 0} if name == "times" else {}
    result = dbscan.fit(eps=0.5, min_pts=2, nan="noise", **rows, **options)
    assert result.labels.tolist() == result.predict(**rows).tolist() == [0, 1, 0, 1, -1]
    with pytest.raises(ValueError, match=f"{name} has a missing value in row 4"):
        dbscan.cluster(eps=0.5, min_pts=2, **rows, **options)


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"x": [0.5] * 5, "id": WITH_NULL}),
        pa.table({"x": [0.5] * 5, "id": WITH_NULL}),
        pl.DataFrame({"x": [0.5] * 5, "id": WITH_NULL}).to_struct(),
        pa.table({"x": [0.5] * 5, "id": WITH_NULL}).to_struct_array(),
        Columns(["x", "id"], [np.full(5, 0.5), MASKED]),
    ],
)
def test_tables_keep_the_type_of_each_column(table):
    assert dbscan.cluster(table, 0.5, 2, nan="noise").tolist() == [0, 1, 0, 1, -1]
    assert dbscan.cluster([0] * 5, 1, 2, groups=table, nan="noise").tolist() == [0, 1, 0, 1, -1]
    with pytest.raises(ValueError, match=r"row 4, column 1 \('id'\)"):
        dbscan.cluster(table, 0.5, 2)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_estimator_does_not_round_integers_beside_floats(frame):
    table = frame({"x": [0.5] * 4, "id": WITH_NULL[:4]})
    model = dbscan.DBSCAN(0.5, min_samples=2).fit(table)
    assert model.labels_.tolist() == model.predict(table).tolist() == [0, 1, 0, 1]


def test_named_columns_of_one_array_are_read_in_place():
    values = np.array(VECTORS, np.float32)
    assert dbscan.fit(Columns(["a", "b"], values), 1, 2).points.dtype == np.float32


def fixed_size(vectors):
    return pa.array(vectors, pa.list_(pa.float32(), 2))


VECTOR_COLUMNS = [
    pd.Series,
    lambda v: pd.Series([None if row is None else np.float32(row) for row in v]),
    lambda v: pd.Series(v, dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    lambda v: pd.Series(v).to_numpy(),
    lambda v: pd.DataFrame({"embedding": v}),
    pl.Series,
    lambda v: pl.Series(v, dtype=pl.Array(pl.Float32, 2)),
    lambda v: pl.DataFrame({"embedding": v}),
    pa.array,
    lambda v: pa.array([[7.0, 7.0], *v], pa.large_list(pa.float64()))[1:],
    lambda v: pa.chunked_array([fixed_size(v[:2]), fixed_size(v[2:])]),
    lambda v: pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(pa.float32(), [2]), fixed_size(v)
    ),
    lambda v: pa.table({"embedding": fixed_size(v)}),
]


@pytest.mark.parametrize("form", VECTOR_COLUMNS)
def test_a_column_of_vectors_has_a_point_a_row(form):
    column = form(VECTORS)
    result, model = dbscan.fit(column, 1, 2), dbscan.DBSCAN(1, min_samples=2).fit(column)
    assert result.labels.tolist() == model.labels_.tolist() == LABELS
    assert result.points.tolist() == VECTORS
    for fitted in (result, model):
        assert fitted.predict(form(VECTORS[1:3])).tolist() == [0, 1]


@pytest.mark.parametrize("form", [list, *VECTOR_COLUMNS])
@pytest.mark.parametrize("gap", [None, [np.nan, 0.0]])
def test_a_null_vector_is_a_missing_row(form, gap):
    column = form([VECTORS[0], gap, *VECTORS[1:]])
    assert dbscan.cluster(column, 1, 2, nan="noise").tolist() == [0, -1, 0, 1, 1, -1]
    with pytest.raises(ValueError, match="in row 1"):
        dbscan.cluster(column, 1, 2)


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, pa.array])
def test_vectors_of_several_lengths_are_refused(form):
    with pytest.raises(ValueError, match=r"ragged.*length 2, but has 3 in row 2"):
        dbscan.cluster(form([[0.0, 0.0], [0.0, 1.0], [1.0, 2.0, 3.0], [4.0]]), 1, 2)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_vectors_beside_other_columns(frame):
    table = frame({"place": VECTORS, "depth": [0, 0, 0, 7, 0]})
    assert dbscan.cluster(table, 1, 2).tolist() == [0, 0, -1, -1, -1]


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match=r"points.collect\(\)"):
        dbscan.cluster(pl.LazyFrame({"x": [0]}), 1, 2)


@pytest.mark.parametrize(
    "form",
    [
        pl.Series,
        lambda keys: pl.Series(keys, dtype=pl.Categorical),
        lambda keys: pa.chunked_array(
            [pa.array(part, pa.string()).dictionary_encode() for part in (keys[:1], keys[1:])]
        ),
        lambda keys: pd.Series(keys, dtype=pd.ArrowDtype(pa.string())),
        lambda keys: pd.Series([(key, 1) for key in keys]),
        lambda keys: pl.DataFrame({"key": keys, "day": [dt.date(2024, 5, 1)] * len(keys)}),
    ],
)
def test_text_keys_with_a_null(form):
    result = dbscan.fit([0] * 5, 1, 1, groups=form(["b", "a", None, "b", "a"]), nan="noise")
    assert result.labels.tolist() == [0, 1, -1, 0, 1]
    assert result.predict([0] * 4, groups=form([None, "a", "c", "b"])).tolist() == [-1, 1, -1, 0]


@pytest.mark.parametrize(
    "form",
    [
        lambda keys: np.char.zfill(keys.astype(str), 36),
        lambda keys: pa.array(np.char.zfill(keys.astype(str), 36)),
        lambda keys: pl.Series(np.char.zfill(keys.astype(str), 36)),
        lambda keys: np.column_stack([keys // 50 - 2**40, keys % 50]),
        lambda keys: keys / 2,
    ],
)
def test_keys_are_numbered_in_little_memory(rng, form):
    keys = rng.integers(2000, size=200_000)
    points, groups = np.zeros(len(keys)), form(keys)
    expected = dbscan.cluster(points, 1, 1, groups=keys)
    dbscan.cluster(points[:9], 1, 1, groups=groups[:9])
    tracemalloc.start()
    try:
        labels = dbscan.cluster(points, 1, 1, groups=groups)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(labels, expected)
    assert peak < 48 * len(keys)
