"""The `dbscan` command: read a file, call `dbscan.fit`, write the rows with their labels."""

import os
import signal
import sys
from collections.abc import Sequence

from dbscan._cli.arguments import UsageError, parse_arguments
from dbscan._extras import explain_missing


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Every failure is one line on standard error."""
    # Unwinding removes the scratch files, which the default handler would leave.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        arguments = parse_arguments(argv)
        from dbscan._cli.run import run

        run(arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # A reader such as `head` has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:  # noqa: BLE001
        print(f"dbscan: {' '.join(_explain(error).splitlines())}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return explain_missing(error, "this run")
    if isinstance(error, MemoryError):
        return "there is not enough memory for this file"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error).partition("\n\n")[0] or type(error).__name__
