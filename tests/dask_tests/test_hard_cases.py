"""Skew, data that cannot be split, row numbers past 32 bits, and a worker that dies."""

import math
import os
import signal
from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import WorkerPlugin

import dbscan
import reference
from dbscan._dask import numbering
from dbscan._dask.local import cluster_partition, relabel
from dbscan._dask.merge import link, merge
from dbscan._dask.plan import plan
from dbscan._dask.route import route
from dbscan._dask.scan import Block
from dbscan._dask.shuffle import KEPT
from dbscan._inputs.settings import DEFAULTS

from .checking import check, chunked, scattered


def rows_sent(points, eps, min_pts, **options):
    """How many rows each partition gets, ghost points included."""
    graph = dbscan.cluster(points, eps, min_pts, **options).dask
    counts = Counter()
    for messages in dask.get(graph, [key for key in graph if "dbscan-route" in key[0]]):
        for (_, partition), pieces in messages.items():
            if partition != KEPT:
                counts[partition] += sum(len(rows.offsets) for rows in pieces)
    return np.array(list(counts.values()))


def test_a_city_among_oceans():
    rng = np.random.default_rng(0)
    points = rng.permutation(np.concatenate([scattered(1500), rng.uniform(-1e9, 1e9, (100, 2))]))
    assert check(points, 0.6, 3).max() > 10
    assert rows_sent(chunked(points), 0.6, 3).max() <= 150


def test_crowds_that_cannot_be_split_are_kept_apart():
    rng = np.random.default_rng(1)
    points = rng.random((1200, 2)) + 10 * rng.integers(0, 4, (1200, 1))
    assert set(check(points, 1, 3)) == {0, 1, 2, 3}
    assert rows_sent(chunked(points), 1, 3).sum() == 1200


@pytest.mark.usefixtures("client")
def test_ten_million_copies_of_one_point():
    """Sent one by one, they would need more memory than a worker has."""
    others = scattered()
    copies = da.broadcast_to(others[0], (10_000_000, 2), chunks=(500_000, 2))
    points = da.concatenate([chunked(others), copies])
    with dask.config.set({"dbscan.part-rows": 500_000}):
        assert rows_sent(points, 1.2, 5).max() < 1000
        labels = dbscan.cluster(points, 1.2, 5).compute()
    expected = reference.cluster(np.concatenate([others, others[[0] * 5]]), 1.2, 5)
    np.testing.assert_array_equal(labels[:805], expected)
    assert (labels[800:] == expected[0]).all()


@pytest.mark.parametrize(("least", "label"), [(600, 0), (601, -1)])
@pytest.mark.parametrize("counted_by", ["min_pts", "min_cluster_size"])
def test_duplicates_count_in_full(counted_by, least, label):
    options = {"min_pts": 2, counted_by: least}
    assert set(check(np.ones((600, 2)), 1, partitions=1, **options)) == {label}


@pytest.mark.parametrize(("last", "label"), [(1 - 2.0**-40, -1), (1.0, 0)])
def test_the_weights_of_duplicates_sum_exactly(last, label):
    weights = np.array([1e30, 2.0**-9] * 256 + [-1e30] * 256 + [0.5, last])
    assert math.fsum(weights) == 1 + last
    assert set(check(np.ones((770, 2)), 1, 2, weights=weights, partitions=1)) == {label}


@pytest.mark.parametrize(("eps", "min_pts"), [(0.004, 1), (0.004, 2), (1.0, 500)])
def test_a_mass_of_zero_rows_under_cosine(eps, min_pts):
    """Below an eps of 1 they are no neighbours of each other, so they are spread and all kept."""
    points = np.random.default_rng(3).normal(size=(900, 3))
    points[np.arange(900) % 5 > 0] = 0
    check(points, eps, min_pts, metric="cosine", partitions=1)
    assert rows_sent(chunked(points), eps, min_pts, metric="cosine").max() < 200


@pytest.mark.parametrize(("columns", "eps"), [(2, 100), (64, 2.5)])
def test_a_split_that_would_make_every_point_a_ghost(columns, eps):
    points = np.random.default_rng(2).random((600, columns))
    check(points, eps, 3, partitions=1)
    with (
        dask.config.set({"dbscan.task-memory": points.nbytes}),
        pytest.raises(ValueError, match=r"eps is too large.*600 rows.*ghost points"),
    ):
        dbscan.cluster(chunked(points), eps, 3)


def test_rows_and_clusters_numbered_past_32_bits():
    points, first_row, earlier_clusters = scattered(), 2**40, 2**33
    planned = plan(da.from_array(points), 1.2, 5, DEFAULTS, None)
    routed = route([Block(points, None)], 0, planned.partitioning, "raise")
    del routed[0, KEPT]
    clustered = [
        cluster_partition([{address: routed[address]}], np.array([first_row]), planned.dbscan)
        for address in sorted(routed)
    ]
    boundaries, local, owned = zip(*clustered, strict=True)
    roots = merge([link(boundary, boundaries) for boundary in boundaries])
    merged = [relabel(clusters, roots, planned.dbscan) for clusters in local]
    sizes = [numbering.send_sizes(clusters, i, first_row) for i, clusters in enumerate(merged)]
    numbers = numbering.send_numbers(sizes, 1, numbering.reduce_sizes(sizes, 1), [earlier_clusters])
    labels = [
        numbering.send_labels([{(1, i): numbers[1, i]}], i, owned[i], clusters)
        for i, clusters in enumerate(merged)
    ]
    expected = reference.cluster(points, 1.2, 5)
    expected[expected >= 0] += earlier_clusters
    np.testing.assert_array_equal(numbering.gather_labels(labels, {}, len(points)), expected)


@pytest.mark.parametrize("step", ["cluster", "send-labels"])
def test_a_worker_killed_in_mid_run(client, step, tmp_path):
    victim = tmp_path / "victim"

    class DieOnce(WorkerPlugin):
        def transition(self, key, _start, finish, **_details):
            if finish == "memory" and f"dbscan-{step}-" in str(key) and not victim.exists():
                victim.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(DieOnce(), name="die-once")
    check(scattered(), 1.2, 5)
    client.wait_for_workers(2, timeout=60)
    client.unregister_worker_plugin("die-once")
    assert int(victim.read_text()) not in client.run(os.getpid).values()
