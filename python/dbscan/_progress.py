"""The `progress` option."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from dbscan._extras import require
from dbscan._validate.settings import show

Callback = Callable[[float], object]
Progress = bool | Callback | None


@contextmanager
def reporting(progress: Progress) -> Iterator[Callback | None]:
    """Give the callback for the engine. A bar stays open for the length of the block."""
    if progress is None or callable(progress):
        yield progress
    elif not isinstance(progress, bool | np.bool_):
        raise TypeError(
            f"progress must be True, False or a function of the fraction done, not {show(progress)}"
        )
    elif not progress:
        yield None
    else:
        tqdm = require("tqdm.auto", "progress=True").tqdm
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1000, desc="Clustering", bar_format=layout) as bar:
            yield lambda done: bar.update(round(done * bar.total) - bar.n)
