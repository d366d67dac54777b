"""The statistical detectors beside scikit-learn, on one thread, with default calibration."""

import warnings
from functools import lru_cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.covariance import EmpiricalCovariance, MinCovDet
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDOneClassSVM
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import isogrove as ig

FORMS = {"array": np.asarray, "pandas": pd.DataFrame, "polars": pl.DataFrame}
LARGE = pytest.mark.large
SHAPES = [(100, 8), (10_000, 20), (50_000, 11), (20_000, 100), (5000, 400)]
TABLES = [(*shape, "array") for shape in SHAPES]
TABLES += [(50_000, 11, "pandas"), (50_000, 11, "polars")]
TABLES += [pytest.param(1_000_000, 20, form, marks=LARGE) for form in FORMS]
NAMES = ["Gaussian", "PCA", "MCD", "OneClassSVM", "Autoencoder", "Neighbors"]


@lru_cache(1)
def table(n, d):
    """Simulated rows: a few shared factors, and noise in each column."""
    rng = np.random.default_rng(0)
    factors = max(d // 4, 1)
    return rng.normal(size=(n, factors)) @ rng.normal(size=(factors, d)) + rng.normal(size=(n, d))


@pytest.mark.parametrize(("n", "d", "form"), TABLES)
def test_gaussian(race, n, d, form):
    X = FORMS[form](table(n, d))
    race(
        "Gaussian fit and score",
        f"{n:,} x {d} {form}",
        lambda: ig.GaussianDetector().fit(X).anomaly_score(X),
        {"EmpiricalCovariance": lambda: EmpiricalCovariance().fit(X).mahalanobis(X)},
        target=3 if (n, d) == (50_000, 11) else 2,
    )


@pytest.mark.parametrize(("n", "d", "form"), TABLES)
def test_pca(race, n, d, form):
    X = FORMS[form](table(n, d))

    def peer():
        Z = StandardScaler().fit_transform(X)
        model = PCA(d // 4).fit(Z)
        return np.linalg.norm(Z - model.inverse_transform(model.transform(Z)), axis=1)

    race(
        "PCA fit and score",
        f"{n:,} x {d} {form}",
        lambda: ig.PCADetector(d // 4).fit(X).anomaly_score(X),
        {"StandardScaler + PCA": peer},
        target=2,
    )


@LARGE
@pytest.mark.parametrize(("n", "d"), SHAPES)
def test_unscaled_pca(race, n, d):
    X = table(n, d)

    def peer():
        model = PCA(d // 4).fit(X)
        return np.linalg.norm(X - model.inverse_transform(model.transform(X)), axis=1)

    race(
        "unscaled PCA fit and score",
        f"{n:,} x {d}",
        lambda: ig.PCADetector(d // 4, standardize=False).fit(X).anomaly_score(X),
        {"PCA": peer},
        target=2,
    )


@pytest.mark.parametrize(
    ("n", "d", "target"), [(100, 8, 2), (2000, 20, 2), pytest.param(50_000, 8, 10, marks=LARGE)]
)
def test_mcd(race, n, d, target):
    X = table(n, d)
    race(
        "MCD fit",
        f"{n:,} x {d}",
        lambda: ig.MCDDetector(random_state=0).fit(X),
        {"MinCovDet": lambda: MinCovDet(random_state=0).fit(X)},
        target=target,
    )


@pytest.mark.parametrize(
    ("n", "nu", "target"),
    [(100, 0.5, 2), (2000, 0.5, 2), pytest.param(20_000, 0.5, 10, marks=LARGE)],
)
def test_svm(race, n, nu, target):
    X = StandardScaler().fit_transform(table(n, 8))
    race(
        "SVM fit and score",
        f"{n:,} x 8, nu={nu}",
        lambda: ig.OneClassSVMDetector(nu, random_state=0).fit(X).anomaly_score(X),
        {"OneClassSVM": lambda: OneClassSVM(nu=nu).fit(X).score_samples(X)},
        target=target,
    )


@pytest.mark.parametrize("terms", [100, pytest.param(1000, marks=LARGE)])
def test_svm_beside_nystroem(race, terms):
    X = StandardScaler().fit_transform(table(50_000, 8))
    peer = make_pipeline(Nystroem(n_components=terms, random_state=0), SGDOneClassSVM())
    race(
        "SVM fit and score",
        f"50,000 x 8, peer of {terms:,} terms",
        lambda: ig.OneClassSVMDetector(random_state=0).fit(X).anomaly_score(X),
        {"Nystroem + SGD": lambda: peer.fit(X).score_samples(X)},
        target=2,
    )


@pytest.mark.parametrize(
    ("n", "d", "form"),
    [(100, 8, "array"), (10_000, 3, "array"), (10_000, 20, "pandas"), (5000, 200, "array")],
)
def test_neighbors(race, n, d, form):
    X = FORMS[form](StandardScaler().fit_transform(table(n, d)))

    def peer(algorithm):
        return lambda: NearestNeighbors(algorithm=algorithm).fit(X).kneighbors()[0].mean(axis=1)

    race(
        "Neighbours fit and score",
        f"{n:,} x {d} {form}",
        lambda: ig.NeighborsDetector().fit(X).anomaly_score(X),
        {f"{name} search": peer(name) for name in ("auto", "brute")},
        target=2,
    )


@pytest.mark.parametrize(
    ("n", "optimizer", "epochs", "batch"),
    [(1000, "sgd", 50, 32), (5000, "adam", 10, 32), (50_000, "adam", 5, 256)],
)
def test_autoencoder(race, n, optimizer, epochs, batch):
    X, layers = StandardScaler().fit_transform(table(n, 20)), (32, 16, 8, 16, 32)
    ours = ig.AutoencoderDetector(
        layers, optimizer=optimizer, learning_rate=0.01, epochs=epochs, batch_size=batch
    )
    peer = MLPRegressor(
        hidden_layer_sizes=layers,
        solver=optimizer,
        alpha=0,
        momentum=0,
        learning_rate_init=0.01,
        batch_size=batch,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    same_rows = X[: n * 9 // 10]  # ours holds a tenth out
    with warnings.catch_warnings(action="ignore"):
        race(
            "Autoencoder training",
            f"{n:,} x 20, {optimizer}, {epochs} x {batch}",
            lambda: ours.fit(X),
            {"MLPRegressor": lambda: peer.fit(same_rows, same_rows)},
            target=2,
        )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("d", [20, pytest.param(100, marks=LARGE)])
def test_explain(race, name, d):
    X = table(20_000, d)
    detector = getattr(ig, f"{name}Detector")(random_state=0, threshold=1).fit(X[:2000])
    race(
        "Explaining",
        f"{name}, 20,000 x {d}",
        lambda: detector.explain(X),
        {"our scoring": lambda: detector.anomaly_score(X)},
        target=0.1,
    )
