"""The `dbscan` command: read a file, call `dbscan.fit`, write the rows with their labels.

`arguments` turns the flags into `Options`, and `run` takes the steps. A reader in `formats` gives a
`Source`. `condition` and `columns` choose its rows and columns, `points` reads those, and `fitting`
hands them to the library. A writer in `formats` then saves the rows with their `Additions`.
"""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dbscan._cli.arguments import parse_arguments
from dbscan._cli.options import UsageError
from dbscan._extras import explain_missing
lazy from dbscan._cli.run import run

_STOP_SIGNALS = [
    number for number in signal.Signals if number.name in {"SIGINT", "SIGTERM", "SIGHUP"}
]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Every failure is one line on standard error."""
    with _unwinding_on_signals() as received:
        try:
            options = parse_arguments(argv)
            run(options)
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
            if received:  # A library may have wrapped the interruption in an error of its own.
                return 128 + received[0]
            if isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return 141
            print(f"dbscan: {' '.join(_explain(error).splitlines())}", file=sys.stderr)
            return 2 if isinstance(error, UsageError) else 1
    return 0


@contextmanager
def _unwinding_on_signals() -> Iterator[list[int]]:
    """Raise KeyboardInterrupt on a signal to stop, so that the scratch files are removed."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second signal must not cut the removal short.
            raise KeyboardInterrupt

    # A signal that is ignored, as SIGHUP is under nohup, stays so.
    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _explain(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return explain_missing(error, "this run")
    if isinstance(error, MemoryError):
        return "there is not enough memory for this file"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error).partition("\n\n")[0] or type(error).__name__
