import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import isogrove as ig
from isogrove import _core


def table(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) + 0.3 * rng.normal(size=(n, d))
    return X * rng.uniform(0.5, 5, d) + 100


def residual_norms(X, fresh, k, standardize=True):
    scale = X.std(axis=0, ddof=1) if standardize else 1
    peer = PCA(k, svd_solver="full").fit(X / scale)
    left = fresh / scale - peer.inverse_transform(peer.transform(fresh / scale))
    return np.linalg.norm(left, axis=1), peer


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("n", "d", "k"), [(300, 6, 2), (300, 6, 5), (20, 50, 3), (300, 12, 0.9)])
def test_the_score_is_the_norm_of_scikit_learns_residual(n, d, k, standardize):
    X, fresh = np.split(table(n + 40, d), [n])
    model = ig.PCADetector(k, standardize=standardize).fit(X)
    norms, peer = residual_norms(X, fresh, k, standardize)
    assert model.n_components_ == peer.n_components_
    assert_allclose(model.anomaly_score(fresh), norms, rtol=1e-6)
    assert_allclose(np.abs(model.components_), np.abs(peer.components_), atol=1e-7)
    assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_mahalanobis_distance_within_the_residual_space(standardize):
    X = table(300, 6)
    whitened = PCA(whiten=True).fit_transform(X / X.std(axis=0) if standardize else X)
    model = ig.PCADetector(2, standardize=standardize, distance="mahalanobis").fit(X)
    assert_allclose(model.anomaly_score(X), np.linalg.norm(whitened[:, 2:], axis=1), rtol=1e-6)


@pytest.mark.parametrize("parameters", [{}, {"n_components": 1}, {"distance": "mahalanobis"}])
@pytest.mark.parametrize("line", [np.linspace(-1, 1, 10), np.arange(10.0), np.arange(-5.0, 5)])
def test_a_stray_beside_a_line_ranks_first(line, parameters):
    X = np.vstack([np.column_stack([line, line]), [0.3, -0.3]])
    assert ig.PCADetector(**parameters).fit(X).anomaly_score(X).argmax() == 10


def test_auto_keeps_only_components_that_stand_out():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1000, 12))
    assert ig.PCADetector().fit(noise).n_components_ == 0
    factors = np.repeat(rng.normal(size=(1000, 3)), 4, axis=1)
    assert ig.PCADetector().fit(noise + 2 * factors).n_components_ == 3


@pytest.mark.parametrize("standardize", [True, False])
def test_the_threshold_is_that_of_refitting_without_each_fold(standardize):
    X = table(500, 40)  # the first 10 components do not stand clear of the rest
    folds = _core.folds(X, 500, 0)
    fresh = [residual_norms(X[a], X[b], 10, standardize)[0] for a, b in folds]
    model = ig.PCADetector(10, standardize=standardize).fit(X)
    scores = np.maximum(np.sort(np.concatenate(fresh)), np.sort(model.anomaly_score(X)))
    assert model.threshold_ == pytest.approx(np.quantile(scores, 0.99, method="weibull"))


@pytest.mark.parametrize(
    "bad",
    [
        *({"n_components": value} for value in (4, -1, 1.5, "all", True)),
        {"distance": "cosine"},
        {"standardize": "yes"},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ig.PCADetector(**bad).fit(table(50, 4))


@pytest.mark.parametrize("n", [62, 64])
def test_hardly_more_rows_than_columns_raise_no_flood_of_alarms(n):
    rng = np.random.default_rng(0)
    model = ig.PCADetector(distance="mahalanobis").fit(rng.normal(size=(n, 60)))
    assert model.is_anomaly(rng.normal(size=(500, 60))).mean() < 0.04
