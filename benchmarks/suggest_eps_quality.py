"""How often `suggest_eps` comes within 0.1 of the adjusted Rand index of the best eps.

Run: python benchmarks/suggest_eps_quality.py [--cases 100] [--sizes 300 1000 3000 10000]
"""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import adjusted_rand_score

import dbscan
from labelled_shapes import HELD_OUT, TUNING, Shape, draw
from tables import print_table

TOLERANCE = 0.1
SEED = 1000  # The rule was shaped on other seeds.


def plain_knee(distances: np.ndarray) -> float:
    """The textbook rule: where the sorted curve lies furthest below its chord."""
    curve = np.sort(distances)
    return curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]


def judge(shape: Shape, rng: np.random.Generator, sizes: list[int]) -> tuple[float, float, float]:
    """Return the scores of the best eps, the suggested one and the plain knee on one data set."""
    points, truth = draw(shape, rng, rng.choice(sizes))
    min_pts = rng.choice([4, 5, 10, 20])
    distances = dbscan.k_distances(points, min_pts)
    distances = distances[distances > 0]

    def score(eps: float) -> float:
        return adjusted_rand_score(truth, dbscan.cluster(points, eps, min_pts))

    suggested, knee = score(dbscan.suggest_eps(points, min_pts)), score(plain_knee(distances))
    by_share = np.quantile(distances, np.linspace(0.1, 1, 30))
    by_ratio = np.geomspace(np.median(distances), 4 * distances.max(), 50)
    return max(suggested, knee, *map(score, [*by_share, *by_ratio])), suggested, knee


def summary(name: str, scores: np.ndarray) -> list[str]:
    best, suggested, knee = scores.T
    hits = [f"{np.mean(rule >= best - TOLERANCE):.0%}" for rule in (suggested, knee)]
    return [name, *hits, f"{suggested.mean():.2f}", f"{best.mean():.2f}"]


def rows(cases: int, sizes: list[int]) -> Iterator[list[str]]:
    for group, shapes in [("Tuning shapes", TUNING), ("Held-out shapes", HELD_OUT)]:
        scores = []
        for shape in shapes:
            rng = np.random.default_rng([SEED, *shape.__name__.encode()])
            scores.append(np.array([judge(shape, rng, sizes) for _ in range(cases)]))
            yield summary(shape.__name__.replace("_", " "), scores[-1])
        yield summary(f"**{group}**", np.concatenate(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100, help="data sets for each shape")
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 1000, 3000, 10_000])
    arguments = parser.parse_args()
    header = ["Shape", "Hits", "Plain knee's hits", "Mean index", "Best eps's mean index"]
    print_table(header, rows(arguments.cases, arguments.sizes))


if __name__ == "__main__":
    main()
