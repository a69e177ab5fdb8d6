"""Tables that Arrow holds, as the readers and writers of Parquet and GIS files need them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dbscan._cli.formats import matching_columns
from dbscan._cli.formats.cells import Cells
from dbscan._cli.formats.database import connect
from dbscan._cli.labels import Additions, free_suffix
from dbscan._cli.options import Options
from dbscan._cli.source import File, Source
lazy from dbscan._cli.geometry import check_same_system


class ArrowTable(Cells):
    missing_keys = frozenset()

    def __init__(
        self,
        parts: Mapping[Path, tuple[pa.Table, Mapping[str, Any]]],
        options: Options,
        scratch: Path,
    ) -> None:
        """Each file has a table, and the coordinate system of each of its columns of geometry."""
        (first, (head, systems)), *_ = parts.items()
        tables = []
        for path, (table, own) in parts.items():
            order = matching_columns(path, table.column_names, first, head.column_names)
            tables.append(table.select(order).rename_columns(head.column_names))
            if list(own.values()) != list(systems.values()):
                for one, other in zip(own.values(), systems.values(), strict=False):
                    check_same_system(path, one, first, other)
        self._table = head if len(tables) == 1 else _concatenate(tables, head.schema.metadata)

        connection = connect(scratch, options.threads)
        names = head.column_names
        columns = (
            _for_duckdb(cells, is_geometry=name in systems)
            for name, cells in zip(names, self._table.columns, strict=True)
        )
        connection.register("cells", pa.table({f"c{n}": c for n, c in enumerate(columns)}))
        files = [File(str(path), len(table)) for path, table in zip(parts, tables, strict=True)]
        super().__init__(connection, names, files, options)
        self.geometries = {names.index(name): system for name, system in systems.items()}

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
        if getattr(cells.type, "tz", None):
            self.zoned.add(column)
        if pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
            return np.asarray(cells)
        return super().dates(column)

    def geometry(self, column: int) -> NDArray[Any]:
        if column not in self.geometries:
            return super().geometry(column)
        cells = storage(self._table.column(column))
        if pa.types.is_struct(cells.type):
            return np.column_stack(cells.flatten()[: 3 if "z" in cells.type.names else 2])
        if "list" in str(cells.type):
            raise ValueError(f"column {self.label(column)} holds lines or areas, not points")
        return np.asarray(cells)

    def values_at(self, column: int, rows: NDArray[np.intp]) -> NDArray[Any]:
        if pa.types.is_integer(self._table.column(column).type):
            return np.asarray(self._table.column(column).take(rows))
        return super().values_at(column, rows)

    def _holds_vectors(self, column: int) -> bool:
        kind = self._table.column(column).type
        kind = getattr(kind, "storage_type", kind)  # A tensor is stored as a list.
        return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
            pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
        )


def output_table(source: Source, added: Additions) -> tuple[pa.Table, str | None]:
    """The rows with their new columns, and the name of the column that has the shapes as WKB."""
    columns = {}
    for column in added.columns:
        cells = pa.array(column.values)
        if column.words:
            cells = pa.array(column.words).take(cells)
        if column.is_utc:
            cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))
        columns[column.name] = cells
    if source.copied:
        table = source.arrow()
        for name, cells in columns.items():
            table = table.append_column(name, cells)
    else:
        table = pa.table(columns)
    if added.geometry is None:
        return table, None

    shapes, place = added.geometry
    binary = pa.array(shapes.to_wkb(flavor="iso").to_numpy(), pa.binary())
    if place is not None:
        return table.set_column(place, source.names[place], binary), source.names[place]
    name = "geometry" + free_suffix(["geometry"], table.column_names)
    return table.append_column(name, binary), name


def storage(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column without its extension type, if it has one."""
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    return pa.chunked_array([part.storage for part in cells.chunks], cells.type.storage_type)


def _concatenate(tables: Sequence[pa.Table], metadata: Any) -> pa.Table:
    try:
        joined = pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise ValueError(f"the files cannot be one table: {error}") from None
    # What pandas notes of its index holds for the first file only.
    kept = {key: value for key, value in (metadata or {}).items() if key != b"pandas"}
    return joined.replace_schema_metadata(kept)


def _for_duckdb(cells: pa.ChunkedArray, *, is_geometry: bool) -> Any:
    """The column in a type that DuckDB has, which float16 and decimal256 are not."""
    kind = cells.type
    if is_geometry and "binary" in str((binary := storage(cells)).type):
        plain = Wkb(binary.type, b"{}")  # DuckDB refuses a geography, but only has to print it.
        return pa.chunked_array([plain.wrap_array(part) for part in binary.chunks], plain)
    if kind == pa.float16():
        return cells.cast(pa.float32())
    if getattr(kind, "value_type", None) == pa.float16():
        return cells.cast(pa.large_list(pa.float32()))
    if pa.types.is_decimal256(kind):
        return cells.cast(pa.string())
    if "halffloat" in str(kind) or "decimal256" in str(kind):  # It is nested in another type.
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
    return cells


class Wkb(pa.ExtensionType):  # type: ignore[misc]
    """Arrow keeps Parquet's geometry and geography types only while this one is registered."""

    def __init__(self, storage: pa.DataType, metadata: bytes) -> None:
        self.metadata = metadata
        super().__init__(storage, "geoarrow.wkb")

    def __arrow_ext_serialize__(self) -> bytes:
        return self.metadata

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, metadata: bytes) -> Self:
        return cls(storage, metadata)
