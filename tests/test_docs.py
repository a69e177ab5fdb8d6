"""Runs the Python examples in the README and the manual.

A page's blocks share a namespace and an empty folder. A block under the line `<!-- not run -->` is
only compiled. A line `print(...)  # text` must print that text.
"""

import inspect
import io
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_page(page):
    text = page.read_text(encoding="utf-8")

    def checked_print(*values, **options):
        line = text.splitlines()[inspect.currentframe().f_back.f_lineno - 1]
        if promised := re.fullmatch(r"\s*print\(.*\)  # (.*)", line):
            print(*values, **options, file=(printed := io.StringIO()))
            assert printed.getvalue().strip() == promised[1], line

    namespace = {"__name__": "__main__", "print": checked_print}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(2))  # Errors name the page's own lines.
        code = compile(padding + block[2], str(page), "exec")
        if not block[1]:
            exec(code, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.savefig(io.BytesIO()))
    try:
        run_page(page)
    finally:
        plt.close("all")


def test_a_wrong_example_fails(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- not run -->\n```python\n1 / 0\n```\n```python\nprint(1 + 1)  # 3\n```\n")
    with pytest.raises(AssertionError, match="# 3"):
        run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    files = [target for target in targets if not target.endswith(".png")]  # Not in the sdist.
    assert [target for target in files if not (page.parent / target).exists()] == []
