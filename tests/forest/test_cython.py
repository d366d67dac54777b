"""A user's Cython module, compiled against the package's headers."""

import importlib.util
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig

pytest.importorskip("Cython")

MODULE = """
# cython: language_level=3, boundscheck=False
cimport isogrove.capi as ig

def rows(handle, double[:, ::1] X, double[::1] out):
    cdef const ig.isogrove_forest* forest = ig.borrow(handle)
    cdef ig.isogrove_status status = ig.ISOGROVE_OK
    cdef Py_ssize_t i, flagged = 0
    with nogil:
        for i in range(X.shape[0]):
            status = ig.isogrove_score_row(forest, &X[i, 0], X.shape[1], &out[i])
            if status != ig.ISOGROVE_OK:
                break
            flagged += out[i] > ig.isogrove_threshold(forest)
    if status != ig.ISOGROVE_OK:
        raise ValueError(ig.isogrove_last_error().decode())
    return flagged

def tables(handle, double[:, ::1] X, float[:, ::1] narrow, double[:, ::1] out,
           double[:, ::1] blame):
    cdef const ig.isogrove_forest* forest = ig.borrow(handle)
    cdef size_t n = X.shape[0], width = ig.isogrove_n_features(forest)
    return (
        ig.isogrove_score(forest, &X[0, 0], n, width, 0, &out[0, 0]),
        ig.isogrove_score_float(forest, &narrow[0, 0], n, width, 0, &out[1, 0]),
        ig.isogrove_explain(forest, &X[0, 0], n, width, 0, &blame[0, 0]),
    )

def encode(handle, size_t feature, cell):
    cdef const ig.isogrove_forest* forest = ig.borrow(handle)
    cdef double value = 0
    if ig.isogrove_feature_kind(forest, feature) == b"category":
        ig.isogrove_category(forest, feature, cell, &value)
    else:
        ig.isogrove_time(forest, feature, cell, &value)
    return ig.isogrove_feature_name(forest, feature).decode(), value
"""


@pytest.mark.skipif(
    not shutil.which((sysconfig.get_config_var("CC") or "cl").split()[0]), reason="no C compiler"
)
def test_a_nogil_loop_scores_a_python_model(forest, normal, python, tmp_path):
    (tmp_path / "user.pyx").write_text(MODULE.lstrip())
    python(
        """
        from Cython.Build import cythonize
        from setuptools import Extension, setup

        module = Extension("user", ["user.pyx"], include_dirs=[ig.get_include()])
        setup(ext_modules=cythonize([module]), script_args=["build_ext", "--inplace"])
        """,
        CFLAGS="-O0 -g0",
    )
    built = tmp_path / f"user{sysconfig.get_config_var('EXT_SUFFIX')}"
    spec = importlib.util.spec_from_file_location("user", built)
    user = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(user)

    narrow = normal(2000, 3).astype(np.float32)
    narrow[::9, 1] = np.nan
    X = narrow.astype(float)
    for model in (ig.AutoDetector(), ig.AutoDetector(novelty=True), forest()):
        handle = model.fit(X[:500]).c_handle()
        expected, flags = model.anomaly_score(X), model.is_anomaly(X)
        out, blame = np.empty((2, 2000)), np.empty(X.shape)
        assert user.tables(handle, X, narrow, out, blame) == (0, 0, 0)
        assert_array_equal(out, [expected, expected])
        assert_array_equal(blame, model.explain(X))
        assert user.rows(handle, X, out[0]) == flags.sum()
        assert_array_equal(out[0], expected)

    model.fit(X + 5)  # the handle has its own forest
    out = np.empty((4, 2000))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda row: user.rows(handle, X, row), out)) == {flags.sum()}
    assert_array_equal(out, [expected] * 4)
    with pytest.raises(ValueError, match="2 columns"):
        user.rows(handle, normal(5, 2), out[0])
    with pytest.raises(ValueError, match="PyCapsule"):
        user.rows(model, X, out[0])

    days = pd.date_range("2024-01-01", periods=90)
    frame = pd.DataFrame({"shop": ["north", "north", "south"] * 30, "day": days})
    handle = model.fit(frame).c_handle()
    cells = [b"south", days[2].timestamp()]
    names, row = zip(*(user.encode(handle, *each) for each in enumerate(cells)), strict=True)
    user.rows(handle, np.array([row]), out[0])
    assert (names, out[0, 0]) == (("shop", "day"), model.anomaly_score(frame)[2])
