"""The DuckDB connection that reads, holds and writes the cells."""

from pathlib import Path

import duckdb


def connect(scratch: Path, threads: int | None) -> duckdb.DuckDBPyConnection:
    """Open a database in memory that downloads nothing and prints nothing."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch / "spill"),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    limit_threads(connection, threads)
    return connection


def limit_threads(connection: duckdb.DuckDBPyConnection, threads: int | None) -> None:
    if threads is not None:  # DuckDB starts every thread at once, however many are asked for.
        connection.execute("SET threads = least(?, current_setting('threads'))", [threads])
