"""The forms in which points, weights, times and groups may come."""

import array
import datetime as dt
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import dbscan
import reference
from comparing import blobs, typical_eps

NOW = 1_700_000_000_000_000_001  # Nanoseconds, which float64 rounds to a multiple of 256.
STEPS = np.array([0, 1, 2, 50, 51, 200])
LABELS = [0, 0, 0, 1, 1, -1]
# It has the same 64-bit polynomial hash as its opposite.
THUE_MORSE = "".join("aA"[place.bit_count() % 2] for place in range(2048))


def unaligned(points):
    buffer = np.zeros(points.nbytes + 1, dtype=np.uint8)
    view = buffer[1:].view(points.dtype).reshape(points.shape)
    view[:] = points
    return view


def read_only(points):
    return np.broadcast_to(points, points.shape)


class Tensor:
    """Acts as a PyTorch tensor that requires a gradient does."""

    def __init__(self, values):
        self.values = values

    def __array__(self, *_, **__):
        raise RuntimeError("call detach() first")

    def detach(self):
        return self.values


FORMS = {
    **{
        code: lambda x, code=code: x.astype(code)
        for code in [
            "f2",
            "f4",
            "g",
            "i1",
            "i2",
            "i4",
            "i8",
            "u1",
            "u2",
            "u4",
            "u8",
            ">f4",
            ">f8",
            ">i8",
            "O",
        ]
    },
    "list": np.ndarray.tolist,
    "tuples": lambda x: tuple(map(tuple, x)),
    "decimals": lambda x: [[Decimal(v) for v in row] for row in x],
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "masked": np.ma.masked_invalid,
    "memoryview": memoryview,
    "records": lambda x: np.rec.fromarrays(x.T),
    "frame": pd.DataFrame,
    "mixed frame": lambda x: pd.DataFrame(x).astype({0: "int16", 1: "float32"}),
    "nullable frame": lambda x: pd.DataFrame(x).astype("Float64").astype({0: "Int64"}),
    "arrow frame": lambda x: pd.DataFrame(x).astype("double[pyarrow]"),
    "arrow table": lambda x: pa.table({str(i): column for i, column in enumerate(x.T)}),
    "tensor": Tensor,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dims", [2, 5, 33])
def test_forms_of_points(rng, form, dims):
    points = np.clip(np.round(blobs(rng, 150, dims) * 4 + 60), 0, 127)
    eps, before = typical_eps(points, 4), points.copy()
    assert_array_equal(
        dbscan.cluster(FORMS[form](points), eps, 4), reference.cluster(before, eps, 4)
    )
    assert_array_equal(points, before)


@pytest.mark.parametrize(
    "form", [np.array, list, pd.Series, pd.Index, pa.array, lambda x: array.array("q", x)]
)
def test_points_on_a_line(form):
    assert dbscan.cluster(form(STEPS), 1, 2).tolist() == LABELS


def test_booleans():
    points = np.array([[1, 1, 0], [1, 1, 1], [0, 0, 0]], dtype=bool)
    for form in (points, pd.DataFrame(points), pd.DataFrame(points).astype("boolean")):
        assert dbscan.cluster(form, 1, 2, metric="manhattan").tolist() == [0, 0, -1]


def test_zero_strides():
    assert dbscan.cluster(np.broadcast_to(1.0, (100, 4)), 1, 100).tolist() == [0] * 100


@pytest.mark.parametrize(
    "form", ["f2", "f4", "i4", "i8", "fortran", "strided", "read-only", "frame"]
)
def test_points_are_read_in_place(rng, form):
    points = FORMS[form](rng.uniform(0, 1000, (20_000, 8)))
    dbscan.cluster(points[:10], 1, 5)
    tracemalloc.start()
    try:
        labels = dbscan.cluster(points, 1, 5, threads=1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.8 * labels.nbytes


@pytest.mark.parametrize(
    "points",
    [
        NOW + STEPS,
        -NOW - STEPS,
        np.iinfo(np.int64).min + STEPS,
        np.uint64(2**64 - 1) - STEPS.astype(np.uint64),
        [10**30 + int(step) for step in STEPS],
        [(NOW + int(step), 0.5) for step in STEPS],
        np.column_stack([NOW + STEPS, -NOW + 0 * STEPS]),
        pd.DataFrame({"time": NOW + STEPS, "x": 0.5}),
        pd.Series(NOW + STEPS, dtype="Int64"),
        pa.table({"time": NOW + STEPS, "x": np.ones(6)}),
    ],
)
def test_large_integers_are_exact(points):
    result = dbscan.fit(points, 1, 2)
    assert result.labels.tolist() == result.predict(points).tolist() == LABELS


def test_rounding_is_refused_once_it_passes_a_millionth_of_eps():
    points = np.array([0, 2**60, 2**60 + 1])
    assert dbscan.cluster(points, 2e6, 2).tolist() == [-1, 0, 0]
    with pytest.raises(ValueError, match="too wide a range for eps"):
        dbscan.cluster(points, 5e5, 2)
    assert dbscan.cluster(np.array([1, 2, 2**60]), 1, 2).tolist() == [0, 0, -1]  # None is rounded.


def test_large_integers_with_a_period():
    points = NOW - 1 + np.array([0, 999, 3001, 500])
    result = dbscan.fit(points, 1, 2, period=1000)
    assert result.labels.tolist() == [0, 0, 0, -1]
    assert (result.table().low.item(), result.table().high.item()) == (999, 1)


def test_cosine_is_never_shifted():
    points = np.array([[NOW, NOW + 1], [NOW + 1, NOW]])
    assert dbscan.cluster(points, 0.01, 2, metric="cosine").tolist() == [0, 0]


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 2],
        [NOW, float("nan"), NOW + 1],
        np.ma.masked_array([1, 1, 2], [0, 1, 0]),
        np.ma.masked_array([NOW, 0, NOW + 1], [0, 1, 0]),
        pd.Series([NOW, None, NOW + 1], dtype="Int64"),
        pd.Series([1, pd.NA, 2], dtype=object),
        pd.DataFrame({"x": pd.array([1, None, 2], dtype="Float32")}),
        pa.array([NOW, None, NOW + 1]),
    ],
)
@pytest.mark.parametrize("name", ["points", "weights", "times"])
def test_missing_values(values, name):
    arguments = {"points": [0, 0, 0], "eps": 1, "min_pts": 2, name: values}
    arguments |= {"time_eps": 1} if name == "times" else {}
    assert dbscan.cluster(**arguments, nan="noise").tolist() == [0, -1, 0]
    with pytest.raises(ValueError, match=f"{name}.*row 1|row 1.*{name}"):
        dbscan.cluster(**arguments)


@pytest.mark.parametrize("eps", [np.float32(1), np.int8(1), np.array(1.0), Fraction(1), Decimal(1)])
def test_scalars_of_any_real_type(eps):
    assert dbscan.cluster(STEPS, eps, 2 * eps, threads=eps).tolist() == LABELS


# Berlin's clocks jump within these.
SECONDS = np.datetime64("2024-03-31T00:59:30") + np.array(STEPS, "m8[s]")
BERLIN = pd.Series(SECONDS).dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")


@pytest.mark.parametrize(
    ("times", "time_eps"),
    [
        (STEPS, 1.9),
        (STEPS.astype(np.uint8), np.int64(1)),
        (STEPS / 4, 0.25),
        (np.repeat(STEPS, 2)[::2], 1),
        (NOW + STEPS, 1),
        (STEPS.astype(np.uint64) + np.uint64(2**63 - 1), 1),
        (SECONDS, np.timedelta64(1999, "ms")),
        (SECONDS.astype(">M8[ns]"), dt.timedelta(seconds=1)),
        (SECONDS.tolist(), pd.Timedelta("1s")),
        (SECONDS - SECONDS[0], np.timedelta64(1, "s")),
        ((SECONDS - SECONDS[0]).tolist(), np.timedelta64(1, "s")),
        ((NOW + STEPS).astype("M8[ns]"), pd.Timedelta(1, "ns")),
        (STEPS.astype("M8[M]"), np.timedelta64(1, "M")),
        (STEPS.astype("M8[M]"), np.timedelta64(31, "D")),
        (STEPS.astype("M8[10s]"), np.timedelta64(19, "s")),
        (STEPS.astype("M8[D]").tolist(), dt.timedelta(days=1)),
        (pd.Series(SECONDS).astype("timestamp[s][pyarrow]"), pd.Timedelta("1s")),
    ],
)
def test_forms_of_times(times, time_eps):
    assert dbscan.cluster(np.zeros(6), 1, 2, times=times, time_eps=time_eps).tolist() == LABELS


@pytest.mark.parametrize(
    "times",
    [
        BERLIN,
        pd.DatetimeIndex(BERLIN),
        BERLIN.tolist(),
        [t.to_pydatetime() for t in BERLIN],
        pa.array(BERLIN),
        BERLIN.astype("timestamp[s, tz=Europe/Berlin][pyarrow]"),
    ],
)
def test_time_zones_are_compared_in_utc(times):
    labels = dbscan.cluster(np.zeros(6), 1, 2, times=times, time_eps=dt.timedelta(minutes=1))
    assert labels.tolist() == [0, 0, 0, 0, 0, -1]


def test_times_at_both_ends_of_int64():
    times = np.array([-(2**63), 2**63 - 1])
    for time_eps, expected in [(2**64 - 2, [-1, -1]), (2**64 - 1, [0, 0]), (1e30, [0, 0])]:
        assert dbscan.cluster([0, 0], 1, 2, times=times, time_eps=time_eps).tolist() == expected


@pytest.mark.parametrize("form", [np.array, pd.Series, np.ndarray.tolist])
def test_not_a_time(form):
    times = form(np.array([0, "NaT", 1], dtype="M8[s]"))
    options = {"times": times, "time_eps": dt.timedelta(seconds=1)}
    assert dbscan.cluster([0, 0, 0], 1, 1, nan="noise", **options).tolist() == [0, -1, 0]
    with pytest.raises(ValueError, match=r"times.*row 1"):
        dbscan.cluster([0, 0, 0], 1, 1, **options)


@pytest.mark.parametrize(
    "groups",
    [
        list("abab"),
        [1, "1", 1.0, "1"],
        [("a", 1), ("a", 2), ("a", 1), ("a", 2)],
        np.array(["ab", "a", "ab", "a"]),
        np.array([THUE_MORSE, THUE_MORSE.swapcase()] * 2),
        [7, -7, 7, -7],
        [2**70, 2**71] * 2,
        np.array([b"x", b"y", b"x", b"y"]),
        np.array([0.0, 0.5, -0.0, 0.5]),
        np.array([True, False, True, False]),
        np.array([2**64 - 1, 2**64 - 2] * 2, dtype=np.uint64),
        np.array([5, 3, 5, 3], dtype=">i4"),
        np.array([5, 3, 5, 3], dtype="M8[ns]"),
        np.array([[1, 1], [1, 2], [1, 1], [1, 2]]),
        pd.Series(list("abab"), index=[3, 2, 1, 0]),
        pd.Series([NOW, NOW + 1] * 2, dtype="Int64"),
        pd.Categorical(list("baba")),
        pd.DataFrame({"site": list("aaaa"), "day": [1, 2, 1, 2]}),
        pa.array(list("abab")),
    ],
)
def test_forms_of_groups(groups):
    result = dbscan.fit(np.zeros(4), 1, 2, groups=groups)
    assert result.labels.tolist() == [0, 1, 0, 1]
    assert result.predict(np.zeros(3), groups=groups[1:]).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "groups",
    [
        ["a", None, "a"],
        [("a", 1), ("a", np.nan), ("a", 1)],
        np.array([1, np.nan, 1]),
        np.ma.masked_array([1, 1, 1], [0, 1, 0]),
        pd.Series(["a", None, "a"]),
        pd.Series([0, None, 0], dtype="Int8"),
        pd.DataFrame({"site": ["a", None, "a"], "day": 1}),
    ],
)
def test_missing_keys(groups):
    result = dbscan.fit([0, 0, 0], 1, 1, groups=groups, nan="noise")
    assert result.labels.tolist() == result.predict([0, 0, 0], groups=groups).tolist() == [0, -1, 0]
    with pytest.raises(ValueError, match=r"groups.*row 1"):
        dbscan.cluster([0, 0, 0], 1, 1, groups=groups)


def test_empty_columns():
    options = {"weights": [], "groups": [], "times": [], "time_eps": dt.timedelta(1)}
    assert dbscan.cluster(pd.DataFrame(columns=["x", "y"]), 1, 2, **options).tolist() == []


@pytest.mark.parametrize("form", [list, pd.Series])
def test_dates_as_text_are_refused_with_a_way_out(form):
    with pytest.raises(TypeError, match=r"text such as '2024-05-01'.*to_datetime"):
        dbscan.cluster([0], 1, 1, times=form(["2024-05-01"]), time_eps=dt.timedelta(1))
