"""The bytes of a text file: unpacked if it is compressed, and refused if it is another format."""

import re
import sys
from importlib import import_module
from pathlib import Path

from dbscan._cli.formats import naming_file

_COMPRESSED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&SY", "lzma": rb"\xfd7zXZ"}

_AS_TABLE = "save it as CSV or Parquet"
_AS_SCAN = "save it as LAS, LAZ or CSV"
_AS_FILE = "give it unpacked, as a file whose name ends in"
_UNPACK = "unpack it, or pipe it in"

# Each format has a pattern for its first bytes or for the end of its name, and a way out.
_OTHER_FORMATS = {
    "Parquet": (rb"PAR1\x15", f"{_AS_FILE} .parquet"),
    "LAS": (rb"LASF.{20}\x01", f"{_AS_FILE} .las or .laz"),
    "NumPy": (rb"\x93NUMPY", f"{_AS_FILE} .npy"),
    "MATLAB": (rb"MATLAB \d\.\d MAT", f"{_AS_FILE} .mat"),
    "Excel": (rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_Types|xl/|docProps|_rels)", _AS_TABLE),
    "OpenDocument": (rb"PK\x03\x04.{26}mimetype", _AS_TABLE),
    "ZIP": (rb"PK\x03\x04", _UNPACK),
    "tar": (rb".{257}ustar", _UNPACK),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", _UNPACK),
    "7-Zip": (rb"7z\xbc\xaf", _UNPACK),
    "PLY": (rb"ply\r?\n", _AS_SCAN),
    "PCD": (rb"# \.PCD|(#[^\n]*\n)*VERSION [^\n]*\nFIELDS ", _AS_SCAN),
    "E57": (rb"ASTM-E57", _AS_SCAN),
    "OFF": (rb"C?N?OFF\r?\n", _AS_SCAN),
    "VTK": (rb"# vtk DataFile", _AS_SCAN),
    "OBJ": (".obj", _AS_SCAN),
    "STL": (".stl", _AS_SCAN),
    "GeoJSON": (rb'(\xef\xbb\xbf)?\s*\{.*"Feature', f"{_AS_FILE} .geojson"),
    "JSON": (rb'(\xef\xbb\xbf)?\s*(\[\s*)*(\{\s*"|\[\s*\[\s*-?\d)', _AS_TABLE),
    "GPX": (rb"(\xef\xbb\xbf)?\s*(<\?xml.*)?<gpx", f"{_AS_FILE} .gpx"),
    "XML or HTML": (rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|kml)", _AS_TABLE),
    "ARFF": (".arff", _AS_TABLE),
    "HDF5": (rb"\x89HDF", _AS_TABLE),
    "NetCDF": (rb"CDF[\x01\x02\x05]", _AS_TABLE),
    "FITS": (rb"SIMPLE  =", _AS_TABLE),
    "Arrow or Feather": (rb"ARROW1|FEA1", _AS_TABLE),
    "SQLite or GeoPackage": (rb"SQLite format 3", f"{_AS_FILE} .gpkg"),
    "Shapefile": (rb"\0\0\x27\x0a", f"{_AS_FILE} .shp"),
    "pickle": (rb"\x80[\x02-\x05]", _AS_TABLE),
    "R data": (rb"RD[AX]\d\n|X\n\0\0", _AS_TABLE),
    "PDF": (rb"%PDF-", _AS_TABLE),
    "PNG, JPEG or TIFF": (rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*", _AS_TABLE),
}


def read_bytes(path: Path) -> bytes:
    piped = str(path) == "-"
    if piped and sys.stdin.isatty():
        raise ValueError("name a file of points, or pipe one in (see dbscan --help)")
    name = "the input" if piped else path
    data = sys.stdin.buffer.read() if piped else path.read_bytes()
    for module, signature in _COMPRESSED.items():
        if re.match(signature, data):
            with naming_file(name, "compressed text"):
                data = import_module(module).decompress(data)
    for form, (sign, way_out) in _OTHER_FORMATS.items():
        by_name = isinstance(sign, str) and path.suffix.lower() == sign
        if by_name or (isinstance(sign, bytes) and re.match(sign, data[:1000], re.DOTALL)):
            raise ValueError(f"{name} is in {form} format, not a table of text; {way_out}")
    return data
