import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

import isogrove as ig
from isogrove.cli.options.shared import METHODS


@pytest.fixture
def blurred():
    """Simulated classes that overlap, so that no measure is 0 or 1."""
    y = (np.arange(300) % 6 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(300, 3)) * (1 + y[:, None])
    table = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    table.to_csv("t.csv", index=False)
    return table


def test_scores_and_models_are_measured_as_scikit_learn_does(cli, blurred):
    cli("fit t.csv --label y --contamination 0.1 -o model")
    cli("score model t.csv -o scored.csv")
    rows = pd.read_csv("scored.csv")
    for source in ("scored.csv", "t.csv --model model"):
        got = cli(f"evaluate {source} --label y -o -").rows.iloc[0]
        assert got.auc == pytest.approx(roc_auc_score(rows.y, rows.anomaly_score))
        assert got.average_precision == pytest.approx(
            average_precision_score(rows.y, rows.anomaly_score)
        )
        counts = confusion_matrix(rows.y, rows.is_anomaly).ravel().tolist()
        assert [got.tn, got.fp, got.fn, got.tp] == counts


def test_evaluate_and_compare_share_the_librarys_split(cli, blurred):
    expected = ig.evaluation.compare(
        [ig.IsolationForest(random_state=3)], blurred[list("abc")], blurred.y, random_state=3
    )[0].auc
    assert cli("evaluate t.csv --label y -m forest --seed 3 -o -").rows.auc[0] == expected
    ranking = cli("compare t.csv --label y --seed 3 -o -").rows.set_index("detector")
    assert set(ranking.index) == set(METHODS)
    assert ranking.auc.is_monotonic_decreasing
    assert ranking.auc["forest"] == expected


def test_compare_goes_on_without_a_detector_that_refuses(cli, blurred):
    blurred.loc[4, "a"] = np.inf
    blurred.to_csv("t.csv", index=False)
    outcome = cli("compare t.csv --label y -m pca,forest -o -")
    assert outcome.rows.detector.tolist() == ["forest"]
    assert "pca is not in the table: column 'a', line 6: " in outcome.err


@pytest.mark.parametrize(
    ("usual", "odd", "option"),
    [
        (["1"], ["-1"], ""),
        (["FALSE"], ["true"], ""),
        (["0.0"], ["1.0"], ""),
        (["good"], ["Bad", "bad"], ""),
        (["normal."], ["smurf.", "neptune."], ""),
        (["1"], ["0"], "--positive 0"),
        (["a", "b"], ["c", "d"], "--positive c --positive d"),
    ],
)
def test_labellings(cli, blurred, usual, odd, option):
    words = np.where(blurred.y, np.resize(odd, 300), np.resize(usual, 300))
    words[: 6 * len(odd) : 6] = odd
    blurred.assign(y=np.where(blurred.index == 1, "", words)).to_csv("t.csv", index=False)
    got = cli(f"evaluate t.csv --score a --label y {option} -o -").rows.auc[0]
    assert got == pytest.approx(roc_auc_score(blurred.y.drop(1), blurred.a.drop(1)))


def test_unclear_labels_are_refused(refusal, blurred):
    assert "--label" in refusal("evaluate t.csv")
    assert "'7' is not in the label column" in refusal("evaluate t.csv --label y --positive 7")
    blurred.assign(y=np.resize(list("pqr"), 300)).to_csv("t.csv", index=False)
    assert "--positive" in refusal("compare t.csv --label y")
    blurred.assign(y=0).to_csv("t.csv", index=False)
    assert "both normal rows and anomalies" in refusal("evaluate t.csv --label y")


def test_the_german_credit_example_runs_every_detector(monkeypatch, capsys):
    rng = np.random.default_rng(0)  # simulated, in the layout of german.data
    bad = np.arange(200) % 4 == 0
    columns = {j: rng.choice([f"A{j}1", f"A{j}2"], 200) for j in range(20)}
    columns |= {4: rng.integers(500, 3000, 200) + 50_000 * bad, 20: 1 + bad}
    pd.DataFrame(columns).to_csv("german.data", sep=" ", header=False, index=False)
    monkeypatch.setattr(sys, "argv", ["german_credit.py", "german.data", "roc.png"])
    runpy.run_path(Path(__file__).parents[2] / "examples/german_credit.py", run_name="__main__")
    out = capsys.readouterr().out
    assert all(name in out for name in METHODS.values())
    assert "amount = " in out
    assert Path("roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (["ok", "fraud", "unkn"], ""),
        (["ok", "fraud", "unkn"], "--positive fraud"),
        (["OK", "Fraud", "not seen yet"], ""),
        (["0", "1", "unknown"], ""),
        (["normal", "smurf", "pending"], ""),
    ],
)
def test_rows_that_nobody_inspected_are_unlabelled(cli, blurred, words, option):
    seen = blurred.index % 5 < 2
    blurred.assign(y=np.take(words, np.where(seen, blurred.y, 2))).to_csv("t.csv", index=False)
    outcome = cli(f"evaluate t.csv --score a --label y {option} -o -")
    assert outcome.rows.auc[0] == pytest.approx(roc_auc_score(blurred.y[seen], blurred.a[seen]))
    assert "leave out 180 rows with no label" in outcome.err


def test_a_common_third_label_is_not_taken_for_an_anomaly(cli, refusal, orders):
    orders["fraud"] = ["ok"] * 100 + ["bad"] * 10 + ["open"] * 290
    orders.to_csv("orders.csv", index=False)
    assert "with --positive" in refusal("evaluate orders.csv --label fraud")
    orders.replace({"open": "unreviewed"}).to_csv("orders.csv", index=False)
    assert cli("evaluate orders.csv --label fraud").fact("Tested on").endswith(" 10 anomalous")
