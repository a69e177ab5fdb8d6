"""The forms that sparse rows and bits come in, what is refused, and what results do with them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import dbscan
from test_features import hashes, packed, texts

TABLE = texts(np.random.default_rng(0), 120, 40, signed=True)
LABELS = dbscan.cluster(TABLE, 0.2, 4, metric="cosine")
FLAGS = hashes(np.random.default_rng(0), 120)


def test_the_data_has_clusters_and_noise():
    assert LABELS.min() == -1
    assert LABELS.max() > 2


@pytest.mark.filterwarnings("ignore:Constructing a DIA matrix")
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_sparse_format(form, kind):
    rows = getattr(sparse, f"{form}_{kind}")(TABLE)
    assert_array_equal(dbscan.cluster(rows, 0.2, 4, metric="cosine"), LABELS)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.int64, bool])
def test_unsorted_and_repeated_indices_and_stored_zeros(dtype, index):
    rng = np.random.default_rng(1)
    indptr = np.append(0, rng.choice([0, 3, 9, 60], 100).cumsum()).astype(index)
    indices = rng.integers(8, size=indptr[-1]).astype(index)
    values = (rng.choice([0, 1, -1, 99.9], indptr[-1]) * rng.random(indptr[-1]) * 1.2).astype(dtype)
    rows = sparse.csr_array((values.copy(), indices.copy(), indptr), shape=(100, 8))
    expected = dbscan.k_distances(rows.toarray(), 30)
    assert_array_equal(dbscan.k_distances(rows, 30), expected)
    assert_array_equal(dbscan.k_distances(rows.tocoo(), 30), expected)
    assert_array_equal(rows.indices, indices)
    assert_array_equal(rows.data, values)


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("dtype", [float, int])
@pytest.mark.parametrize(
    ("array", "place", "value"),
    [
        ("indices", 3, 500),
        ("indices", 3, -1),
        ("indptr", 0, 1),
        ("indptr", 5, 0),
        ("indptr", -1, 9999),
    ],
)
def test_a_malformed_matrix_is_refused(array, place, value, dtype, form):
    rows = sparse.csr_array(TABLE.astype(dtype)).asformat(form)
    getattr(rows, array)[place] = value
    with pytest.raises(ValueError, match="malformed sparse matrix"):
        dbscan.cluster(rows, 0.2, 4, metric="cosine")


@pytest.mark.parametrize("metric", ["cosine", "jaccard", "hamming"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_missing_value_is_named_or_ignored(form, metric):
    table = (TABLE != 0) * 1.0
    table[17, 5] = np.nan
    with pytest.raises(ValueError, match="NaN in row 17, column 5"):
        dbscan.cluster(form(table), 0.1, 1, metric=metric)
    labels = dbscan.cluster(form(table), 0.1, 1, metric=metric, nan="noise")
    assert np.flatnonzero(labels < 0).tolist() == [17]


@pytest.mark.parametrize(
    "points", [sparse.csr_array((0, 5)), dbscan.Bits([]), np.empty((0, 5), bool)]
)
def test_no_rows(points):
    result = dbscan.fit(points, 0.5, 2, metric="jaccard")
    assert result.labels.shape == result.predict(points).shape == (0,)
    assert dbscan.hdbscan(points, 2, metric="jaccard").shape == (0,)


def test_every_way_to_hold_a_hash():
    expected = dbscan.cluster(FLAGS, 5 / 64, 3, metric="hamming")
    assert expected.max() > 2
    whole = np.packbits(FLAGS, axis=1).view(">u8")
    for bits in [
        dbscan.Bits(whole),
        dbscan.Bits(whole[:, 0].tolist()),
        dbscan.Bits(pd.Series(whole[:, 0].astype(np.int64))),
        dbscan.Bits(whole[:, 0].astype(np.int64).tolist()),
        dbscan.Bits(np.asfortranarray(whole.view("u2"))),
        dbscan.Bits(whole.view("i4")),
        dbscan.Bits.from_hex(f"0x{value:016X}" for value in whole[:, 0].tolist()),
    ]:
        assert bits.shape == (120, 64)
        assert_array_equal(dbscan.cluster(bits, 5 / 64, 3, metric="hamming"), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dbscan.Bits(FLAGS), "booleans need no Bits"),
        (lambda: dbscan.Bits([1.0]), "must hold integers"),
        (lambda: dbscan.Bits([1, 2**64]), "at most 64 bits.* in row 1"),
        (lambda: dbscan.Bits(pd.Series([1, None], dtype="Int64")), "in row 1"),
        (lambda: dbscan.Bits([1], 65), "only 64 bits"),
        (lambda: dbscan.Bits.from_hex(["ab", "a"]), "row 1; keep the leading zeros"),
        (lambda: dbscan.Bits.from_hex(["abc", "axc"]), "hexadecimal digits, not 'axc'"),
        (lambda: dbscan.cluster(dbscan.Bits([7], 2), 0.5, 1, metric="hamming"), "3 different bits"),
        (lambda: dbscan.cluster(packed(FLAGS), 0.1, 2), "'jaccard' or 'hamming', not 'euclidean'"),
        (lambda: dbscan.cluster(FLAGS, 6, 2, metric="hamming"), "6 / 64 = 0.09375"),
        (lambda: dbscan.cluster(FLAGS, 1, 2, metric="jaccard"), "share of the columns"),
        (lambda: dbscan.cluster([2**63, 2**63 + 1], 0.1, 2, metric="hamming"), "dbscan.Bits"),
        (lambda: dbscan.cluster(sparse.eye_array(3), 1, 2, metric="chebyshev"), "not 'chebyshev'"),
        (lambda: dbscan.cluster(sparse.eye_array(3), 1, 2, period=2), "period needs dense"),
        (lambda: dbscan.cluster(sparse.eye_array(3), 1, 2, scale="std"), "scale needs dense"),
        (lambda: dbscan.fit(sparse.eye_array(3), 1, 2).predict(sparse.eye_array(4)), "4 columns"),
        (lambda: dbscan.fit(sparse.eye_array(3), 1, 2).plot(), "xy is needed"),
        (lambda: dbscan.fit(sparse.eye_array(3), 1, 2).outlines(), "needs dense coordinates"),
        (
            lambda: dbscan.fit(packed(FLAGS), 0.1, 2, metric="hamming").predict(FLAGS),
            "Bits of uint8",
        ),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    ("points", "metric"),
    [(sparse.csr_array(TABLE), "cosine"), (packed(FLAGS), "hamming"), (FLAGS, "jaccard")],
)
def test_results_keep_their_rows_through_a_pickle(points, metric):
    result = dbscan.fit(points, 0.12, 3, metric=metric)
    assert b"dbscan" not in pickle.dumps(result.__getstate__())
    loaded = pickle.loads(pickle.dumps(result))
    assert_array_equal(loaded.predict(points), result.labels)
    assert_array_equal(loaded.table().size, result.sizes)
    assert loaded.points_of(0).shape == (result.sizes[0], points.shape[1])
    labels, distances = loaded.nearest(loaded.points_of(1))
    assert_array_equal(distances == 0, result.core[result.rows_of(1)])
    assert (labels[distances == 0] == 1).all()

    selected = pickle.loads(pickle.dumps(dbscan.hierarchy(points, 3, metric=metric))).select(4)
    assert selected.n_clusters > 1
    assert_array_equal(selected.predict(selected.points_of(1)), 1)


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_the_suggested_eps_is_that_of_the_dense_form(metric):
    expected = dbscan.suggest_eps(TABLE, 4, metric=metric)
    assert dbscan.suggest_eps(sparse.csr_array(TABLE), 4, metric=metric) == expected


def test_the_suggested_eps_finds_the_copies_of_a_hash():
    eps = dbscan.suggest_eps(packed(FLAGS), 3, metric="hamming")
    assert 4 / 64 < eps < 24 / 64


def test_unsorted_sparse_points_can_be_used_again():
    matrix = sparse.csr_array(([1.0, 2, 3], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert dbscan.fit(matrix, 1, 1).points.max() == 4


def test_predicting_one_hash_or_none():
    result = dbscan.fit(dbscan.Bits([5, 5]), 1 / 64, 2, metric="hamming")
    assert result.predict(dbscan.Bits(7)).tolist() == [0]
    assert result.predict(dbscan.Bits.from_hex([])).tolist() == []


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [
        ("DBSCAN", "metric_params", {"w": 2}),
        ("HDBSCAN", "metric_params", {"w": 2}),
        ("HDBSCAN", "alpha", 2.0),
        ("HDBSCAN", "store_centers", "both"),
    ],
)
def test_estimators_refuse_what_bits_cannot_honour(estimator, name, value):
    with pytest.raises(ValueError, match=f"{name} needs an array"):
        getattr(dbscan, estimator)(metric="hamming", **{name: value}).fit(dbscan.Bits(range(9)))
