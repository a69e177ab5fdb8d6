"""What only 2 and 3 dimensions have: one float32 band for all, vicinities and cliques."""

import numpy as np
import pytest

from comparing import a_hair_off, assert_close_calls_go_both_ways, assert_exact, assert_mixed

pytestmark = pytest.mark.parametrize("dims", [2, 3])
NORMS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def steps_near(rng, eps, rows, dims, metric):
    steps = rng.normal(size=(rows, dims))
    lengths = np.linalg.norm(steps, NORMS[metric], axis=1, keepdims=True)
    return eps * steps / lengths * a_hair_off(rng, rows)


@pytest.mark.parametrize("metric", NORMS)
@pytest.mark.parametrize(("side", "outlier"), [(50, 0), (2000, 0), (50, 1e6), (50, 1e300)])
def test_pairs_a_rounding_away_from_eps(rng, dims, metric, side, outlier):
    anchors = 1e5 + rng.uniform(0, side, (200, dims))
    points = np.vstack([anchors, anchors + steps_near(rng, 0.3, 200, dims, metric)])
    points[1] += outlier  # No sample has this row.
    assert_close_calls_go_both_ways(assert_exact(points, 0.3, 2, metric=metric))


@pytest.mark.parametrize("metric", NORMS)
@pytest.mark.parametrize("columns", [1, 3])
def test_such_pairs_round_a_period(rng, dims, metric, columns):
    """The rows are all near the ends of the period, which is far longer than eps."""
    anchors = rng.uniform(0, 200, (200, dims * columns))
    anchors[:, 0] = rng.uniform(0, 0.01, 200)
    points = np.vstack([anchors, anchors + steps_near(rng, 0.3, 200, dims * columns, metric)])
    period = [1000.1] + [None] * (dims * columns - 1)
    assert_close_calls_go_both_ways(assert_exact(points, 0.3, 2, metric=metric, period=period))


def test_a_lattice_whose_first_column_is_not_one(rng, dims):
    points = rng.integers(round(5000 ** (1 / dims)), size=(3000, dims)).astype(float)
    points[:, 0] += 1e-13 * rng.random(3000)
    assert_mixed(assert_exact(points, 1, 4))


@pytest.mark.parametrize("option", [None, "times", "groups"])
@pytest.mark.parametrize("min_pts", [5, 150])
def test_clumps_tighter_than_eps_among_scattered_points(rng, dims, min_pts, option):
    clumps = rng.uniform(0, 20, (8, dims))[rng.integers(8, size=2400)]
    clumps += rng.normal(size=clumps.shape) * rng.choice([0.02, 0.3], (2400, 1))
    points = rng.permutation(np.vstack([clumps, rng.uniform(0, 20, (300, dims))]))
    options = {
        None: {},
        "times": {"times": rng.random(2700), "time_eps": 0.6},
        "groups": {"groups": rng.random(2700) < 0.2},
    }[option]
    assert_mixed(assert_exact(points, 0.5, min_pts, **options))
