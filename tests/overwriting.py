"""Makes every kind of call while another thread overwrites its input. Run it as a script.

It prints how many calls gave a result, and how many an error. A crash or a stall ends the process
with a failing status. An argument repeats everything that many times, for a longer search.
"""

import faulthandler
import sys
import threading
import time
from collections import Counter

import numpy as np

import dbscan

FILLS = [np.nan, -9999.0, np.inf, 0.0, 1e30]


def cases(rng):
    """Points, eps and options. The points and any weights are overwritten."""
    yield rng.random((30_000, 2)), 0.01, {}
    yield rng.random((8_000, 3)), 0.05, {"border": "nearest", "min_cluster_size": 20}
    yield rng.random((8_000, 2)), 1000, {"metric": "geo"}
    yield rng.random((8_000, 2)), 0.01, {"period": 1.0, "nan": "noise"}
    yield rng.random((8_000, 2)), 0.01, {"weights": rng.uniform(0.5, 2, 8_000)}
    yield rng.random((1_500, 6)), 0.3, {"metric": "minkowski", "p": 3}
    yield rng.random((1_200, 48)), 0.06, {"metric": "cosine"}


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


def overwrite(rows, fill, pauses, finished):
    """Writes `fill` over `rows` and puts them back, again and again."""
    original = rows.copy()
    while not finished.wait(pauses[0]):
        rows[:] = fill
        finished.wait(pauses[1])
        rows[:] = original


def outcomes(call, array, rng):
    start = time.process_time()
    call()
    usual = time.process_time() - start
    for fill in FILLS:
        pauses = usual * rng.random(2) ** 3 / 2  # Mostly short, as the index is built early on.
        finished = threading.Event()
        writer = threading.Thread(target=overwrite, args=(array[::3], fill, pauses, finished))
        faulthandler.dump_traceback_later(60, exit=True)
        writer.start()
        try:
            call()
            yield "result"
        except ValueError:
            yield "error"
        finally:
            finished.set()
            writer.join()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    ends = Counter()
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 1):
        for points, eps, options in cases(rng):
            for call in calls_on(points, eps, options):
                ends.update(outcomes(call, options.get("weights", points), rng))
    print(ends["result"], ends["error"])
