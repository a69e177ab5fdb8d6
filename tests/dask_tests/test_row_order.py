"""Each label lands on its own row, or the call is refused."""

import itertools

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import dbscan
import reference

from .checking import scattered

POINTS = scattered(400)
TABLE = pd.DataFrame(POINTS, columns=["x", "y"]).assign(
    key=np.arange(400) % 7, mass=np.linspace(0.5, 2, 400), a=0.0, b=0.0
)
NAMES = pd.DataFrame({"key": range(7), "name": range(7)})


@pytest.fixture(autouse=True)
def few_partitions():
    with dask.config.set({"dbscan.part-rows": 250}):
        yield


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Files of equal length whose indexes all start at 0, so that no mix-up shows in the index."""
    folder = tmp_path_factory.mktemp("table")
    dd.from_pandas(TABLE, npartitions=8).to_parquet(folder, write_index=False)
    return folder


def assert_labelled(table):
    np.testing.assert_array_equal(table.cluster, reference.cluster(table[["x", "y"]], 1.2, 4))


def cluster(frame, **options):
    return dbscan.cluster(frame[["x", "y"]], 1.2, 4, **options)


KEEP_ORDER = {
    "as read": lambda frame: frame,
    "fewer": lambda frame: frame.repartition(npartitions=3),
    "more": lambda frame: frame.repartition(npartitions=11),
    "one": lambda frame: frame.repartition(npartitions=1),
    "filtered": lambda frame: frame[frame.key > 0].repartition(npartitions=3),
    "joined": lambda frame: dd.concat([frame, frame.assign(x=frame.x + 9)]),
    "looked up": lambda frame: frame.merge(NAMES, on="key"),
    "mapped": lambda frame: frame.map_partitions(lambda rows: rows.sort_values("x")),
    "sampled": lambda frame: frame.sample(frac=0.9, random_state=0),
}
READS = [{}, {"columns": ["x", "y", "key"]}, {"filesystem": "arrow"}]


@pytest.mark.parametrize("change", KEEP_ORDER.values(), ids=KEEP_ORDER)
@pytest.mark.parametrize("options", READS, ids=["whole", "some columns", "arrow"])
def test_assign_however_dask_divides_the_frame(files, options, change):
    frame = change(dd.read_parquet(files, **options))
    labels = cluster(frame).persist()
    assert_labelled(frame.compute().assign(cluster=labels))
    labelled = frame.assign(cluster=labels)
    assert_labelled(whole := labelled.compute())
    assert_labelled(labelled[["x", "y", "cluster"]].compute())
    noise = labelled[labelled.cluster < 0].x.compute()
    np.testing.assert_array_equal(noise, whole.x[whole.cluster < 0])


@pytest.mark.parametrize("change", ["as read", "fewer"])
def test_some_partitions_of_the_labelled_frame(files, change):
    frame = KEEP_ORDER[change](dd.read_parquet(files))
    labelled = frame.assign(cluster=cluster(frame))
    expected = labelled.compute().set_index("x").cluster
    for part in (labelled.partitions[1][["x", "cluster"]], labelled.partitions[1:]):
        some = part.compute()
        assert len(some) >= 50
        np.testing.assert_array_equal(some.cluster, expected[some.x])


@pytest.mark.usefixtures("client")
def test_head_and_tail_after_reset_index():
    frame = dd.from_pandas(TABLE, npartitions=4).reset_index(drop=True)
    labelled = frame.assign(cluster=cluster(frame).persist())
    expected = reference.cluster(POINTS, 1.2, 4)
    np.testing.assert_array_equal(labelled.tail(30).cluster, expected[-30:])
    np.testing.assert_array_equal(labelled.head(150, npartitions=-1).cluster, expected[:150])


def test_repartitioned_files_to_files(files, tmp_path):
    frame = dd.read_parquet(files).repartition(npartitions=3)
    frame["cluster"] = cluster(frame)
    frame[["x", "y", "cluster"]].to_parquet(tmp_path)
    assert_labelled(pd.read_parquet(tmp_path))


def test_assign_keeps_a_sorted_index(files):
    frame = dd.read_parquet(files).set_index("mass", sorted=True)
    labelled = frame.assign(cluster=cluster(frame))
    assert labelled.divisions == frame.divisions
    assert_labelled(labelled.compute())


@pytest.mark.parametrize("partitions", [3, 4])
def test_assign_to_another_frame(partitions):
    labels = cluster(dd.from_pandas(TABLE, npartitions=4))
    other = dd.from_pandas(TABLE[1:], npartitions=partitions)
    with pytest.raises(ValueError, match="the frame that the points came from"):
        other.assign(cluster=labels).compute()


def test_labels_mix_with_plain_arrays():
    labels, expected = (
        cluster(dd.from_pandas(TABLE, 3)).persist(),
        reference.cluster(POINTS, 1.2, 4),
    )
    plain = da.from_array(expected)
    assert ((plain == labels) & (labels == plain)).all().compute()
    with pytest.raises(TypeError, match="groups is a Dask collection"):
        dbscan.cluster(POINTS, 1, 2, groups=labels)


SHUFFLES = {
    "sort_values": lambda frame: frame.sort_values("key"),
    "shuffle": lambda frame: frame.shuffle("key"),
    "set_index": lambda frame: frame.set_index("key"),
    "merge": lambda frame: frame.merge(dd.from_pandas(NAMES, 3), on="key", broadcast=False),
    "broadcast": lambda frame: frame.merge(dd.from_pandas(NAMES, 2), on="key", broadcast=True),
    "drop_duplicates": lambda frame: frame.drop_duplicates(),
}


@pytest.mark.parametrize("shuffle", SHUFFLES.values(), ids=SHUFFLES)
@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_a_shuffled_frame_is_refused_until_it_is_persisted(request, method, shuffle):
    if method == "p2p":
        request.getfixturevalue("client")
    with dask.config.set({"dataframe.shuffle.method": method}):
        frame = shuffle(dd.from_pandas(TABLE, npartitions=4))
        for points in (frame[["x", "y"]], frame[["x", "y"]].to_dask_array()):
            with pytest.raises(ValueError, match=r"points comes from a shuffle.*persist"):
                dbscan.cluster(points, 1.2, 4)
        frame = frame.persist()
        assert_labelled(frame.assign(cluster=cluster(frame)).compute())


@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: dd.from_pandas(NAMES, 1).merge(frame, on="key"),
        lambda frame: frame.sort_values("mass"),
    ],
    ids=["small left side", "sorted files"],
)
def test_an_order_that_depends_on_how_dask_joins_the_files(files, reorder):
    frame = reorder(dd.read_parquet(files))
    with pytest.raises(ValueError, match="no fixed order"):
        cluster(frame)
    frame = frame.persist()
    assert_labelled(frame.assign(cluster=cluster(frame))[["x", "y", "cluster"]].compute())


def test_persisting_only_the_points_is_not_enough():
    frame = dd.from_pandas(TABLE, npartitions=4).shuffle("key")
    points = frame[["x", "y"]].persist()
    with pytest.raises(ValueError, match="frame that gets the labels comes from a shuffle"):
        frame.assign(cluster=cluster(points))
    with pytest.raises(ValueError, match="weights comes from a shuffle"):
        cluster(points, weights=frame.mass)


@pytest.mark.parametrize(
    "later",
    [POINTS[1:], POINTS[::-1], POINTS[[1, 0, *range(2, 400)]], POINTS + 1e-9],
    ids=["shorter", "reversed", "two swapped", "moved"],
)
def test_points_that_change_after_the_call(later):
    reads = iter([POINTS, later])
    points = da.from_delayed(dask.delayed(lambda: next(reads))(), (np.nan, 2), float)
    labels = dbscan.cluster(points, 1.2, 4)
    with pytest.raises(ValueError, match="points changed"):
        labels.compute()


def test_weights_that_change_after_the_call():
    reads = itertools.count(1)
    weights = da.from_delayed(dask.delayed(lambda: np.full(400, next(reads)))(), (400,), int)
    labels = dbscan.cluster(da.from_array(POINTS), 1.2, 4, weights=weights)
    with pytest.raises(ValueError, match="weights changed"):
        labels.compute()


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("index", [TABLE.index, TABLE.index.astype(str)], ids=["numbers", "text"])
@pytest.mark.parametrize(
    "order", [np.argsort(TABLE.x), np.roll(range(400), 100)], ids=["sorted", "whole chunks"]
)
def test_weights_with_the_same_index_in_another_order(order, index, lazy):
    def weights(table):
        return dd.from_pandas(table.mass, npartitions=3, sort=False) if lazy else table.mass

    table = TABLE.set_axis(index)
    moved = table.iloc[order]
    frame = dd.from_pandas(moved, npartitions=4, sort=False)
    with pytest.raises(ValueError, match=r"weights .* another order"):
        cluster(frame, weights=weights(table))
    expected = reference.cluster(moved[["x", "y"]], 1.2, 4, weights=moved.mass)
    np.testing.assert_array_equal(cluster(frame, weights=weights(moved)).compute(), expected)
