"""What `detect` and `score` say of their flags, and the order of their rows."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isogrove as ig
from isogrove.cli.options.shared import METHODS


def causes(text):
    lines = text.partition("Flags by cause\n")[2].partition("\n\n")[0].splitlines()[1:]
    return [re.split(r"\s{2,}", line.strip()) for line in lines]


def test_flags_are_counted_by_cause_over_batches(cli, orders, small_batches):
    cli("fit orders.csv --label fraud -o model")
    orders.loc[200:229, "region"] = "mars"
    orders.to_csv("t.csv", index=False)
    found = causes(cli("score model t.csv -o o.csv").out)
    model = ig.load("model")
    expected = Counter(cause[:2] for cause in model.causes(orders[model.is_anomaly(orders)]))
    assert found[0][:2] == [str(expected["region", "never seen"]), "region: never seen"]
    assert sum(int(line[0]) for line in found) == expected.total()
    assert ["2", "amount: far above usual", "A1007, A1320"] in [line[:3] for line in found]


def test_the_id_is_found_or_named(cli, orders):
    assert re.search(r"\n +8  A1007 ", cli("detect orders.csv --label fraud -o o.csv").out)
    orders.assign(ticket=np.random.default_rng(0).permutation(400)).to_csv("t.csv", index=False)
    named = cli("detect t.csv --label fraud --id ticket -o named.csv --report r.html")
    assert "examples (ticket)" in named.out
    assert 'data-row="8"' in Path("r.html").read_text()
    assert pd.read_csv("named.csv").anomaly_score.equals(pd.read_csv("o.csv").anomaly_score)


def test_chance_is_told_from_more_than_chance(cli):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    np.save("clean.npy", X)
    assert "no more than chance" in cli("detect clean.npy --clean").err
    assert "chance" not in cli("detect clean.npy --contamination 0.01").err
    cli("fit clean.npy --clean -o model")
    X[:25] *= 50
    np.save("dirty.npy", X)
    assert "no more than chance" not in cli("score model dirty.npy").err


def test_score_names_the_columns_that_moved(cli, orders, small_batches):
    cli("fit orders.csv --label fraud -o model")
    assert "moved" not in cli("score model orders.csv").err
    orders.assign(weight=orders.weight * 2.2).to_csv("pounds.csv", index=False)
    told = cli("score model pounds.csv").err
    assert re.search(r"Far more rows.*against 1%.*moved since training: 'weight'\.", told)


@pytest.mark.parametrize("run_bytes", [3000, 2**30])
@pytest.mark.parametrize("options", ["--sort", "--flagged-only", "--sort --flagged-only"])
def test_rows_are_sorted_or_cut(cli, orders, small_batches, monkeypatch, options, run_bytes):
    monkeypatch.setattr("isogrove.cli.ordering._RUN_BYTES", run_bytes)
    orders.round().to_csv("t.csv", index=False)  # so that some scores are tied
    cli("fit t.csv --label fraud -m forest --set n_estimators=3 --contamination 0.3 -o model")
    expected = cli("score model t.csv").rows.assign(input_row=np.arange(1, 401))
    if "flagged" in options:
        expected = expected[expected.is_anomaly]
    if "sort" in options:
        expected = expected.sort_values("anomaly_score", ascending=False, kind="stable")
    found = cli(f"score model t.csv {options}").rows
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


@pytest.mark.parametrize(("name", "read"), [("o.csv", pd.read_csv), ("o.parquet", pd.read_parquet)])
def test_no_flags_give_a_header_alone(cli, orders, name, read):
    cli(f"detect orders.csv -m forest --threshold 1 --sort --flagged-only -o {name}")
    assert read(name).shape == (0, len(orders.columns) + 4)


@pytest.mark.parametrize("method", METHODS)
def test_clean_and_one_cut_for_every_method(cli, orders, method):
    orders[:60].to_csv("t.csv", index=False)
    cli(f"fit t.csv --ignore fraud -m {method} --clean -o model")
    model = ig.load("model")
    assert model.novelty is True
    found = cli(f"detect t.csv --ignore fraud -m {method} --clean")
    assert found.fact("Threshold") == f"{model.threshold_:.4g}"
