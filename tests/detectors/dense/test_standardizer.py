"""The compiled scaler, against its definition written out in NumPy."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import isogrove as ig
from isogrove import _core
from isogrove.detectors.auto.rescaling import learn_scales
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.table import Rows


def scaled(standardizer, data, dtype=np.float64):
    return standardizer.transform(Rows(data), slice(None), dtype)


@pytest.mark.parametrize("shape", [(2, 1), (37, 3), (1000, 20), (40, 700)])
def test_plain_columns_are_z_scores(shape):
    X = np.random.default_rng(0).normal(1e6, 3, shape)
    Z = scaled(Standardizer.learn(Rows(X), []), X)
    assert_allclose(Z, (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_layout_and_batch_gives_the_same_bits(dtype):
    X = np.random.default_rng(0).lognormal(2, 1.5, (700, 5)).round()
    standardizer = learn_scales(Rows(X), None)
    assert standardizer.knee.all()
    whole = scaled(standardizer, X, dtype)
    types = [np.int32, np.float32, np.uint64, np.int64, np.float64]
    columns = [column.astype(kind) for column, kind in zip(X.T, types, strict=True)]
    for data in (X.astype(np.float32), np.asfortranarray(X), columns, sparse.csr_array(X)):
        assert_array_equal(scaled(learn_scales(Rows(data), None), data, dtype), whole)
        assert_array_equal(standardizer.transform(Rows(data), slice(13, 14), dtype), whole[13:14])


def test_the_ratio_scale_is_a_logarithm():
    standardizer = learn_scales(Rows(np.random.default_rng(0).lognormal(4, 2, (500, 1))), None)
    x = np.append(np.geomspace(1e-9, 1e25, 5000), 0)
    x = np.append(x, -x)[:, None]
    logs = scaled(standardizer, x) * standardizer.scale + standardizer.centre
    assert_allclose(logs, np.sign(x) * np.log1p(np.abs(x) / standardizer.knee), atol=2e-7, rtol=0)


def test_a_usual_gap_takes_its_conditional_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6)) @ rng.normal(size=(6, 6))
    X[rng.random(X.shape) < 0.25] = np.nan
    standardizer = Standardizer.learn(Rows(X), [])
    covariance = np.linalg.inv(standardizer.imputer.precision)
    for x, z in zip(X[:100], scaled(standardizer, X), strict=False):
        gaps, known = np.isnan(x), ~np.isnan(x)
        weights = np.linalg.solve(covariance[known][:, known], covariance[known][:, gaps])
        assert_allclose(z[gaps], z[known] @ weights, atol=1e-9)


def test_an_infinite_cell_is_named():
    X = np.random.default_rng(0).normal(size=(600, 3))
    standardizer = Standardizer.learn(Rows(X), [])
    X[417, 2] = -np.inf
    for call in (lambda: scaled(standardizer, X), lambda: Standardizer.learn(Rows(X), [])):
        with pytest.raises(_core.InfiniteCellError) as error:
            call()
        assert error.value.args == (417, 2, -np.inf)


def test_a_wild_value_can_be_left_out():
    X = np.random.default_rng(0).normal(100, 5, (50_000, 3))
    X[7, 0], X[::50, 1] = 1e9, -9999
    tame = Standardizer.learn(Rows(X), [], "without wild")
    assert_allclose(tame.scale, [5, 5, X[:, 2].std(ddof=1)], rtol=0.05)
    assert tame.scale[2] == Standardizer.learn(Rows(X), []).scale[2]


@pytest.mark.parametrize("make", [ig.NeighborsDetector, ig.OneClassSVMDetector, ig.MCDDetector])
def test_a_placeholder_does_not_blind_a_detector(make):
    X = np.random.default_rng(0).normal(20, 2, (2000, 3))
    X[::50, 0] = -9999
    assert make().fit(X).is_anomaly([[60, 20, 20], [20, 20, 20]]).tolist() == [True, False]


def test_damaged_bytes_are_refused_or_give_finite_numbers():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(200, 2)), rng.integers(0, 3, 200)])
    X[::9, 0] = np.nan
    core = Standardizer.learn(Rows(X), [2]).core
    good = core.to_bytes()
    assert_array_equal(pickle.loads(pickle.dumps(core)).to_bytes(), good)
    refused = 0
    for at in range(len(good)):
        with pytest.raises(_core.ModelFileError):
            _core.Scaler.from_bytes(good[:at])
        try:
            scaler = _core.Scaler.from_bytes(good[:at] + b"\xff" + good[at + 1 :])
        except _core.ModelFileError:
            refused += 1
        else:
            assert np.isfinite(scaler.apply(X, 0, len(X), True, 1)).all()
    assert refused > 50
