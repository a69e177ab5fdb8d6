import os
import struct
from pathlib import Path

import laspy
import numpy as np
import pyarrow.parquet as pq
import pytest
from laspy.vlrs.known import ExtraBytesStruct
from laspy.vlrs.vlrlist import VLRList

from .conftest import read_rows, save_scan

FLAGS = "--eps 0.6 --min-pts 4"


def patch(name, old, new):
    data = Path(name).read_bytes()
    assert old in data
    Path(name).write_bytes(data.replace(old, new, 1))


@pytest.mark.parametrize("output", ["out.las", "out.laz"])
@pytest.mark.parametrize("minor", [0, 2])
def test_an_old_scan_gains_two_fields_as_version_1_4(command, points, expected, minor, output):
    given = save_scan("in.las", points, point_format=1)
    patch("in.las", b"\x01\x02OTHER", bytes([1, minor]) + "Genè".encode())
    command.succeeds(f"in.las {FLAGS} -o {output}")
    written = laspy.read(output)
    assert written.header.are_points_compressed == (output == "out.laz")
    assert (written.header.version, written.header.system_identifier) == ("1.4", "Genè".encode())
    for name in given.point_format.dimension_names:
        np.testing.assert_array_equal(written[name], given[name])
    np.testing.assert_array_equal(written["cluster"], expected.labels)
    np.testing.assert_array_equal(written["kind"] == 2, expected.core)
    [described] = written.vlrs.get("ExtraBytesVlr")
    assert [(field.min, field.max) for field in described.extra_bytes_structs] == [(None, None)] * 2


def test_geokeys_are_kept_byte_for_byte(command, points):
    # The directory declares one key, and is padded with an empty one.
    keys = struct.pack("<12H", 1, 1, 0, 1, 3072, 0, 1, 2992, 0, 0, 0, 0)
    las = save_scan("in.las", points)
    las.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", keys))
    las.write("in.las")
    command.succeeds(f"in.las {FLAGS} -o out.laz")
    assert keys in Path("out.laz").read_bytes()


def test_a_copc_scan_loses_only_its_index(command, points, expected):
    las = save_scan("in.laz", points, point_format=6)
    las.vlrs.append(laspy.VLR("c0pc", 1, "", bytes(160)))
    las.evlrs = VLRList([laspy.VLR("c0pc", 1000, "", bytes(32)), laspy.VLR("own", 7, "ee", b"x")])
    las.write("in.laz")
    for old, new in [(b"c0pc", b"copc"), (b"c0pc", b"copc"), (b"ee\0\0", "é\0\0".encode())]:
        patch("in.laz", old, new)
    command.succeeds(f"in.laz {FLAGS} -o out.laz")
    written = laspy.read("out.laz")
    assert [record.user_id for record in written.vlrs + written.evlrs] == ["LASF_Spec", "own"]
    np.testing.assert_array_equal(written["cluster"], expected.labels)


def test_extra_fields_keep_their_names_and_missing_values(command, points):
    las = save_scan("in.las", points, point_format=6)
    kinds = {"height": "i2", "confidence": "u1", "undescribed": "u2"}
    las.add_extra_dims([laspy.ExtraBytesParams(*kind) for kind in kinds.items()])
    las.height = np.arange(len(points)) - 1
    las.confidence = las.undescribed = np.arange(len(points))
    fields = [ExtraBytesStruct(b"height", 4, no_data=[-1]), ExtraBytesStruct(b"confidence", 1)]
    las.vlrs[:] = [laspy.VLR("LASF_Spec", 4, "", bytes(field)) for field in fields]
    las.write("in.las")

    for output in ("out.laz", "out.csv", "out.parquet"):
        command.succeeds(f"in.las {FLAGS} -o {output}")
    assert b"".join(map(bytes, fields)) in Path("out.laz").read_bytes()
    written = laspy.read("out.laz")
    np.testing.assert_array_equal(written["confidence"], las.confidence)
    np.testing.assert_array_equal(written["ExtraBytes"][:, 0], las.undescribed)
    assert pq.read_table("out.parquet")["height"].to_pylist()[:2] == [None, 0]
    header, first, *_ = read_rows("out.csv")
    assert first[header.index("height")] == ""
    assert "row 1, column height" in command.fails(f"in.las {FLAGS} -c x,height")


def test_internal_waveforms_are_not_dropped(command, points, expected):
    las = save_scan("in.las", points, point_format=4)
    las.header.global_encoding.waveform_data_packets_internal = True
    las.write("in.las")
    assert "waveforms" in command.fails(f"in.las {FLAGS} -o out.las")
    assert command.labels(f"in.las {FLAGS}") == expected.labels.tolist()


def test_a_panic_of_the_decoder_is_one_line(command, points, monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(*_):
        os.write(2, b"thread panicked\n")
        raise PanicException

    save_scan("in.laz", points)
    monkeypatch.setattr(laspy.LasReader, "read_points", panic)
    assert "in.laz cannot be read as LAS or LAZ" in command.fails(f"in.laz {FLAGS}")
