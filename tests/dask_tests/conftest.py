import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def two_workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        memory_limit="1GB",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        local_directory=str(folder),
    ) as cluster:
        yield cluster


@pytest.fixture
def client(two_workers):
    """Tasks go to worker processes. Without this fixture they run in the test's own thread."""
    with dask.config.set(scheduler=None), Client(two_workers) as connected:
        yield connected


@pytest.fixture(autouse=True)
def small_partitions():
    with dask.config.set({"dbscan.part-rows": 100, "scheduler": "synchronous"}):
        yield
