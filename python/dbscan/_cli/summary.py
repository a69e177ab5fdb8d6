"""--summary: the library's table of clusters, in the input's terms and with the largest first."""

from typing import Any

import numpy as np

from dbscan._cli.fitting import Fit
from dbscan._cli.labels import Additions, Geometry, NewColumn
from dbscan._cli.options import Options
from dbscan._cli.points import is_y_first
from dbscan._cli.source import Source
from dbscan._inputs.settings import SPHERES
lazy from dbscan._cli.geometry import swap_axes


def summarise(source: Source, found: Fit) -> Additions:
    order = _largest_first(found)
    columns = found.result.table().to_dict(compact=True)
    table = {name: values[order] for name, values in columns.items()}
    if "central_row" in table:
        table["central_row"] = source.row_of_chosen(table["central_row"])
    if "group" in table:  # The library saw only a number for each key.
        labels = found.result.labels
        # This finds one row of each cluster. The extra last entry is for the label -1.
        members = np.empty(len(order) + 1, np.intp)
        members[labels] = np.arange(len(labels))
        rows = source.row_of_chosen(members[order])
        table["group"] = source.values_at(found.roles["groups"], rows)
    is_zoned = found.roles.get("times") in source.zoned
    added = [
        NewColumn(name, values, is_utc=is_zoned and values.dtype.kind == "M")
        for name, values in table.items()
    ]
    return Additions(added, {})


def outline(source: Source, found: Fit, system: Any, options: Options) -> Geometry:
    """A polygon for each row of the summary. `system` is that of the points."""
    shapes = found.result.outlines(concave=options.concave).geometry.iloc[_largest_first(found)]
    is_plain = found.points.geometry is None and options.metric not in SPHERES
    if is_plain and is_y_first(source, found.points.columns):
        shapes = swap_axes(shapes)
    return Geometry(shapes if shapes.crs else shapes.set_crs(system))


def _largest_first(found: Fit) -> Any:
    return np.argsort(-found.result.sizes, kind="stable")
