"""Skew, halos that swallow the data, row numbers past 32 bits, and a worker that dies."""

import math
import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import WorkerPlugin

import dbscan
import reference
from dbscan._dask import numbering
from dbscan._dask.chunks import Block
from dbscan._dask.merge import link, merge
from dbscan._dask.part import cluster_part, settle
from dbscan._dask.plan import plan
from dbscan._dask.route import route
from dbscan._dask.steps import count_rows_sent

from .checking import check, chunked, scattered


def rows_sent(points, eps, min_pts):
    return count_rows_sent(plan(points, eps, min_pts))


def test_a_city_among_oceans():
    rng = np.random.default_rng(0)
    points = rng.permutation(np.concatenate([scattered(1500), rng.uniform(-1e9, 1e9, (100, 2))]))
    assert check(points, 0.6, 3).max() > 10
    assert rows_sent(chunked(points), 0.6, 3).max() <= 150


def test_crowds_that_cannot_be_cut_are_cut_apart():
    rng = np.random.default_rng(1)
    points = rng.random((1200, 2)) + 10 * rng.integers(0, 4, (1200, 1))
    assert set(check(points, 1, 3)) == {0, 1, 2, 3}
    assert rows_sent(chunked(points), 1, 3).sum() == 1200


@pytest.mark.usefixtures("client")
def test_ten_million_copies_of_one_point():
    """Unfolded, they would need more memory than a worker has."""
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
def test_folded_copies_count_in_full(counted_by, least, label):
    options = {"min_pts": 2, counted_by: least}
    assert set(check(np.ones((600, 2)), 1, parts=1, **options)) == {label}


@pytest.mark.parametrize(("last", "label"), [(1 - 2.0**-40, -1), (1.0, 0)])
def test_folded_weights_sum_exactly(last, label):
    weights = np.array([1e30, 2.0**-9] * 256 + [-1e30] * 256 + [0.5, last])
    assert math.fsum(weights) == 1 + last
    assert set(check(np.ones((770, 2)), 1, 2, weights=weights, parts=1)) == {label}


@pytest.mark.parametrize(("eps", "min_pts"), [(0.004, 1), (0.004, 2), (1.0, 500)])
def test_a_mass_of_zero_rows_under_cosine(eps, min_pts):
    """Below an eps of 1 they are no neighbours of each other, so they are spread and not folded."""
    points = np.random.default_rng(3).normal(size=(900, 3))
    points[np.arange(900) % 5 > 0] = 0
    check(points, eps, min_pts, metric="cosine", parts=1)
    assert count_rows_sent(plan(chunked(points), eps, min_pts, metric="cosine")).max() < 200


@pytest.mark.parametrize(("columns", "eps"), [(2, 100), (64, 2.5)])
def test_halos_that_swallow_the_data(columns, eps):
    points = np.random.default_rng(2).random((600, columns))
    check(points, eps, 3, parts=1)
    with (
        dask.config.set({"dbscan.task-memory": points.nbytes}),
        pytest.raises(ValueError, match=r"eps is too large.*600 rows.*halos"),
    ):
        dbscan.cluster(chunked(points), eps, 3)


def test_rows_and_clusters_numbered_past_32_bits():
    points, first_row, earlier_clusters = scattered(), 2**40, 2**33
    planned = plan(da.from_array(points), 1.2, 5)
    mail, _ = route([Block(points, None)], 0, planned.partition)
    parts = [
        cluster_part([{address: mail[address]}], np.array([first_row]), planned.engine)
        for address in sorted(mail)
    ]
    rims, drafts, owned = zip(*parts, strict=True)
    joined = merge([link(rim, rims) for rim in rims])
    settled = [settle(draft, joined, planned.engine) for draft in drafts]
    declared = [numbering.declare(part, i, first_row) for i, part in enumerate(settled)]
    replies = numbering.reply(declared, 1, numbering.register(declared, 1), [earlier_clusters])
    answers = [
        numbering.answer([{(1, i): replies[1, i]}], i, owned[i], part)
        for i, part in enumerate(settled)
    ]
    expected = reference.cluster(points, 1.2, 5)
    expected[expected >= 0] += earlier_clusters
    np.testing.assert_array_equal(numbering.gather(answers, {}, len(points)), expected)


@pytest.mark.parametrize("step", ["cluster", "answer"])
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
