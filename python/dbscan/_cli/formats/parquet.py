"""Parquet and GeoParquet. Arrow reads them, so every type and value is written back as it came."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dbscan._cli.formats import naming_file
from dbscan._cli.formats.arrow import ArrowTable, Wkb, output_table
from dbscan._cli.labels import Additions
from dbscan._cli.options import Options
from dbscan._cli.source import Source

_USUAL_SYSTEM = "OGC:CRS84"  # Longitude and latitude, which a file that names no system has.


def read(paths: Sequence[Path], options: Options, scratch: Path) -> Source:
    with suppress(pa.ArrowKeyError):  # It may be registered already.
        pa.register_extension_type(Wkb(pa.binary(), b"{}"))
    parts = {}
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        with naming_file(path, "Parquet"):
            table = _read_files(path, files, "ns")
            if any(c.physical_type == "INT96" for file in files for c in _open(file).schema):
                table = _with_far_dates(table, _read_files(path, files, "us"))
            parts[path] = table, _systems(table.schema)
    source = ArrowTable(parts, options, scratch)
    source.is_geoparquet = bool(source.geometries)
    return source


def check(source: Source) -> None:
    if source.style.encoding_is_guess:
        raise ValueError(
            "the input is not UTF-8, and a wrong guess would garble its text in the output; "
            "pass --encoding (cp1252 is usual in western Europe and the Americas)"
        )


def write(source: Source, added: Additions, path: Path) -> None:
    table, geometry = output_table(source, added)
    metadata = table.schema.metadata or {}
    geo = {"version": "1.0.0", "columns": {}} | json.loads(metadata.get(b"geo", "{}"))
    if len(source.files) > 1:  # What the first file says of its shapes may not hold for the rest.
        for column in geo["columns"].values():
            column.pop("bbox", None)
            column["geometry_types"] = []
    if added.geometry is not None:
        system = added.geometry.shapes.crs
        crs = system and system.to_json_dict()
        geo["columns"][geometry] = {"encoding": "WKB", "geometry_types": [], "crs": crs}
        geo.setdefault("primary_column", geometry)
    if added.geometry is not None or (geo["columns"] and len(source.files) > 1):
        table = table.replace_schema_metadata(metadata | {b"geo": json.dumps(geo)})
    with path.open("wb") as file:
        pq.write_table(table, file)


def _systems(schema: pa.Schema) -> dict[str, Any]:
    """The columns of geometry, the main one first, each with its coordinate system or None."""
    geo = json.loads((schema.metadata or {}).get(b"geo", "{}"))
    systems = {
        field.name: json.loads(field.type.metadata or "{}").get("crs")
        for field in schema
        if isinstance(field.type, Wkb)
    }
    for name, column in geo.get("columns", {}).items():
        if name in schema.names:
            systems[name] = column.get("crs", _USUAL_SYSTEM)
    return dict(sorted(systems.items(), key=lambda item: item[0] != geo.get("primary_column")))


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
        if _systems(table.schema) != _systems(tables[0].schema):
            raise ValueError(f"{file.name} and {files[0].name} are in different coordinate systems")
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
