"""The API reference is made from the docstrings, so each must be whole and its examples true."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import dbscan

NAMES = sorted(name for name in vars(dbscan) if not name.startswith("_"))
PUBLIC = {name: getattr(dbscan, name) for name in NAMES}
METHODS = {
    f"{name}.{member}": getattr(owner, member)
    for name, owner in PUBLIC.items()
    if inspect.isclass(owner)
    for member, value in vars(owner).items()
    # scikit-learn adds its own `set_fit_request` and the like to each estimator.
    if not member.startswith("_") and (inspect.isfunction(value) or isinstance(value, classmethod))
}
DOCUMENTED = PUBLIC | METHODS
EXAMPLES = DOCUMENTED | {"package": dbscan, "inputs": dbscan._inputs}
MADE_BY_FUNCTIONS = {"Clustering", "Hierarchy", "Sweep", "Table"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_run(name):
    plt.switch_backend("agg")
    text = EXAMPLES[name].__doc__
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    try:
        failed, attempted = doctest.DocTestRunner().run(examples)
    finally:
        plt.close("all")
    assert failed == 0 < attempted


@pytest.mark.parametrize("name", sorted(DOCUMENTED.keys() - MADE_BY_FUNCTIONS))
def test_parameters_and_result_are_described(name):
    item = DOCUMENTED[name]
    _, *parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(item), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"^\w+(?:, \w+)*", sections.get("Parameters", ""), re.MULTILINE)
    described = [parameter for entry in entries for parameter in entry.split(", ")]
    assert sorted(described) == sorted(inspect.signature(item).parameters.keys() - {"self"})
    assert inspect.isclass(item) or "Returns" in sections


def test_the_reference_shows_every_public_name():
    pages = (Path(__file__).parents[1] / "docs" / "api").glob("*.md")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert sorted(re.findall(r"^::: dbscan\.(\w+)", text, re.MULTILINE)) == NAMES
