"""Fraud in sales reports: judge each against its own product, then learn from 50 inspections.

    python examples/fraud.py [sales.csv.gz] [--out FOLDER]

The file is Luis Torgo's, from the R package DMwR2. Without it, the sales are simulated.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import isogrove as ig


def simulate(path, n=20_000):
    rng = np.random.default_rng(0)
    product, quantity = rng.integers(200, size=n), rng.lognormal(5, 1, n).round() + 1
    value = quantity * rng.lognormal(2, 1.5, 200)[product] * rng.lognormal(0, 0.15, n)
    fraud, discount = rng.random((2, n)) < [[0.005], [0.01]]
    value *= np.select([fraud, discount], [3, 0.1], 1)  # discounts are stranger, but harmless
    sales = {"Prod": [f"p{p}" for p in product], "Quant": quantity, "Val": value.round(2)}
    pd.DataFrame(sales | {"Insp": np.where(fraud, "fraud", "ok")}).to_csv(path, index=False)
    return path


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", type=Path)
parser.add_argument("--out", type=Path, default=Path())
args = parser.parse_args()
file = args.file or simulate(args.out / "simulated_sales.csv")

sales = pd.read_csv(file)
X = sales[["Prod", "Quant", "Val"]]
detector = ig.FeedbackDetector(by="Prod").fit(X)

# The inspectors' verdicts stand in for an analyst, so only inspected reports can be reviewed.
inspected = sales["Insp"] != "unkn"
X, fraud = X[inspected], (sales["Insp"][inspected] == "fraud").to_numpy()
rankings = {"whole table": ig.AutoDetector().fit(sales[X.columns]).anomaly_score(X)}
rankings["by product"] = detector.anomaly_score(X)
seen = []
for _ in range(10):
    rows = detector.suggest(X, 5, exclude=seen)
    detector.mark(X.iloc[rows], fraud[rows])
    seen += rows.tolist()
rankings["by product, after 50 marks"] = detector.anomaly_score(X)
print(f"{file.name}: {fraud[seen].sum()} of 50 reviews found fraud. The last five were:")
print(*detector.reasons(X.iloc[seen[-5:]], top=1), sep="\n")

figure, ax = plt.subplots(layout="constrained")
for name, scores in rankings.items():
    truth, scores = np.delete(fraud, seen), np.delete(scores, seen)
    print(f"Average precision, {name}: {ig.evaluation.average_precision(truth, scores):.2f}")
    ig.plot.precision_recall(truth, scores, label=name, ax=ax)
ax.set_title(f"{file.name}: the reports that were not reviewed")
figure.savefig(args.out / "fraud.png")
