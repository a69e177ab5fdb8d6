"""One bar for the whole run: reading, clustering and writing each take a third of it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

_STAGES = ["reading", "clustering", "writing"]
_DELAY_SECONDS = 1.0


class Progress:
    def __init__(self) -> None:
        self.stage = _STAGES[0]
        self._fraction = 0.0

    def begin(self, stage: str) -> None:
        self.stage, self._fraction = stage, 0.0

    def advance(self, fraction: float) -> None:
        self._fraction = fraction

    @property
    def done(self) -> float:
        return (_STAGES.index(self.stage) + self._fraction) / len(_STAGES)


@contextmanager
def showing_progress(wanted: bool | None) -> Iterator[Progress]:
    """If `wanted` is None, the bar appears only on a terminal, and only once the work is long."""
    progress = Progress()
    if not (sys.stderr.isatty() if wanted is None else wanted):
        yield progress
        return

    finished = threading.Event()

    def draw() -> None:  # On its own thread, so it appears while DuckDB has the main one.
        if not wanted and finished.wait(_DELAY_SECONDS):
            return
        layout = "{desc:10} {percentage:3.0f}%|{bar}|"
        with tqdm(total=1, desc=progress.stage, bar_format=layout, leave=False) as bar:
            while not finished.wait(0.1):
                bar.n = progress.done
                bar.set_description_str(progress.stage)

    painter = threading.Thread(target=draw)
    painter.start()
    try:
        yield progress
    finally:
        finished.set()
        painter.join()
