"""How the detectors share a process with its other threads, its BLAS and its children."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

import isogrove as ig

X = np.random.default_rng(0).normal(size=(20_000, 6))
DETECTORS = [ig.AutoDetector, ig.GaussianDetector, ig.NeighborsDetector, ig.OneClassSVMDetector]
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process interface")


@pytest.mark.parametrize("detector", DETECTORS)
def test_the_hosts_blas_keeps_its_threads_during_and_after_the_work(detector):
    blas = ThreadpoolController().select(user_api="blas")
    seen = set()
    with blas.limit(limits=2), ThreadPoolExecutor(2) as pool:
        model = detector().fit(X[:500])
        tasks = [pool.submit(model.anomaly_score, X) for _ in range(4)]
        tasks.append(pool.submit(detector().fit, X[:500]))
        while not seen or not all(task.done() for task in tasks):
            seen |= {library["num_threads"] for library in blas.info()}
        seen |= {library["num_threads"] for library in blas.info()}
    assert seen == {2}
    assert_array_equal(tasks[0].result(), tasks[3].result())


@linux
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_scores_can_score():
    model = ig.NeighborsDetector(threshold=1).fit(X[:2000, :3])
    expected, stop = model.anomaly_score(X[:, :3]), threading.Event()

    def score_afresh():
        fresh = ig.NeighborsDetector(threshold=1).fit(X[:2000, :3])
        assert_array_equal(fresh.anomaly_score(X[:, :3]), expected)

    def keep_scoring():
        while not stop.is_set():
            score_afresh()

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(keep_scoring)
        try:
            for _ in range(10):
                child = multiprocessing.get_context("fork").Process(target=score_afresh)
                child.start()
                child.join(120)
                child.kill()
                assert child.exitcode == 0
        finally:
            stop.set()
    worker.result()


@linux
@pytest.mark.parametrize("setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_binding_threads_to_places_leaves_all_of_them(setting):
    script = "from isogrove import _core; print(_core.thread_count())"
    count = subprocess.check_output([sys.executable, "-c", script], env=os.environ | setting)
    assert int(count) == ig.thread_count()


def test_the_same_infinite_cell_is_named_on_any_number_of_threads():
    rows = np.zeros((300_000, 6))
    rows[1000:, 2] = np.inf
    model = ig.GaussianDetector().fit(X)
    for n_jobs in (1, 2, -1):
        with pytest.raises(ig.InputError) as caught:
            model.set_params(n_jobs=n_jobs).anomaly_score(rows)
        assert caught.value.row == 1000
