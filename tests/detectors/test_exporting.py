"""AutoDetector, and tables with text and dates, in ONNX Runtime."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogrove as ig

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

both = pytest.mark.parametrize("novelty", [False, True])


def open_session(model, dtype=np.float64):
    exported = model.to_onnx(dtype)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def feed(session, rows, dtype):
    def cells(column):
        if column.dtype.kind == "M":
            return ((column - pd.Timestamp(0)) / pd.Timedelta("1s")).to_numpy()
        if column.dtype.kind in "biuf":
            return column.to_numpy(dtype)
        return column.fillna("").to_numpy(object)

    if (names := [given.name for given in session.get_inputs()]) == ["X"]:
        return {"X": np.asarray(rows, dtype)}
    return {name: cells(rows[name])[:, None] for name in names}


def assert_agrees(model, rows, dtype=np.float64):
    session = open_session(model, dtype)
    # The forest's arithmetic is exact. AutoDetector's has single precision, and a grid.
    rtol, atol = (1e-12, 0) if isinstance(model, ig.IsolationForest) else (1e-5, 2e-4)
    for part in (rows, rows[:1]):
        scores, flags = session.run(["anomaly_score", "is_anomaly"], feed(session, part, dtype))
        assert_allclose(scores, model.anomaly_score(part), rtol=rtol, atol=atol)
        assert_array_equal(flags, model.is_anomaly(part))
    return session


def awkward(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    X[:, 1] += X[:, 0]
    X[:, 2] = rng.lognormal(4, 1.5, n)
    X[:, 3] = np.where(rng.random(n) < 0.03, -9999, X[:, 3])
    X[:, 4], X[:, 5] = 7, rng.random(n) < 0.05
    X[:, :3][rng.random((n, 3)) < 0.1] = np.nan
    return X


def orders(n, seed):
    rng = np.random.default_rng(seed)
    hours = 24 * rng.integers(0, 90, n) + rng.normal(13, 2, n)
    return pd.DataFrame(
        {
            "shop": rng.choice(["North", "South", "Café", None], n, p=[0.6, 0.3, 0.02, 0.08]),
            "amount": np.where(rng.random(n) < 0.05, np.nan, rng.lognormal(4, 1.5, n)),
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"),
            "paid by": rng.choice(["card", "cash"], n),
            "gift": rng.random(n) < 0.1,
        }
    )


@both
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_gaps_placeholders_and_wild_values(novelty, dtype):
    train, fresh = awkward(1500, 0).astype(dtype), awkward(400, 1).astype(dtype)
    for row, value in enumerate([np.nan, 0, -5, 1e-9, 1e9, -1e30]):
        fresh[8 * row + np.arange(8), np.arange(8)] = value
    fresh[-1] = np.nan
    model = ig.AutoDetector(novelty=novelty).fit(train)
    assert_agrees(model, np.vstack([fresh, train[:300]]), dtype)


@both
@pytest.mark.parametrize("shape", [(1, 2), (5, 1), (30, 3), (400, 4), (150, 230)])
def test_short_wide_and_tied_tables(novelty, shape):
    train, fresh = np.random.default_rng(0).normal(size=(2, *shape)).round()
    assert_agrees(ig.AutoDetector(novelty=novelty).fit(train), np.vstack([train, fresh]))


@pytest.mark.parametrize(
    "make", [ig.IsolationForest, ig.AutoDetector, partial(ig.AutoDetector, novelty=True)]
)
def test_text_and_dates(make):
    model, fresh = make(random_state=0).fit(orders(1500, 0)), orders(300, 1)
    fresh.loc[:4, "shop"] = ["Mars", "NORTH", "café", "NA", "nan"]
    fresh.loc[5:7, "time"] = pd.to_datetime([None, "1960-02-03 04:05", "2031-01-01 03:00"])
    fresh.loc[8, "paid by"] = None
    session = assert_agrees(model, fresh)
    assert [given.name for given in session.get_inputs()] == list(fresh)


@pytest.mark.parametrize("name", ["auto", "auto-novelty"])
def test_a_model_of_format_1(name):
    model = ig.load(Path(__file__).parents[1] / "format" / "v1" / f"{name}.isogrove")
    rng, columns = np.random.default_rng(0), {}
    for feature in model.schema_.features:
        columns[feature.name] = rng.normal(size=50)
        if feature.kind == "category":
            columns[feature.name] = rng.choice(list(feature.categories), 50)
        elif feature.kind != "number":
            columns[feature.name] = pd.to_datetime(rng.integers(17e8, 18e8, 50), unit="s")
    assert_agrees(model, pd.DataFrame(columns))


@pytest.mark.filterwarnings("ignore:infinite")
def test_an_infinite_cell_is_extreme_or_missing():
    train, rows = awkward(500, 0), awkward(2, 1)
    rows[:, 0] = np.inf, -np.inf
    assert_agrees(ig.AutoDetector(bad_cells="missing").fit(train), rows)
    assert open_session(ig.AutoDetector().fit(train)).run(["is_anomaly"], {"X": rows})[0].all()


@pytest.mark.parametrize("make", [ig.IsolationForest, ig.AutoDetector])
def test_groups_are_refused(make):
    with pytest.raises(ValueError, match="by"):
        make(by="paid by").fit(orders(300, 0)).to_onnx()
