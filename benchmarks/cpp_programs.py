"""The C++ programs of the benchmarks, built with the library of this checkout."""

import subprocess
import sys
from pathlib import Path

from settings import Settings


def build_program(name: str, settings: Settings) -> Path:
    source, folder = Path(__file__).parent / "cpp", settings.cache / "cpp"
    for arguments in (
        ["-S", source, "-B", folder, "-DCMAKE_BUILD_TYPE=Release"],
        ["--build", folder, "--target", name],
    ):
        subprocess.run(["cmake", *arguments], stdout=sys.stderr, check=True)
    return folder / name
