"""LAS and LAZ scans.

laspy reads and writes the points. The variable-length records (VLRs), which hold the coordinate
system and describe the extra fields, are carried over as bytes, since laspy alters those that it
parses.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import laspy
import lazrs  # noqa: F401 (without it, laspy fails only on reaching compressed data)
import numpy as np
from laspy.extradims import get_id_for_extra_dim_type
from laspy.vlrs.known import ExtraBytesStruct, ExtraBytesVlr, vlr_factory
from laspy.vlrs.vlrlist import VLRList

from dbscan._cli.formats import naming_file
from dbscan._cli.formats.arrays import Arrays, join_columns
from dbscan._cli.labels import Additions
from dbscan._cli.options import Options
from dbscan._cli.source import File, Source
lazy from dbscan._cli.geometry import check_same_system

_OTHER = "save it as .parquet, .csv or .npy"
_EXTRA_FIELDS = ("LASF_Spec", 4)
# These records describe how the input's points were compressed and laid out.
_LAYOUT_OWNERS = {"laszip encoded", "copc"}


class Tile:
    """One file."""

    def __init__(self, path: Path) -> None:
        with naming_file(path, "LAS or LAZ"), path.open("rb") as file, _catching_panics():
            reader = laspy.open(file, closefd=False, read_evlrs=False)
            self.header = header = reader.header
            points = reader.read_points(-1)
            if len(points) != header.point_count:
                raise ValueError(f"it ends after {len(points):,} of {header.point_count:,} points")
            self.vlrs, self.evlrs = _read_records(file, header)
            self.extra_fields = _describe_extra_fields(self.vlrs + self.evlrs, header.point_format)
            self.point_format = _point_format(header.point_format.id, self.extra_fields)
            self.points = points.array.view(self.point_format.dtype())

    def columns(self) -> dict[str, Any]:
        record = laspy.ScaleAwarePointRecord(
            self.points, self.point_format, self.header.scales, self.header.offsets
        )
        no_data = {f.format_name(): f.no_data for f in self.extra_fields if f.data_type}
        columns = {}
        for stored in self.point_format.dimension_names:
            name = stored.lower() if stored in {"X", "Y", "Z"} else stored
            values: Any = np.asarray(record[name])
            if no_data.get(name) is not None:
                values = np.ma.array(values, mask=self.points[name] == no_data[name])
            if values.ndim == 1:
                columns[name] = values
            else:
                columns |= {f"{name}_{n}": part for n, part in enumerate(values.T, 1)}
        return columns

    def system_records(self) -> dict[int, bytes]:
        records = self.vlrs + self.evlrs
        return {r.record_id: r.record_data for r in records if r.user_id == "LASF_Projection"}

    def system(self) -> Any:
        header = laspy.LasHeader()
        header.vlrs = list(map(vlr_factory, self.vlrs + self.evlrs))
        return header.parse_crs()


class Scan(Arrays):
    """Each field is a column, and x, y and z are in the file's own units."""

    def __init__(self, paths: Sequence[Path], options: Options, scratch: Path) -> None:
        self.tiles = tiles = list(map(Tile, paths))
        for path, tile in zip(paths, tiles, strict=True):
            if tile.system_records() != tiles[0].system_records():
                check_same_system(path, tile.system(), paths[0], tiles[0].system())
        files = [File(str(path), len(tile.points)) for path, tile in zip(paths, tiles, strict=True)]
        columns = join_columns(paths, [tile.columns() for tile in tiles])
        super().__init__(np.empty((len(columns["x"]), 0)), columns, files, options, scratch)
        self.copied = self.names
        self.coordinates = [0, 1, 2]

    def system(self, columns: Sequence[int]) -> Any:
        is_position = set(columns[:2]) == {0, 1} and self.tiles[0].system_records()
        return self.tiles[0].system() if is_position else None


def check(source: Source) -> None:
    if not isinstance(source, Scan):
        raise ValueError("--output: only LAS or LAZ input can be saved as LAS or LAZ; try .csv")
    encodings = [tile.header.global_encoding for tile in source.tiles]
    has_waveforms = any(encoding.waveform_data_packets_external for encoding in encodings)
    if any(encoding.waveform_data_packets_internal for encoding in encodings) or (
        has_waveforms and len(source.tiles) > 1
    ):
        raise ValueError(f"--output: the scan has waveforms, which LAS or LAZ would lose; {_OTHER}")
    if has_waveforms:
        source.notes.append("the waveforms stay in the input's .wdp file; copy it for the output")
    for file, tile in zip(source.files[1:], source.tiles[1:], strict=True):
        if _stored_like(tile, source.tiles[0]) is None:
            raise ValueError(
                f"--output: {file.name} stores its points in another way than "
                f"{source.files[0].name}, so one scan would alter them; {_OTHER}"
            )


def write(source: Source, added: Additions, path: Path) -> None:
    assert isinstance(source, Scan)
    first = source.tiles[0]
    fields = list(first.extra_fields)
    for name, values, description, *_ in added.columns:
        kind = get_id_for_extra_dim_type(np.dtype("i4") if values.dtype == "i8" else values.dtype)
        fields.append(ExtraBytesStruct(name.encode(), kind, description.encode()))
        fields[-1].options = 0  # It declares no range.
    point_format = _point_format(first.header.point_format.id, fields)
    points = np.empty(source.n_rows, point_format.dtype())
    size = first.points.itemsize
    np.concatenate(
        [_stored_like(tile, first).view(np.uint8).reshape(-1, size) for tile in source.tiles],
        out=points.view(np.uint8).reshape(source.n_rows, -1)[:, :size],
    )
    for column in added.columns:
        points[column.name] = column.values

    def kept(records: list[laspy.VLR]) -> VLRList:
        return VLRList(
            record
            for record in records
            if record.user_id not in _LAYOUT_OWNERS
            and (record.user_id, record.record_id) != _EXTRA_FIELDS
        )

    header = first.header.copy()
    # Extra fields came with LAS 1.4, and PDAL ignores them in an older version.
    header.set_version_and_point_format(
        max(header.version, laspy.header.Version(1, 4)), point_format
    )
    described = laspy.VLR(*_EXTRA_FIELDS, "Extra Bytes Record", b"".join(map(bytes, fields)))
    header.vlrs[:] = [*kept(first.vlrs), described]
    header.extra_vlr_bytes = b""
    compress = path.suffix == ".laz"
    # Ignoring errors leaves the bytes of an accented name as they are.
    with laspy.open(
        path, "w", header=header, do_compress=compress, encoding_errors="ignore"
    ) as out:
        out.write_points(laspy.PackedPointRecord(points, point_format))
        out.write_evlrs(kept(first.evlrs))


def _stored_like(tile: Tile, first: Tile) -> Any:
    """The tile's points in the scales and offsets of the first, or None if they would change."""

    def layout(tile: Tile) -> tuple[Any, ...]:
        extra = [str((f.format_name(), f.scale, f.offset, f.no_data)) for f in tile.extra_fields]
        return tile.points.dtype, tile.header.global_encoding.gps_time_type, extra

    if tile is first:
        return tile.points
    if layout(tile) != layout(first):
        return None
    points = tile.points.copy()
    steps = tile.header.scales / first.header.scales
    shifts = (tile.header.offsets - first.header.offsets) / first.header.scales
    for name, step, shift in zip("XYZ", steps, shifts, strict=True):
        exact = points[name] * step + shift
        whole = np.rint(exact)
        if (np.abs(exact - whole) > 1e-3).any() or (np.abs(whole) >= 2**31).any():
            return None
        points[name] = whole
    return points


def _read_records(file: BinaryIO, header: laspy.LasHeader) -> tuple[list[Any], list[Any]]:
    """The records before the points, and the extended ones after them."""

    def read(start: int, count: int, layout: str) -> list[laspy.VLR]:
        file.seek(start)
        records = []
        for _ in range(count):
            owner, number, size, text = struct.unpack(layout, file.read(struct.calcsize(layout)))
            owner, text = (field.partition(b"\0")[0] for field in (owner, text))
            if layout == extended:  # laspy writes only ASCII here.
                text = text.decode("ascii", "replace").encode("ascii", "replace")
            records.append(laspy.VLR(owner.decode(), number, text, file.read(size)))
        return records

    ordinary, extended = "<2x16sHH32s", "<2x16sHQ32s"
    file.seek(94)  # Here the header gives its own size, the points' offset and the record count.
    header_size, count = struct.unpack("<H4xI", file.read(10))
    return (
        read(header_size, count, ordinary),
        read(header.start_of_first_evlr, header.number_of_evlrs, extended),
    )


def _describe_extra_fields(
    records: list[laspy.VLR], point_format: laspy.PointFormat
) -> list[ExtraBytesStruct]:
    """Descriptors for all the extra bytes of a point. laspy heeds only one record of them."""
    unnamed = point_format.num_extra_bytes
    merged = ExtraBytesVlr()
    if unnamed:
        parts = (r.record_data for r in records if (r.user_id, r.record_id) == _EXTRA_FIELDS)
        merged.parse_record_data(b"".join(parts))
    fields: list[ExtraBytesStruct] = merged.extra_bytes_structs
    unnamed -= sum(field.dtype().itemsize for field in fields)
    return [*fields, ExtraBytesStruct(b"ExtraBytes", (0, unnamed))] if unnamed > 0 else fields


def _point_format(number: int, extra_fields: list[ExtraBytesStruct]) -> laspy.PointFormat:
    described = ExtraBytesVlr()
    described.extra_bytes_structs = extra_fields
    point_format = laspy.PointFormat(number)
    for field in described.type_of_extra_dims():
        point_format.add_extra_dimension(field)
    return point_format


@contextmanager
def _catching_panics() -> Iterator[None]:
    """The LAZ decoder can panic on damaged data: it then prints, and raises no Exception."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise ValueError("its compressed points are damaged") from None
        raise
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
