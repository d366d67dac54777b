"""Explanations, oblique splits, imports, exports and streams beside their peers.

The rows are simulated: correlated, with heavy tails.
"""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from forest_peers import isotree_oblique, our_stream, river_stream
from scipy import sparse
from sklearn.ensemble import IsolationForest

import isogrove as ig

FORMS = {
    "array": np.asarray,
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "polars": pl.DataFrame,
    "sparse": lambda X: sparse.csr_matrix(X * (X > 2)),
}


def simulate(rows, columns):
    rng = np.random.default_rng(columns)
    X = rng.standard_t(5, (min(rows, 10**6), columns))
    X[:, 1:] += 0.7 * X[:, :1]
    return np.tile(X, (rows // len(X), 1))


@pytest.mark.parametrize(("rows", "columns"), [(100, 5), (100, 20), (100, 100)])
def test_explain_beside_shap(race, rows, columns):
    shap = pytest.importorskip("shap")
    train, X = simulate(5000, columns), simulate(rows, columns)
    forest = ig.IsolationForest(random_state=0).fit(train)
    explainer = shap.TreeExplainer(IsolationForest(random_state=0).fit(train))
    peers = {"SHAP": lambda: explainer.shap_values(X, check_additivity=False)}
    race(
        "Forest explanations", f"{rows:,} x {columns}", lambda: forest.explain(X), peers, target=20
    )


@pytest.mark.parametrize(
    ("rows", "columns", "form", "split"),
    [
        (100_000, columns, "array", split)
        for columns in (5, 20, 100)
        for split in ("axis", "oblique")
    ]
    + [(100_000, 20, form, "axis") for form in ("pandas", "polars", "sparse")]
    + [(100, 20, "array", "axis"), (1, 20, "array", "axis")],
)
def test_explain_beside_scoring(race, rows, columns, form, split):
    forest = ig.IsolationForest(random_state=0, split=split).fit(
        FORMS[form](simulate(5000, columns))
    )
    X = FORMS[form](simulate(rows, columns))
    case, peers = (
        f"{rows:,} x {columns} {form} {split}",
        {"our scoring": lambda: forest.anomaly_score(X)},
    )
    race("The same, beside scoring", case, lambda: forest.explain(X), peers, target=0.1)


@pytest.mark.parametrize(("rows", "columns"), [(100, 8), (20_000, 3), (20_000, 100)])
def test_oblique_scoring(race, rows, columns):
    pytest.importorskip("isotree")
    train, X = simulate(5000, columns), simulate(rows, columns)
    forest, peer = (
        ig.IsolationForest(random_state=0, split="oblique").fit(train),
        isotree_oblique(train),
    )
    case, peers = f"{rows:,} x {columns}", {"isotree": lambda: peer.predict(X)}
    race("Oblique scoring", case, lambda: forest.anomaly_score(X), peers, target=10)


@pytest.mark.parametrize("columns", [3, 100])
def test_oblique_fit(race, columns):
    pytest.importorskip("isotree")
    X, forest = simulate(100_000, columns), ig.IsolationForest(split="oblique", threshold=0.6)
    peers = {"isotree": lambda: isotree_oblique(X)}
    race("Oblique fitting", f"100,000 x {columns}", lambda: forest.fit(X), peers, target=2)


@pytest.mark.parametrize(
    ("rows", "columns", "form"),
    [(20_000, columns, "array") for columns in (3, 20, 100)]
    + [(20_000, 10, form) for form in ("pandas", "polars", "sparse")]
    + [(100, 10, "array")],
)
def test_imported_scoring(race, rows, columns, form):
    source = IsolationForest(random_state=0).fit(FORMS[form](simulate(5000, columns)))
    forest, X = ig.IsolationForest.from_sklearn(source), FORMS[form](simulate(rows, columns))
    case, peers = f"{rows:,} x {columns} {form}", {"scikit-learn": lambda: source.score_samples(X)}
    target = 20 if columns <= 20 else 2
    race("Imported forests", case, lambda: forest.score_samples(X), peers, target=target)


@pytest.mark.parametrize("step", [pytest.param("export", marks=pytest.mark.large), "run"])
def test_onnx(race, step):
    skl2onnx, onnxruntime = map(pytest.importorskip, ("skl2onnx", "onnxruntime"))
    X = simulate(20_000, 10).astype(np.float32)
    forest, source = (cls(random_state=0).fit(X) for cls in (ig.IsolationForest, IsolationForest))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def runner(model):
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda: session.run(None, {"X": X})

    calls = [
        lambda: forest.to_onnx(np.float32),
        lambda: skl2onnx.to_onnx(source, X[:1], target_opset={"": 17, "ai.onnx.ml": 3}),
    ]
    ours, theirs = calls if step == "export" else (runner(export()) for export in calls)
    race("ONNX", step, ours, {"skl2onnx": theirs}, target=2)


@pytest.mark.parametrize(
    ("rows", "columns", "batch"),
    [(20_000, 3, 1000), (20_000, 50, 1000), (20_000, 10, 100), (10_000, 10, 1)],
)
def test_stream(race, rows, columns, batch):
    pytest.importorskip("river")
    X = simulate(rows, columns)
    case, peers = f"{rows:,} x {columns}, batches of {batch:,}", {"River": river_stream(X)}
    target = 20 if batch == 1000 else 2
    race("Streams", case, lambda: our_stream(X, batch=batch), peers, target=target)


@pytest.mark.large
@pytest.mark.parametrize("rows", [1_000_000, 10_000_000])
@pytest.mark.parametrize("work", ["explain", "oblique", "from_sklearn", "stream"])
def test_growth(race, work, rows):
    """Without the peers, which would take minutes."""
    X, train = simulate(rows, 8), simulate(5000, 8)
    if work == "from_sklearn":
        forest = ig.IsolationForest.from_sklearn(IsolationForest(random_state=0).fit(train))
    else:
        forest = ig.IsolationForest(split="oblique" if work == "oblique" else "axis").fit(train)
    call = {"explain": forest.explain, "stream": our_stream}.get(work, forest.anomaly_score)
    race("forest growth", f"{work}, {rows:,} x 8", lambda: call(X))
