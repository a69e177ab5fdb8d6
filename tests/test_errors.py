"""Bad input is refused with the argument, the value and the way out."""

import datetime as dt
import pickle
import re
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dbscan
from dbscan._inputs.errors import InputError

DATES = np.arange(3).astype("M8[s]")
PRECOMPUTED = {"metric": "precomputed"}

WRONG_VALUES = [
    *(
        ({"eps": eps}, f"eps must be positive and finite, not {eps}")
        for eps in (0, -1.5, np.nan, np.inf)
    ),
    ({"eps": 10**400}, "eps must be positive and finite"),
    *(
        ({"min_pts": count}, f"from 1 to 2**63 - 1, not {count}")
        for count in (0, -3, 2.5, np.nan, np.inf, 2**63)
    ),
    ({"min_cluster_size": 0}, "min_cluster_size must be a whole number"),
    ({"threads": -1}, "not -1; leave it out to use every CPU"),
    ({"threads": 1.5}, "threads must be a whole number"),
    ({"metric": "canberra"}, "not 'canberra'; dbscan.DBSCAN takes"),
    ({"border": "last"}, "border must be one of 'first', 'noise', 'nearest', not 'last'"),
    ({"nan": "omit"}, "nan must be one of"),
    ({"p": 3}, "p has no meaning with metric='euclidean'"),
    ({"metric": "minkowski", "p": 0.5}, "p must be at least 1, not 0.5"),
    ({"metric": "minkowski", "p": np.nan}, "p must be at least 1"),
    *(
        ({"metric": name, "period": 1}, f"period has no meaning with metric='{name}'")
        for name in ("cosine", "geo", "haversine", "precomputed")
    ),
    *(
        ({"period": period}, "period must hold positive lengths")
        for period in (0, [1, -1], np.nan, [])
    ),
    ({"period": [1, 2, 3]}, "period has 3 lengths but points has 2 columns"),
    ({"points": np.zeros((3, 0))}, "points has no columns"),
    ({"points": np.zeros((2, 2, 2))}, "not 3-D shape (2, 2, 2)"),
    ({"points": [[1, 2], [3]]}, "points is ragged"),
    ({"points": [10**400]}, "too large for float64"),
    ({"points": np.broadcast_to(0.0, (2**32, 2))}, "at most 4,000,000,000"),
    ({"points": np.broadcast_to(np.int64(0), 2**40)}, "at most 4,000,000,000"),
    ({"points": np.zeros((3, 4)), "metric": "geo"}, "4 columns, but metric='geo' takes two"),
    (PRECOMPUTED, "shape (3, 2), but metric='precomputed' takes a square matrix"),
    (PRECOMPUTED | {"points": sparse.csr_array((3, 2))}, "square matrix"),
    (PRECOMPUTED | {"points": -np.ones((2, 2))}, "negative"),
    (PRECOMPUTED | {"points": [[0, 1, 1], [np.nan, 0, 1], [1, 1, 0]]}, "NaN in row 1, column 0"),
    ({"weights": [1, 2]}, "weights must have one value for each of the 3 rows, not shape (2,)"),
    ({"weights": 1}, "weights must have one value for each"),
    ({"weights": [1, 1, np.nan]}, "row 2"),
    ({"groups": "abc"}, "groups must have one value for each"),
    ({"times": [1, 2, 3]}, "times needs time_eps"),
    ({"time_eps": 1}, "time_eps needs times"),
    ({"times": [1, 2], "time_eps": 1}, "times must have one value for each"),
    ({"times": [1, np.nan, 3], "time_eps": 1}, "row 1"),
    ({"times": [1, 2, 3], "time_eps": -1}, "time_eps must be zero or more, not -1"),
    ({"times": [1, 2, 3], "time_eps": np.inf}, "time_eps must be finite"),
    ({"times": [1, 2, 10**30 + 1], "time_eps": 1}, "use a coarser unit"),
    ({"times": DATES, "time_eps": np.timedelta64("NaT", "s")}, "time_eps must be zero or more"),
    ({"times": DATES, "time_eps": np.timedelta64(1, "M")}, "months and years vary in length"),
]

WRONG_TYPES = [
    *(({"eps": eps}, f"eps must be a number, not {eps!r}") for eps in ("1", None, True, 1j, [1])),
    ({"eps": np.timedelta64(1, "ns")}, "eps must be a number"),
    ({"min_pts": True}, "min_pts must be a number, not True"),
    ({"metric": len}, "dbscan.DBSCAN takes"),
    ({"period": "10"}, "period must be a number, not '10'"),
    ({"progress": "yes"}, "progress must be True, False or a function"),
    ({"points": None}, "one point a row, not None"),
    ({"points": "points.csv"}, "one point a row, not 'points.csv'"),
    ({"points": iter([1, 2])}, "points must be an array or a list"),
    ({"points": [1j, 2]}, "not complex numbers"),
    ({"points": [["1", "2"]]}, "not text"),
    ({"points": np.array([1, "2"], dtype=object)}, "not '2' in row 1"),
    ({"points": DATES}, "not dates"),
    ({"points": pd.DataFrame({"x": [1], "town": ["Oslo"]})}, "in row 0, column 1 ('town')"),
    ({"weights": sparse.csr_array((3, 1))}, "weights.toarray()"),
    ({"weights": list("abc")}, "weights must hold real numbers"),
    ({"groups": [[1], [2], [3]]}, "groups must hold hashable keys"),
    ({"times": ["2024-01-01"] * 3, "time_eps": dt.timedelta(1)}, "not text"),
    ({"times": DATES, "time_eps": 5}, "time_eps must be a duration with a unit"),
    ({"times": [1, 2, 3], "time_eps": dt.timedelta(1)}, "time_eps must be one too"),
    ({"times": [dt.date.min, 2, 3], "time_eps": dt.timedelta(1)}, "one kind only"),
]


@pytest.mark.parametrize(
    ("error", "arguments", "message"),
    [(ValueError, *case) for case in WRONG_VALUES] + [(TypeError, *case) for case in WRONG_TYPES],
)
def test_refusal(error, arguments, message):
    for function in (dbscan.cluster, dbscan.fit):
        with pytest.raises(error, match=re.escape(message)) as caught:
            function(**{"points": np.zeros((3, 2)), "eps": 1.0, "min_pts": 2} | arguments)
        assert isinstance(caught.value, InputError)
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (type(copy), vars(copy)) == (caught.type, vars(caught.value))
        # A front end can reword every mention of an option, and sees no advice meant for Python.
        assert not re.search(r"\w=|dbscan\.|\w\(\)", copy.describe(lambda option: option.name))


@pytest.mark.parametrize(
    ("cell", "options", "fields"),
    [
        (np.nan, {}, ("points", 1, 0, "lat", "missing")),
        (91, {"metric": "geo"}, ("points", 1, 0, "lat", "units")),
        ("north", {}, ("points", 1, 0, "lat", "not_numeric")),
        (0, {"weights": [1, np.inf]}, ("weights", 1, None, None, "missing")),
    ],
)
def test_an_error_says_where_in_its_fields(cell, options, fields):
    with pytest.raises(InputError) as caught:
        dbscan.cluster(pd.DataFrame({"lat": [0, cell], "lon": 0.0}), 1, 2, **options)
    error = caught.value
    assert (error.argument, error.row, error.column, error.column_name, error.fault) == fields


@pytest.mark.parametrize("options", [{"min_cluster_size": True}, {"progress": 0}])
def test_a_value_that_only_equals_the_default_is_still_checked(options):
    with pytest.raises(TypeError):
        dbscan.cluster(np.zeros((3, 2)), 1, 2, **options)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("dims", "metric"), [(2, "euclidean"), (2, "geo"), (5, "manhattan"), (40, "cosine")]
)
def test_the_first_bad_row_is_named(bad, dtype, dims, metric):
    points = np.ones((20_000, dims), dtype=dtype)
    points[7, -1] = points[8:, 0] = bad
    with pytest.raises(ValueError, match=r"row 7\b"):
        dbscan.cluster(points, 1, 2, metric=metric, threads=4)


def test_only_cluster_takes_dask_collections():
    lazy = pytest.importorskip("dask.array").zeros(3)
    with pytest.raises(TypeError, match="points is a Dask collection"):
        dbscan.fit(lazy, 1, 2)
    with pytest.raises(TypeError, match="weights is a Dask collection"):
        dbscan.cluster([0, 0, 0], 1, 2, weights=lazy)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r"progress=True needs tqdm.*pip install tqdm$"):
        dbscan.cluster([0], 1, 1, progress=True)
