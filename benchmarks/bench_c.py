"""The C interface of the shared library, beside the peers' compiled batch scoring."""

import ctypes
import subprocess
from ctypes import byref, c_size_t, c_void_p
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from forest_peers import forests, scorers
from speed_tables import SIZES
from workloads import numbers

import isogrove as ig

ROOT = Path(__file__).parents[1]
MODELS = ["AutoDetector", "IsolationForest"]


@pytest.fixture(scope="module")
def library():
    build = ROOT / "build" / "shared"
    loop = [ROOT / "benchmarks" / "c_timing.c", f"-I{ROOT}/cpp/include", "-o", build / "timing.so"]
    link = [f"-L{build}", "-Wl,--no-as-needed", "-lisogrove", f"-Wl,-rpath,{build}"]
    for command in (
        ["cmake", "-S", ROOT, "-B", build, "-DBUILD_SHARED_LIBS=ON"],
        ["cmake", "--build", build, "-j", "2"],
        ["cc", "-O2", "-shared", "-fPIC", *loop, *link],
    ):
        subprocess.run(command, check=True)
    library = ctypes.CDLL(str(build / "timing.so"))
    library.row_by_row.restype = ctypes.c_double
    return library


def arguments(X):
    return c_void_p(X.ctypes.data), c_size_t(len(X)), c_size_t(X.shape[1])


def fit(library, X):
    forest = c_void_p()
    assert library.isogrove_fit(*arguments(X), None, byref(forest)) == 0
    return forest


def load(library, detector, path):
    detector.save(path)
    model = c_void_p()
    assert library.isogrove_load(bytes(path), byref(model)) == 0
    return model


@pytest.mark.parametrize("name", MODELS)
def test_one_row(race, library, name, tmp_path):
    X = numbers(1000)
    detector = getattr(ig, name)().fit(X)
    loop = partial(library.row_by_row, load(library, detector, tmp_path / "model"), *arguments(X))
    assert loop() == pytest.approx(detector.anomaly_score(X).sum())
    race("C, one row a call", f"1,000 calls, {name}", loop)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("rows", SIZES)
def test_score(race, library, rows, name, tmp_path):
    X, out = numbers(rows), np.empty(rows)
    model = load(library, getattr(ig, name)().fit(X), tmp_path / "model")
    score = partial(library.isogrove_score, model, *arguments(X), 1, c_void_p(out.ctypes.data))
    assert score() == 0
    peer = partial(scorers(X, min(256, rows), ["coniferest"])["coniferest"], X)
    race(name, "C", score, {"coniferest": peer} if rows < 10**6 else {}, target=2, rows=rows)


@pytest.mark.parametrize("rows", SIZES[:2])
def test_fit_and_calibrate(race, library, rows):
    X = numbers(rows)

    def peer():
        forest = forests(min(256, rows))["coniferest"]().fit(X)
        return np.quantile(forest.score_samples(X[:20_000]), 0.01)

    def ours():
        library.isogrove_free(fit(library, X))

    race("C, fitting a forest", f"{rows:,} x 12", ours, {"coniferest": peer}, target=2)
