"""The protocols of the accuracy studies, on which the published figures rest."""

import numpy as np
import pandas as pd


def test_the_clean_split_shares_no_row(script):
    y = np.arange(25_000) % 10 == 0
    train, test = script("table_accuracy").split(y, "clean", 0)
    assert len(np.union1d(train, test)) == len(train) + len(test) == 10_000
    assert not y[train].any()
    assert len(train) == int(0.8 * (10_000 - y[test].sum()))


def test_a_second_run_replaces_its_methods_rows_and_keeps_the_rest(script, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) < 3
    (tmp_path / "adbench").mkdir()
    np.savez(tmp_path / "adbench" / "easy.npz", X=X + 20 * np.eye(300, 3), y=y)
    np.savez(tmp_path / "adbench" / "Flat.npz", X=0 * X, y=y)
    folders = ["--data", str(tmp_path), "--results", str(tmp_path)]
    for method in ("AutoDetector", "IsolationForest", "AutoDetector"):
        script("accuracy").main(["adbench", *folders, "--methods", method])
    results = pd.read_csv(tmp_path / "adbench.csv")
    assert results["method"].value_counts().to_dict() == {"AutoDetector": 6, "IsolationForest": 6}
    tables = script("accuracy_tables")
    for protocol in ("contaminated", "clean"):
        cells = tables.with_halves(results, "auc", protocol, tables.THREE)
        assert cells["AutoDetector"] == "0.750 (1.000, 0.500)"
