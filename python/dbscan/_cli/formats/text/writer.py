"""The rows as text, saved in the style of the input."""

import shutil
from pathlib import Path

from dbscan._cli.labels import Additions, NewColumn
from dbscan._cli.source import Source


def write(source: Source, additions: Additions, path: Path) -> None:
    own = source.style.separator
    separator = {".tsv": "\t", ".csv": ";" if own == ";" else ","}.get(path.suffix, own)
    added = additions.columns
    connection = source.database()
    connection.register("labels", {f"n{n}": column.values for n, column in enumerate(added)})
    cells = [f"c{n}" for n in range(len(source.copied))]
    cells += [_as_text(f"n{n}", column, source) for n, column in enumerate(added)]
    tables = "cells POSITIONAL JOIN labels" if source.copied else "labels"
    # As a header, DuckDB would rename a column whose name is empty or repeated.
    header = [name or None for name in (*source.copied, *(column.name for column in added))]
    utf8 = path.with_suffix(".utf8")
    connection.execute(
        f"COPY (SELECT {', '.join(f'${n + 4}::VARCHAR' for n in range(len(header)))} "
        f"UNION ALL SELECT {', '.join(f'({cell})::VARCHAR' for cell in cells)} FROM {tables}) "
        "TO $1 (FORMAT csv, HEADER false, DELIMITER $2, NEW_LINE $3)",
        [str(utf8), separator, source.style.line_end, *header],
    )
    if source.style.encoding == "utf-8":
        utf8.replace(path)
        return
    # In its own encoding a cell keeps its bytes, even if the encoding was guessed wrongly.
    with (
        utf8.open(encoding="utf-8", newline="") as text,
        path.open("w", encoding=source.style.encoding, newline="") as file,
    ):
        shutil.copyfileobj(text, file)


def _as_text(cell: str, column: NewColumn, source: Source) -> str:
    if column.words:
        cases = " ".join(f"WHEN {code} THEN '{word}'" for code, word in enumerate(column.words))
        return f"CASE {cell} {cases} END"
    if column.values.dtype.kind == "M":  # ISO 8601.
        return f"replace({cell}::VARCHAR, ' ', 'T') || '{'Z' * column.is_utc}'"
    if column.values.dtype.kind == "f" and source.has_decimal_commas():
        return f"replace({cell}::VARCHAR, '.', ',')"
    return cell
