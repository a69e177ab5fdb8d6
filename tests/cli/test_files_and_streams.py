import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import dbscan
from dbscan._cli import progress
from dbscan._cli.formats.database import connect
from dbscan._cli.formats.text.file import TextFile

from .conftest import save

TEXT = "x,y\n0,0\n0,1\n9,9\n"
LABELLED = b"x,y,cluster,kind\n0,0,0,core\n0,1,0,core\n9,9,-1,noise\n"
FLAGS = "--eps 1 --min-pts 2"
PROGRAM = [sys.executable, "-m", "dbscan", *FLAGS.split()]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture(autouse=True)
def _input(command):  # noqa: ARG001 (the command's folder)
    save(TEXT)


def test_pipes():
    done = subprocess.run(PROGRAM, input=TEXT.encode(), capture_output=True, check=True)
    assert done.stdout == LABELLED
    assert b"2 core, 0 border, 1 noise" in done.stderr


def test_a_terminal_gets_only_the_summary(command, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert command.succeeds(f"in.csv {FLAGS}") == b""
    assert "Add -o" in command.summary
    assert command.succeeds(f"in.csv {FLAGS} -o - --quiet") == LABELLED
    assert command.summary == ""


@pytest.mark.parametrize(
    ("terminal", "flag", "delay", "shown"),
    [
        (True, "", 0, True),
        (True, "", 60, False),
        (False, "", 0, False),
        (False, "--progress", 60, True),
    ],
)
def test_progress_bar(command, monkeypatch, terminal, flag, delay, shown):
    fit = dbscan.fit
    monkeypatch.setattr(dbscan, "fit", lambda *a, **k: time.sleep(0.1) or fit(*a, **k))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    assert command.succeeds(f"in.csv {FLAGS} {flag}") == LABELLED
    assert ("%|" in command.summary) == shown


@posix_only
@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "soft.csv", "hard.csv"])
def test_the_input_is_never_replaced(command, output):
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    assert "is the input" in command.fails(f"in.csv {FLAGS} -o {output}")


@pytest.mark.parametrize(
    ("stream", "mode", "line"), [("stdin", "r", "-o in.csv"), ("stdout", "a", "in.csv")]
)
def test_nor_is_a_redirected_input(command, monkeypatch, stream, mode, line):
    with Path("in.csv").open(mode) as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        message = command.fails(f"{FLAGS} {line}")
    assert "is the input" in message


def test_a_late_failure_leaves_the_old_output(command, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    save("old", "out.csv")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fill_the_disk)
    assert "No space" in command.fails(f"in.csv {FLAGS} -o out.csv --plot out.png")


@posix_only
def test_a_replaced_output_keeps_its_link_and_permissions(command):
    save("old", "private.csv")
    Path("private.csv").chmod(0o600)
    Path("out.csv").symlink_to("private.csv")
    command.succeeds(f"in.csv {FLAGS} -o out.csv")
    assert Path("private.csv").read_bytes() == LABELLED
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("absent.npy", "absent.npy: No such file"),
        ("in.csv -o out.xlsx", "must end in one of .csv"),
        ("in.csv -o absent/out.csv", "the folder absent does not exist"),
        ("in.csv -o out.copc.laz", "plain LAZ"),
        ("in.csv -o out.las", "only LAS or LAZ input"),
        ("in.csv --plot out.csv", "must end in one of .png"),
    ],
)
def test_bad_names(command, line, message):
    assert message in command.fails(f"{line} {FLAGS}")


@posix_only
@pytest.mark.parametrize(
    "name", ["i[n].csv", "*.csv", "it's $1.csv", "~", "x=1/a.csv", "s3://b/a.csv"]
)
def test_a_name_is_only_a_name(command, name):
    save("x,y\n5,5\n")
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    save(TEXT, name)
    command.succeeds(FLAGS, name, "-o", f"{name}.csv")
    assert Path(f"{name}.csv").read_bytes() == LABELLED


def test_duckdb_starts_no_more_threads_than_there_are_cpus():
    query = "SELECT current_setting('threads')"
    assert connect(Path(), 1).execute(query).fetchall() == [(1,)]
    assert connect(Path(), os.cpu_count() + 1).execute(query).fetchall()[0][0] <= os.cpu_count()


def test_duckdb_fetches_no_extensions():
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert connect(Path(), None).execute(query).fetchall() == [("false",), ("false",)]


@pytest.fixture
def _children_hear_ctrl_c():
    """A shell's background job ignores these. Children inherit that, but not a handler."""
    numbers = (signal.SIGINT, signal.SIGHUP)
    previous = [signal.signal(number, signal.default_int_handler) for number in numbers]
    yield
    for number, handler in zip(numbers, previous, strict=True):
        signal.signal(number, handler)


@posix_only
@pytest.mark.usefixtures("_children_hear_ctrl_c")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interruption_leaves_nothing(name):
    number = signal.Signals[name]
    os.mkfifo("pipe")
    environment = os.environ | {"TMPDIR": str(Path.cwd())}
    line = [*PROGRAM, "pipe", "-o", "out.csv"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, env=environment) as process:
        with Path("pipe").open("wb"):  # Returns once the command is reading.
            process.send_signal(number)
        assert process.stderr.read() == b""
    assert process.returncode == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "pipe"]


@posix_only
@pytest.mark.usefixtures("_children_hear_ctrl_c")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interruption_within_duckdb_gives_the_signals_status(command, monkeypatch, name):
    def interrupted(*_):
        try:
            signal.raise_signal(signal.Signals[name])
        except BaseException as error:
            raise RuntimeError("Query interrupted") from error  # As DuckDB does.

    monkeypatch.setattr(TextFile, "load", interrupted)
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    status, out, message = command.run(f"in.csv {FLAGS} -o out.csv")
    assert (status, out, message) == (128 + signal.Signals[name], b"", "")
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@posix_only
@pytest.mark.parametrize(
    ("line", "what"),
    [
        ("in.csv -o out.csv", "a copy of the input in"),
        *((f"in.npy -o out.{end}", f"--output out.{end}") for end in ("csv", "parquet", "npz")),
    ],
)
def test_a_file_that_cannot_grow_is_named_with_the_cause(command, line, what):
    import resource

    np.save("in.npy", np.arange(50_000) // 2 * 5)
    save("x\n" + "1.5\n" * 50_000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        message = command.fails(f"{line} {FLAGS}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert message.startswith(f"dbscan: {what}")
    assert message.endswith(" cannot be written: File too large\n")


@posix_only
def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(
        [*PROGRAM, "in.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_help_loads_no_heavy_library():
    line = [sys.executable, "-X", "importtime", "-m", "dbscan", "--help"]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    loaded = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"duckdb", "pandas", "pyarrow", "scipy", "matplotlib"}
