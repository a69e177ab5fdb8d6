"""Redraws the pictures in this folder. Run: python docs/images/draw.py

The manual's pictures come from running its pages, so each shows what the code above it draws.
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from sklearn.datasets import make_circles, make_moons

import dbscan

FOLDER = Path(__file__).parent
PAGES = ["tutorial.md", "choosing-eps.md"]
CODE_OR_PICTURE = re.compile(r"```python\n(.*?)```|\]\(images/(.*?)\)", re.DOTALL)


def save(name: str, dpi: int = 100) -> None:
    plt.savefig(FOLDER / name, dpi=dpi, bbox_inches="tight")
    plt.close("all")
    picture = Image.open(FOLDER / name).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(FOLDER / name, optimize=True)


def draw_page(page: Path) -> None:
    namespace = {}
    for code, picture in CODE_OR_PICTURE.findall(page.read_text(encoding="utf-8")):
        if picture:
            save(picture)
        else:
            exec(code.replace("plt.show()", ""), namespace)


def draw_banner() -> None:
    rng = np.random.default_rng(3)
    radii = np.sqrt(rng.uniform(0.03, 1, 4800))
    angles = 2 * np.pi * (0.85 * radii + np.arange(len(radii)) / 3)
    spirals = 1.2 * radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    shapes = [
        (make_moons(3000, noise=0.06, random_state=0)[0], [-3.7, -0.25]),
        (spirals + rng.normal(0, 0.028, spirals.shape), [0, 0]),
        (make_circles((2400, 1300), noise=0.04, factor=0.58, random_state=0)[0], [2.75, 0]),
        (rng.normal(0, 0.08, (400, 2)), [2.75, 0]),
        (rng.normal(0, 0.13, (600, 2)), [-4.3, -0.9]),
        (rng.normal(0, 0.13, (600, 2)), [-2, 0.9]),
        (rng.uniform([-5, -1.4], [4.2, 1.4], (700, 2)), [0, 0]),
    ]
    points = np.vstack([shape + place for shape, place in shapes])
    ax = plt.figure(figsize=(14, 4.4)).add_axes((0, 0, 1, 1))
    dbscan.fit(points, 0.06, 12).plot(ax)
    for line in ax.lines:
        line.set(markersize=4, markeredgewidth=0.7 if line.get_marker() == "x" else 0)
    for label in [ax.get_legend(), *ax.texts]:
        label.remove()
    ax.margins(0.01)
    ax.set_title("")
    ax.set_axis_off()
    save("clusters.png", dpi=115)


if __name__ == "__main__":
    plt.switch_backend("agg")
    plt.rcParams["figure.figsize"] = 7, 3.8
    draw_banner()
    for name in PAGES:
        draw_page(FOLDER.parent / name)
