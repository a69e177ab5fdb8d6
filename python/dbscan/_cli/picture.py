"""The picture that --plot saves."""

from pathlib import Path

from matplotlib.figure import Figure

from dbscan import Clustering
from dbscan._inputs.settings import SHARES

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture(name: str, metric: str | None) -> None:
    if Path(name).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"--plot {name}: the name must end in one of {', '.join(_SUFFIXES)}")
    if metric in {"precomputed", *SHARES}:
        raise ValueError(f"--plot needs coordinates, and --metric {metric} has none")


def save_picture(result: Clustering, path: Path) -> None:
    figure = Figure(figsize=(8, 6), layout="constrained")  # Needs no display, unlike pyplot.
    result.plot(figure.add_subplot())
    figure.savefig(path, dpi=150, bbox_inches="tight")
