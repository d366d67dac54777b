"""What ``by`` gains on Torgo's sales reports."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import isogrove as ig


def unit_price(X):
    price = np.log(X["Val"] / X["Quant"])
    return (price - price.groupby(X["Prod"]).transform("median")).abs().fillna(0).to_numpy()


METHODS = {
    "Expert's rule": unit_price,
    "AutoDetector": lambda X: ig.AutoDetector(random_state=0).fit(X).anomaly_score(X),
    'AutoDetector(by="Prod")': lambda X: (
        ig.AutoDetector(by="Prod", random_state=0).fit(X).anomaly_score(X)
    ),
}


def sales(method, data):
    """Average precision on the inspected rows."""
    table = pd.read_csv(data / "tables" / "sales.csv.gz")
    scores = METHODS[method](table[["Prod", "Quant", "Val"]])
    inspected = (table["Insp"] != "unkn").to_numpy()
    yield {"ap": average_precision_score(table["Insp"][inspected] == "fraud", scores[inspected])}
