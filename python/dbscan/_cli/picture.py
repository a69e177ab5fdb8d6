"""The picture that --plot saves."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from dbscan import Clustering
from dbscan._inputs.settings import SPHERES

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture(name: str, metric: str | None) -> None:
    if Path(name).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"--plot {name}: the name must end in one of {', '.join(_SUFFIXES)}")
    if metric == "precomputed":
        raise ValueError("--plot needs points, and --metric precomputed has none")


def save_picture(result: Clustering, labels: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(8, 6), layout="constrained")  # Needs no display, unlike pyplot.
    axes = result.plot(figure.add_subplot())
    if result.points.shape[1] == len(labels) == 2 and result.metric not in SPHERES:
        axes.set_xlabel(labels[0], parse_math=False)
        axes.set_ylabel(labels[1], parse_math=False)
    figure.savefig(path, dpi=150, bbox_inches="tight")
