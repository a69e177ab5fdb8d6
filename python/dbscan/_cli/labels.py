"""The columns that the output adds to the input's rows."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class NewColumn(NamedTuple):
    name: str
    values: NDArray[Any]
    description: str  # LAS has room for 32 characters.
    words: Sequence[str] = ()  # If there are any, a format with text writes `words[value]`.


class Labels(NamedTuple):
    """What the clustering found for each row."""

    cluster: NDArray[np.int64]
    core: NDArray[np.bool_]

    def columns(self, taken: Sequence[str]) -> list[NewColumn]:
        """The columns for a table. They gain a suffix if the input has `taken` one of the names."""
        kind = np.add(self.cluster >= 0, self.core, dtype=np.uint8)
        columns = [
            NewColumn("cluster", self.cluster, "DBSCAN cluster; -1 is noise"),
            NewColumn("kind", kind, "0 noise, 1 border, 2 core", ("noise", "border", "core")),
        ]
        used = {name.strip().casefold() for name in taken}
        suffixes = (f"_{n}" if n > 1 else "" for n in count(1))
        suffix = next(s for s in suffixes if used.isdisjoint(c.name + s for c in columns))
        return [column._replace(name=column.name + suffix) for column in columns]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays for a file of named arrays."""
        return {"labels": self.cluster, "core": self.core}
