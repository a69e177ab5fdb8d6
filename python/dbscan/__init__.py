"""Exact, fast DBSCAN clustering.

>>> import dbscan
>>> dbscan.cluster([[0, 0], [0, 1], [1, 0], [9, 9]], eps=1.5, min_pts=3)
array([ 0,  0,  0, -1])
"""

from dbscan._engine import instruction_set
from dbscan._functions.cluster import cluster, fit
from dbscan._inputs.bits import Bits
from dbscan._results.clustering import Clustering
from dbscan._results.table import Table
lazy from dbscan._estimators.dbscan import DBSCAN as DBSCAN
lazy from dbscan._estimators.function import dbscan as dbscan
lazy from dbscan._estimators.hdbscan import HDBSCAN as HDBSCAN
lazy from dbscan._functions.choose_eps import k_distances, sweep
lazy from dbscan._functions.hierarchy import hdbscan, hierarchy
lazy from dbscan._functions.suggest_eps import suggest_eps
lazy from dbscan._results.hierarchy import Hierarchy
lazy from dbscan._results.sweep import Sweep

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


def __dir__() -> list[str]:
    """Leave the estimators out here too, since `help` imports every name that is listed."""
    return [*__all__, "__version__"]
