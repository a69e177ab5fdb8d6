"""Keeping labels lined up with a Dask DataFrame while Dask's optimiser rewrites the frame.

The optimiser's "tuning" joins small partitions of a Parquet read. How many it joins depends on the
columns in use, so the points and the frame that gets their labels may be divided differently.
"""

from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask._collections import new_collection
from dask.dataframe.dask_expr._cumulative import CumulativeAggregations
from dask.dataframe.dask_expr._expr import Elemwise, MapPartitions, Partitions, Sample, Split
from dask.dataframe.dask_expr._merge import Merge
from dask.dataframe.dask_expr._shuffle import BaseSetIndexSortValues
from dask.dataframe.dask_expr.io.io import FusedIO
from dask.dataframe.dask_expr.io.parquet import ReadParquet
from dask.delayed import Delayed

from dbscan._dask.chunks import refuse_shuffled
from dbscan._inputs.errors import InputValueError

_TUNING = "optimization.tune.active"
_ASSIGNED = "the frame that gets the labels"


def partitions_of(frame: Any, name: str) -> list[Delayed]:
    """The frame's own partitions, unless tuning could change its rows as well as their division."""
    _check_order(frame, name)
    if list(frame.expr.find_operations((MapPartitions, Sample, Split))):
        return list(frame.to_delayed())
    with dask.config.set({_TUNING: False}):
        return list(frame.to_delayed())


def label_column(frame: Any, labels: da.Array) -> Any:
    """The labels as a Series with the index and the partitions of `frame`."""
    _check_order(frame, _ASSIGNED)
    # Only the index is needed, but the optimiser keeps a column in step with the rest of the frame.
    column = frame[list(frame.columns[:1])].expr
    aligned = _WithIndexOf(column, _LabelColumn(column, labels))  # type: ignore[no-untyped-call]
    return new_collection(aligned)


def _check_order(frame: Any, name: str) -> None:
    """Some sorts and merges need no shuffle, and reorder the rows within each partition.

    The order that they give then depends on the tuning. A merge follows the order of its left side.
    """
    reordered = any(
        (not isinstance(step, Merge) or (step.left.npartitions == 1 and step.how == "inner"))
        and step.npartitions > 1
        and list(step.find_operations(ReadParquet))
        for step in frame.expr.find_operations((BaseSetIndexSortValues, Merge))
    )
    refuse_shuffled(frame, name, reordered=reordered)


class _LabelColumn(CumulativeAggregations):
    """Like a cumulative sum, it has the frame's partitions but depends on all of them at once.

    Dask therefore combines it with the frame by position, and does not shuffle both to align them.
    """

    _parameters = ["frame", "labels"]  # noqa: RUF012 (Dask's base class declares it.)

    @property
    def _meta(self) -> Any:
        return pd.Series([], self.frame._meta.index, np.int64)

    def _divisions(self) -> Any:
        """The base class would also count the partitions that a selection has left out."""
        return self.frame.divisions

    def _simplify_up(self, parent: Any, _dependents: Any) -> Any:
        """If `frame.partitions[i]` selects files before tuning joins them, select labels too."""
        if isinstance(parent, Partitions):
            # If it were simplified apart from the frame, it would become a read of its own, which
            # tuning may divide differently.
            selected = Partitions(self.frame, parent.partitions)
            if not list(selected.simplify().find_operations(Partitions)):
                return _LabelColumn(selected, self.operand("labels").blocks[parent.partitions])
        return None

    def _lower(self) -> Any:
        """Dask calls this after tuning, when the frame's partitions are final."""
        frame, labels = new_collection(self.frame), self.operand("labels")
        if frame.npartitions != labels.npartitions or list(self.frame.find_operations(FusedIO)):
            with dask.config.set({_TUNING: False}):
                sizes = tuple(frame.map_partitions(len).compute())
            _check_rows(sum(sizes), len(labels))
            labels = labels.rechunk((sizes,))
        keys = labels.__dask_keys__()
        chunks = dd.from_graph(labels.dask, self._meta, frame.divisions, keys, "labels")
        return frame.map_partitions(_as_series, chunks, meta=self._meta).expr


def _as_series(partition: Any, labels: Any) -> Any:
    _check_rows(len(partition), len(labels))
    return pd.Series(np.asarray(labels), partition.index)


class _WithIndexOf(Elemwise):
    """The labels under the index that the frame ends up with, since `assign` aligns by index.

    The optimiser moves `head` and `tail` before `reset_index`, which changes the frame's index.
    It moves them before this step too, so the labels get the changed index.
    """

    _parameters = ["frame", "labels"]  # noqa: RUF012 (Dask's base class declares it.)
    operation = staticmethod(_as_series)


def _check_rows(rows: int, labels: int) -> None:
    if rows != labels:
        reason = f"has {rows} rows where the points had {labels}"
        way_out = "assign the labels to the frame that the points came from"
        raise InputValueError(_ASSIGNED, reason, way_out)
