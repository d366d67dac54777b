"""The speed of AutoDetector on one thread, beside the fastest forest and an exact search."""

from functools import partial

import numpy as np
import pytest
from forest_peers import forests, scorers
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import isogrove as ig

TABLES = ["smtp", "shuttle", "magic.gamma", "pendigits", "cardio", "ALOI", "satellite", "celeba"]
TABLES += ["optdigits", "mnist", "simulated"]


def simulated(n, d, seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n, d // 4 + 1))
    return factors @ np.random.default_rng(0).normal(size=(d // 4 + 1, d)) + rng.normal(size=(n, d))


def training_and_fresh(data, name, count):
    """Up to 10,000 rows to fit, and `count` drawn from the rest with replacement."""
    X = (
        simulated(15_000, 200)
        if name == "simulated"
        else np.load(data / f"adbench/{name}.npz")["X"]
    )
    rng = np.random.default_rng(0)
    training, rest = np.split(rng.permutation(len(X)), [min(10_000, len(X) * 4 // 5)])
    return X[training].astype(float), X[rng.choice(rest, count)].astype(float)


@pytest.mark.parametrize(("novelty", "target", "mean"), [(False, 4, 20), (True, 1, 1)])
@pytest.mark.parametrize("name", TABLES)
def test_scoring(race, data, name, novelty, target, mean):
    X, fresh = training_and_fresh(data, name, 10_000)
    ours = partial(ig.AutoDetector(novelty=novelty, n_jobs=1).fit(X).anomaly_score, fresh)
    peers = {peer: partial(score, fresh) for peer, score in scorers(X).items()}
    case = f"{name}, {X.shape[1]} columns"
    group = "With `novelty=True`" if novelty else "Scoring"
    race(group, case, ours, peers, target=target, mean=mean)


@pytest.mark.parametrize("name", TABLES)
def test_novelty_against_an_exact_search(race, data, name):
    X, fresh = training_and_fresh(data, name, 1000)
    ours = partial(ig.AutoDetector(novelty=True, n_jobs=1).fit(X).anomaly_score, fresh)
    scale = StandardScaler().fit(X).transform
    search = partial(NearestNeighbors(n_neighbors=5).fit(scale(X)).kneighbors, scale(fresh))
    case, peers = f"{name}, {X.shape[1]} columns", {"scikit-learn": search}
    race("The same, beside an exact search", case, ours, peers, target=10, mean=10)


@pytest.mark.parametrize("columns", [8, 200])
def test_one_row(race, columns):
    X = simulated(5000, columns)
    rows = list(simulated(1000, columns, 1)[:, None])

    def each(score):
        return lambda: [score(row) for row in rows]

    peers = {"coniferest": each(scorers(X, names=["coniferest"])["coniferest"])}
    ours = each(ig.AutoDetector().fit(X).anomaly_score)
    case, seconds = f"1,000 calls, {columns} columns", 0.004 if columns == 8 else None
    race("One row a call", case, ours, peers, target=2, seconds=seconds)


@pytest.mark.parametrize(
    ("rows", "columns", "seconds"), [(100, 20, 0.005), (100_000, 20, 0.015), (1000, 50_000, 10)]
)
def test_fitting(race, rows, columns, seconds):
    """Only our time includes calibrating a threshold."""
    X = np.random.default_rng(0).normal(size=(rows, columns))
    peers = {"scikit-learn": partial(forests(min(rows, 256))["scikit-learn"]().fit, X)}
    ours = partial(ig.AutoDetector(n_jobs=1).fit, X)
    race("Fitting", f"{rows:,} x {columns:,}", ours, peers, seconds=seconds, megabytes=1000)
