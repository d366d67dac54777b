"""Exported forests in ONNX Runtime."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import IsolationForest
from sklearn.exceptions import NotFittedError

import isogrove as ig

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def assert_agrees(model, rows):
    exported = model.to_onnx(rows.dtype)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.SerializeToString(), options)
    for part in (rows, rows[:1]):
        scores, flags = session.run(["anomaly_score", "is_anomaly"], {"X": part})
        assert_allclose(scores, model.anomaly_score(part), atol=1e-12, rtol=0)
        assert_array_equal(flags, model.is_anomaly(part))
    return session


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"split": "oblique"},
        {"range_guard": False, "leaf_adjustment": False},
        {"n_estimators": 3, "max_samples": 700, "max_depth": 99},
        {"n_estimators": 2100, "max_samples": 4},
        {"max_samples": 1},
    ],
)
def test_gaps_infinities_and_rows_out_of_range(forest, awkward, parameters, dtype):
    train, rows = awkward
    assert_agrees(forest(**parameters).fit(train), rows.astype(dtype))


def test_values_on_and_beside_each_cut(forest, normal):
    model = forest(n_estimators=20).fit(3 * normal(500, 1) + 100)
    cuts = np.concatenate([model.tree(i).threshold for i in range(20)])
    near = [cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), cuts.astype("f4")]
    assert_agrees(model, np.concatenate(near)[:, None])


@pytest.mark.filterwarnings("ignore:tied")
@pytest.mark.parametrize("seed", range(5))
def test_rows_on_the_threshold(forest, normal, seed):
    X = normal(300, 2).round()
    for contamination in (0, 0.1):
        assert_agrees(
            forest(n_estimators=10, contamination=contamination, random_state=seed).fit(X), X
        )


def test_identical_rows(forest):
    assert_agrees(forest().fit(np.ones((50, 2))), np.array([[1.0, 1], [1, 2], [np.nan, 1]]))


def test_imported_and_streamed_forests(forest, normal):
    X = normal(3000, 4)
    X[::7, 1] = X[-9:, 2] = np.nan
    source = IsolationForest(n_estimators=10, max_features=3, random_state=0).fit(X[:500])
    assert_agrees(ig.IsolationForest.from_sklearn(source), X)
    assert_agrees(forest(split="oblique").fit(X).partial_fit(2 * X + 1), X)


@pytest.mark.filterwarnings("ignore:left out")
def test_a_frame_with_a_column_left_out(forest, normal):
    frame = pd.DataFrame({"empty": np.nan, "a": normal(300, 1)[:, 0], "b": np.arange(300) % 3 == 0})
    model = forest().fit(frame)
    assert "empty" in model.schema_.left_out
    session = assert_agrees(model, frame.to_numpy(float))
    assert json.loads(session.get_modelmeta().custom_metadata_map["columns"]) == list(frame)


def test_a_column_that_counts_up(forest, normal):
    frame = pd.DataFrame({"elapsed": 5000 + np.arange(300) / 4, "a": normal(300, 1)[:, 0]})
    model = forest().fit(frame)
    assert model.schema_.features[0].style == "counter"
    rows = np.column_stack([[5000.5, 9000, -0.5, 1e12, np.nan, np.inf], normal(6, 1)])
    assert_agrees(model, rows)


def test_what_cannot_be_exported_is_named(forest, normal):
    frame = pd.DataFrame({"a": normal(60, 1)[:, 0], "is_anomaly": ["x", "y"] * 30})
    with pytest.raises(ValueError, match=r"'is_anomaly'.*rename"):
        forest().fit(frame).to_onnx()
    with pytest.raises(ValueError, match="int32"):
        forest().fit(frame[["a"]]).to_onnx(np.int32)
    with pytest.raises(NotFittedError):
        forest().to_onnx()
