"""Kinds of fault that users of other DBSCAN libraries have met, with answers known by hand."""

import itertools
import math
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import dbscan
from comparing import assert_exact, assert_gives, run_python
from reference import Result

CONTESTED = [0, 1, 2, 4, 14, 23, 25, 26, 27]
SPACED = 1.7e9 + 5 * np.arange(8)[:, None]
ARMS = [(-2, 0), (-2, 1), (-2, -1), (-1, 0), (2, 0), (2, 1), (2, -1), (1, 0), (0, 0), (0, 1)]
EDGES_OF_THE_MAP = [(0, 179.9999), (0, -179.9999), (89.9999, 0), (89.9999, 180)]
ROOT_3 = math.sqrt(3)

SMALL_CASES = {
    "at eps": ([(0, 0), (3, 4)], 5, 2, {}, [0, 0]),
    "just past eps": ([(0, 0), (3, 4)], math.nextafter(5, 0), 2, {}, [-1, -1]),
    "voxel diagonal": ([(0, 0, 0), (1, 1, 1)], ROOT_3, 2, {}, [0, 0]),
    "just past a diagonal": ([(0, 0, 0), (1, 1, 1)], math.nextafter(ROOT_3, 0), 2, {}, [-1, -1]),
    "two cells apart": ([(0.57, 0.57, 0), (1.16, 1.16, 0), (0, 0, 5)], 1, 2, {}, [0, 0, -1]),
    "vast grid": ([(0, 0), (4e6, 0), (5e6, 0), (6e6, 0)], 0.001, 2, {}, [-1] * 4),
    "large offset": (SPACED, 4, 2, {}, [-1] * 8),
    "large offset, wide": (np.pad(SPACED, [(0, 0), (0, 20)]), 4, 2, {}, [-1] * 8),
    "contested border": (CONTESTED, 10, 4, {}, [0] * 5 + [1] * 4),
    "nearest border": (CONTESTED, 10, 4, {"border": "nearest"}, [0] * 4 + [1] * 5),
    "cluster below min_pts": (ARMS, 1, 4, {}, [0, 0, 0, 0, 1, 1, 1, 1, 2, 2]),
    "numbered by core row": ([0, 10, 11, 12, 1, 2], 1, 3, {}, [1, 0, 0, 0, 1, 1]),
    "min_pts of one": ([0, 10, 20], 1, 1, {}, [0, 1, 2]),
    "date line and pole": (EDGES_OF_THE_MAP, 30, 2, {"metric": "geo"}, [0, 0, 1, 1]),
    "diagonal on the globe": ([(0, 0), (0.0007, 0.0007)], 100, 2, {"metric": "geo"}, [-1, -1]),
    "periodic": ([0.1, 9.9, 10.2, 5], 0.5, 2, {"period": 10}, [0, 0, 0, -1]),
}


def one_chain(order):
    return Result(np.zeros(len(order)), (order > 0) & (order < len(order) - 1))


@pytest.mark.parametrize("name", SMALL_CASES)
def test_small_case(name):
    points, eps, min_pts, options, labels = SMALL_CASES[name]
    assert assert_exact(points, eps, min_pts, **options).labels.tolist() == labels


def test_disc_narrower_than_eps(rng):
    points = rng.uniform(-0.3, 0.3, (60_000, 2))
    assert_gives(Result(0, True), points, 1, 10)


@pytest.mark.parametrize("dims", [2, 12, 64])
def test_masses_of_repeats(dims):
    labels = np.arange(160_000) % 2
    points = np.zeros((len(labels), dims), dtype=np.float32)
    points[:, 0] = 7 * labels
    assert_gives(Result(labels, True), points, 1, 5, thread_counts=[2])


def test_shuffled_chain(rng):
    order = rng.permutation(200_000)
    assert_gives(one_chain(order), order, 1, 3, thread_counts=[1, 2, 7, 64])


def test_lattice():
    result = assert_exact(list(itertools.product(range(5), repeat=2)), 1, 5)
    assert result.rows_of(-1).tolist() == [0, 4, 20, 24]
    assert (result.core.sum(), (result.kind == "border").sum()) == (9, 12)


def test_float32_at_the_limit_of_its_precision():
    order = np.arange(12)
    assert_gives(one_chain(order), np.float32(8_000_000 + 0.5 * order), 0.5, 3)


@pytest.mark.parametrize("copies", [1, 2, 63, 64, 65, 1000])
@pytest.mark.parametrize("dims", [2, 8, 40])
def test_identical_points(copies, dims):
    assert_gives(Result(0, True), np.ones((copies, dims)), 1, copies)
    assert_gives(Result(-1, False), np.ones((copies, dims)), 1, copies + 1)


@pytest.mark.parametrize("shape", [(0, 2), (0,)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "geo"])
def test_no_points(shape, metric):
    labels = dbscan.cluster(np.empty(shape), 1, 2, metric=metric)
    assert (labels.shape, labels.dtype) == ((0,), np.int64)


def test_many_calls_leak_nothing():
    """Measures the virtual size of a fresh process.

    In pytest's own process, threads that other tests left behind allocate memory too. The resident
    size is no guide either: Linux raises it by megabytes when it merges pages into huge ones.
    """
    script = """
        import contextlib, sys, numpy as np, psutil, scipy.sparse, dbscan
        rng = np.random.default_rng(0)
        good, bad, weights = rng.random((50, 2)), np.full((50, 2), np.nan), np.ones(50)
        sparse_rows, bits = scipy.sparse.csr_array(good), rng.random((50, 64)) < 0.5

        def progress(_):
            pass

        def call(times):
            for _ in range(times):
                dbscan.cluster(good, 0.1, 3)
                dbscan.cluster(good, 0.1, 3, weights=weights, progress=progress)
                dbscan.cluster(sparse_rows, 0.1, 3)
                dbscan.cluster(bits, 0.5, 3, metric="jaccard")
                dbscan.fit(good, 0.1, 3).predict(good)
                dbscan.hdbscan(good, 5)
                with contextlib.suppress(ValueError):
                    dbscan.cluster(bad, 0.1, 3, weights=weights, progress=progress)
                    sys.exit("NaN was not refused")
            arguments = (good, bad, weights, sparse_rows.data, bits, progress)
            references = sum(map(sys.getrefcount, arguments))
            return np.array([references, psutil.Process().memory_info().vms])

        before = call(200)
        print(*call(5000) - before)
    """
    added_references, added_bytes = map(int, run_python(script).split())
    assert added_references == 0
    assert added_bytes < 1_500_000  # This is less than one leaked array of labels a round.


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_offsets_past_32_bits(tmp_path, rng):
    wide = np.memmap(tmp_path / "sparse", np.float32, "w+", shape=(300, 2**23))
    points = wide[:, :: 2**22]
    points[:] = compact = rng.random((300, 2), dtype=np.float32)
    assert wide.size > 2**31
    assert_array_equal(dbscan.cluster(points, 0.06, 4), assert_exact(compact, 0.06, 4).labels)


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
@pytest.mark.parametrize("threads", [1, 4])
def test_too_little_memory(threads):
    script = f"""
        import resource, numpy as np, psutil, dbscan
        points = np.random.default_rng(0).random((4_000_000, 3))
        for spare in (10e6, 45e6, 70e6):
            limit = psutil.Process().memory_info().vms + int(spare)
            resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
            try:
                dbscan.cluster(points, 0.01, 5, threads={threads})
            except MemoryError:
                print(dbscan.cluster([0, 1, 5], 1, 2))
    """
    assert run_python(script).splitlines() == ["[ 0  0 -1]"] * 3


def test_cosine_ignores_length():
    points = np.kron(np.eye(2), np.logspace(-3, 3, 6)[:, None])
    before = points.copy()
    points.flags.writeable = False
    assert assert_exact(points, 0.02, 5, metric="cosine").labels.tolist() == [0] * 6 + [1] * 6
    assert_array_equal(points, before)


@pytest.mark.parametrize(
    ("metric", "points", "cause"),
    [("haversine", [(50, 170), (50, 176.2832)], "degrees"), ("geo", [(0, 0), (120, 30)], "swap")],
)
def test_impossible_latitude_names_the_likely_cause(metric, points, cause):
    with pytest.raises(ValueError, match=cause):
        dbscan.cluster(points, 0.1, 2, metric=metric)


def test_graph_with_an_empty_row():
    graph = sparse.csr_array(([0.5] * 4, [2, 3, 1, 2], [0, 0, 1, 3, 4]), shape=(4, 4))
    assert assert_exact(graph, 1, 2, metric="precomputed").labels.tolist() == [-1, 0, 0, 0]
    assert (graph.indices.tolist(), graph.indptr.tolist()) == ([2, 3, 1, 2], [0, 0, 1, 3, 4])


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("part", "value"), [("indices", 4), ("indices", -1), ("indptr", 3), ("indptr", 99)]
)
def test_malformed_graph(layout, part, value):
    graph = layout(np.eye(4))
    fitted = dbscan.fit(graph, 1, 1, metric="precomputed")
    getattr(graph, part)[1] = value
    with pytest.raises(ValueError, match=r"(?i)row|column|malformed"):
        dbscan.cluster(graph, 1, 1, metric="precomputed")
    with pytest.raises(ValueError, match="malformed"):
        fitted.predict(graph)


def test_one_place_at_many_times():
    labels = np.arange(20_000) // 2
    times = 10 * labels + np.arange(20_000) % 2
    assert_gives(Result(labels, True), np.zeros((20_000, 2)), 0.5, 2, times=times, time_eps=2)


def test_a_border_point_passes_no_label_on():
    assert dbscan.fit([0, 1, 2], 1, 3).predict([0, 1, 2, 2.9]).tolist() == [0, 0, 0, -1]


def test_predicting_without_core_points():
    assert dbscan.fit([0, 10, 20, 30, 40], 1, 3).predict([0, 5, 40]).tolist() == [-1] * 3
