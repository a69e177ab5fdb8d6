"""The folders of the engine depend on each other in one direction."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "cpp" / "src"

# A folder may include itself and those before it. docs/how-it-works.md has the picture.
LAYERS = [
    *("base", "parallel", "simd", "table", "metrics", "tree", "spaces", "search"),
    *("dbscan", "hierarchy", "graph", "summary", "features", "api"),
]


def test_each_folder_is_a_layer():
    assert {path.name for path in SOURCE.iterdir()} - set(LAYERS) == set()


def test_no_file_includes_a_later_layer():
    includes = [
        (path.relative_to(SOURCE), header)
        for path in SOURCE.rglob("*.[ch]pp")
        for header in re.findall(r'^\s*#\s*include "(.+)"', path.read_text("utf-8"), re.MULTILINE)
    ]
    assert includes
    for path, header in includes:
        allowed = LAYERS[: LAYERS.index(path.parts[0]) + 1]
        assert header.split("/")[0] in allowed, f"{path} includes {header}"
