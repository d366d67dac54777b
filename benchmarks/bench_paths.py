"""Each detector, with its defaults, on an array and a frame of each size: fit, then score.

A peer does the same job: it fits, and scores up to 20,000 rows to find a threshold. Where a peer
would take many seconds, ours is timed alone.
"""

import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from forest_peers import forests
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.covariance import EmpiricalCovariance, MinCovDet
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDOneClassSVM
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from speed_tables import SIZES
from workloads import lanes, metric, numbers, payments

import isogrove as ig

FORMS = {"array": np.asarray, "frame": lambda X: pd.DataFrame(X, copy=False).add_prefix("x")}


def forest(name, X):
    model = forests(min(256, X.shape[0]))[name]().fit(X)
    return model.predict if name == "isotree" else model.score_samples


def coniferest(X):
    score = forest("coniferest", np.asarray(X))
    return lambda X: score(np.asarray(X))


def rebuilt(make, X):
    """Scores by the error of a model that rebuilds standardised rows."""
    scaler = StandardScaler().fit(X)
    Z = scaler.transform(X)
    model = make().fit(Z, Z)

    def score(X):
        Z = scaler.transform(X)
        is_pca = isinstance(model, TransformerMixin)
        back = model.inverse_transform(model.transform(Z)) if is_pca else model.predict(Z)
        return np.square(Z - back).sum(axis=1)

    return score


def svm(X):
    steps = [OneClassSVM()] if len(X) < 5000 else [Nystroem(), SGDOneClassSVM()]
    return make_pipeline(StandardScaler(), *steps).fit(X).decision_function


def neighbours(X):
    index = NearestNeighbors().fit(X)
    return lambda X: index.kneighbors(X)[0].mean(axis=1)


network = partial(MLPRegressor, hidden_layer_sizes=(32, 8, 32), early_stopping=True, max_iter=100)
# For each detector: its peer, and the call that fits that and returns its scorer.
PEERS = {
    "AutoDetector": ("coniferest", coniferest),
    "IsolationForest": ("coniferest", coniferest),
    "GaussianDetector": ("scikit-learn", lambda X: EmpiricalCovariance().fit(X).mahalanobis),
    "PCADetector": ("scikit-learn", partial(rebuilt, partial(PCA, 4))),
    "MCDDetector": ("scikit-learn", lambda X: MinCovDet().fit(X[:5000]).mahalanobis),
    "OneClassSVMDetector": ("scikit-learn", svm),
    "AutoencoderDetector": ("scikit-learn", partial(rebuilt, network)),
    "NeighborsDetector": ("scikit-learn", neighbours),
}
SERIES_LIMITS = {
    "SubsequenceDetector": {"seconds": 5, "megabytes": 1000},
    "SeriesDetector": {"seconds": 10},
}
SLOW_PEERS = {"AutoencoderDetector", "NeighborsDetector"}


def detector_cases():
    for rows, name, form in product(SIZES, PEERS, FORMS):
        slow = rows == SIZES[-1] and name not in ("GaussianDetector", "PCADetector")
        published = PEERS[name][0] == "coniferest" or (form == "array" and not slow)
        yield pytest.param(rows, name, form, marks=() if published else pytest.mark.large)


def with_threshold(fit, X):
    with warnings.catch_warnings(action="ignore"):
        score = fit(X)
    np.quantile(score(X[:20_000]), 0.99)
    return score


@pytest.mark.parametrize(("rows", "name", "form"), list(detector_cases()))
def test_detector(race, rows, name, form):
    X, (peer, fit) = FORMS[form](numbers(rows)), PEERS[name]
    most = SIZES[0 if name in SLOW_PEERS else 1]
    peers = {peer: lambda: with_threshold(fit, X)(X)} if rows <= most else {}
    race(
        name, form, lambda: getattr(ig, name)().fit(X).anomaly_score(X), peers, target=2, rows=rows
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", SIZES)
def test_feedback(race, rows, form):
    X = FORMS[form](numbers(rows))

    def ours():
        return ig.FeedbackDetector().fit(X).mark(X[:30], np.arange(30) % 2).anomaly_score(X)

    race("FeedbackDetector", form, ours, rows=rows)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", SIZES)
def test_groups(race, rows, form):
    X, by = payments(rows).to_pandas(), "customer"
    if form == "array":
        X, by = X.to_numpy(), 0
    race("With groups", form, lambda: ig.AutoDetector(by=by).fit(X).anomaly_score(X), rows=rows)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("name", SERIES_LIMITS)
def test_series(race, name, rows, form):
    y = metric(rows).to_pandas().set_index("when")
    y = y["value"].to_numpy() if form == "array" else y
    train = y[: max(50, min(rows // 4, 100_000))]
    limits = SERIES_LIMITS[name] if rows == SIZES[-1] else {}
    race(name, form, lambda: getattr(ig, name)().fit(train).anomaly_score(y), rows=rows, **limits)


@pytest.mark.parametrize("rows", SIZES)
def test_routes(race, rows):
    """The limit is 10 s for 100,000 tracks."""
    table, detector = lanes(rows).to_pandas(), ig.TrackDetector(routes=True)
    ours = lambda: detector.fit_judge(ig.tracks.from_frame(table))  # noqa: E731
    race("Routes", "frame", ours, rows=rows, seconds=max(10, table["id"].nunique() / 10_000))


@pytest.mark.large
@pytest.mark.parametrize("columns", [100, 10_000])
@pytest.mark.parametrize("rows", SIZES)
def test_sparse_forest(race, rows, columns):
    rng = np.random.default_rng(0)
    band = columns // 5
    indices = (rng.integers(band, size=(rows, 5)) + band * np.arange(5)).astype(np.int32).ravel()
    starts = np.arange(0, 5 * rows + 1, 5, dtype=np.int32)
    X = sparse.csr_matrix((rng.random(5 * rows, np.float32), indices, starts), (rows, columns))
    peers = {
        name: lambda name=name: with_threshold(partial(forest, name), X)(X)
        for name in ("scikit-learn", "isotree")[: 1 if rows > 10**5 else 2]
    }
    ours = lambda: ig.IsolationForest().fit(X).anomaly_score(X)  # noqa: E731
    case = f"{rows:,} x {columns:,} sparse"
    race("Sparse forest", case, ours, peers, target=2)
