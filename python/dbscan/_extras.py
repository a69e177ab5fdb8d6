"""Importing the optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, purpose: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which extra `purpose` needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {error.name or module}, which is not installed; "
            f"run: pip install 'dbscan-exact[{extra}]'",
            name=error.name,
        ) from error
