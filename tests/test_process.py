"""Living in a process: imports, threads, fork, signals and progress."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dbscan
from comparing import blobs, capped_at, instruction_sets, run_python

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def test_only_numpy_is_imported():
    script = """
        import sys, numpy
        before = set(sys.modules)
        import dbscan
        dbscan.fit([0, 1], 1, 2).predict([0])
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*loaded - set(sys.stdlib_module_names) - {"numpy"})
    """
    assert run_python(script) == "dbscan"


def test_help_and_signatures_need_no_extras():
    script = """
        import inspect, pydoc, sys
        sys.modules.update(dict.fromkeys(["geopandas", "matplotlib", "scipy", "sklearn"]))
        import dbscan
        for _, item in inspect.getmembers(dbscan, callable):
            inspect.signature(item)
            for _, method in inspect.getmembers(item, inspect.isfunction):
                inspect.signature(method)
        print("suggest_eps(points" in pydoc.plaintext.document(dbscan).replace("\\n        ", ""))
    """
    assert run_python(script) == "True"


def test_public_names():
    assert all(getattr(dbscan, name).__doc__ for name in dbscan.__all__)
    assert set(dbscan.__all__) <= set(dir(dbscan))
    assert not hasattr(dbscan, "clutser")
    assert inspect.signature(dbscan.fit).parameters == inspect.signature(dbscan.cluster).parameters


def test_the_instruction_set_can_be_capped():
    for name in instruction_sets():
        with capped_at(name):
            assert dbscan.instruction_set() == name


@pytest.mark.parametrize("dims", [2, 8, 40])
def test_calls_from_several_threads(rng, dims):
    points = blobs(rng, 8000, dims)
    values = np.linspace(0.1, 0.8, 6)
    expected = [dbscan.cluster(points, eps, 5) for eps in values]
    shared = dbscan.fit(points, values[-1], 5)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(lambda eps: dbscan.cluster(points, eps, 5), values)), expected
        )
        assert_array_equal(list(pool.map(shared.predict, [points] * 4)), [expected[-1]] * 4)


@posix_only
def test_after_fork():
    script = """
        import os, signal, numpy as np, dbscan
        points = np.random.default_rng(0).random((50_000, 2))
        before = dbscan.cluster(points, 0.005, 5, threads=4)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(0 if (dbscan.cluster(points, 0.005, 5, threads=4) == before).all() else 1)
        print(os.wait()[1])
    """
    assert run_python(script) == "0"


@posix_only
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("dims", "eps"), [(20, 3), (100, 10)])
def test_ctrl_c_ends_a_long_run(threads, dims, eps):
    """The signal comes from a Python thread, which can only run if the GIL is released."""
    script = f"""
        import os, signal, threading, time, numpy as np, dbscan
        points = np.random.default_rng(0).standard_normal((20_000_000 // {dims}, {dims}), "f4")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        signal.alarm(20)  # Kills a run that goes on for its many minutes.
        try:
            dbscan.cluster(points, {eps}, 1000, threads={threads})
        except KeyboardInterrupt:
            print(dbscan.cluster([0, 1, 5], 1, 2))
    """
    assert run_python(script) == "[ 0  0 -1]"


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("rows", [0, 300])
def test_progress_rises_to_one(rng, metric, rows):
    seen = []
    points = rng.random((rows, rows or 2))[:, : rows if metric == "precomputed" else 2]
    dbscan.cluster(points, 0.1, 3, metric=metric, progress=seen.append)
    assert seen == sorted(seen)
    assert 0 <= seen[0] <= seen[-1] == 1


@pytest.mark.parametrize("threads", [1, 4])
def test_progress_comes_during_a_run_and_its_exception_comes_out(rng, threads):
    seen = []

    def give_up(done):
        seen.append(done)
        if len(seen) == 3:
            raise LookupError("enough")
        return False  # Python's callback cannot cancel by its value.

    with pytest.raises(LookupError, match="enough"):
        dbscan.cluster(rng.normal(size=(200_000, 20)), 3, 50, threads=threads, progress=give_up)
    assert len(seen) == 3
    assert 0 <= seen[0] <= seen[1] <= seen[2] < 1


def test_progress_bar(capsys):
    pytest.importorskip("tqdm")
    dbscan.cluster([0, 1], 1, 2, progress=True)
    assert "100%" in capsys.readouterr().err


@posix_only
def test_a_fork_while_another_thread_reads_a_result():
    script = """
        import os, signal, threading, warnings, dbscan
        warnings.simplefilter("ignore")  # Python warns of any fork beside a thread.
        inside, forked = threading.Event(), threading.Event()

        class Slow(dbscan.Clustering):
            @property
            def core(self):
                inside.set()
                forked.wait()
                return super().core

        slow, other = dbscan.fit([0, 1], 1, 2), dbscan.fit([0, 1], 1, 2)
        slow.__class__ = Slow
        threading.Thread(target=lambda: slow.kind).start()
        inside.wait()
        if (child := os.fork()) == 0:
            signal.alarm(10)
            os._exit(0 if other.kind.tolist() == ["core", "core"] else 1)
        forked.set()
        print(os.waitpid(child, 0)[1])
    """
    assert run_python(script) == "0"


def test_input_that_another_thread_overwrites_gives_a_result_or_an_error():
    script = Path(__file__).with_name("overwriting.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert sum(map(int, done.stdout.split())) > 0
