"""The command's steps: read, fit, write."""

import shutil
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dbscan._cli import formats
from dbscan._cli.columns import choose_columns
from dbscan._cli.destination import explaining_failure, refuse_inputs, staged
from dbscan._cli.fitting import Fit, check_options, fit
from dbscan._cli.formats.arrays import Arrays
from dbscan._cli.labels import Additions, label_rows
from dbscan._cli.options import Options
from dbscan._cli.points import Points, geometry_of_rows, map_system, read_points
from dbscan._cli.progress import Progress, showing_progress
from dbscan._cli.report import report
from dbscan._cli.source import Source
from dbscan._cli.summary import outline, summarise
lazy from dbscan._cli.condition import Condition
lazy from dbscan._cli.picture import check_picture, save_picture


def run(options: Options) -> None:
    check_options(options)
    if options.output is None and options.summary != "-" and not sys.stdout.isatty():
        options = options._replace(output="-")
    with ExitStack() as files:
        caught = files.enter_context(warnings.catch_warnings(record=True))
        scratch = Path(files.enter_context(TemporaryDirectory(prefix="dbscan-")))
        # Every destination is checked before the work, and takes its name only after all of it.
        job = _Job(options, scratch, files)
        with showing_progress(options.progress) as progress:
            source, found, added = job.run(progress)
        if "-" in job.names.values():
            with explaining_failure("standard output", scratch), job.stream.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.flush()
    if not options.quiet:
        source.notes += [str(warning.message) for warning in caught]
        print(*report(source, found, added, options), sep="\n", file=sys.stderr)


class _Job:
    def __init__(self, options: Options, scratch: Path, files: ExitStack) -> None:
        """Refuse all that can be refused without reading the input."""
        self.options, self.scratch, self.stream = options, scratch, scratch / "output.txt"
        names = {"--output": options.output, "--summary": options.summary, "--plot": options.plot}
        self.names = {flag: name for flag, name in names.items() if name is not None}
        refuse_inputs(self.names, options.files)
        self.writers = {
            flag: formats.find_writer(flag, name)
            for flag, name in self.names.items()
            if flag != "--plot"
        }
        if options.plot is not None:
            check_picture(options.plot, options.metric)
        self.drafts = {
            flag: self.stream if name == "-" else files.enter_context(staged(flag, name))
            for flag, name in self.names.items()
        }
        self.condition = None
        if options.where is not None:
            self.condition = Condition(options.where, options.threads)

    def run(self, progress: Progress) -> tuple[Source, Fit, Additions]:
        options = self.options
        source = formats.read(options, self.scratch)
        if source.n_rows == 0:
            raise ValueError("the file has no rows of data")
        if writer := self.writers.get("--output"):
            writer.check_source(source)
        if self.condition:
            source.chosen = self.condition.choose_rows(source)
        columns, roles = choose_columns(source, options)
        points = read_points(source, columns, options)

        geometry, system = None, None
        if self._has_geometry("--output", source, points):
            geometry = geometry_of_rows(source, points, options)
            self.writers["--output"].check_system("--output", geometry.shapes.crs)
        if is_outlined := self._has_geometry("--summary", source, points):
            system = map_system("--summary", source, points, options)
            self.writers["--summary"].check_system("--summary", system)

        progress.begin("clustering")
        found = fit(source, points, roles, options, progress.advance)
        progress.begin("writing")
        added = label_rows(found.arrays, source.chosen, source.copied)
        if "--output" in self.names:
            self._write("--output", source, added._replace(geometry=geometry))
        if "--summary" in self.names:
            outlines = outline(source, found, system, options) if is_outlined else None
            # A writer adds columns to those of a source. For the summary, that source has none.
            blank = Arrays(np.empty((0, 0)), {}, source.files, options, self.scratch)
            blank.notes = source.notes
            self._write("--summary", blank, summarise(source, found)._replace(geometry=outlines))
        if "--plot" in self.names:
            with explaining_failure(f"--plot {options.plot}", self.drafts["--plot"].parent):
                save_picture(found.result, self.drafts["--plot"])
        return source, found, added

    def _has_geometry(self, flag: str, source: Source, points: Points) -> bool:
        """Parquet becomes GeoParquet if the points are geometry, or have a stated system."""
        holds = self.writers[flag].geometry if flag in self.writers else "never"
        if holds != "if any":
            return holds == "always"
        if flag == "--output" and source.geometries:
            return self.options.crs is not None or not source.is_geoparquet
        return source.is_geometry(points.columns[0]) or self.options.crs is not None

    def _write(self, flag: str, source: Source, added: Additions) -> None:
        with explaining_failure(f"{flag} {self.names[flag]}", self.drafts[flag].parent):
            self.writers[flag].write(source, added, self.drafts[flag])
