"""The input's rows with their labels, in the format that the output's name calls for."""

import importlib
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan._cli.arrays import Scan
from dbscan._cli.source import Source

_KINDS = ["noise", "border", "core"]


class Labels(NamedTuple):
    cluster: NDArray[np.int64]
    core: NDArray[np.bool_]

    def kind_codes(self) -> NDArray[np.uint8]:
        """Positions in `_KINDS`."""
        return np.add(self.cluster >= 0, self.core, dtype=np.uint8)


def new_names(source: Source) -> tuple[str, str]:
    """Names for the two new columns that the input does not use."""
    used = {name.strip().casefold() for name in source.repeated}
    suffixes = (f"_{n}" if n > 1 else "" for n in count(1))
    suffix = next(s for s in suffixes if not used & {f"cluster{s}", f"kind{s}"})
    return f"cluster{suffix}", f"kind{suffix}"


def check_format(name: str) -> None:
    """Refuse, before any work, a format that is unknown or whose library is missing."""
    suffix = Path(name).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(f"--output {name}: the name must end in one of {', '.join(_FORMATS)}")
    importlib.import_module(_FORMATS[suffix][1])


def check_fits(source: Source, suffix: str) -> None:
    """Refuse a format that cannot hold this source."""
    if suffix in {".las", ".laz"} and not isinstance(source, Scan):
        raise ValueError(f"--output: only LAS or LAZ input can be saved as {suffix}; try .csv")
    if suffix == ".parquet" and source.style.encoding_is_guess:
        raise ValueError(
            "the input is not UTF-8, and a wrong guess would garble its text in Parquet; "
            "pass --encoding (cp1252 is usual in western Europe and the Americas)"
        )


def write(source: Source, labels: Labels, path: Path) -> None:
    _FORMATS[path.suffix][0](source, labels, path)


def _write_text(source: Source, labels: Labels, path: Path) -> None:
    own = source.style.separator
    separator = {".tsv": "\t", ".csv": ";" if own == ";" else ","}.get(path.suffix, own)
    connection = source.database()
    connection.register("labels", {"cluster": labels.cluster, "kind": labels.kind_codes()})
    kind = " ".join(f"WHEN {code} THEN '{name}'" for code, name in enumerate(_KINDS))
    rows = f"SELECT * REPLACE (CASE kind {kind} END AS kind) FROM "
    rows += "cells POSITIONAL JOIN labels" if source.repeated else "labels"
    # As a header, DuckDB would rename a column whose name is empty or repeated.
    header = [name or None for name in (*source.repeated, *new_names(source))]
    utf8 = path.with_suffix(".utf8")
    connection.execute(
        f"COPY (SELECT {', '.join(f'${n + 4}::VARCHAR' for n in range(len(header)))} "
        f"UNION ALL SELECT COLUMNS(*)::VARCHAR FROM ({rows})) "
        "TO $1 (FORMAT csv, HEADER false, DELIMITER $2, NEW_LINE $3)",
        [str(utf8), separator, source.style.line_end, *header],
    )
    if source.style.encoding == "utf-8":
        utf8.replace(path)
        return
    # In its own encoding a cell keeps its bytes, even if the encoding was guessed wrongly.
    with (
        utf8.open(encoding="utf-8", newline="") as text,
        path.open("w", encoding=source.style.encoding, newline="") as file,
    ):
        shutil.copyfileobj(text, file)


def _write_parquet(source: Source, labels: Labels, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    added = [pa.array(labels.cluster), pa.array(_KINDS).take(labels.kind_codes())]
    columns = dict(zip(new_names(source), added, strict=True))
    table = pa.table(columns)
    if source.repeated:
        table = source.arrow()
        for name, values in columns.items():
            table = table.append_column(name, values)
    with path.open("wb") as file:
        pq.write_table(table, file)


def _write_npy(_: Source, labels: Labels, path: Path) -> None:
    np.save(path, labels.cluster)


def _write_npz(_: Source, labels: Labels, path: Path) -> None:
    np.savez(path, labels=labels.cluster, core=labels.core)


def _write_mat(_: Source, labels: Labels, path: Path) -> None:
    from scipy.io import savemat

    savemat(path, {"labels": labels.cluster, "core": labels.core}, oned_as="column")


def _write_las(source: Source, labels: Labels, path: Path) -> None:
    from laspy import ExtraBytesParams

    assert isinstance(source, Scan)
    cluster, kind = new_names(source)
    source.las.add_extra_dims(
        [
            ExtraBytesParams(cluster, "int32", "DBSCAN cluster; -1 is noise"),
            ExtraBytesParams(kind, "uint8", "0 noise, 1 border, 2 core"),
        ]
    )
    source.las[cluster] = labels.cluster
    source.las[kind] = labels.kind_codes()
    source.las.write(str(path))


# The writer of each format, and the module that it needs.
_FORMATS: dict[str, tuple[Callable[[Source, Labels, Path], None], str]] = {
    ".csv": (_write_text, "duckdb"),
    ".tsv": (_write_text, "duckdb"),
    ".txt": (_write_text, "duckdb"),
    ".parquet": (_write_parquet, "pyarrow"),
    ".npy": (_write_npy, "numpy"),
    ".npz": (_write_npz, "numpy"),
    ".mat": (_write_mat, "scipy"),
    ".las": (_write_las, "laspy"),
    ".laz": (_write_las, "lazrs"),
}
