"""Parquet. Arrow reads it, so that every type and value is written back as it came."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dbscan._cli.formats import naming_file
from dbscan._cli.formats.cells import Cells
from dbscan._cli.formats.database import connect
from dbscan._cli.labels import Labels
from dbscan._cli.options import Options
from dbscan._cli.source import Source


class ArrowTable(Cells):
    missing_keys = frozenset()

    def __init__(self, table: pa.Table, options: Options, scratch: Path) -> None:
        self._table = table
        connection = connect(scratch, options.threads)
        columns = {f"c{n}": _for_duckdb(cells) for n, cells in enumerate(table.columns)}
        connection.register("cells", pa.table(columns))
        super().__init__(connection, table.column_names, options)

    def arrow(self) -> pa.Table:
        return self._table

    def is_numeric(self, column: int) -> bool:
        return self._holds_vectors(column) or super().is_numeric(column)

    def matrix(self, columns: Sequence[int]) -> Any:
        if not any(map(self._holds_vectors, columns)):
            return None
        if len(columns) > 1:
            raise ValueError("a column of vectors must be the only one in --columns")
        return self._table.column(columns[0])

    def dates(self, column: int) -> NDArray[Any]:
        cells = self._table.column(column)
        if pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
            return np.asarray(cells)
        return super().dates(column)

    def _holds_vectors(self, column: int) -> bool:
        kind = self._table.column(column).type
        kind = getattr(kind, "storage_type", kind)  # A tensor is stored as a list.
        return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
            pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
        )


def read(path: Path, options: Options, scratch: Path) -> Source:
    with suppress(pa.ArrowKeyError):  # It may be registered already.
        pa.register_extension_type(_Geometry(pa.binary(), b"{}"))
    files = _files_in(path) if path.is_dir() else [path]
    with naming_file(path, "Parquet"):
        table = _read_files(path, files, "ns")
        if any(c.physical_type == "INT96" for file in files for c in _open(file).schema):
            table = _with_far_dates(table, _read_files(path, files, "us"))
    return ArrowTable(table, options, scratch)


def check(source: Source) -> None:
    if source.style.encoding_is_guess:
        raise ValueError(
            "the input is not UTF-8, and a wrong guess would garble its text in Parquet; "
            "pass --encoding (cp1252 is usual in western Europe and the Americas)"
        )


def write(source: Source, labels: Labels, path: Path) -> None:
    table = source.arrow() if source.repeated else None
    for name, values, _, words in labels.columns(source.repeated):
        cells = pa.array(words).take(values) if words else pa.array(values)
        table = pa.table({name: cells}) if table is None else table.append_column(name, cells)
    with path.open("wb") as file:
        pq.write_table(table, file)


def _files_in(folder: Path) -> list[Path]:
    """The data files in the order of their names, as pandas and Spark take them."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(part[0] in "._" for part in file.relative_to(folder).parts)
    )
    if not any(file.suffix.lower() in {".parquet", ".pq", ""} for file in files):
        raise ValueError(f"{folder} is a folder with no Parquet files in it; name a file")
    return files


def _open(file: Path, unit: str = "ns") -> pq.ParquetFile:
    # Given a name, Arrow would also follow a URL.
    return pq.ParquetFile(pa.OSFile(str(file)), coerce_int96_timestamp_unit=unit)


def _read_files(root: Path, files: Sequence[Path], unit: str) -> pa.Table:
    """One table. A folder named like zip=007 gives the rows within it a column of text."""
    tables = []
    for file in files:
        table = _open(file, unit).read()
        for name, is_key, text in (
            part.partition("=") for part in file.relative_to(root).parts[:-1]
        ):
            if is_key and name not in table.column_names:
                value = None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)
                cells = pa.repeat(pa.scalar(value, pa.string()), len(table))
                table = table.append_column(name, cells)
        tables.append(table)
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables, promote_options="permissive")


def _with_far_dates(nanoseconds: pa.Table, microseconds: pa.Table) -> pa.Table:
    """Spark's INT96 times overflow nanoseconds past 2262, so such a column takes microseconds."""
    for n, (fine, coarse) in enumerate(zip(nanoseconds.columns, microseconds.columns, strict=True)):
        try:
            coarse.cast(fine.type)
        except pa.ArrowInvalid:
            if pa.types.is_timestamp(fine.type):
                ticks = [np.asarray(cells.drop_null()).view(np.int64) for cells in (fine, coarse)]
                if (ticks[0] != ticks[1] * 1000).any():
                    raise ValueError(
                        f"column {nanoseconds.field(n).name} has nanoseconds as well as dates "
                        "outside 1678 to 2261, and no type holds both; round it to microseconds"
                    ) from None
            nanoseconds = nanoseconds.set_column(n, microseconds.field(n), coarse)
    return nanoseconds


def _for_duckdb(cells: pa.ChunkedArray) -> Any:
    """The column in a type that DuckDB has, which float16 and decimal256 are not."""
    kind = cells.type
    if isinstance(kind, _Geometry):  # DuckDB refuses a geography, but only has to print it.
        plain = _Geometry(kind.storage_type, b"{}")
        return pa.chunked_array([plain.wrap_array(part.storage) for part in cells.chunks], plain)
    if kind == pa.float16():
        return cells.cast(pa.float32())
    if getattr(kind, "value_type", None) == pa.float16():
        return cells.cast(pa.large_list(pa.float32()))
    if pa.types.is_decimal256(kind):
        return cells.cast(pa.string())
    if "halffloat" in str(kind) or "decimal256" in str(kind):  # It is nested in another type.
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
    return cells


class _Geometry(pa.ExtensionType):  # type: ignore[misc]
    """Arrow keeps Parquet's geometry and geography types only if this one is registered."""

    def __init__(self, storage: pa.DataType, metadata: bytes) -> None:
        self._metadata = metadata
        super().__init__(storage, "geoarrow.wkb")

    def __arrow_ext_serialize__(self) -> bytes:
        return self._metadata

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, metadata: bytes) -> Self:
        return cls(storage, metadata)
