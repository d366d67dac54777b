"""The user's word on columns and cells, and one reading of a file through every entry point."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("ignore::isogrove.table.TableWarning")

SPELLINGS = {
    "plain": lambda x: [f"{v:.2f}" for v in x],
    "decimal comma": lambda x: [f"{v:.2f}".replace(".", ",") for v in x],
    "thousands": lambda x: [f"{v * 900:,.0f}".replace(",", ".") + ",5" * int(v > 1) for v in x],
    "accounts": lambda x: [f"({-v:.1f})" if v < 0 else f"{v:.1f}" for v in x],
    "unit": lambda x: [f"{v:.1f} kg" for v in x],
    "gaps": lambda x: ["NA" if v > 1 else f"{v:.2f}" for v in x],
    "codes": lambda x: np.where(x > 1, "007", np.where(x > 0, "7", "12")),
    "words": lambda x: np.where(x > 1, "?", np.where(x > 0, " Red", "blue")),
    "office hours": lambda x: [
        f"2024-03-{i % 28 + 1:02}T{12 + int(v):02}:00+09:00" for i, v in enumerate(x)
    ],
    "day first": lambda x: [f"{i % 28 + 1:02}/03/2024 {12 + int(v)}:30" for i, v in enumerate(x)],
}


@pytest.mark.parametrize("seed", range(5))
def test_python_and_the_command_line_agree_whichever_fitted(cli, small_batches, seed):
    rng = np.random.default_rng(seed)
    names = list(SPELLINGS)[seed::5]
    text = pd.DataFrame({name: SPELLINGS[name](rng.normal(size=300)) for name in names})
    text["size"] = rng.integers(0, 50, 300).astype(str)
    text.to_csv("t.csv", index=False)
    detector = ig.IsolationForest(random_state=0).fit(text)
    detector.save("python")
    cli("fit t.csv -m forest -o shell")
    expected = detector.anomaly_score(text)
    np.testing.assert_array_equal(ig.load("shell").anomaly_score(text), expected)
    for command in ("score python t.csv", "score shell t.csv", "detect t.csv -m forest"):
        np.testing.assert_array_equal(cli(command).rows.anomaly_score, expected)


def test_the_model_keeps_the_order_of_day_and_month(cli, refusal):
    days = [f"{day % 12 + 1:02}/03/2024" for day in range(7, 307)]
    text = pd.DataFrame({"when": days, "x": np.random.default_rng(0).normal(size=300)})
    text.to_csv("t.csv", index=False)
    assert "--dates" in refusal("fit t.csv -o model")
    cli("fit t.csv --dates dmy -m forest -o model")
    dated = text.assign(when=pd.to_datetime(text.when, dayfirst=True))
    expected = ig.IsolationForest(random_state=0).fit(dated).anomaly_score(dated)
    np.testing.assert_array_equal(cli("score model t.csv").rows.anomaly_score, expected)


def test_column_is_the_columns_parameter(cli, orders):
    orders["status"] = np.where(orders.index == 9, 201, np.resize([200, 404], 400))
    orders.to_csv("t.csv", index=False)
    rows = cli("detect t.csv -m forest --column Status=category --column fraud=ignore").rows
    kinds = {"status": "category", "fraud": "ignore"}
    forest = ig.IsolationForest(columns=kinds, random_state=0).fit(orders)
    np.testing.assert_array_equal(rows.anomaly_score, forest.anomaly_score(orders))
    assert not rows.anomaly_score.equals(
        cli("detect t.csv -m forest --ignore fraud").rows.anomaly_score
    )


def test_a_wrong_column_option_is_refused(refusal, orders):
    assert "NAME=KIND" in refusal("detect orders.csv --column amount=money", status=2)
    assert "'cost' is not a column" in refusal("detect orders.csv --column cost=number")
    assert "'region', line 2" in refusal("detect orders.csv --column region=number")


def test_text_keeps_each_cell_as_written(cli, orders):
    country = np.resize(["NA", "DE", "de", "01", "1"], 400)
    orders.assign(country=country).to_csv("t.csv", index=False)
    cli("fit t.csv --text country -o model")
    feature = ig.load("model").schema_.features[-1]
    assert set(feature.categories) == set(country)
    assert cli("score model t.csv").out == cli("detect t.csv --text country").out


def test_text_uses_what_looks_like_an_identifier(cli, orders):
    orders.assign(user_id=range(400)).to_csv("t.csv", index=False)
    assert "user_id" not in cli("fit t.csv -o model").fact("Columns")
    assert "user_id" in cli("fit t.csv --text user_id -o model").fact("Columns")


@pytest.mark.parametrize(
    "command", ["score model", "detect", "detect --max-rows 300", "fit", "evaluate --label fraud"]
)
def test_bad_cells_can_be_missing_and_are_counted_once(
    cli, refusal, orders, small_batches, command
):
    cli("fit orders.csv -o model")
    bad = orders.astype(str)
    bad.loc[[7, 200, 399], "weight"], bad.loc[50, "amount"] = "oops", "#x"
    bad.to_csv("t.csv", index=False)
    strict = command if command == "score model" else f"{command} --column amount,weight=number"
    assert re.search("line .*--bad-cells missing", refusal(f"{strict} t.csv -o out.csv"))
    outcome = cli(f"{strict} t.csv -o out.csv --bad-cells missing")
    assert "note: read 4 bad cells as missing: 3 in 'weight', 1 in 'amount'\n" in outcome.err
    assert outcome.err.count("missing") == 1


def test_a_bad_cell_scores_as_an_empty_one(cli, orders):
    cli("fit orders.csv -o model")
    for name, cell in (("bad.csv", "oops"), ("empty.csv", "")):
        orders.assign(weight=[cell, *orders.weight[1:]]).to_csv(name, index=False)
    scores = cli("score model bad.csv --bad-cells missing").rows.anomaly_score
    assert scores.equals(cli("score model empty.csv").rows.anomaly_score)


@pytest.mark.parametrize("command", ["detect", "evaluate --label last"])
def test_a_report_names_the_file_but_not_its_folder(cli, orders, folder, command):
    Path("t.csv").write_text("Orders\n\n" + orders.to_csv(index=False, header=False))
    cli(f"{command} {folder / 't.csv'} -o {folder / 'o.csv'} --report {folder / 'r.html'}")
    page = Path("r.html").read_text()
    assert "t.csv has no header" in page
    assert folder.name not in page


@pytest.mark.parametrize("start", [2000, 44_000, 64_000, 1_700_000_000])
def test_a_model_of_only_numbers_scores_a_file_with_a_counter(cli, start):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"n": start + 3 * np.arange(900), "x": rng.normal(size=900)})
    table[450:].to_csv("later.csv", index=False)
    model = ig.IsolationForest(random_state=0).fit(table[:450])
    assert model.schema_.features[0].style == "counter"
    model.save("model")
    scores = cli("score model later.csv").rows.anomaly_score
    np.testing.assert_allclose(scores, model.anomaly_score(table[450:]))
