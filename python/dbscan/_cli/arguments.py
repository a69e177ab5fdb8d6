"""The flags and their help."""

import argparse
import math
from collections.abc import Sequence
from typing import NoReturn

from dbscan import __version__
from dbscan._cli.options import (
    METRES_IN_UNIT,
    Options,
    UsageError,
    in_seconds,
    is_span,
    parse_eps,
    parse_lengths,
    parse_line_count,
    parse_scale,
    parse_separator,
    parse_stay,
    parse_time_eps,
)

_MIN_PTS = 5

_EXAMPLES = """\
examples:
  dbscan points.csv --eps 0.3 --min-pts 10 -o labelled.csv
  dbscan shops.csv --metric geo --eps 1.5km -o labelled.csv --plot map.png
  dbscan towns.csv --metric geo --hdbscan --min-cluster-size 25 -o labelled.csv
  dbscan table.parquet --columns age,pay --scale std --eps auto -o labelled.parquet
  dbscan gps.csv --metric geo --eps 30m --times time --min-stay 5min --groups van --summary out.csv
  dbscan quakes.csv --metric geo --eps 2km --height depth --height-unit km --summary swarms.geojson
  dbscan shops.gpkg --metric geo --eps 500m -o labelled.gpkg --summary areas.gpkg
  dbscan tile*.laz --where "classification != 2" --eps 0.5 -o objects.laz --summary boxes.csv
  dbscan vectors.npy --metric cosine --eps 0.1 -o labels.npy
  dbscan photos.csv --columns phash --metric hamming --eps 6/64 --min-pts 2 -o duplicates.csv
  cat points.csv | dbscan --eps 0.3 > labelled.csv
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see dbscan --help)")


def parse_arguments(argv: Sequence[str] | None) -> Options:
    parser = _Parser(
        prog="dbscan",
        usage="dbscan [FILE ...] --eps DISTANCE [--min-pts N] [-o OUTPUT] [options]\n"
        "       dbscan [FILE ...] --hdbscan --min-cluster-size N [-o OUTPUT] [options]",
        description="Cluster a file of points. Each row gains a cluster (from 0; -1 is noise)\n"
        "and a kind (core, border or noise).",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_essentials(parser)
    _add_clustering(parser)
    _add_reading(parser)
    arguments = parser.parse_intermixed_args(argv)
    arguments.files = arguments.files or ["-"]
    _refuse_mismatched_flags(parser, arguments)
    if arguments.min_stay is not None:
        stay = arguments.min_stay
        arguments.min_pts = math.ceil(in_seconds(stay))
        arguments.time_eps = 2 * stay if arguments.time_eps is None else arguments.time_eps
    if arguments.min_pts is None:
        arguments.min_pts = arguments.min_cluster_size if arguments.hdbscan else _MIN_PTS
    if arguments.quiet and arguments.progress is None:
        arguments.progress = False
    if arguments.eps is not None:
        arguments.eps = parse_eps(arguments.eps, arguments.metric)
    return Options(**vars(arguments))


def _refuse_mismatched_flags(parser: argparse.ArgumentParser, given: argparse.Namespace) -> None:
    if given.eps is None and not given.hdbscan:
        parser.error(
            "give --eps, the distance within which points are neighbours; if you do not know it, "
            "pass --eps auto, or --hdbscan with a --min-cluster-size"
        )
    if given.hdbscan and given.min_cluster_size is None:
        parser.error("--hdbscan needs --min-cluster-size, the fewest rows that make a cluster")
    if given.hdbscan and (given.eps is not None or given.border is not None):
        parser.error("--hdbscan gives each cluster its own eps, so it takes no --eps or --border")
    if given.min_stay is not None:
        if given.times is None or given.min_pts or given.weights or given.hdbscan:
            parser.error("--min-stay needs --times, and no --min-pts, --weights or --hdbscan")
        if given.time_eps is not None and is_span(given.time_eps) != is_span(given.min_stay):
            parser.error("give a unit to both --min-stay and --time-eps, or to neither")
    elif (given.times is None) != (given.time_eps is None):
        parser.error("--times and --time-eps go together; give both")
    if given.height_unit is not None and (given.metric != "geo" or given.scale):
        parser.error("--height-unit needs --metric geo and no --scale; otherwise use --scale alone")
    if given.concave and given.summary is None:
        parser.error("--concave shapes the outlines of --summary; give both")


def _add_essentials(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="CSV or TSV (plain, .gz, .bz2 or .xz), .parquet or a folder of them, .npy, .npz, "
        ".mat, .las, .laz, .gpkg, .geojson, .shp or .gpx. Several with the same columns are one "
        "table (default: standard input)",
    )
    add(
        "--eps",
        metavar="DISTANCE",
        help="points this close are neighbours: a number, 2km for geo, 6/64 for bits, or auto",
    )
    add(
        "--min-pts",
        type=int,
        metavar="N",
        help=f"a core point has this many neighbours, itself included (default: {_MIN_PTS}, or "
        "with --hdbscan the cluster size)",
    )
    add("--hdbscan", action="store_true", help="in place of --eps: each cluster has its own")
    add("--min-cluster-size", type=int, metavar="N", help="smaller clusters become noise")
    add(
        "-c",
        "--columns",
        metavar="A,B",
        help="the coordinates: names in any letter case, positions from 1, or a range like 2-9",
    )
    add(
        "--where",
        metavar="CONDITION",
        help="cluster only the rows that meet this SQL condition: \"type = 'eq' AND mag > 2\"",
    )
    add("-o", "--output", help="its name gives the format (default: text, to a pipe)")
    add(
        "--summary",
        metavar="FILE",
        help="a row for each cluster, largest first: .csv or .parquet, or with its outline as "
        ".gpkg, .geojson or .geoparquet",
    )
    add("--concave", action="store_true", help="outlines follow the clusters' shapes")
    add("--plot", metavar="PICTURE", help="draw the clusters, as .png, .svg or .pdf")
    add("-q", "--quiet", action="store_true", help="print no report")
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show a bar (default: on a terminal, if the work is long)",
    )
    add("--version", action="version", version=f"dbscan {__version__}")


def _add_clustering(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clustering").add_argument
    add(
        "--metric",
        type=str.lower,
        metavar="NAME",
        help="euclidean (default), geo (latitude and longitude in degrees), manhattan, chebyshev, "
        "minkowski, cosine, haversine (radians), hamming or jaccard (flags, or a column of "
        "hexadecimal hashes) or precomputed (a matrix of distances)",
    )
    add("--p", type=float, help="the power of minkowski, from 1")
    add(
        "--period",
        type=parse_lengths,
        metavar="LENGTH",
        help="a periodic box: one length, or one for each axis, like 10,10,none",
    )
    add(
        "--scale",
        type=parse_scale,
        metavar="LENGTHS",
        help="divide each axis by its standard deviation (std), or by a length: 1,1,0.5",
    )
    add("--height", metavar="COLUMN", help="height or depth as a third axis; none ignores a z")
    add(
        "--height-unit",
        type=str.lower,
        choices=list(METRES_IN_UNIT),
        help="the unit of heights under geo (default: m)",
    )
    add("--weights", metavar="COLUMN", help="how many points each row counts as")
    add("--times", metavar="COLUMN", help="numbers, or dates like 2024-05-31 14:30")
    add(
        "--time-eps",
        type=parse_time_eps,
        metavar="SPAN",
        help="neighbours are also this close in time: a number, or for dates 30s, 10min, 2h, 7d",
    )
    add(
        "--min-stay",
        type=parse_stay,
        metavar="SPAN",
        help="in place of --min-pts: find where a track stays this long within --eps",
    )
    add("--groups", metavar="COLUMN", help="only rows with the same value can be neighbours")
    add(
        "--border",
        type=str.lower,
        metavar="RULE",
        help="a border point joins the first cluster (default), the nearest, or is noise",
    )
    add(
        "--nan",
        type=str.lower,
        choices=["raise", "noise"],
        help="a row with a missing value stops the run (default), or is noise",
    )
    add("--threads", type=int, metavar="N", help="default: every CPU that the process may use")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (found from the file unless given)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add(
        "--separator",
        type=parse_separator,
        metavar="MARK",
        help="a character, tab, space, or spaces for runs of them",
    )
    add("--skip", type=parse_line_count, metavar="N", help="the number of lines above the table")
    add("--skip-footer", type=parse_line_count, metavar="N", help="the number of lines below it")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns",
    )
    add(
        "--time-format",
        metavar="PATTERN",
        help="for dates with the year last: '%%d/%%m/%%Y %%H:%%M'",
    )
    add("--crs", metavar="SYSTEM", help="the coordinate system of the points, like EPSG:25832")
    add(
        "--bits",
        action=argparse.BooleanOptionalAction,
        help="whether integers are packed bits, under hamming or jaccard",
    )
    add("--layer", metavar="NAME", help="the layer of points in a .gpkg or .gpx file")
    add("--key", metavar="NAME", help="the array of points in a .npz or .mat file")
