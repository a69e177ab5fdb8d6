"""Files that appear whole or not at all, and never in place of the input."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_LITTLE_SPACE = 1 << 20


def refuse_inputs(outputs: Mapping[str, str], inputs: Sequence[str]) -> None:
    """`outputs` has a name for each flag. None may be an input, or another of them."""
    flags: dict[Path, str] = {}
    for flag, name in outputs.items():
        if (other := flags.setdefault(Path(name).resolve(), flag)) != flag:
            raise ValueError(f"{other} and {flag} are both {name}; name two files")
        for input_name in inputs:
            _refuse_input(flag, name, input_name)


def _refuse_input(flag: str, name: str, input_name: str) -> None:
    """Raise if `name` is the input file, by any path, link or redirection."""
    if "-" not in {name, input_name} and Path(input_name).resolve() in Path(name).resolve().parents:
        raise ValueError(f"{flag} {name} is inside the input, which is never changed; name another")
    with suppress(OSError):  # What does not exist, or is no file, is not the input.
        read = os.fstat(sys.stdin.fileno()) if input_name == "-" else Path(input_name).stat()
        written = os.fstat(sys.stdout.fileno()) if name == "-" else Path(name).stat()
        if read.st_size and os.path.samestat(read, written):
            raise ValueError(f"{flag} {name} is the input, which is never replaced; name another")


@contextmanager
def staged(flag: str, name: str) -> Iterator[Path]:
    """Give a path to write to, which becomes `name` if the block succeeds."""
    target = Path(name).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{flag} {name} is not an ordinary file; name another")
    if not target.parent.is_dir():
        raise ValueError(f"{flag} {name}: the folder {Path(name).parent} does not exist")
    if not all(os.access(path, os.W_OK) for path in (target, target.parent) if path.exists()):
        raise ValueError(f"{flag} {name}: there is no permission to write it")
    with TemporaryDirectory(prefix=".dbscan-", dir=target.parent) as folder:
        draft = Path(folder, Path(name).stem + Path(name).suffix.lower())
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def explaining_failure(what: str, folder: Path) -> Iterator[None]:
    """Give the cause if `what` cannot be written, which each library reports in its own way."""
    try:
        yield
    except ImportError, MemoryError, BrokenPipeError:
        raise
    except Exception as error:
        causes = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
        cause = next((cause for cause in causes if cause in str(error)), None)
        if cause is None and shutil.disk_usage(folder).free < _LITTLE_SPACE:
            cause = os.strerror(errno.ENOSPC)
        raise ValueError(f"{what} cannot be written: {cause or error}") from error
