"""What marks gain on the ADBench tables, beside coniferest's forests and CatBoost.

python benchmarks/feedback_accuracy.py
"""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import isogrove as ig

DATA = Path(os.environ.get("ISOGROVE_DATA", Path(__file__).parents[2] / "shared" / "data"))
MAX_ROWS = 10_000


def tables(seed):
    """The tables with at least 20 anomalies and at most 25%, cut down to MAX_ROWS."""
    for file in sorted((DATA / "adbench").glob("*.npz"), key=lambda file: file.stem.lower()):
        with np.load(file) as table:
            X, y = table["X"].astype(np.float64), table["y"].ravel() == 1
        rows = np.random.default_rng(seed).permutation(len(X))[:MAX_ROWS]
        if y[rows].sum() >= 20 and y.mean() <= 0.25:
            yield file.stem, X[rows], y[rows]


def our_review(X, y, seed, learn=True):
    model, seen = ig.FeedbackDetector(random_state=seed).fit(X), []
    for _ in range(10):
        rows = model.suggest(X, 5, exclude=seen)
        seen += rows.tolist()
        if learn:
            model.mark(X[rows], y[rows])
    return seen


def coniferest_review(cls, X, y, seed):
    model, seen = cls(random_seed=seed, n_jobs=1).fit(X), []
    for _ in range(10):
        scores = model.score_samples(X)
        scores[seen] = np.inf
        seen += np.argsort(scores)[:5].tolist()
        model.fit_known(X, X[seen], np.where(y[seen], -1, 1))
    return seen


def review_table(seeds=3, peers=True):
    """The share of 50 reviews that find an anomaly, or of the anomalies if they are fewer."""
    from coniferest.aadforest import AADForest
    from coniferest.pineforest import PineForest

    methods = {
        "FeedbackDetector": our_review,
        "AADForest": lambda *case: coniferest_review(AADForest, *case),
        "PineForest": lambda *case: coniferest_review(PineForest, *case),
        "No feedback": lambda *case: our_review(*case, learn=False),
    }
    found = [
        (name, method, y[review(X, y, seed)].sum() / min(50, y.sum()))
        for seed in range(seeds)
        for name, X, y in tables(seed)
        for method, review in list(methods.items())[: None if peers else 1]
    ]
    found = pd.DataFrame(found, columns=["Table", "method", "share"])
    return found.pivot_table("share", "Table", "method", sort=False)


def few_labels_table(seeds=3, peers=True):
    """Mean ROC AUC on 30% of each table, after a fit on the rest with a few known anomalies."""
    from catboost import CatBoostClassifier

    found = []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        for _, X, y in tables(seed):
            test = np.zeros(len(X), dtype=bool)
            for kind in (y, ~y):
                test[rng.choice(np.flatnonzero(kind), int(0.3 * kind.sum()), replace=False)] = True
            for count in (5, 10, 20):
                labels = np.full((~test).sum(), -1)
                labels[rng.permutation(np.flatnonzero(y[~test]))[:count]] = 1
                model = ig.FeedbackDetector(random_state=seed).fit(X[~test], labels)
                scores = {"FeedbackDetector": model.anomaly_score(X[test])}
                if peers:
                    peer = CatBoostClassifier(
                        verbose=0, random_seed=seed, allow_writing_files=False
                    )
                    scores["CatBoost"] = peer.fit(X[~test], labels == 1).predict_proba(X[test])[
                        :, 1
                    ]
                found += [(count, name, roc_auc_score(y[test], s)) for name, s in scores.items()]
    found = pd.DataFrame(found, columns=["Labelled anomalies", "method", "auc"])
    return found.pivot_table("auc", "Labelled anomalies", "method", sort=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = vars(parser.parse_args())
    warnings.simplefilter("ignore")
    reviews = review_table(**options)
    print(reviews.round(2), reviews.mean().round(3), few_labels_table(**options).round(3), sep="\n")
