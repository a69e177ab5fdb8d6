"""The fits in data/release_0_1_0.pickle. Running this file with that release wrote it."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import dbscan

STORED = Path(__file__).parent / "data" / "release_0_1_0.pickle"

LINE = np.array([0, 10, 11, 12, 1, 2, 50, 13])
NEW_LINE = np.array([1, 12, 30, 3, 14, 9, 50, 0])
PLANE, NEW_PLANE = (np.column_stack([line, line * 0 + 40.0]) for line in (LINE, NEW_LINE))
APART, NEW_APART = (np.abs(line[:, None] - LINE) * 1.0 for line in (LINE, NEW_LINE))
GAP = np.where(LINE == 50, np.nan, 0)
ZONED = pd.Series(pd.date_range("2024-05-01", periods=8, freq="s", tz="Asia/Tokyo"))
KEYS = pd.DataFrame({"site": list("aaaaaaba"), "day": ZONED.dt.floor("D")})
PRECOMPUTED = {"metric": "precomputed"}


def graph(apart):
    rows, columns = np.nonzero(apart <= 1)
    return sparse.csr_array((apart[rows, columns], (rows, columns)), shape=apart.shape)


def named(points):
    return pd.DataFrame(points, columns=["lat", "lon"])


# The fitted points, the new ones, eps, the options, and the arguments with a value for each row.
FITS = {
    "plain": (named(PLANE), named(NEW_PLANE), 1, {}, {}),
    "geo": (named(PLANE), named(NEW_PLANE), 120e3, {"metric": "geo"}, {}),
    "haversine": (np.radians(PLANE), np.radians(NEW_PLANE), 0.02, {"metric": "haversine"}, {}),
    "cosine": (PLANE, NEW_PLANE, 4e-4, {"metric": "cosine", "border": "nearest"}, {}),
    "integers": (LINE + 2**60, NEW_LINE + 2**60, 1, {"period": 100, "border": "noise"}, {}),
    "weights": (LINE + GAP, NEW_LINE, 1, {"weights": np.full(8, 1.5), "nan": "noise"}, {}),
    "power": (PLANE, NEW_PLANE, 1, {"metric": "minkowski", "p": 3, "min_cluster_size": 4}, {}),
    "numbers": (LINE, NEW_LINE, 1, {"time_eps": 5}, {"times": np.arange(8), "groups": LINE // 40}),
    "zones": (LINE, NEW_LINE, 1, {"time_eps": np.timedelta64(5, "s")}, {"times": ZONED}),
    "keys": (LINE, NEW_LINE, 1, {}, {"groups": KEYS}),
    "matrix": (APART, NEW_APART, 1, PRECOMPUTED | {"min_cluster_size": 4}, {}),
    "gap": (APART + GAP + GAP[:, None], NEW_APART + GAP, 1, PRECOMPUTED | {"nan": "noise"}, {}),
    "graph": (graph(APART), graph(NEW_APART), 1, PRECOMPUTED, {"groups": list("aaaaaaab")}),
}
ESTIMATORS = {
    "engine": (named(PLANE), named(NEW_PLANE), {}),
    "power": (PLANE, NEW_PLANE, {"metric": "minkowski", "p": 3}),
    "integers": (LINE[:, None] + 2**60, NEW_LINE[:, None] + 2**60, {}),
    "search": (PLANE, NEW_PLANE, {"metric": "sqeuclidean"}),
    "sparse": (sparse.csr_array(PLANE), sparse.csr_array(NEW_PLANE), {}),
    "matrix": (APART, NEW_APART, PRECOMPUTED),
    "graph": (graph(APART), graph(NEW_APART), PRECOMPUTED),
}


def fit_all():
    """Each result by its name, with what it predicts."""
    results = {"sweep": dbscan.sweep(LINE, [1, 8], 3)}
    for name, (points, new, eps, options, rows) in FITS.items():
        result = dbscan.fit(points, eps, 3, **options, **rows)
        results["fit", name] = result, result.predict(new, **rows).tolist()
    for name, (points, new, parameters) in ESTIMATORS.items():
        model = dbscan.DBSCAN(1, min_samples=3, **parameters).fit(points)
        results["estimator", name] = model, model.predict(new).tolist()
    return results


if __name__ == "__main__":
    STORED.write_bytes(pickle.dumps(fit_all()))
