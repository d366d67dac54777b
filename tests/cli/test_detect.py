import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import isogrove as ig
from isogrove.cli.options.shared import METHODS

ADDED = ["anomaly_score", "is_anomaly", "reason"]
FEATURES = ["region", "amount", "weight"]


def test_rows_come_back_in_order_with_the_default_detectors_verdicts(cli, orders):
    outcome = cli("detect orders.csv --label fraud")
    rows, X = outcome.rows, orders[FEATURES]
    expected = ig.AutoDetector(random_state=0).fit(X)
    assert list(rows) == [*orders, *ADDED]
    pd.testing.assert_frame_equal(rows[list(orders)], orders)
    np.testing.assert_allclose(rows.anomaly_score, expected.anomaly_score(X), rtol=1e-6)
    np.testing.assert_array_equal(rows.is_anomaly, expected.is_anomaly(X))
    assert set(rows.anomaly_score.nlargest(3).index) == {7, 150, 320}
    assert rows.reason[7].startswith("amount = 9,400")
    assert (rows.reason.notna() == rows.is_anomaly).all()
    assert "left out 'order'" in outcome.err


@pytest.mark.parametrize("method", METHODS)
def test_fit_then_score_in_batches_is_detect(cli, orders, small_batches, method):
    cli(f"fit orders.csv --label fraud -m {method} -o model")
    assert type(ig.load("model")).__name__ == METHODS[method]
    scored = cli("score model orders.csv").rows
    detected = cli(f"detect orders.csv --label fraud -m {method}").rows
    pd.testing.assert_frame_equal(scored, detected)


def test_the_seed_is_fixed_unless_given(cli, orders):
    first = cli("detect orders.csv -m forest").out
    assert cli("detect orders.csv -m IsolationForest").out == first
    assert cli("detect orders.csv -m forest --seed 1").out != first


def test_options_reach_the_detector(cli, orders):
    options = "-m forest --set n_estimators=7 --contamination 0.1 --ignore order,-1 --reasons all"
    rows = cli(f"detect orders.csv {options}").rows
    forest = ig.IsolationForest(n_estimators=7, random_state=0).fit(orders[FEATURES])
    np.testing.assert_array_equal(rows.anomaly_score, forest.anomaly_score(orders[FEATURES]))
    assert rows.is_anomaly.sum() == 40
    assert rows.reason.notna().all()


def test_clean_learns_from_the_normal_rows_alone(cli, orders):
    rows = cli("detect orders.csv --label fraud --clean").rows
    expected = ig.AutoDetector(novelty=True, random_state=0).fit(
        orders[FEATURES][orders.fraud == 0]
    )
    np.testing.assert_allclose(rows.anomaly_score, expected.anomaly_score(orders[FEATURES]), 1e-6)


def test_a_large_file_is_learned_from_a_sample_and_scored_whole(cli, orders, small_batches):
    outcome = cli("detect orders.csv --label fraud --max-rows 250")
    assert "250 of its 400 rows" in outcome.err
    assert outcome.rows.order.tolist() == orders.order.tolist()
    assert outcome.fact("ROC AUC").startswith("1.000")
    cli("fit orders.csv --label fraud --max-rows 250 -o model")
    assert cli("score model orders.csv").out == outcome.out


def test_a_small_table_has_its_wild_rows_flagged_and_few_others(cli):
    false_alarms = 0
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(60, 4))
        X[[0, 1, 2], [0, 1, 2]] = 30
        np.save("x.npy", X)
        flags = cli("detect x.npy").rows.is_anomaly
        assert flags[:3].all()
        false_alarms += flags[3:].sum()
    assert false_alarms < 0.03 * 570


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.to_csv("t", index=False, sep=";", decimal=",", encoding="utf-8-sig"),
        lambda t: t.to_csv("t", index=False, sep="\t", compression="gzip"),
        lambda t: t.to_csv("t", index=False, sep=" "),
        lambda t: Path("t").write_text("Orders, 2024\n\n" + t.to_csv(index=False) + ",,,,\n"),
        lambda t: t.assign(region=t.region.mask(t.index == 3, t.region.str.upper())).to_csv("t"),
        lambda t: t.set_axis(t.index * t.index).to_parquet("t"),
        lambda t: (t.to_excel("t.xlsx", index=False), Path("t.xlsx").rename("t")),
    ],
    ids=["semicolons", "gzip", "spaces", "title", "index and capitals", "parquet", "xlsx"],
)
def test_other_forms_give_the_clean_files_scores(cli, orders, save):
    save(orders)
    expected = cli("detect orders.csv --label fraud -m forest").rows.anomaly_score
    assert cli("detect t --label fraud -m forest").rows.anomaly_score.equals(expected)


def test_output_formats(cli, orders):
    text = cli("detect orders.csv")
    for name in ("o.csv.gz", "o.tsv", "o.parquet"):
        assert cli(f"detect orders.csv -o {name}").fact("Output") == name
    assert gzip.decompress(Path("o.csv.gz").read_bytes()).decode() == text.out
    pd.testing.assert_frame_equal(pd.read_csv("o.tsv", sep="\t"), pd.read_csv("o.csv.gz"))
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet").iloc[:, :-1], text.rows.iloc[:, :-1])


def test_its_own_output_is_not_learned_from_or_lost(cli, orders):
    cli("detect orders.csv -o once.csv")
    twice = cli("detect once.csv").rows
    assert twice.anomaly_score.equals(twice.input_anomaly_score)


def test_formulas_stay_text(cli, orders):
    orders.loc[0, "order"] = "=1+1"
    orders.rename(columns={"amount": "@amount"}).to_csv("t.csv", index=False)
    rows = cli("detect t.csv --label fraud").rows
    assert (rows.order[0], rows["'@amount"][150]) == ("'=1+1", -5000.25)
    assert rows.reason[7].startswith("'@amount = ")


def test_a_model_from_python_matches_columns_by_name_or_else_by_place(cli, orders):
    forest = ig.IsolationForest(random_state=0).fit(orders[FEATURES])
    forest.save("named")
    orders.iloc[:, ::-1].rename(columns=str.title).to_csv("t.csv", index=False)
    scores = cli("score named t.csv").rows.anomaly_score
    np.testing.assert_array_equal(scores, forest.anomaly_score(orders[FEATURES]))
    X = orders[["amount", "weight"]].to_numpy()
    forest.fit(X).save("placed")
    scores = cli("score placed orders.csv --ignore order,region --label fraud").rows.anomaly_score
    np.testing.assert_array_equal(scores, forest.anomaly_score(X))


def test_categories_that_look_like_numbers_in_one_file_stay_categories(cli, orders):
    orders["rooms"] = np.resize(["1", "2", "3+"], 400)
    orders.to_csv("t.csv", index=False)
    cli("fit t.csv -m forest -o model")
    orders.head(2).to_csv("two.csv", index=False)
    assert cli("score model t.csv").out.startswith(cli("score model two.csv").out)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("detect absent.csv", "absent.csv: No such file"),
        ("detect orders.csv -o ./orders.csv", "would replace the input"),
        ("detect orders.csv --report link.csv", "would replace the input"),
        ("detect orders.csv -o a.csv --report a.csv", "would replace the output"),
        ("detect orders.csv -o nowhere/a.csv", "no folder"),
        ("detect orders.csv -o a.xlsx", "cannot write .xlsx"),
        ("detect orders.csv --label risk", "'risk' is not a column.*'fraud'"),
        ("detect orders.csv --ignore 2,3,4,5", "has no column to learn from"),
        ("detect orders.csv -m magic", "one of auto, forest"),
        ("detect orders.csv --set depth=3", "AutoDetector has"),
        ("detect orders.csv --contamination 0.9 -o a.csv", "contamination"),
        ("fit orders.csv -o orders.csv", "would replace the input"),
        ("score model orders.csv -o model", "would replace the model"),
        ("score orders.csv model", "orders.csv cannot be loaded"),
        ("score model orders.csv --label fraud", "learned from the label"),
        ("score model few.csv", "lacks columns.*'weight'"),
        ("series orders.csv --value amount --model model", "use `isogrove score`"),
    ],
)
def test_refusals(cli, refusal, orders, command, cause):
    cli("fit orders.csv -m forest -o model")
    orders.drop(columns="weight").to_csv("few.csv", index=False)
    Path("link.csv").symlink_to("orders.csv")
    assert re.search(cause, refusal(command))


def test_a_wrong_option_is_one_line(refusal):
    assert "--seed" in refusal("detect t.csv --seed x", status=2)


@pytest.mark.parametrize("cell", ["oops", "-inf"])
@pytest.mark.parametrize(
    "command", ["score model", "detect --max-rows 50", "evaluate --label 5 --column 4=number"]
)
def test_a_late_bad_cell_is_placed_and_the_old_output_kept(
    cli, refusal, orders, small_batches, command, cell
):
    cli("fit orders.csv -o model")
    orders.assign(weight=[*orders.weight[:-2], cell, 5]).to_csv("bad.csv", index=False)
    Path("out.csv").write_text("yesterday's")
    assert re.search("'weight'.* line 400", refusal(f"{command} bad.csv -o out.csv"))
    cli(f"{command} bad.csv -o out.csv --missing={cell}")


@pytest.mark.parametrize(
    ("name", "label", "anomaly"),
    [("german.data", "last", 2), ("hypothyroid.csv", "Target", "hypothyroid")],
)
def test_real_tables_work_as_they_are(cli, data, name, label, anomaly):
    outcome = cli(f"detect {data / 'tables' / name} --label {label}")
    truth = outcome.rows["column_21" if label == "last" else label] == anomaly
    auc = roc_auc_score(truth, outcome.rows.anomaly_score)
    assert outcome.fact("ROC AUC").startswith(f"{auc:.3f}")
    assert auc > 0.5
