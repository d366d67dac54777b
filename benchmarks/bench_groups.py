"""What ``by`` costs on simulated customers, and what it gains on real sales reports."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import isogrove as ig


def payments(rows, text):
    rng = np.random.default_rng(0)
    who = rng.integers(0, rows // 10, rows)
    level = rng.normal(4, 1, rows // 10)[who]
    table = pl.DataFrame(
        {
            "customer": who,
            "amount": np.exp(level + 0.2 * rng.normal(size=rows)),
            "items": rng.poisson(3, rows) + 1,
            "seconds": rng.normal(60 + level, 5),
        }
    )
    return table.with_columns(customer="C" + pl.col("customer").cast(str)) if text else table


@pytest.mark.parametrize("rows", [500_000, pytest.param(10_000_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("method", [ig.AutoDetector, ig.IsolationForest])
def test_fit_and_score(race, method, text, rows):
    X = payments(rows, text)
    race(
        "groups: fit and score",
        f"{method.__name__}, {rows:,}, {'text' if text else 'integer'} ids",
        lambda: method(by="customer").fit(X).anomaly_score(X),
        {"without groups": lambda: method(columns={"customer": "ignore"}).fit(X).anomaly_score(X)},
        target=1 / 3,
        threads=None,
    )


def sales_accuracy(path):
    """Average precision on the inspected rows of Torgo's sales reports, for each way to score."""
    sales = pd.read_csv(path)
    X, inspected = sales[["Prod", "Quant", "Val"]], (sales["Insp"] != "unkn").to_numpy()
    price = np.log(X["Val"] / X["Quant"])
    scores = {
        "unit price against its product's median": (
            (price - price.groupby(X["Prod"]).transform("median")).abs().fillna(0).to_numpy()
        ),
        "AutoDetector()": ig.AutoDetector().fit(X).anomaly_score(X),
        'AutoDetector(by="Prod")': ig.AutoDetector(by="Prod").fit(X).anomaly_score(X),
    }
    fraud = sales["Insp"][inspected] == "fraud"
    return {name: average_precision_score(fraud, each[inspected]) for name, each in scores.items()}
