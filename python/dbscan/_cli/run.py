"""The command's steps: read, fit, write."""

import shutil
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from dbscan._cli import formats
from dbscan._cli.columns import abridge
from dbscan._cli.destination import explaining_failure, refuse_input, staged
from dbscan._cli.fitting import Fit, check_options, fit, flag
from dbscan._cli.options import Options
from dbscan._cli.progress import showing_progress
from dbscan._cli.source import Source


def run(options: Options) -> None:
    check_options(options)
    if options.output is None and not sys.stdout.isatty():
        options = options._replace(output="-")
    with ExitStack() as files:
        caught = files.enter_context(warnings.catch_warnings(record=True))
        # Every destination is checked before the work, and takes its name only after all of it.
        scratch = Path(files.enter_context(TemporaryDirectory(prefix="dbscan-")))
        writer, output = None, scratch / "output.txt"
        if options.output is not None:
            refuse_input("--output", options.output, options.file)
            writer = formats.find_writer(options.output)
            if options.output != "-":
                output = files.enter_context(staged("--output", options.output))
        if options.plot is not None:
            from dbscan._cli.picture import check_picture, save_picture

            refuse_input("--plot", options.plot, options.file)
            check_picture(options.plot, options.metric)
            picture = files.enter_context(staged("--plot", options.plot))

        with showing_progress(options.progress) as progress:
            source = formats.read(options, scratch)
            if writer:
                writer.refuse_unfit(source)
            progress.begin("clustering")
            found = fit(source, options, progress.advance)
            progress.begin("writing")
            if writer:
                with explaining_failure(f"--output {options.output}", output.parent):
                    writer.write(source, found.labels, output)
            if options.plot is not None:
                with explaining_failure(f"--plot {options.plot}", picture.parent):
                    save_picture(found.result, found.axes, picture)

        if options.output == "-":
            with explaining_failure("standard output", scratch), output.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.flush()
    if not options.quiet:
        source.notes += dict.fromkeys(str(warning.message) for warning in caught)
        print(*_summary(source, found, options), sep="\n", file=sys.stderr)


def _summary(source: Source, found: Fit, options: Options) -> list[str]:
    result, notes = found.result, list(source.notes)
    eps = f"{result.eps:g}"
    if result.metric == "geo":
        eps = f"{result.eps / 1000:g} km" if result.eps >= 1000 else f"{eps} m"
    added = [column.name for column in found.labels.columns(source.repeated)]
    if added[0] != "cluster":
        notes.append(f"the input has a cluster or kind column; the new ones are {', '.join(added)}")
    saved = " and ".join(name for name in (options.output, options.plot) if name and name != "-")
    return [
        f"Rows: {source.n_rows:,}; columns: {abridge(found.axes, 8)}",
        f"Metric: {result.metric}; eps: {eps}; min-pts: {result.min_pts}",
        *(f"Note: {note}" for note in notes),
        *result._findings(flag),
        *([f"Wrote {saved}"] if saved else []),
        *([] if options.output else ["Add -o labelled.csv to save the labels."]),
    ]
