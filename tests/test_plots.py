import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

import dbscan

plt.switch_backend("agg")

# Two rows of three, each a core point between two borders, and one stray.
POINTS = np.array([[0, 0], [1, 0], [2, 0], [0, 5], [1, 5], [2, 5], [9, 9]])


@pytest.fixture(autouse=True)
def render_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def drawn(ax):
    return np.concatenate([line.get_xydata() for line in ax.lines])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_colours_markers_and_legend():
    ax = dbscan.fit(POINTS, 1, 3).plot()
    line = {tuple(xy): line for line in ax.lines for xy in line.get_xydata()}
    colour = {xy: np.array(line[xy].get_color()) for xy in line}
    assert len(drawn(ax)) == len(line) == len(POINTS)
    assert np.abs(colour[1, 0] - colour[1, 5]).max() > 0.3
    assert np.all(colour[0, 0] > colour[1, 0])
    assert_array_equal(colour[0, 0], colour[2, 0])
    assert (line[9, 9].get_marker(), np.ptp(colour[9, 9])) == ("x", 0)
    assert legend(ax) == ["0 (3)", "1 (3)", "noise (1)"]


def test_draws_on_the_axes_given():
    axes = plt.subplots(1, 2)[1]
    assert dbscan.fit(POINTS, 1, 3).plot(axes[1]) is axes[1]
    assert dbscan.sweep(POINTS, [1], 3).plot(ax=axes[0]) is axes[0]
    assert len(plt.get_fignums()) == 1
    with pytest.raises(TypeError, match="one Matplotlib Axes"):
        dbscan.fit(POINTS, 1, 3).plot(axes)


def test_many_clusters_have_a_short_legend_and_few_artists():
    ax = dbscan.fit(np.argwhere(np.ones((150, 150))), 0.5, 1).plot()
    assert legend(ax)[11:] == ["11 (1)", "22,488 more"]
    assert len(drawn(ax)) == 150 * 150
    assert len({line.get_color() for line in ax.lines}) == len(ax.lines) == 112
    assert all(line.get_rasterized() for line in ax.lines)


def test_the_largest_clusters_have_their_numbers_and_unlike_colours():
    sizes = np.arange(1, 31)
    ax = dbscan.fit(np.repeat(np.column_stack([sizes, sizes % 2]), sizes, axis=0), 0.5, 1).plot()
    ax.figure.canvas.draw()
    assert {text.get_text(): text.xy[0] for text in ax.texts} == {
        str(label): label + 1 for label in range(18, 30)
    }
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12
    assert pdist([line.get_color() for line in ax.lines if line.get_xdata()[0] > 18]).min() > 0.3


def test_rare_noise_is_on_top_and_common_noise_is_underneath(rng):
    points = rng.normal(size=(3000, 2))
    for eps, on_top in [(0.3, True), (0.05, False)]:
        noise, *others = dbscan.fit(points, eps, 5).plot().lines
        assert {noise.get_zorder() > line.get_zorder() for line in others} == {on_top}


def test_a_scan_is_drawn_at_its_true_x_and_y(rng):
    scan = pd.DataFrame(rng.random((50, 3)) * [1, 5, 90] + [6e5, 8e5, 0], columns=["E", "N", "Z"])
    result = dbscan.fit(scan, 99, 1)
    for options, names in [
        ({}, ["E", "N"]),
        ({"columns": ("Z", 0)}, ["Z", "E"]),
        ({"xy": scan[["N", "Z"]]}, ["N", "Z"]),
    ]:
        ax = result.plot(**options)
        assert_array_equal(drawn(ax), scan[names])
        assert [ax.get_xlabel(), ax.get_ylabel()] == names
    for columns in [("E", "W"), (0, 3), "EN", (0, 1, 2)]:
        with pytest.raises(ValueError, match="two positions below 3"):
            result.plot(columns=columns)
    with pytest.raises(ValueError, match="two columns and the 50 fitted rows"):
        result.plot(xy=scan)


def test_precomputed_distances_are_drawn_at_given_places():
    result = dbscan.fit(np.zeros((7, 7)), 1, 1, metric="precomputed")
    assert_array_equal(drawn(result.plot(xy=POINTS)), POINTS)


@pytest.mark.parametrize("metric", ["euclidean", "geo"])
def test_far_strays_are_out_of_view_and_counted(rng, metric):
    points = np.vstack([rng.uniform(40, 41, (200, 2)), [[0, 0], [-80, 170]]])
    ax = dbscan.fit(points, 5e4 if metric == "geo" else 0.5, 5, metric=metric).plot()
    assert ax.get_title() == "1 cluster, 2 noise; 2 out of view"
    assert 39 < ax.get_ylim()[0] < 40.01 < 40.99 < ax.get_ylim()[1] < 42


def test_longitude_is_on_x():
    ax = dbscan.fit([[60, 10], [60, 11]], 1, 1, metric="geo").plot()
    assert_array_equal(drawn(ax), [[10, 60], [11, 60]])
    assert (ax.get_xlabel(), ax.get_aspect()) == ("longitude", pytest.approx(2))


def test_the_date_line_does_not_split_a_map():
    ax = dbscan.fit([[0, 179], [0, -179]], 1, 1, metric="geo").plot()
    assert_array_equal(drawn(ax)[:, 0], [179, 181])


@pytest.mark.parametrize(("metric", "unit"), [("geo", 1), ("haversine", np.pi / 180)])
@pytest.mark.parametrize(
    "places",
    [[[-88, -170], [0, 0], [89, 170]], [[80, -120], [85, 0], [70, 120]], [[90, 0]], [[-90, 5]] * 2],
)
def test_a_map_ends_at_the_poles(places, metric, unit):
    points = np.multiply(places, unit)
    ax = dbscan.fit(points, 1, 1, metric=metric).plot()
    ax.figure.canvas.draw()
    low, high = ax.get_ylim()
    assert -90 * unit <= low <= points[:, 0].min() <= points[:, 0].max() <= high <= 90 * unit


def test_projection_keeps_a_plane_true():
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(40, 2))
    wide = flat @ np.linalg.qr(rng.normal(size=(9, 2)))[0].T + 1e6
    assert_allclose(pdist(drawn(dbscan.fit(wide, 99, 1).plot())), pdist(flat), atol=1e-6)


def test_cosine_draws_directions():
    ax = dbscan.fit([[1, 0, 0, 0], [50, 0, 0, 0], [0, 2, 0, 0]], 0.1, 2, metric="cosine").plot()
    assert_allclose(sorted(pdist(drawn(ax))), [0, 2**0.5, 2**0.5], atol=1e-12)


@pytest.mark.parametrize(
    ("dims", "metric"), [(1, "euclidean"), (2, "euclidean"), (2, "geo"), (5, "cosine")]
)
@pytest.mark.parametrize("values", [[], [1], [np.nan], [0, 1, np.nan, np.inf]])
def test_empty_and_missing_rows(values, dims, metric):
    points = np.repeat(np.reshape(values, (-1, 1)), dims, axis=1)
    ax = dbscan.fit(points, 1, 1, metric=metric, nan="noise").plot()
    shown = sum(np.isfinite(line.get_xydata()).all(axis=1).sum() for line in ax.lines)
    assert shown == np.isfinite(values).sum()


def test_sweep_plot_sorts_by_eps():
    ax = dbscan.sweep(POINTS, [20, 0.5, 1], 3).plot()
    curves = {line.get_label(): line.get_ydata().tolist() for line in ax.lines}
    assert curves == {"clusters": [0, 2, 1], "core points": [0, 2, 7], "noise points": [7, 1, 0]}
    assert ax.figure.axes[1].lines[0].get_ydata().tolist() == [0, 1 / len(POINTS), 7 / len(POINTS)]


@pytest.mark.parametrize("values", [np.geomspace(2e4, 3e5, 9), np.geomspace(1, 1e7, 9), [1e5, 9e5]])
def test_eps_has_its_unit_and_numbers_that_do_not_overlap(values):
    ax = dbscan.sweep(POINTS, values, 3, metric="geo").plot()
    ax.figure.canvas.draw()
    assert ax.get_xlabel() == "eps (metres)"
    texts = [text for text in ax.get_xticklabels(which="both") if text.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    assert len(boxes) > 2
    assert {box.count_overlaps(boxes) for box in boxes} == {1}


@pytest.mark.parametrize("copies", [1, 9])
def test_suggestion_plot_shows_the_curve_and_the_choice(copies):
    points = np.random.default_rng(0).normal(size=(100, 2)).repeat(copies, axis=0)
    eps = dbscan.suggest_eps(points, 5)
    assert not plt.get_fignums()
    assert dbscan.suggest_eps(points, 5, plot=True) == eps
    ax = plt.subplots()[1]
    assert dbscan.suggest_eps(points, 5, plot=ax) == eps
    assert len(plt.get_fignums()) == 2
    assert set(ax.lines[0].get_ydata()) == set(dbscan.k_distances(points, 5))
    assert list(ax.lines[-1].get_ydata()) == [eps, eps]
