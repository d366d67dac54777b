import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import isogrove as ig
from isogrove.detectors.dense.quadratic import MAX_SIZE


def table(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + rng.normal(0, 50, d)


def mahalanobis(X, training):
    precision = np.linalg.inv(np.atleast_2d(np.cov(training.T)))
    return cdist(X, [training.mean(axis=0)], "mahalanobis", VI=precision)[:, 0]


@pytest.mark.parametrize(("n", "d"), [(5, 1), (12, 4), (300, 7), (9000, 3), (700, 140)])
def test_it_is_scipys_gaussian(n, d):
    X = table(n, d)
    fresh = X[:50] + np.random.default_rng(1).normal(0, 0.1, X[:50].shape)
    model, distances = ig.GaussianDetector().fit(X), mahalanobis(fresh, X)
    assert_allclose(model.location_, X.mean(axis=0))
    assert_allclose(model.covariance_, np.atleast_2d(np.cov(X.T)), atol=1e-9)
    assert_allclose(model.anomaly_score(fresh), distances, rtol=1e-6)
    assert_allclose(model.tail_probability(fresh), stats.chi2.sf(distances**2, d), atol=1e-6)
    reference = stats.multivariate_normal(X.mean(axis=0), np.cov(X.T))
    assert_allclose(model.log_density(fresh), reference.logpdf(fresh), rtol=1e-6)


def test_the_density_of_dependent_columns_is_that_within_their_subspace():
    free = table(200, 2)
    X = np.column_stack([free, free @ [2.0, -30.0], np.full(200, 7.0)])
    model = ig.GaussianDetector().fit(X)
    reference = stats.multivariate_normal(X.mean(axis=0), np.cov(X.T), allow_singular=True)
    assert_allclose(model.log_density(X), reference.logpdf(X), rtol=1e-6)
    assert_allclose(model.tail_probability(X), stats.chi2.sf(mahalanobis(free, free) ** 2, 2))


@pytest.mark.parametrize("make", [ig.GaussianDetector, ig.MCDDetector])
def test_leaving_the_training_subspace_is_far(make):
    X = np.tile(np.random.default_rng(0).normal(size=(2000, 1)), 2)
    along, off = make(random_state=0).fit(X).anomaly_score([[2, 2], [100, -100]])
    assert along == pytest.approx(2, rel=0.1)
    assert off > 1e6


@pytest.mark.parametrize("make", [ig.GaussianDetector, ig.MCDDetector])
def test_a_narrow_column_counts_beside_a_wide_one(make):
    X = np.random.default_rng(0).normal(size=(2000, 2)) * [1e6, 1e-3]
    assert make(random_state=0).fit(X).anomaly_score([[0, 1]]) == pytest.approx(1000, rel=0.06)


def test_a_wide_table_has_the_density_of_its_shrunken_covariance():
    X, fresh = np.split(table(20, 30), [12])
    model = ig.GaussianDetector().fit(X)
    # The squared score is a quadratic form, whose matrix its values at pairs of axes give away.
    steps = np.eye(30)
    pairs = model.anomaly_score(X.mean(axis=0) + (steps + steps[:, None]).reshape(-1, 30)) ** 2
    singles = model.anomaly_score(X.mean(axis=0) + steps) ** 2
    shrunken = np.linalg.inv((pairs.reshape(30, 30) - singles - singles[:, None]) / 2)
    assert_allclose(shrunken.diagonal(), X.var(axis=0, ddof=1), rtol=1e-6)
    reference = stats.multivariate_normal(X.mean(axis=0), shrunken)
    assert_allclose(model.log_density(fresh), reference.logpdf(fresh), rtol=1e-6)


def test_a_usual_gap_gives_the_distance_of_the_other_columns():
    complete = table(6000, 4) + np.random.default_rng(1).normal(size=(6000, 4))
    X = complete.copy()
    X[::4, 2] = np.nan
    model, others = ig.GaussianDetector().fit(X), complete[:, [0, 1, 3]]
    assert_allclose(model.anomaly_score(X[::4]), mahalanobis(others[::4], others), rtol=0.05)
    assert_allclose(model.covariance_, np.cov(complete.T), rtol=0.05, atol=0.1)


@pytest.mark.parametrize("make", [ig.GaussianDetector, ig.PCADetector, ig.MCDDetector])
def test_a_covariance_out_of_reach_is_refused(make):
    X = np.broadcast_to(np.arange(MAX_SIZE + 1.0)[:, None], (MAX_SIZE + 1, MAX_SIZE + 1))
    with pytest.raises(ValueError, match="at most 5,000"):
        make().fit(X)


def test_the_threshold_is_that_of_refitting_without_each_row():
    X = np.random.default_rng(0).normal(size=(15, 4))
    refitted = [mahalanobis(X[i : i + 1], np.delete(X, i, axis=0))[0] for i in range(15)]
    model = ig.GaussianDetector(false_alarm_rate=0.3, novelty=True).fit(X)
    assert model.threshold_ == pytest.approx(np.quantile(refitted, 0.7, method="weibull"))
