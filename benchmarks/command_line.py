"""The command's start-up time, and a large CSV from file to file beside pandas with scikit-learn.

    python benchmarks/command_line.py [--rows 10000000]

Each time is that of a whole process. The two outputs' labels are compared.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np

from measuring import Measurement, measure_command
from synthetic import blobs
from tables import figure, milliseconds, print_table, ratio

DBSCAN = [sys.executable, "-m", "dbscan", "--quiet"]
EXAMPLE = Path(__file__).parents[1] / "examples" / "seabirds.csv"
MIN_PTS = 10

# The Arrow engine is the fastest that pandas has for reading.
PANDAS_WITH_SCIKIT_LEARN = """
import sys
import numpy as np
import pandas as pd
from sklearn.cluster import DBSCAN

source, target, eps, min_pts = sys.argv[1:]
frame = pd.read_csv(source, engine="pyarrow")
model = DBSCAN(float(eps), min_samples=int(min_pts), n_jobs=-1).fit(frame.to_numpy())
kind = (model.labels_ >= 0).astype(np.int8)
kind[model.core_sample_indices_] = 2
frame["cluster"] = model.labels_
frame["kind"] = pd.Categorical.from_codes(kind, ["noise", "border", "core"])
frame.to_csv(target, index=False)
"""


def median_run(command: list[Path | str], repeats: int) -> Measurement:
    runs = [measure_command(command) for _ in range(repeats)]
    return runs[0]._replace(seconds=statistics.median(run.seconds for run in runs))


def time_start_up(folder: Path) -> None:
    example = [EXAMPLE, "--metric", "geo", "--eps", "1.5km", "-o", folder / "example.csv"]
    commands: dict[str, list[Path | str]] = {
        "`dbscan --help`": [*DBSCAN, "--help"],
        "`examples/seabirds.csv`, file to file": [*DBSCAN, *example],
    }
    print_table(
        ["Start-up", "ms"],
        ([name, milliseconds(median_run(line, 7).seconds)] for name, line in commands.items()),
    )


def time_large_file(folder: Path, rows: int) -> int:
    """Return the number of rows whose cluster or kind differs between the two outputs."""
    source, ours, theirs = (folder / name for name in ("points.csv", "ours.csv", "theirs.csv"))
    x, y = np.ascontiguousarray(blobs(rows, 2).round(6).T)
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    database.register("points", {"x": x, "y": y})
    database.table("points").write_csv(str(source))
    # The neighbour count stays the same at every size, and scikit-learn's lists fit in memory.
    # With a 5 in the seventh place, no pair of six-place points is within rounding of eps.
    eps = f"{50 / rows**0.5:.6f}5"

    flags = ["--eps", eps, "--min-pts", str(MIN_PTS)]
    we = median_run([*DBSCAN, source, *flags, "-o", ours], 3)
    they = measure_command(
        [sys.executable, "-c", PANDAS_WITH_SCIKIT_LEARN, source, theirs, eps, str(MIN_PTS)]
    )
    [(differing,)] = database.execute(
        "SELECT count_if(a.cluster IS DISTINCT FROM b.cluster OR a.kind IS DISTINCT FROM b.kind) "
        "FROM read_csv(?) AS a POSITIONAL JOIN read_csv(?) AS b",
        [str(ours), str(theirs)],
    ).fetchall()

    size = figure(source.stat().st_size / 1e6)
    print(f"{rows:,} rows of 2 columns, {size} MB, {' '.join(flags)}\n")
    print_table(
        ["File to file", "Seconds", "Peak MB", "Time over ours"],
        (
            [name, figure(run.seconds), figure(run.megabytes), ratio(run.seconds, we.seconds)]
            for name, run in {"dbscan": we, "pandas with scikit-learn": they}.items()
        ),
    )
    print(f"Rows whose cluster or kind differs: {differing:,}")
    return differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000, help="rows in the large file")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        time_start_up(Path(folder))
        differing = time_large_file(Path(folder), rows)
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
