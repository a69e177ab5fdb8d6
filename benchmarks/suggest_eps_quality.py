"""How near `suggest_eps` comes to the adjusted Rand index of the best eps, on labelled data.

Run: python benchmarks/suggest_eps_quality.py [--labelled FILE.npz ...] [--cases 2]

Each array in a file is one data set, with a point in each row and its true label in the last
column. scikit-learn's bundled real data sets and the shapes of labelled_shapes.py are always run.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import dbscan
from labelled_shapes import SHAPES, draw
from tables import print_table

TOLERANCE = 0.1
SEED = 1000  # The rule was shaped on other seeds.
MIN_PTS = (5, 10)

Labelled = tuple[np.ndarray, np.ndarray]


def plain_knee(distances: np.ndarray) -> float:
    """The textbook rule: where the sorted curve lies furthest below its chord."""
    curve = np.sort(distances)
    return curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]


def judge(points: np.ndarray, truth: np.ndarray, min_pts: int) -> tuple[float, float, float]:
    """Return the scores of the best eps, the suggested one and the plain knee on one data set."""
    tree = dbscan.hierarchy(points, min_pts)
    distances, weights = tree.core_distances, tree.spanning_tree()["weight"]
    distances, weights = distances[distances > 0], weights[weights > 0]

    def score(eps: float) -> float:
        return adjusted_rand_score(truth, dbscan.cluster(points, eps, min_pts))

    suggested, knee = score(dbscan.suggest_eps(points, min_pts)), score(plain_knee(distances))
    tried = np.geomspace(weights[len(weights) // 50], weights[-1], 120)
    return max(suggested, knee, *map(score, tried)), suggested, knee


def summary(name: str, sets: Iterable[Labelled]) -> list[str]:
    scores = np.array([judge(*labelled, min_pts) for labelled in sets for min_pts in MIN_PTS])
    best, suggested, knee = scores.T
    means = [f"{column.mean():.2f}" for column in (suggested, knee, best)]
    count = len(scores) // len(MIN_PTS)
    return [name, str(count), *means, f"{np.mean(suggested >= best - TOLERANCE):.0%}"]


def from_file(path: Path) -> Iterator[Labelled]:
    with np.load(path) as arrays:
        for table in arrays.values():
            yield table[:, :-1], table[:, -1]


def real_sets() -> Iterator[Labelled]:
    """Those whose columns have different units are standardised."""
    for load in (datasets.load_iris, datasets.load_digits):
        yield load(return_X_y=True)
    for load in (datasets.load_wine, datasets.load_breast_cancer):
        points, truth = load(return_X_y=True)
        yield scale(points), truth


def random_shapes(cases: int) -> Iterator[Labelled]:
    for shape in SHAPES:
        rng = np.random.default_rng([SEED, *shape.__name__.encode()])
        for _ in range(cases):
            yield draw(shape, rng, rng.choice([300, 1000, 3000]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelled", type=Path, nargs="+", default=[], help="files of data sets")
    parser.add_argument("--cases", type=int, default=2, help="data sets for each random shape")
    arguments = parser.parse_args()
    sources = {path.stem: from_file(path) for path in arguments.labelled}
    sources |= {"Real tables": real_sets(), "Random shapes": random_shapes(arguments.cases)}
    header = ["Data", "Sets", "suggest_eps", "Plain knee", "Best eps", "Within 0.1 of the best"]
    print_table(header, (summary(name, sets) for name, sets in sources.items()))


if __name__ == "__main__":
    main()
