"""The C interface and Python read one file alike, whatever the format of Python's state."""

import ctypes
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig
from isogrove import _core
from isogrove.table import Rows

RELEASED = Path(__file__).parents[1] / "format" / "v1"
SIZE, POINTER = ctypes.c_size_t, ctypes.c_void_p
X = 2 * np.random.default_rng(0).normal(size=(500, 2))


def address(capsule):
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer = ctypes.PYFUNCTYPE(POINTER, ctypes.py_object, ctypes.c_char_p)
    return pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, name(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    )


def in_c(path, X=X):
    """The scores of X and the threshold, from isogrove_load_memory on the file's bytes."""
    forest, scores = _core.c_forest(path.read_bytes()), np.empty(len(X))
    score = ctypes.CFUNCTYPE(ctypes.c_int, POINTER, POINTER, SIZE, SIZE, ctypes.c_int, POINTER)(
        address(_core.c_functions["isogrove_score"])
    )
    threshold = ctypes.CFUNCTYPE(ctypes.c_double, POINTER)(
        address(_core.c_functions["isogrove_threshold"])
    )
    assert score(address(forest), X.ctypes.data, *X.shape, 1, scores.ctypes.data) == 0
    return scores, threshold(address(forest))


@pytest.mark.parametrize("parameters", [{}, {"split": "oblique", "contamination": 0.1}, None])
def test_c_and_python_flag_the_same_rows(tmp_path, parameters):
    path = RELEASED / "forest-stream.isogrove"
    if parameters is not None:
        path = tmp_path / "model.isogrove"
        ig.IsolationForest(random_state=0, **parameters).fit(X / 2).save(path)
    forest, (scores, threshold) = ig.load(path), in_c(path)
    assert_array_equal(scores, forest.anomaly_score(X))
    assert threshold == forest.threshold_
    assert 0 < forest.is_anomaly(X).sum() < len(X)


@pytest.mark.parametrize("counter", [1.7e18 + 1e9 * np.arange(500), 9 + np.arange(500) / 1e6])
def test_c_encodes_a_counter_as_python_does(tmp_path, counter):
    path, frame = tmp_path / "model.isogrove", pd.DataFrame({"elapsed": counter, "a": X[:, 0]})
    forest = ig.IsolationForest(n_estimators=5, random_state=0).fit(frame)
    feature, handle = forest.schema_.features[0], forest.c_handle()
    assert feature.style == "counter"
    encode = ctypes.CFUNCTYPE(ctypes.c_int, POINTER, SIZE, ctypes.c_double, POINTER)(
        address(_core.c_functions["isogrove_time"])
    )
    cells, found = counter[0] * np.array([1, 1.001, -0.3, 7.7]), np.empty(4)
    for at, cell in enumerate(cells):
        assert encode(address(handle), 0, cell, found[at:].ctypes.data) == 0
    assert_array_equal(found, feature.encode(cells))

    forest.save(path)
    sections = _core.unpack(path.read_bytes())
    path.write_bytes(_core.pack({name: sections[name] for name in ("forest", "features")}))
    rows = frame[:4].assign(elapsed=cells)
    assert_array_equal(ig.load(path).anomaly_score(rows), forest.anomaly_score(rows))


def test_a_newer_python_state_does_not_lock_c_out(tmp_path):
    path, forest = tmp_path / "model.isogrove", ig.IsolationForest(random_state=0).fit(X)
    forest.save(path)
    assert path.read_bytes()[8:12] == b"\1\0\0\0"  # the version that released C readers accept
    sections = _core.unpack(path.read_bytes())
    path.write_bytes(_core.pack(sections | {"python": json.dumps({"format": 99}).encode()}))
    with pytest.raises(ig.ModelFileError, match=r"format 99.*upgrade"):
        ig.load(path)
    assert_array_equal(in_c(path)[0], forest.anomaly_score(X))


@pytest.mark.parametrize("name", ["auto", "auto-novelty"])
def test_a_released_auto_detector_reaches_c_by_way_of_python(tmp_path, name):
    released, path = RELEASED / f"{name}.isogrove", tmp_path / "model.isogrove"
    with pytest.raises(RuntimeError, match=r"AutoDetector that isogrove 0\.1\.0 saved; open it"):
        _core.c_forest(released.read_bytes())
    detector = ig.load(released)
    detector.save(path)
    rows = np.random.default_rng(0).normal(size=(50, len(detector.schema_.features)))
    scores, threshold = in_c(path, rows)
    assert_array_equal(scores, detector._score(Rows(rows)))
    assert threshold == detector.threshold_


@pytest.mark.parametrize(
    ("detector", "words"),
    [
        (ig.GaussianDetector(), 'kind "gaussian".*only in Python'),
        (ig.AutoDetector(by="shop"), "by="),
        (ig.IsolationForest(by="shop"), "by="),
    ],
)
def test_c_names_a_model_that_it_cannot_take(tmp_path, detector, words):
    path = tmp_path / "model.isogrove"
    detector.fit({"shop": ["north", "south"] * 250, "a": X[:, 0]}).save(path)
    with pytest.raises(RuntimeError, match=words):
        _core.c_forest(path.read_bytes())
    with pytest.raises(RuntimeError, match='kind "MCDDetector"'):
        _core.c_forest((RELEASED / "mcd.isogrove").read_bytes())
