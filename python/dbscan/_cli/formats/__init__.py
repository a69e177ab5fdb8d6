"""The reader and the writer that a file's name calls for.

A reader takes paths, the options and a scratch folder, and returns a `Source`. A writer takes that
source, the `Additions` and a path. Each is named here as "module:function", so that a format's
libraries are imported only for a file in that format.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from dbscan._cli.labels import Additions
from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.names import fold

_READERS = {
    **dict.fromkeys([".npy", ".npz", ".mat"], "arrays:read"),
    **dict.fromkeys([".las", ".laz"], "las:Scan"),
    **dict.fromkeys([".parquet", ".pq", ".geoparquet"], "parquet:read"),
    **dict.fromkeys([".gpkg", ".geojson", ".shp", ".gpx"], "gis:read"),
}


class Writer(NamedTuple):
    function: str
    library: str
    check: str | None = None  # It refuses a source that the format cannot hold.
    geometry: Literal["never", "if any", "always"] = "never"
    needs_system: bool = False

    def check_source(self, source: Source) -> None:
        if self.check:
            _load(self.check)(source)

    def check_system(self, flag: str, system: Any) -> None:
        if self.needs_system and system is None:
            raise ValueError(
                f"{flag}: the points have no known coordinate system, so GeoJSON would pass them "
                "off as degrees; state it with --crs, or write .gpkg"
            )

    def write(self, source: Source, added: Additions, path: Path) -> None:
        _load(self.function)(source, added, path)


_TABLE_WRITERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], Writer("text.writer:write", "duckdb")),
    ".parquet": Writer("parquet:write", "pyarrow", "parquet:check", "if any"),
    ".geoparquet": Writer("parquet:write", "geopandas", "parquet:check", "always"),
    ".gpkg": Writer("gis:write", "pyogrio", "gis:check", "always"),
    ".geojson": Writer("gis:write", "pyogrio", "gis:check", "always", needs_system=True),
}
_WRITERS = _TABLE_WRITERS | {
    ".npy": Writer("arrays:write_npy", "numpy"),
    ".npz": Writer("arrays:write_npz", "numpy"),
    ".mat": Writer("arrays:write_mat", "scipy"),
    **dict.fromkeys([".las", ".laz"], Writer("las:write", "laspy", "las:check")),
}


def read(options: Options, scratch: Path) -> Source:
    """The rows of all the files, as one table."""
    paths = list(map(Path, options.files))
    reader, *others = map(_find_reader, paths)
    for path, other in zip(paths[1:], others, strict=True):
        if other != reader:
            raise ValueError(f"{path} and {paths[0]} are in different formats; convert one")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("a file is named twice, so its points would count twice; name it once")
    source: Source = _load(reader)(paths, options, scratch)
    return source


def find_writer(flag: str, name: str) -> Writer:
    """Refuse, before any work, a format that is unknown or whose library is missing."""
    writers = _TABLE_WRITERS if flag == "--summary" else _WRITERS
    writer = writers.get(".txt" if name == "-" else Path(name).suffix.lower())
    if writer is None:
        raise ValueError(f"{flag} {name}: the name must end in one of {', '.join(writers)}")
    if name.lower().endswith(".copc.laz"):  # Other programs would look for an index in it.
        raise ValueError(f"{flag} {name}: plain LAZ is written, so leave .copc out of the name")
    import_module(writer.library)
    return writer


def matching_columns(
    path: Path, names: Sequence[str], first: Path, wanted: Sequence[str]
) -> list[int]:
    """The place among a file's `names` of each of the first file's columns, in any letter case."""
    folded, asked = list(map(fold, names)), list(map(fold, wanted))
    if list(names) == list(wanted):
        return list(range(len(names)))
    if sorted(folded) == sorted(asked) and len(set(asked)) == len(asked):
        return [folded.index(name) for name in asked]
    odd = [f"{path} has no {name!r}" for name in wanted if fold(name) not in folded]
    odd += [f"{first} has no {name!r}" for name in names if fold(name) not in asked]
    reason = odd[0] if odd else "a name is repeated"
    raise ValueError(f"{first} and {path} must have the same columns, but {reason}")


@contextmanager
def naming_one_of(paths: Sequence[Path], path: Path) -> Iterator[None]:
    """Say which file has the fault, if there are several."""
    try:
        yield
    except ValueError as error:
        if len(paths) == 1 or str(error).startswith(str(path)):
            raise
        raise ValueError(f"{path}: {error}") from None


@contextmanager
def naming_file(path: Path | str, form: str) -> Iterator[None]:
    """Name the file in the errors, of many types, that libraries raise for a damaged one."""
    try:
        yield
    except ImportError, MemoryError, PermissionError:
        raise
    except Exception as error:
        raise ValueError(f"{path} cannot be read as {form}: {error}") from error


def _find_reader(path: Path) -> str:
    """A folder is read as Parquet, and a file of any unlisted name as text."""
    suffix = path.suffix.lower()
    if str(path) != "-":
        path.stat()  # A missing file is reported in the same words for every format.
        if path.is_dir():
            suffix = ".parquet"
        elif suffix == ".json":
            with path.open("rb") as file:
                suffix = ".geojson" if b'"Feature' in file.read(4096) else suffix
    return _READERS.get(suffix, "text.reader:Text")


def _load(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = resolve_name(f"{__name__}.{name}")
    return function
