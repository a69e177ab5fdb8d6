"""The DuckDB connections: one holds the cells, and one evaluates --where."""

from pathlib import Path

import duckdb


def connect(scratch: Path, threads: int | None) -> duckdb.DuckDBPyConnection:
    """Open a database that reads and writes files, and spills to the folder `scratch`."""
    return _connect(str(scratch / "spill"), threads)


def connect_sealed(threads: int | None) -> duckdb.DuckDBPyConnection:
    """Open a database that can reach no file, address or Python variable."""
    connection = _connect("", threads)
    connection.execute(
        "SET python_enable_replacements = false; SET enable_external_access = false; "
        "SET lock_configuration = true"
    )
    return connection


def _connect(spill_folder: str, threads: int | None) -> duckdb.DuckDBPyConnection:
    """The database is in memory. It downloads nothing, prints nothing and gives times in UTC."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": spill_folder,
        }
    )
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    if threads is not None:  # DuckDB starts every thread at once, however many are asked for.
        connection.execute("SET threads = least(?, current_setting('threads'))", [threads])
    return connection
