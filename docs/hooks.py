"""MkDocs hooks, which let the same Markdown read well in the repository and on the site."""

import itertools
import posixpath
import re
from pathlib import Path

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
# The pages that are kept outside docs/, and their names on the site.
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "benchmarks/README.md": "running-benchmarks.md",
}
CODE = r"```.*?```|`[^`]*`"
RELATIVE_LINK = r"\[(?P<text>[^\[\]]*)\]\((?!\w+:)(?P<path>[^)#\s]+)(?P<anchor>[^)]*)\)"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, name in OUTSIDE.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point each link at the page's place on the site. A link to source code becomes its path."""

    def rewrite(link: re.Match[str]) -> str:
        if not link["path"]:
            return link[0]
        target = (Path(page.file.abs_src_path).parent / link["path"]).resolve(strict=True)
        path = target.relative_to(ROOT).as_posix()
        if path not in OUTSIDE and not path.startswith("docs/"):
            return f"`{path}`" if link["text"] in path else f"{link['text']} (`{path}`)"
        name = OUTSIDE.get(path, path.removeprefix("docs/"))
        relative = posixpath.relpath(name, posixpath.dirname(page.file.src_uri) or ".")
        return f"[{link['text']}]({relative}{link['anchor']})"

    return re.sub(f"{CODE}|{RELATIVE_LINK}", rewrite, markdown, flags=re.DOTALL)


class SharedDescriptions(griffe.Extension):
    """Keeps an entry such as `metric, p, period` in one piece.

    Griffe would repeat its text for each name, and give them all the first one's type and default.
    """

    def on_function(self, *, func: griffe.Function, **_: object) -> None:
        for section in func.docstring.parsed if func.docstring else []:
            if isinstance(section, griffe.DocstringSectionParameters):
                runs = itertools.groupby(section.value, lambda entry: entry.description)
                section.value = [_joined(list(entries)) for _, entries in runs]


def _joined(entries: list[griffe.DocstringParameter]) -> griffe.DocstringParameter:
    if len(entries) == 1:
        return entries[0]
    names = ", ".join(entry.name for entry in entries)
    return griffe.DocstringParameter(names, description=entries[0].description)
