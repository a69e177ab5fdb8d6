"""Parquet. Arrow reads it, so that every type and value is written back as it came."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dbscan._cli.database import connect
from dbscan._cli.table import Table


def read_arrow(path: Path) -> pa.Table:
    with path.open("rb") as file:  # Given a name, Arrow would also follow a URL.
        return pq.ParquetFile(file).read()


class ParquetTable(Table):
    def __init__(self, table: pa.Table, arguments: Namespace, scratch: Path) -> None:
        self._table = table
        columns = [  # DuckDB has no float16.
            column.cast(pa.float32()) if column.type == pa.float16() else column
            for column in table.columns
        ]
        connection = connect(scratch, arguments.threads)
        connection.register("cells", pa.table({f"c{n}": cells for n, cells in enumerate(columns)}))
        super().__init__(connection, table.column_names, arguments.decimal)

    def arrow(self) -> pa.Table:
        return self._table

    def is_numeric(self, column: int) -> bool:
        return self._holds_vectors(column) or super().is_numeric(column)

    def numbers(self, columns: Sequence[int]) -> NDArray[Any]:
        if not any(map(self._holds_vectors, columns)):
            return super().numbers(columns)
        if len(columns) > 1:
            raise ValueError("a column of vectors must be the only one in --columns")
        vectors = self._table.column(columns[0]).combine_chunks()
        lengths = vectors.value_lengths().fill_null(0).to_numpy()
        width = lengths.max()
        if (short := (lengths != width) & (lengths > 0)).any():
            raise self.bad_cell(int(short.argmax()), columns[0], f"does not have {width} values")
        values = vectors.flatten().to_numpy(zero_copy_only=False).reshape(-1, width)
        if lengths.all():
            return np.asarray(values)
        matrix = np.full((self.n_rows, width), np.nan)
        matrix[lengths > 0] = values
        return matrix

    def _holds_vectors(self, column: int) -> bool:
        kind = self._table.column(column).type
        return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
            pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
        )
