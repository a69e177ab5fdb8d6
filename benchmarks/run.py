"""Benchmark the `dbscan` that this Python imports. Prints Markdown tables."""

import argparse
import os
import platform
import re
from functools import partial
from pathlib import Path

import choosing_eps
import features
import hdbscan_race
import interfaces
import many_cores
import options
import race
import results
import solo
import threads
from contestants import PEERS, our_instruction_set
from measuring import RunError, in_fresh_process
from settings import Settings

SUITES = {
    "race": race.main_suite,
    "race-dimensions": race.dimensions_suite,
    "hdbscan": hdbscan_race.race,
    "hdbscan-alone": hdbscan_race.alone,
    "options": options.suite,
    "choosing-eps": choosing_eps.suite,
    "interfaces": interfaces.suite,
    "threads": threads.suite,
    "many-cores": many_cores.suite,
    "results": results.suite,
    "features": features.race,
    "features-alone": features.alone,
    "cliffs": partial(solo.run, solo.cliffs),
    "dimensions": partial(solo.run, solo.dimensions),
    "scale": partial(solo.run, solo.scale),
    "wide": partial(solo.run, solo.wide),
}
FIXED_SUITES = ("options", "choosing-eps", "interfaces")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", default="race", choices=SUITES, help="default: race")
    add(
        "--cache",
        type=Path,
        default=Path.home() / ".cache" / "dbscan-benchmarks",
        help="folder for the peers' environments and the exact answers (default: %(default)s)",
    )
    add("--data", type=Path, help="folder of real data; without it, those workloads are skipped")
    add("--chart", type=Path, help="where a race saves its chart (default: build/SUITE.png)")
    add("--workloads", nargs="+", default=[], metavar="NAME", help="default: all in the suite")
    add(
        "--peers",
        nargs="+",
        default=[],
        choices=PEERS,
        help="race these, each up to --cap (default: those that can win, until they have lost)",
    )
    add(
        "--cap",
        type=float,
        default=300,
        metavar="SECONDS",
        help="stop a call of a peer, or of ours alone, after this long (default: %(default)s)",
    )
    add("--simd", choices=("avx512", "avx2", "sse2", "neon"), help="cap our instruction set")
    add("--cpp", action="store_true", help="in interfaces, build and time the C++ library too")
    add("--quick", action="store_true", help="tiny inputs, only to see that a suite runs")

    arguments = parser.parse_args()
    if arguments.workloads and arguments.suite in FIXED_SUITES:
        parser.error(f"{arguments.suite} has fixed inputs; leave --workloads out")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"--data must be a folder, not {arguments.data}")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores,"
        f" load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}."
        f" Our instruction set: {in_fresh_process(our_instruction_set)}."
    )


def main() -> None:
    arguments = vars(parse_arguments())
    suite, simd = arguments.pop("suite"), arguments.pop("simd")
    if simd:
        os.environ["DBSCAN_SIMD"] = simd
    arguments["cache"] = arguments["cache"].resolve()
    arguments["chart"] = arguments["chart"] or Path("build", f"{suite}.png")
    try:
        print(describe_machine(), end="\n\n")
        SUITES[suite](Settings(**arguments))
    except RunError as error:
        raise SystemExit(f"A run failed: {error}") from None


if __name__ == "__main__":
    main()
