"""The command's steps, in order."""

import re
import shutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from dbscan import Clustering
from dbscan._cli import writing
from dbscan._cli.clustering import check_options, cluster, flag
from dbscan._cli.columns import abridge
from dbscan._cli.destination import refuse_input, staged
from dbscan._cli.progress import showing_progress
from dbscan._cli.reading import read
from dbscan._cli.source import Source


def run(arguments: Namespace) -> None:
    check_options(arguments)
    if arguments.output is None and not sys.stdout.isatty():
        arguments.output = "-"
    with ExitStack() as files:
        caught = files.enter_context(warnings.catch_warnings(record=True))
        scratch = Path(files.enter_context(TemporaryDirectory(prefix="dbscan-")))
        output = _prepare_output(arguments, scratch, files)
        picture = _prepare_picture(arguments, files)

        with showing_progress(arguments.progress) as progress:
            source = read(arguments, scratch)
            if output:
                writing.check_fits(source, output.suffix)
            progress.begin("clustering")
            result, columns = cluster(source, arguments, progress.advance)
            progress.begin("writing")
            if output:
                writing.write(source, writing.Labels(result.labels, result.core), output)
            labels = [source.label(column) for column in columns]
            if picture:
                from dbscan._cli.picture import save_picture

                save_picture(result, labels, picture)

        if output and arguments.output == "-":
            with output.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
    if not arguments.quiet:
        source.notes += dict.fromkeys(str(warning.message) for warning in caught)
        print(*_summary(source, labels, result, arguments), sep="\n", file=sys.stderr)


def _prepare_output(arguments: Namespace, scratch: Path, files: ExitStack) -> Path | None:
    if arguments.output is None:
        return None
    refuse_input("--output", arguments.output, arguments.file)
    if arguments.output == "-":
        return scratch / "output.txt"
    writing.check_format(arguments.output)
    return files.enter_context(staged("--output", arguments.output))


def _prepare_picture(arguments: Namespace, files: ExitStack) -> Path | None:
    if arguments.plot is None:
        return None
    from dbscan._cli.picture import check_picture

    refuse_input("--plot", arguments.plot, arguments.file)
    check_picture(arguments.plot, arguments.metric)
    return files.enter_context(staged("--plot", arguments.plot))


def _summary(
    source: Source, labels: Sequence[str], result: Clustering, arguments: Namespace
) -> list[str]:
    eps = f"{result.eps:g}"
    if result.metric == "geo":
        eps = f"{result.eps / 1000:g} km" if result.eps >= 1000 else f"{eps} m"
    described = re.sub(r"\bmin_\w+", lambda name: flag(name[0]), repr(result))
    _, *findings = map(str.strip, described.splitlines())
    notes = source.notes
    if source.repeated and (names := writing.new_names(source))[0] != "cluster":
        notes = [
            *notes,
            f"the input has a cluster or kind column; the new ones are {abridge(names, 2)}",
        ]
    saved = " and ".join(
        name for name in (arguments.output, arguments.plot) if name and name != "-"
    )
    return [
        f"Rows: {source.n_rows:,}; columns: {abridge(labels, 8)}",
        f"Metric: {result.metric}; eps: {eps}; min-pts: {result.min_pts}",
        *(f"Note: {note}" for note in notes),
        *findings,
        *([f"Wrote {saved}"] if saved else []),
        *([] if arguments.output else ["Add -o labelled.csv to save the labels."]),
    ]
