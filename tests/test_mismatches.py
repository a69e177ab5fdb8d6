"""Names, indexes, zones and units that show that the input would be misread."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dbscan
from dbscan._inputs.names import latitude_and_longitude

PLACES = np.array([[69, 18.00], [69, 18.02]])
LATITUDE_AND_LONGITUDE = [
    ("lat", "lon"),
    ("Lat", "pickup_longitude"),
    ("ylat", "xlong"),
    ("XLAT", "XLONG"),
    ("decimalLatitude", "decimalLongitude"),
    ("INTPTLAT", "INTPTLON"),
    ("lat_x", "lon_x"),
    ("Breitengrad", "Längengrad"),
]
FAINTER = [("y", "x"), ("POINT_Y", "POINT_X"), ("ycoord", "xcoord"), ("lat", "b"), ("a", "lng")]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("names", LATITUDE_AND_LONGITUDE + FAINTER)
def test_longitude_before_latitude_is_refused(frame, names):
    degrees, radians = (dict(zip(names, p.T, strict=True)) for p in (PLACES, np.radians(PLACES)))
    model = dbscan.DBSCAN(1 / 6371, min_samples=2, metric="haversine")
    for call, columns in [
        (lambda table: dbscan.cluster(table, 1000, 2, metric="geo"), degrees),
        (dbscan.fit(PLACES, 1000, 2, metric="geo").predict, degrees),
        (model.fit_predict, radians),
    ]:
        assert call(frame(columns)).tolist() == [0, 0]
        with pytest.raises(ValueError, match="latitude and then longitude"):
            call(frame(dict(reversed(columns.items()))))


@pytest.mark.parametrize("names", LATITUDE_AND_LONGITUDE)
def test_latitude_and_longitude_are_found_among_other_names(names):
    assert latitude_and_longitude(["depth", names[1], "id", names[0]]) == [3, 1]


@pytest.mark.parametrize("names", [["x", "y"], ["flat", "melon"], ["latency", "longevity"]])
def test_other_names_are_not_taken_for_degrees(names):
    assert latitude_and_longitude(names) is None


HAVERSINE_CALLS = [
    lambda points, eps: dbscan.cluster(points, eps, 2, metric="haversine"),
    lambda points, eps: dbscan.fit(points, eps, 2, metric="haversine"),
    lambda points, eps: dbscan.sweep(points, [0.1, eps], 2, metric="haversine"),
    lambda points, eps: dbscan.DBSCAN(eps, metric="haversine").fit(points),
    lambda points, eps: dbscan.dbscan(points, eps, metric="haversine"),
]


@pytest.mark.parametrize("call", HAVERSINE_CALLS)
def test_haversine_takes_radians_only(call):
    with pytest.raises(ValueError, match=r"is 500, but metric='haversine' takes it in radians"):
        call(np.radians(PLACES), 500)
    for degrees in (PLACES, [[1.35, 103.8], [1.36, 103.9]], [[50, 1], [51, 0]]):
        with pytest.raises(ValueError, match=r"in row 0.*radians"):
            call(degrees, 0.01)


def test_predicting_degrees_after_fitting_radians_is_refused():
    radians = np.radians(PLACES)
    estimator = dbscan.DBSCAN(0.01, metric="haversine").fit(radians)
    for model in (dbscan.fit(radians, 0.01, 2, metric="haversine"), estimator):
        with pytest.raises(ValueError, match="radians"):
            model.predict(PLACES)


TABLE = pd.DataFrame({"x": [3, 0, 2, 1], "key": [1, 0, 1, 0]})


@pytest.mark.parametrize(
    "index", [range(4), list("abcd"), [7, 7, 8, 9], pd.MultiIndex.from_product([[0, 1], [5, 6]])]
)
@pytest.mark.parametrize("name", ["weights", "times", "groups"])
def test_an_index_in_another_order_is_refused(index, name):
    table = TABLE.set_axis(index)
    points, options = table.sort_values("x")[["x"]], {"time_eps": 0} if name == "times" else {}
    with pytest.raises(ValueError, match=f"{name} has the index labels of points in another order"):
        dbscan.cluster(points, 1, 2, **{name: table.key}, **options)
    result = dbscan.fit(points, 1, 2, **{name: table.sort_values("x").key}, **options)
    assert result.labels.tolist() == ([-1, 0, 0, 0] if name == "weights" else [0, 0, 1, 1])
    if name != "weights":
        with pytest.raises(ValueError, match="another order"):
            result.predict(points, **{name: table.key})


def test_indexes_are_compared_in_every_pair_and_in_the_estimator():
    with pytest.raises(ValueError, match="groups has the index labels of weights"):
        dbscan.cluster([0] * 4, 1, 2, weights=TABLE.x, groups=TABLE.key[::-1])
    with pytest.raises(ValueError, match="sample_weight has the index labels of X"):
        dbscan.DBSCAN().fit(TABLE[["x"]], sample_weight=TABLE.key[::-1])


def test_unrelated_indexes_are_matched_by_position():
    keys = TABLE.key.set_axis([9, 3, 2, 1])
    assert dbscan.cluster(TABLE[["x"]], 1, 2, groups=keys).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("fitted", "same", "moved"),
    [
        (["age", "pay"], ["Age", "PAY"], ["Pay", "age"]),
        (["age", "pay"], ["a", "b"], ["pay", "years"]),
        (["age", "pay"], ["new_age", "new_pay"], ["pay_usd", "age_years"]),
        (["x1", "x2"], ["y1", "y2"], ["X_2", "X_1"]),
        (["lat", "lon"], ["latitude", "longitude"], ["longitude", "latitude"]),
        ([1, 2], [0, 1], [2, 1]),
    ],
)
def test_predict_refuses_columns_that_have_moved(fitted, same, moved):
    points = [[0, 5], [0, 6]]
    result = pickle.loads(pickle.dumps(dbscan.fit(pd.DataFrame(points, columns=fitted), 1, 2)))
    assert result.predict(pd.DataFrame(points, columns=same)).tolist() == [0, 0]
    table = pd.DataFrame(points, columns=moved)
    for new in (table, table.iloc[0], pl.from_pandas(table.rename(columns=str))):
        with pytest.raises(ValueError, match="fitted order"):
            result.predict(new)


def test_predict_refuses_key_columns_that_have_moved():
    keys = pd.DataFrame({"site": [1], "day": [2]})
    with pytest.raises(ValueError, match=r"groups has the columns.*fitted order"):
        dbscan.fit([0], 1, 1, groups=keys).predict([0], groups=keys[["day", "site"]])


NAIVE = pd.Series(pd.to_datetime(["2024-05-01 09:00", "2024-05-02 09:00"]))
ZONED = NAIVE.dt.tz_localize("Asia/Tokyo")
TIME_FORMS = [
    pd.Series,
    pd.DatetimeIndex,
    pd.Categorical,
    list,
    pa.array,
    pl.from_pandas,
    lambda times: [time.to_pydatetime() for time in times],
    lambda times: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(times))),
]


@pytest.mark.parametrize("form", TIME_FORMS)
@pytest.mark.parametrize("name", ["times", "groups"])
def test_times_with_a_zone_and_without_are_not_compared(form, name):
    options = {"time_eps": dt.timedelta(hours=1)} if name == "times" else {}
    for fitted, same, other in [(ZONED, ZONED.dt.tz_convert("UTC"), NAIVE), (NAIVE, NAIVE, ZONED)]:
        result = dbscan.fit([0, 0], 1, 1, **{name: form(fitted)}, **options)
        result = pickle.loads(pickle.dumps(result))
        for new_form in TIME_FORMS:
            assert result.predict([0, 0], **{name: new_form(same)}).tolist() == [0, 1]
            with pytest.raises(ValueError, match="time zone"):
                result.predict([0, 0], **{name: new_form(other)})


@pytest.mark.parametrize("naive", [NAIVE[0], dt.date(2024, 5, 1), np.datetime64("2024-05-01")])
def test_a_list_cannot_mix_them(naive):
    for times in ([None, ZONED[0].to_pydatetime(), naive], [naive, pd.NaT, ZONED[0]]):
        with pytest.raises(ValueError, match=r"mixes times that have a zone.*row 2"):
            dbscan.cluster([0] * 3, 1, 1, times=times, time_eps=dt.timedelta(1), nan="noise")


def test_a_missing_time_has_no_zone():
    result = dbscan.fit([0, 0], 1, 1, times=ZONED, time_eps=dt.timedelta(1), nan="noise")
    for times in ([None], [pd.NaT], np.array(["NaT"], "M8[s]")):
        assert result.predict([0], times=times).tolist() == [-1]
