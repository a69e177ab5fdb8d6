"""Exact, fast DBSCAN clustering.

>>> import dbscan
>>> dbscan.cluster([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3)
array([ 0,  0,  0, -1])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dbscan._engine import instruction_set
from dbscan._functions.cluster import cluster, fit
from dbscan._inputs.bits import Bits
from dbscan._results.clustering import Clustering
from dbscan._results.table import Table

__version__ = "0.1.0"

# The estimators are left out, so that `from dbscan import *` works without scikit-learn.
__all__ = [
    "Bits",
    "Clustering",
    "Hierarchy",
    "Sweep",
    "Table",
    "cluster",
    "fit",
    "hdbscan",
    "hierarchy",
    "instruction_set",
    "k_distances",
    "suggest_eps",
    "sweep",
]

_LAZY = {
    "DBSCAN": "_estimators.dbscan",
    "HDBSCAN": "_estimators.hdbscan",
    "Hierarchy": "_results.hierarchy",
    "Sweep": "_results.sweep",
    "dbscan": "_estimators.function",
    "hdbscan": "_functions.hierarchy",
    "hierarchy": "_functions.hierarchy",
    "k_distances": "_functions.choose_eps",
    "suggest_eps": "_functions.suggest_eps",
    "sweep": "_functions.choose_eps",
}

if TYPE_CHECKING:
    from dbscan._estimators.dbscan import DBSCAN as DBSCAN
    from dbscan._estimators.function import dbscan as dbscan
    from dbscan._estimators.hdbscan import HDBSCAN as HDBSCAN
    from dbscan._functions.choose_eps import k_distances, sweep
    from dbscan._functions.hierarchy import hdbscan, hierarchy
    from dbscan._functions.suggest_eps import suggest_eps
    from dbscan._results.hierarchy import Hierarchy
    from dbscan._results.sweep import Sweep
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'dbscan' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"dbscan.{_LAZY[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
