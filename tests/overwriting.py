"""Makes every kind of call while another thread overwrites its input. Run it as a script.

It prints how the calls ended. A crash or a stall ends the process with a failing status.
"""

import faulthandler
import sys
import threading
import time
from collections import Counter

import numpy as np

import dbscan

CASES = [
    (50_000, 2, 0.01, {}),
    (10_000, 3, 0.05, {"border": "nearest", "min_cluster_size": 20}),
    (8_000, 2, 1000, {"metric": "geo"}),
    (8_000, 2, 0.01, {"period": 1.0, "nan": "noise"}),
    (2_000, 6, 0.2, {"metric": "minkowski", "p": 3}),
    (2_000, 48, 0.06, {"metric": "cosine"}),
]
FILLS = [np.nan, -9999.0, np.inf, 0.0, 1e300]


def calls_on(points, eps, options):
    measure = {name: options[name] for name in options.keys() - {"border", "min_cluster_size"}}
    fitted = dbscan.fit(points, eps, 5, **options)
    return [
        lambda: dbscan.cluster(points, eps, 5, **options),
        lambda: dbscan.k_distances(points, 5, **measure),
        lambda: dbscan.sweep(points, np.linspace(eps / 2, eps, 20), 5, **measure),
        lambda: dbscan.hdbscan(points, 5, **measure),
        lambda: fitted.nearest(points),
        lambda: fitted.predict(points),
    ]


def overwrite(points, original, fill, pauses):
    """Writes `fill` over a third of the rows, and after a second pause puts them back."""
    time.sleep(pauses[0])
    points[::3] = fill
    time.sleep(pauses[1])
    points[::3] = original[::3]


def outcomes(call, points, rng, rounds):
    original = points.copy()
    start = time.perf_counter()
    call()
    usual = time.perf_counter() - start
    for fill in FILLS * rounds:
        pauses = usual * rng.random(2) ** 2 * [1, 4]  # The index is built early in a call.
        writer = threading.Thread(target=overwrite, args=(points, original, fill, pauses))
        faulthandler.dump_traceback_later(10 + 100 * usual, exit=True)
        writer.start()
        try:
            call()
            yield "result"
        except ValueError:
            yield "error"
        writer.join()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    rounds, scale = map(int, sys.argv[1:]) if sys.argv[1:] else (1, 1)
    ends = Counter()
    for rows, dims, eps, options in CASES:
        points = rng.random((rows * scale, dims))
        for call in calls_on(points, eps / scale ** (1 / dims), options):
            ends.update(outcomes(call, points, rng, rounds))
    print(ends["result"], ends["error"])
