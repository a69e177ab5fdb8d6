"""The flags, their help, and values that carry a unit."""

import argparse
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NoReturn

import numpy as np

from dbscan import __version__

_METRES = {"m": 1, "km": 1000}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9} | {
    unit: seconds * 10**9 for unit, seconds in {"min": 60, "h": 3600, "d": 86_400}.items()
}

_EXAMPLES = """\
examples:
  dbscan points.csv --eps 0.3 --min-pts 10 -o labelled.csv
  dbscan shops.csv --metric geo --eps 1.5km -o labelled.csv --plot map.png
  dbscan table.parquet --columns width,height --eps auto -o labelled.parquet
  dbscan gps.csv --metric geo --eps 30m --times time --time-eps 10min --groups van -o stops.csv
  dbscan scan.laz --eps 0.5 --min-cluster-size 100 -o objects.laz
  dbscan vectors.npy --metric cosine --eps 0.1 -o labels.npy
  gzip -dc points.csv.gz | dbscan --eps 0.3 > labelled.csv
"""


class UsageError(ValueError):
    """A mistake in the flags, found before any file is read."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see dbscan --help)")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Return the flags. An option of `fit` that was not given is None; so is `eps` for auto."""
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
    arguments.eps = _eps(arguments.eps, arguments.metric)
    if arguments.skip is not None and arguments.skip < 0:
        parser.error(f"--skip must be 0 or more, not {arguments.skip}")
    return arguments


def _add_essentials(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="CSV, TSV, .parquet, .npy, .npz, .mat, .las or .laz (default: standard input)",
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
        default="euclidean",
        metavar="NAME",
        help="euclidean (default), geo (latitude and longitude in degrees), manhattan, chebyshev, "
        "minkowski, cosine, haversine (radians) or precomputed (a matrix of distances)",
    )
    add("--p", type=float, help="the power of minkowski, from 1")
    add(
        "--period",
        type=_period,
        metavar="LENGTH",
        help="a periodic box: one length, or one for each axis, like 10,10,none",
    )
    add("--weights", metavar="COLUMN", help="how many points each row counts as")
    add("--times", metavar="COLUMN", help="numbers, or dates like 2024-05-31 14:30")
    add(
        "--time-eps",
        type=_time_eps,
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
        help="a row with a missing number stops the run (default), or is noise",
    )
    add("--threads", type=int, metavar="N", help="default: every CPU that the process may use")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (found from the file unless given)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add(
        "--separator",
        type=_separator,
        metavar="MARK",
        help="a character, tab, space, or spaces for runs of them",
    )
    add("--skip", type=int, metavar="N", help="the number of lines above the table")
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


def _with_unit(text: str, units: Mapping[str, int]) -> Decimal | None:
    """Convert text such as 1.1km to the smallest unit, with no binary rounding."""
    match = re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([a-z]+)", text.strip().lower())
    return Decimal(match[1]) * units[match[2]] if match and match[2] in units else None


def _eps(text: str, metric: str) -> float | None:
    if text.lower() == "auto":
        return None
    if (metres := _with_unit(text, _METRES)) is not None:
        if metric != "geo":
            raise UsageError(
                f"--eps {text} has a unit, which needs --metric geo; "
                "otherwise give a plain number in the units of the columns"
            )
        return float(metres)
    try:
        return float(text)
    except ValueError:
        raise UsageError(
            f"--eps {text} is not a distance; give a number like 0.5, auto, or for geo 500m or 2km"
        ) from None


def _time_eps(text: str) -> float | np.timedelta64:
    if (nanoseconds := _with_unit(text, _NANOSECONDS)) is not None:
        if abs(nanoseconds) >= 2**63:
            raise argparse.ArgumentTypeError(f"{text} is over the limit of 292 years")
        return np.timedelta64(math.floor(nanoseconds), "ns")
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text} is neither a number nor a span in {', '.join(_NANOSECONDS)}"
        ) from None


def _period(text: str) -> float | list[float | None] | None:
    try:
        lengths = [None if x.strip().lower() == "none" else float(x) for x in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not like 10 or 10,10,none") from None
    return lengths[0] if len(lengths) == 1 else lengths


def _separator(text: str) -> str:
    if text.lower() == "spaces":
        return "spaces"
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(mark) != 1 or mark in '"\r\n':
        raise argparse.ArgumentTypeError(
            f"{text!r} cannot separate cells; give a mark, tab, space or spaces"
        )
    return mark
