"""Open a file with the reader that its name calls for."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dbscan._cli.arrays import Scan, choose_array, load_arrays
from dbscan._cli.source import Source

_UNREAD = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".json", ".geojson"], "save it as CSV"),
    **dict.fromkeys([".gz", ".bz2", ".xz", ".zst", ".zip"], "unpack it, or pipe it in"),
}


def read(arguments: Namespace, scratch: Path) -> Source:
    path = Path(arguments.file)
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise ValueError(f"{path}: {suffix} files are not read; {_UNREAD[suffix]}")
    if suffix in {".npy", ".npz", ".mat"}:
        with _naming(path):
            arrays = load_arrays(path)
        return choose_array(arrays, arguments, scratch)
    if suffix in {".las", ".laz"}:
        import laspy
        import lazrs  # noqa: F401 (without it, laspy fails only on reaching compressed data)

        with _naming(path), path.open("rb") as file, laspy.open(file) as reader:
            promised = reader.header.point_count
            las = reader.read()
            if len(las.points) != promised:
                raise ValueError(f"it ends after {len(las.points):,} of {promised:,} points")
        return Scan(las, arguments, scratch)
    if suffix in {".parquet", ".pq"}:
        from dbscan._cli.parquet import ParquetTable, read_arrow

        with _naming(path):
            table = read_arrow(path)
        return ParquetTable(table, arguments, scratch)

    from dbscan._cli.delimited import DelimitedTable

    if arguments.file == "-" and sys.stdin.isatty():
        raise ValueError("name a file of points, or pipe one in (see dbscan --help)")
    data = sys.stdin.buffer.read() if arguments.file == "-" else path.read_bytes()
    return DelimitedTable(data, arguments, scratch)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Name the file in the errors, of many types, that libraries raise for a damaged one."""
    try:
        yield
    except (ImportError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path} cannot be read as a {path.suffix} file: {error}") from error
