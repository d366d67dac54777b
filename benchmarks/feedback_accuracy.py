"""What marks gain on the ADBench tables, beside coniferest's forests and CatBoost."""

from functools import partial
from importlib import import_module

import numpy as np
from labelled_tables import adbench
from sklearn.metrics import roc_auc_score
from table_accuracy import MAX_ROWS, SEEDS

import isogrove as ig


def tables(data, seed):
    """The tables with at least 20 anomalies and at most 25%, cut down to MAX_ROWS."""
    for name, read in sorted(adbench(data).items(), key=lambda item: item[0].lower()):
        X, y = read()
        rows = np.random.default_rng(seed).permutation(len(X))[:MAX_ROWS]
        if y[rows].sum() >= 20 and y.mean() <= 0.25:
            yield name, X[rows].astype(np.float64), y[rows]


def our_review(X, y, seed, learn=True):
    model, seen = ig.FeedbackDetector(random_state=seed).fit(X), []
    for _ in range(10):
        rows = model.suggest(X, 5, exclude=seen)
        seen += rows.tolist()
        if learn:
            model.mark(X[rows], y[rows])
    return seen


def coniferest_review(name, X, y, seed):
    cls = getattr(import_module(f"coniferest.{name.lower()}"), name)
    model, seen = cls(random_seed=seed, n_jobs=1).fit(X), []
    for _ in range(10):
        scores = model.score_samples(X)
        scores[seen] = np.inf
        seen += np.argsort(scores)[:5].tolist()
        model.fit_known(X, X[seen], np.where(y[seen], -1, 1))
    return seen


REVIEWS = {
    "FeedbackDetector": our_review,
    "No feedback": partial(our_review, learn=False),
    "AADForest": partial(coniferest_review, "AADForest"),
    "PineForest": partial(coniferest_review, "PineForest"),
}


def reviews(method, data):
    """The share of 50 reviews that find an anomaly, or of the anomalies if they are fewer."""
    for seed in range(SEEDS):
        for name, X, y in tables(data, seed):
            found = y[REVIEWS[method](X, y, seed)].sum() / min(50, y.sum())
            yield {"case": name, "seed": seed, "found": found}


def scorer(method, X, labels):
    if method == "FeedbackDetector":
        return ig.FeedbackDetector(random_state=0).fit(X, labels).anomaly_score
    from catboost import CatBoostClassifier

    peer = CatBoostClassifier(verbose=0, random_seed=0, allow_writing_files=False)
    peer.fit(X, labels == 1)
    return lambda X: peer.predict_proba(X)[:, 1]


def few_labels(method, data):
    """ROC AUC on 30% of each table, after a fit on the rest with a few known anomalies."""
    rng = np.random.default_rng(0)
    for name, X, y in tables(data, 0):
        test = np.zeros(len(X), dtype=bool)
        for kind in (y, ~y):
            test[rng.choice(np.flatnonzero(kind), int(0.3 * kind.sum()), replace=False)] = True
        for count in (5, 10, 20):
            labels = np.full((~test).sum(), -1)
            labels[rng.permutation(np.flatnonzero(y[~test]))[:count]] = 1
            scores = scorer(method, X[~test], labels)(X[test])
            yield {"case": name, "labels": count, "auc": roc_auc_score(y[test], scores)}
