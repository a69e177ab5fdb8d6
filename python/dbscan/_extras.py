"""Importing the optional dependencies."""

from importlib import import_module
from types import ModuleType

# What to install for each module that an extra provides.
_PACKAGES = {
    "dask": '"dask[array,dataframe,distributed]"',
    "distributed": '"dask[array,dataframe,distributed]"',
    **dict.fromkeys(["geopandas", "pyogrio", "pyproj", "shapely"], "geopandas"),
    **dict.fromkeys(["laspy", "lazrs"], "laspy lazrs"),
    "sklearn": "scikit-learn",
    **dict.fromkeys(["chardet", "duckdb"], "chardet duckdb tqdm"),
    **{name: name for name in ("matplotlib", "pyarrow", "scipy", "tqdm")},
}


def require(module: str, purpose: str) -> ModuleType:
    """Import `module`, or say what to install for `purpose`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(explain_missing(error, purpose), name=error.name) from error


def explain_missing(error: ModuleNotFoundError, purpose: str) -> str:
    module = (error.name or "").partition(".")[0]
    # Any other module may have another name on PyPI, where its own could be a stranger's.
    advice = f"; run: pip install {_PACKAGES[module]}" if module in _PACKAGES else ""
    return f"{purpose} needs {module}, which is not installed{advice}"
