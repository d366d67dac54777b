import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sklearn.covariance import MinCovDet

import isogrove as ig


def fit(X, seed=0, **parameters):
    return ig.MCDDetector(random_state=seed, **parameters).fit(X)


def log_det(rows):
    return np.linalg.slogdet(np.atleast_2d(np.cov(rows.T)))[1]


@pytest.mark.parametrize("name", ["hbk", "starsCYG", "stackloss"])
def test_published_subsets_and_outliers(data, name):
    known = json.loads((data / "robust" / "mcd_published.json").read_text())[name]
    X = pd.read_csv(data / "robust" / f"{name}.csv")[known["columns"]].to_numpy(float)
    for seed in range(5):
        model = fit(X, seed)
        assert log_det(X[model.raw_support_]) == pytest.approx(known["log_det"], abs=1e-6)
        assert list(np.flatnonzero(model.raw_support_) + 1) == known["best_subset_1based"]
        outliers = np.flatnonzero(model.tail_probability(X) < 0.025) + 1
        assert list(outliers) == known["outliers_1based_rrcov_1_7_7"]


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_subset_is_the_best_of_all(d, seed):
    X = np.random.default_rng(seed).standard_t(3, (12, d))
    best = min(log_det(X[list(rows)]) for rows in combinations(range(12), (13 + d) // 2))
    assert log_det(X[fit(X, seed).raw_support_]) == pytest.approx(best)


def test_the_subset_is_as_good_as_scikit_learns():
    X = np.random.default_rng(0).standard_t(3, (900, 5))
    peer = MinCovDet(support_fraction=0.6, random_state=0).fit(X)
    support = fit(X, support_fraction=0.6).raw_support_
    assert support.sum() == peer.raw_support_.sum() == 540
    assert log_det(X[support]) < log_det(X[peer.raw_support_]) + 1e-3


@pytest.mark.parametrize("d", [1, 2, 10])
def test_it_is_unbiased_on_clean_normal_rows(d):
    X = np.random.default_rng(0).normal(size=(20_000, d))
    model = fit(X)
    assert_allclose(model.covariance_, np.eye(d), atol=0.04)
    assert 0.021 < np.mean(model.anomaly_score(X) ** 2 > chi2.ppf(0.975, d)) < 0.029


@pytest.mark.parametrize("n", [200, 3000, 40_000])
def test_two_fifths_of_the_rows_cannot_bend_it(n):
    X = np.random.default_rng(0).normal(size=(n, 4))
    bad = np.arange(n) < 0.4 * n
    X[bad] += 10
    model = fit(X)
    assert not model.support_[bad].any()
    assert_allclose(model.location_, 0, atol=0.25)
    assert model.anomaly_score(X[bad]).min() > model.anomaly_score(X[~bad]).max()


def test_tied_columns_still_count():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(1000, 2)), rng.poisson(0.3, 1000)])
    X[:10, 0], X[10:20, 2] = 12, 60
    assert set(np.argsort(fit(X).anomaly_score(X))[-20:]) == set(range(20))


def test_rows_off_an_exact_fit_are_outliers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    X = np.column_stack([x, 2 * x + np.where(np.arange(300) < 90, rng.uniform(0.2, 1, 300), 0)])
    scores = fit(X).anomaly_score(X)
    assert scores[:90].min() > 100 * scores[90:].max()


def test_rows_that_miss_an_exact_fit_by_rounding_are_not():
    parts = np.random.default_rng(0).normal(0, 30, (2000, 2))
    X = np.round(np.column_stack([parts, parts.sum(axis=1)]))  # a quarter do not add up
    model = fit(X)
    assert model.anomaly_score(X).max() < 6
    assert model.is_anomaly([[10, 10, 21], [10, 10, 30]]).tolist() == [False, True]


@pytest.mark.parametrize("n", [42, 50])
def test_hardly_more_rows_than_columns_raise_no_flood_of_alarms(n):
    rng = np.random.default_rng(0)
    rates = [fit(rng.normal(size=(n, 40))).is_anomaly(rng.normal(size=(500, 40))) for _ in range(4)]
    assert np.mean(rates) < 0.04


def test_a_table_too_wide_for_any_random_start():
    X = np.random.default_rng(0).normal(size=(1000, 200))
    X[:100] += 1
    scores = fit(X, threshold=1).anomaly_score(X)
    assert scores[:100].min() > scores[100:].max()


@pytest.mark.parametrize("share", [0.4, 1.1, "half"])
def test_a_bad_support_fraction_is_named(share):
    with pytest.raises(ValueError, match="support_fraction"):
        fit(np.eye(3), support_fraction=share)
