"""Time and peak memory of a call or a command, each in a process of its own. Linux, glibc."""

import ctypes
import os
import pickle
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

# These pin OpenBLAS to one CPU's kernels, which would slow the libraries that rest on it.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

ENTRY = "import sys; sys.path[0] = sys.argv[1]; import measuring; measuring.serve()"


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    result: Any


class RunError(Exception):
    """A process ended without a result. The message is short enough for a table cell."""


class OverTimeError(RunError):
    """A call was stopped at its time cap."""


def measure(call: Callable[[], Any], budget: float = 1.0, cap: float = 0.0) -> Measurement:
    """Time `call` in this process, repeating it until `budget` seconds are spent.

    Gives the median time, and the first call's result and rise in peak resident memory.
    If the first call takes more than `cap` seconds (0 is no cap), the process is ended.
    """
    ctypes.CDLL(None).malloc_trim(0)  # Freed pages that stay resident would hide new use.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
    before = _peak_megabytes()
    signal.setitimer(signal.ITIMER_REAL, cap)
    first, result = _timed(call)
    signal.setitimer(signal.ITIMER_REAL, 0)
    megabytes = _peak_megabytes() - before

    times, spent = [first], first
    while spent < budget:
        times.append(_timed(call)[0])
        spent += times[-1]
    return Measurement(statistics.median(times), megabytes, result)


def in_fresh_process(
    function: Callable[..., Any],
    *arguments: Any,
    python: Path | str = sys.executable,
    environment: Mapping[str, str] | None = None,
) -> Any:
    """Return `function(*arguments)`, computed by a new interpreter.

    `function` stands at the top level of a module or script in this folder. The arguments and the
    result are pickled. The process may use two thirds of the machine's memory.
    """
    module = Path(function.__code__.co_filename).stem
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange")
        with exchange.open("wb") as file:
            pickle.dump(arguments, file, protocol=5)
        process = subprocess.run(
            [python, "-c", ENTRY, Path(__file__).parent, module, function.__name__, exchange],
            env=_environment(environment),
            capture_output=True,
            text=True,
            check=False,
        )
        if process.returncode == -signal.SIGALRM:
            raise OverTimeError("over the time cap")
        if process.returncode != 0:
            last_lines = process.stderr.strip().splitlines()[-1:]
            raise RunError("".join(last_lines) or f"exit status {process.returncode}")
        with exchange.open("rb") as file:
            return pickle.load(file)


def measure_apart(call: Callable[[], Any], budget: float = 1.0) -> Measurement:
    """`measure` in a fresh process, for a call that can be pickled, such as a `partial`."""
    return in_fresh_process(measure, call, budget)


def serve() -> None:
    """The new interpreter's side of `in_fresh_process`."""
    module, name, exchange = sys.argv[2:]
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 2 // 3
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    with Path(exchange).open("rb") as file:
        arguments = pickle.load(file)
    result = getattr(__import__(module), name)(*arguments)
    with Path(exchange).open("wb") as file:
        pickle.dump(result, file, protocol=5)


def measure_command(command: Sequence[Path | str]) -> Measurement:
    """Run a command once. Gives its time, its whole peak memory and its standard output."""
    # A child's peak starts at its parent's size, so the parent must be a small process.
    return in_fresh_process(_run_command, list(command))


def _run_command(command: Sequence[Path | str]) -> Measurement:
    seconds, output = _timed(lambda: subprocess.check_output(command, text=True))
    kibibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Measurement(seconds, kibibytes * 1024 / 1e6, output)


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _environment(additions: Mapping[str, str] | None) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in BLAS_OVERRIDES}
    return kept | dict(additions or {})
