"""False alarms, explanations and recovery from drift on simulated rows, as Markdown tables.

python benchmarks/detector_quality.py [simulated | faults | drift]...
"""

import sys

import numpy as np
from forest_peers import BATCH
from sklearn.ensemble import IsolationForest

import isogrove as ig
from isogrove.evaluation import roc_auc

NAMES = ["Gaussian", "PCA", "MCD", "OneClassSVM", "Autoencoder"]
MIXING = np.random.default_rng(0).normal(size=(20, 100))


def independent(rng, n, d):
    return rng.normal(size=(n, d))


def correlated(rng, n, d):
    return rng.normal(size=(n, d // 5)) @ MIXING[: d // 5, :d] + 0.5 * rng.normal(size=(n, d))


def lognormal(rng, n, d):
    return np.exp(correlated(rng, n, d))


def counts(rng, n, d):
    return rng.poisson(1, (n, d))


def gappy(rng, n, d):
    return np.where(rng.random((n, d)) < 0.1, np.nan, correlated(rng, n, d))


def detector(name, seed=0, **parameters):
    return getattr(ig, f"{name}Detector")(random_state=seed, **parameters)


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def simulated():
    """The mean share of 5,000 fresh rows that ten fits flag."""
    show("Rows", "Size", *NAMES)
    cases = [(independent, 50, 4), (independent, 1000, 2), (independent, 1000, 40)]
    cases += [(correlated, 50, 100), (correlated, 2000, 20), (correlated, 30_000, 10)]
    cases += [(source, 1000, 10) for source in (lognormal, counts, gappy)]
    for source, n, d in cases:
        rates = np.zeros(len(NAMES))
        for seed in range(10):
            X, fresh = np.split(source(np.random.default_rng(seed), n + 5000, d), [n])
            rates += [detector(name, seed).fit(X).is_anomaly(fresh).mean() / 10 for name in NAMES]
        show(source.__name__, f"{n:,} x {d}", *(f"{rate:.2%}" for rate in rates))


def faults():
    """How often an explanation ranks the broken columns first."""
    import shap

    models = {name: detector(name) for name in ["Auto", "Neighbors", *NAMES]}
    models |= {f"{s} forest": ig.IsolationForest(split=s) for s in ("axis", "oblique")}

    def report(fault, X, broken, guilty):
        blames = [model.fit(X).explain(broken) for model in models.values()]
        peer = shap.TreeExplainer(IsolationForest(random_state=0).fit(X))
        blames.append(-peer.shap_values(broken))
        tops = (np.sort(blame.argsort(axis=1)[:, -guilty.shape[1] :]) for blame in blames)
        show(fault, *(f"{np.mean((top == guilty).all(axis=1)):.1%}" for top in tops))

    rng, columns = np.random.default_rng(1), np.arange(500) % 20
    show("Fault", *models, "SHAP")
    for source in (independent, correlated):
        X, broken = source(rng, 2000, 20), source(rng, 500, 20)
        broken[np.arange(500), columns] = rng.choice([-5, 5], 500) * X.std(axis=0)[columns]
        report(f"one of 20 cells, {source.__name__}", X, broken, columns[:, None])
    for d in (4, 8, 20):
        X, broken = independent(rng, 2000, d), independent(rng, 500, d)
        X[:, 1] = 0.95 * X[:, 0] + 0.31 * X[:, 1]
        broken[:, :2] = rng.choice([-1, 1], (500, 1)) * rng.uniform(1, 2, (500, 2)) * [1, -1]
        report(f"a correlation among {d} columns", X, broken, np.array([[0, 1]]))


def drift():
    """A streaming forest, after its rows have moved and doubled their deviation."""

    def play(seed):
        rng = np.random.default_rng(seed)
        forest = ig.IsolationForest(random_state=seed)
        for _ in range(10):
            forest.partial_fit(rng.normal(size=(BATCH, 8)))
        for _ in range(10):
            X, y = rng.normal(size=(BATCH, 8)), np.arange(BATCH) < 5
            X[y] = rng.uniform(-5, 5, (5, 8))
            X = 2 * X + 10
            flags = forest.is_anomaly(X)
            yield flags[~y].mean(), flags[y].mean(), roc_auc(y, forest.anomaly_score(X))
            forest.partial_fit(X)

    show("Rows since", "False alarms", "Found", "AUC")
    for at, figures in enumerate(np.mean([list(play(seed)) for seed in range(20)], axis=0)):
        show(f"{at * BATCH:,}", *figures.round(3))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (simulated, faults, drift)}
    for chosen in sys.argv[1:] or studies:
        print(f"\n{studies[chosen].__doc__}\n")
        studies[chosen]()
