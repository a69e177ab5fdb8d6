"""Libraries that list the close pairs among sparse rows or bits. None of them clusters.

Each function runs in its library's own environment, and returns the seconds that it took.
"""

import os
import sys
from pathlib import Path

import numpy as np

from measuring import measure
from workloads import Workload

INSTALLS = {
    "sp_matmul_rs": ["scipy sp_matmul_rs==0.2.1"],
    "FPSim2": ["scipy rdkit FPSim2==0.7.4"],
    "faiss": ["faiss-cpu==1.16.1"],
}
FAISS_QUERIES = 50_000


def sp_matmul(workload: Workload, budget: float) -> float:
    from sp_matmul_rs import sp_matmul_topn

    rows, threads = workload.points, len(os.sched_getaffinity(0))
    options = {"top_n": 200, "threshold": 1 - workload.eps, "n_threads": threads}
    return measure(lambda: sp_matmul_topn(rows, rows.T.tocsr(), **options), budget).seconds


def fpsim2(workload: Workload, budget: float, molecules: Path, cache: Path) -> float:
    """It makes its own file of the same fingerprints from the SMILES, which is not timed."""
    sys.path.remove(str(Path(__file__).parent))  # Our tables.py would hide PyTables.
    from FPSim2 import FPSim2Engine
    from FPSim2.io import create_db_file

    count, threads = len(workload.points), len(os.sched_getaffinity(0))
    file = cache / f"molecules-{count}.h5"
    if not file.exists():
        smiles = [
            [text.decode(), row] for row, text in enumerate(np.load(molecules)["smiles"][:count])
        ]
        unfinished = file.with_suffix(".part")
        create_db_file(smiles, str(unfinished), "smiles", "Morgan", {"radius": 2, "fpSize": 2048})
        unfinished.rename(file)
    engine = FPSim2Engine(str(file))
    return measure(
        lambda: engine.symmetric_distance_matrix(1 - workload.eps, n_workers=threads), budget
    ).seconds


def faiss_multi_hash(workload: Workload, budget: float) -> float:
    """All queries would take a minute, so the time of `FAISS_QUERIES` of them is scaled up."""
    import faiss

    hashes, bits = workload.points, round(64 * workload.eps)
    index = faiss.IndexBinaryMultiHash(64, 3, 21)
    index.nflip = bits // 3
    adding = measure(lambda: index.add(hashes), 0).seconds
    queries = hashes[:FAISS_QUERIES]
    searching = measure(lambda: index.range_search(queries, bits + 1), budget).seconds
    return adding + searching * len(hashes) / len(queries)
