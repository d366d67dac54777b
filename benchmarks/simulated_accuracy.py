"""False alarms, planted rows, explanations and recovery from drift, on simulated rows."""

from itertools import product

import numpy as np
from forest_peers import BATCH
from sklearn.ensemble import IsolationForest
from table_accuracy import METHODS, SEEDS

import isogrove as ig
from isogrove.evaluation import roc_auc

MIXING = np.random.default_rng(0).normal(size=(20, 100))


def independent(rng, n, d):
    return rng.normal(size=(n, d))


def correlated(rng, n, d):
    return rng.normal(size=(n, d // 5)) @ MIXING[: d // 5, :d] + 0.5 * rng.normal(size=(n, d))


def lognormal(rng, n, d):
    return np.exp(correlated(rng, n, d))


def counts(rng, n, d):
    return rng.poisson(1, (n, d))


def flags(method, X, seed):
    scores, threshold = METHODS[method](X, X, seed)
    return scores > threshold


def clean(method, _data):
    """The share of a table without anomalies that the defaults flag."""
    for name, source in [("normal", correlated), ("heavy-tailed", lognormal), ("discrete", counts)]:
        for n in (500, 5000):
            tables = {s: source(np.random.default_rng(s), n, 10) for s in range(2 * SEEDS)}
            share = np.mean([flags(method, X, seed) for seed, X in tables.items()])
            yield {"case": name, "rows": n, "flagged": share}


def planted(method, _data):
    """The share flagged of rows 8 to 12 deviations out: each in its own column, or all in one."""
    for case, share in product(["scattered", "together"], [0.01, 0.05, 0.2]):
        found, count = [], int(share * 2000)
        for seed in range(SEEDS):
            rng = np.random.default_rng(seed)
            X, cells = independent(rng, 2000, 10), rng.uniform(8, 12, count)
            if case == "together":
                X[:count, 0] = cells
            else:
                X[range(count), rng.integers(10, size=count)] = cells * rng.choice([-1, 1], count)
            found.append(flags(method, X, seed)[:count])
        yield {"case": case, "share": share, "found": np.mean(found)}


def explainer(method, X):
    if method == "SHAP":
        import shap

        peer = shap.TreeExplainer(IsolationForest(random_state=0).fit(X))
        return lambda rows: -peer.shap_values(rows)
    if method == "oblique forest":
        return ig.IsolationForest(split="oblique", random_state=0).fit(X).explain
    return getattr(ig, method)(random_state=0).fit(X).explain


def faults(method, _data):
    """How often an explanation ranks the broken columns first."""

    def outcome(case, X, broken, guilty):
        top = np.sort(explainer(method, X)(broken).argsort(axis=1)[:, -guilty.shape[1] :])
        return {"case": case, "first": (top == guilty).all(axis=1).mean()}

    rng, columns = np.random.default_rng(1), np.arange(500) % 20
    X, broken = correlated(rng, 2000, 20), correlated(rng, 500, 20)
    broken[np.arange(500), columns] = rng.choice([-5, 5], 500) * X.std(axis=0)[columns]
    yield outcome("One cell of 20", X, broken, columns[:, None])
    for d in (4, 20):
        X, broken = independent(rng, 2000, d), independent(rng, 500, d)
        X[:, 1] = 0.95 * X[:, 0] + 0.31 * X[:, 1]
        broken[:, :2] = rng.choice([-1, 1], (500, 1)) * rng.uniform(1, 2, (500, 2)) * [1, -1]
        yield outcome(f"A pair among {d}", X, broken, np.array([[0, 1]]))


def drift(_method, _data):
    """A streaming forest, after its rows have moved and doubled their deviation."""

    def play(seed):
        rng = np.random.default_rng(seed)
        forest = ig.IsolationForest(random_state=seed)
        for _ in range(10):
            forest.partial_fit(rng.normal(size=(BATCH, 8)))
        for _ in range(4):
            X, y = rng.normal(size=(BATCH, 8)), np.arange(BATCH) < 5
            X[y] = rng.uniform(-5, 5, (5, 8))
            X = 2 * X + 10
            flagged = forest.is_anomaly(X)
            yield flagged[~y].mean(), flagged[y].mean(), roc_auc(y, forest.anomaly_score(X))
            forest.partial_fit(X)

    means = np.mean([list(play(seed)) for seed in range(20)], axis=0)
    for at, (false_alarms, found, auc) in enumerate(means):
        yield {"rows": at * BATCH, "false_alarms": false_alarms, "found": found, "auc": auc}
