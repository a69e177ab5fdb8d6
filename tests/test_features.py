"""Sparse rows, bits, flags and categories against the reference and against their dense forms."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import dbscan
import reference
from comparing import assert_gives, assert_mixed, capped_at, instruction_sets

SPARSE_METRICS = ["cosine", "euclidean", "manhattan", "jaccard", "hamming"]


def texts(rng, rows, columns=120, length=7, signed=False):
    """Edited copies of a few sources, with common and rare words, repeats and empty rows."""
    frequency = 1 / np.arange(1, columns + 1)
    chance = np.minimum(frequency / frequency.sum() * length, 0.9)

    def words(count, share=1.0):
        values = rng.integers(1, 4, (count, columns)) * np.log(1 + 1 / chance)
        signs = rng.choice([-1, 1], values.shape) if signed else 1
        return values * signs * (rng.random(values.shape) < chance * share)

    table = words(rows // 12)[rng.integers(rows // 12, size=rows)]
    table = np.where(rng.random(table.shape) < 0.12, 0, table) + words(rows, 0.12)
    table[rng.random(rows) < 0.02] = 0
    return table


def hashes(rng, rows, n_bits=64, share_set=0.5, flips=0.04):
    sources = rng.random((rows // 6, n_bits)) < share_set
    return sources[rng.integers(len(sources), size=rows)] ^ (rng.random((rows, n_bits)) < flips)


def packed(flags):
    return dbscan.Bits(np.packbits(flags, axis=1), flags.shape[1])


def middling_eps(table, metric, min_pts=4):
    """The distance of a real pair, at which about half of the rows are core."""
    cores = np.sort(reference.in_units_of_eps(table[:60], table, metric))[:, min_pts - 1]
    return float(np.sort(cores[cores > 0])[np.count_nonzero(cores) // 2])


def some_options(rng, rows):
    return [
        {},
        {"border": "nearest", "min_cluster_size": 6},
        {"border": "noise", "weights": rng.choice([0.1, 0.7, 1.2], rows)},
        {"weights": rng.choice([-0.6, 1.0, 1.2, 1.4], rows)},
        {"groups": rng.integers(2, size=rows), "border": "nearest"},
        {"times": rng.integers(10, size=rows), "time_eps": 5, "border": "noise"},
    ]


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_the_reference_measures_as_scipy_does(metric):
    flags = texts(np.random.default_rng(0), 100) > 0
    assert_array_equal(reference.in_units_of_eps(flags, flags, metric), cdist(flags, flags, metric))


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("metric", SPARSE_METRICS)
def test_sparse_rows_are_clustered_and_predicted_exactly(metric, signed):
    rng = np.random.default_rng(1)
    table, new = np.split(texts(rng, 300, 60, signed=signed), [260])
    eps = middling_eps(table, metric)
    for options in some_options(rng, 300):
        expected = reference.fit(
            np.vstack([table, new]), eps, 4, metric=metric, guests=40, **options
        )
        per_row = {name: a for name, a in options.items() if isinstance(a, np.ndarray)}
        fitted = reference.Result(expected.labels[:260], expected.core[:260])
        options |= {name: values[:260] for name, values in per_row.items()}
        result = assert_gives(
            fitted, sparse.csr_array(table), eps, 4, metric=metric, thread_counts=[1], **options
        )
        asked = {name: values[260:] for name, values in per_row.items() if name != "weights"}
        assert_array_equal(result.predict(sparse.csr_array(new), **asked), expected.labels[260:])
        assert_array_equal(result.predict(new, **asked), expected.labels[260:])
    assert_mixed(dbscan.fit(sparse.csr_array(table), eps, 4, metric=metric))


@pytest.mark.parametrize("n_bits", [13, 64, 166, 1024])
@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_bits_and_flags_are_clustered_and_predicted_exactly(metric, n_bits):
    rng = np.random.default_rng(2)
    flags = hashes(rng, 300, n_bits, *((0.05, 0.01) if n_bits > 200 else (0.5, 0.06)))
    flags[:3] = False
    eps = middling_eps(flags, metric)
    for options in some_options(rng, 300)[:: 1 if n_bits == 64 else 6]:
        expected = reference.fit(flags, eps, 4, metric=metric, **options)
        asked = {name: options[name] for name in ("times", "groups") if name in options}
        for points in (flags, packed(flags)):
            result = assert_gives(
                expected, points, eps, 4, metric=metric, thread_counts=[1], **options
            )
            assert_array_equal(result.predict(points, **asked), expected.labels)
    assert_mixed(dbscan.fit(flags, eps, 4, metric=metric))


def test_category_codes_differ_or_not():
    rng = np.random.default_rng(3)
    codes = rng.integers(-2, 9, (40, 12))[rng.integers(40, size=300)]
    codes = np.where(rng.random(codes.shape) < 0.15, rng.integers(9, size=codes.shape), codes)
    expected = reference.fit(codes, 0.25, 5, metric="hamming")
    assert_mixed(assert_gives(expected, codes, 0.25, 5, metric="hamming"))


def test_a_new_code_differs_from_both_fitted_flags():
    result = dbscan.fit([[0, 1, 1, 0]], 0.25, 1, metric="hamming")
    labels, distances = result.nearest([[2, 1, 1, 0], [0, 2, 2, 0], [0, 1, 1, 0]])
    assert labels.tolist() == [0, 0, 0]
    assert distances.tolist() == [0.25, 0.5, 0]


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "manhattan"])
@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
def test_sparse_rows_round_as_their_dense_form_does(metric, scale):
    rng = np.random.default_rng(4)
    table = texts(rng, 250, signed=True) * rng.lognormal(0, 0.1, (250, 120)) * scale
    rows = sparse.csr_array(table)
    cores = dbscan.k_distances(table, 3, metric=metric)
    assert_array_equal(dbscan.k_distances(rows, 3, metric=metric), cores)
    for eps in np.quantile(cores[cores > 0], [0.2, 0.9, 1], method="lower"):
        for close in (eps, np.nextafter(eps, 0)):
            dense = dbscan.cluster(table, close, 3, metric=metric, border="nearest")
            assert_array_equal(
                dbscan.cluster(rows, close, 3, metric=metric, border="nearest"), dense
            )
    ours, dense = (dbscan.fit(x[:200], eps / 2, 3, metric=metric) for x in (rows, table))
    assert_array_equal(ours.nearest(rows[200:]), dense.nearest(table[200:]))


@pytest.mark.parametrize("eps", [0.999, 1, 1.3, 2.5])
def test_a_cosine_of_zero_or_less_can_be_near_enough(eps):
    table = texts(np.random.default_rng(5), 200, signed=True)
    min_pts = 60 if eps < 1 else 130
    expected = reference.fit(table, eps, min_pts, metric="cosine")
    assert_gives(expected, sparse.csr_array(table), eps, min_pts, metric="cosine")


@pytest.mark.parametrize("metric", SPARSE_METRICS)
def test_the_hierarchy_and_the_sweep_agree_with_clustering(metric):
    rng = np.random.default_rng(6)
    table = texts(rng, 240)
    forms = [
        sparse.csr_array(table),
        *([packed(table > 0)] if metric in ("jaccard", "hamming") else []),
    ]
    for rows, options in zip(
        [*forms, *forms], [{"weights": rng.choice([0, 0.1, 0.9, 2], 240)}, {}] * 2, strict=False
    ):
        tree = dbscan.hierarchy(rows, 4, metric=metric, **options)
        assert_array_equal(
            tree.core_distances, dbscan.k_distances(rows, 4, metric=metric, **options)
        )
        levels = np.unique(tree.core_distances)
        levels = levels[
            (levels > 0) & (levels < (1 if metric in ("jaccard", "hamming") else np.inf))
        ]
        levels = rng.choice(np.append(levels, np.nextafter(levels, 0)), 20)
        found = dbscan.sweep(rows, levels, 4, metric=metric, **options)
        for place, eps in enumerate(levels):
            result = dbscan.fit(rows, eps, 4, metric=metric, **options)
            assert_array_equal(tree.cut(eps), np.where(result.core, result.labels, -1))
            assert (found.n_clusters[place], found.n_noise[place]) == (
                result.n_clusters,
                result.n_noise,
            )


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "manhattan"])
def test_hdbscan_gives_the_labels_of_the_dense_form(metric):
    table = texts(np.random.default_rng(7), 900)
    expected = dbscan.hdbscan(table, 5, metric=metric)
    assert expected.max() > 5
    assert_array_equal(dbscan.hdbscan(sparse.csr_array(table), 5, metric=metric), expected)


@pytest.mark.parametrize("options", ["none", "groups", "times"])
def test_many_sparse_rows_on_many_threads(options):
    """Enough for several tiles of sums and several blocks of groups or times."""
    rng = np.random.default_rng(8)
    table = texts(rng, 10_000, 50, length=9)
    given = {
        "none": {},
        "groups": {"groups": rng.geometric(0.4, 10_000)},
        "times": {"times": rng.random(10_000), "time_eps": 0.25},
    }[options]
    dense = dbscan.fit(table, 0.25, 8, metric="cosine", **given)
    expected = reference.Result(dense.labels, dense.core)
    result = assert_gives(
        expected, sparse.csr_array(table), 0.25, 8, metric="cosine", thread_counts=[3], **given
    )
    assert_mixed(result)
    asked = {name: values[:500] for name, values in given.items() if name != "time_eps"}
    assert_array_equal(result.predict(table[:500], **asked), dense.labels[:500])


@pytest.mark.parametrize(("bits", "share_set"), [(2, 0.5), (5, 0.5), (3, 0.1)])
def test_many_hashes_go_through_tables(bits, share_set):
    """On flags, the Manhattan distance is the number of differing bits."""
    flags = hashes(np.random.default_rng(9), 12_000, 64, share_set, flips=0.03)
    dense = dbscan.fit(flags, bits, 4, metric="manhattan")
    expected = reference.Result(dense.labels, dense.core)
    assert_mixed(
        assert_gives(expected, packed(flags), bits / 64, 4, metric="hamming", thread_counts=[3])
    )


def test_pairs_that_overflow_the_waiting_list_are_searched_for_again():
    rng = np.random.default_rng(10)
    flags = hashes(rng, 12, 64)[rng.integers(2, size=3000)] ^ (rng.random((3000, 64)) < 0.06)
    flags[::2] = ~flags[::2]
    dense = dbscan.fit(flags, 9, 750, metric="manhattan", border="nearest")
    ours = dbscan.fit(flags, 9 / 64, 750, metric="hamming", border="nearest")
    assert_array_equal(ours.labels, dense.labels)
    assert_array_equal(ours.core, dense.core)
    assert 0 < dense.core.sum() < (dense.labels >= 0).sum()


def test_one_very_long_row_among_short_ones():
    rng = np.random.default_rng(11)
    table = texts(rng, 200, 3000)
    table[7] = rng.random(3000) * 1e-3 + table[8]
    table[9] = 1
    for instruction_set in instruction_sets():
        with capped_at(instruction_set):
            found = dbscan.k_distances(sparse.csr_array(table), 2, metric="cosine")
        assert_array_equal(found, dbscan.k_distances(table, 2, metric="cosine"))
    assert found[7] < 0.01


def test_masses_of_repeats_in_a_million_columns():
    columns = np.array([5, 999_999, 123_456])[np.arange(200_000) % 3]
    rows = sparse.csr_array((np.ones(200_000), columns, np.arange(200_001)), shape=(200_000, 10**6))
    assert_array_equal(dbscan.cluster(rows, 0.5, 60_000, metric="cosine"), np.arange(200_000) % 3)


@pytest.mark.parametrize("metric", ["cosine", "jaccard"])
def test_bursts_of_repeats_at_different_times(metric):
    """Before and after each burst comes a similar row, whose window holds only one end of it."""
    rng = np.random.default_rng(13)
    offsets = rng.integers(21, size=(30, 22))
    offsets[:, :2] = offsets[:, :2] // 3 * [1, -1] + [-21, 41]
    order = rng.permutation(offsets.size)
    times = (offsets + 100.0 * np.arange(30)[:, None]).ravel()[order]
    table = np.eye(3, 12, 9) + (np.arange(12) < 5)
    table = table[np.minimum(order % 22, 2)]
    rows, window = sparse.csr_array(table), {"metric": metric, "times": times, "time_eps": 20}
    negative = {"weights": rng.choice([-4, 1, 2, 3], len(table))}
    for options in [*some_options(rng, len(table))[:-1], negative]:
        expected = reference.fit(table, 0.3, 5, **window, **options)
        points = rows if metric == "cosine" else packed(table > 0)
        assert_gives(expected, points, 0.3, 5, thread_counts=[1], **window, **options)
    assert_mixed(dbscan.fit(rows, 0.3, 5, **window))
    tree = dbscan.hierarchy(rows, 5, **window)
    for eps in (0.01, 0.3):
        expected = reference.cluster(table, eps, 5, border="noise", **window)
        assert_array_equal(tree.cut(eps), expected)


def test_masses_of_repeats_in_a_long_time_window():
    kinds = np.arange(300_000) % 3
    times = np.arange(300_000) + 10**6 * (np.arange(300_000) >= 150_000)
    options = {"metric": "hamming", "times": times, "time_eps": 10**5}
    labels = dbscan.cluster(dbscan.Bits(np.uint8([0, 15, 255])[kinds]), 0.2, 5, **options)
    assert_array_equal(labels, kinds + 3 * (times > 10**6))


def test_columns_that_far_outnumber_the_entries():
    rows = sparse.csr_array(texts(np.random.default_rng(12), 400))
    spread = rows.data, rows.indices.astype(np.int64) * 35_000_001, rows.indptr
    wide = sparse.csr_array(spread, shape=(400, 2**32 - 1))
    result = dbscan.fit(wide[:300], 0.2, 4, metric="cosine")
    dense = dbscan.fit(rows[:300].toarray(), 0.2, 4, metric="cosine")
    assert_mixed(result)
    assert_array_equal(result.labels, dense.labels)
    assert_array_equal(result.predict(wide[300:]), dense.predict(rows[300:].toarray()))


@pytest.mark.parametrize("border", ["first", "nearest", "noise"])
def test_a_new_empty_row_is_taken_for_a_fitted_one(border):
    table = np.array([[1.0, 0], [0, 0], [0, 0]])
    options = {"metric": "cosine", "border": border, "times": [0, 1, 0], "time_eps": 1}
    ours, dense = (dbscan.fit(rows, 0.5, 1, **options) for rows in (sparse.csr_array(table), table))
    new = np.zeros((3, 2))
    expected = [2, 1, -1] if border == "noise" else [1, 1, -1]
    assert ours.predict(new, times=[0, 1, 5]).tolist() == expected
    assert dense.predict(new, times=[0, 1, 5]).tolist() == expected
    assert_array_equal(ours.nearest(new, times=[0, 1, 5]), dense.nearest(new, times=[0, 1, 5]))
