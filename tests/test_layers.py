"""The folders of the engine, and those of the package, depend on each other in one direction."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "cpp" / "src"

# A folder may include itself and those before it. docs/how-it-works.md has the picture.
LAYERS = [
    *("base", "parallel", "simd", "table", "metrics", "tree", "spaces", "search"),
    *("dbscan", "hierarchy", "graph", "summary", "features", "api"),
]

PACKAGE = Path(__file__).parents[1] / "python" / "dbscan"
# Plots and results are one layer: a result draws itself, and a plot reads its parts.
PYTHON_LAYERS = [
    {"_extras"},
    {"_inputs"},
    {"_engine"},
    {"_results", "_plots"},
    {"_functions"},
    {"_estimators", "_dask", "_cli"},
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


def test_no_module_imports_a_later_layer():
    rank = {name: place for place, layer in enumerate(PYTHON_LAYERS) for name in layer}
    imports = [
        (path.relative_to(PACKAGE).with_suffix(""), name)
        for path in PACKAGE.rglob("*.py")
        if path.parent != PACKAGE or not path.stem.endswith("__")
        for name in re.findall(r"from dbscan(?:\.| import )(_[a-z]+)", path.read_text("utf-8"))
    ]
    assert [str(path) for path, name in imports if name == "_core"] == ["_engine"]
    for path, name in imports:
        assert name == "_core" or rank[name] <= rank[path.parts[0]], f"{path} imports {name}"
