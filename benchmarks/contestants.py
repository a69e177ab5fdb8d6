"""How each library is installed and called. An adapter runs in its library's own environment."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from measuring import Measurement, in_fresh_process, measure
from workloads import Workload

Adapter = Callable[[Workload], np.ndarray]


def ours(workload: Workload, threads: int | None = None) -> np.ndarray:
    import dbscan

    points, eps, min_pts, metric = workload
    return dbscan.cluster(points, eps, min_pts, metric=metric, threads=threads)


def our_instruction_set() -> str:
    import dbscan

    return dbscan.instruction_set()


def wang_gu_shun(workload: Workload) -> np.ndarray:
    import dbscan

    points, eps, min_pts, _ = workload.as_euclidean()
    return dbscan.DBSCAN(points, eps, min_pts)[0]


def dbscan_torch(workload: Workload) -> np.ndarray:
    import torch
    from dbscan_torch import dbscan2d

    points, eps, min_pts, _ = workload.as_euclidean()
    return dbscan2d(torch.as_tensor(points, dtype=torch.float32), eps, min_pts).numpy()


def open3d(workload: Workload) -> np.ndarray:
    import open3d

    points, eps, min_pts, _ = workload.as_euclidean()
    # Open3D has a fast copy for float64 alone.
    vectors = open3d.utility.Vector3dVector(np.asarray(points, np.float64))
    return np.asarray(open3d.geometry.PointCloud(vectors).cluster_dbscan(eps, min_pts))


def intelex(workload: Workload) -> np.ndarray:
    from sklearnex.cluster import DBSCAN

    points, eps, min_pts, _ = workload.as_euclidean()
    return DBSCAN(eps, min_samples=min_pts, n_jobs=-1).fit_predict(points)


def scikit_learn(workload: Workload) -> np.ndarray:
    from sklearn.cluster import DBSCAN

    points, eps, min_pts, _ = workload.as_euclidean()
    return DBSCAN(eps, min_samples=min_pts, n_jobs=-1).fit_predict(points)


class Peer(NamedTuple):
    adapter: Adapter
    installs: list[str]  # The arguments of each `pip install`, in order.
    takes_dims: Container[int]
    can_win_dims: Container[int]


def _at_least(dims: int) -> range:
    return range(dims, sys.maxsize)


# The likeliest winners come first, because the best time so far caps the later ones.
PEERS = {
    "dbscan-torch": Peer(
        dbscan_torch,
        [
            "numpy torch==2.13.0 setuptools wheel ninja",  # It does not build with 2.16.
            "--no-deps --no-build-isolation dbscan-torch==0.2.0",
        ],
        takes_dims=[2],
        can_win_dims=[2],
    ),
    "dbscan": Peer(
        wang_gu_shun, ["numpy dbscan==1.0.0"], takes_dims=range(2, 21), can_win_dims=range(3, 21)
    ),
    "open3d": Peer(open3d, ["open3d==0.20.0"], takes_dims=[3], can_win_dims=[3]),
    "intelex": Peer(
        intelex,
        ["scikit-learn-intelex==2026.2.* scikit-learn==1.9.1"],
        takes_dims=_at_least(1),
        can_win_dims=_at_least(12),
    ),
    "scikit-learn": Peer(
        scikit_learn, ["scikit-learn==1.10.0"], takes_dims=_at_least(1), can_win_dims=_at_least(4)
    ),
}

# These peers have no build for a later Python, or crash on it. The command must be on the PATH.
OLDER_PYTHONS = {
    **dict.fromkeys(["dbscan-torch", "open3d", "intelex"], "python3.14"),
    **dict.fromkeys(["sp_matmul_rs", "FPSim2"], "python3.11"),
}


def set_up(name: str, cache: Path, installs: list[str] | None = None) -> Path:
    """Install a peer in an environment of its own, unless that is done. Returns its Python."""
    home = cache / name
    python, receipt = home / "bin" / "python", home / "installed.txt"
    installs = installs or PEERS[name].installs
    if not receipt.exists() or receipt.read_text().splitlines() != installs:
        print(f"Installing {name} in {home}", file=sys.stderr)
        base = OLDER_PYTHONS.get(name, sys.executable)
        subprocess.run([base, "-m", "venv", "--clear", home], check=True)
        activated = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
        for arguments in installs:
            command = [python, "-m", "pip", "install", *shlex.split(arguments)]
            subprocess.run(command, env=activated, stdout=sys.stderr, check=True)
        receipt.write_text("\n".join(installs))
    return python


def time_ours(workload: Workload, budget: float) -> Measurement:
    return in_fresh_process(_time_adapter, ours, workload, budget, 0)


def time_peer(
    name: str, python: Path, workload: Workload, budget: float, cap: float
) -> Measurement:
    # One peer has our import name, so it must not see the caller's PYTHONPATH.
    return in_fresh_process(
        _time_adapter,
        PEERS[name].adapter,
        workload,
        budget,
        cap,
        python=python,
        environment={"PYTHONPATH": ""},
    )


def _time_adapter(adapter: Adapter, workload: Workload, budget: float, cap: float) -> Measurement:
    adapter(workload.head(100))  # Imports and one-time set-up are not measured.
    return measure(lambda: adapter(workload), budget, cap)
