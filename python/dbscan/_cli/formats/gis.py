"""GeoPackage, GeoJSON, Shapefile and GPX. GDAL reads and writes them, through Arrow."""

import glob
import json
import mmap
import re
import struct
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio

from dbscan._cli.formats import naming_file, parquet
from dbscan._cli.formats.arrow import ArrowTable, output_table, storage
from dbscan._cli.geometry import parse_system
from dbscan._cli.labels import Additions, free_suffix
from dbscan._cli.options import Options
from dbscan._cli.source import Source
from dbscan._inputs.geometry import WGS84

# GDAL goes by a file's contents, and some of its formats point to other files or to addresses.
# So a file must start as its name suggests. These are its format and its first bytes.
_GEOJSON = "GeoJSON", rb"(\xef\xbb\xbf)?\s*\{"
_FORMATS = {
    ".gpkg": ("GeoPackage", rb"SQLite format 3\0"),
    ".shp": ("Shapefile", rb"\0\0\x27\x0a"),
    ".gpx": ("GPX", rb"(?s)(\xef\xbb\xbf)?(\s|<\?[^>]*>|<!--.*?-->)*+<gpx"),
    ".geojson": _GEOJSON,
    ".json": _GEOJSON,
}


def read(paths: Sequence[Path], options: Options, scratch: Path) -> Source:
    parts = {}
    for path in paths:
        form, signature = _FORMATS[path.suffix.lower()]
        with naming_file(path, form), chdir(path.parent):
            parts[path] = _read_layer(Path(path.name), form, signature, options)
    return ArrowTable(parts, options, scratch)


def check(source: Source) -> None:
    parquet.check(source)
    names = Counter(source.label(column).casefold() for column in range(len(source.copied)))
    for name, count in names.items():
        if count > 1:
            raise ValueError(
                f"{count} columns are called {name!r}, and a GIS file needs a name for each; "
                "rename one, or write .csv"
            )


def write(source: Source, added: Additions, path: Path) -> None:
    assert added.geometry is not None
    shapes = added.geometry.shapes
    if path.suffix == ".geojson" and shapes.crs.to_authority(min_confidence=100) is None:
        shapes = shapes.to_crs(WGS84)
        source.notes.append("the system has no code for GeoJSON to name, so that is in WGS 84")
        added = added._replace(geometry=added.geometry._replace(shapes=shapes))
    table, geometry = output_table(source, added)
    names = [name.strip() or f"column{n + 1}" for n, name in enumerate(table.column_names)]
    geometry = names[table.column_names.index(geometry)]
    fields = zip(names, table.columns, strict=True)
    table = pa.table({name: c if name == geometry else _for_gdal(c) for name, c in fields})
    if path.suffix == ".gpkg":  # An attribute named like the layer's own key would become it.
        settings = {"FID": "fid" + free_suffix(["fid"], names), "GEOMETRY_NAME": geometry}
    else:
        settings = {"AUTODETECT_JSON_STRINGS": "NO"}  # Text such as [1] stays text.
    # pyogrio reads a path as a URL, in which marks such as ! and # have a meaning.
    layer = re.sub(r"^(?i:gpkg|sqlite)|^\W|[^\w .-]", "_", path.stem)
    with chdir(path.parent), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_arrow(
            table,
            layer + path.suffix,
            layer=layer,
            geometry_name=geometry,
            geometry_type=_geometry_type(shapes),
            crs=shapes.crs and shapes.crs.to_wkt(),
            layer_options=settings,
        )
    path.with_name(layer + path.suffix).replace(path)


def _read_layer(
    file: Path, form: str, signature: bytes, options: Options
) -> tuple[pa.Table, dict[str, Any]]:
    with file.open("rb") as stream:
        if not re.match(signature, stream.read(4096)):
            raise ValueError("it does not start like one")
    if form == "GeoJSON":
        _check_named_system(file, options.crs)
    elif mark := re.search("[!#;?]", file.name):  # pyogrio reads a path as a URL.
        raise ValueError(f"the library for it stops at the {mark[0]} in its name; rename it")
    if form == "Shapefile":
        _check_whole(file)
    name = f"GeoJSON:{file}" if form == "GeoJSON" else f"./{file}"
    settings: dict[str, dict[str, Any]] = {
        "GeoJSON": {"DATE_AS_STRING": "YES"},  # Such text then comes out as it went in.
        "Shapefile": {"encoding": options.encoding},
    }
    layer = _choose_layer(name, options.layer)
    about, table = pyogrio.read_arrow(
        name, layer=layer, return_fids=True, datetime_as_string=True, **settings.get(form, {})
    )
    if about["geometry_type"] is None:
        raise ValueError(f"the layer {layer} has no geometry")
    if not about["crs"] and not options.crs and file.with_suffix(".prj").exists():
        raise ValueError("the coordinate system in its .prj is unknown; state it with --crs")

    geometry = about["geometry_name"] or "geometry" + free_suffix(["geometry"], about["fields"])
    key, *names, _ = table.column_names
    keys, *columns = map(_typed, table.schema, table.columns, strict=True)
    # The features' own IDs are an attribute, unless they only number the rows.
    key, first = {"GeoPackage": (key, 1), "GeoJSON": ("id", 0)}.get(form, ("", 0))
    numbering = key in {"fid", "id"} and np.array_equal(keys, np.arange(len(keys)) + first)
    if key and key not in names and not numbering:
        names, columns = [key, *names], [keys, *columns]
    return pa.table(columns, names=[*names, geometry]), {geometry: about["crs"]}


def _typed(field: pa.Field, cells: pa.ChunkedArray) -> Any:
    """Times are read as text, since GDAL would give a zone to those that have none."""
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        raise ValueError("its text is not UTF-8; pass --encoding, such as cp1252") from None
    if (field.metadata or {}).get(b"GDAL:OGR:type") == b"DateTime":
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.timestamp("ms", zone))
    return cells


def _check_whole(shapefile: Path) -> None:
    """GDAL would end a Shapefile without a word where one of its parts is cut short."""
    for part in Path().glob(f"{glob.escape(shapefile.stem)}.*"):
        if part.suffix.lower() in {".shp", ".dbf"}:
            with part.open("rb") as stream:
                header = stream.read(28)
            rows, start, row_size = struct.unpack("<4xIHH", header[:12])
            is_table = part.suffix.lower() == ".dbf"
            size = start + rows * row_size if is_table else 2 * int.from_bytes(header[24:])
            if part.stat().st_size < size:
                raise ValueError(f"{part} is cut short")


def _choose_layer(file: str, wanted: str | None) -> str:
    """The layer that --layer names, or else the only one that has points."""
    layers = dict(pyogrio.list_layers(file).tolist())
    if wanted is not None:
        found = [wanted] if wanted in layers else [n for n in layers if n.lower() == wanted.lower()]
    elif len(found := list(layers)) > 1:
        found = [
            name
            for name, kind in layers.items()
            if re.search("Point|Unknown", kind or "")
            and len(pyogrio.read_bounds(file, layer=name, max_features=1)[0])
        ]
    if len(found) != 1:
        listing = ", ".join(f"{name} ({kind or 'no geometry'})" for name, kind in layers.items())
        raise ValueError(f"choose a layer of points with --layer; the layers are: {listing}")
    return str(found[0])


def _check_named_system(file: Path, stated: str | None) -> None:
    """GDAL would take an unknown system in GeoJSON for WGS 84, and download a linked one."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        starts = [match.end() for match in re.finditer(rb'(?i)"crs"\s*:\s*(?=\{)', data)]
        texts = [data[start : start + 10_000].decode(errors="replace") for start in starts]
    for text in texts:
        member = {key.lower(): x for key, x in json.JSONDecoder().raw_decode(text)[0].items()}
        kind, properties = str(member.get("type")).lower(), member.get("properties")
        if kind.startswith(("link", "url")):
            raise ValueError("its coordinate system is a link; replace that with a code")
        if kind == "name" and stated is None and isinstance(properties, dict):
            parse_system(properties.get("name"), "its crs member")


def _for_gdal(cells: pa.ChunkedArray) -> Any:
    """The column in a type that a GIS file has. Values that none of them holds become text."""
    cells = cells if isinstance(cells.type, pa.JsonType) else storage(cells)
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _for_gdal(cells.cast(kind.value_type))
    if types.is_nested(kind) or types.is_duration(kind):
        texts = (
            cell if cell is None else json.dumps(cell, default=str) for cell in cells.to_pylist()
        )
        return pa.array(texts, pa.json_())
    if kind == pa.uint64() or types.is_timestamp(kind):
        try:  # These files keep times to the millisecond.
            return cells.cast(pa.int64() if kind == pa.uint64() else pa.timestamp("ms", kind.tz))
        except pa.ArrowInvalid:
            return cells.cast(pa.string())
    return cells.cast(pa.string()) if types.is_decimal(kind) or types.is_null(kind) else cells


def _geometry_type(shapes: Any) -> str:
    kinds = set(shapes.geom_type.dropna().unique())
    if len(kinds) != 1:
        return "Unknown"
    return str(kinds.pop()) + " Z" * bool(shapes.has_z.any())
