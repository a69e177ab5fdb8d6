"""The reader and the writer that a file's name calls for.

A reader takes a path, the options and a scratch folder, and returns a `Source`. A writer takes
that source, the `Labels` and a path. Each is named here as "module:function", so that a format's
libraries are imported only for a file in that format.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from dbscan._cli.labels import Labels
from dbscan._cli.options import Options
from dbscan._cli.source import Source

_READERS = {
    **dict.fromkeys([".npy", ".npz", ".mat"], "arrays:read"),
    **dict.fromkeys([".las", ".laz"], "las:Scan"),
    **dict.fromkeys([".parquet", ".pq"], "parquet:read"),
}


class Writer(NamedTuple):
    function: str
    library: str
    check: str | None = None  # It refuses a source that the format cannot hold.

    def refuse_unfit(self, source: Source) -> None:
        if self.check:
            _load(self.check)(source)

    def write(self, source: Source, labels: Labels, path: Path) -> None:
        _load(self.function)(source, labels, path)


_WRITERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], Writer("text.writer:write", "duckdb")),
    ".parquet": Writer("parquet:write", "pyarrow", "parquet:check"),
    ".npy": Writer("arrays:write_npy", "numpy"),
    ".npz": Writer("arrays:write_npz", "numpy"),
    ".mat": Writer("arrays:write_mat", "scipy"),
    **dict.fromkeys([".las", ".laz"], Writer("las:write", "laspy", "las:check")),
}


def read(options: Options, scratch: Path) -> Source:
    """A folder is read as Parquet, and a file of any unlisted name as text."""
    path = Path(options.file)
    if options.file != "-":
        path.stat()  # A missing file is reported in the same words for every format.
    is_folder = options.file != "-" and path.is_dir()
    reader = _READERS.get(".parquet" if is_folder else path.suffix.lower(), "text.reader:TextFile")
    source: Source = _load(reader)(path, options, scratch)
    return source


def find_writer(name: str) -> Writer:
    """Refuse, before any work, a format that is unknown or whose library is missing."""
    writer = _WRITERS.get(".txt" if name == "-" else Path(name).suffix.lower())
    if writer is None:
        raise ValueError(f"--output {name}: the name must end in one of {', '.join(_WRITERS)}")
    if name.lower().endswith(".copc.laz"):  # Other programs would look for an index in it.
        raise ValueError(f"--output {name}: plain LAZ is written, so leave .copc out of the name")
    import_module(writer.library)
    return writer


@contextmanager
def naming_file(path: Path | str, form: str) -> Iterator[None]:
    """Name the file in the errors, of many types, that libraries raise for a damaged one."""
    try:
        yield
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path} cannot be read as {form}: {error}") from error


def _load(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = resolve_name(f"{__name__}.{name}")
    return function
