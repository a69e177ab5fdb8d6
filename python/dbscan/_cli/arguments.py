"""The flags and their help."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from dbscan import __version__
from dbscan._cli.options import (
    Options,
    UsageError,
    parse_eps,
    parse_line_count,
    parse_period,
    parse_separator,
    parse_time_eps,
)

_EXAMPLES = """\
examples:
  dbscan points.csv --eps 0.3 --min-pts 10 -o labelled.csv
  dbscan shops.csv --metric geo --eps 1.5km -o labelled.csv --plot map.png
  dbscan table.parquet --columns width,height --eps auto -o labelled.parquet
  dbscan gps.csv --metric geo --eps 30m --times time --time-eps 10min --groups van -o stops.csv
  dbscan scan.laz --eps 0.5 --min-cluster-size 100 -o objects.laz
  dbscan vectors.npy --metric cosine --eps 0.1 -o labels.npy
  cat points.csv | dbscan --eps 0.3 > labelled.csv
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see dbscan --help)")


def parse_arguments(argv: Sequence[str] | None) -> Options:
    parser = _Parser(
        prog="dbscan",
        usage="dbscan [FILE] --eps DISTANCE [--min-pts N] [-o OUTPUT] [options]",
        description="Cluster a file of points. Each row gains a cluster (from 0; -1 is noise)\n"
        "and a kind (core, border or noise).",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_essentials(parser)
    _add_clustering(parser)
    _add_reading(parser)
    arguments = parser.parse_args(argv)
    if arguments.eps is None:
        parser.error("give --eps, the distance within which points are neighbours, or --eps auto")
    if (arguments.times is None) != (arguments.time_eps is None):
        parser.error("--times and --time-eps go together; give both")
    if arguments.quiet and arguments.progress is None:
        arguments.progress = False
    arguments.eps = parse_eps(arguments.eps, arguments.metric)
    return Options(**vars(arguments))


def _add_essentials(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="CSV or TSV (plain, .gz, .bz2 or .xz), .parquet or a folder of them, .npy, .npz, "
        ".mat, .las or .laz (default: standard input)",
    )
    add(
        "--eps",
        metavar="DISTANCE",
        help="points this close are neighbours: a number, 500m or 2km for geo, or auto",
    )
    add(
        "--min-pts",
        type=int,
        default=5,
        metavar="N",
        help="a core point has this many neighbours, itself included (default: 5)",
    )
    add(
        "-c",
        "--columns",
        metavar="A,B",
        help="the coordinates: names in any letter case, positions from 1, or a range like 2-9",
    )
    add("-o", "--output", help="its name gives the format (default: text, to a pipe)")
    add("--plot", metavar="PICTURE", help="draw the clusters, as .png, .svg or .pdf")
    add("-q", "--quiet", action="store_true", help="print no summary")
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
        "minkowski, cosine, haversine (radians) or precomputed (a matrix of distances)",
    )
    add("--p", type=float, help="the power of minkowski, from 1")
    add(
        "--period",
        type=parse_period,
        metavar="LENGTH",
        help="a periodic box: one length, or one for each axis, like 10,10,none",
    )
    add("--weights", metavar="COLUMN", help="how many points each row counts as")
    add("--times", metavar="COLUMN", help="numbers, or dates like 2024-05-31 14:30")
    add(
        "--time-eps",
        type=parse_time_eps,
        metavar="SPAN",
        help="neighbours are also this close in time: a number, or for dates 30s, 10min, 2h, 7d",
    )
    add("--groups", metavar="COLUMN", help="only rows with the same value can be neighbours")
    add(
        "--border",
        type=str.lower,
        metavar="RULE",
        help="a border point joins the first cluster (default), the nearest, or is noise",
    )
    add("--min-cluster-size", type=int, metavar="N", help="smaller clusters become noise")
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
    add("--key", metavar="NAME", help="the array of points in a .npz or .mat file")
